"""Detection of cuts, as abrupt changes between the thumbnails of consecutive frames."""

from collections.abc import Sequence

import cv2
import numpy as np

from fhgbench.data.points import compute_iod

THUMBNAIL_SIDE = 80  # pixels, of the longer side
HEAD_RADIUS = 1.5  # IOD
MIN_HEAD_CHANGE = 0.3  # mean absolute difference, relative to the region's standard deviation
MIN_FRAME_CHANGE = 0.15
MIN_CONTRAST = 8.0  # grey levels; the lower bound of that standard deviation
SPIKE_RATIO = 2.5  # of a cut's difference to the recent maximum
MIN_PATCH_CHANGE = 10  # grey levels, in each of 2 × 2 pixels, which is half the side of the smallest detectable face
DECAY = 0.8  # of that maximum per frame. Repeated frames must not make the following motion look abrupt.


def make_thumbnail(luma: np.ndarray) -> np.ndarray:
    """Downscale a greyscale image to `THUMBNAIL_SIDE`, at a cost that does not depend on its size."""
    width, height = (max(round(THUMBNAIL_SIDE * side / max(luma.shape)), 2) for side in luma.shape[::-1])
    samples = cv2.resize(luma, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(samples, (width, height), interpolation=cv2.INTER_AREA)


def has_changed_patch(
    previous_thumbnail: np.ndarray, thumbnail: np.ndarray, ignored_regions: Sequence[tuple[slice, slice]]
) -> bool:
    """Return whether two thumbnails differ outside `ignored_regions`, other than along an edge that moved slightly."""
    if previous_thumbnail.shape != thumbnail.shape:
        return True
    differences = cv2.absdiff(previous_thumbnail, thumbnail)
    for region in ignored_regions:
        differences[region] = 0
    return bool(cv2.erode(differences, np.ones((2, 2), np.uint8)).max() >= MIN_PATCH_CHANGE)


class CutDetector:
    """Detects abrupt changes in a region: the whole frame, or the head that `select_head` was last given."""

    def __init__(self) -> None:
        self.region: tuple[slice, slice] = np.s_[:, :]
        self._min_change = MIN_FRAME_CHANGE
        self._recent_difference = 0.0

    def select_head(self, points: np.ndarray, frame_side: int) -> None:
        """Restrict the region to the head with the `points` (17, 2), in a frame whose longer side is `frame_side`."""
        scale = THUMBNAIL_SIDE / frame_side
        radius = max(HEAD_RADIUS * scale * float(compute_iod(points)), 2)
        x, y = (scale * points.mean(axis=0)).tolist()
        left, right, top, bottom = (max(round(bound), 0) for bound in (x - radius, x + radius, y - radius, y + radius))
        self.region, self._min_change = np.s_[top:bottom, left:right], MIN_HEAD_CHANGE

    def detect_cut(self, previous_thumbnail: np.ndarray, thumbnail: np.ndarray) -> bool:
        """Return whether the region changed abruptly. It must be called for every frame."""
        region = thumbnail[self.region]
        if not region.size:
            return False
        difference = cv2.norm(previous_thumbnail[self.region], region, cv2.NORM_L1) / region.size
        is_spike = difference > max(SPIKE_RATIO * self._recent_difference, self._min_change * MIN_CONTRAST)
        self._recent_difference = max(difference, DECAY * self._recent_difference)
        return is_spike and difference > self._min_change * cv2.meanStdDev(region)[1].item()
