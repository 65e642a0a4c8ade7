"""Estimation of the camera's motion from the background, as a similarity transform per frame.

A linear test on thumbnails skips the frames of a static camera. In other frames, corners are tracked from a reference
frame, and their motion is accepted only if it explains the background's pixels better than no motion does.
"""

import math
from array import array
from collections import deque
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from fhgbench.data.points import compute_iod
from fhgbench.data.video import Frame
from fhgbench.imaging.crop import to_complex, to_points

FLOW_IMAGE_SIDE = 340  # pixels; frames are downscaled by an integer factor to at most this size
REFERENCE_SECONDS = 2.0  # maximum age of the reference frame
MOVING_SECONDS = 0.5  # after a confirmed motion, estimates are accepted unless the pixels contradict them
TEST_SECONDS = 0.09  # interval between the tests on thumbnails
HISTORY_LENGTH = 12  # frames that are estimated again once a motion is confirmed, to recover its onset
MAX_DIFFERENCE = 3.0  # grey levels; larger differences are clipped, so that a few pixels cannot dominate
MIN_CHANGES = np.array([0.012, 1.5])  # mean squared difference that a small motion explains, and in total
CHANGE_GROWTH = 1.6  # after a change that was no motion, the next must be this much larger
MIN_DISPLACEMENT = 0.3  # pixels of the flow image, at its corners
MAX_DISPLACEMENT = 0.06  # fraction of the image's side, above which the reference frame is replaced
MAX_CORNERS, MIN_INLIERS = 60, 8
MIN_CORNER_STRENGTH = 1e-4  # the smaller eigenvalue, in the units of OpenCV; noise is below it
INLIER_DISTANCE = 0.7  # pixels of the flow image
VOTE_GRID = (6, 6)
VOTE_SMOOTHING = 2.0  # pixels, at half the size of the flow image
VOTE_RATIO = 0.7  # a cell votes for the hypothesis whose error is below this fraction of the other's
MIN_VOTE_ERROR = 0.04  # grey levels, added to both errors
MIN_VOTE_FRACTION = 0.4  # of the background's cells
MIN_VOTES, MIN_VOTE_SPAN = 4, 3  # cells, and the distance in columns between the outermost ones
MIN_UNANIMOUS_VOTES = 27  # cells of the whole frame, with which a plain background needs fewer votes

# Polygons in IOD from the mean of the 17 points.
_FACE_OUTLINE = np.array([(-1.2, -1.5), (1.2, -1.5), (1.2, 1.7), (-1.2, 1.7)])
_PERSON_OUTLINE = np.array([(-2.2, -3), (2.2, -3), (2.2, 1), (4.5, 2.5), (6, 99), (-6, 99), (-4.5, 2.5), (-2.2, 1)])

Similarity = tuple[complex, complex]
"""(factor, shift) of z → factor × z + shift."""
_IDENTITY: Similarity = (1 + 0j, 0j)


class CameraTracker:
    """The camera's motion in consecutive frames. `transform` maps the latest frame to scene coordinates."""

    def __init__(self) -> None:
        self.transform = self._reference_transform = _IDENTITY
        self._reference: _Reference | None = None
        self._motion = _IDENTITY  # from the reference to the latest frame
        self._moving_time = self._test_time = -np.inf
        self._min_changes = MIN_CHANGES
        self._history: deque[np.ndarray] = deque(maxlen=HISTORY_LENGTH)  # luma of the frames since the reference
        self._rows = array("d")

    def collect_transforms(self) -> np.ndarray | None:
        """Return `CAMERA_ARRAY` (n_frames, 4), or None if the camera never moved."""
        return np.reshape(self._rows, (-1, 4)) if np.isfinite(self._moving_time) else None

    def process_frame(self, frame: Frame, thumbnail: np.ndarray, is_cut: bool) -> None:
        """Estimate `transform` for the next frame. `update_reference` must follow."""
        if self._reference is not None and self._reference.luma.shape != frame.luma.shape:
            self._reference = None
        if self._reference is not None:
            is_moving = frame.time - self._moving_time < MOVING_SECONDS
            if is_moving or is_cut:
                self._estimate_transform(self._reference, frame, is_moving, is_cut)
            elif frame.time - self._test_time >= TEST_SECONDS:
                self._test_time, changes = frame.time, self._reference.measure_changes(thumbnail)
                if (changes > self._min_changes).any():
                    self._min_changes = np.maximum(self._min_changes, CHANGE_GROWTH * changes)
                    self._estimate_transform(self._reference, frame, is_moving, is_cut)
            self._history.append(frame.luma)
        self._rows.extend(_to_row(self.transform))

    def _estimate_transform(self, reference: "_Reference", frame: Frame, is_moving: bool, is_cut: bool) -> None:
        motion, is_confirmed = reference.estimate_motion(frame.luma, self._motion, is_moving and not is_cut)
        if motion is None:
            if is_cut or is_moving or self._motion is not _IDENTITY:
                self._reference = None
            return
        self._motion, self.transform = motion, self._compose_transform(motion)
        if is_confirmed:
            self._moving_time, self._min_changes = frame.time, MIN_CHANGES
            for age, luma in enumerate(() if is_moving else reversed(self._history)):
                if (motion := reference.estimate_motion(luma, motion, is_moving=True)[0]) is None:
                    break
                end = len(self._rows) - 4 * age
                self._rows[end - 4 : end] = array("d", _to_row(self._compose_transform(motion)))

    def _compose_transform(self, motion: Similarity) -> Similarity:
        factor, shift = self._reference_transform
        return factor / motion[0], shift - factor * motion[1] / motion[0]

    def update_reference(self, frame: Frame, thumbnail: np.ndarray, faces: Sequence[np.ndarray]) -> None:
        """Make the latest frame the reference if that is outdated. `faces` are its points, each of shape (17, 2)."""
        reference = self._reference
        if (
            reference is None
            or len(faces) != len(reference.faces)
            or frame.time - reference.time > REFERENCE_SECONDS
            or reference.compute_displacement(self._motion) > MAX_DISPLACEMENT * max(frame.luma.shape)
        ):
            self._reference = _Reference(frame, thumbnail, faces)
            self._reference_transform, self._motion = self.transform, _IDENTITY
            self._min_changes = np.maximum(self._min_changes * (0, 0.5), MIN_CHANGES)
            self._history.clear()


def _to_row(transform: Similarity) -> tuple[float, ...]:
    factor, shift = transform
    return factor.real, factor.imag, shift.real, shift.imag


class _Reference:
    """A frame to which later frames are compared. Motions map its pixels to theirs."""

    def __init__(self, frame: Frame, thumbnail: np.ndarray, faces: Sequence[np.ndarray]) -> None:
        self.time, self.luma, self.faces = frame.time, frame.luma.copy(), [points.copy() for points in faces]
        self.scale = min(math.ceil(max(self.luma.shape) / FLOW_IMAGE_SIDE), *self.luma.shape)

        self._indices = np.flatnonzero(self._draw_mask(thumbnail.shape, _PERSON_OUTLINE))
        self._values = thumbnail.take(self._indices).astype(np.float32)
        y, x = np.divmod(self._indices, thumbnail.shape[1])
        smoothed = cv2.blur(thumbnail.astype(np.float32), (3, 3))
        dx, dy = (cv2.Sobel(smoothed, -1, *order).take(self._indices) for order in ((1, 0), (0, 1)))
        dx, dy = np.array([dx, dy]) / np.hypot(np.hypot(dx, dy), 4 * MAX_DIFFERENCE)  # saturated like the differences
        # The first two vectors absorb a change of exposure. The others are translation, zoom and rotation.
        vectors = np.array([np.ones(len(x)), self._values, dx, dy, x * dx + y * dy, x * dy - y * dx])
        whitening = np.linalg.inv(np.linalg.cholesky(vectors @ vectors.T + np.eye(len(vectors))))
        self._basis = (whitening @ vectors).astype(np.float32)

    def measure_changes(self, thumbnail: np.ndarray) -> np.ndarray:
        """Return the background's mean squared difference from the reference: by a small motion, and in total."""
        differences = thumbnail.take(self._indices) - self._values
        np.maximum(np.minimum(differences, MAX_DIFFERENCE, out=differences), -MAX_DIFFERENCE, out=differences)
        offset, gain, *coefficients = (self._basis @ differences).tolist()
        errors = sum(value**2 for value in coefficients), float(differences @ differences) - offset**2 - gain**2
        return np.divide(errors, max(len(differences), 1))

    def compute_displacement(self, motion: Similarity) -> float:
        """Return the largest displacement of the frame's corners, in pixels."""
        if motion is _IDENTITY:
            return 0.0
        height, width = self.luma.shape
        return max(abs((motion[0] - 1) * corner + motion[1]) for corner in (0, width, 1j * height, width + 1j * height))

    def estimate_motion(
        self, luma: np.ndarray, initial_motion: Similarity, is_moving: bool
    ) -> tuple[Similarity | None, bool]:
        """Return the motion to the frame `luma` (None if it is unknown), and whether the background confirms it."""
        image = self._downscale_luma(luma)
        # On a plain background, the hair and the shoulders give a candidate, which faint shading can then confirm.
        for corners in self._corner_sets:
            matrix = self._fit_flow(image, corners, initial_motion)
            if matrix is None:
                continue
            factor, shift = complex(*matrix[:, 0]), complex(*matrix[:, 2])
            motion = factor, self.scale * shift + (1 - factor) * (1 + 1j) * (self.scale - 1) / 2
            if self.compute_displacement(motion) < MIN_DISPLACEMENT * self.scale:
                return motion if is_moving else _IDENTITY, False
            is_confirmed, is_contradicted = self._test_motion(image, matrix)
            if is_confirmed or (is_moving and not is_contradicted):
                return motion, is_confirmed
        return None, False

    @cached_property
    def _image(self) -> np.ndarray:
        return self._downscale_luma(self.luma)

    @cached_property
    def _corner_sets(self) -> list[np.ndarray]:
        """The corners (n, 2) in the background, and those anywhere outside the faces."""
        mask = self._draw_mask(self._image.shape, _FACE_OUTLINE)
        corners, strengths = cv2.goodFeaturesToTrackWithQuality(
            self._image, 0, 0.002, max(mask.shape) / 25, mask, blockSize=5
        )
        if corners is None:
            return []
        corners = corners[strengths.ravel() > MIN_CORNER_STRENGTH, 0]
        x, y = corners.astype(int).T
        return [corners[self._draw_mask(mask.shape, _PERSON_OUTLINE)[y, x] > 0][:MAX_CORNERS], corners[:MAX_CORNERS]]

    def _downscale_luma(self, luma: np.ndarray) -> np.ndarray:
        height, width = (side // self.scale for side in luma.shape)
        cropped = luma[: height * self.scale, : width * self.scale]
        return cv2.resize(cropped, (width, height), interpolation=cv2.INTER_AREA)

    def _draw_mask(self, shape: tuple[int, ...], outline: np.ndarray) -> np.ndarray:
        """Return a uint8 mask of `shape`, which is 0 inside the `outline` around each face."""
        mask = np.ones(shape, np.uint8)
        for points in self.faces:
            polygon = (points.mean(axis=0) + compute_iod(points) * outline) * shape[1] / self.luma.shape[1]
            cv2.fillPoly(mask, [polygon.round().astype(np.int32)], (0,))
        return mask

    def _fit_flow(self, image: np.ndarray, corners: np.ndarray, initial_motion: Similarity) -> np.ndarray | None:
        """Return the similarity matrix (2, 3) that most `corners` follow into `image`, or None."""
        if len(corners) < MIN_INLIERS:
            return None
        initial = to_points(initial_motion[0] * to_complex(corners) + initial_motion[1] / self.scale).astype(np.float32)
        positions, status, _ = cv2.calcOpticalFlowPyrLK(
            self._image, image, corners, initial, winSize=(13, 13), maxLevel=3, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        is_tracked = status[:, 0] > 0
        if is_tracked.sum() < MIN_INLIERS:
            return None
        matrix, inliers = cv2.estimateAffinePartial2D(
            corners[is_tracked], positions[is_tracked], ransacReprojThreshold=INLIER_DISTANCE, maxIters=200
        )
        return matrix if matrix is not None and inliers.sum() >= max(MIN_INLIERS, len(corners) / 4) else None

    def _test_motion(self, image: np.ndarray, matrix: np.ndarray) -> tuple[bool, bool]:
        """Return whether a grid of cells confirms the motion `matrix`, and whether it contradicts it."""
        reference, current = (
            cv2.GaussianBlur(cv2.pyrDown(pixels.astype(np.float32)), (0, 0), VOTE_SMOOTHING)
            for pixels in (self._image, image)
        )
        size, flags = reference.shape[::-1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        aligned = cv2.warpAffine(current, matrix * (1, 1, 0.5), size, flags=flags, borderValue=(np.nan,))
        is_valid = np.isfinite(aligned)
        # The median difference is a change of exposure.
        differences = [np.where(is_valid, pixels - reference, 0) for pixels in (aligned, current)]
        differences = [np.abs(values - np.median(values[::3, ::3])) * is_valid for values in differences]

        def count_votes(mask: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
            moving, static = (
                cv2.resize(values * mask, VOTE_GRID, interpolation=cv2.INTER_AREA) + MIN_VOTE_ERROR
                for values in differences
            )
            return moving < VOTE_RATIO * static, static < VOTE_RATIO * moving

        moving_count, static_count = (int(votes.sum()) for votes in count_votes(1))
        background_mask = self._draw_mask(reference.shape, _PERSON_OUTLINE)
        is_background = cv2.resize(background_mask.astype(np.float32), VOTE_GRID, interpolation=cv2.INTER_AREA) > 0.5
        columns = (count_votes(background_mask)[0] & is_background).nonzero()[1]
        # A passer-by, a shoulder or a shadow moves only a few cells, or adjacent columns.
        min_count = max(MIN_VOTES, 2 * static_count, MIN_VOTE_FRACTION * is_background.sum())
        if moving_count >= MIN_UNANIMOUS_VOTES and static_count <= 1:
            min_count = MIN_VOTES - 1
        is_confirmed = len(columns) >= min_count and np.ptp(columns) >= MIN_VOTE_SPAN
        return bool(is_confirmed), static_count >= max(MIN_VOTES, moving_count)
