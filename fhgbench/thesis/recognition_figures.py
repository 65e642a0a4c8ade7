"""The figures of chapter 6 and section 7.1, and learning curves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fhgbench.classifiers.hmm import HMMClassifier
from fhgbench.classifiers.steps import ChannelScaler
from fhgbench.data.extraction import extract_features
from fhgbench.errors import InputError
from fhgbench.evaluation.protocols import LeaveOneSubjectOut
from fhgbench.evaluation.statistics import summarise
from fhgbench.features.geometric import FEATURE_NAMES
from fhgbench.features.timing import normalise_time
from fhgbench.reports.plots import LEGEND_ABOVE, LINE_STYLES, make_figure, use_plot_style
from fhgbench.thesis.recognition_tables import compute_recalls
from fhgbench.thesis.study import Study, TableOutput

N_FRAMES = 60
THESIS_FPS = 30


def _group_sequences(study: Study) -> dict[str, dict[str, np.ndarray]]:
    """Return the first member's feature sequences, by class and then by clip."""
    samples = study.extract_samples()
    groups: dict[str, dict[str, np.ndarray]] = {label: {} for label in samples.problem.classes}
    for clip_id, label, sequence in zip(samples.rows["clip"], samples.rows["label"], samples.features[0], strict=True):
        if sequence is not None:
            groups[label][clip_id] = sequence
    return {label: sequences for label, sequences in groups.items() if sequences}


@use_plot_style
def build_time_normalisation_figure(study: Study, label: str, feature: str, n_states: int) -> TableOutput:
    """Build Figure 6.3 from the shortest clip of class `label`, or of the first class if the corpus lacks `label`."""
    groups = _group_sequences(study)
    label = label if label in groups else next(iter(groups))
    sequences = groups[label]
    shortest_id = min(sequences, key=lambda clip_id: len(sequences[clip_id]))
    scaled_sequences = dict(zip(sequences, ChannelScaler().fit_transform(list(sequences.values())), strict=True))
    lengths = np.array([len(sequence) for sequence in scaled_sequences.values()])
    hmm = HMMClassifier(n_states, random_state=study.workspace.seed).make_class_model(label)
    hmm.fit(np.concatenate(list(scaled_sequences.values())), lengths)
    states = hmm.predict(scaled_sequences[shortest_id]) + 1
    original = sequences[shortest_id][:, FEATURE_NAMES.index(feature)]
    normalised = normalise_time([original[:, None]], N_FRAMES)[0, :, 0]

    figure = make_figure(6.5, 4.2)
    feature_axes, state_axes = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    feature_axes.plot(original, label=f"original, {len(original)} frames")
    feature_axes.plot(normalised, "--", label=f"normalised to {N_FRAMES} frames")
    feature_axes.set(ylabel=f"{feature} (change, in IOD)")
    feature_axes.legend(**LEGEND_ABOVE)
    state_axes.plot(states, ".-", drawstyle="steps-mid", color="k")
    state_axes.set(xlabel="frame", ylabel="HMM state", yticks=range(1, n_states + 1))
    cells = pd.DataFrame({"frames": {"original": len(original), "normalised": N_FRAMES}})
    return TableOutput(cells, [f"The clip is {shortest_id}."], decimals=0, figure=figure)


@use_plot_style
def build_duration_histogram(study: Study) -> TableOutput:
    """Build Figure 6.4: the distribution of clip lengths."""
    clips = extract_features(study.corpus.clips, [], study.workspace)
    frame_counts = np.array([1 + round((clip.end - clip.start) * THESIS_FPS) for clip in clips])
    figure = make_figure(6, 3.6)
    axes = figure.subplots()
    axes.hist(frame_counts, bins=20, edgecolor="w")
    axes.set(xlabel=f"length (frames at {THESIS_FPS} fps)", ylabel="clips")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    cells = pd.DataFrame({"frames": {"mean": frame_counts.mean(), "deviation": frame_counts.std()}})
    return TableOutput(cells, figure=figure)


@use_plot_style
def build_gesture_matrices(study: Study) -> TableOutput:
    """Build Figure 6.5: the time-normalised matrix P of each class's first clip, as an image."""
    groups = _group_sequences(study)
    first_ids = {label: next(iter(sequences)) for label, sequences in groups.items()}
    matrices = normalise_time([groups[label][clip_id] for label, clip_id in first_ids.items()], N_FRAMES)
    n_columns = min(4, len(groups))
    n_rows = math.ceil(len(groups) / n_columns)
    figure = make_figure(2.4 * n_columns, 0.6 + 1.8 * n_rows)
    for subplot_number, (label, matrix) in enumerate(zip(groups, matrices, strict=True), 1):
        axes = figure.add_subplot(n_rows, n_columns, subplot_number)
        axes.imshow(matrix.T, cmap="gray", aspect="auto")
        point_count = matrix.shape[1] / 2
        axes.set_yticks([point_count / 2, 3 * point_count / 2], ["x", "y"])
        axes.set(title=label, xlabel="frame")
    value_ranges = {"black": matrices.min(axis=(1, 2)), "white": matrices.max(axis=(1, 2))}
    cells = pd.DataFrame(value_ranges, list(first_ids.values()))
    return TableOutput(cells, ["Each image has its own grey scale, in the features' unit."], decimals=2, figure=figure)


@use_plot_style
def build_recall_figure(study: Study, thesis_recalls: Mapping[str, Mapping[str, float]]) -> TableOutput:
    """Build Figure 7.1: the mean and standard deviation of the recall, by classifier and by gesture.

    `thesis_recalls` has the published recalls in per cent, by member name and then by class.
    """
    measured = pd.DataFrame({name: compute_recalls(scores) for name, scores in study.score_members().items()})
    published = pd.DataFrame(thesis_recalls).reindex_like(measured)
    figure = make_figure(9.5, 3.8)
    classifier_axes, gesture_axes = figure.subplots(1, 2, sharey=True)
    _plot_error_bars(classifier_axes, measured, published, "(a) each classifier, over the gestures")
    _plot_error_bars(gesture_axes, measured.T, published.T, "(b) each gesture, over the classifiers")
    classifier_axes.set(ylabel="recognised (%), mean and deviation")
    classifier_axes.legend(loc="lower left")

    cells = pd.concat([_compute_moments(measured), _compute_moments(published).add_suffix(" (thesis)")], axis=1)
    notes = ["The thesis's rates are the diagonals of its confusion tables for the same classifiers."]
    return TableOutput(cells.dropna(axis=1, how="all"), notes, figure=figure)


def _compute_moments(recalls: pd.DataFrame) -> pd.DataFrame:
    """Compute the mean and standard deviation of each column, followed by those of each row."""
    return pd.concat([pd.DataFrame({"mean": frame.mean(), "deviation": frame.std()}) for frame in (recalls, recalls.T)])


def _plot_error_bars(axes: Axes, measured: pd.DataFrame, published: pd.DataFrame, title: str) -> None:
    positions = np.arange(len(measured.columns))
    axes.errorbar(positions - 0.1, measured.mean(), measured.std(), fmt="o", capsize=3, label="fhgbench")
    if published.notna().any(axis=None):
        means, deviations = published.mean(), published.std()
        axes.errorbar(positions + 0.1, means, deviations, fmt="s", color="grey", mfc="w", capsize=3, label="thesis")
    axes.set_xticks(positions, measured.columns, rotation=30, ha="right")
    axes.set(title=title)


@use_plot_style
def build_learning_curves(study: Study, sizes: Sequence[int]) -> TableOutput:
    """Plot accuracy against the number of training subjects: each of `sizes`, up to the maximum in every fold."""
    protocol, clips = study.protocol, study.corpus.clips
    if not isinstance(protocol, LeaveOneSubjectOut):
        raise InputError(
            f"Learning curves need protocol=loso or protocol=subject_kfold, got {type(protocol).__name__}."
        )
    (problem,) = protocol.problems(study.corpus, study.workspace.seed)
    train_subjects = [{clips[index].subject for index in split.train} for split in problem.splits]
    max_size = min(map(len, train_subjects))
    summaries = {}
    for size in [*(size for size in sizes if size < max_size), max_size]:
        member_scores = replace(study, protocol=replace(protocol, train_subjects=size)).score_members()
        summaries[size] = {name: summarise(scores) for name, scores in member_scores.items()}

    train_sizes = list(summaries)
    figure = make_figure(6.5, 4)
    axes = figure.subplots()
    cells = pd.DataFrame(index=pd.Index(map(str, train_sizes), name="training subjects"))
    for name, style in zip(study.members, cycle(LINE_STYLES)):
        curve = 100 * pd.DataFrame([summaries[size][name] for size in train_sizes])
        cells[name] = curve["accuracy"].to_numpy()
        axes.plot(train_sizes, curve["accuracy"], style, marker="o", label=name)
        axes.fill_between(train_sizes, curve["accuracy_low"], curve["accuracy_high"], alpha=0.12)
    axes.set(xlabel="training subjects", ylabel="accuracy (%), with 95% interval", xticks=train_sizes)
    axes.legend(loc="lower right")
    return TableOutput(cells, figure=figure)
