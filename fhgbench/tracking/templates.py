"""Block matching with an adaptive library of templates per landmark (section 4.2)."""

from functools import cache

import cv2
import numpy as np
from numba import njit

NOVELTY_RANGE = (0.3, 0.8)  # a patch is added to the library if its highest correlation is in this range
MAX_TEMPLATES = 8  # a full library evicts its least frequently used template, but never the first


@cache
def _get_patch_grid(size: int) -> np.ndarray:
    return np.indices((size, size), np.float32)[::-1].reshape(2, 1, -1) - (size - 1) / 2


def sample_patches(image: np.ndarray, points: np.ndarray, size: int) -> np.ndarray:
    """Interpolate the patches (n_points, size, size) of a greyscale float32 image that are centred on `points`."""
    x, y = _get_patch_grid(size) + points.T[..., None].astype(np.float32)
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(-1, size, size)


def _normalise_patches(patches: np.ndarray) -> np.ndarray:
    """Scale to zero mean and unit norm, so that an inner product is the correlation. A DCT would preserve it."""
    centred = patches - patches.sum(axis=(1, 2), keepdims=True) / patches[0].size
    return centred / (np.sqrt((centred * centred).sum(axis=(1, 2), keepdims=True)) + np.float32(1e-3))


class TemplateLibrary:
    """Templates of side `size` for each landmark, initialised with the patches at `points` in `image`.

    Attributes
    ----------
    templates : ndarray of shape (n_points, MAX_TEMPLATES, size, size)
        Normalised patches.
    use_counts : ndarray of shape (n_points, MAX_TEMPLATES)
        Number of times that each template was selected, and 0 for an empty slot.
    selected_indices : ndarray of shape (n_points,)
        The template that each landmark uses in the next frame.
    """

    def __init__(self, image: np.ndarray, points: np.ndarray, size: int) -> None:
        self.size, self._point_indices = size, np.arange(len(points))
        self.templates = np.zeros((len(points), MAX_TEMPLATES, size, size), np.float32)
        self.templates[:, 0] = _normalise_patches(sample_patches(image, points, size))
        self.use_counts = np.zeros((len(points), MAX_TEMPLATES), int)
        self.use_counts[:, 0] = 1
        self.selected_indices = np.zeros(len(points), int)

    def match_templates(self, image: np.ndarray, points: np.ndarray, radius: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the best position within `radius` pixels of each point, and its correlation (Figure 4.6)."""
        search_regions = sample_patches(image, points, self.size + 2 * radius)
        templates = self.templates[self._point_indices, self.selected_indices]
        offsets, correlations = _find_best_matches(search_regions, templates)
        return points + offsets, correlations

    def update_templates(self, image: np.ndarray, points: np.ndarray) -> None:
        """Select the template most similar to each landmark's patch, or add the patch if it is novel (Figure 4.4)."""
        patches = _normalise_patches(sample_patches(image, points, self.size))
        correlations = np.where(self.use_counts > 0, np.einsum("ptyx,pyx->pt", self.templates, patches), -1)
        self.selected_indices, max_correlations = correlations.argmax(axis=1), correlations.max(axis=1)
        is_novel = (max_correlations > NOVELTY_RANGE[0]) & (max_correlations < NOVELTY_RANGE[1])
        for point_index in np.flatnonzero(is_novel):
            slot = 1 + self.use_counts[point_index, 1:].argmin()
            self.selected_indices[point_index] = slot
            self.templates[point_index, slot] = patches[point_index]
            self.use_counts[point_index, slot] = 0
        self.use_counts[self._point_indices, self.selected_indices] += 1


@njit(cache=True, fastmath=True)
def _add_correlation(values: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Add the correlation of `values` with `weights` to `sums`. Four weights per pass save loads and stores."""
    unrolled_count = len(weights) - len(weights) % 4
    for start in range(0, unrolled_count, 4):
        a, b, c, d = weights[start], weights[start + 1], weights[start + 2], weights[start + 3]
        row = values[start:]
        for index in range(len(sums)):
            sums[index] += a * row[index] + b * row[index + 1] + c * row[index + 2] + d * row[index + 3]
    for start in range(unrolled_count, len(weights)):
        weight, row = weights[start], values[start:]
        for index in range(len(sums)):
            sums[index] += weight * row[index]


@njit(cache=True, fastmath=True)
def _find_best_matches(search_regions: np.ndarray, templates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each template's best subpixel offset (x, y) from its region's centre, and its correlation."""
    n_points, size, _ = templates.shape
    region_side = search_regions.shape[1]
    n_shifts = region_side - size + 1  # along each axis
    offsets, max_correlations = np.zeros((n_points, 2)), np.zeros(n_points)
    # Positions are flat indices into the region, so that the inner loop is long and reads contiguous memory.
    n_positions = (n_shifts - 1) * region_side + n_shifts
    for point_index in range(n_points):
        region = search_regions[point_index].ravel() - np.float32(search_regions[point_index].mean())
        products, sums, square_sums = np.zeros((3, n_positions), np.float32)
        row_sums, row_square_sums = np.zeros((2, len(region) - size + 1), np.float32)
        for x in range(size):
            shifted_region = region[x:]
            for index in range(len(row_sums)):
                row_sums[index] += shifted_region[index]
                row_square_sums[index] += shifted_region[index] * shifted_region[index]
        for y in range(size):
            shifted_sums, shifted_square_sums = row_sums[y * region_side :], row_square_sums[y * region_side :]
            for index in range(n_positions):
                sums[index] += shifted_sums[index]
                square_sums[index] += shifted_square_sums[index]
            _add_correlation(region[y * region_side :], templates[point_index, y], products)
        scores = products / np.sqrt(np.maximum(square_sums - sums * sums / size**2, 0) + 1)
        peak = (n_shifts // 2) * (region_side + 1)  # ties prefer the centre
        for y in range(n_shifts):
            for x in range(n_shifts):
                if scores[y * region_side + x] > scores[peak]:
                    peak = y * region_side + x
        max_correlations[point_index] = scores[peak]
        for axis, (shift, stride) in enumerate(((peak % region_side, 1), (peak // region_side, region_side))):
            offsets[point_index, axis] = shift - n_shifts // 2
            if 0 < shift < n_shifts - 1:  # parabolic interpolation
                before, after = scores[peak - stride], scores[peak + stride]
                offsets[point_index, axis] += (before - after) / (2 * min(before + after - 2 * scores[peak], -1e-6))
    return offsets, max_correlations
