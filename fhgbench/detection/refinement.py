"""Refinement of initial landmark estimates by cascaded regression on local gradient histograms.

This is supervised descent (Xiong and De la Torre, 2013), with one ridge regression per point and step.
"""

from functools import cache

import cv2
import numpy as np

from fhgbench.data.points import N_POINTS

IOD = 72  # pixels, in the input images
PATCH_SIDES = (0.45, 0.28, 0.2)  # for each step of the cascade, in IOD
N_SAMPLES = 22  # along a side of a patch
N_CELLS = 5  # along a side of a patch
N_DIRECTIONS = 8
PERTURBATION_STD = 0.03  # IOD; added to the initial training points, so that larger initial errors are corrected too
N_PERTURBATIONS = 4
RIDGE_PENALTY = 2e-4  # per training sample

_N_BINS = N_DIRECTIONS * N_CELLS**2
_SAMPLE_GRID = np.indices((N_SAMPLES, N_SAMPLES), np.float32)[::-1].reshape(2, 1, -1) - (N_SAMPLES - 1) / 2
_ANGLES = np.linspace(0, 2 * np.pi, N_DIRECTIONS, endpoint=False, dtype=np.float32)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@cache
def _compute_pooling_weights() -> np.ndarray:
    """Return the bilinear weight of each gradient in each cell, of shape (N_CELLS², (N_SAMPLES - 2)²)."""
    cell_coordinates = (np.arange(N_SAMPLES - 2) + 0.5) / (N_SAMPLES - 2) * N_CELLS - 0.5
    axis_weights = np.maximum(1 - np.abs(cell_coordinates - np.arange(N_CELLS)[:, None]), 0)
    return np.kron(axis_weights, axis_weights).astype(np.float32)


def compute_gradient_histograms(image: np.ndarray, points: np.ndarray, patch_side: float) -> np.ndarray:
    """Return histograms (n_points, n_bins) of the gradient directions around `points` in a greyscale image."""
    spacing = patch_side * IOD / N_SAMPLES
    smoothed_image = cv2.GaussianBlur(image.astype(np.float32, copy=False), (5, 5), 0.5 * spacing)
    x, y = spacing * _SAMPLE_GRID + points.T[..., None].astype(np.float32)
    patches = cv2.remap(smoothed_image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    patches = patches.reshape(-1, N_SAMPLES, N_SAMPLES)
    gradients = [patches[:, 1:-1, 2:] - patches[:, 1:-1, :-2], patches[:, 2:, 1:-1] - patches[:, :-2, 1:-1]]
    directional_gradients = _DIRECTIONS @ np.array(gradients).reshape(2, -1)
    cells = np.maximum(directional_gradients, 0).reshape(-1, (N_SAMPLES - 2) ** 2) @ _compute_pooling_weights().T
    histograms = cells.reshape(N_DIRECTIONS, len(points), -1).transpose(1, 0, 2).reshape(len(points), -1)
    return np.sqrt(histograms / (histograms.sum(axis=1, keepdims=True) + 1))


def refine_points(image: np.ndarray, points: np.ndarray, cascade_weights: np.ndarray) -> np.ndarray:
    """Apply the result of `fit_cascade`, or its weights of the first points, to `points` (17, 2) in a grey image."""
    image, points, point_count = image.astype(np.float32), points.copy(), cascade_weights.shape[1]
    for patch_side, weights in zip(PATCH_SIDES, cascade_weights, strict=True):
        features = _compute_features(image, points, patch_side, point_count)
        points[:point_count] += np.einsum("pf,pfc->pc", features, weights)
    return points


def _compute_features(
    image: np.ndarray, points: np.ndarray, patch_side: float, point_count: int = N_POINTS
) -> np.ndarray:
    """Concatenate the first points' histograms, the centred shape, and a constant for the intercept."""
    features = np.empty((point_count, _N_BINS + points.size + 1), np.float32)
    features[:, :_N_BINS] = compute_gradient_histograms(image, points[:point_count], patch_side)
    features[:, _N_BINS:-1] = (points - points.sum(axis=0) / len(points)).ravel() / IOD
    features[:, -1] = 10
    return features


def fit_cascade(
    images: np.ndarray, initial_points: np.ndarray, reference_points: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Fit the regressors that move `initial_points` towards `reference_points`.

    Parameters
    ----------
    images : ndarray of shape (n_images, height, width)
        Greyscale face crops with an inter-ocular distance of `IOD` pixels.
    initial_points, reference_points : ndarray of shape (n_images, 17, 2)
        Crop coordinates. `reference_points` is NaN where not annotated.
    rng : Generator
        Source of the perturbations.

    Returns
    -------
    cascade_weights : ndarray of shape (n_steps, 17, n_features, 2)
        The weights are zero for a point that no image annotates.
    """
    image_indices = np.arange(len(images)).repeat(N_PERTURBATIONS)
    points = initial_points[image_indices]
    points = points + rng.normal(0, PERTURBATION_STD * IOD, points.shape)
    cascade_weights = []
    for patch_side in PATCH_SIDES:
        samples = zip(image_indices, points, strict=True)
        features = np.array([_compute_features(images[index], shape, patch_side) for index, shape in samples])
        residuals = reference_points[image_indices] - points
        weights = np.array([_fit_ridge(features[:, i], residuals[:, i]) for i in range(N_POINTS)], np.float32)
        points = points + np.einsum("npf,pfc->npc", features, weights)
        cascade_weights.append(weights)
    return np.array(cascade_weights)


def _fit_ridge(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Fit weights (n_features, n_targets) on the rows whose targets are finite."""
    from sklearn.linear_model import ridge_regression  # slow to import, and required only for training

    is_annotated = np.isfinite(targets).all(axis=1)
    if not is_annotated.any():
        return np.zeros((features.shape[1], targets.shape[1]))
    X, y = features[is_annotated].astype(float), targets[is_annotated]
    return np.ascontiguousarray(ridge_regression(X, y, alpha=RIDGE_PENALTY * len(X), solver="cholesky").T)
