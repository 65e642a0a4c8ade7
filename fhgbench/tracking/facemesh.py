"""The default tracker: Face Mesh on key frames, and optical flow between them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from fhgbench.data.track import Track
from fhgbench.data.video import Frame
from fhgbench.errors import check_count, check_positive
from fhgbench.tracking.face_loop import track_faces


@dataclass(frozen=True, kw_only=True)
class FaceMeshTracker:
    """The default tracker. It runs the mesh network on a frame only if one of four thresholds is exceeded.

    Parameters
    ----------
    max_motion : float, default=0.25
        Mean displacement of the points since the last key frame, in IOD.
    max_change : float, default=0.042
        Mean length of the points' paths relative to that displacement, in IOD.
    max_residual : float, default=0.6
        Optical flow residual of any point, relative to the face's contrast.
    max_seconds : float, default=0.4
        Time since the last key frame. 0 runs the network on every frame.
    max_eye_change : float, default=0.027
        Fraction of the eye's appearance that its recent samples do not explain, above which the eye network runs.
    max_faces : int, default=8
        Maximum number of simultaneously tracked faces.
    search_seconds : float, default=2.0
        Interval between searches for additional faces. It triples while nothing but the tracked heads changes.
    """

    max_motion: float = 0.25
    max_change: float = 0.042
    max_residual: float = 0.6
    max_seconds: float = 0.4
    max_eye_change: float = 0.027
    max_faces: int = 8
    search_seconds: float = 2.0

    def __post_init__(self) -> None:
        check_count("max_faces", self.max_faces)
        for name in ("max_motion", "max_change", "max_residual", "max_eye_change", "search_seconds"):
            check_positive(name, getattr(self, name))

    def track(self, frames: Iterable[Frame]) -> list[Track]:
        """Return one track per person, in order of first appearance."""
        from fhgbench.tracking.mesh_flow import find_new_faces  # imports OpenCV, which tables do not need

        return track_faces(frames, partial(find_new_faces, self), self.max_faces, self.search_seconds)
