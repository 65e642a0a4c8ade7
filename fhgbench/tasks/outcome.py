"""The files and the result.json fields that several tasks write."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fhgbench.data.clip import Corpus
from fhgbench.data.scores import Scores
from fhgbench.evaluation.landmark_metrics import THRESHOLD, compute_cumulative_curve
from fhgbench.evaluation.metrics import collect_score_statistics, compute_confusion_matrix
from fhgbench.evaluation.runner import Fold
from fhgbench.evaluation.statistics import summarise
from fhgbench.evaluation.subject_statistics import SubjectStatistics
from fhgbench.formats.predictions import write_predictions
from fhgbench.formats.sheet import to_csv
from fhgbench.records.run_directory import CONFUSION_FILE, PREDICTIONS_FILE
from fhgbench.runtime.cache import Arrays, Cache
from fhgbench.runtime.files import write_atomically, write_text
from fhgbench.runtime.fingerprint import compute_digest, compute_module_fingerprint

TUNING_FILE = "tuning.csv"


def record_scores(scores: Scores, corpus: Corpus, name: str, run_directory: Path, cache: Cache) -> dict[str, Any]:
    """Write the predictions and the confusion matrix, and return the record's fields.

    ``data`` is equal for runs on the same clips and labels, and ``folds`` for comparable runs.
    """
    write_predictions(run_directory / PREDICTIONS_FILE, scores)
    _write_confusion_figure(scores, f"{name} on {corpus.name}", run_directory / CONFUSION_FILE, cache)
    # The tracked points are excluded, so that runs with different trackers are comparable.
    source_digests = [(clip.reference or clip.video or clip.recording).compute_digest() for clip in corpus.clips]
    annotations = [(clip.subject, clip.label, dict(clip.ratings), clip.start, clip.end) for clip in corpus.clips]
    data_digest = compute_digest(source_digests, annotations)
    return {
        "corpus": corpus.name,
        "data": data_digest,
        "folds": compute_digest(data_digest, scores.rows.to_numpy(object).tolist()),
        "metrics": summarise(scores),
        "subjects": _compute_subject_metrics(collect_score_statistics(scores)),
    }


def record_statistics(statistics: Mapping[str, SubjectStatistics]) -> dict[str, Any]:
    """Return the per-subject fields of a run that has no predictions.csv from which the report could derive them."""
    return {
        "subjects": _compute_subject_metrics(statistics),
        "subject_statistics": {metric: values.to_record() for metric, values in statistics.items()},
    }


def _compute_subject_metrics(statistics: Mapping[str, SubjectStatistics]) -> dict[str, dict[str, float]]:
    return {metric: values.compute_by_subject() for metric, values in statistics.items()}


def _write_confusion_figure(scores: Scores, title: str, path: Path, cache: Cache) -> None:
    """Cache the PNG, since importing Matplotlib and rendering take as long as the rest of a cached job."""

    def render_png() -> Arrays:
        from fhgbench.reports.plots import plot_confusion_matrix, save_figure

        save_figure(plot_confusion_matrix(scores), path, title)
        return {"png": np.frombuffer(path.read_bytes(), np.uint8)}

    matrix = compute_confusion_matrix(scores)
    key = compute_digest(compute_module_fingerprint("fhgbench.reports.plots"), title, list(scores.classes), matrix)
    entry, was_computed = cache.get_or_compute(key, render_png)
    if entry and not was_computed:
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(entry["png"].tobytes())


def get_fold_name(fold: Fold) -> str:
    """Return a fold's name, prefixed by its target for rated corpora."""
    return "/".join(fold.rows.iloc[0].filter(["target", "fold"]))


def record_tuning(folds: Sequence[Fold], member_names: Sequence[str], run_directory: Path) -> dict[str, Any]:
    """Write every candidate of every fold, and return the selected parameters. A single method's name is empty."""
    rows: list[list[object]] = []
    best_parameters: dict[str, dict[str, Any]] = {}
    for fold in folds:
        for member_index, search in fold.searches.items():
            fold_name, member_name = get_fold_name(fold), member_names[member_index]
            prefix = f"{member_name}." if member_name else ""
            fold_parameters = best_parameters.setdefault(fold_name, {})
            fold_parameters.update({prefix + key: value for key, value in search.best_parameters.items()})
            for index, candidate in enumerate(search.candidates):
                words = [f"{prefix}{key}={json.dumps(value, ensure_ascii=False)}" for key, value in candidate.items()]
                rows.append([fold_name, " ".join(words), search.metric_values[index], int(index == search.best_index)])
    if not rows:
        return {}
    write_text(run_directory / TUNING_FILE, to_csv([["fold", "settings", "inner_rate", "chosen"], *rows]))
    return {"tuned": best_parameters}


def compute_error_curve(errors: np.ndarray) -> dict[str, list[float]]:
    """Return the fraction of points ``within`` each ``error_iod``, from which the report draws a run's curve."""
    thresholds = np.linspace(0, 2 * THRESHOLD, 41)
    fractions = compute_cumulative_curve(errors, thresholds)
    return {"error_iod": thresholds.round(4).tolist(), "within": fractions.round(4).tolist()}
