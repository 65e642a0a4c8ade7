"""Head angles in every frame, from the mesh in key frames and from optical flow since the previous key frame.

The mesh does not drift, but it jitters and attenuates small rotations. Flow measures those, but drifts.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import solveh_banded
from scipy.spatial.transform import Rotation

from fhgbench.signals.pose import (
    CHUNK_SIZE,
    EULER_ORDER,
    N_POSE_PARAMETERS,
    Camera,
    PoseFit,
    compute_pose_jacobian,
    project_modes,
)
from fhgbench.signals.templates import MESH_TEMPLATE

MESH_STD = np.array([2.0, 1.5, 1.0])  # degrees of pitch, yaw and roll, in one key frame
MIN_FLOW_STD = 0.1  # degrees
FLOW_GAIN_STD = 0.15  # relative error of a rotation from flow, because the person's depth differs from the template's
MIN_RESIDUAL = 0.15  # millimetres
ACTION_STD = 0.005  # of an action's change between key frames
REWEIGHTING_COUNT = 3
STEP_CORRECTION = np.array([1.12, 0.83, 1.0])  # cancels the flow's mean gain on rendered heads
# On rendered heads, the mesh underestimates the pitch and the yaw, and a turned head seems to look down.
MESH_CORRECTION = np.array([10.0, 3.5, 0.0])  # degrees, multiplied by the sine of each angle
PITCH_PER_YAW = -8.0  # degrees, multiplied by the squared sine of the yaw


def fuse_angles(
    key_mask: np.ndarray, pose: PoseFit, flows: np.ndarray, centres: np.ndarray, camera: Camera
) -> np.ndarray:
    """Estimate the angles of a face's frames.

    Parameters
    ----------
    key_mask : ndarray of shape (n_frames,)
        The key frames, which include the first frame.
    pose : PoseFit
        The fit to the key frames.
    flows : ndarray of shape (n_frames, n_flow_vertices, 2)
        Displacements in pixels since the previous key frame. They may be NaN in key frames.
    centres : ndarray of shape (n_keys, 2)
        The face's position in each key frame, in pixels.
    camera : Camera
        The assumed projection.

    Returns
    -------
    angles : ndarray of shape (n_frames, 3)
        Pitch, yaw and roll in degrees.
    """
    key_angles, key_indices = pose.compute_angles(), np.flatnonzero(key_mask)
    previous_keys = np.cumsum(key_mask) - 1 - key_mask
    changes, variances = np.zeros((len(flows), 3)), np.full((len(flows), 3), np.inf)
    flow_indices = np.flatnonzero(np.isfinite(flows).all(axis=(1, 2)) & (previous_keys >= 0))
    for start in range(0, len(flow_indices), CHUNK_SIZE):
        indices = flow_indices[start : start + CHUNK_SIZE]
        keys, displacements = previous_keys[indices], flows[indices].astype(float)
        rotations = pose.rotations[keys]
        steps, variances[indices] = _fit_rotation_steps(
            displacements / pose.scales[keys, None, None], rotations, pose.shape
        )
        view_rotations = camera.compute_view_rotations(centres[keys] + displacements.mean(axis=1))
        angles = (view_rotations * Rotation.from_rotvec(steps) * rotations).as_euler(EULER_ORDER, degrees=True)
        changes[indices] = _wrap_degrees(angles - key_angles[keys])
    variances += MIN_FLOW_STD**2 + (FLOW_GAIN_STD * changes) ** 2

    key_angles = _smooth_key_angles(
        np.unwrap(_calibrate_mesh_angles(pose), period=360, axis=0),
        changes[key_indices[1:]],
        variances[key_indices[1:]],
    )
    changes[np.isinf(variances)] = np.nan
    return _wrap_degrees(fill_between_keys(key_mask, key_angles, changes))


def fill_between_keys(key_mask: np.ndarray, key_values: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """Return values (n_frames, n) from `key_values` (n_keys, n) and each frame's change since the previous key frame.

    The difference between the change at a key frame and its value is distributed over the preceding frames, unless
    that change is NaN, as at a cut.
    """
    key_indices, keys = np.flatnonzero(key_mask), np.cumsum(key_mask) - 1
    drifts = np.pad(np.nan_to_num(np.diff(key_values, axis=0) - changes[key_indices[1:]]), ((0, 1), (0, 0)))
    fractions = (np.arange(len(keys)) - key_indices[keys]) / np.diff(key_indices, append=len(keys))[keys]
    return key_values[keys] + np.where(key_mask[:, None], 0, changes) + fractions[:, None] * drifts[keys]


def _calibrate_mesh_angles(pose: PoseFit) -> np.ndarray:
    """Return the angles of `pose` without the mesh network's bias, which depends on the view of the head."""
    angles = pose.rotations.as_euler(EULER_ORDER, degrees=True)
    sines = np.sin(np.radians(angles))
    angles += MESH_CORRECTION * sines
    angles[:, 0] += PITCH_PER_YAW * sines[:, 1] ** 2
    return replace(pose, rotations=Rotation.from_euler(EULER_ORDER, angles, degrees=True)).compute_angles()


def _wrap_degrees(angles: np.ndarray) -> np.ndarray:
    return (angles + 180) % 360 - 180


def _fit_rotation_steps(
    displacements: np.ndarray, rotations: Rotation, shape: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rotation vectors that explain `displacements` in millimetres, and their variances in degrees²."""
    mask, matrices = MESH_TEMPLATE.fit_mask, rotations.as_matrix()
    points = (shape[mask] - shape[mask].mean(axis=0)) @ matrices.mT
    points[..., :2] += displacements / 2
    actions = project_modes(ACTION_STD * MESH_TEMPLATE.actions[:, mask], matrices)
    jacobian = np.concatenate([compute_pose_jacobian(points), actions], axis=-1)
    jacobian = jacobian.reshape(len(points), -1, jacobian.shape[-1])
    targets = displacements.reshape(len(points), -1, 1)
    precisions = np.diag(np.r_[np.full(N_POSE_PARAMETERS, 1e-6), np.ones(actions.shape[-1])])
    residuals = targets - np.tile(np.median(displacements, axis=1), points.shape[1])[..., None]
    for _ in range(REWEIGHTING_COUNT):  # Student's t weights suppress points without texture, and eyelids.
        scales = np.maximum(1.48 * np.median(np.abs(residuals), axis=1, keepdims=True), MIN_RESIDUAL)
        weighted_jacobian = (jacobian / (scales**2 + residuals**2 / 3)).mT
        covariances = np.linalg.inv(weighted_jacobian @ jacobian + precisions)
        parameters = covariances @ (weighted_jacobian @ targets)
        residuals = targets - jacobian @ parameters
    return STEP_CORRECTION * parameters[:, :3, 0], np.degrees(1) ** 2 * np.diagonal(covariances, axis1=1, axis2=2)[
        :, :3
    ]


def _smooth_key_angles(angles: np.ndarray, changes: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Return the least-squares angles (n_keys, 3), given the mesh's `angles` and the flow's `changes` between them."""
    smoothed = angles.copy()
    for axis in range(3 if len(changes) else 0):
        weights = np.pad(MESH_STD[axis] ** 2 / variances[:, axis], 1)
        bands = np.array([-weights[:-1], 1 + weights[:-1] + weights[1:]])
        smoothed[:, axis] = solveh_banded(bands, angles[:, axis] - np.diff(weights * np.pad(changes[:, axis], 1)))
    return smoothed
