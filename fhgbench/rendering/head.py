"""A textured head mesh, either synthetic or built from a labelled photograph."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from fhgbench.data import points as p
from fhgbench.imaging.crop import Crop, to_complex
from fhgbench.rendering import textures
from fhgbench.rendering.face import ACTIONS, MEAN_FACE, Face
from fhgbench.rendering.surface import LEFT, TOP, Surface, compute_lip_line, compute_opacity


@dataclass(frozen=True, eq=False)
class Head:
    """A face model with its mesh and texture.

    Attributes
    ----------
    face : Face
        The landmarks and their actions.
    surface : Surface
        The triangle mesh.
    texture : ndarray of shape (height, width, 3)
        RGB bytes: the skin, with the mouth interior stacked below it.
    texels : ndarray of shape (n_vertices, 3)
        Each vertex's texture coordinates and opacity.
    """

    face: Face
    surface: Surface
    texture: np.ndarray
    texels: np.ndarray

    @classmethod
    def painted(cls, face: Face, rng: np.random.Generator) -> "Head":
        """Build a head with a random synthetic texture. Its rendered landmarks equal `Face.compute_points`."""
        return cls._from_skin_texture(face, textures.paint_face(face.shape, rng), textures.LIP_LINE_FRACTION)

    @classmethod
    def from_photograph(cls, image: np.ndarray, points: np.ndarray) -> "Head":
        """Build a head from a portrait, with the depth and actions of the mean face.

        Parameters
        ----------
        image : ndarray of shape (height, width, 3)
            A frontal RGB photograph with closed lips.
        points : ndarray of shape (17, 2)
            All landmarks, in pixels.
        """
        # A complex factor, which holds both the scale and the roll.
        pixels_per_mm = complex(to_complex(p.compute_eye_axis(points)) / p.compute_iod(MEAN_FACE[:, :2]))
        origin = to_complex(points[:4]).mean() + pixels_per_mm * complex(LEFT, TOP)
        crop = Crop(pixels_per_mm / textures.PIXELS_PER_MM, origin, textures.TEXTURE_SIZE)
        frontal_points = crop.from_image(points) / textures.PIXELS_PER_MM + (LEFT, TOP)
        face = Face(np.column_stack([frontal_points, MEAN_FACE[:, 2]]), np.array(list(ACTIONS.values())))
        skin_texture = crop.extract_image(image)
        return cls._from_skin_texture(face, skin_texture, _estimate_lip_line_fraction(skin_texture, face.shape))

    def apply_shading(self, shading: np.ndarray) -> "Head":
        """Return a copy whose skin is darkened by `shading` (height, width), from 0 to 1."""
        texture, skin_height = self.texture.copy(), len(shading)
        texture[:skin_height] = cv2.multiply(texture[:skin_height], cv2.merge([1 - shading] * 3), dtype=cv2.CV_8U)
        return replace(self, texture=texture)

    @classmethod
    def _from_skin_texture(cls, face: Face, skin_texture: np.ndarray, lip_line_fraction: float) -> "Head":
        surface = Surface.from_shape(face.shape, lip_line_fraction)
        nose_x, nose_y = textures.to_texture_coordinates(face.shape[p.NOSE_TIP, :2]).astype(int)
        teeth_brightness = 90 + 0.55 * float(skin_texture[nose_y, nose_x].mean())
        mouth_texture = textures.paint_mouth(face.shape, lip_line_fraction, teeth_brightness)
        coordinates = textures.to_texture_coordinates(surface.vertices[:, :2])
        coordinates[surface.mouth_mask, 1] += len(skin_texture)
        texels = np.column_stack([coordinates, compute_opacity(surface.vertices[:, :2])])
        return cls(face, surface, np.vstack([skin_texture, mouth_texture]), texels)


def _estimate_lip_line_fraction(skin_texture: np.ndarray, shape: np.ndarray) -> float:
    """Return the fraction whose lip line has the lowest mean intensity."""
    grey_texture = cv2.cvtColor(skin_texture, cv2.COLOR_RGB2GRAY)
    fractions, positions = np.linspace(0.2, 0.7, 26), np.linspace(-0.7, 0.7, 29)
    lip_lines = np.array([compute_lip_line(shape, fraction, positions) for fraction in fractions])
    coordinates = textures.to_texture_coordinates(lip_lines)
    mean_intensities = map_coordinates(grey_texture, coordinates.T[::-1], float, order=1).mean(axis=0)
    return float(fractions[mean_intensities.argmin()])
