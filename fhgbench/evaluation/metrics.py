"""Metrics of `Scores`, as fractions. A clip without a face counts as an error."""

import numpy as np
import pandas as pd

from fhgbench.data.scores import HIGH, Scores
from fhgbench.evaluation.subject_statistics import SubjectStatistics, divide_or_nan

POOLINGS = ("min", "mean", "max", "median")
CALIBRATION_BINS = 10
MIN_PROBABILITY = 1e-15
NO_FACE = "(no face)"  # the heading of a confusion matrix's last column


def get_subjects(scores: Scores) -> list[str]:
    """Return the distinct subjects in sorted order."""
    return sorted(scores.rows["subject"].unique())


def count_confusions_by_subject(scores: Scores) -> np.ndarray:
    """Return counts (n_subjects, n_classes, n_classes + 1). The last column counts clips without a face."""
    subjects, n_classes = get_subjects(scores), len(scores.classes)
    counts = np.zeros((len(subjects), n_classes, n_classes + 1))
    np.add.at(counts, (pd.Index(subjects).get_indexer(scores.rows["subject"]), scores.y_true, scores.y_pred), 1)
    return counts


def compute_confusion_matrix(scores: Scores) -> np.ndarray:
    """Return the confusions of all subjects, (n_classes, n_classes + 1), as fractions of each true class."""
    counts = count_confusions_by_subject(scores).sum(axis=0)
    return divide_or_nan(counts, counts.sum(axis=1, keepdims=True))


def collect_score_statistics(scores: Scores) -> dict[str, SubjectStatistics]:
    """Return the statistics of ``accuracy``, ``macro_f1`` and, for rated corpora, ``auc``."""
    subjects, counts = get_subjects(scores), count_confusions_by_subject(scores)
    correct_counts = np.diagonal(counts, axis1=1, axis2=2)
    f1_terms = np.hstack([2 * correct_counts, counts.sum(axis=2) + counts.sum(axis=1)[:, :-1]])
    statistics = {
        "accuracy": SubjectStatistics.from_ratio(subjects, correct_counts.sum(axis=1), counts.sum(axis=(1, 2))),
        "macro_f1": SubjectStatistics.from_rows("macro_ratio", subjects, f1_terms, len(scores)),
    }
    return {"auc": _collect_auc_statistics(scores)} | statistics if scores.is_rated else statistics


def compute_weighted_metrics(scores: Scores, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Compute each metric under each row of `weights` (n_weightings, n_subjects); NaN if undefined."""
    return {name: statistics.compute_weighted(weights) for name, statistics in collect_score_statistics(scores).items()}


def compute_margins(scores: Scores) -> np.ndarray:
    """Return the high class's score minus the low class's (section 7.3); without a face, the worst margin."""
    high_index = scores.classes.index(HIGH)
    margins = scores.values[:, high_index] - scores.values[:, 1 - high_index]
    return np.where(np.isnan(margins), np.where(scores.y_true == high_index, -2, 2), margins)


def compute_auc(scores: Scores) -> float:
    """Compute the area under the ROC curve of one target's rows, pooled over the folds."""
    return _collect_auc_statistics(scores).compute_estimate()


def _collect_auc_statistics(scores: Scores) -> SubjectStatistics:
    is_high = (scores.rows["label"] == HIGH).to_numpy()
    target_indices = pd.factorize(scores.rows["target"], sort=True)[0] if scores.is_rated else np.zeros(len(scores))
    values = np.column_stack([target_indices, is_high, compute_margins(scores)])
    sample_count = 2 * int(min(is_high.sum(), (~is_high).sum()))  # the smaller class determines the variance
    return SubjectStatistics.from_rows("mean_auc", scores.rows["subject"], values, sample_count)


def pool_windows(scores: Scores, pooling: str) -> Scores:
    """Pool each class's scores over the windows of each clip and target, by one of `POOLINGS`."""
    keys = ["target", "fold", "clip", "subject", "label"]
    pooled = pd.DataFrame(scores.values).groupby([scores.rows[key] for key in keys], sort=False).agg(pooling)
    values = pooled.to_numpy() + MIN_PROBABILITY  # the minima can all be 0
    return Scores(pooled.index.to_frame(index=False), scores.classes, values / values.sum(axis=1, keepdims=True))


def compute_auc_by_target(scores: Scores, pooling: str | None = None) -> dict[str, float]:
    """Compute each target's AUC by window, or with a `pooling` by clip."""
    pooled = scores if pooling is None else pool_windows(scores, pooling)
    return {target: compute_auc(target_scores) for target, target_scores in pooled.split_by_target().items()}


def compute_calibration(scores: Scores) -> dict[str, float]:
    """Compute the log loss and the expected calibration error over ten bins, for clips with a face."""
    valid = scores[scores.y_pred >= 0]
    if not len(valid):
        return {}
    confidence = valid.values.max(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    bin_errors = np.bincount(bins, confidence - (valid.y_pred == valid.y_true))
    true_class_probabilities = np.maximum(valid.values[np.arange(len(valid)), valid.y_true], MIN_PROBABILITY)
    return {
        "log_loss_nats": float(-np.log(true_class_probabilities).mean()),
        "calibration_error": float(np.abs(bin_errors).sum() / len(valid)),
    }
