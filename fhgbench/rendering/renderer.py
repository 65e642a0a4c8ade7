"""Rendering of a head in any pose, expression and lighting, with exact landmarks and depth."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from fhgbench.data.points import N_POINTS
from fhgbench.data.still import ImageData
from fhgbench.rendering.face import FRAME_SIZE, POSE_CHANNELS, apply_pose, project_points
from fhgbench.rendering.head import Head

RENDERER_VERSION = 1
"""Included in the digest of every rendered image and video.

Increment it when the same parameter values produce different pixels, whether through this package or through a
synthetic corpus's generator. Cache keys do not rely on it: they also fingerprint the source code.
"""

_SHADOW_CELL_SIZE = 2.0  # millimetres per cell of the shadow map
_SHADOW_SOFTNESS = 8.0  # millimetres behind the lit surface at which the shadow is complete


@dataclass(frozen=True, eq=False)
class Scene:
    """The lighting, background and camera degradations.

    Attributes
    ----------
    azimuth, elevation : float
        The light's direction, in degrees to the right of and above the camera.
    ambient : float
        The fraction of the light that is non-directional.
    gain : float or ndarray of shape (3,)
        A brightness factor, optionally per colour channel.
    background : ndarray of shape (height, width, 3)
        A small RGB image that is resized to the frame.
    blur : float
        The standard deviation of the Gaussian blur, in pixels.
    noise : float
        The standard deviation of the sensor noise, in grey levels.
    """

    azimuth: float = 0
    elevation: float = 0
    ambient: float = 0.7
    gain: float | np.ndarray = 1
    background: np.ndarray = field(default_factory=lambda: np.full((1, 1, 3), 128, np.uint8))
    blur: float = 0
    noise: float = 0


def render(
    head: Head,
    motion: np.ndarray,
    scene: Scene | None = None,
    rng: np.random.Generator | None = None,
    displacement: np.ndarray | float = 0,
) -> tuple[ImageData, np.ndarray]:
    """Render one frame.

    Parameters
    ----------
    head : Head
        The textured mesh.
    motion : ndarray of shape (n_channels,)
        The pose and actions, in the order of `face.CHANNELS`.
    scene : Scene, optional
        Defaults to frontal light and a grey background.
    rng : numpy.random.Generator, optional
        The source of the sensor noise. Defaults to seed 0.
    displacement : ndarray of shape (17, 3) or float
        Additional landmark displacements in millimetres, applied before the pose, for expressions that the
        actions cannot represent.

    Returns
    -------
    image_data : ImageData
        The RGB image and its depth map.
    points : ndarray of shape (17, 2)
        The landmarks in pixels.
    """
    from fhgbench.rendering.raster import rasterise_triangles  # Numba is slow to import, and tracks need no frames

    scene, surface = scene or Scene(), head.surface
    point_offsets = np.tensordot(motion[len(POSE_CHANNELS) :], head.face.actions, axes=1) + displacement
    deformed_vertices = surface.vertices + surface.weights @ point_offsets
    vertices = apply_pose(deformed_vertices[None], motion[None])[0]
    pixel_coordinates = project_points(vertices)

    top_left = np.clip(pixel_coordinates.min(axis=0), 0, np.array(FRAME_SIZE) - 1).astype(int)
    bottom_right = np.clip(pixel_coordinates.max(axis=0) + 1, top_left + 1, FRAME_SIZE).astype(int)
    box = np.s_[top_left[1] : bottom_right[1], top_left[0] : bottom_right[0]]
    attributes = np.column_stack([head.texels, _compute_brightness(head, vertices, scene)])
    box_vertices = np.column_stack([pixel_coordinates - top_left, vertices[:, 2]])
    box_depth, (u, v, alpha, brightness) = rasterise_triangles(
        box_vertices, attributes, surface.triangles, *(bottom_right - top_left)
    )

    albedo = cv2.remap(head.texture, u, v, cv2.INTER_LINEAR)
    illumination = cv2.merge([brightness * gain for gain in np.full(3, scene.gain, np.float32)])
    foreground = cv2.multiply(albedo, illumination, dtype=cv2.CV_8U)
    image = cv2.resize(scene.background, FRAME_SIZE, interpolation=cv2.INTER_LINEAR)
    image[box] = cv2.blendLinear(foreground, image[box], alpha, 1 - alpha)
    image = _apply_blur_and_noise(image, scene, rng or np.random.default_rng(0))
    depth = np.full(image.shape[:2], np.nan, np.float32)
    depth[box] = np.where(alpha > 0.5, box_depth, np.nan)
    return ImageData(image, depth), pixel_coordinates[:N_POINTS]


def _compute_brightness(head: Head, vertices: np.ndarray, scene: Scene) -> np.ndarray:
    """Compute each vertex's Lambertian shading, with self-shadowing from a shadow map."""
    from fhgbench.rendering.raster import rasterise_triangles

    light_rotation = Rotation.from_euler("yx", [scene.azimuth, scene.elevation], degrees=True).as_matrix()
    light_vertices = vertices @ light_rotation.T
    light_vertices[:, :2] = (light_vertices[:, :2] - light_vertices[:, :2].min(axis=0)) / _SHADOW_CELL_SIZE
    cells = np.round(light_vertices[:, :2]).astype(int)
    no_attributes = np.empty((len(vertices), 0))
    shadow_map, _ = rasterise_triangles(light_vertices, no_attributes, head.surface.triangles, *(cells.max(axis=0) + 1))
    occlusion_depth = light_vertices[:, 2] - shadow_map[cells[:, 1], cells[:, 0]] - 2 * _SHADOW_CELL_SIZE
    visibility = np.where(head.surface.mouth_mask, 0.7, np.clip(1 - occlusion_depth / _SHADOW_SOFTNESS, 0, 1))
    diffuse = np.maximum(-head.surface.compute_normals(vertices) @ light_rotation[2], 0)
    return scene.ambient + (1 - scene.ambient) * diffuse * visibility


def _apply_blur_and_noise(image: np.ndarray, scene: Scene, rng: np.random.Generator) -> np.ndarray:
    if scene.blur:
        image = cv2.GaussianBlur(image, (0, 0), scene.blur)
    if scene.noise:
        noise = scene.noise * rng.standard_normal(image.shape[:2], np.float32)
        image = cv2.add(image, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
    return image
