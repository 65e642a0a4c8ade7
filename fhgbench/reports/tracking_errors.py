"""Figures of a tracker's errors, by gesture and face region."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from fhgbench.data import points as p
from fhgbench.evaluation.landmark_metrics import THRESHOLD, compute_cumulative_curve
from fhgbench.evaluation.tracker_runner import TrackingResult, concatenate_errors
from fhgbench.reports.plots import LINE_STYLES, make_subplot_grid, use_plot_style

ResultsByLabel = Mapping[str, list[TrackingResult]]

REGIONS = {
    "eyes": [p.LEFT_EYE_OUTER, p.LEFT_EYE_INNER, p.RIGHT_EYE_INNER, p.RIGHT_EYE_OUTER],
    "nose": [p.NOSE_TIP, p.NOSE_LEFT, p.NOSE_RIGHT],
    "mouth": [p.MOUTH_LEFT, p.MOUTH_RIGHT, p.UPPER_LIP, p.LOWER_LIP],
    "brows": list(range(p.LEFT_BROW_OUTER, p.RIGHT_BROW_OUTER + 1)),
}
POOLED_LABEL = "all"


def add_pooled_group(groups: ResultsByLabel) -> dict[str, list[TrackingResult]]:
    """Return a copy of `groups` with a final group, `POOLED_LABEL`, that contains every result."""
    all_results = [result for results in groups.values() for result in results]
    return {**groups, POOLED_LABEL: all_results}


@use_plot_style
def plot_region_curves(groups: ResultsByLabel, regions: Mapping[str, list[int]] = REGIONS) -> Figure:
    """Plot the cumulative error distribution of each face region.

    Parameters
    ----------
    groups : mapping of str to list of TrackingResult
        Results by gesture label.
    regions : mapping of str to list of int
        Point indices by region name.

    Returns
    -------
    figure : Figure
        One subplot per gesture, and one for all gestures pooled.
    """
    thresholds = np.linspace(0, 0.2, 81)
    groups = add_pooled_group(groups)
    figure, grid = make_subplot_grid(len(groups), 4, 2.7, 2.3)
    for axes, (label, results) in zip(grid, groups.items(), strict=True):
        errors = concatenate_errors(results)
        for (region, indices), style in zip(regions.items(), LINE_STYLES, strict=True):
            axes.plot(thresholds, 100 * compute_cumulative_curve(errors[:, indices], thresholds), style, label=region)
        axes.axvline(THRESHOLD, color="lightgrey", linewidth=0.8, zorder=0)
        axes.set(title=label, xlim=(0, 0.2), ylim=(0, 101))
    grid[-1].legend(loc="lower right")
    figure.supxlabel("error (IOD)", size="medium")
    figure.supylabel("points within it (%)", size="medium")
    return figure
