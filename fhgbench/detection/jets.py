"""The baselines of Figure 3.9: Gabor jets, compared as in Lades et al. (1993) and Wiskott et al. (1997)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from fhgbench.data import points as p
from fhgbench.data.still import ImageData, Still
from fhgbench.detection.base import TrainableDetector, stack_faces
from fhgbench.detection.search import get_window_offsets, make_fine_crop
from fhgbench.detection.training_data import collect_examples
from fhgbench.errors import check_count
from fhgbench.imaging import gabor
from fhgbench.runtime.cache import Arrays
from fhgbench.runtime.fingerprint import make_rng
from fhgbench.runtime.workspace import Workspace

IOD = 100  # pixels, as in the thesis's images
MAX_BUNCH_SIZE = 300  # training jets per fiducial


@dataclass(kw_only=True)
class JetMatcher(TrainableDetector):
    """Search a window around each *annotated* fiducial for the jet that is most similar to a training jet.

    The error is therefore bounded by half the window.

    Parameters
    ----------
    phase : bool, default=False
        Whether to compare phases too (Wiskott), or only magnitudes (Lades).
    window : int, default=19
        Side of the search window, in pixels at an IOD of 100.
    path, warps
        See `TrainableDetector`.
    """

    needs = ("truth",)

    warps: int = 0
    phase: bool = False
    window: int = 19

    def __post_init__(self) -> None:
        check_count("window", self.window)

    def get_training_parameters(self) -> dict[str, Any]:
        """Return the scale at which jets are computed."""
        return {"jet_iod": IOD}

    def detect(self, image: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Locate the fiducials that `truth` (17, 2) annotates. The result (1, 17, 2) is NaN for the other points."""
        if np.isnan(truth[: p.N_CORNERS]).any():
            return stack_faces([])
        crop, points = make_fine_crop(truth, IOD), np.full(truth.shape, np.nan)
        responses = _compute_responses(crop.extract_image(image))
        for point_index in np.flatnonzero(np.isfinite(truth[: p.N_FIDUCIALS, 0])):
            positions = crop.from_image(truth[point_index]).round() + get_window_offsets(self.window)
            jets, bunch = _sample_jets(responses, positions), self.model["bunch"][:, point_index]
            similarities = (jets @ bunch.conj().T).real if self.phase else np.abs(jets) @ np.abs(bunch).T
            points[point_index] = positions[similarities.max(axis=1).argmax()]
        return stack_faces([crop.to_image(points)])

    def _fit_arrays(self, stills: Sequence[Still], workspace: Workspace) -> Arrays:
        jets = collect_examples(stills, _extract_fiducial_jets, self.warps, workspace)["jets"]
        return {"bunch": make_rng(workspace.seed, "bunch").permutation(jets)[:MAX_BUNCH_SIZE]}


def _compute_responses(image: np.ndarray) -> np.ndarray:
    return gabor.compute_responses(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), range(5), range(8), sigma=2 * np.pi)


def _sample_jets(responses: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return the 40 responses at each of `positions` (n, 2), scaled to unit norm."""
    _, height, width = responses.shape
    x, y = positions.round().clip(0, (width - 1, height - 1)).astype(int).T
    jets = responses[:, y, x].T
    return jets / (np.linalg.norm(jets, axis=1, keepdims=True) + 1e-9)


def _extract_fiducial_jets(image_data: ImageData, points: np.ndarray, rng: np.random.Generator) -> Arrays:
    crop = make_fine_crop(points, IOD)
    responses = _compute_responses(crop.extract_image(image_data.image))
    return {"jets": _sample_jets(responses, crop.from_image(points[: p.N_FIDUCIALS]))[None]}
