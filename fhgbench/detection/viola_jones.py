"""Face detection with the Viola-Jones cascade, and conversion of depth maps to greyscale (section 3.2.1)."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from fhgbench.imaging.crop import Crop

CASCADE_FILE = "haarcascade_frontalface_alt2.xml"
SCALE_STEP = 1.15
SEARCHES = ((90, 0), (90, 20), (90, -20), (240, 0), (600, 0))
"""The resampled image's shorter side in pixels, and its rotation in degrees. The minimum face size is 20 pixels."""

MILLIMETRES_PER_LEVEL = 0.5

GAMMA = 0.4  # without gamma correction, the cascade misses more dark faces on light backgrounds


@cache
def _load_cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(cv2.__file__).with_name("data") / CASCADE_FILE))


def find_faces(grey: np.ndarray, gamma: float = GAMMA) -> list[tuple[complex, complex]]:
    """Detect faces, stopping at the first of `SEARCHES` that has a detection.

    Parameters
    ----------
    grey : uint8 ndarray of shape (height, width)
        Greyscale image.
    gamma : float, default=0.4
        Exponent of the gamma correction before the cascade; 1 is no correction.

    Returns
    -------
    boxes : list of (complex, complex)
        Each face's centre and top edge in pixels, as x + iy, largest first.
    """
    height, width = grey.shape
    gamma_table = (255 * (np.arange(256) / 255) ** gamma).astype(np.uint8)
    for shorter_side, degrees in SEARCHES:
        scale = max(min(height, width) / shorter_side, 1)
        size = round(width / scale), round(height / scale)
        step = scale * np.exp(1j * np.radians(degrees))
        crop = Crop(step, (complex(width - 1, height - 1) - step * complex(size[0] - 1, size[1] - 1)) / 2, size)
        resampled_image = cv2.LUT(crop.extract_image(grey, max_samples=4), gamma_table)
        boxes, votes = _load_cascade().detectMultiScale2(resampled_image, SCALE_STEP, minNeighbors=2)
        if len(boxes):
            # A box with far fewer votes than the maximum is usually a false positive.
            accepted_boxes = [box for box, count in zip(boxes, votes, strict=True) if 3 * count >= max(votes)]
            accepted_boxes.sort(key=lambda box: (-box[2], box[0], box[1]))
            return [
                (crop.origin + step * complex(x + (box_width - 1) / 2, y + (box_height - 1) / 2), step * box_width)
                for x, y, box_width, box_height in accepted_boxes
            ]
    return []


def convert_depth_to_greyscale(depth: np.ndarray) -> np.ndarray:
    """Convert depth in millimetres to uint8, brightest at the nearest surface.

    Missing values are filled from their nearest neighbour, and a median filter removes spikes.
    """
    is_missing = np.isnan(depth)
    if is_missing.all():
        return np.zeros(depth.shape, np.uint8)
    nearest_indices = distance_transform_edt(is_missing, return_distances=False, return_indices=True)
    filtered_depth = cv2.medianBlur(depth[tuple(nearest_indices)].astype(np.float32), 5)
    min_depth = np.quantile(filtered_depth[~is_missing], 0.001)
    return (245 - (filtered_depth - min_depth) / MILLIMETRES_PER_LEVEL).clip(0, 255).round().astype(np.uint8)
