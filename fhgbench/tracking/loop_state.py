"""The state of the tracking loop between frames."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from fhgbench.data.camera_motion import CAMERA_ARRAY
from fhgbench.data.points import N_POINTS
from fhgbench.data.track import Track
from fhgbench.data.video import Frame
from fhgbench.tracking.camera import CameraTracker
from fhgbench.tracking.cuts import CutDetector, has_changed_patch, make_thumbnail
from fhgbench.tracking.face_loop import FaceFinder, FaceTracker
from fhgbench.tracking.face_order import sort_faces
from fhgbench.tracking.identities import group_tracklets
from fhgbench.tracking.tracklet import Tracklet, compute_face_distance

RECOVERY_SECONDS = 1.0  # after the start, a loss or a cut, missing faces are searched for more often for this duration
RETRY_SECONDS = 0.15  # interval between later searches, while no face is tracked
ABSENCE_SECONDS = 0.5  # interval between later searches, while fewer faces are tracked than before
MAX_SEARCH_DELAY = 3  # multiple of `search_seconds`, up to which an unchanged scene is not searched again
LARGE_FRAME_SIDE = 640  # pixels; a larger frame can show trackable faces that only an exhaustive search finds
MAX_BLANK_RANGE = 4  # grey levels; a frame with at most this intensity range is not searched
DUPLICATE_DISTANCE = 0.8  # IOD between two centres, up to which they are the same face
MIN_FRAME_FRACTION = 0.05  # a track under this fraction of the longest track's frames, and under 1 s, is dropped


class LoopState:
    """The tracklets, the camera and the search schedule of one video. `track_faces` describes the parameters."""

    def __init__(self, find_faces: FaceFinder, max_faces: int, search_seconds: float) -> None:
        self.find_faces, self.max_faces, self.search_seconds = find_faces, max_faces, search_seconds
        self.times: list[float] = []
        self.tracklets: list[Tracklet] = []
        self.camera = CameraTracker()
        self._active: list[Tracklet] = []
        self._cut_detector = CutDetector()
        self._thumbnail = self._search_thumbnail = np.empty((0, 0), np.uint8)
        self._shot = self._max_face_count = self._still_count = 0
        self._loss_time = self._search_time = self._exhaustive_time = -np.inf

    def process_frame(self, frame: Frame) -> None:
        """Extend the active tracklets by the next frame, and search it for faces if that is due."""
        previous_thumbnail, thumbnail = self._thumbnail, make_thumbnail(frame.luma)
        detectors = [self._cut_detector, *(tracklet.cut_detector for tracklet in self._active)]
        if previous_thumbnail.shape == thumbnail.shape:
            is_frame_cut, *head_cuts = (detector.detect_cut(previous_thumbnail, thumbnail) for detector in detectors)
        else:
            is_frame_cut, *head_cuts = [True] * len(detectors)
        self._thumbnail = thumbnail
        self._shot += is_frame_cut or any(head_cuts)
        self.camera.process_frame(frame, thumbnail, is_frame_cut)

        previous, self._active = self._active, []
        # After a cut, a tracker could continue on another person's face.
        interrupted = [tracklet for tracklet, is_cut in zip(previous, head_cuts, strict=True) if is_cut]
        self._continue_tracklets([tracklet for tracklet in previous if tracklet not in interrupted], frame)
        if is_frame_cut or len(self._active) < len(previous):
            self._loss_time = frame.time
        if self._is_search_due(frame.time):
            self._search_frame(frame)
        # A face that the detector misses, such as a profile, may still be trackable.
        if self._count_moving_faces() < self.max_faces:
            self._continue_tracklets([old for old in interrupted if self._is_distinct(old.face_tracker)], frame)

        for tracklet in previous:
            if tracklet not in self._active:
                tracklet.compute_descriptors()
        for tracklet in self._active:
            tracklet.record_frame(frame, self.camera.transform)
        self._max_face_count = max(self._max_face_count, len(self._active))
        self.camera.update_reference(frame, thumbnail, self._list_faces())
        self.times.append(frame.time)

    def build_tracks(self) -> list[Track]:
        """Return the result of `track_faces`, after the last frame."""
        return _build_tracks(group_tracklets(self.tracklets), np.array(self.times), self.camera.collect_transforms())

    def _list_faces(self) -> list[np.ndarray]:
        return [tracklet.face_tracker.latest_points for tracklet in self._active]

    def _count_moving_faces(self) -> int:
        return sum(not tracklet.is_still for tracklet in self._active)

    def _is_distinct(self, face_tracker: FaceTracker) -> bool:
        distances = (compute_face_distance(face_tracker.latest_points, points) for points in self._list_faces())
        return all(distance > DUPLICATE_DISTANCE for distance in distances)

    def _continue_tracklets(self, tracklets: Sequence[Tracklet], frame: Frame) -> None:
        for tracklet in tracklets:
            if tracklet.face_tracker.process_frame(frame) and self._is_distinct(tracklet.face_tracker):
                self._active.append(tracklet)

    def _is_search_due(self, time: float) -> bool:
        moving_count, is_recovering = self._count_moving_faces(), time - self._loss_time < RECOVERY_SECONDS
        previous_still_count, self._still_count = self._still_count, len(self._active) - moving_count
        if time == self._loss_time or self._still_count > previous_still_count:
            interval = 0.0
        elif not self._active:
            interval = 0.0 if is_recovering else RETRY_SECONDS
        elif len(self._active) < self._max_face_count:
            interval = min(RETRY_SECONDS if is_recovering else ABSENCE_SECONDS, self.search_seconds)
        else:
            interval = self.search_seconds
            if interval <= time - self._search_time < MAX_SEARCH_DELAY * interval and not self._has_scene_changed():
                return False
        return moving_count < self.max_faces and time - self._search_time >= interval

    def _has_scene_changed(self) -> bool:
        """Return whether a face may have appeared outside the tracked heads since the last search."""
        head_regions = [tracklet.cut_detector.region for tracklet in self._active]
        return has_changed_patch(self._search_thumbnail, self._thumbnail, head_regions)

    def _search_frame(self, frame: Frame) -> None:
        if np.ptp(self._thumbnail) <= MAX_BLANK_RANGE:
            return
        self._search_time, self._search_thumbnail = frame.time, self._thumbnail
        is_exhaustive = not self._count_moving_faces() and frame.time - self._exhaustive_time >= self.search_seconds
        has_new_faces = self._add_faces(frame, is_exhaustive)
        if frame.time == self._loss_time and max(frame.luma.shape) > LARGE_FRAME_SIDE:
            if has_new_faces or not is_exhaustive:
                self._add_faces(frame, is_exhaustive=True)
        elif is_exhaustive and not has_new_faces:
            self._exhaustive_time = frame.time

    def _add_faces(self, frame: Frame, is_exhaustive: bool) -> bool:
        """Start a tracklet for each untracked face, and return whether there was one."""
        previous_count = len(self._active)
        for face_tracker in self.find_faces(frame, self._list_faces(), is_exhaustive):
            if self._count_moving_faces() < self.max_faces and self._is_distinct(face_tracker):
                self._active.append(Tracklet(face_tracker, len(self.times), frame.time, self._shot))
                self.tracklets.append(self._active[-1])
        return len(self._active) > previous_count


def _build_tracks(
    people: Sequence[Sequence[Tracklet]], times: np.ndarray, camera_transforms: np.ndarray | None
) -> list[Track]:
    if not people:
        return [Track(np.full((len(times), N_POINTS, 2), np.nan), times)]
    frame_counts = np.array([sum(tracklet.stop - tracklet.start for tracklet in person) for person in people])
    frames_per_second = 1 / np.median(np.diff(times)) if len(times) > 1 else 1
    is_selected = frame_counts >= min(MIN_FRAME_FRACTION * frame_counts.max(), frames_per_second)
    shared_arrays = {} if camera_transforms is None else {CAMERA_ARRAY: camera_transforms}
    tracks = [_build_track(person, times, shared_arrays) for person in compress(people, is_selected)]
    return [replace(track, face=face) for face, track in enumerate(sort_faces(tracks))]


def _build_track(tracklets: Sequence[Tracklet], times: np.ndarray, shared_arrays: dict[str, np.ndarray]) -> Track:
    arrays: dict[str, np.ndarray] = {}
    for tracklet in tracklets:
        for name, rows in tracklet.face_tracker.collect_arrays().items():
            if name not in arrays:
                arrays[name] = np.full((len(times), *rows.shape[1:]), np.nan, rows.dtype)
            # A tracker that ended as a duplicate has a further row.
            arrays[name][tracklet.start : tracklet.stop] = rows[: tracklet.stop - tracklet.start]
    return Track(arrays.pop("points"), times, arrays=arrays | shared_arrays)
