"""3D templates of the landmark schemes from which signals are measured.

Coordinates are in millimetres, for an IOD of 63: x points right, y down and z away from the camera. Keys are the
indices of a point on the image's left side and of its mirror image.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fhgbench.data import points as p
from fhgbench.rendering.face import ACTIONS, MEAN_FACE

IOD_MILLIMETRES = 63.0
SYMMETRIC_STD, ASYMMETRIC_STD = 2.0, 0.5  # millimetres, of a point between people
NOSE_HEIGHT_STD = 4.0  # millimetres
PROPORTION_STD = 0.05

_SymmetricPoints = Mapping[tuple[int, int], tuple[int, int, int]]

# The mean of OpenFace's 3D points in the BUHMAP tracks, and of Face Mesh's vertices in the London photographs.
# Face Mesh exaggerates depth, so its z is multiplied by 0.75, which gives the nose the depth that OpenFace gives it.
# fmt: off
_IBUG_FITTED = {
    (0, 16): (-75, 2, 39), (1, 15): (-74, 22, 39), (2, 14): (-72, 42, 41), (3, 13): (-69, 61, 42),
    (31, 35): (-14, 40, -18), (32, 34): (-7, 42, -20), (36, 45): (-44, 0, 2), (39, 42): (-19, 0, -2),
    (27, 27): (0, -4, -15), (28, 28): (0, 8, -21), (29, 29): (0, 19, -28), (30, 30): (0, 30, -34),
    (33, 33): (0, 44, -22),
}
_IBUG_OTHER = {
    (17, 26): (-59, -15, 8), (19, 24): (-38, -26, -3), (21, 22): (-13, -21, -14), (37, 44): (-36, -4, -1),
    (38, 43): (-27, -4, -2), (40, 47): (-27, 2, -3), (41, 46): (-36, 2, -1), (48, 54): (-28, 65, -1),
    (62, 62): (0, 64, -18), (66, 66): (0, 66, -19),
}
_MESH_FITTED = {
    (33, 263): (-45, -1, 2), (133, 362): (-18, 1, -2), (129, 358): (-20, 35, -11), (116, 345): (-63, 18, 11),
    (50, 280): (-48, 33, -4), (143, 372): (-62, 6, 13), (122, 351): (-6, 3, -16), (70, 300): (-57, -15, 3),
    (105, 334): (-41, -25, -8), (55, 285): (-12, -14, -13), (61, 291): (-25, 67, -7), (168, 168): (0, -6, -14),
    (195, 195): (0, 14, -26), (4, 4): (0, 29, -33), (2, 2): (0, 44, -20), (0, 0): (0, 58, -21),
    (17, 17): (0, 76, -18),
}
_MESH_OTHER = {
    (159, 386): (-33, -6, -4), (145, 374): (-32, 3, -4), (13, 13): (0, 65, -17), (14, 14): (0, 66, -17),
}
# fmt: on


@dataclass(frozen=True, eq=False)
class FaceTemplate:
    """The points of a landmark scheme that are used for signals.

    Attributes
    ----------
    indices : list of int
        Each point's index in the scheme. `eye_corners` to `lips` are indices in the scheme too.
    shape : ndarray of shape (n_points, 3)
        The mean face.
    mirrored_rows : list of int
        The row of each point's mirror image.
    fit_mask : ndarray of shape (n_points,)
        The points to which the pose is fitted.
    actions : ndarray of shape (n_actions, n_points, 3)
        Expressions that are fitted with the pose, each at one standard deviation.
    eye_corners, brows, nose : sequence of int
        Points from left to right.
    mouth_corners, lips : sequence of int
        Two points each.
    upper_lids, lower_lids : sequence of int
        Empty if the scheme has no eyelids.
    has_inner_lips : bool
        Whether `lips` are the inner edges, which meet when the mouth is closed.
    """

    indices: list[int]
    shape: np.ndarray
    mirrored_rows: list[int]
    fit_mask: np.ndarray
    actions: np.ndarray
    eye_corners: Sequence[int]
    brows: Sequence[int]
    nose: Sequence[int]
    mouth_corners: Sequence[int]
    lips: Sequence[int]
    upper_lids: Sequence[int] = ()
    lower_lids: Sequence[int] = ()
    has_inner_lips: bool = True

    def get_rows(self, indices: Sequence[int]) -> list[int]:
        """Convert indices of the scheme to rows of `shape`."""
        return [self.indices.index(index) for index in indices]

    @cached_property
    def identity_basis(self) -> np.ndarray:
        """Differences between people (n_modes, n_points, 3), each at one standard deviation."""
        unit_modes = np.eye(self.shape.size).reshape(-1, *self.shape.shape)
        mirrored_modes = unit_modes[:, self.mirrored_rows] * (-1, 1, 1)
        point_modes = SYMMETRIC_STD * (unit_modes + mirrored_modes) + ASYMMETRIC_STD * (unit_modes - mirrored_modes)
        nose_mode = np.zeros((1, *self.shape.shape))
        nose_mode[0, self.get_rows(self.nose), 1] = NOSE_HEIGHT_STD
        proportion_modes = PROPORTION_STD * np.eye(3)[1:, None] * self.shape
        return np.concatenate([point_modes / 2, nose_mode, proportion_modes])


def _expand_points(
    fitted: _SymmetricPoints, other: _SymmetricPoints, point_map: Sequence[int] = ()
) -> tuple[list[int], np.ndarray, list[int], np.ndarray, np.ndarray]:
    """Return the first five attributes of a `FaceTemplate`. `point_map` locates the 17 points' actions."""
    coordinates, mirrored_indices = {}, {}
    for (left, right), (x, y, z) in {**fitted, **other}.items():
        coordinates[left], coordinates[right] = (x, y, z), (-x, y, z)
        mirrored_indices[left], mirrored_indices[right] = right, left
    indices = sorted(coordinates)
    shape = np.array([coordinates[index] for index in indices], float)
    mirrored_rows = [indices.index(mirrored_indices[index]) for index in indices]
    actions = np.zeros((len(ACTIONS) if point_map else 0, *shape.shape))
    if point_map:
        actions[:, [indices.index(index) for index in point_map]] = list(ACTIONS.values())
    return indices, shape, mirrored_rows, np.isin(indices, list(fitted)), actions


NATIVE_TEMPLATE = FaceTemplate(
    list(range(p.N_POINTS)),
    MEAN_FACE,
    p.MIRRORED,
    np.ones(p.N_POINTS, bool),
    np.array(list(ACTIONS.values())),
    eye_corners=range(4),
    brows=range(p.LEFT_BROW_OUTER, p.RIGHT_BROW_OUTER + 1),
    nose=(p.NOSE_LEFT, p.NOSE_TIP, p.NOSE_RIGHT),
    mouth_corners=(p.MOUTH_LEFT, p.MOUTH_RIGHT),
    lips=(p.UPPER_LIP, p.LOWER_LIP),
    has_inner_lips=False,
)
IBUG_TEMPLATE = FaceTemplate(
    *_expand_points(_IBUG_FITTED, _IBUG_OTHER),
    eye_corners=(36, 39, 42, 45),
    brows=(17, 19, 21, 22, 24, 26),
    nose=(31, 32, 30, 33, 34, 35),
    mouth_corners=(48, 54),
    lips=(62, 66),
    upper_lids=(37, 38, 43, 44),
    lower_lids=(41, 40, 47, 46),
)
MESH_TEMPLATE = FaceTemplate(
    *_expand_points(_MESH_FITTED, _MESH_OTHER, p.MESH_ANCHORS),
    eye_corners=(33, 133, 362, 263),
    brows=(70, 105, 55, 285, 334, 300),
    nose=(129, 4, 2, 358),
    mouth_corners=(61, 291),
    lips=(13, 14),
    upper_lids=(159, 386),
    lower_lids=(145, 374),
)
