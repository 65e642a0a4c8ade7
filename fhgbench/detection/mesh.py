"""MediaPipe's 468-point Face Mesh, for one box or for every face of an image."""

from dataclasses import dataclass

import numpy as np

from fhgbench.data import points as p
from fhgbench.detection.blazeface import Box, find_faces, find_near_faces, remove_duplicate_boxes
from fhgbench.detection.networks import EYE_NETWORK, MESH_NETWORK, load_network
from fhgbench.imaging.crop import Crop, SliceableImage, to_complex

FACE_CROP_SCALE = 1.5  # side of the mesh network's input, relative to the face box
EYE_CROP_SCALE = 2.3  # side of the eye network's input, relative to the eye's width
FALLBACK_ZOOM = 3
MIN_CLOSE_UP_FRACTION = 0.2  # side of a face box, relative to the longer side of the image
EYE_CORNERS = [p.LEFT_EYE_OUTER, p.LEFT_EYE_INNER], [p.RIGHT_EYE_OUTER, p.RIGHT_EYE_INNER]
_EYE_CORNER_INDICES = [0, 8]  # outer and inner, in the eye network's contour
_ANCHOR_INDICES = np.array(p.MESH_ANCHORS)
_POINT_WEIGHTS = np.array([np.bincount(group, minlength=468) / len(group) for group in p.FACE_MESH])


@dataclass(frozen=True, eq=False)
class Mesh:
    """The output of the mesh network.

    Attributes
    ----------
    vertices : ndarray of shape (468, 3)
        Coordinates in image pixels, with z increasing away from the camera.
    logit : float
        Face presence score. Above 0, the input contains a face.
    """

    vertices: np.ndarray
    logit: float

    @property
    def points(self) -> np.ndarray:
        """The 17 points, of shape (17, 2)."""
        return _POINT_WEIGHTS @ self.vertices[:, :2]

    @property
    def anchors(self) -> np.ndarray:
        """The vertices `MESH_ANCHORS`, of shape (17, 2)."""
        return self.vertices[_ANCHOR_INDICES, :2]

    @property
    def bounding_box(self) -> Box:
        """The square around the vertices, aligned with the eye axis."""
        rotation = np.exp(1j * np.angle(to_complex(p.compute_eye_axis(self.anchors))))
        upright_vertices = to_complex(self.vertices) / rotation
        top_left = complex(upright_vertices.real.min(), upright_vertices.imag.min())
        bottom_right = complex(upright_vertices.real.max(), upright_vertices.imag.max())
        extent = bottom_right - top_left
        return Box(rotation * (top_left + bottom_right) / 2, rotation * max(extent.real, extent.imag))


def mesh_in(image: SliceableImage, box: Box) -> Mesh:
    """Run the mesh network once, on the face in `box` of a uint8 RGB `image`."""
    network = load_network(MESH_NETWORK)
    crop = Crop.from_centre(box.centre, FACE_CROP_SCALE * box.side, network.side)
    face_image = crop.extract_image(image, max_samples=1 + int(abs(crop.step) // 3))
    coordinates, logit = network(face_image, input_minimum=0)
    vertices = coordinates.reshape(-1, 3).astype(float)
    return Mesh(np.column_stack([crop.to_image(vertices[:, :2] - 0.5), abs(crop.step) * vertices[:, 2]]), logit.item())


def locate_eye(
    image: SliceableImage, outer: complex, inner: complex, is_right_eye: bool, max_samples: int = 8
) -> tuple[np.ndarray, np.ndarray]:
    """Run the eye network on the eye with the corners `outer` and `inner`, given as x + iy.

    `max_samples` is that of `Crop.extract_image`.

    Returns
    -------
    contour : ndarray of shape (16, 2)
        From the outer corner (0) along the lower lid to the inner corner (8), and then the upper lid from outside.
    iris : ndarray of shape (2,)
        The centre of the iris.
    """
    network = load_network(EYE_NETWORK)
    eye_vector = outer - inner if is_right_eye else inner - outer
    crop = Crop.from_centre((outer + inner) / 2, EYE_CROP_SCALE * eye_vector, network.side)
    eye_image = crop.extract_image(image, max_samples)
    # The network was trained on left eyes only.
    contour, iris = network(eye_image[:, ::-1] if is_right_eye else eye_image, input_minimum=0)
    points = np.vstack([contour.reshape(-1, 3)[:16, :2], iris[:2]]) - 0.5
    if is_right_eye:
        points[:, 0] = network.side - 1 - points[:, 0]
    points = crop.to_image(points)
    return points[:-1], points[-1]


def refine_eye_corners(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return a copy of `points` (17, 2) whose eye corners are the predictions of the eye network."""
    points = points.copy()
    for is_right_eye, corner_indices in enumerate(EYE_CORNERS):
        outer, inner = to_complex(points[corner_indices])
        points[corner_indices] = locate_eye(image, outer, inner, bool(is_right_eye))[0][_EYE_CORNER_INDICES]
    return points


def find_meshes(image: np.ndarray, zoom: int = 1) -> list[Mesh]:
    """Return every face's mesh, largest first. Without a detection, search again at `FALLBACK_ZOOM`."""
    meshes = verify_boxes(image, find_faces(image, zoom))
    return meshes if meshes or zoom >= FALLBACK_ZOOM else find_meshes(image, FALLBACK_ZOOM)


def find_near_meshes(image: np.ndarray) -> list[Mesh]:
    """Return the meshes of a close-up from one pass of each network, largest first, or none for any other image."""
    boxes = find_near_faces(image)
    if all(abs(box.side) < MIN_CLOSE_UP_FRACTION * max(image.shape[:2]) for box in boxes):
        return []
    return _select_meshes([mesh_in(image, box) for box in boxes])


def verify_boxes(image: np.ndarray, boxes: list[Box]) -> list[Mesh]:
    """Return the meshes of those `boxes` in which the mesh network detects a face, largest first."""
    return _select_meshes([mesh_in(image, mesh_in(image, box).bounding_box) for box in boxes])


def _select_meshes(meshes: list[Mesh]) -> list[Mesh]:
    meshes = [mesh for mesh in meshes if mesh.logit > 0]
    if len(meshes) < 2:
        return meshes
    meshes_by_box = {mesh.bounding_box: mesh for mesh in meshes}
    sorted_boxes = sorted(meshes_by_box, key=lambda box: -abs(box.side))
    return [meshes_by_box[box] for box in remove_duplicate_boxes(sorted_boxes)]
