"""A 3D model of the 17 landmarks, and its pinhole camera.

Lengths are in millimetres. x points right, y down and z away from the camera; the origin is between the eyes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from fhgbench.data import points as p

FRAME_SIZE = (640, 480)
FOCAL_LENGTH = 800.0  # pixels
NECK = np.array([0.0, 70.0, 85.0])  # the head's centre of rotation


def make_symmetric(left_points: dict[int, tuple[float, float, float]]) -> np.ndarray:
    """Build a symmetric (17, 3) array from left-side and midline coordinates; unlisted points are 0."""
    shape = np.zeros((p.N_POINTS, 3))
    for point_index, (x, y, z) in left_points.items():
        shape[p.MIRRORED[point_index]] = -x, y, z
        shape[point_index] = x, y, z
    return shape


MEAN_FACE = make_symmetric(
    {
        p.LEFT_EYE_OUTER: (-46, 0, 10),
        p.LEFT_EYE_INNER: (-17, 1, 2),
        p.MOUTH_LEFT: (-25, 68, 2),
        p.NOSE_TIP: (0, 36, -30),
        p.LEFT_BROW_OUTER: (-56, -15, 12),
        p.LEFT_BROW_MIDDLE: (-36, -23, -4),
        p.LEFT_BROW_INNER: (-13, -18, -10),
        p.NOSE_LEFT: (-16, 44, -8),
        p.UPPER_LIP: (0, 61, -15),
        p.LOWER_LIP: (0, 78, -12),
    }
)

ACTIONS = {
    "smile": make_symmetric(
        {p.MOUTH_LEFT: (-7, -6, 5), p.UPPER_LIP: (0, -3, 2), p.LOWER_LIP: (0, 2, 2), p.NOSE_LEFT: (-2, -1, 0)}
    ),
    "lips_down": make_symmetric({p.MOUTH_LEFT: (-1, 5, 1), p.LOWER_LIP: (0, -2, -3), p.UPPER_LIP: (0, -1, -1)}),
    "pucker": make_symmetric({p.MOUTH_LEFT: (5, 0, -4), p.UPPER_LIP: (0, -1, -5), p.LOWER_LIP: (0, 1, -5)}),
    "jaw_drop": make_symmetric({p.MOUTH_LEFT: (2, 6, 1), p.LOWER_LIP: (0, 16, 4)}),
    "brow_raise": make_symmetric(
        {p.LEFT_BROW_OUTER: (0, -4, 0), p.LEFT_BROW_MIDDLE: (0, -7, 0), p.LEFT_BROW_INNER: (0, -6, 0)}
    ),
    "brow_lower": make_symmetric({p.LEFT_BROW_MIDDLE: (1, 3, 0), p.LEFT_BROW_INNER: (3, 4, -1)}),
}
"""The landmark displacements (17, 3) of each facial action at intensity 1."""

POSE_CHANNELS = ("pitch", "yaw", "roll", "x", "y", "z")
"""Rotation in degrees (positive pitch looks down), then translation in millimetres."""

CHANNELS = (*POSE_CHANNELS, *ACTIONS)
"""The columns of a motion array (n_frames, n_channels)."""


@dataclass(frozen=True)
class Face:
    """One person's neutral `shape` (17, 3) and the displacements of their `actions` (n_actions, 17, 3)."""

    shape: np.ndarray
    actions: np.ndarray

    @classmethod
    def sample_random(cls, rng: np.random.Generator) -> "Face":
        """Sample a face by perturbing the mean shape and actions."""
        offsets = rng.normal(0, 1.5, MEAN_FACE.shape)
        offsets += offsets[p.MIRRORED] * (-0.8, 0.8, 0.8)  # faces are nearly symmetric
        shape = MEAN_FACE * rng.normal(1, 0.05, 3) + offsets
        actions = np.array(list(ACTIONS.values()))
        return cls(shape, actions * rng.normal(1, 0.25, actions.shape))

    def compute_points(self, motion: np.ndarray) -> np.ndarray:
        """Compute the landmarks (n_frames, 17, 3) in camera coordinates for a motion (n_frames, n_channels)."""
        displacements = np.tensordot(motion[:, len(POSE_CHANNELS) :], self.actions, axes=1)
        return apply_pose(self.shape + displacements, motion)


def apply_pose(shapes: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """Rotate and translate shapes (n_frames, n_points, 3) by the pose channels of a motion (n_frames, n_channels)."""
    rotations = Rotation.from_euler("xyz", motion[:, :3], degrees=True).as_matrix()
    translations = motion[:, None, 3 : len(POSE_CHANNELS)]
    return (shapes - NECK) @ rotations.transpose(0, 2, 1) + NECK + translations


def project_points(points: np.ndarray) -> np.ndarray:
    """Project camera coordinates (..., 3) to pixel coordinates (..., 2)."""
    return FOCAL_LENGTH * points[..., :2] / points[..., 2:] + (np.array(FRAME_SIZE) - 1) / 2
