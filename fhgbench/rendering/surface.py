"""The triangle mesh through a face's 17 landmarks: its depth, topology and skinning weights.

Lengths are in millimetres, in the axes of `face`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import Delaunay, KDTree

from fhgbench.data import points as p

LEFT, TOP, RIGHT, BOTTOM = -100, -135, 100, 175
"""The head's bounding box in the frontal view."""

GRID_SPACING = 3.0
MOUTH_DEPTH = 10.0  # distance from the lips to the teeth
_N_LIP_VERTICES = 41
_LIP_GAP = 0.02
_LIP_TO_CHIN_DISTANCE = 32.0


def compute_opacity(xy: np.ndarray) -> np.ndarray:
    """Compute the opacity (...) at coordinates (..., 2): 1 on the head and neck, falling to 0 at their outline."""
    x, y = np.moveaxis(xy, -1, 0)
    head = (1 - np.hypot(x / np.interp(y, [20, 125], [88, 76]), (y + 2) / 128)) * 25
    neck = np.minimum((56 - np.abs(x)) / 4, np.minimum(y, BOTTOM - 5 - y) / 25)
    return np.clip(np.maximum(head, neck), 0, 1)


def compute_depth(xy: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Compute the depth (n,) at coordinates (n, 2) of a generic head that is warped through `shape` (17, 3)."""
    residuals = shape[:, 2] - _compute_generic_depth(shape[:, :2], shape)
    interpolator = RBFInterpolator(shape[:, :2], residuals, kernel="gaussian", epsilon=1 / 16, degree=-1)
    return _compute_generic_depth(xy, shape) + interpolator(xy)


def _compute_generic_depth(xy: np.ndarray, shape: np.ndarray) -> np.ndarray:
    x, y = xy.T

    def evaluate_gaussian(centre: np.ndarray, width: float, height: float | np.ndarray) -> np.ndarray:
        return np.exp(-(((x - centre[0]) / width) ** 2) - ((y - centre[1]) / height) ** 2)

    radius = np.abs(x / 86) ** 2.3 + np.abs((y - 2) / 130) ** 4
    skull = 85 - 93 * np.sqrt(np.clip(1 - radius, 0, 1))
    neck = 85 - 45 * np.sqrt(np.clip(1 - (x / 60) ** 2, 0, 1))
    nose_tip = shape[p.NOSE_TIP]
    nose = 22 * evaluate_gaussian(nose_tip, 12.5, np.where(y < nose_tip[1], 27, 11))
    eye_sockets = sum(7 * evaluate_gaussian(shape[corners].mean(axis=0), 19, 12) for corners in ([0, 1], [2, 3]))
    lips = 5 * evaluate_gaussian(shape[[p.UPPER_LIP, p.LOWER_LIP]].mean(axis=0), 20, 14)
    return np.minimum(skull, neck) - nose + eye_sockets - lips


def compute_lip_line(shape: np.ndarray, fraction: float, positions: np.ndarray) -> np.ndarray:
    """Compute points on the parabola where the lips meet.

    Parameters
    ----------
    shape : ndarray of shape (17, 3)
        The neutral landmarks.
    fraction : float
        The height of the line's centre, from the upper lip's outer edge (0) to the lower lip's (1).
    positions : ndarray of shape (n,)
        Positions from the left mouth corner (-1) to the right one (1).

    Returns
    -------
    line : ndarray of shape (n, 2)
    """
    left, right, upper, lower = shape[[p.MOUTH_LEFT, p.MOUTH_RIGHT, p.UPPER_LIP, p.LOWER_LIP], :2]
    centre = (left + right) / 2
    line = centre + np.outer(positions, right - left) / 2
    line[:, 1] += (1 - positions**2) * (upper + fraction * (lower - upper) - centre)[1]
    return line


@dataclass(frozen=True, eq=False)
class Surface:
    """A deformable triangle mesh with a slit between the lips.

    Attributes
    ----------
    vertices : ndarray of shape (n_vertices, 3)
        The neutral vertices. The first 17 are the landmarks.
    triangles : ndarray of shape (n_triangles, 3)
        Vertex indices.
    weights : ndarray of shape (n_vertices, 17)
        The linear map from landmark displacements to vertex displacements.
    mouth_mask : ndarray of shape (n_vertices,)
        True for the mouth interior, which is visible through the slit.
    """

    vertices: np.ndarray
    triangles: np.ndarray
    weights: np.ndarray
    mouth_mask: np.ndarray

    @classmethod
    def from_shape(cls, shape: np.ndarray, lip_line_fraction: float) -> "Surface":
        """Build the mesh through the landmarks `shape` (17, 3)."""
        lip_line = compute_lip_line(shape, lip_line_fraction, np.linspace(-1, 1, _N_LIP_VERTICES + 2)[1:-1])
        gap = np.array([0, _LIP_GAP])
        fixed_vertices = np.vstack([shape[:, :2], lip_line - gap, lip_line + gap])
        grid = np.mgrid[LEFT:RIGHT:GRID_SPACING, TOP:BOTTOM:GRID_SPACING].reshape(2, -1).T
        distances, _ = KDTree(fixed_vertices).query(grid)
        xy = np.vstack([fixed_vertices, grid[distances > GRID_SPACING / 2]])

        lip_side = np.zeros(len(xy), int)  # -1 on the slit's upper edge, 1 on its lower edge
        lip_side[p.N_POINTS : len(fixed_vertices)] = np.repeat([-1, 1], _N_LIP_VERTICES)
        triangles = Delaunay(xy).simplices
        spans_slit = np.ptp(lip_side[triangles], axis=1) == 2
        triangles = triangles[~spans_slit & compute_opacity(xy)[triangles].any(axis=1)]
        skin = np.column_stack([xy, compute_depth(xy, shape)])

        is_near_mouth = (np.abs(xy - lip_line.mean(axis=0) - (0, 4)) < (42, 26)).all(axis=1) & (lip_side == 0)
        mouth = skin[is_near_mouth]
        mouth[:, 2] += MOUTH_DEPTH * (1 + (mouth[:, 0] / 28) ** 2)  # deeper at the sides, where a smile retracts
        skin_weights = _compute_skinning_weights(xy, shape, lip_line_fraction)
        return cls(
            vertices=np.vstack([skin, mouth]),
            triangles=np.vstack([triangles, len(skin) + Delaunay(mouth[:, :2]).simplices]),
            weights=np.vstack([skin_weights, np.zeros((len(mouth), p.N_POINTS))]),
            mouth_mask=np.arange(len(skin) + len(mouth)) >= len(skin),
        )

    def compute_normals(self, vertices: np.ndarray) -> np.ndarray:
        """Compute the outward unit normals (n_vertices, 3) of the mesh with the given vertex coordinates."""
        a, b, c = vertices[self.triangles.T]
        triangle_normals = np.cross(c - a, b - a)
        vertex_indices = self.triangles.ravel()
        normals = np.column_stack(
            [np.bincount(vertex_indices, component.repeat(3), len(vertices)) for component in triangle_normals.T]
        )
        return normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12)


def _compute_skinning_weights(xy: np.ndarray, shape: np.ndarray, lip_line_fraction: float) -> np.ndarray:
    """Interpolate separate weights above and below the lip line, and blend them on the cheeks."""
    one_hot = np.eye(p.N_POINTS)
    positions = np.linspace(-0.75, 0.75, 5)
    lip_line = compute_lip_line(shape, lip_line_fraction, positions)
    corner_weights = np.where(positions[:, None] < 0, one_hot[p.MOUTH_LEFT], one_hot[p.MOUTH_RIGHT])
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    outline = np.column_stack([92 * np.cos(angles), 30 + 135 * np.sin(angles)])
    chin = shape[p.LOWER_LIP, :2] + np.array([[-20, -4], [0, 0], [20, -4]]) + (0, _LIP_TO_CHIN_DISTANCE)

    def interpolate_weights(lip: int, excluded_lip: int) -> np.ndarray:
        point_mask = np.arange(p.N_POINTS) != excluded_lip
        corner_fractions = np.abs(positions) ** 3
        line_weights = np.outer(1 - corner_fractions, one_hot[lip]) + corner_fractions[:, None] * corner_weights
        outline_weights = np.zeros((len(outline), p.N_POINTS))
        chin_weights = np.tile(0.8 * one_hot[lip], (len(chin), 1))
        coordinates = np.vstack([shape[point_mask, :2], lip_line, outline, chin])
        weights = np.vstack([one_hot[point_mask], line_weights, outline_weights, chin_weights])
        return RBFInterpolator(coordinates, weights)(xy)

    slit = compute_lip_line(shape, lip_line_fraction, np.linspace(-1, 1, _N_LIP_VERTICES + 2))
    lateral_distance = np.maximum(np.maximum(slit[0, 0] - xy[:, 0], xy[:, 0] - slit[-1, 0]), 0)
    vertical_offset = xy[:, 1] - np.interp(xy[:, 0], *slit.T)
    lower_fraction = np.clip(0.5 + vertical_offset / (_LIP_GAP + 1.5 * lateral_distance), 0, 1)[:, None]
    upper_weights = interpolate_weights(p.UPPER_LIP, p.LOWER_LIP)
    lower_weights = interpolate_weights(p.LOWER_LIP, p.UPPER_LIP)
    return (1 - lower_fraction) * upper_weights + lower_fraction * lower_weights
