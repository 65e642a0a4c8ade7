"""Confusion matrices and frequently misclassified clips, from the stored predictions of runs."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from fhgbench.evaluation.metrics import NO_FACE
from fhgbench.reports.methods import MethodResult
from fhgbench.reports.prediction_counts import ClipKey
from fhgbench.reports.text_table import TextTable

MAX_LISTED_CLIPS = 15
MAX_CLASSES = 30  # a larger confusion matrix is illegible


def tabulate_confusions(methods: Sequence[MethodResult]) -> list[TextTable]:
    """Return the confusion matrix of each of the ranked `methods`, pooled over seeds. Equal matrices appear once."""
    names_by_matrix = defaultdict(list)
    for rank, method in enumerate(methods, 1):
        classes: list[str] = []
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for predictions in filter(None, method.seed_predictions):
            classes = predictions.classes
            for (prediction, label, _), count in predictions.row_counts.items():
                counts[label][prediction or NO_FACE] += count
        if 0 < len(classes) <= MAX_CLASSES:
            names_by_matrix[_format_matrix(classes, counts)].append(f"{rank}. {method.name}")
    note = "Each row is a true class, in per cent of it. Columns are the predictions."
    return [
        TextTable(f"Confusions of {' and '.join(names)}", header, rows, note, is_matrix=True)
        for (header, *rows), names in names_by_matrix.items()
    ]


def _format_matrix(classes: list[str], counts: Mapping[str, Counter[str]]) -> tuple[tuple[str, ...], ...]:
    predictions = classes + [NO_FACE] * any(NO_FACE in row for row in counts.values())
    rows = [
        (label, *(f"{100 * row[name] / row.total():.0f}" if row[name] else "" for name in predictions))
        for label in classes
        if (row := counts.get(label))
    ]
    return ("", *predictions), *rows


def tabulate_misclassified_clips(methods: Sequence[MethodResult]) -> TextTable | None:
    """List the clips that most runs misclassify."""
    errors: dict[ClipKey, Counter[str]] = defaultdict(Counter)
    runs = [predictions for method in methods for predictions in method.seed_predictions if predictions]
    for predictions in runs:
        for clip_key, prediction in predictions.misclassified_clips.items():
            errors[clip_key][prediction or NO_FACE] += 1
    rows = []
    for clip_key, counts in sorted(errors.items(), key=lambda item: -item[1].total())[:MAX_LISTED_CLIPS]:
        label, subject, clip, *target = clip_key
        ((prediction, _),) = counts.most_common(1)
        rows.append([clip, subject, " ".join([label, *target]), f"{counts.total()} of {len(runs)}", prediction])
    header = ["clip", "subject", "label", "wrong in", "mostly taken for"]
    return TextTable("The clips that most runs get wrong", header, rows, text_columns=[0, 1, 2, 4]) if rows else None
