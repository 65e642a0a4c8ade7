"""Appearance descriptors of a head, for comparing faces within one recording. They are never stored."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial.distance import pdist

from fhgbench.data import points as p
from fhgbench.imaging.crop import Crop, SliceableImage, fit_similarity
from fhgbench.rendering.face import MEAN_FACE

CROP_SIZE = (80, 104)  # pixels; it includes the hair and the collar
CROP_IOD = 20
CROP_EYE_LEVEL = 44
FACE_REGION = np.s_[26:80, 18:62]
TEXTURE_GRID = (8, 9)  # cells in `FACE_REGION`
COLOUR_GRID = (10, 13)  # cells in the crop
PATTERN_RADIUS = 2  # pixels from the centre of a local binary pattern to its four neighbours
N_DIRECTIONS = 8
BLOCK_WEIGHTS = (3.3, 1.95, 1.8, 4.55)  # gradients, patterns, luma and chroma vary equally within a person
WHITENING_FLOOR = 0.003  # fraction of the within-face variance, below which a direction is not attenuated
MIN_VARIANCE = 1e-4  # added to that floor, so that the noise of a still face does not select directions
MAX_WHITENING_SAMPLES = 400

_ALIGNED_POINTS = [point for point in range(p.N_POINTS) if point not in (p.MOUTH_LEFT, p.MOUTH_RIGHT, p.LOWER_LIP)]
_CROP_POINTS = MEAN_FACE[:, :2] * CROP_IOD / p.compute_iod(MEAN_FACE[:, :2]) + ((CROP_SIZE[0] - 1) / 2, CROP_EYE_LEVEL)
_HEAD_MASK = np.zeros(COLOUR_GRID[::-1], bool)  # excludes the cells that are mostly background
_HEAD_MASK[1:3, 3:7] = _HEAD_MASK[3:, 1:9] = True


def extract_head_image(image: SliceableImage, points: np.ndarray) -> np.ndarray:
    """Return the aligned crop of the head with the `points` (17, 2) in a uint8 RGB `image`."""
    step, origin = fit_similarity(_CROP_POINTS[_ALIGNED_POINTS], points[_ALIGNED_POINTS])
    return Crop(step, origin, CROP_SIZE).extract_image(image, max_samples=2)


def compute_descriptor(head_image: np.ndarray) -> np.ndarray:
    """Return a descriptor (n_features,) that is invariant to brightness, contrast and reflection.

    Averaging the image with its reflection also cancels the first-order effects of yaw and of side lighting.
    """
    descriptors = []
    for image in (head_image, cv2.flip(head_image, 1)):
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
        blocks = _describe_gradients(grey), _describe_patterns(grey), *_describe_colours(image)
        descriptors.append(
            np.concatenate(
                [weight * _normalise_block(block) for weight, block in zip(BLOCK_WEIGHTS, blocks, strict=True)]
            )
        )
    return np.asarray(np.mean(descriptors, axis=0), np.float32)


def compute_distances(descriptor_sets: Sequence[np.ndarray]) -> np.ndarray:
    """Return the condensed distance matrix between faces, each given by descriptors (n_samples, n_features).

    Directions in which one face's descriptors vary, with pose and expression, are attenuated. This is within-class
    covariance normalisation (Hatch et al., 2006), estimated from the recording itself.
    """
    means = np.array([descriptors.mean(axis=0, dtype=np.float32) for descriptors in descriptor_sets])
    stride = 1 + sum(map(len, descriptor_sets)) // MAX_WHITENING_SAMPLES
    deviations = np.vstack([rows - mean for rows, mean in zip(descriptor_sets[::stride], means[::stride], strict=True)])
    _, singular_values, directions = np.linalg.svd(deviations, full_matrices=False)
    variances = singular_values**2
    attenuations = 1 - 1 / np.sqrt(1 + variances / (WHITENING_FLOOR * variances.sum() + MIN_VARIANCE * len(deviations)))
    return np.asarray(pdist(means - (means @ directions.T * attenuations) @ directions))


def _describe_gradients(grey: np.ndarray) -> np.ndarray:
    gradients = np.stack([cv2.Sobel(grey, -1, 1, 0)[FACE_REGION], cv2.Sobel(grey, -1, 0, 1)[FACE_REGION]])
    magnitudes = np.hypot(*gradients) + 1e-6
    angles = np.linspace(0, 2 * np.pi, N_DIRECTIONS, endpoint=False, dtype=np.float32)
    cosines = np.tensordot(np.column_stack([np.cos(angles), np.sin(angles)]), gradients / magnitudes, 1).clip(min=0)
    return _pool_channels(cosines * cosines * cosines * np.sqrt(magnitudes))


def _describe_patterns(grey: np.ndarray) -> np.ndarray:
    smoothed = cv2.GaussianBlur(grey, (0, 0), 0.7)
    neighbours = [np.roll(smoothed, shift, axis) for shift in (-PATTERN_RADIUS, PATTERN_RADIUS) for axis in (0, 1)]
    codes = sum((neighbour > smoothed)[FACE_REGION] << bit for bit, neighbour in enumerate(neighbours))
    return _pool_channels(np.equal(codes, np.arange(2 ** len(neighbours))[:, None, None]).astype(np.float32))


def _pool_channels(channels: np.ndarray) -> np.ndarray:
    """Return the square roots of the means of `channels` (n, height, width) in overlapping cells."""
    smoothed = [cv2.GaussianBlur(channel, (0, 0), 1.5) for channel in channels]
    return np.sqrt([cv2.resize(channel, TEXTURE_GRID, interpolation=cv2.INTER_AREA) for channel in smoothed])


def _describe_colours(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    red, green, blue = cv2.resize(image.astype(np.float32), COLOUR_GRID, interpolation=cv2.INTER_AREA)[_HEAD_MASK].T
    luma = red + green + blue
    return luma - luma.mean(), np.array([red - green, (red + green) / 2 - blue])


def _normalise_block(values: np.ndarray) -> np.ndarray:
    return values.ravel() / max(float(np.linalg.norm(values)), 1e-6)
