"""A small image of each face, from which users can tell who the face numbers are."""

from collections.abc import Sequence

import cv2
import numpy as np

from fhgbench.data.points import compute_iod
from fhgbench.data.track import Track
from fhgbench.data.video import Video
from fhgbench.imaging.crop import Crop
from fhgbench.signals.measurement import EYE_OPENNESS, PITCH, YAW, FaceSignals

THUMBNAIL_SIDE = 160  # pixels
CROP_SIDE_IODS = 3.6
CANDIDATE_COUNT = 30  # Only a face's first frames are considered, so that little of the video is decoded again.


def render_thumbnails(video: Video, tracks: Sequence[Track], signals: Sequence[FaceSignals]) -> dict[int, bytes]:
    """Return a JPEG image by face: the most frontal of its first frames, with open eyes if possible."""
    frame_indices = {}
    for track, face_signals in zip(tracks, signals, strict=True):
        candidates = np.flatnonzero(np.isfinite(face_signals.values[:, PITCH]))[:CANDIDATE_COUNT]
        if len(candidates):
            values = np.nan_to_num(face_signals.values[candidates])
            costs = np.abs(values[:, [PITCH, YAW]]).sum(axis=1) - 200 * values[:, EYE_OPENNESS]
            frame_indices[track.face] = int(candidates[costs.argmin()])

    thumbnails = {}
    for frame_index, frame in zip(range(max(frame_indices.values(), default=-1) + 1), video.frames(), strict=False):
        for track in tracks:
            if frame_indices.get(track.face) == frame_index:
                points = track.points[frame_index]
                side = CROP_SIDE_IODS * float(compute_iod(points))
                image = Crop.from_centre(complex(*points.mean(axis=0)), side, THUMBNAIL_SIDE).extract_image(frame.image)
                thumbnails[track.face] = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
    return thumbnails
