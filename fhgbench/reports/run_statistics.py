"""The sufficient statistics of a stored run's primary metric, from whatever its directory contains."""

import logging

import numpy as np
from scipy.special import softmax

from fhgbench.errors import InputError
from fhgbench.evaluation.metrics import collect_score_statistics
from fhgbench.evaluation.subject_statistics import SubjectStatistics
from fhgbench.formats.predictions import read_predictions
from fhgbench.records.run_directory import PREDICTIONS_FILE, Run
from fhgbench.reports.prediction_counts import PredictionCounts

log = logging.getLogger(__name__)

_MAX_TILT = 30  # the logarithm of the largest ratio of two subjects' weights


def load_statistics(run: Run, predictions: PredictionCounts | None) -> SubjectStatistics | None:
    """Return exact statistics from the record or the predictions, or else approximate ones from subjects' values."""
    metric = run.primary_metric or ""
    if fields := run.record.get("subject_statistics", {}).get(metric):
        return SubjectStatistics.from_record(fields)
    if metric in ("accuracy", "auc"):
        statistics = _read_auc_statistics(run) if metric == "auc" else _collect_accuracy_statistics(predictions)
        if statistics and np.isclose(statistics.compute_estimate(), run.metrics[metric]):
            return statistics
        log.warning("%s is missing, damaged or edited, so it was not used.", run.directory / PREDICTIONS_FILE)
    subject_values = run.get_subject_metrics().get(metric)
    if not subject_values or metric == "auc":  # the pooled AUC is no weighted mean of the subjects' values
        return None
    return _approximate_statistics(subject_values, run.metrics[metric])


def _collect_accuracy_statistics(predictions: PredictionCounts | None) -> SubjectStatistics | None:
    if not predictions:
        return None
    counts = predictions.row_counts
    correct_counts = [count * (label == predicted) for (predicted, label, _), count in counts.items()]
    return SubjectStatistics.from_ratio([subject for _, _, subject in counts], correct_counts, list(counts.values()))


def _read_auc_statistics(run: Run) -> SubjectStatistics | None:
    try:
        return collect_score_statistics(read_predictions(run.directory / PREDICTIONS_FILE))["auc"]
    except (InputError, OSError, LookupError, ValueError):
        return None


def _approximate_statistics(subject_values: dict[str, float], pooled_value: float) -> SubjectStatistics:
    """Replace the unknown counts by the most uniform weights (maximum entropy) that reproduce the pooled value."""
    from scipy.optimize import brentq

    values = np.array(list(subject_values.values()))
    scaled_values = values / (np.ptp(values) or 1)

    def compute_residual(tilt: float) -> float:
        return softmax(tilt * scaled_values) @ values - pooled_value

    is_solvable = np.ptp(values) > 1e-9 and compute_residual(-_MAX_TILT) < 0 < compute_residual(_MAX_TILT)
    weights = softmax((brentq(compute_residual, -_MAX_TILT, _MAX_TILT) if is_solvable else 0) * scaled_values)
    return SubjectStatistics.from_rows("ratio", list(subject_values), np.c_[weights * values, weights], None)
