"""The 17 landmarks, and their indices in other annotation schemes.

x increases to the right and y downwards. Left and right refer to the image.
Points 0-6 are the thesis's fiducials. The iBUG scheme defines their positions.
"""

from collections.abc import Sequence

import numpy as np

N_POINTS = 17
(
    LEFT_EYE_OUTER, LEFT_EYE_INNER, RIGHT_EYE_INNER, RIGHT_EYE_OUTER,
    MOUTH_LEFT, MOUTH_RIGHT, NOSE_TIP,
    LEFT_BROW_OUTER, LEFT_BROW_MIDDLE, LEFT_BROW_INNER, RIGHT_BROW_INNER, RIGHT_BROW_MIDDLE, RIGHT_BROW_OUTER,
    NOSE_LEFT, NOSE_RIGHT, UPPER_LIP, LOWER_LIP,
) = range(N_POINTS)  # fmt: skip

NAMES = (
    "left eye outer", "left eye inner", "right eye inner", "right eye outer", "mouth left", "mouth right", "nose tip",
    "left brow outer", "left brow middle", "left brow inner", "right brow inner", "right brow middle",
    "right brow outer", "nose left", "nose right", "upper lip", "lower lip",
)  # fmt: skip

N_CORNERS = 6
"""The number of eye and mouth corners, which have the lowest indices. All annotation schemes agree on them."""

N_FIDUCIALS = 7

MIRRORED = [3, 2, 1, 0, 5, 4, 6, 12, 11, 10, 9, 8, 7, 14, 13, 15, 16]
"""The index of each point's counterpart under horizontal reflection."""

RIGID = [LEFT_EYE_OUTER, LEFT_EYE_INNER, RIGHT_EYE_INNER, RIGHT_EYE_OUTER, NOSE_TIP, NOSE_LEFT, NOSE_RIGHT]
"""The points with the smallest displacement under expressions."""

PointMap = Sequence[int | Sequence[int]]
"""For each of the 17 points, its index in another scheme, or the indices to average (empty if it is absent)."""

IBUG_68 = (36, 39, 42, 45, 48, 54, 30, 17, 19, 21, 22, 24, 26, 31, 35, 51, 57)
FACE_MESH = (
    (7,), (133, 112), (362, 341), (249,), (61,), (291,), (4, 4, 1),
    (70, 70, 124), (105, 66), (107, 221, 9), (336, 441, 9), (334, 296), (300, 300, 353),
    (240, 60, 98), (460, 290, 327), (0,), (17,),
)  # fmt: skip
"""Vertices whose means coincide with the iBUG points. A repeated vertex has twice the weight."""
MESH_ANCHORS = (33, 133, 362, 263, 61, 291, 4, 70, 105, 55, 285, 334, 300, 129, 358, 0, 17)
"""One vertex on the same facial feature as each point, up to 0.2 IOD from it. Crops and optical flow use these."""
WEBMORPH_189: PointMap = (
    18, 22, 23, 27, 87, 93, (54, 60), 71, (73, 74), 76, 77, (79, 80), 82, (62, 63), (67, 68), 90, 106,
)  # fmt: skip
IMM_58: PointMap = (21, 25, 17, 13, 39, 43, (), 38, 36, 34, 29, 31, 33, 50, 54, 41, 45)
BIOID_20: PointMap = (9, 10, 11, 12, 2, 3, 14, 4, (), 5, 6, (), 7, (), (), 17, 18)
HOLISTIC_BODY_POINTS = 33

MAP_BY_POINT_COUNT: dict[int, PointMap] = {
    N_POINTS: range(N_POINTS),
    68: IBUG_68,
    468: FACE_MESH,
    478: FACE_MESH,
    501: [[index + HOLISTIC_BODY_POINTS for index in group] for group in FACE_MESH],
}


def select_points(points: np.ndarray, point_map: PointMap) -> np.ndarray:
    """Convert another scheme's points (n_points, 2) to (17, 2), with NaN for points that it lacks."""
    groups = [points[np.array(indices, int, ndmin=1)] for indices in point_map]
    return np.array([group.mean(axis=0) if len(group) else (np.nan, np.nan) for group in groups])


def compute_eye_axis(points: np.ndarray) -> np.ndarray:
    """Return the vector (..., 2) from the left to the right eye centre, for points (..., 17, 2)."""
    left = points[..., LEFT_EYE_OUTER, :] + points[..., LEFT_EYE_INNER, :]
    right = points[..., RIGHT_EYE_INNER, :] + points[..., RIGHT_EYE_OUTER, :]
    return (right - left) / 2


def compute_iod(points: np.ndarray) -> np.ndarray:
    """Return the inter-ocular distance (IOD) between the eye centres, for points (..., 17, 2)."""
    return np.linalg.norm(compute_eye_axis(points), axis=-1)


def mirror_points(points: np.ndarray) -> np.ndarray:
    """Reflect points (..., 17, 2) about x = 0, and swap the left and right landmarks."""
    return points[..., MIRRORED, :] * (-1, 1)
