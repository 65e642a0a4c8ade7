"""Head pose from 2D landmarks, by fitting a 3D template through a pinhole camera.

Each frame is fitted in the view of a virtual camera that is turned towards the face.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation

from fhgbench.imaging.crop import to_complex
from fhgbench.signals.templates import IOD_MILLIMETRES, FaceTemplate

EULER_ORDER = "XYZ"  # OpenFace's: R = Rx(pitch) Ry(yaw) Rz(roll), with x right, y down and z away from the camera
ASSUMED_DISTANCE = 700.0  # millimetres, if the frame size is unknown
POINT_STD = 1.0  # millimetres, of a landmark's error
ITERATION_COUNT = 4
SHAPE_ITERATION_COUNT = 3
MAX_SHAPE_FRAMES = 100
INDEPENDENT_VIEW_COUNT = 50  # A landmark's error depends on the view, so that further frames add no evidence.
CHUNK_SIZE = 1024  # frames
N_POSE_PARAMETERS = 6  # a rotation vector, log scale, x and y


@dataclass(frozen=True)
class Camera:
    """A pinhole camera, with `focal_length` and `centre` (x, y) in pixels."""

    focal_length: float
    centre: tuple[float, float]

    @classmethod
    def from_frame_size(cls, width: float, height: float) -> Self:
        """Assume a normal lens, whose focal length is the frame's diagonal."""
        return cls(float(np.hypot(width, height)), ((width - 1) / 2, (height - 1) / 2))

    @classmethod
    def from_face(cls, centres: np.ndarray, iods: np.ndarray) -> Self:
        """Assume that the camera points at the median of a face's `centres` (n_frames, 2) from `ASSUMED_DISTANCE`."""
        x, y = np.median(centres, axis=0).tolist()
        return cls(ASSUMED_DISTANCE * float(np.quantile(iods, 0.75)) / IOD_MILLIMETRES, (x, y))

    def compute_view_rotations(self, centres: np.ndarray) -> Rotation:
        """Return the rotations that turn the optical axis towards `centres` (n_frames, 2)."""
        x, y = ((centres - self.centre) / self.focal_length).T
        return Rotation.from_euler("XY", np.c_[-np.arctan(y), np.arctan(x / np.hypot(1, y))])

    def to_view(self, points: np.ndarray, view_rotations: Rotation) -> np.ndarray:
        """Convert pixels (n_frames, n_points, 2) to coordinates in the turned cameras, for a focal length of 1."""
        rays = np.insert((points - self.centre) / self.focal_length, 2, 1, axis=-1) @ view_rotations.as_matrix()
        return rays[..., :2] / rays[..., 2:]


@dataclass(frozen=True, eq=False)
class PoseFit:
    """The pose in each frame.

    Attributes
    ----------
    rotations : Rotation
        The head's orientation relative to the direction from which the camera sees it.
    view_rotations : Rotation
        That direction.
    scales : ndarray of shape (n_frames,)
        Pixels per millimetre.
    frontal_points : ndarray of shape (n_frames, n_points, 2)
        The landmarks on the face turned to the front, in millimetres.
    shape : ndarray of shape (n_points, 3)
        The template, adapted to the person.
    """

    rotations: Rotation
    view_rotations: Rotation
    scales: np.ndarray
    frontal_points: np.ndarray
    shape: np.ndarray

    def compute_angles(self) -> np.ndarray:
        """Return pitch, yaw and roll (n_frames, 3) in degrees, relative to the camera's axes."""
        return (self.view_rotations * self.rotations).as_euler(EULER_ORDER, degrees=True)


def fit_pose(points: np.ndarray, template: FaceTemplate, camera: Camera) -> PoseFit:
    """Adapt the template to one person, and fit it to each frame.

    Parameters
    ----------
    points : ndarray of shape (n_frames, n_points, 2)
        Finite pixel coordinates of ``template.indices``.
    template : FaceTemplate
        The landmark scheme.
    camera : Camera
        The assumed projection.

    Returns
    -------
    pose : PoseFit
    """
    view_rotations = camera.compute_view_rotations(points[:, template.fit_mask].mean(axis=1))
    sample_indices = np.unique(np.linspace(0, len(points) - 1, MAX_SHAPE_FRAMES).astype(int))
    shape = _adapt_shape(camera.to_view(points[sample_indices], view_rotations[sample_indices]), template)
    results = []
    for start in range(0, len(points), CHUNK_SIZE):
        chunk = slice(start, start + CHUNK_SIZE)
        solver = _PoseSolver(camera.to_view(points[chunk], view_rotations[chunk]), shape, template)
        results.append((solver.matrices, solver.scales * camera.focal_length, solver.compute_frontal_points()))
    matrices, scales, frontal_points = map(np.concatenate, zip(*results, strict=True))
    return PoseFit(Rotation.from_matrix(matrices), view_rotations, scales, frontal_points, shape)


def compute_shape_error(points: np.ndarray, template: FaceTemplate, camera: Camera) -> float:
    """Return the typical frame's RMS distance in millimetres from the template. See `fit_pose` for the parameters."""
    points = points[:: 1 + len(points) // MAX_SHAPE_FRAMES]
    view_points = camera.to_view(points, camera.compute_view_rotations(points.mean(axis=1)))
    residuals = _PoseSolver(view_points, template.shape, template).compute_frontal_points() - template.shape[:, :2]
    return float(np.median(np.linalg.norm(residuals.std(axis=1), axis=1)))


def compute_pose_jacobian(rotated_points: np.ndarray) -> np.ndarray:
    """Return the derivatives (..., 2, 6) of x and y of points (..., 3) by the pose parameters."""
    x, y, z = np.moveaxis(rotated_points, -1, 0)
    jacobian = np.zeros((*x.shape, 2, N_POSE_PARAMETERS))
    jacobian[..., 0, 1], jacobian[..., 0, 2], jacobian[..., 0, 3], jacobian[..., 0, 4] = z, -y, x, 1
    jacobian[..., 1, 0], jacobian[..., 1, 2], jacobian[..., 1, 3], jacobian[..., 1, 5] = -z, x, y, 1
    return jacobian


def project_modes(modes: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Return x and y (n_frames, n_points, 2, n_modes) of `modes` (n_modes, n_points, 3) under each rotation."""
    return np.tensordot(matrices[:, :2], modes, axes=(2, 2)).transpose(0, 3, 1, 2)


class _PoseSolver:
    """Gauss-Newton fit of `shape` to the `points` of several frames, which runs on construction."""

    def __init__(self, points: np.ndarray, shape: np.ndarray, template: FaceTemplate) -> None:
        self._mask, self._actions = template.fit_mask, template.actions[:, template.fit_mask]
        self._points, self._shape = points, shape - shape[self._mask].mean(axis=0)
        planar_shape = to_complex(self._shape[self._mask])
        factors = to_complex(points[:, self._mask]) @ planar_shape.conj() / np.vdot(planar_shape, planar_shape)
        self.scales = np.maximum(np.abs(factors), 1e-12)
        self.matrices = Rotation.from_rotvec(np.outer(np.angle(factors), (0, 0, 1))).as_matrix()
        for _ in range(ITERATION_COUNT):
            jacobian, residuals, hessian = self.linearise_residuals()
            steps = np.linalg.solve(hessian, jacobian.mT @ residuals)[..., 0].clip(-0.7, 0.7)
            self.matrices = Rotation.from_rotvec(steps[:, :3]).as_matrix() @ self.matrices
            self.scales = self.scales * np.exp(steps[:, 3])

    def linearise_residuals(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the Jacobian by pose and actions, the residuals, and the regularised Hessian, in `POINT_STD`."""
        rotated_shape = self._shape[self._mask] @ self.matrices.mT
        residuals = self._remove_perspective(self._points[:, self._mask], rotated_shape) - rotated_shape[..., :2]
        blocks = [compute_pose_jacobian(rotated_shape), project_modes(self._actions, self.matrices)]
        jacobian = np.concatenate(blocks, axis=-1).reshape(len(residuals), residuals[0].size, -1) / POINT_STD
        precisions = np.r_[np.full(N_POSE_PARAMETERS, 1e-6), np.ones(len(self._actions))]
        return (
            jacobian,
            residuals.reshape(len(residuals), -1, 1) / POINT_STD,
            jacobian.mT @ jacobian + np.diag(precisions),
        )

    def compute_frontal_points(self) -> np.ndarray:
        """Return each point's x and y in the face's axes, assuming that it has the depth of `shape`."""
        rotated_shape = self._shape @ self.matrices.mT
        residuals = self._remove_perspective(self._points, rotated_shape) - rotated_shape[..., :2]
        residuals -= residuals[:, self._mask].mean(axis=1, keepdims=True)
        projections = self.matrices[:, :2, :2]
        # The damping keeps the result finite in profile views.
        inverses = np.linalg.solve(projections.mT @ projections + 1e-3 * np.eye(2), projections.mT)
        return self._shape[:, :2] + residuals @ inverses.mT

    def _remove_perspective(self, points: np.ndarray, rotated_shape: np.ndarray) -> np.ndarray:
        return points * (1 / self.scales[:, None, None] + rotated_shape[..., 2:])


def _adapt_shape(points: np.ndarray, template: FaceTemplate) -> np.ndarray:
    """Return the most probable shape of one person, by bundle adjustment with each frame's parameters eliminated."""
    basis = template.identity_basis
    coefficients, shape = np.zeros(len(basis)), template.shape
    for _ in range(SHAPE_ITERATION_COUNT):
        solver = _PoseSolver(points, shape, template)
        jacobian, residuals, hessian = solver.linearise_residuals()
        modes = project_modes(basis[:, template.fit_mask], solver.matrices).reshape(*jacobian.shape[:2], -1) / POINT_STD
        columns = np.concatenate([modes, residuals], axis=-1)
        projected = columns - jacobian @ np.linalg.solve(hessian, jacobian.mT @ columns)
        errors = np.linalg.norm(projected[..., -1], axis=1)
        is_inlier = errors <= 3 * np.median(errors)
        weight = min(1.0, INDEPENDENT_VIEW_COUNT / len(points))
        products = weight * np.tensordot(modes[is_inlier], projected[is_inlier], axes=([0, 1], [0, 1]))
        coefficients += np.linalg.solve(products[:, :-1] + np.eye(len(basis)), products[:, -1] - coefficients)
        shape = template.shape + np.tensordot(coefficients, basis, axes=1)
    return shape
