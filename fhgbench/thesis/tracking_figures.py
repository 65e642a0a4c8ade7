"""Chapter 4's figures of shapes and tracked frames."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fhgbench.data import points as p
from fhgbench.evaluation.landmark_metrics import compute_iod_errors, compute_landmark_metrics
from fhgbench.evaluation.tracker_runner import TrackingResult
from fhgbench.reports.plots import make_subplot_grid, use_plot_style
from fhgbench.thesis.study import TableOutput, TrackStudy
from fhgbench.tracking.shapes import LIMITS, N_MODES, ShapeModel
from fhgbench.tracking.thesis import STEPS

POLYLINES = ([0, 1], [2, 3], [7, 8, 9], [10, 11, 12], [13, 6, 14], [4, 15, 5, 16, 4])
N_SHAPES = 4
N_PLOTTED_MODES = 6
N_SAMPLE_FRAMES = 5
MARKER_NOTE = "Crosses are the tracked points, and circles the reference."


def _get_frontal_model(study: TrackStudy) -> ShapeModel:
    models = study.thesis_tracker.shape_models
    return models[len(models) // 2]


def _draw_shape(axes: Axes, model: ShapeModel, deviations: np.ndarray, title: str) -> np.ndarray:
    """Draw a generated shape as lines and the mean as circles; return each point's distance from the mean in IOD."""
    mean_shape, shape = model.generate_shape(np.zeros(N_MODES)), model.generate_shape(deviations)
    axes.plot(*mean_shape.T, "o", color="grey", markerfacecolor="none", markersize=4)
    for indices in POLYLINES:
        axes.plot(*shape[indices].T, ".-", color="C0")
    axes.set(title=title, aspect="equal", xlim=(-0.4, 0.4), ylim=(0.42, -0.32))
    axes.axis("off")
    return compute_iod_errors(shape, mean_shape)


@use_plot_style
def build_limit_shapes(study: TrackStudy) -> TableOutput:
    """Build Figure 4.11: shapes with every mode at its upper or lower limit, for both sets of limits."""
    model = _get_frontal_model(study)
    shape_signs = np.random.default_rng(study.workspace.seed).choice([-1, 1], (N_SHAPES, N_MODES))
    figure, grid = make_subplot_grid(2 * N_SHAPES, N_SHAPES, 2.2, 2.2)
    remaining_axes, max_distances = iter(grid), {}
    for name, title in (("3sigma", "3 deviations"), ("thesis", "the thesis's limits")):
        distances = [_draw_shape(next(remaining_axes), model, signs * LIMITS[name], title) for signs in shape_signs]
        max_distances[title] = np.max(distances)
    cells = pd.Series(max_distances).to_frame("farthest point from the mean (IOD)")
    return TableOutput(cells, ["Circles are the mean frontal shape."], decimals=2, figure=figure)


@use_plot_style
def build_shape_modes(study: TrackStudy) -> TableOutput:
    """Build Figure 4.12: the first modes of the frontal model, each at ±3 standard deviations."""
    model = _get_frontal_model(study)
    figure, grid = make_subplot_grid(2 * N_PLOTTED_MODES, N_PLOTTED_MODES, 1.8, 1.9)
    for index, axes in enumerate(grid):
        mode = index % N_PLOTTED_MODES
        deviation = 3 if index < N_PLOTTED_MODES else -3
        _draw_shape(axes, model, deviation * np.eye(N_MODES)[mode], f"mode {mode + 1}, {deviation:+d}")
    variance_percentages = 100 * model.deviations**2 / (model.deviations**2).sum()
    row_labels = [f"mode {mode + 1}" for mode in range(N_PLOTTED_MODES)]
    cells = pd.DataFrame({"variance (%)": variance_percentages[:N_PLOTTED_MODES]}, row_labels)
    return TableOutput(cells, [f"Shares of the {N_MODES} modes' variance. Circles are the mean shape."], figure=figure)


def _read_images(result: TrackingResult, frame_indices: list[int]) -> list[np.ndarray]:
    assert result.clip.video is not None
    times = result.track.times[frame_indices].tolist()
    images_by_time = {frame.time: frame.image for frame in result.clip.video.frames() if frame.time in times}
    return [images_by_time[time] for time in times]


def _draw_frame(axes: Axes, image: np.ndarray, points: np.ndarray, reference_points: np.ndarray, title: str) -> None:
    axes.imshow(image)
    axes.plot(*reference_points.T, "o", color="w", markerfacecolor="none", markersize=4, markeredgewidth=0.6)
    axes.plot(*points.T, "+", color="lime", markersize=4, markeredgewidth=0.9)
    if np.isfinite(reference_points).all():
        x, y = reference_points.mean(axis=0)
        radius = 1.3 * float(p.compute_iod(reference_points))
        axes.set(xlim=(x - radius, x + radius), ylim=(y + radius, y - radius))
    axes.set_title(title, size="small")
    axes.axis("off")


@use_plot_style
def build_step_frames(study: TrackStudy, label: str) -> TableOutput:
    """Build Figure 4.13: the points after each tracker step, in the frame with the largest prediction error."""
    (example,) = study.select_examples([label]).values()
    result = example.track_first_clip(replace(study.thesis_tracker, record_steps=True))
    step_points, reference_points = result.track.arrays, result.reference_points
    step_errors = {step: compute_iod_errors(step_points[step], reference_points).mean(axis=1) for step in STEPS}
    index = int(np.nan_to_num(step_errors[STEPS[0]], posinf=0).argmax())
    (image,) = _read_images(result, [index])
    figure, grid = make_subplot_grid(len(STEPS), len(STEPS), 2.6, 2.7)
    for axes, step in zip(grid, STEPS, strict=True):
        _draw_frame(axes, image, step_points[step][index], reference_points[index], f"after {step}")
    frame_errors = pd.Series({f"after {step}": errors[index] for step, errors in step_errors.items()})
    notes = [f"Frame {index} of {result.clip.id}. {MARKER_NOTE}"]
    return TableOutput(frame_errors.to_frame("mean error (IOD)"), notes, decimals=3, figure=figure)


@use_plot_style
def build_sample_frames(study: TrackStudy) -> TableOutput:
    """Build Figure 4.16: evenly spaced frames of each gesture's first clip."""
    examples = study.select_examples()
    figure, grid = make_subplot_grid(N_SAMPLE_FRAMES * len(examples), N_SAMPLE_FRAMES, 1.7, 1.8)
    remaining_axes, success_rates = iter(grid), {}
    for label, example in examples.items():
        result = example.track_first_clip()
        frame_count = len(result.track)
        indices = np.linspace(0.1 * frame_count, 0.8 * frame_count, N_SAMPLE_FRAMES).astype(int).tolist()
        for index, image in zip(indices, _read_images(result, indices), strict=True):
            title = f"{label}, {index}"
            _draw_frame(next(remaining_axes), image, result.track.points[index], result.reference_points[index], title)
        success_rates[result.clip.id] = 100 * compute_landmark_metrics(result.errors)["within_10"]
    return TableOutput(pd.Series(success_rates).to_frame("within 0.1 IOD"), [MARKER_NOTE], figure=figure)
