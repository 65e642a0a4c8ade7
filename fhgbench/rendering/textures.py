"""Procedural textures: the frontal view of a synthetic person, and the mouth interior."""

import cv2
import numpy as np

from fhgbench.data import points as p
from fhgbench.rendering.surface import BOTTOM, LEFT, RIGHT, TOP, compute_lip_line

PIXELS_PER_MM = 2
TEXTURE_SIZE = (RIGHT - LEFT) * PIXELS_PER_MM, (BOTTOM - TOP) * PIXELS_PER_MM
LIP_LINE_FRACTION = 0.42  # of synthetic lips; see `compute_lip_line`
_SUBPIXEL_BITS = 4
_ARC_POSITIONS = np.linspace(-1, 1, 25)

Colour = np.ndarray | tuple[float, float, float]


def to_texture_coordinates(xy: np.ndarray) -> np.ndarray:
    """Convert frontal coordinates (..., 2) from millimetres to texture pixels."""
    return (xy - (LEFT, TOP)) * PIXELS_PER_MM


class Canvas:
    """A floating-point RGB texture whose drawing coordinates are millimetres in the frontal view."""

    def __init__(self, colour: Colour) -> None:
        self.pixels = np.full((TEXTURE_SIZE[1], TEXTURE_SIZE[0], 3), colour, np.float32)

    def fill_polygon(self, polygon: np.ndarray, colour: Colour, blur: float = 0.3, opacity: float = 1) -> None:
        """Blend in a polygon (n, 2) whose edge has a Gaussian blur of `blur` millimetres."""
        vertices, sigma = to_texture_coordinates(polygon), blur * PIXELS_PER_MM
        top_left = np.clip(vertices.min(axis=0) - 3 * sigma - 2, 0, TEXTURE_SIZE).astype(int)
        bottom_right = np.clip(vertices.max(axis=0) + 3 * sigma + 3, 0, TEXTURE_SIZE).astype(int)
        region = self.pixels[top_left[1] : bottom_right[1], top_left[0] : bottom_right[0]]
        mask = np.zeros(region.shape[:2], np.uint8)
        fixed_point_vertices = np.round((vertices - top_left) * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(mask, [fixed_point_vertices], 255, cv2.LINE_AA, _SUBPIXEL_BITS)
        alpha = cv2.GaussianBlur(mask.astype(np.float32) * opacity / 255, (0, 0), sigma)
        region += alpha[..., None] * (np.asarray(colour, np.float32) - region)

    def to_image(self) -> np.ndarray:
        """Convert the pixels to bytes."""
        return self.pixels.clip(0, 255).astype(np.uint8)


def make_ellipse(centre: np.ndarray | tuple[float, float], radius_x: float, radius_y: float) -> np.ndarray:
    """Return the polygon (n, 2) of an axis-aligned ellipse."""
    angles = np.linspace(0, 2 * np.pi, 48)
    return np.column_stack([radius_x * np.cos(angles), radius_y * np.sin(angles)]) + centre


def make_arc(start: np.ndarray, end: np.ndarray, sagitta: float) -> np.ndarray:
    """Return points (n, 2) on a parabola whose midpoint is `sagitta` below the chord."""
    chord = (start + end) / 2 + np.outer(_ARC_POSITIONS, end - start) / 2
    return chord + np.outer(1 - _ARC_POSITIONS**2, (0, sagitta))


def make_band(upper_curve: np.ndarray, lower_curve: np.ndarray) -> np.ndarray:
    """Return the polygon between two curves of the same direction."""
    return np.vstack([upper_curve, lower_curve[::-1]])


def paint_face(shape: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Paint an RGB texture with random colours and hair, whose features lie at the landmarks `shape` (17, 3)."""
    xy = shape[:, :2]
    skin_colour = np.array([120, 82, 62]) + rng.uniform(0, 1) * np.array([115, 112, 110])
    hair_colour = rng.uniform(0.25, 1) * np.array([95, 68, 45]) * skin_colour[0] / 235
    canvas = Canvas(skin_colour * 0.72)
    canvas.fill_polygon(make_ellipse((0, 0), 99, 80), hair_colour, 2)
    canvas.fill_polygon(make_ellipse((0, -60), 99, 74), hair_colour, 2)
    forehead_height, chin_y = rng.uniform(62, 82), xy[p.LOWER_LIP, 1] + rng.uniform(34, 42)
    outline = make_ellipse((0, (chin_y - forehead_height) / 2), rng.uniform(68, 75), (chin_y + forehead_height) / 2)
    canvas.fill_polygon(outline, skin_colour, 1.5)
    _paint_eyes(canvas, xy, skin_colour, hair_colour, rng)
    _paint_nose(canvas, xy, skin_colour)
    _paint_lips(canvas, shape, skin_colour * (0.85, 0.62, 0.66) * rng.uniform(0.85, 1.05))
    for n_cells, noise_std in ((24, 0.025), (200, 0.02)):
        gain = rng.normal(1, noise_std, (n_cells * 3 // 2, n_cells)).astype(np.float32)
        canvas.pixels *= cv2.resize(gain, TEXTURE_SIZE, interpolation=cv2.INTER_CUBIC)[..., None]
    return canvas.to_image()


def _paint_eyes(
    canvas: Canvas, xy: np.ndarray, skin_colour: np.ndarray, hair_colour: np.ndarray, rng: np.random.Generator
) -> None:
    aperture, brow_thickness, gaze_shift = rng.uniform(4.5, 6.5), rng.uniform(4, 7), rng.normal(0, 1)
    iris_colour = rng.uniform((35, 25, 20), (85, 80, 85))
    for outer, inner, outer_brow, middle_brow, inner_brow in (xy[[0, 1, 7, 8, 9]], xy[[3, 2, 12, 11, 10]]):
        centre = (outer + inner) / 2
        upper_lid, lower_lid = make_arc(outer, inner, -aperture), make_arc(outer, inner, 0.65 * aperture)
        lid_crease = make_band(make_arc(outer, inner, -aperture - 1), upper_lid) - (0, 3.5)
        lashes = make_band(make_arc(outer, inner, -aperture - 1.6), lower_lid + (0, 0.3))
        canvas.fill_polygon(make_ellipse(centre - (0, 2), 20, 12), skin_colour * 0.62, 4, 0.8)
        canvas.fill_polygon(lid_crease, skin_colour * 0.5, 0.6, 0.6)
        canvas.fill_polygon(lashes, hair_colour * 0.5, 0.4)
        canvas.fill_polygon(make_band(upper_lid, lower_lid), 110 + skin_colour * 0.35)
        for radius, colour in ((5.8, iris_colour), (2.2, (12, 12, 12))):
            disc = make_ellipse(centre + (gaze_shift, -1), radius, radius)
            disc[:, 1] = disc[:, 1].clip(centre[1] - aperture, centre[1] + 0.65 * aperture)
            canvas.fill_polygon(disc, colour)
        brow_sagitta = (middle_brow - (outer_brow + inner_brow) / 2)[1]
        upper_edge = make_arc(outer_brow, inner_brow, brow_sagitta)
        lower_edge = make_arc(outer_brow, inner_brow, brow_sagitta + brow_thickness)
        canvas.fill_polygon(make_band(upper_edge, lower_edge), hair_colour, 0.9)


def _paint_nose(canvas: Canvas, xy: np.ndarray, skin_colour: np.ndarray) -> None:
    tip, left, right = xy[[p.NOSE_TIP, p.NOSE_LEFT, p.NOSE_RIGHT]]
    canvas.fill_polygon(make_band(make_arc(left, right, 0), make_arc(left, right, 7)), skin_colour * 0.65, 1.8, 0.8)
    for wing in (left, right):
        inward_direction = np.sign(tip[0] - wing[0])
        canvas.fill_polygon(make_ellipse(wing, 1.2, 5), skin_colour * 0.55, 1, 0.8)
        canvas.fill_polygon(make_ellipse(wing + (7 * inward_direction, 2), 4, 2), skin_colour * 0.25, 0.8)
    canvas.fill_polygon(make_ellipse(tip - (0, 15), 3, 18), skin_colour * 1.1, 2.5, 0.7)
    canvas.fill_polygon(make_ellipse(tip, 3, 3), skin_colour * 1.18, 1.8)


def _paint_lips(canvas: Canvas, shape: np.ndarray, colour: np.ndarray) -> None:
    upper_edge, lip_line, lower_edge = (
        compute_lip_line(shape, fraction, _ARC_POSITIONS) for fraction in (0, LIP_LINE_FRACTION, 1)
    )
    canvas.fill_polygon(make_ellipse(shape[p.LOWER_LIP, :2] + (0, 4), 13, 2.5), colour * 0.8, 2.5, 0.4)
    canvas.fill_polygon(make_band(upper_edge, lip_line), colour * 0.85, 0.5)
    canvas.fill_polygon(make_band(lip_line, lower_edge), colour, 0.5)
    canvas.fill_polygon(make_band(lip_line - (0, 0.3), lip_line + (0, 0.3)), colour * 0.3, 0.4)


def paint_mouth(shape: np.ndarray, lip_line_fraction: float, teeth_brightness: float) -> np.ndarray:
    """Paint an RGB texture of the mouth interior: a tongue, and teeth that darken towards the sides."""
    mouth_centre = compute_lip_line(shape, lip_line_fraction, np.zeros(1))[0]
    canvas = Canvas((38, 16, 18))
    canvas.fill_polygon(make_ellipse(mouth_centre + (0, 16), 17, 8), (105, 48, 52), 2)
    for position in np.arange(-3.5, 4):
        centre = mouth_centre + (31 * np.sin(position / 3.8), -3 - 0.25 * position**2)
        half_width = 3.8 * np.cos(position / 3.8)
        brightness = teeth_brightness * (1 - 0.04 * position**2)
        tooth = np.array([[-half_width, -9], [half_width, -9], [half_width, 5], [0, 5.6], [-half_width, 5]])
        canvas.fill_polygon(centre + tooth, brightness * np.array([1, 0.95, 0.86]), 0.4)
    return canvas.to_image()
