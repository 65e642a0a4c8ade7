"""Chapter 4's tables and plots of tracking errors and templates. Metrics are in per cent."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fhgbench.data import points as p
from fhgbench.evaluation.landmark_metrics import compute_landmark_metrics
from fhgbench.evaluation.tracker_runner import concatenate_errors, group_by_label, track_clips_with_each
from fhgbench.features.timing import normalise_time
from fhgbench.reports.plots import LINE_STYLES, make_figure, make_subplot_grid, use_plot_style
from fhgbench.reports.tracking_errors import (
    POOLED_LABEL,
    REGIONS,
    ResultsByLabel,
    add_pooled_group,
    plot_region_curves,
)
from fhgbench.thesis.study import TableOutput, TrackStudy
from fhgbench.tracking.face_loop import Tracker
from fhgbench.tracking.frozen import Frozen
from fhgbench.tracking.thesis import STEPS

N_FRAMES = 60
N_TEMPLATE_COLUMNS = 5
HATCHES = ("", "///", "...", "xxx")


def _get_regions(brow_midpoints: bool) -> dict[str, list[int]]:
    brow_ends = [p.LEFT_BROW_OUTER, p.LEFT_BROW_INNER, p.RIGHT_BROW_INNER, p.RIGHT_BROW_OUTER]
    return REGIONS if brow_midpoints else REGIONS | {"brows": brow_ends}


def _describe_pooling(groups: ResultsByLabel, regions: Mapping[str, list[int]]) -> str:
    return (
        f"Gestures: {len(groups)}; points in the brow region: {len(regions['brows'])}. The thesis has four of each. "
        f"A gesture's row and the last row have all {p.N_POINTS} points."
    )


def _compute_metric_breakdown(groups: ResultsByLabel, metric_name: str, regions: Mapping[str, list[int]]) -> pd.Series:
    """Compute a metric for each gesture, for each face region, and overall."""
    errors_by_label = {label: concatenate_errors(results) for label, results in add_pooled_group(groups).items()}
    all_errors = errors_by_label[POOLED_LABEL]
    subsets = {label: errors_by_label[label] for label in groups}
    subsets |= {region: all_errors[:, indices] for region, indices in regions.items()}
    subsets[POOLED_LABEL] = all_errors
    return pd.Series({name: 100 * compute_landmark_metrics(errors)[metric_name] for name, errors in subsets.items()})


def build_error_curves(
    study: TrackStudy, labels: Sequence[str] | None = None, brow_midpoints: bool = True
) -> TableOutput:
    """Build Figure 4.14: cumulative errors by gesture and face region."""
    groups, regions = study.select_labels(labels).track_by_label(), _get_regions(brow_midpoints)
    columns = {
        "within 0.1 IOD": _compute_metric_breakdown(groups, "within_10", regions),
        "AUCDC": _compute_metric_breakdown(groups, "aucdc", regions),
    }
    notes = ["A lost face counts as a failure of all its points.", _describe_pooling(groups, regions)]
    return TableOutput(pd.DataFrame(columns), notes, figure=plot_region_curves(groups, regions))


@use_plot_style
def build_error_time_series(study: TrackStudy, labels: Sequence[str] | None = None) -> TableOutput:
    """Build Figure 4.15: the mean error in pixels over the time-normalised gesture."""
    study = study.select_labels(labels)
    figure = make_figure(7.5, 4)
    axes = figure.subplots()
    mean_errors = {}
    for (label, results), style in zip(add_pooled_group(study.track_by_label()).items(), cycle(LINE_STYLES)):
        sequences = []
        for result in results:
            distances = np.linalg.norm(result.track.points - result.reference_points, axis=2).mean(axis=1)
            valid_mask = np.isfinite(distances)
            if valid_mask.any():
                sequences.append(distances[valid_mask, None])
        if not sequences:
            continue
        curve = normalise_time(sequences, N_FRAMES, polyphase=False).mean(axis=0)[:, 0]
        if label == POOLED_LABEL:
            axes.plot(curve, label=label, color="k", linewidth=2.5)
        else:
            axes.plot(curve, label=label, linestyle=style)
        mean_errors[label] = curve.mean()
    axes.set(xlabel=f"frame, of {N_FRAMES}", ylabel="mean error (pixels)", ylim=(0, None))
    figure.legend(loc="outside right center")
    cells = pd.Series(mean_errors).to_frame("pixels")
    return TableOutput(cells, ["Frames with a lost face are left out."], figure=figure)


def build_step_ablation(
    study: TrackStudy, labels: Sequence[str] | None = None, brow_midpoints: bool = True
) -> TableOutput:
    """Build Figure 4.17: each tracker step's contribution to the AUCDC (equation 4.7), by gesture and region."""
    study, regions = study.select_labels(labels), _get_regions(brow_midpoints)
    tracker = replace(study.thesis_tracker, without=None)
    variants: list[Tracker] = [tracker, Frozen(tracker.detector), *(replace(tracker, without=step) for step in STEPS)]
    variant_results = track_clips_with_each(study.corpus, variants, study.workspace)
    complete, frozen, *ablated = (group_by_label(results, study.corpus.classes) for results in variant_results)
    aucdc = _compute_metric_breakdown(complete, "aucdc", regions)
    deltas = pd.DataFrame(
        {
            step: aucdc - _compute_metric_breakdown(groups, "aucdc", regions)
            for step, groups in zip(STEPS, ablated, strict=True)
        }
    )
    success_rates = {
        "within 0.1 IOD": _compute_metric_breakdown(complete, "within_10", regions),
        "frozen, within 0.1 IOD": _compute_metric_breakdown(frozen, "within_10", regions),
    }
    notes = ["A step's column is the AUCDC that is lost without it. Frozen points stay where they were first found."]
    notes.append(_describe_pooling(complete, regions))
    return TableOutput(deltas.assign(AUCDC=aucdc, **success_rates), notes, figure=_plot_step_deltas(deltas))


@use_plot_style
def _plot_step_deltas(deltas: pd.DataFrame) -> Figure:
    figure = make_figure(10, 4.2)
    axes = figure.subplots()
    positions = np.arange(len(deltas))
    for index, (step, hatch) in enumerate(zip(STEPS, HATCHES, strict=True)):
        axes.bar(positions + 0.2 * (index - 1.5), deltas[step], 0.2, hatch=hatch, edgecolor="w", label=step)
    axes.axhline(0, color="k", linewidth=0.8)
    axes.set_xticks(positions, deltas.index, rotation=30, ha="right")
    axes.set(ylabel="ΔAUCDC (points) lost without the step")
    figure.legend(loc="outside right center")
    return figure


def build_template_usage_table(study: TrackStudy) -> TableOutput:
    """Build Table 4.1: how often each landmark uses each template, over all clips."""
    results = add_pooled_group(study.track_by_label(study.thesis_tracker))[POOLED_LABEL]
    template_indices = np.concatenate([result.track.arrays["template"] for result in results])
    last_index = N_TEMPLATE_COLUMNS - 1
    clipped_indices = pd.DataFrame(template_indices, columns=p.NAMES).dropna().clip(upper=last_index)
    columns = {}
    for index in range(N_TEMPLATE_COLUMNS):
        heading = f"{index + 1} or later" if index == last_index else f"{index + 1}"
        columns[heading] = 100 * (clipped_indices == index).mean()
    notes = ["Per cent of frames in which each template was used. Left and right are the image's, also for the thesis."]
    return TableOutput(pd.DataFrame(columns), notes)


@use_plot_style
def build_template_history(study: TrackStudy, labels: Sequence[str]) -> TableOutput:
    """Build Figures 4.7 and 4.8: each landmark's template in each frame, for one clip of each of `labels`."""
    examples = study.select_examples(labels)
    figure, grid = make_subplot_grid(len(examples), 2, 5, 4)
    library_sizes = {}
    for axes, example in zip(grid, examples.values(), strict=True):
        result = example.track_first_clip(study.thesis_tracker)
        template_numbers = result.track.arrays["template"].T + 1
        library_sizes[result.clip.id] = pd.DataFrame(template_numbers, p.NAMES).max(axis=1)
        maximum = int(np.nan_to_num(template_numbers).max(initial=2))
        heatmap = axes.imshow(
            template_numbers, cmap="viridis_r", aspect="auto", vmin=0.5, vmax=maximum + 0.5, interpolation="none"
        )
        axes.set_yticks(range(p.N_POINTS), p.NAMES, size="small")
        axes.set(title=result.clip.id, xlabel="frame")
        figure.colorbar(heatmap, label="template", ticks=MaxNLocator(integer=True))
    notes = ["The size of each landmark's library."]
    return TableOutput(pd.DataFrame(library_sizes), notes, decimals=0, figure=figure)
