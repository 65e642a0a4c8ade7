"""The landmarks of one face over time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fhgbench.data.points import N_POINTS
from fhgbench.data.validation import to_numeric_array
from fhgbench.errors import InputError, check_count, check_type

MAX_BRIDGED_GAP = 0.5  # seconds
TIME_TOLERANCE = 1e-3  # seconds; tables round their timestamps to milliseconds

# The keys of `Track.arrays` that describe head movement in a track without landmarks.
ROTATION_KEYS = ("pose_Rx", "pose_Ry", "pose_Rz")  # OpenFace's, in radians
TRANSLATION_KEYS = ("pose_Tx", "pose_Ty", "pose_Tz")  # OpenFace's, in millimetres
KEYPOINT_KEY = "keypoint"  # (n_frames, 3): x and y in pixels, and the confidence from 0 to 1


@dataclass(frozen=True, eq=False)
class Track:
    """The landmarks of one face over time. Indexing with a slice, mask or index array selects frames.

    Parameters
    ----------
    points : array-like of shape (n_frames, 17, 2)
        Landmarks (x, y) in pixels. A frame without a face is a row of NaN.
    times : array-like of shape (n_frames,)
        Strictly increasing timestamps in seconds.
    face : int, default=0
        Index of the face in the recording.
    arrays : mapping of str to ndarray, optional
        Additional values of shape (n_frames, n_columns), such as pose or action units.
    presence : array-like of shape (n_frames,), optional
        Whether each frame has a face, for a track without landmarks, whose `points` are all NaN. By default, a frame
        has a face if its points are finite.

    Examples
    --------
    >>> import numpy as np
    >>> from fhgbench import Track
    >>> points = np.zeros((4, 17, 2))
    >>> points[2] = np.nan
    >>> track = Track(points, times=[0.0, 0.1, 0.2, 0.3])
    >>> track.face_mask.tolist()
    [True, True, False, True]
    >>> len(track.resample_frames(20))
    7
    """

    points: np.ndarray
    times: np.ndarray
    face: int = 0
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    presence: np.ndarray | None = None

    def __post_init__(self) -> None:
        check_count("Track.face", self.face, minimum=0)
        check_type("Track.arrays", self.arrays, Mapping, "a mapping from name to array")
        object.__setattr__(self, "face", int(self.face))
        object.__setattr__(self, "points", to_numeric_array("Track.points", self.points))
        object.__setattr__(self, "times", to_numeric_array("Track.times", self.times))
        if self.times.ndim != 1:
            raise InputError(f"Track.times must have shape (n_frames,), got {self.times.shape}.")
        expected_shape = len(self.times), N_POINTS, 2
        if self.points.shape != expected_shape:
            raise InputError(
                f"Track.points must have shape {expected_shape} for {len(self.times)} times, got {self.points.shape}."
            )
        if self.presence is not None:
            object.__setattr__(self, "presence", np.asarray(self.presence, bool))
            if self.presence.shape != self.times.shape:
                raise InputError(f"Track.presence must have shape {self.times.shape}, got {self.presence.shape}.")
        is_increasing = np.diff(self.times) > 0
        if not is_increasing.all():
            index = is_increasing.argmin()
            raise InputError(
                f"Track.times must be strictly increasing, got {self.times[index]:g} s at index {index} "
                f"followed by {self.times[index + 1]:g} s."
            )

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, selection: np.ndarray | slice) -> "Track":
        arrays = {name: values[selection] for name, values in self.arrays.items()}
        presence = None if self.presence is None else self.presence[selection]
        return Track(self.points[selection], self.times[selection], self.face, arrays, presence)

    @property
    def has_points(self) -> bool:
        """Whether frames with a face have landmarks. False for a track of only `arrays`, such as head pose."""
        return self.presence is None

    def check_points(self, name: str, consumer: str) -> None:
        """Raise `InputError` if this track, described by `name`, lacks the landmarks that `consumer` requires."""
        if not self.has_points:
            raise InputError(
                f"{name} has no landmarks (x_0, y_0, ...), which {consumer} requires. Export them too (OpenFace: "
                "-2Dfp), or classify its other columns with features=columns."
            )

    @property
    def face_mask(self) -> np.ndarray:
        """Whether each frame has a face."""
        return np.isfinite(self.points).all(axis=(1, 2)) if self.presence is None else self.presence

    @cached_property
    def frame_interval(self) -> float:
        """The median time between consecutive frames in seconds, or 0 for a single frame."""
        return float(np.median(np.diff(self.times))) if len(self) > 1 else 0.0

    @property
    def time_span(self) -> tuple[float, float]:
        """The start of the first frame and the end of the last frame, in seconds."""
        return float(self.times[0]), float(self.times[-1] + self.frame_interval)

    @property
    def max_bridged_step(self) -> float:
        """The longest interval between two frames with a face that is interpolated, in seconds."""
        return max(MAX_BRIDGED_GAP, 1.5 * self.frame_interval) + TIME_TOLERANCE

    def slice_time(self, start: float | None, end: float | None) -> "Track":
        """Return the frames from `start` to `end` seconds, inclusive. None leaves that side unbounded."""
        start_index = 0 if start is None else np.searchsorted(self.times, start - TIME_TOLERANCE)
        stop_index = len(self) if end is None else np.searchsorted(self.times, end + TIME_TOLERANCE)
        return self if stop_index - start_index == len(self) else self[start_index:stop_index]

    def resample_frames(self, rate: float) -> "Track":
        """Interpolate the frames that have a face to `rate` frames per second.

        Gaps of up to `max_bridged_step` are interpolated. The result has no frames inside longer gaps.
        """
        face_mask = self.face_mask
        face_track = self if len(self) > 1 and face_mask.all() else self[face_mask]
        if len(face_track) < 2:
            return face_track
        gap_indices = np.flatnonzero(np.diff(face_track.times) > self.max_bridged_step) + 1
        segment_times = []
        for segment in np.split(face_track.times, gap_indices):
            frame_count = int((segment[-1] - segment[0] + TIME_TOLERANCE) * rate) + 1
            segment_times.append(segment[0] + np.arange(frame_count) / rate)
        times = np.concatenate(segment_times)
        indices = np.interp(times, face_track.times, np.arange(len(face_track)))
        arrays = {name: interpolate_rows(values, indices) for name, values in face_track.arrays.items()}
        presence = None if self.has_points else np.ones(len(times), bool)
        return Track(interpolate_rows(face_track.points, indices), times, self.face, arrays, presence)


def interpolate_rows(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Interpolate the rows of `values` linearly at fractional `indices` from 0 to ``len(values) - 1``."""
    lower_indices = indices.astype(int)
    upper_indices = np.minimum(lower_indices + 1, len(values) - 1)
    broadcast_shape = (-1,) + (1,) * (values.ndim - 1)
    fractions = (indices - lower_indices).reshape(broadcast_shape)
    return values[lower_indices] + fractions * (values[upper_indices] - values[lower_indices])
