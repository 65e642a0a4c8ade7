"""The tables and figures of one leaderboard."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from fhgbench.reports.ablations import tabulate_ablations
from fhgbench.reports.charts import Axis, draw_curves, draw_intervals, draw_scatter, make_linear_axis
from fhgbench.reports.columns import METRIC_HEADINGS, describe_statistics, format_columns, format_number, get_timings
from fhgbench.reports.drawing import Drawing
from fhgbench.reports.leaderboard import Leaderboard
from fhgbench.reports.misclassifications import tabulate_confusions, tabulate_misclassified_clips
from fhgbench.reports.text_table import TextTable

MAX_TABULATED_METHODS = 12
MAX_PLOTTED_METHODS = 6
MAX_PLOTTED_INTERVALS = 40
MAX_SUBJECTS = 16

Panels = dict[str, TextTable | Drawing]
"""Tables and figures by the name that their exported files end with."""


@dataclass
class Section:
    """Compute what the report displays and exports for one leaderboard."""

    leaderboard: Leaderboard

    @property
    def metric_heading(self) -> str:
        """The display name of the primary metric."""
        return METRIC_HEADINGS[self.leaderboard.primary_metric]

    @cached_property
    def ranking_table(self) -> TextTable:
        """Every method, with its rank."""
        leaderboard, columns = self.leaderboard, format_columns(self.leaderboard)
        cells = zip(leaderboard.ranked_methods, *columns.values(), strict=True)
        rows = [[str(rank), method.name, *values] for rank, (method, *values) in enumerate(cells, 1)]
        header = ["#", "method", *columns]
        text_columns = [index for index, heading in enumerate(header) if heading in ("method", "model")]
        return TextTable(leaderboard.display_title, header, rows, describe_statistics(leaderboard), text_columns)

    @cached_property
    def interval_percentages(self) -> list[tuple[float, float, float]]:
        """Each method's lower bound, estimate and upper bound."""
        intervals = []
        for method in self.leaderboard.ranked_methods:
            low, high = method.confidence_interval or (method.mean_value, method.mean_value)
            intervals.append((100 * low, 100 * method.mean_value, 100 * high))
        return intervals

    @cached_property
    def interval_axis(self) -> Axis:
        """The axis of the error bars in the ranking, in per cent of their column's width."""
        return make_linear_axis([value for values in self.interval_percentages for value in values], 0, 100, 4)

    @cached_property
    def detail_panels(self) -> Panels:
        """The tables and figures that follow the ranking."""
        methods = self.leaderboard.ranked_methods
        if not methods:
            return {}
        panels = {
            "timing": self._draw_timings(),
            "error-curves": self._draw_error_curves(),
            "subjects": self._tabulate_subjects(),
        }
        for number, table in enumerate(tabulate_ablations(self.leaderboard, MAX_TABULATED_METHODS), 1):
            panels[f"ablation-{number}"] = table
        panels["tuning"] = self._tabulate_tuning()
        for number, table in enumerate(tabulate_confusions(methods[:MAX_PLOTTED_METHODS]), 1):
            panels[f"confusion-{number}"] = table
        panels["misclassified"] = tabulate_misclassified_clips(methods)
        return {name: panel for name, panel in panels.items() if panel}

    def collect_exports(self) -> Panels:
        """Return the ranking, its error bars as a figure, and the details."""
        methods = self.leaderboard.ranked_methods[:MAX_PLOTTED_INTERVALS]
        if not methods:
            return {}
        intervals = dict(zip((method.name for method in methods), self.interval_percentages, strict=False))
        figure = draw_intervals(self.leaderboard.display_title, intervals, f"{self.metric_heading} (%), 95% interval")
        return {"leaderboard": self.ranking_table, "intervals": figure, **self.detail_panels}

    def _draw_timings(self) -> Drawing | None:
        time_label, times = get_timings(self.leaderboard)
        points = [
            (rank, method.name, time, 100 * method.mean_value)
            for rank, (method, time) in enumerate(zip(self.leaderboard.ranked_methods, times, strict=True), 1)
            if time > 0
        ]
        title = f"{self.metric_heading[0].upper()}{self.metric_heading[1:]} against time"
        return draw_scatter(title, points, time_label, f"{self.metric_heading} (%)") if len(points) > 1 else None

    def _draw_error_curves(self) -> Drawing | None:
        curves = {}
        for rank, method in enumerate(self.leaderboard.ranked_methods[:MAX_PLOTTED_METHODS], 1):
            if seeds := [run.record["error_curve"] for run in method.runs if "error_curve" in run.record]:
                percentages = 100 * np.mean([curve["within"] for curve in seeds], axis=0)
                curves[f"{rank}. {method.name}"] = list(zip(seeds[0]["error_iod"], percentages, strict=True))
        return draw_curves("Error curves", curves, "error (IOD)", "points within that error (%)") if curves else None

    def _tabulate_subjects(self) -> TextTable | None:
        methods = self.leaderboard.ranked_methods[:MAX_TABULATED_METHODS]
        means = [method.compute_subject_means(self.leaderboard.primary_metric) for method in methods]
        subject_means = {
            subject: fmean(values[subject] for values in means if subject in values) for subject in set().union(*means)
        }
        subjects = sorted(subject_means, key=lambda subject: (subject_means[subject], subject))[:MAX_SUBJECTS]
        rows = [
            [f"{rank}. {method.name}", *(format_number(values.get(subject), decimals=0) for subject in subjects)]
            for rank, (method, values) in enumerate(zip(methods, means, strict=True), 1)
        ]
        note = f"Each subject's {self.metric_heading} in per cent, the lowest first."
        if len(subjects) < len(subject_means):
            note += f" These are {len(subjects)} of {len(subject_means)} subjects."
        return TextTable("By subject", ["method", *subjects], rows, note, is_matrix=True) if subjects else None

    def _tabulate_tuning(self) -> TextTable | None:
        rows = []
        for method in self.leaderboard.ranked_methods:
            counts: dict[str, Counter[str]] = defaultdict(Counter)
            for parameters in (fold for run in method.runs for fold in run.record.get("tuned", {}).values()):
                for name, value in parameters.items():
                    counts[name][f"{value:.3g}" if isinstance(value, float) else str(value)] += 1
            for name, value_counts in counts.items():
                values = ", ".join(f"{value} ({count})" for value, count in value_counts.most_common())
                rows.append([method.name, name, values])
        header = ["method", "parameter", "value (number of folds)"]
        return TextTable("What tuning chose", header, rows, text_columns=[0, 1, 2]) if rows else None
