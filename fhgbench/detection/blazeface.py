"""Face detection with MediaPipe's short-range and full-range BlazeFace networks."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from fhgbench.detection.networks import FULL_RANGE_DETECTOR, SHORT_RANGE_DETECTOR, load_network
from fhgbench.imaging.crop import Crop, to_complex

MIN_LOGIT = -0.5  # a low threshold, because the mesh network verifies each box
DUPLICATE_DISTANCE = 0.45  # maximum distance between the centres of one face's boxes, relative to the box side
MIN_TILE_SIDE = 160  # pixels

_ANCHOR_GRIDS = {SHORT_RANGE_DETECTOR: ((16, 2), (8, 6)), FULL_RANGE_DETECTOR: ((48, 1),)}
"""For each output layer, the number of cells along a side and of anchors per cell."""


@dataclass(frozen=True)
class Box:
    """A square around a face, in pixels as x + iy. `side` is its top edge, which is parallel to the eye axis."""

    centre: complex
    side: complex

    def is_duplicate_of(self, other: "Box") -> bool:
        """Return whether the centres are close enough for both boxes to contain the same face."""
        return abs(self.centre - other.centre) < DUPLICATE_DISTANCE * max(abs(self.side), abs(other.side))


def find_faces(image: np.ndarray, zoom: int = 1) -> list[Box]:
    """Detect the faces in an image, down to about a twentieth of its longer side.

    Parameters
    ----------
    image : uint8 ndarray of shape (height, width, 3)
        RGB image.
    zoom : int, default=1
        Above 1, the short-range network runs too, and overlapping tiles are searched for faces that are
        `zoom` times smaller.

    Returns
    -------
    boxes : list of Box
        One box per face.
    """
    height, width = image.shape[:2]
    centre, side = complex(width - 1, height - 1) / 2, max(height, width)
    boxes = _detect_in_square(image, FULL_RANGE_DETECTOR, centre, side)
    if zoom > 1:
        boxes += find_near_faces(image)
    if zoom > 1 and side > MIN_TILE_SIDE:
        tile_side = max(side / zoom, MIN_TILE_SIDE)
        for x, y in product(_compute_tile_centres(width, tile_side), _compute_tile_centres(height, tile_side)):
            boxes += _detect_in_square(image, FULL_RANGE_DETECTOR, complex(x, y), tile_side)
    return remove_duplicate_boxes(boxes)


def find_near_faces(image: np.ndarray) -> list[Box]:
    """Detect the faces down to about an eighth of the image's longer side, in a third of the time of `find_faces`."""
    height, width = image.shape[:2]
    return _detect_in_square(image, SHORT_RANGE_DETECTOR, complex(width - 1, height - 1) / 2, max(height, width))


def remove_duplicate_boxes(boxes: list[Box]) -> list[Box]:
    """Return the boxes that are not duplicates of a previously selected box."""
    selected_boxes: list[Box] = []
    for box in boxes:
        if not any(map(box.is_duplicate_of, selected_boxes)):
            selected_boxes.append(box)
    return selected_boxes


def _compute_tile_centres(length: int, tile_side: float) -> np.ndarray:
    centre_range = max(length - tile_side, 0)
    tile_count = int(np.ceil(centre_range / (0.75 * tile_side))) + 1
    return length / 2 + np.linspace(-centre_range, centre_range, tile_count) / 2


@cache
def _compute_anchor_centres(network_name: str) -> np.ndarray:
    """Return the complex centres of a network's anchors, as fractions of the input side."""
    layer_centres = []
    for grid_side, anchors_per_cell in _ANCHOR_GRIDS[network_name]:
        cells = np.indices((grid_side, grid_side))[::-1].reshape(2, -1).T
        layer_centres.append((cells.repeat(anchors_per_cell, axis=0) + 0.5) / grid_side)
    return to_complex(np.vstack(layer_centres))


def _detect_in_square(image: np.ndarray, network_name: str, centre: complex, side: float) -> list[Box]:
    """Detect the faces in a square of the image by weighted non-maximum suppression, highest score first."""
    network = load_network(network_name)
    crop = Crop.from_centre(centre, side, network.side)
    offsets, logits = network(crop.extract_image(image, max_samples=2, replicate_border=False), input_minimum=-1)
    indices = np.flatnonzero(logits > MIN_LOGIT)
    indices = indices[np.argsort(-logits[indices, 0], kind="stable")]
    centres, sizes, left_eyes, right_eyes = to_complex(offsets[indices, :8].reshape(-1, 4, 2)).T
    centres = centres + _compute_anchor_centres(network_name)[indices] * network.side - (0.5 + 0.5j)
    scores = 1 / (1 + np.exp(-logits[indices, 0]))
    boxes = []
    while scores.any():
        best_index = scores.nonzero()[0][0]
        cluster_mask = np.abs(centres - centres[best_index]) <= DUPLICATE_DISTANCE * abs(sizes[best_index].real)
        weights = scores * cluster_mask / scores[cluster_mask].sum()
        top_edge = weights @ sizes.real * np.exp(1j * np.angle(weights @ (right_eyes - left_eyes)))
        boxes.append(Box(crop.origin + crop.step * (weights @ centres), crop.step * top_edge))
        scores[cluster_mask] = 0
    return boxes
