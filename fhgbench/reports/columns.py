"""The formatted columns of a leaderboard, which the terminal, the HTML report and the LaTeX table share."""

from collections.abc import Iterable
from statistics import fmean

import numpy as np

from fhgbench.reports.leaderboard import Leaderboard

SIGNIFICANCE_LEVEL = 0.05
INTERVAL_HEADING = "95% interval"
METRIC_HEADINGS = {
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "auc": "AUC by window",
    "auc_clip_mean": "AUC by clip",
    "aucdc": "AUCDC",
    "within_10": "within 0.1 IOD",
    "event_f1": "event F1",
    "event_f1_iou_50": "at IoU 0.5",
}
SECONDARY_METRICS = {
    "auc": ["auc_clip_mean"],
    "aucdc": ["within_10"],
    "accuracy": ["macro_f1"],
    "event_f1": ["event_f1_iou_50"],
}
_OPTIONAL_COLUMNS = {  # heading, scale and decimals
    "delta_aucdc": ("ΔAUCDC", 100, 1),
    "frames_lost": ("lost", 1, 0),
    "images_without_face": ("missed", 1, 0),
    "milliseconds_per_frame": ("ms", 1, 2),
    "milliseconds_per_image": ("ms", 1, 1),
    "fit_seconds": ("fit (s)", 1, 1),
}
_TIMING_LABELS = {
    "milliseconds_per_frame": "milliseconds a frame",
    "milliseconds_per_image": "milliseconds an image",
    "fit_seconds": "seconds to fit and score all folds",
}


def format_number(value: float | None, scale: int = 100, decimals: int = 1) -> str:
    """Format a value, by default a fraction as a percentage. None is an empty cell."""
    return "" if value is None else f"{scale * value:.{decimals}f}"


def format_p_value(p_value: float) -> str:
    """Format a p-value with three decimals, and an asterisk if it is significant. NaN is an empty cell."""
    if np.isnan(p_value):
        return ""
    return (f"{p_value:.3f}" if p_value >= 0.0005 else "<0.001") + "*" * int(p_value < SIGNIFICANCE_LEVEL)


def format_columns(leaderboard: Leaderboard) -> dict[str, list[str]]:
    """Return the non-empty columns by heading, with one cell per method."""
    methods, metric = leaderboard.ranked_methods, leaderboard.primary_metric
    if not methods:
        return {"result": []}
    columns = {METRIC_HEADINGS[metric]: [format_number(method.mean_value) for method in methods]}
    if any(len(method.runs) > 1 for method in methods):
        columns["SD"] = [format_number(method.seed_std) for method in methods]
        columns["seeds"] = [str(len(method.runs)) for method in methods]
    columns[INTERVAL_HEADING] = ["-".join(map(format_number, method.confidence_interval or ())) for method in methods]
    for name in SECONDARY_METRICS[metric]:
        columns[METRIC_HEADINGS[name]] = [format_number(method.compute_mean(name)) for method in methods]
    columns["p"] = list(map(format_p_value, leaderboard.p_values))
    timing_metric = _find_timing_metric(leaderboard)
    for name, (heading, scale, decimals) in _OPTIONAL_COLUMNS.items():
        if name == timing_metric or name not in _TIMING_LABELS:
            columns[heading] = [format_number(method.compute_mean(name), scale, decimals) for method in methods]
    columns["model"] = [str(method.runs[0].record.get("model", "")) for method in methods]
    return {heading: cells for heading, cells in columns.items() if any(cells)}


def describe_statistics(leaderboard: Leaderboard, baseline_label: str | None = None) -> str:
    """Return the caption, which states the unit, the baseline and the family of the tests."""
    methods, sentences = leaderboard.ranked_methods, ["Per cent."]
    if any(len(method.runs) > 1 for method in methods):
        sentences.append("Mean and standard deviation (SD) over seeds.")
    if any(method.confidence_interval for method in methods):
        sentences.append("The interval is over subjects.")
    if np.isfinite(leaderboard.p_values).any():
        baseline_label = baseline_label or leaderboard.baseline_method.name
        sentences.append(describe_test(baseline_label, leaderboard.p_values))
    if any(seed.sample_count is None for method in methods for seed in method.seed_statistics):
        sentences.append("Some runs stored no counts per subject, so their intervals and tests are approximate.")
    return " ".join(sentences)


def describe_test(baseline_label: str, p_values: Iterable[float]) -> str:
    """State the test, its baseline and the size of its family."""
    count = np.isfinite(list(p_values)).sum()
    correction = f", Holm-adjusted for {count} comparisons" if count > 1 else ""
    return f"p: paired permutation test against {baseline_label}{correction}; * marks p < {SIGNIFICANCE_LEVEL}."


def get_timings(leaderboard: Leaderboard) -> tuple[str, list[float]]:
    """Return the axis label of the timing metric, and its value for each method."""
    if name := _find_timing_metric(leaderboard):
        return _TIMING_LABELS[name], [method.compute_mean(name) or 0 for method in leaderboard.ranked_methods]
    return "seconds for the run", [
        fmean(run.record["seconds"] for run in row.runs) for row in leaderboard.ranked_methods
    ]


def _find_timing_metric(leaderboard: Leaderboard) -> str | None:
    return next((name for name in _TIMING_LABELS if any(run.metrics.get(name) for run in leaderboard.runs)), None)
