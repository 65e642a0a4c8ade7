"""Rendering of tracked landmarks and event labels on their video."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from fhgbench.data.event import Event
from fhgbench.data.points import compute_iod
from fhgbench.data.track import Track
from fhgbench.data.video import Frame, Video
from fhgbench.formats.video import VideoFile
from fhgbench.inference.text_style import render_text_mask

OVERLAY_SUFFIX = ".overlay.mp4"
FACE_COLOURS = ((0, 255, 120), (255, 200, 0), (0, 200, 255), (255, 90, 200))
_SUBPIXEL_BITS = 4


def write_overlay(
    path: Path,
    video: Video,
    tracks: Sequence[Track],
    events: Sequence[Event] = (),
    speakers: Mapping[int, str] | None = None,
) -> None:
    """Write the annotated video as H.264, with the timestamps and the audio of `video`.

    The label of an active event is drawn below its face, and the speaker or one of several faces' IDs above it.
    """
    times = tracks[0].times
    active_labels = defaultdict(list)
    for event in events:
        for frame_index in range(*times.searchsorted([event.start, event.end])):
            active_labels[frame_index, event.face].append(event.label)

    def generate_frames() -> Iterator[Frame]:
        for frame_index, frame in enumerate(video.frames()):
            image = frame.image.copy()
            for track in tracks:
                points = track.points[frame_index]
                if np.isnan(points).any():
                    continue
                speaker = (speakers or {}).get(track.face)
                _draw_landmarks(image, points, track.face, draw_face_id=len(tracks) > 1 and not speaker)
                if speaker:
                    _draw_caption(image, points, speaker, is_above=True)
                if labels := active_labels.get((frame_index, track.face)):
                    _draw_caption(image, points, " + ".join(labels))
            yield Frame(frame.time, image)

    write_playable_copy(path, video, tracks[0].frame_interval, generate_frames())


def write_playable_copy(path: Path, video: Video, frame_interval: float, frames: Iterator[Frame] | None = None) -> None:
    """Write `frames`, by default those of `video`, as H.264 with the audio of `video`."""
    from fhgbench.formats.video_encoder import write_video  # Imports PyAV, which tables do not need.

    audio_source = video.path if isinstance(video, VideoFile) else None
    write_video(path, frames or video.frames(), 1 / (frame_interval or 1), audio_source)


def _draw_landmarks(image: np.ndarray, points: np.ndarray, face: int, draw_face_id: bool) -> None:
    iod = float(compute_iod(points))
    colour = FACE_COLOURS[face % len(FACE_COLOURS)]
    subpixel_scale = 1 << _SUBPIXEL_BITS
    radius = round(subpixel_scale * max(1.2, iod / 45))
    for x, y in np.round(points * subpixel_scale).astype(int).tolist():
        cv2.circle(image, (x, y), radius, colour, -1, cv2.LINE_AA, _SUBPIXEL_BITS)
    if draw_face_id:
        left, top = np.round(points.min(axis=0) - (0, iod / 4)).astype(int).tolist()
        cv2.putText(image, str(face), (left, top), cv2.FONT_HERSHEY_SIMPLEX, iod / 70, colour, 2, cv2.LINE_AA)


def _draw_caption(image: np.ndarray, points: np.ndarray, text: str, is_above: bool = False) -> None:
    """Draw white text on black below or above the face, within the image bounds."""
    height, width = image.shape[:2]
    text_mask = np.asarray(render_text_mask(text, max(12, height // 18)))
    caption = np.pad(text_mask, ((1, 1), (4, 4)))[:height, :width]
    caption_height, caption_width = caption.shape
    left = int(np.clip(points[:, 0].mean() - caption_width / 2, 0, width - caption_width))
    margin = 0.7 * compute_iod(points)
    y = points[:, 1].min() - margin - caption_height if is_above else points[:, 1].max() + margin
    top = int(np.clip(y, 0, height - caption_height))
    image[top : top + caption_height, left : left + caption_width] = caption[..., None]
