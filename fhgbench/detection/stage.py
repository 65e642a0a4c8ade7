"""One level of the search: a descriptor, and an SVM for each landmark (sections 3.1.2 and 3.1.3)."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fhgbench.data.points import N_POINTS
from fhgbench.detection.base import get_section, merge_sections
from fhgbench.detection.descriptors import Descriptor, extract_patches
from fhgbench.detection.svm import PolynomialSVM
from fhgbench.runtime.cache import Arrays
from fhgbench.runtime.fingerprint import make_rng

MAX_TRAINING_IMAGES = 2500  # the memory of SVM training is quadratic in this
N_PROJECTION_IMAGES = 60  # images whose patches determine the projection and its scale
NORM_FLOOR = 0.1  # relative to the mean norm; prevents the amplification of low-contrast patches


@dataclass(frozen=True)
class StageConfig:
    """The training parameters of a stage.

    Parameters
    ----------
    descriptor : Descriptor
        The local descriptor.
    normalise : bool
        Whether each feature vector has approximately unit norm. Otherwise the mean norm is 1.
    cost : float
        The SVMs' C.
    max_vectors : int or None
        Maximum number of support vectors per SVM.
    min_distance, max_distance : float
        Range of the distances between a landmark and its negative samples, in pixels.
    n_negatives : int
        Negative samples per image and landmark.
    seed : int
        Seed of all random draws.
    """

    descriptor: Descriptor
    normalise: bool
    cost: float
    max_vectors: int | None
    min_distance: float
    max_distance: float
    n_negatives: int
    seed: int


class Stage:
    """A scorer of image positions. `svms` maps each trained landmark's index to its SVM."""

    def __init__(self, descriptor: Descriptor, arrays: Arrays) -> None:
        self.descriptor = descriptor
        self.projection, self.normalise = arrays["projection"], bool(arrays["normalise"])
        sections = {index: get_section(arrays, str(index)) for index in range(N_POINTS)}
        self.svms = {index: PolynomialSVM.from_arrays(section) for index, section in sections.items() if section}

    def reduce_features(self, n_components: int) -> Self:
        """Return a faster approximation, whose features are the support vectors' first principal components."""
        vectors = np.hstack([svm.vectors for svm in self.svms.values()]).astype(float)
        basis = np.linalg.eigh(vectors @ vectors.T)[1][:, ::-1][:, :n_components].astype(np.float32)
        stage = copy(self)
        stage.projection = self.projection @ basis
        stage.svms = {index: replace(svm, vectors=basis.T @ svm.vectors) for index, svm in self.svms.items()}
        return stage

    def compute_features(self, channels: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Return the descriptors (..., n_features) of the patches nearest to `positions` (..., 2)."""
        patches = _extract_centred_patches(channels, positions, self.descriptor.block)
        features = patches.reshape(-1, patches.shape[-1]) @ self.projection
        if self.normalise:
            features /= np.sqrt(np.einsum("ij,ij->i", features, features) + NORM_FLOOR**2)[:, None]
        return features.reshape(*positions.shape[:-1], -1)

    def snap_to_grid(self, positions: np.ndarray) -> np.ndarray:
        """Return the nearest patch centres, which lie between pixels if the block size is even."""
        centre_offset = (self.descriptor.block - 1) / 2
        return np.round(positions - centre_offset) + centre_offset

    def compute_scores(self, channels: np.ndarray, point_indices: Sequence[int], positions: np.ndarray) -> np.ndarray:
        """Return each landmark's scores (n_points, n) at its row of `positions` (n_points, n, 2)."""
        pairs = zip(point_indices, self.compute_features(channels, positions), strict=True)
        return np.array([self.svms[index].compute_scores(features) for index, features in pairs])


def _extract_centred_patches(channels: np.ndarray, centres: np.ndarray, block: int) -> np.ndarray:
    height, width = channels.shape[:2]
    corners = np.round(centres - (block - 1) / 2).clip(0, (width - block, height - block))
    return extract_patches(channels, corners.astype(int), block)


def train_stage(config: StageConfig, images: np.ndarray, points: np.ndarray) -> Arrays:
    """Train a stage, with an SVM for each landmark that at least one image annotates.

    Parameters
    ----------
    config : StageConfig
        Training parameters.
    images : ndarray of shape (n_images, height, width)
        Greyscale face crops.
    points : ndarray of shape (n_images, n_points, 2)
        Landmarks in crop coordinates, NaN where not annotated.

    Returns
    -------
    arrays : dict of ndarray
        The argument of `Stage`.
    """
    rng, descriptor = make_rng(config.seed, "stage"), config.descriptor
    image_indices = rng.permutation(len(images))[:MAX_TRAINING_IMAGES]
    images, points = images[image_indices], points[image_indices]
    is_annotated = np.isfinite(points).all(axis=2)
    positions = _sample_positions(config, points, rng)
    projection = _fit_scaled_projection(config, images[:N_PROJECTION_IMAGES], positions[:N_PROJECTION_IMAGES, :, :6])
    arrays = {"projection": projection.astype(np.float32), "normalise": np.array(config.normalise)}

    stage = Stage(descriptor, arrays)
    features = np.empty((*positions.shape[:-1], projection.shape[1]), np.float16)
    for image_index, image in enumerate(images):
        features[image_index] = stage.compute_features(descriptor.compute_channels(image), positions[image_index])
    for point_index in np.flatnonzero(is_annotated.any(axis=0)):
        point_features = features[is_annotated[:, point_index], point_index]
        positives, negatives = point_features[:, 0], np.vstack(point_features[:, 1:])
        svm = PolynomialSVM.fit_with_hard_negatives(positives, negatives, config.cost, rng)
        if config.max_vectors is not None:
            svm = svm.reduce_support_set(config.max_vectors, np.vstack([svm.vectors.T, *point_features[:, :3]]))
        arrays |= merge_sections(**{str(point_index): svm.to_arrays()})
    return arrays


def _sample_positions(config: StageConfig, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return positions (n_images, n_points, 1 + n_negatives, 2): each landmark, followed by its negatives.

    The distances are log-uniform, so that the negatives are densest near the landmark.
    """
    shape = (*points.shape[:2], 1 + config.n_negatives)
    radii = config.min_distance * (config.max_distance / config.min_distance) ** rng.random(shape)
    radii[..., 0] = 0
    angles = rng.uniform(0, 2 * np.pi, shape)
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    return np.nan_to_num(points)[:, :, None] + radii[..., None] * directions


def _fit_scaled_projection(config: StageConfig, images: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Fit the descriptor's projection on the patches at `positions`, and scale it to a mean feature norm of 1."""
    descriptor, patch_batches = config.descriptor, []
    for image, image_positions in zip(images, positions, strict=True):
        channels = descriptor.compute_channels(image)
        patch_batches.append(_extract_centred_patches(channels, image_positions.reshape(-1, 2), descriptor.block))
    patches = np.vstack(patch_batches)
    projection = descriptor.fit_projection(patches, config.seed)
    # Partial whitening: the lowest frequencies keep the largest variance without dominating the kernel.
    projection /= np.sqrt((patches @ projection).std(axis=0))
    projection /= np.linalg.norm(patches @ projection, axis=1).mean()
    return projection
