"""Appearance augmentation of studio portraits: proportions, gaze, squint, beards, glasses, wrinkles and shadows."""

from dataclasses import replace

import cv2
import numpy as np

from fhgbench.data import points as p
from fhgbench.rendering.face import Face
from fhgbench.rendering.head import Head
from fhgbench.rendering.textures import (
    PIXELS_PER_MM,
    TEXTURE_SIZE,
    Canvas,
    make_arc,
    make_band,
    make_ellipse,
    to_texture_coordinates,
)

_EYE_CORNERS = ([p.LEFT_EYE_OUTER, p.LEFT_EYE_INNER], [p.RIGHT_EYE_OUTER, p.RIGHT_EYE_INNER])
_BLACK = (0, 0, 0)
_SKIN_NOISE_OCTAVES = ((6, 0.2), (20, 0.1), (70, 0.05))  # grid cells per row, maximum amplitude


def restyled(head: Head, smile: float, rng: np.random.Generator) -> Head:
    """Return a copy of a head with a randomly augmented texture and shape.

    Parameters
    ----------
    head : Head
        The head to augment.
    smile : float
        The smile intensity, from 0 to about 1. It deepens the cheek folds and narrows the eyes.
    rng : numpy.random.Generator
        The source of all augmentation parameters.
    """
    xy, skin_height = head.face.shape[:, :2], TEXTURE_SIZE[1]
    canvas = Canvas(_BLACK)
    canvas.pixels[:] = head.texture[:skin_height]
    gaze_shift = rng.normal(0, 2.5)
    squint = np.clip(rng.normal(0.1 + 0.3 * smile, 0.22), -0.25, 0.75)
    _warp_eyes(canvas.pixels, xy, gaze_shift, squint)
    _shade_eye_sockets(canvas, xy, rng)
    _paint_cheek_folds(canvas, xy, smile + rng.uniform(0, 0.25), rng)
    if rng.random() < 0.25:
        _paint_beard(canvas, xy, rng)
    if rng.random() < 0.08:
        _paint_glasses(canvas, xy, rng)
    log_gain = sum(_sample_noise(n_cells, rng) * rng.uniform(0, maximum) for n_cells, maximum in _SKIN_NOISE_OCTAVES)
    canvas.pixels *= np.exp(log_gain)[..., None]
    texture = np.vstack([canvas.to_image(), head.texture[skin_height:]])
    gamma_table = 255 * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.2)
    return _perturb_shape(replace(head, texture=cv2.LUT(texture, gamma_table.astype(np.uint8))), rng)


def _perturb_shape(head: Head, rng: np.random.Generator) -> Head:
    """Return a copy with random proportions, depths and action amplitudes."""
    offsets = rng.normal(0, (0.7, 0.7, 1.5), (p.N_POINTS, 3))
    offsets += offsets[p.MIRRORED] * (-1, 1, 1)
    offsets[:4, 2] += rng.normal(1, 2.5)  # the depth of the eyes
    vertices = (head.surface.vertices + head.surface.weights @ offsets) * rng.normal(1, (0.03, 0.04, 0.12))
    face = Face(vertices[: p.N_POINTS], head.face.actions * rng.normal(1, 0.25, head.face.actions.shape))
    return replace(head, face=face, surface=replace(head.surface, vertices=vertices))


def _sample_noise(n_cells: int, rng: np.random.Generator) -> np.ndarray:
    """Sample smooth noise of the texture's size, from a grid that is `n_cells` wide."""
    grid = rng.standard_normal((n_cells * 3 // 2, n_cells), np.float32)
    return cv2.resize(grid, TEXTURE_SIZE, interpolation=cv2.INTER_CUBIC)


def _warp_eyes(pixels: np.ndarray, xy: np.ndarray, gaze_shift: float, squint: float) -> None:
    """Shift the irises by `gaze_shift` millimetres and close the lids by the fraction `squint`, fixing the corners."""
    half_height = 18 * PIXELS_PER_MM
    for corners in _EYE_CORNERS:
        (left_x, left_y), (right_x, right_y) = sorted(to_texture_coordinates(xy[corners]).tolist())
        box = np.s_[int(left_y) - half_height : int(left_y) + half_height, int(left_x) : int(right_x) + 1]
        y, x = np.mgrid[box].astype(np.float32)
        position = np.clip((x - left_x) / (right_x - left_x), 0, 1)
        height = (y - left_y - position * (right_y - left_y)) / PIXELS_PER_MM
        window = np.sin(np.pi * position)
        x -= PIXELS_PER_MM * gaze_shift * window * np.exp(-((height / 7) ** 4))
        y += PIXELS_PER_MM * window * height * squint / (1 - squint) * np.exp(-np.abs(height) / 5)
        pixels[box] = cv2.remap(pixels, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)


def _shade_eye_sockets(canvas: Canvas, xy: np.ndarray, rng: np.random.Generator) -> None:
    socket_opacity, lower_lid_opacity = rng.uniform(0, 0.55), rng.uniform(0, 0.25)
    for corners in _EYE_CORNERS:
        outer, inner = xy[corners]
        centre = outer + rng.uniform(0.4, 0.9) * (inner - outer) - (0, rng.uniform(1, 5))
        socket = make_ellipse(centre, rng.uniform(10, 22), rng.uniform(6, 11))
        canvas.fill_polygon(socket, _BLACK, rng.uniform(2, 4), socket_opacity)
        lower_lid = make_band(make_arc(outer, inner, 6), make_arc(outer, inner, 8)) + (0, 3)
        canvas.fill_polygon(lower_lid, _BLACK, 1, lower_lid_opacity)


def _paint_cheek_folds(canvas: Canvas, xy: np.ndarray, intensity: float, rng: np.random.Generator) -> None:
    """Paint the nasolabial folds and the shadows at the mouth corners."""
    positions = np.linspace(0, 1, 12)[:, None]
    window = np.sin(np.pi * positions)
    for nose_wing, mouth_corner, direction in ((p.NOSE_LEFT, p.MOUTH_LEFT, -1), (p.NOSE_RIGHT, p.MOUTH_RIGHT, 1)):
        start = xy[nose_wing] + (2 * direction, -3)
        end = xy[mouth_corner] + (rng.uniform(3, 8) * direction, rng.uniform(2, 14))
        inner_edge = start + positions * (end - start) + window * (5 * direction, 0)
        fold = make_band(inner_edge, inner_edge + window * (rng.uniform(1.5, 3.5) * direction, 0))
        canvas.fill_polygon(fold, _BLACK, rng.uniform(0.8, 2), intensity * rng.uniform(0.2, 0.5))
        corner_shadow = make_ellipse(xy[mouth_corner], 3, 2.5)
        canvas.fill_polygon(corner_shadow, _BLACK, rng.uniform(1, 2.5), intensity * rng.uniform(0, 0.45))


def _paint_beard(canvas: Canvas, xy: np.ndarray, rng: np.random.Generator) -> None:
    left, right, upper, lower = xy[[p.MOUTH_LEFT, p.MOUTH_RIGHT, p.UPPER_LIP, p.LOWER_LIP]]
    centre = (left + right) / 2
    lips = make_band(make_arc(left, right, (upper - centre)[1]), make_arc(left, right, (lower - centre)[1] + 3))
    mask = Canvas(_BLACK)
    mask.fill_polygon(make_ellipse(centre + (0, 16), rng.uniform(32, 70), 36), (1, 1, 1), 3)
    mask.fill_polygon(lips, _BLACK, 1.2)
    density = np.clip(rng.uniform(0.2, 0.75) + 0.22 * _sample_noise(200, rng), 0, 1)[..., None]
    colour = rng.uniform(0.3, 1.5) * np.array([60, 45, 32], np.float32)
    canvas.pixels += mask.pixels * density * (colour - canvas.pixels)


def _paint_glasses(canvas: Canvas, xy: np.ndarray, rng: np.random.Generator) -> None:
    radius_x, radius_y, rim_width, grey_level = rng.uniform((21, 12, 0.6, 10), (27, 20, 2.5, 120))
    for corners in _EYE_CORNERS:
        centre = xy[corners].mean(axis=0) + (0, 3)
        outer_edge = make_ellipse(centre, radius_x + rim_width, radius_y + rim_width)
        rim = make_band(outer_edge, make_ellipse(centre, radius_x, radius_y))
        canvas.fill_polygon(rim, (grey_level, grey_level, grey_level))
