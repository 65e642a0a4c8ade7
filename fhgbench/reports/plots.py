"""The common style and layout of figures, and the confusion matrix plot."""

import math
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fhgbench.data.scores import Scores
from fhgbench.evaluation.metrics import NO_FACE, compute_confusion_matrix
from fhgbench.runtime.files import write_atomically

STYLE: Any = {
    "text.parse_math": False,  # class labels may contain dollar signs
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 9,
}
LINE_STYLES = ("-", "--", "-.", ":")  # lines must be distinguishable in greyscale
LEGEND_ABOVE: Any = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2}
MAX_ANNOTATED_CLASSES = 20

use_plot_style = matplotlib.rc_context(STYLE)
"""Decorator that applies `STYLE` during a plotting function."""


def make_figure(width: float, height: float) -> Figure:
    """Create an empty figure of `width` by `height` inches."""
    return Figure((width, height), dpi=130, layout="constrained")


def make_subplot_grid(count: int, max_columns: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """Create a figure with a grid of `count` axes, each `width` by `height` inches."""
    n_columns = min(count, max_columns)
    n_rows = math.ceil(count / n_columns)
    figure = make_figure(max(width * n_columns, 6), 0.6 + height * n_rows)
    return figure, [figure.add_subplot(n_rows, n_columns, index + 1) for index in range(count)]


@use_plot_style
def save_figure(figure: Figure, path: Path, title: str) -> None:
    """Set the title of `figure` and write it atomically to `path`."""
    figure.suptitle(title, wrap=True)
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path)


@use_plot_style
def plot_confusion_matrix(scores: Scores) -> Figure:
    """Plot the row-normalised confusion matrix, with an extra column if any clip has no detected face."""
    predicted_labels = list(scores.classes)
    if (scores.y_pred < 0).any():
        predicted_labels.append(NO_FACE)
    percentages = 100 * compute_confusion_matrix(scores)[:, : len(predicted_labels)]
    size = min(3 + 0.35 * len(predicted_labels), 14)
    figure = make_figure(size + 0.5, size)
    axes = figure.subplots()
    axes.imshow(percentages, cmap="Blues", vmin=0, vmax=100)
    axes.set_xticks(range(len(predicted_labels)), predicted_labels, rotation=40, ha="right")
    axes.set_yticks(range(len(scores.classes)), scores.classes)
    axes.set(xlabel="predicted (per cent of the true class)", ylabel="true")
    if len(predicted_labels) <= MAX_ANNOTATED_CLASSES:
        for row, column in np.argwhere(percentages > 0).tolist():
            percentage = percentages[row, column]
            colour = "w" if percentage > 55 else "k"
            axes.text(column, row, f"{percentage:.0f}", ha="center", va="center", color=colour)
    return figure
