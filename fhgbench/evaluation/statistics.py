"""Confidence intervals and paired tests. The unit is the subject, since a subject's clips are not independent."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import betaincinv, expit, logit, stdtrit

from fhgbench.data.scores import Scores
from fhgbench.errors import InputError
from fhgbench.evaluation.metrics import POOLINGS, collect_score_statistics, compute_auc_by_target, compute_calibration
from fhgbench.evaluation.subject_statistics import FORMULAS, SubjectStatistics

CONFIDENCE = 0.95
N_PERMUTATIONS = 10_000
MAX_UNITS = 128  # more subjects are resampled in this many groups, which bounds time and memory
_TOLERANCE = 1e-12

SeedStatistics = Sequence[SubjectStatistics]
"""One method's statistics, for each seed. The method's metric is the mean over the seeds."""


def compute_interval(seeds: SeedStatistics) -> tuple[float, float]:
    """Compute a metric's 95% interval from its jackknife variance over subjects; 0 to 1 without two subjects.

    It is the union of two intervals. Korn and Graubard's, the Clopper-Pearson interval at an effective sample size,
    is valid with few or no errors. Student's on the logit scale is valid if a few subjects have most of the errors.
    """
    unit_count, unit_indices = _assign_units(seeds)
    weights = np.vstack([np.ones(unit_count), 1 - np.eye(unit_count)])
    values = [FORMULAS[seed.formula](seed.values, unit_indices[index], weights) for index, seed in enumerate(seeds)]
    estimate, *jackknife_values = np.mean(values, axis=0)
    replicates = np.array(jackknife_values)[np.isfinite(jackknife_values)]
    if len(replicates) < 2:
        return 0.0, 1.0
    variance = (len(replicates) - 1) * replicates.var()
    sample_counts = [seed.sample_count for seed in seeds if seed.sample_count]
    if variance > _TOLERANCE**2:
        sample_size = min([estimate * (1 - estimate) / variance, *sample_counts])
    else:
        sample_size = min(sample_counts, default=unit_count)
    tail = (1 - CONFIDENCE) / 2
    t_quantile = stdtrit(len(replicates) - 1, 1 - tail)
    sample_size *= min(stdtrit(min(sample_counts, default=np.inf), 1 - tail) / t_quantile, 1) ** 2
    successes, failures = sample_size * estimate, sample_size * (1 - estimate)
    low = betaincinv(successes, failures + 1, tail) if successes > 0 else 0
    high = betaincinv(successes + 1, failures, 1 - tail) if failures > 0 else 1
    if 0 < estimate < 1:
        half_width = t_quantile * np.sqrt(variance) / (estimate * (1 - estimate))
        low, high = min(low, expit(logit(estimate) - half_width)), max(high, expit(logit(estimate) + half_width))
    return float(low), float(high)


def compute_swapped_differences(first: SeedStatistics, second: SeedStatistics) -> np.ndarray:
    """Compute the metric of `first` minus that of `second`, after swapping their predictions for subsets of subjects.

    Element 0 swaps no subject. Complementary subsets, which negate the difference, are omitted. The subsets are
    exhaustive for up to 14 subjects, and otherwise random.
    """
    unit_count, unit_indices = _assign_units([*first, *second])
    weights = _make_swap_weights(unit_count)
    differences = np.zeros(len(weights) // 2)
    for first_index, second_index, fraction in _pair_seeds(len(first), len(second)):
        pair = first[first_index], second[second_index]
        is_approximate = any(seed.sample_count is None for seed in pair)  # then the counts have no common scale
        values = np.vstack([seed.values / (seed.values[:, 1].sum() if is_approximate else 1) for seed in pair])
        indices = np.concatenate([unit_indices[first_index], unit_indices[len(first) + second_index] + unit_count])
        first_values, second_values = FORMULAS[pair[0].formula](values, indices, weights).reshape(2, -1)
        differences += fraction * (first_values - second_values)
    return differences


def compute_p_value(differences: np.ndarray) -> float:
    """Compute the two-sided p-value of ``differences[0]``. An undefined difference counts as more extreme."""
    return float(1 - np.mean(np.abs(differences) < abs(differences[0]) - _TOLERANCE))


def combine_differences(differences_by_corpus: Sequence[np.ndarray]) -> np.ndarray:
    """Average the `compute_swapped_differences` of independent corpora, swapping subjects within each corpus."""
    rng, total = np.random.default_rng(0), np.zeros(N_PERMUTATIONS)
    for differences in differences_by_corpus:
        total[0] += differences[0]
        total[1:] += rng.choice(np.concatenate([differences, -differences]), N_PERMUTATIONS - 1)
    return total / len(differences_by_corpus)


def adjust_p_values(p_values: Sequence[float]) -> list[float]:
    """Apply Holm's correction to one family of p-values. NaN marks a comparison outside the family, and is kept."""
    values = np.array(p_values, float)
    order = np.argsort(values)[: np.isfinite(values).sum()]
    values[order] = np.minimum(np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)), 1)
    return values.tolist()


def _assign_units(seeds: SeedStatistics) -> tuple[int, list[np.ndarray]]:
    """Return the number of resampling units, and for each of `seeds` the unit of each row."""
    subjects = sorted({subject for seed in seeds for subject in seed.subjects})
    units = {subject: index % MAX_UNITS for index, subject in enumerate(subjects)}
    indices = [np.array([units[subject] for subject in seed.subjects], int)[seed.subject_indices] for seed in seeds]
    return min(len(subjects), MAX_UNITS), indices


@lru_cache(maxsize=4)
def _make_swap_weights(unit_count: int) -> np.ndarray:
    """Return weights (2 * n_swaps, 2 * n_units) on both methods' units: the swapped first method, then the second."""
    if 2 ** (unit_count - 1) <= N_PERMUTATIONS:
        is_swapped = (np.arange(2 ** (unit_count - 1))[:, None] >> np.arange(unit_count)) & 1
    else:
        is_swapped = np.random.default_rng(0).integers(2, size=(N_PERMUTATIONS, unit_count))
        is_swapped[0] = 0
    return np.block([[1.0 - is_swapped, is_swapped], [is_swapped, 1.0 - is_swapped]])


def _pair_seeds(first_count: int, second_count: int) -> Iterator[tuple[int, int, float]]:
    """Yield index pairs, with fractions that weight each method's seeds equally even if the counts differ."""
    boundaries = {Fraction(index, count) for count in (first_count, second_count) for index in range(count + 1)}
    for start, end in pairwise(sorted(boundaries)):
        yield int(start * first_count), int(start * second_count), float(end - start)


def summarise_statistics(statistics_by_metric: Mapping[str, SubjectStatistics]) -> dict[str, float]:
    """Compute each metric, with its interval as ``<metric>_low`` and ``<metric>_high``."""
    summary: dict[str, float] = {}
    for name, statistics in statistics_by_metric.items():
        low, high = compute_interval([statistics])
        summary |= {name: statistics.compute_estimate(), f"{name}_low": low, f"{name}_high": high}
    return summary


def summarise(scores: Scores) -> dict[str, float]:
    """Compute all metrics of out-of-fold scores.

    Parameters
    ----------
    scores : Scores
        The result of `cross_validate`.

    Returns
    -------
    metrics : dict of str to float
        ``accuracy``, ``macro_f1`` and, for rated corpora, ``auc``, as fractions. Each has a 95% interval over
        subjects, ``<metric>_low`` to ``<metric>_high``. The others are ``log_loss_nats``, ``calibration_error`` and
        ``clips_without_face``.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from fhgbench import Scores, summarise
    >>> rows = pd.DataFrame({"clip": list("abcd"), "subject": list("xxyy"), "fold": "0", "label": ["nod", "shake"] * 2})
    >>> values = np.array([[0.9, 0.1], [0.2, 0.8], [0.7, 0.3], [0.6, 0.4]])
    >>> summarise(Scores(rows, ["nod", "shake"], values))["accuracy"]
    0.75
    """
    if not isinstance(scores, Scores):
        raise InputError(f"scores must be the Scores that cross_validate returns, got {type(scores).__name__}.")
    summary = summarise_statistics(collect_score_statistics(scores))
    if scores.is_rated:
        for pooling in POOLINGS:
            summary[f"auc_clip_{pooling}"] = float(np.mean(list(compute_auc_by_target(scores, pooling).values())))
    summary["clips_without_face"] = int(pd.Series(scores.y_pred < 0).groupby(scores.rows["clip"]).all().sum())
    return summary | compute_calibration(scores)
