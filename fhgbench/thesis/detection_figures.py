"""The figures of chapter 3 other than error curves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fhgbench.data import points as p
from fhgbench.detection.graphs import align_to_anchors
from fhgbench.detection.thesis import ThesisDetector
from fhgbench.errors import InputError
from fhgbench.evaluation.detector_runner import fit_detectors
from fhgbench.reports.plots import make_figure, use_plot_style
from fhgbench.thesis.detection_tables import compute_mean_error, make_missing_depth_error, run_all_detectors
from fhgbench.thesis.study import StillStudy, TableOutput

_MAX_PLOTTED_ERROR = 20  # per cent of the IOD
_EYE_CORNERS = (p.LEFT_EYE_OUTER, p.LEFT_EYE_INNER, p.RIGHT_EYE_INNER, p.RIGHT_EYE_OUTER)


def _select_shapes(study: StillStudy, required_indices: Sequence[int] = ()) -> np.ndarray:
    """Return the points (n_images, 17, 2) of the images that label the eye corners and `required_indices`."""
    indices = [*_EYE_CORNERS, *required_indices]
    shapes = np.array([still.points for still in study.corpus.stills])
    shapes = shapes[np.isfinite(shapes[:, indices]).all(axis=(1, 2))]
    if not len(shapes):
        raise InputError(
            f"No image of {study.corpus.name} labels all the points that this figure requires "
            f"(indices {sorted(set(indices))}). Set DATASET=london."
        )
    return shapes


@use_plot_style
def build_iod_histogram(study: StillStudy) -> TableOutput:
    """Build Figure 3.5: the distribution of inter-ocular distances."""
    distances = pd.Series(p.compute_iod(_select_shapes(study)))
    figure = make_figure(6, 3.6)
    figure.add_subplot(xlabel="inter-ocular distance (pixels)", ylabel="images").hist(distances, 30)
    return TableOutput(distances.agg(["min", "median", "mean", "max"]).to_frame("IOD (pixels)"), figure=figure)


@use_plot_style
def build_landmark_scatter(study: StillStudy, anchors: Sequence[int], n_points: int) -> TableOutput:
    """Build Figures 3.14 and 3.22: the first `n_points` landmarks of every face, aligned on the `anchors` indices."""
    shapes = align_to_anchors(_select_shapes(study, anchors), anchors)[:, :n_points]
    shapes /= p.compute_iod(shapes).mean()
    figure = make_figure(5.5, 5.5)
    axes = figure.add_subplot(aspect="equal", xlabel="x (mean IOD)", ylabel="y (mean IOD)")
    non_anchors = [index for index in range(n_points) if index not in anchors]
    axes.plot(*shapes[:, anchors].reshape(-1, 2).T, "+", markersize=4, alpha=0.6, label="anchors")
    axes.plot(*shapes[:, non_anchors].reshape(-1, 2).T, ".", markersize=3, alpha=0.6, label="estimated from them")
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=2)
    deviations = {
        f"{axis} deviation": pd.DataFrame(shapes[..., index]).std().to_numpy() for index, axis in enumerate("xy")
    }
    cells = 100 * pd.DataFrame(deviations, list(p.NAMES[:n_points]))
    return TableOutput(cells, ["Standard deviations, in per cent of the mean IOD."], figure=figure)


@use_plot_style
def build_score_maps(study: StillStudy, points: Sequence[int]) -> TableOutput:
    """Build Figure 3.12: the score maps of the landmark indices `points`, in the first test image with a face."""
    (detector,) = study.detectors.values()
    if not isinstance(detector, ThesisDetector) or detector.needs:
        raise InputError(
            "Score maps require the thesis's detector on intensity images only, got "
            f"{type(detector).__name__} with needs={getattr(detector, 'needs', ())}. Set detector=dct or igf."
        )
    fitted = next(fit_detectors(replace(detector, subregions=False), study.corpus, study.training, study.workspace))
    for index in fitted.test_indices:
        still = study.corpus.stills[index]
        if faces := fitted.detector.compute_score_maps(still.source.read().image):
            break
    else:
        raise InputError(f"No face was found in the test images of {study.corpus.name}. Choose another dataset.")
    face_image, score_maps = faces[0]
    margin = (len(face_image) - score_maps.shape[1]) / 2
    start, end = margin - 0.5, len(face_image) - margin - 0.5
    figure = make_figure(2.1 * (1 + len(points)) + 0.6, 2.8)
    face_axes, *map_axes = figure.subplots(
        1, 1 + len(points), sharex=True, sharey=True, subplot_kw={"xticks": [], "yticks": []}
    )
    face_axes.imshow(face_image, cmap="gray")
    face_axes.set_title(still.id)
    max_score = score_maps[points].max()
    for axes, point in zip(map_axes, points, strict=True):
        heatmap = axes.imshow(score_maps[point], cmap="magma", vmin=-2, vmax=max_score, extent=(start, end, end, start))
        axes.set_title(p.NAMES[point])
    figure.colorbar(heatmap, ax=map_axes, label="SVM score", shrink=0.7)
    cells = pd.DataFrame({"highest score": {p.NAMES[point]: score_maps[point].max() for point in points}})
    return TableOutput(cells, [f"Image: {still.id}. Training: {fitted.origin}."], decimals=2, figure=figure)


@use_plot_style
def build_modality_scatter(study: StillStudy, pairs: Sequence[Sequence[str]]) -> TableOutput:
    """Build Figure 3.18: fiducial errors with one modality against those with both, for `pairs` of detector names."""
    if not study.corpus.has_depth:
        raise make_missing_depth_error(study)
    results, notes = run_all_detectors(study)
    clipped_errors = {
        name: np.minimum(100 * detections.errors[:, : p.N_FIDUCIALS].ravel(), _MAX_PLOTTED_ERROR)
        for name, detections in results.items()
    }
    figure = make_figure(3.8 * len(pairs), 4.2)
    for subplot_number, (unimodal, bimodal) in enumerate(pairs, 1):
        axes = figure.add_subplot(1, len(pairs), subplot_number, aspect="equal", xlabel=bimodal, ylabel=unimodal)
        axes.plot([0, _MAX_PLOTTED_ERROR], [0, _MAX_PLOTTED_ERROR], color="0.7", linewidth=0.8)
        axes.plot(clipped_errors[bimodal], clipped_errors[unimodal], ".", markersize=3, alpha=0.5)
    caption = f"Errors in per cent of the IOD, cut at {_MAX_PLOTTED_ERROR}. Above the line, the aid helped."
    figure.supxlabel(caption, fontsize=9)
    mean_errors = {name: compute_mean_error(detections) for name, detections in results.items()}
    notes.append("In per cent of the IOD, over the faces that were found.")
    return TableOutput(pd.DataFrame({"mean error": mean_errors}), notes, decimals=2, figure=figure)
