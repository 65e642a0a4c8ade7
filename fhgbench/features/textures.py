"""The baseline texture descriptors of Yang, Gong and Tang: LBP, orientation histograms and Gabor filters.

Each describes the 35 overlapping blocks of the 64 × 48 face region.
"""

from abc import abstractmethod
from dataclasses import dataclass

import cv2
import numpy as np

from fhgbench.data.faces import Faces
from fhgbench.errors import check_count, check_positive
from fhgbench.features.base import PixelFeatures
from fhgbench.features.regions import compute_block_means, crop_face_region
from fhgbench.imaging import gabor

MIN_CONTRAST = 0.01  # fraction of the face's mean intensity; lower contrast is noise


@dataclass(frozen=True, kw_only=True)
class Texture(PixelFeatures):
    """Base class of texture extractors; a subclass implements `compute_descriptors`.

    The default `rate` is low, because texture is more expensive to compute than the other features.

    Parameters
    ----------
    rate : float, default=3
        Approximate sampling rate, in frames per second.
    """

    rate: float = 3

    def compute(self, faces: Faces) -> np.ndarray:
        """Return the flattened descriptors, with shape (n_frames, n_channels)."""
        return self.compute_descriptors(crop_face_region(faces)).reshape(len(faces), -1)

    @abstractmethod
    def compute_descriptors(self, images: np.ndarray) -> np.ndarray:
        """Map `images` (n_frames, 64, 48), divided by their mean intensity, to descriptors (n_frames, ...)."""


@dataclass(frozen=True, kw_only=True)
class LocalBinaryPatterns(Texture):
    """The square root of each block's histogram of the ten rotation-invariant uniform patterns of eight neighbours.

    Parameters
    ----------
    rate : float, default=3
        Approximate sampling rate, in frames per second.
    radius : float, default=2
        Distance to the neighbours, in pixels.
    """

    radius: float = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("radius", self.radius)

    def compute_descriptors(self, images: np.ndarray) -> np.ndarray:
        """Return the histograms, with shape (n_frames, 10, 7, 5)."""
        from skimage.feature import local_binary_pattern  # slow to import

        quantised_images = (images / MIN_CONTRAST).astype(np.int32)
        codes = np.array(
            [local_binary_pattern(image, 8, self.radius, "uniform") for image in quantised_images], np.uint8
        )
        one_hot = codes[:, None] == np.arange(10, dtype=np.uint8)[:, None, None]
        return np.sqrt(compute_block_means(one_hot))


@dataclass(frozen=True, kw_only=True)
class OrientationHistograms(Texture):
    """Each block's histogram of gradient orientations, weighted by magnitude and scaled to unit norm.

    Parameters
    ----------
    rate : float, default=3
        Approximate sampling rate, in frames per second.
    n_bins : int, default=8
        Number of orientation bins from 0° to 180°; at least 2.
    """

    n_bins: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("n_bins", self.n_bins, minimum=2)

    def compute_descriptors(self, images: np.ndarray) -> np.ndarray:
        """Return the histograms, with shape (n_frames, n_bins, 7, 5)."""
        n_frames, height, width = images.shape
        gradient_y, gradient_x = np.gradient(images, axis=(1, 2))
        polar_gradient = cv2.cartToPolar(gradient_x.reshape(n_frames, -1), gradient_y.reshape(n_frames, -1))
        magnitude, angle = (component.reshape(n_frames, 1, height, width) for component in polar_gradient)
        # Interpolate linearly between the two nearest bins, which are circular.
        bin_position = angle * (self.n_bins / np.pi) % self.n_bins
        bin_distances = np.abs(bin_position - np.arange(self.n_bins, dtype="f4")[:, None, None])
        bin_weights = np.maximum(1 - np.minimum(bin_distances, self.n_bins - bin_distances), 0)
        histograms = compute_block_means(magnitude * bin_weights)
        return histograms / (np.linalg.norm(histograms, axis=1, keepdims=True) + MIN_CONTRAST)


def compute_gabor_magnitudes(images: np.ndarray, scales: range) -> np.ndarray:
    """Compute Gabor magnitudes at four orientations, with shape (n_frames, 4 * n_scales, height, width).

    Scale 0 has a wavelength of 4 pixels, and scale 2 of 8 pixels.
    """
    return np.array([np.abs(gabor.compute_responses(image, scales, range(0, 8, 2), np.pi)) for image in images])


@dataclass(frozen=True, kw_only=True)
class GaborBank(Texture):
    """The logarithm of each block's mean Gabor magnitude, at two scales and four orientations.

    Parameters
    ----------
    rate : float, default=3
        Approximate sampling rate, in frames per second.
    """

    def compute_descriptors(self, images: np.ndarray) -> np.ndarray:
        """Return the log magnitudes, with shape (n_frames, 8, 7, 5)."""
        return np.log(compute_block_means(compute_gabor_magnitudes(images, range(0, 3, 2))) + MIN_CONTRAST)
