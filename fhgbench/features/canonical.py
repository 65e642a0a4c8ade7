"""Motion and appearance change in a subject's canonical frontal frame, after Kanade's outline (AMFG 2005).

The subject's 3D shape is the frontalised first frame with the mean face's depths. Lengths are in IOD. Each frame's
head pose is fitted to the rigid points and then inverted.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from fhgbench.data import points as p
from fhgbench.data.faces import Faces
from fhgbench.data.track import Track
from fhgbench.features.base import PixelFeatures, TrackFeatures
from fhgbench.features.regions import MIN_INTENSITY, compute_block_means
from fhgbench.rendering.face import MEAN_FACE
from fhgbench.rendering.surface import compute_depth

MILLIMETRES_PER_IOD = float(p.compute_iod(MEAN_FACE[:, :2]))
MEAN_SHAPE = MEAN_FACE / MILLIMETRES_PER_IOD
IMAGE_SHAPE = 64, 48  # height and width of the canonical image
ILLUMINATION_SIGMA = 5.0  # pixels; intensity changes at larger scales are treated as illumination
SMOOTHING_SIGMA = 0.8  # pixels; suppresses tracker jitter


def fit_cameras(shape: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit one scaled orthographic camera per frame, so that ``shape @ projections + translations ≈ points``.

    Parameters
    ----------
    shape : ndarray of shape (17, 3)
        3D points.
    points : ndarray of shape (n_frames, 17, 2)
        Image points.

    Returns
    -------
    projections : ndarray of shape (n_frames, 3, 2)
    translations : ndarray of shape (n_frames, 1, 2)
    """
    model_points, image_points = shape[p.RIGID], points[:, p.RIGID]
    centre = image_points.mean(axis=1, keepdims=True)
    affine = np.linalg.pinv(model_points - model_points.mean(axis=0)) @ (image_points - centre)
    u, singular_values, vt = np.linalg.svd(affine, full_matrices=False)
    projections = singular_values.mean(axis=1)[:, None, None] * u @ vt  # the nearest projection without skew
    return projections, centre - model_points.mean(axis=0, keepdims=True) @ projections


def frontalise_points(shape: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Map `points` (n_frames, 17, 2) to the coordinate frame of `shape`, assuming that they have its depths."""
    projections, translations = fit_cameras(shape, points)
    return (points - translations - shape[:, 2:] @ projections[:, 2:]) @ np.linalg.pinv(projections[:, :2])


def estimate_subject_shape(points: np.ndarray) -> np.ndarray:
    """Estimate the subject's (17, 3) shape from the first frame of `points`."""
    return np.hstack([frontalise_points(MEAN_SHAPE, points[:1])[0], MEAN_SHAPE[:, 2:]])


@dataclass(frozen=True, kw_only=True)
class CanonicalMotion(TrackFeatures):
    """The displacement of each point in the canonical frame since the first frame, in IOD.

    Parameters
    ----------
    rate : float, default=30
        Resampling rate of the track, in frames per second.
    """

    def compute(self, track: Track) -> np.ndarray:
        """Return the displacements x_0, y_0, x_1, ..., with shape (n_frames, 34)."""
        coordinates = frontalise_points(estimate_subject_shape(track.points), track.points)
        return (coordinates - coordinates[0]).reshape(len(track), -1)


def warp_to_canonical(faces: Faces) -> np.ndarray:
    """Warp the faces to frontal images (n_frames, 64, 48) of log intensity relative to the local illumination."""
    shape = estimate_subject_shape(faces.points)
    vertical_scale = shape[[p.MOUTH_LEFT, p.MOUTH_RIGHT], 1].mean() / MEAN_SHAPE[p.MOUTH_LEFT, 1]
    surface = (_compute_mean_surface() * (1, vertical_scale, 1)).astype("f4")
    projections, translations = fit_cameras(shape, faces.points)
    canonical_images = []
    for image, projection, translation in zip(
        faces.images, projections.astype("f4"), translations.astype("f4"), strict=True
    ):
        pixel_map = surface @ projection + translation
        warped = cv2.remap(image, pixel_map, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        canonical_images.append(warped)
    log_intensities = np.log(np.array(canonical_images, "f4") + MIN_INTENSITY)
    illumination = gaussian_filter(log_intensities, ILLUMINATION_SIGMA, axes=(1, 2))
    return gaussian_filter(log_intensities, SMOOTHING_SIGMA, axes=(1, 2)) - illumination


@cache
def _compute_mean_surface() -> np.ndarray:
    """Return the mean face's 3D coordinates at each pixel of the canonical image, with shape (64, 48, 3)."""
    grid = np.stack(np.meshgrid(np.linspace(-1, 1, IMAGE_SHAPE[1]), np.linspace(-0.85, 1.7, IMAGE_SHAPE[0])), axis=-1)
    depth = (
        compute_depth(grid.reshape(-1, 2) * MILLIMETRES_PER_IOD, MEAN_FACE).reshape(IMAGE_SHAPE) / MILLIMETRES_PER_IOD
    )
    return np.dstack([grid, depth])


@dataclass(frozen=True, kw_only=True)
class CanonicalAppearance(PixelFeatures):
    """The change in each block of the canonical image since the first frame.

    Each of the 35 blocks has four means: intensity, absolute intensity change, and the absolute vertical and
    horizontal gradients, which respond to furrows.

    Parameters
    ----------
    rate : float, default=5
        Approximate sampling rate, in frames per second.
    """

    rate: float = 5

    def compute(self, faces: Faces) -> np.ndarray:
        """Return the changes, with shape (n_frames, 4 * 35)."""
        canonical_images = warp_to_canonical(faces)
        gradients = np.abs(np.gradient(canonical_images, axis=(1, 2)))
        values = compute_block_means(
            np.stack([canonical_images, np.abs(canonical_images - canonical_images[0]), *gradients], axis=1)
        )
        return (values - values[0]).reshape(len(faces), -1)
