"""The numbering of a video's faces, and the selection of its main face."""

from collections.abc import Sequence

import numpy as np

from fhgbench.data.camera_motion import remove_camera_motion
from fhgbench.data.points import compute_iod
from fhgbench.data.track import Track

MOTION_INTERVAL = 0.3  # seconds over which a face's displacement is measured
STILL_DISPLACEMENT = 0.012  # IOD, mean over the points; the tracker's noise on a photograph is below it
STILL_FRACTION = 0.8  # of the intervals, which tolerates cuts and occlusions
SIMULTANEOUS_SECONDS = 0.5  # faces that first appear within this interval are ordered by position
MIN_PROMINENCE_RATIO = 2.0  # of the main face to every other


def is_still(track: Track) -> bool:
    """Return whether a face does not move relative to the scene, like a poster."""
    step = max(round(MOTION_INTERVAL / (track.frame_interval or 1)), 1)
    points = remove_camera_motion(track[::step]).points
    displacements = np.linalg.norm(np.diff(points, axis=0), axis=2).mean(axis=1) / compute_iod(points[1:])
    displacements = displacements[np.isfinite(displacements)]
    return len(displacements) > 1 and bool((displacements < STILL_DISPLACEMENT).mean() >= STILL_FRACTION)


def sort_faces(tracks: Sequence[Track]) -> list[Track]:
    """Order non-empty tracks by first appearance, and from left to right if simultaneous. Still faces are last."""
    keys, group_time = {}, -np.inf
    for start_index, track_index in sorted((track.face_mask.argmax(), index) for index, track in enumerate(tracks)):
        track = tracks[track_index]
        if track.times[start_index] - group_time > SIMULTANEOUS_SECONDS:
            group_time = track.times[start_index]
        keys[track_index] = is_still(track), group_time, track.points[start_index, :, 0].mean()
    return [tracks[index] for index in sorted(keys, key=keys.__getitem__)]


def select_main_face(tracks: Sequence[Track]) -> Track | None:
    """Return the only moving face, or the one that dominates in size and duration, or None if there is neither."""
    if len(tracks) == 1:
        return tracks[0]
    candidates = [track for track in tracks if track.face_mask.any() and not is_still(track)] or list(tracks)
    prominences = np.array([np.nansum(compute_iod(track.points)) for track in candidates])
    is_dominant = (MIN_PROMINENCE_RATIO * np.sort(prominences)[:-1] <= prominences.max()).all()
    return candidates[prominences.argmax()] if is_dominant else None
