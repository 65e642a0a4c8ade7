"""Methods by corpora: mean ranks, a combined paired test, and the critical difference."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from fhgbench.evaluation.statistics import adjust_p_values, combine_differences, compute_p_value
from fhgbench.reports.charts import draw_critical_difference
from fhgbench.reports.columns import METRIC_HEADINGS, SIGNIFICANCE_LEVEL, describe_test, format_number, format_p_value
from fhgbench.reports.drawing import Drawing
from fhgbench.reports.leaderboard import (
    Leaderboard,
    compute_differences,
    describe_conditions,
    get_data_key,
    is_transfer,
)
from fhgbench.reports.section import Panels
from fhgbench.reports.text_table import TextTable

MIN_FRIEDMAN_SIZE = 3  # corpora, and methods
MAX_DRAWN_METHODS = 30
_TASK_LABELS = {"recognize": "Recognition", "fuse": "Recognition", "detect": "Detection", "track": "Tracking"}


def summarise_corpora(leaderboards: Sequence[Leaderboard]) -> dict[str, Panels]:
    """Return the panels, by heading, of each kind of task that has several tests under the same conditions."""
    groups = defaultdict(list)
    for leaderboard in leaderboards:
        if leaderboard.runs and not leaderboard.train_subject_count:
            run = leaderboard.first_run
            task_label = "Spotting" if run.record["task"] == "spot" else _TASK_LABELS.get(run.record["task"], "Methods")
            heading = f"{'Transfer' if is_transfer(run) else task_label} across corpora"
            groups[", ".join(filter(None, [heading, describe_conditions(run)]))].append(leaderboard)
    return {heading: _summarise_tests(heading, tests) for heading, tests in groups.items() if len(tests) > 1}


def _summarise_tests(heading: str, tests: Sequence[Leaderboard]) -> Panels:
    tests = sorted(tests, key=lambda test: test.display_title)
    short_labels = {test: f"{test.corpus_name} {test.qualifier}".strip() for test in tests}
    label_counts = Counter(short_labels.values())
    labels = {test: label if label_counts[label] == 1 else test.display_title for test, label in short_labels.items()}
    values = pd.DataFrame(
        {labels[test]: {method.name: method.mean_value for method in test.ranked_methods} for test in tests}
    )
    ranked_tests, ranked_names = _select_complete_block(tests)
    ranked_values = values.loc[ranked_names, [labels[test] for test in ranked_tests]].round(12)
    ranks = ranked_values.rank(ascending=False).mean(axis=1)
    order = pd.DataFrame({"rank": ranks, "count": -values.count(axis=1), "mean": -values.mean(axis=1)})
    names = order.sort_values(["rank", "count", "mean"]).index.tolist()
    ranks = ranks[names[: len(ranks)]]

    columns = {
        label: [format_number(None if np.isnan(value) else value) for value in column[names]]
        for label, column in values.items()
    }
    tests_by_metric = defaultdict(list)
    for test in tests:
        tests_by_metric[METRIC_HEADINGS[test.primary_metric]].append(labels[test])
    metrics = [f"{metric} ({', '.join(group)})" for metric, group in tests_by_metric.items()]
    notes = [f"Per cent {' and '.join(metrics if len(metrics) > 1 else tests_by_metric)}, averaged over seeds."]
    panels: Panels = {}
    if ranked_tests:
        baseline = next((test.baseline_name for test in ranked_tests if test.baseline_name in ranked_names), names[0])
        differences, p_values = _combine_tests(ranked_tests, list(ranks.index), baseline)
        padding = [""] * (len(names) - len(ranks))
        columns["mean rank"] = [f"{rank:.2f}" for rank in ranks] + padding
        columns["difference"] = differences + padding
        columns["p"] = [*map(format_p_value, p_values), *padding]
        scope = f"all {len(tests)} corpora" if len(ranked_tests) == len(tests) else "; ".join(ranked_values.columns)
        notes.append(f"Mean ranks and mean differences are over {scope}, for the methods that ran on each.")
        notes.append(describe_test(f"{baseline}, with subjects swapped within each corpus", p_values))
        if min(ranked_values.shape) >= MIN_FRIEDMAN_SIZE:
            panels["critical-difference"] = _draw_ranks(ranks, ranked_values)
    rows = list(zip(names, *columns.values(), strict=True))
    return {"table": TextTable(heading, ["method", *columns], rows, " ".join(notes)), **panels}


def _select_complete_block(tests: Sequence[Leaderboard]) -> tuple[list[Leaderboard], list[str]]:
    """Select tests on distinct corpora and methods that ran on all of them, with as many results as possible."""
    names = {test: frozenset(method.name for method in test.ranked_methods) for test in tests}
    corpus_keys = {test: _get_test_corpus_key(test) for test in tests}
    pairs = combinations_with_replacement(dict.fromkeys(names.values()), 2)
    best_tests: list[Leaderboard] = []
    best_names: list[str] = []
    for candidate in dict.fromkeys(first & second for first, second in pairs):
        # Two protocols on one corpus test the same subjects, so only one of them counts.
        by_corpus = {corpus_keys[test]: test for test in reversed(tests) if candidate <= names[test]}
        is_larger = len(candidate) * len(by_corpus) > len(best_names) * len(best_tests)
        if is_larger and len(candidate) > 1 and len(by_corpus) > 1:
            best_tests, best_names = [test for test in tests if test in by_corpus.values()], sorted(candidate)
    return best_tests, best_names


def _get_test_corpus_key(test: Leaderboard) -> str:
    run = test.first_run
    if is_transfer(run):
        return json.dumps(run.record["config"].get("test_dataset"), sort_keys=True)
    return get_data_key(run)


def _combine_tests(tests: Sequence[Leaderboard], names: Sequence[str], baseline: str) -> tuple[list[str], list[float]]:
    """Return each method's formatted mean difference from the baseline, and its adjusted p-value."""
    results = [{method.name: method for method in test.ranked_methods} for test in tests]
    differences, p_values = [], []
    for name in names:
        difference = np.mean([methods[name].mean_value - methods[baseline].mean_value for methods in results])
        differences.append("" if name == baseline else f"{100 * difference:+.1f}")
        distributions = [compute_differences(methods[name], methods[baseline]) for methods in results]
        available = [distribution for distribution in distributions if distribution is not None]
        p_values.append(compute_p_value(combine_differences(available)) if len(available) == len(tests) else np.nan)
    return differences, adjust_p_values(p_values)


def _draw_ranks(ranks: pd.Series, values: pd.DataFrame) -> Drawing:
    """Draw the diagram of the Nemenyi test, from values (n_methods, n_corpora)."""
    from scipy.stats import friedmanchisquare, studentized_range

    method_count, corpus_count = values.shape
    quantile = studentized_range.ppf(1 - SIGNIFICANCE_LEVEL, method_count, np.inf)
    critical_difference = quantile * np.sqrt(method_count * (method_count + 1) / (12 * corpus_count))
    drawing = draw_critical_difference("Mean ranks", ranks[:MAX_DRAWN_METHODS].to_dict(), critical_difference)
    p_value = friedmanchisquare(*values.to_numpy()).pvalue if (values.nunique() > 1).any() else 1
    drawing.note = (
        f"A bar joins methods that the Nemenyi test does not separate at p < {SIGNIFICANCE_LEVEL}. Friedman test: "
        f"p = {p_value:.2g}. Both treat the {corpus_count} corpora as the sample, so they need many corpora."
    )
    return drawing
