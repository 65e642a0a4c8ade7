"""Intervals and paired tests, against simulations with known population values and against scipy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from scipy.stats import binomtest, permutation_test
from sklearn.metrics import roc_auc_score

from fhgbench.data.scores import Scores
from fhgbench.evaluation.event_metrics import collect_event_statistics
from fhgbench.evaluation.landmark_metrics import collect_landmark_statistics
from fhgbench.evaluation.metrics import collect_score_statistics
from fhgbench.evaluation.statistics import (
    adjust_p_values,
    combine_differences,
    compute_interval,
    compute_p_value,
    compute_swapped_differences,
)
from fhgbench.evaluation.subject_statistics import SubjectStatistics

POPULATION_SIZE = 1000


def make_scores(subjects, labels, classes, values, **columns):
    rows = pd.DataFrame({"clip": "c", "subject": subjects, "fold": "0", "label": np.array(classes)[labels], **columns})
    return Scores(rows, classes, values)


def make_rated_scores(subjects, labels, margins):
    return make_scores(subjects, labels, ["low", "high"], np.c_[expit(-margins), expit(margins)], target="t")


def simulate_population(metric, level, spread, rng):
    """Return the statistics of many subjects, whose skill on the logit scale has the standard deviation `spread`."""
    indices = np.repeat(np.arange(POPULATION_SIZE), rng.integers(20, 60, POPULATION_SIZE))
    subjects, size = indices.astype(str), len(indices)
    skill = rng.normal(logit(level), spread, POPULATION_SIZE)[indices]
    is_correct = rng.random(size) < expit(skill)
    if metric == "aucdc":
        errors = rng.rayleigh(0.08 * expit(-skill)[:, None], (size, 6))
        return collect_landmark_statistics(errors, subjects)[metric]
    if metric == "event_f1":
        counts = {"true": 1, "found": is_correct + rng.poisson(expit(-skill)), "hit": is_correct, "strict_hit": 0}
        return collect_event_statistics(pd.DataFrame({"subject": subjects, **counts}))[metric]
    if metric == "auc":
        labels = rng.integers(2, size=size)
        margins = rng.normal(labels * skill + rng.normal(0, spread / 2, POPULATION_SIZE)[indices])
        return collect_score_statistics(make_rated_scores(subjects, labels, margins))[metric]
    labels = rng.integers(5, size=size)
    predictions = np.where(is_correct, labels, (labels + rng.integers(1, 5, size)) % 5)
    return collect_score_statistics(make_scores(subjects, labels, list("abcde"), np.eye(5)[predictions]))[metric]


def measure_coverage(population, subject_count, rng, sample_count=600):
    """Return the fraction of intervals that contain the population's value, and their mean width."""
    expected = population.compute_estimate()
    rows = [population.values[population.subject_indices == index] for index in range(POPULATION_SIZE)]
    intervals = []
    for indices in rng.integers(POPULATION_SIZE, size=(sample_count, subject_count)):
        subjects = np.repeat(np.arange(subject_count), [len(rows[index]) for index in indices])
        values = np.vstack([rows[index] for index in indices])
        observation_count = population.sample_count * subject_count / POPULATION_SIZE
        sample = SubjectStatistics.from_rows(population.formula, subjects, values, observation_count)
        intervals.append(compute_interval([sample]))
    low, high = np.transpose(intervals)
    return np.mean((low <= expected) & (expected <= high)), np.mean(high - low)


@pytest.mark.parametrize(
    ("metric", "level"),
    [("accuracy", 0.8), ("accuracy", 0.985), ("macro_f1", 0.8), ("auc", 0.8), ("aucdc", 0.6), ("event_f1", 0.7)],
)
def test_interval_covers_the_population_value(metric, level):
    rng = np.random.default_rng(0)
    population = simulate_population(metric, level, 0.7, rng)
    for subject_count in (8, 11):
        coverage, width = measure_coverage(population, subject_count, rng)
        print(f"{metric} {population.compute_estimate():.0%}, {subject_count} subjects: coverage {coverage:.1%}")
        assert coverage >= 0.93 and width < 0.3


def make_ratio(numerators, denominators):
    return SubjectStatistics.from_ratio(np.arange(len(numerators)).astype(str), numerators, denominators)


def test_interval_without_errors_is_close_to_clopper_pearson_and_one_subject_gives_no_information():
    assert_allclose(compute_interval([make_ratio([4] * 100, 4)]), binomtest(400, 400).proportion_ci(), atol=3e-4)
    assert compute_interval([make_ratio([30], 40)]) == (0, 1)


@pytest.mark.parametrize(("subject_count", "tolerance"), [(9, 1e-12), (20, 0.02), (300, 0.1)])
def test_p_value_of_pooled_accuracy_is_scipys(subject_count, tolerance):
    rng = np.random.default_rng(1)
    clip_counts = rng.integers(5, 80, subject_count)
    first, second = rng.binomial(clip_counts, [[0.71], [0.7]])
    expected = permutation_test((first - second,), np.sum, permutation_type="samples", rng=0).pvalue
    differences = compute_swapped_differences([make_ratio(first, clip_counts)], [make_ratio(second, clip_counts)])
    assert_allclose(compute_p_value(differences), expected, atol=tolerance)


def test_swapped_auc_is_recomputed_from_the_swapped_predictions():
    rng = np.random.default_rng(0)
    subjects, labels = np.repeat(np.arange(4), 10), rng.integers(2, size=40)
    first, second = rng.normal(labels).round(1), rng.normal(labels, 3).round(1)
    expected = []
    for bits in range(8):
        is_swapped = (bits >> subjects) & 1
        aucs = [roc_auc_score(labels, np.where(is_swapped, *pair)) for pair in ((second, first), (first, second))]
        expected.append(aucs[0] - aucs[1])
    methods = [
        [collect_score_statistics(make_rated_scores(subjects.astype(str), labels, margins))["auc"]]
        for margins in (first, second)
    ]
    assert_allclose(compute_swapped_differences(*methods), expected, atol=1e-12)


def test_difference_is_between_the_means_over_unequal_numbers_of_seeds():
    first = [make_ratio([correct_count] * 6, 10) for correct_count in (9, 8, 4)]
    second = [make_ratio([correct_count] * 6, 10) for correct_count in (1, 6)]
    differences = compute_swapped_differences(first, second)
    assert_allclose([differences[0], compute_p_value(differences)], [0.7 - 0.35, 2 / 64])


def test_combined_test_swaps_the_subjects_of_all_corpora():
    differences = compute_swapped_differences([make_ratio([9] * 3, 10)], [make_ratio([5] * 3, 10)])
    assert_allclose(compute_p_value(combine_differences([differences, differences])), 2 / 64, atol=0.005)
    assert compute_p_value(combine_differences([differences, -differences])) == 1


def test_holm_correction_is_monotonic_and_skips_the_baseline():
    assert_allclose(adjust_p_values([0.04, np.nan, 0.01, 0.03, 0.9]), [0.09, np.nan, 0.04, 0.09, 0.9])
