"""The coarse and the fine landmark search, each in a face crop at a fixed scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from fhgbench.data import points as p
from fhgbench.detection.graphs import find_peaks
from fhgbench.detection.stage import Stage
from fhgbench.imaging.crop import Crop, fit_similarity
from fhgbench.rendering.face import MEAN_FACE

COARSE_IOD = 15  # macropixels
IOD_PER_BOX = 0.35  # ratio of the IOD to the side of the cascade's box, on the training portraits
COARSE_SIZE = 52  # macropixels: the box, and a margin for the patches
SUBREGION_MARGIN = 1.5  # macropixels around a landmark's range in the training shapes

_SOFT_ARGMAX_RADIUS = 2  # pixels
_FINE_CORNER, _FINE_EXTENT = -95 - 65j, 190 + 190j  # of the fine crop, in millimetres on the mean face
_MEAN_IOD = float(p.compute_iod(MEAN_FACE[:, :2]))


def coarse_crop(centre: complex, side: complex) -> Crop:
    """Return the crop for a face box, in which the IOD is about 15 pixels.

    Parameters
    ----------
    centre, side : complex
        The box's centre and top edge in image pixels, as x + iy, from `viola_jones.find_faces`.
    """
    return Crop.from_centre(centre, side * IOD_PER_BOX * COARSE_SIZE / COARSE_IOD, COARSE_SIZE)


def make_fine_crop(points: np.ndarray, iod: float) -> Crop:
    """Return the upright crop around the finite fiducials of `points`, in which the IOD is about `iod` pixels."""
    valid_indices = np.flatnonzero(np.isfinite(points[: p.N_FIDUCIALS, 0]))
    millimetre_step, origin = fit_similarity(MEAN_FACE[valid_indices, :2], points[valid_indices])
    pixels_per_millimetre = iod / _MEAN_IOD
    size = round(_FINE_EXTENT.real * pixels_per_millimetre), round(_FINE_EXTENT.imag * pixels_per_millimetre)
    return Crop(millimetre_step / pixels_per_millimetre, origin + millimetre_step * _FINE_CORNER, size)


class CoarseSearch:
    """A dense search for each fiducial: in the whole crop, or given training `shapes`, in its subregion (3.3.1)."""

    def __init__(self, stage: Stage, shapes: np.ndarray | None = None) -> None:
        self.stage = stage
        block = stage.descriptor.block
        self.side = COARSE_SIZE - block + 1
        self.positions = np.indices((self.side, self.side))[::-1].reshape(2, -1).T + (block - 1) / 2
        self.region_masks = np.ones((p.N_FIDUCIALS, len(self.positions)), bool)
        if shapes is not None:
            lower, upper = np.quantile(shapes[:, : p.N_FIDUCIALS, None], [0.005, 0.995], axis=0)
            is_inside = (self.positions >= lower - SUBREGION_MARGIN) & (self.positions <= upper + SUBREGION_MARGIN)
            self.region_masks = is_inside.all(axis=2)

    def compute_score_maps(self, image: np.ndarray) -> np.ndarray:
        """Return the scores (7, n_positions) in a coarse crop, which are -inf outside a landmark's region."""
        features = self.stage.compute_features(self.stage.descriptor.compute_channels(image), self.positions)
        score_maps = np.full(self.region_masks.shape, -np.inf)
        for point_index, mask in enumerate(self.region_masks):
            score_maps[point_index, mask] = self.stage.svms[point_index].compute_scores(features[mask])
        return score_maps

    def find_candidates(self, score_maps: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each fiducial's highest peaks (7, count, 2), and their scores (7, count)."""
        peaks = [find_peaks(self.positions, score_map, count) for score_map in score_maps]
        positions, scores = zip(*peaks, strict=True)
        return np.array(positions), np.array(scores)


@cache
def get_window_offsets(window: int, stride: int = 1) -> np.ndarray:
    """Return the offsets (n, 2) from the centre of a square of side `window`, at intervals of `stride` pixels."""
    radius = window // 2 // stride
    side = 2 * radius + 1
    return stride * (np.indices((side, side)).reshape(2, -1).T - radius)


@dataclass(frozen=True)
class FineSearch:
    """A search of a square window around each landmark's initial estimate.

    Parameters
    ----------
    stage : Stage
        The descriptor and the SVMs.
    window : int
        Side of the window, in pixels.
    stride : int, default=1
        Above 1, the window is first sampled at this interval, and only the best sample's neighbourhood is
        searched densely.
    temperature : float, default=0
        Above 0, the result is the mean of the pixels around the maximum, weighted by exp(score / temperature).
    distance_penalty : float, default=0
        The score of a position at d pixels from the estimate is reduced by `distance_penalty` × d².
    """

    stage: Stage
    window: int
    stride: int = 1
    temperature: float = 0
    distance_penalty: float = 0

    def __call__(
        self, channels: np.ndarray, point_indices: Sequence[int], initial_positions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the best position (n_points, 2) of each landmark, and its score (n_points,)."""
        offsets = get_window_offsets(self.window, self.stride)
        positions = self.stage.snap_to_grid(initial_positions)[:, None] + offsets
        penalties = self.distance_penalty * (offsets**2).sum(axis=1)
        scores = self.stage.compute_scores(channels, point_indices, positions) - penalties
        best_positions = positions[np.arange(len(point_indices)), scores.argmax(axis=1)]
        best_scores = scores.max(axis=1)
        if self.stride > 1:
            dense_search = replace(self, window=2 * self.stride + 1, stride=1, distance_penalty=0)
            return dense_search(channels, point_indices, best_positions)
        if self.temperature:
            is_neighbour = np.abs(positions - best_positions[:, None]).max(axis=2) <= _SOFT_ARGMAX_RADIUS
            weights = is_neighbour * np.exp((scores - best_scores[:, None]) / self.temperature)
            best_positions = (weights[..., None] * positions).sum(axis=1) / weights.sum(axis=1, keepdims=True)
        return best_positions, best_scores
