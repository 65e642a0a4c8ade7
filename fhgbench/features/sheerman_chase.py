"""The per-frame features of Sheerman-Chase et al. (2009), as section 7.3 describes them."""

from dataclasses import dataclass

import cv2
import numpy as np

from fhgbench.data import points as p
from fhgbench.data.track import Track
from fhgbench.features.base import TrackFeatures
from fhgbench.features.trajectory import Points
from fhgbench.rendering.face import MEAN_FACE

CAMERA_DISTANCE = 10.0  # IOD; assumed, because landmark tables have no camera parameters
_MODEL_POINTS = (MEAN_FACE - MEAN_FACE.mean(axis=0)) / p.compute_iod(MEAN_FACE[:, :2])


@dataclass(frozen=True, kw_only=True)
class SheermanChase(TrackFeatures):
    """Coordinates for the classifier's PCA (34 channels), geometric features (12), 3D pose (6) and affine pose (6).

    Parameters
    ----------
    rate : float, default=30
        Resampling rate of the track, in frames per second.
    """

    def compute(self, track: Track) -> np.ndarray:
        """Return the features, with shape (n_frames, 58)."""
        coordinates = Points().compute(track)
        points = coordinates.reshape(-1, p.N_POINTS, 2)
        return np.hstack(
            [
                coordinates,
                _compute_geometric_features(points),
                estimate_head_pose(points),
                _estimate_affine_pose(points),
            ]
        )


def estimate_head_pose(points: np.ndarray) -> np.ndarray:
    """Fit the mean face's pose to each frame by Levenberg-Marquardt.

    Parameters
    ----------
    points : ndarray of shape (n_frames, 17, 2)
        Image points, in IOD.

    Returns
    -------
    poses : ndarray of shape (n_frames, 6)
        Rotation vector in radians, then translation in IOD.
    """
    camera_matrix = np.diag([CAMERA_DISTANCE, CAMERA_DISTANCE, 1])
    poses = []
    for frame_points in points:
        rotation = np.zeros((3, 1))
        translation = np.r_[frame_points.mean(axis=0), CAMERA_DISTANCE][:, None]
        pose = cv2.solvePnPRefineLM(_MODEL_POINTS, frame_points, camera_matrix, np.zeros(4), rotation, translation)
        poses.append(np.ravel(pose))
    return np.array(poses)


def _estimate_affine_pose(points: np.ndarray) -> np.ndarray:
    """Fit the affine map from the frontal mean face to each frame."""
    return (np.linalg.pinv(np.c_[_MODEL_POINTS[:, :2], np.ones(p.N_POINTS)]) @ points).reshape(len(points), -1)


def _compute_geometric_features(points: np.ndarray) -> np.ndarray:
    """Compute two features each for yaw, pitch, roll, brow raise, lip pull or pucker, and lip parting."""
    scaled_points = points @ (1, 1j) / p.compute_iod(points)[:, None]

    def get_vector(a: int, b: int) -> np.ndarray:
        return scaled_points[:, b] - scaled_points[:, a]

    def sum_distances(*pairs: tuple[int, int]) -> np.ndarray:
        return np.sum([np.abs(get_vector(*pair)) for pair in pairs], axis=0)

    nose_offset = scaled_points[:, p.NOSE_TIP] - scaled_points[:, : p.RIGHT_EYE_OUTER + 1].mean(axis=1)
    mouth_vector = get_vector(p.MOUTH_LEFT, p.MOUTH_RIGHT)
    return np.column_stack(
        [
            nose_offset.real,
            sum_distances((p.RIGHT_EYE_INNER, p.RIGHT_EYE_OUTER)) - sum_distances((p.LEFT_EYE_OUTER, p.LEFT_EYE_INNER)),
            nose_offset.imag,
            points[:, p.NOSE_TIP, 1],
            get_vector(p.LEFT_EYE_OUTER, p.RIGHT_EYE_OUTER).imag,
            mouth_vector.imag,
            sum_distances((p.LEFT_BROW_INNER, p.LEFT_EYE_INNER), (p.RIGHT_BROW_INNER, p.RIGHT_EYE_INNER)),
            sum_distances((p.LEFT_BROW_MIDDLE, p.LEFT_EYE_OUTER), (p.RIGHT_BROW_MIDDLE, p.RIGHT_EYE_OUTER)),
            np.abs(mouth_vector),
            sum_distances((p.MOUTH_LEFT, p.LEFT_EYE_OUTER), (p.MOUTH_RIGHT, p.RIGHT_EYE_OUTER)),
            sum_distances((p.UPPER_LIP, p.LOWER_LIP)),
            sum_distances((p.NOSE_TIP, p.LOWER_LIP)),
        ]
    )
