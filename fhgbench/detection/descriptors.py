"""Local descriptors: DCT coefficients (section 3.1.2) and independent Gabor features (section 3.1.1).

Both are a linear projection of a square patch, from one or several channels of a greyscale image.
"""

import warnings
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fhgbench.errors import InputError, check_count
from fhgbench.imaging import gabor
from fhgbench.imaging.dct import compute_low_frequencies

MAX_BLOCK = 16
SIGMA = np.pi  # of the Gabor envelope, in radians of the carrier


class Descriptor(Protocol):
    """A linear local descriptor."""

    @property
    def block(self) -> int:
        """The side of a patch, in pixels."""

    def get_parameters(self) -> dict[str, Any]:
        """Return the "type" and the parameter values that identify the descriptor in a model file."""

    def compute_channels(self, image: np.ndarray) -> np.ndarray:
        """Convert a greyscale image to float32 channels (height, width, n_channels)."""

    def fit_projection(self, patches: np.ndarray, seed: int) -> np.ndarray:
        """Return the projection matrix (n_values, n_features) for training `patches` (n_patches, n_values)."""


def extract_patches(channels: np.ndarray, corners: np.ndarray, block: int) -> np.ndarray:
    """Return the flattened patches (..., n_values) whose top-left pixels are `corners` (..., 2), as x and y."""
    channels = np.ascontiguousarray(channels)
    (height, width, n_channels), (row_stride, column_stride, _) = channels.shape, channels.strides
    shape = height - block + 1, width - block + 1, block, block * n_channels
    windows = np.ndarray(shape, channels.dtype, channels, 0, (row_stride, column_stride, row_stride, channels.itemsize))
    return windows[corners[..., 1], corners[..., 0]].reshape(*corners.shape[:-1], -1)


def _check_sizes(block: int, name: str, count: int, maximum: int) -> None:
    check_count("block", block, minimum=2, maximum=MAX_BLOCK)
    check_count(name, count)
    if count > maximum:
        raise InputError(f"{name} must be at most {maximum} with block={block}, got {count}. Decrease {name}.")


@dataclass(frozen=True)
class DCT:
    """The first `n_coefficients` of a block's transform in zigzag order, without the DC term."""

    block: int
    n_coefficients: int

    def __post_init__(self) -> None:
        _check_sizes(self.block, "n_coefficients", self.n_coefficients, self.block**2 - 1)

    def get_parameters(self) -> dict[str, Any]:
        """Return the values that identify the descriptor in a model file."""
        return {"type": "dct", "block": int(self.block), "n_coefficients": int(self.n_coefficients)}

    def compute_channels(self, image: np.ndarray) -> np.ndarray:
        """Return the intensity as the only channel."""
        return image.astype(np.float32)[..., None]

    def fit_projection(self, patches: np.ndarray, seed: int) -> np.ndarray:
        """Return the DCT basis, which depends on neither argument."""
        impulses = np.eye(self.block**2).reshape(-1, self.block, self.block)
        return compute_low_frequencies(impulses, 2, self.n_coefficients)


@dataclass(frozen=True)
class IGF:
    """Gabor magnitudes at `n_scales` and four orientations, z-normalised, then reduced by PCA and ICA."""

    block: int
    n_scales: int
    n_components: int

    def __post_init__(self) -> None:
        check_count("n_scales", self.n_scales)
        _check_sizes(self.block, "n_components", self.n_components, self.block**2 * 4 * self.n_scales)

    def get_parameters(self) -> dict[str, Any]:
        """Return the values that identify the descriptor in a model file."""
        return {
            "type": "igf",
            "block": int(self.block),
            "n_scales": int(self.n_scales),
            "n_components": int(self.n_components),
        }

    def compute_channels(self, image: np.ndarray) -> np.ndarray:
        """Return one z-normalised magnitude channel per scale and orientation."""
        magnitudes = np.abs(gabor.compute_responses(image, range(self.n_scales), range(0, 8, 2), SIGMA))
        magnitudes -= magnitudes.mean(axis=(1, 2), keepdims=True)
        magnitudes /= magnitudes.std(axis=(1, 2), keepdims=True) + 1e-6
        return np.ascontiguousarray(magnitudes.transpose(1, 2, 0))

    def fit_projection(self, patches: np.ndarray, seed: int) -> np.ndarray:
        """Fit PCA whitening and ICA, and return their product."""
        from sklearn.decomposition import PCA, FastICA  # slow to import, and required only for training
        from sklearn.exceptions import ConvergenceWarning

        if len(patches) <= self.n_components:
            raise InputError(
                f"Too few training faces: n_components={self.n_components} requires more patches than components, "
                f"got {len(patches)}. Add training images, or decrease n_components."
            )
        pca = PCA(self.n_components, whiten=True, svd_solver="covariance_eigh").fit(patches.astype(float))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            # After whitening ICA is a rotation, to which the SVM's kernel is invariant, so it need not converge.
            ica = FastICA(whiten=False, max_iter=20, random_state=seed).fit(pca.transform(patches))
        return (pca.components_.T / np.sqrt(pca.explained_variance_)) @ ica.components_.T
