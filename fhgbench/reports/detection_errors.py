"""Tables and figures of a landmark detector's errors."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fhgbench.data import points as p
from fhgbench.evaluation.detector_runner import Detections
from fhgbench.evaluation.landmark_metrics import THRESHOLD, compute_cumulative_curve, compute_landmark_metrics
from fhgbench.imaging.crop import Crop, to_complex
from fhgbench.reports.plots import LINE_STYLES, make_figure, use_plot_style

LandmarkGroups = Mapping[str, Sequence[int]]
"""Landmark indices by group name."""

SINGLE_LANDMARK_GROUPS: LandmarkGroups = {name: [index] for index, name in enumerate(p.NAMES)}
N_WORST_CASES = 12
_THUMBNAIL_SIZE = 240  # pixels


def compute_landmark_table(errors: np.ndarray) -> pd.DataFrame:
    """Compute the metrics of each labelled landmark.

    Parameters
    ----------
    errors : ndarray of shape (n_images, 17)
        Errors in IOD; NaN for unlabelled points.

    Returns
    -------
    table : DataFrame
        One row per labelled landmark and one column per metric, in per cent.
    """
    rows = [compute_landmark_metrics(landmark_errors) for landmark_errors in errors.T]
    return 100 * pd.DataFrame(rows, pd.Index(p.NAMES, name="landmark")).dropna()


@use_plot_style
def plot_error_curves(errors: Mapping[str, np.ndarray], groups: LandmarkGroups) -> Figure:
    """Plot cumulative error distributions, with one curve per method and one subplot per landmark group.

    Parameters
    ----------
    errors : mapping of str to ndarray of shape (n_images, 17)
        Errors in IOD, by method name; NaN for unlabelled points.
    groups : mapping of str to sequence of int
        Landmark indices by subplot title. Groups without labelled points are omitted.

    Returns
    -------
    figure : Figure
    """
    is_unlabelled = np.isnan(next(iter(errors.values())))
    groups = {name: indices for name, indices in groups.items() if not is_unlabelled[:, indices].all()}
    n_columns = 2 if len(groups) <= 4 else 6
    n_rows = math.ceil(len(groups) / n_columns)
    figure = make_figure(7.5, 1 + 2.5 * n_rows) if n_columns == 2 else make_figure(11, 0.8 + 1.9 * n_rows)
    thresholds = np.linspace(0, 2 * THRESHOLD, 101)
    for subplot_number, (name, indices) in enumerate(groups.items(), 1):
        axes = figure.add_subplot(n_rows, n_columns, subplot_number, title=name, xlim=(0, 20), ylim=(0, 101))
        axes.axvline(100 * THRESHOLD, color="0.85", linewidth=0.8)
        for (method, method_errors), style in zip(errors.items(), cycle(LINE_STYLES)):
            fractions = compute_cumulative_curve(method_errors[:, indices], thresholds)
            axes.plot(100 * thresholds, 100 * fractions, style, label=method)
    if len(errors) > 1:
        axes.legend(loc="lower right", fontsize="small")
    figure.supxlabel("error (per cent of the IOD)", fontsize="medium")
    figure.supylabel("points within that error (per cent)", fontsize="medium")
    return figure


@use_plot_style
def plot_worst_cases(detections: Detections) -> Figure:
    """Plot the readable images with the largest mean corner error, with labels as rings and detections as dots."""
    is_readable = np.isfinite(detections.seconds)
    mean_errors = pd.DataFrame(detections.errors[:, : p.N_CORNERS]).mean(axis=1)[is_readable]
    worst_errors = mean_errors.dropna().nlargest(N_WORST_CASES)
    figure = make_figure(9, 7.6)
    for subplot_number, (index, error) in enumerate(worst_errors.items(), 1):
        still = detections.corpus.stills[index]
        labelled_points = to_complex(still.points[np.isfinite(still.points[:, 0])])
        centre = labelled_points.mean()
        crop = Crop.from_centre(centre, 3.6 * np.abs(labelled_points - centre).max(), _THUMBNAIL_SIZE)
        axes = figure.add_subplot(3, 4, subplot_number)
        axes.imshow(crop.extract_image(still.source.read().image))
        axes.autoscale(False)
        axes.plot(*crop.from_image(still.points).T, "o", color="cyan", fillstyle="none", markersize=5, mew=0.7)
        axes.plot(*crop.from_image(detections.points[index]).T, ".", color="red", markersize=4)
        error_text = "no face" if np.isinf(error) else f"{error:.3f}"
        axes.set_title(f"{still.id[-24:]}: {error_text}", fontsize="small")
        axes.set_axis_off()
    figure.supxlabel("Rings are labels and dots are found points. Figures are mean corner errors in IOD.", fontsize=9)
    return figure
