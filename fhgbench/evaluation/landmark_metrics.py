"""Distances of predicted points from reference points (section 3.1.4, equation 4.6)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fhgbench.data.points import compute_iod
from fhgbench.evaluation.statistics import summarise_statistics
from fhgbench.evaluation.subject_statistics import SubjectStatistics

THRESHOLD = 0.1  # IOD


def compute_iod_errors(predicted_points: np.ndarray, reference_points: np.ndarray) -> np.ndarray:
    """Return distances (..., 17) in reference IOD: infinite for a missed point, NaN without a reference."""
    iod = compute_iod(reference_points)[..., None]
    errors = np.linalg.norm(predicted_points - reference_points, axis=-1) / iod
    has_reference = np.isfinite(reference_points.sum(axis=-1) + iod)
    return np.where(np.isnan(errors) & has_reference, np.inf, errors)


def compute_cumulative_curve(errors: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Return the fraction of the scored errors that are within each threshold."""
    sorted_errors = np.sort(errors[~np.isnan(errors)])
    return np.searchsorted(sorted_errors, thresholds, side="right") / (len(sorted_errors) or np.nan)


def _compute_point_scores(errors: np.ndarray) -> dict[str, np.ndarray]:
    """Return each point's term in each metric. The mean of the AUCDC terms is exactly the area under the curve."""
    nan_if_unscored = np.where(np.isnan(errors), np.nan, 0)
    return {
        "aucdc": np.maximum(1 - errors / THRESHOLD, 0),
        "within_10": (errors <= THRESHOLD) + nan_if_unscored,
        "within_05": (errors <= THRESHOLD / 2) + nan_if_unscored,
    }


def compute_landmark_metrics(errors: np.ndarray) -> dict[str, float]:
    """Compute AUCDC up to 0.1 IOD, and the fractions within 0.1 and 0.05 IOD; NaN if no point is scored."""
    return {name: float(pd.Series(scores.ravel()).mean()) for name, scores in _compute_point_scores(errors).items()}


def collect_landmark_statistics(errors: np.ndarray, subjects: Sequence[str]) -> dict[str, SubjectStatistics]:
    """Return each metric's statistics, from errors (n_rows, n_points) and each row's subject."""
    point_counts = (~np.isnan(errors)).sum(axis=1)
    is_scored = point_counts > 0
    scored_subjects = np.array(subjects, object)[is_scored]
    return {
        name: SubjectStatistics.from_ratio(scored_subjects, np.nansum(scores, axis=1), point_counts[is_scored])
        for name, scores in _compute_point_scores(errors[is_scored]).items()
    }


def summarise_errors(errors: np.ndarray, subjects: Sequence[str]) -> dict[str, float]:
    """Compute the metrics, each with a 95% interval over subjects."""
    return summarise_statistics(collect_landmark_statistics(errors, subjects))
