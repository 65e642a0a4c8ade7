"""Action units of the synthetic face: their landmark displacements, wrinkles and probabilities per emotion."""

import numpy as np

from fhgbench.data import points as p
from fhgbench.rendering.face import ACTIONS, make_symmetric
from fhgbench.rendering.textures import Canvas, make_arc, make_band, make_ellipse

UNIT_DISPLACEMENTS = {
    1: make_symmetric({p.LEFT_BROW_INNER: (0, -6, 0), p.LEFT_BROW_MIDDLE: (0, -2, 0)}),
    2: make_symmetric({p.LEFT_BROW_OUTER: (0, -5, 0), p.LEFT_BROW_MIDDLE: (0, -4, 0)}),
    4: ACTIONS["brow_lower"],
    6: make_symmetric({p.LEFT_EYE_OUTER: (0.3, -0.3, 0)}),
    9: make_symmetric({p.NOSE_LEFT: (0, -3, 0), p.UPPER_LIP: (0, -3, 0), p.LEFT_BROW_INNER: (1, 2, 0)}),
    12: ACTIONS["smile"],
    15: make_symmetric({p.MOUTH_LEFT: (-1, 5, 1)}),
    17: make_symmetric({p.LOWER_LIP: (0, -2, -3), p.UPPER_LIP: (0, -1, -1)}),
    20: make_symmetric({p.MOUTH_LEFT: (-6, 2, 3)}),
    23: make_symmetric({p.MOUTH_LEFT: (3, 0, 0), p.UPPER_LIP: (0, 1.5, 1), p.LOWER_LIP: (0, -2, 1)}),
    25: make_symmetric({p.UPPER_LIP: (0, -1, 0), p.LOWER_LIP: (0, 4, 1)}),
    26: 0.7 * ACTIONS["jaw_drop"],
}
"""Displacements (17, 3) in millimetres at intensity 1, by FACS number."""

UNIT_PROBABILITIES = {
    "surprise": {1: 0.95, 2: 0.95, 25: 0.9, 26: 0.9},
    "happiness": {6: 0.8, 12: 1.0, 25: 0.7},
    "sadness": {1: 0.85, 4: 0.8, 15: 0.85, 17: 0.7},
    "fear": {1: 0.85, 2: 0.4, 4: 0.8, 20: 0.85, 25: 0.8, 26: 0.2},
    "disgust": {4: 0.6, 6: 0.3, 9: 0.95, 17: 0.6, 25: 0.2},
    "anger": {4: 0.95, 6: 0.2, 17: 0.7, 23: 0.85},
}
"""The probability of each action unit, by emotion."""


def compute_wrinkle_maps(shape: np.ndarray) -> np.ndarray:
    """Compute how much each action unit darkens the texture at intensity 1: (n_units, height, width), from 0 to 1."""
    xy = shape[:, :2]
    wrinkles: dict[int, list[np.ndarray]] = {unit: [] for unit in UNIT_DISPLACEMENTS}

    for direction, side_points in ((-1, xy), (1, xy[p.MIRRORED])):
        eye_corner, nose_wing, mouth_corner = side_points[[p.LEFT_EYE_OUTER, p.NOSE_LEFT, p.MOUTH_LEFT]]
        inner_brow, outer_brow = side_points[[p.LEFT_BROW_INNER, p.LEFT_BROW_OUTER]]
        axes = np.array([direction, 1])  # positive x points away from the midline
        for height in (14, 22, 30):
            wrinkles[1].append(_make_wrinkle(inner_brow * (0, 1) - (0, height), inner_brow + axes * (12, -height)))
            wrinkles[2].append(_make_wrinkle(inner_brow + axes * (14, -height), outer_brow + axes * (-8, -height), -3))
        wrinkles[4].append(_make_wrinkle(inner_brow + axes * (-8, -8), inner_brow + axes * (-9, 8)))
        wrinkles[6] += [_make_wrinkle(eye_corner + axes * (3, 0), eye_corner + axes * (13, y)) for y in (-6, 0, 6)]
        wrinkles[6].append(_make_wrinkle(eye_corner + (0, 7), side_points[p.LEFT_EYE_INNER] + (0, 7), 4))
        wrinkles[9] += [_make_wrinkle(axes * (2, y), axes * (11, y + 7)) for y in (4, 12)]
        wrinkles[12].append(_make_wrinkle(nose_wing + axes * (3, -2), mouth_corner + axes * (6, 0)))
    wrinkles[17].append(make_ellipse(xy[p.LOWER_LIP] + (0, 9), 15, 2))

    wrinkle_maps = []
    for polygons in wrinkles.values():
        canvas = Canvas((0, 0, 0))
        for polygon in polygons:
            canvas.fill_polygon(polygon, (1, 1, 1), blur=1, opacity=0.45)
        wrinkle_maps.append(canvas.pixels[..., 0])
    return np.array(wrinkle_maps)


def _make_wrinkle(start: np.ndarray, end: np.ndarray, sagitta: float = 0) -> np.ndarray:
    """Return a thin polygon along an arc."""
    arc = make_arc(start, end, sagitta)
    return make_band(arc - 0.7, arc + (0.7, 1.2))
