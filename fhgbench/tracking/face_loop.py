"""The loop common to all trackers: detect faces, track each until a loss or a cut, and group the results by person."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np

from fhgbench.data.track import Track
from fhgbench.data.video import Frame


class Tracker(Protocol):
    """A landmark tracker for videos."""

    def track(self, frames: Iterable[Frame]) -> list[Track]:
        """Return one track per face, each with a row for every frame. Without a face, return one track of NaN rows."""


class FaceTracker(Protocol):
    """The tracking state of one face, from its detection until it is lost."""

    @property
    def latest_points(self) -> np.ndarray:
        """The points (17, 2) in the most recent frame."""

    def collect_arrays(self) -> dict[str, np.ndarray]:
        """Return "points" (n_frames, 17, 2) and any additional arrays, with a row for each tracked frame."""

    def process_frame(self, frame: Frame) -> bool:
        """Append the row of the next frame and return True, or return False if the face is lost."""


FaceFinder = Callable[[Frame, Sequence[np.ndarray], bool], Sequence[FaceTracker]]
"""A function that returns a new `FaceTracker` for each face in a frame, largest first.

Its other arguments are the points of the currently tracked faces, which it may skip, and whether to run
a slower, exhaustive search if it finds no face otherwise.
"""


def track_faces(frames: Iterable[Frame], find_faces: FaceFinder, max_faces: int, search_seconds: float) -> list[Track]:
    """Track every face of a video.

    Parameters
    ----------
    frames : iterable of Frame
        Frames with increasing times.
    find_faces : FaceFinder
        Detects faces and initialises their trackers.
    max_faces : int
        Maximum number of simultaneously tracked faces, excluding still ones.
    search_seconds : float
        Interval between searches for additional faces, and between exhaustive searches.

    Returns
    -------
    tracks : list of Track
        One per person, in the order of `sort_faces`. If the camera moved, they have the array `CAMERA_ARRAY`.
    """
    from fhgbench.tracking.loop_state import LoopState  # imports OpenCV, which tables do not need

    state = LoopState(find_faces, max_faces, search_seconds)
    for frame in frames:
        state.process_frame(frame)
    return state.build_tracks()
