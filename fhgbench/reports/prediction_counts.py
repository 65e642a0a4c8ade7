"""The counts that the report needs from a run's predictions.csv, from one pass over the file."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from operator import itemgetter

from fhgbench.errors import InputError
from fhgbench.formats.predictions import SCORE_PREFIX
from fhgbench.formats.sheet import open_sheet, unescape_formula
from fhgbench.records.run_directory import PREDICTIONS_FILE, Run

_COLUMNS = frozenset({"predicted", "label", "subject", "clip"})
ClipKey = tuple[str, ...]  # label, subject and clip, followed by the target in rated corpora


@dataclass(frozen=True)
class PredictionCounts:
    """A run's predictions, aggregated. The prediction for a clip without a face is empty.

    Attributes
    ----------
    classes : list of str
        The classes, in the order of the score columns.
    row_counts : dict
        The number of rows for each prediction, label and subject.
    misclassified_clips : dict
        The most frequent wrong prediction of each clip for which more than half of the windows or folds are wrong.
    """

    classes: list[str]
    row_counts: dict[tuple[str, ...], int]
    misclassified_clips: dict[ClipKey, str]


def read_prediction_counts(run: Run) -> PredictionCounts | None:
    """Return None for a missing or malformed file. Scores are not parsed, because that would dominate the run time."""
    try:
        with open_sheet(run.directory / PREDICTIONS_FILE, _COLUMNS.issubset, "a run's predictions") as sheet:
            header = sheet.header
            indices = map(sheet.find_column, ["predicted", "label", "subject", "clip", "target"])
            select_fields = itemgetter(*(index for index in indices if index is not None))
            rows = [select_fields(fields) for _, fields in sheet.rows]
    except (InputError, OSError, IndexError):
        return None
    clip_counts = Counter(rows)
    errors: dict[ClipKey, dict[str, int]] = defaultdict(dict)
    for row, count in clip_counts.items():
        if row[0] != row[1]:
            errors[row[1:]][row[0]] = count
    misclassified_clips = {
        _unescape_fields(clip_key): unescape_formula(max(counts, key=counts.__getitem__))
        for clip_key, counts in errors.items()
        if sum(counts.values()) > clip_counts[(clip_key[0], *clip_key)]
    }
    row_counts = {_unescape_fields(key): count for key, count in Counter(map(itemgetter(0, 1, 2), rows)).items()}
    classes = [column.removeprefix(SCORE_PREFIX) for column in header if column.startswith(SCORE_PREFIX)]
    return PredictionCounts(classes, row_counts, misclassified_clips) if rows else None


def _unescape_fields(fields: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(unescape_formula, fields))
