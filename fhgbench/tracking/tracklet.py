"""One face from its detection until it is lost or a cut occurs."""

import numpy as np

from fhgbench.data.points import compute_iod
from fhgbench.data.video import Frame
from fhgbench.imaging.crop import to_complex
from fhgbench.tracking.appearance import compute_descriptor, extract_head_image
from fhgbench.tracking.camera import Similarity
from fhgbench.tracking.cuts import CutDetector
from fhgbench.tracking.face_loop import FaceTracker
from fhgbench.tracking.face_order import MOTION_INTERVAL, STILL_DISPLACEMENT

MAX_SAMPLES = 12  # head images, evenly spaced over the tracklet
STILL_SECONDS = 1.0  # a face that has never moved counts as still after this duration


class Tracklet:
    """A face tracker with samples of the face's appearance. It covers the frames from `start` to before `stop`.

    `shot` is the number of cuts before it.
    """

    def __init__(self, face_tracker: FaceTracker, start: int, start_time: float, shot: int) -> None:
        self.face_tracker, self.shot = face_tracker, shot
        self.start = self.stop = start
        self.start_time = self.end_time = start_time
        self.first_points = face_tracker.latest_points.copy()
        self.cut_detector = CutDetector()
        self._has_moved = False
        self._scene_points: np.ndarray | None = None
        self._check_time, self._check_count, self._sample_stride = -np.inf, 0, 1
        self._head_images: list[np.ndarray] = []
        self._descriptors: np.ndarray | None = None

    @property
    def is_still(self) -> bool:
        """Whether the face has not moved relative to the scene, like a poster."""
        return not self._has_moved and self.end_time - self.start_time >= STILL_SECONDS

    def record_frame(self, frame: Frame, camera_transform: Similarity) -> None:
        """Extend the tracklet by the frame that its tracker has just processed."""
        self.stop, self.end_time = self.stop + 1, frame.time
        if frame.time - self._check_time < MOTION_INTERVAL:
            return
        points = self.face_tracker.latest_points
        self.cut_detector.select_head(points, max(frame.luma.shape))
        if not self._has_moved:
            factor, shift = camera_transform
            previous_points, self._scene_points = self._scene_points, factor * to_complex(points) + shift
            if previous_points is not None:
                displacement = np.abs(self._scene_points - previous_points).mean() / abs(factor)
                self._has_moved = displacement > 2 * STILL_DISPLACEMENT * compute_iod(points)
        if self._check_count % self._sample_stride == 0:
            self._head_images.append(extract_head_image(frame.lazy_image, points))
            if len(self._head_images) > MAX_SAMPLES:
                self._head_images, self._sample_stride = self._head_images[::2], 2 * self._sample_stride
        self._check_time, self._check_count = frame.time, self._check_count + 1

    def compute_descriptors(self) -> np.ndarray:
        """Return the descriptors (n_samples, n_features) of a finished tracklet, and release its images."""
        if self._descriptors is None:
            self._descriptors = np.array(list(map(compute_descriptor, self._head_images)), np.float16)
            self._head_images.clear()
        return self._descriptors


def compute_face_distance(points: np.ndarray, other_points: np.ndarray) -> float:
    """Return the distance between the centres of two faces (17, 2), in the larger IOD."""
    iod = max(compute_iod(points), compute_iod(other_points))
    return float(np.linalg.norm((points - other_points).mean(axis=0)) / iod)
