"""Regions of the aligned face crop, as boxes (left, top, right, bottom), and the blocks that cover them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fhgbench.data import points as p
from fhgbench.data.faces import EYE_MIDPOINT, IOD, Faces

BLOCK_SIZE, BLOCK_STRIDE = 16, 8  # pixels
MIN_INTENSITY = 4.0  # grey levels; prevents amplifying the noise of a black image


def compute_eye_mouth_distance(faces: Faces) -> float:
    """Return the clip's median vertical distance from the eyes to the mouth corners, in pixels."""
    mouth_y = float(np.median(faces.points[:, [p.MOUTH_LEFT, p.MOUTH_RIGHT], 1]))
    return max(mouth_y - EYE_MIDPOINT.imag, IOD / 2)


def compute_face_box(faces: Faces) -> np.ndarray:
    """Return the box from above the brows to below the lips, and from temple to temple (Figure 5.6)."""
    height = compute_eye_mouth_distance(faces)
    origin = np.tile([EYE_MIDPOINT.real, EYE_MIDPOINT.imag], 2)
    return origin + (-0.9 * IOD, -0.6 * height, 0.9 * IOD, 1.55 * height)


def compute_mean_intensity(faces: Faces) -> np.ndarray:
    """Return each frame's mean intensity in the face box, with shape (n_frames, 1, 1)."""
    left, top, right, bottom = np.maximum(compute_face_box(faces), 0).round().astype(int)
    mean_intensity = faces.images[:, top:bottom, left:right].mean(axis=(1, 2), keepdims=True, dtype="f4")
    return np.maximum(mean_intensity, MIN_INTENSITY)


def crop_face_region(faces: Faces, size: tuple[int, int] = (48, 64), even_light: bool = True) -> np.ndarray:
    """Crop the face box from every frame.

    Parameters
    ----------
    faces : Faces
        Aligned face crops.
    size : tuple of int, default=(48, 64)
        Output width and height, in pixels.
    even_light : bool, default=True
        Whether to divide each frame by its mean intensity.

    Returns
    -------
    images : ndarray of shape (n_frames, height, width)
    """
    images = faces.crop_boxes(compute_face_box(faces), size)
    return images / compute_mean_intensity(faces) if even_light else images


def extract_blocks(images: np.ndarray) -> np.ndarray:
    """View (..., height, width) as blocks that overlap by half, with shape (..., n_rows, n_columns, 16, 16)."""
    windows = sliding_window_view(images, (BLOCK_SIZE, BLOCK_SIZE), axis=(-2, -1))
    return windows[..., ::BLOCK_STRIDE, ::BLOCK_STRIDE, :, :]


def compute_block_means(images: np.ndarray) -> np.ndarray:
    """Average each block of `extract_blocks`, from (..., height, width) to (..., n_rows, n_columns)."""
    height, width = images.shape[-2:]
    return _make_pooling_matrix(height).T @ images @ _make_pooling_matrix(width)


def _make_pooling_matrix(length: int) -> np.ndarray:
    """Return the (length, n_blocks) matrix that averages each block along one axis."""
    windows = sliding_window_view(np.eye(length, dtype="f4"), BLOCK_SIZE, axis=1)
    return windows[:, ::BLOCK_STRIDE].mean(axis=2)
