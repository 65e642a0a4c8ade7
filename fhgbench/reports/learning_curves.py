"""Learning curves: leaderboards that differ only in ``protocol.train_subjects``."""

import json
from collections import defaultdict
from collections.abc import Sequence

from fhgbench.reports.charts import draw_curves
from fhgbench.reports.columns import METRIC_HEADINGS, format_number
from fhgbench.reports.leaderboard import Leaderboard, describe_conditions, get_data_key, is_transfer
from fhgbench.reports.section import MAX_PLOTTED_METHODS, Panels
from fhgbench.reports.text_table import TextTable


def find_learning_curves(leaderboards: Sequence[Leaderboard]) -> dict[str, Panels]:
    """Return the figure and the table, by heading, of each test that ran with several training set sizes."""
    groups: dict[str, dict[int | None, Leaderboard]] = defaultdict(dict)
    for leaderboard in leaderboards:
        for run in leaderboard.runs:  # runs of several protocols share a leaderboard if their folds are equal
            protocol = {**(run.record["config"].get("protocol") or {}), "train_subjects": None}
            transfer = leaderboard.corpus_name if is_transfer(run) else None
            key = [get_data_key(run), protocol, describe_conditions(run), run.primary_metric, transfer]
            groups[json.dumps(key, sort_keys=True)][leaderboard.train_subject_count] = leaderboard
    curves: dict[str, Panels] = {}
    for by_size in groups.values():
        if len(by_size) > 1:
            tests = sorted(by_size.values(), key=lambda test: test.train_subject_count or float("inf"))
            heading = f"Learning curve: {tests[0].format_title('')}"
            curves[f"{heading} ({len(curves) + 1})" if heading in curves else heading] = _make_panels(heading, tests)
    return curves


def _make_panels(heading: str, tests: Sequence[Leaderboard]) -> Panels:
    """Plot `tests`, which are in ascending order of training set size."""
    ticks: dict[float, str] = {count: str(count) for test in tests if (count := test.train_subject_count)}
    if not tests[-1].train_subject_count:
        ticks[max(_estimate_train_subject_count(tests[-1]), max(ticks) + 1)] = "all"
    results = [{method.name: method for method in test.ranked_methods} for test in tests]
    reduced_names = {method.name for test in tests if test.train_subject_count for method in test.ranked_methods}
    names = [
        name for name in dict.fromkeys(name for methods in results[::-1] for name in methods) if name in reduced_names
    ]
    curves, intervals = defaultdict(list), defaultdict(list)
    for name in names[:MAX_PLOTTED_METHODS]:
        for size, methods in zip(ticks, results, strict=True):
            if method := methods.get(name):
                low, high = method.confidence_interval or (method.mean_value, method.mean_value)
                curves[name].append((size, 100 * method.mean_value))
                intervals[name].append((size, 100 * low, 100 * high))
    metric = METRIC_HEADINGS[tests[0].primary_metric]
    figure = draw_curves(heading, curves, "training subjects", f"{metric} (%), 95% interval", ticks, intervals)
    rows = [[name, *(format_number(row[name].mean_value) if name in row else "" for row in results)] for name in names]
    note = f"Per cent {metric} by number of training subjects, averaged over seeds."
    return {"figure": figure, "table": TextTable(heading, ["method", *ticks.values()], rows, note)}


def _estimate_train_subject_count(test: Leaderboard) -> float:
    """Return the mean number of training subjects per fold, when all are used."""
    subject_count = len(test.ranked_methods[0].compute_subject_means(test.primary_metric)) or 1
    fold_count = min(test.first_run.settings.get("protocol.n_folds", subject_count), subject_count)
    return subject_count * (1 - 1 / fold_count)
