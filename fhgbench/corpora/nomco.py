"""NOMCO: head movements in Danish first encounters, as the keypoint tables published by Paggio et al. (2020).

Its authors offer it for research and teaching, and grant no redistribution.
"""

import re
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fhgbench.corpora.clip_ids import format_clip_id
from fhgbench.corpora.published import fetch_published_files, read_checksums
from fhgbench.corpora.still_files import find_files, get_corpus_directory
from fhgbench.data.clip import Clip, Corpus, InMemoryRecording
from fhgbench.data.event import Event
from fhgbench.data.points import N_POINTS
from fhgbench.data.track import KEYPOINT_KEY, Track
from fhgbench.errors import InputError, make_unknown_choice_error
from fhgbench.formats.numbers import NumberReader
from fhgbench.formats.sheet import normalise_column_name, open_sheet
from fhgbench.rendering.face import CHANNELS, MEAN_FACE, apply_pose

URL = (
    "https://raw.githubusercontent.com/kuhumcst/head_movement_detection/"
    "a81f4a239c582fca268e738c4eee821a5df04e1b/9-11-13/middle/"
)
LABELS = {
    "Nod": "nod", "Jerk": "up_nod", "Shake": "shake", "Tilt": "tilt", "SideTurn": "turn", "Waggle": "waggle",
    "HeadForward": "head_forward", "HeadBackward": "head_backward", "HeadOther": "head_other",
}  # fmt: skip
FRAME_SECONDS = 0.04
MIN_CONFIDENCE = 0.3
SUBPIXEL_GAIN = 11.0  # the published offsets from the grid span about 1 / 11 of a cell
GRID_SPACINGS = np.linspace(0.95, 1.05, 1001)  # pixels
MIN_GRID_COHERENCE = 0.9  # 1 if all coordinates lie on a grid, and near 0 if they are continuous
PROXY_MILLIMETRES_PER_PIXEL = 5.0
PROXY_NECK_MILLIMETRES = 115.0  # from the keypoint to the centre of rotation
PROXY_TRANSLATION_SECONDS = 2.0  # slower displacement is translation, and faster is rotation
PROXY_MAX_STEP_DEGREES = 40.0  # a larger step is a keypoint error
PROXY_MASKED_FRAMES = 6  # from such a step
_SUBJECT_PATTERN = re.compile(r"primary_([^.]+)\.")


def load(path: str | Path | None = None, subpixel: bool = True, proxy: bool = False, url: str = URL) -> Corpus:
    """Load one clip per annotated movement: 3,061 of 12 speakers, each in two conversations.

    Parameters
    ----------
    path : str or Path, optional
        A directory of such tables, which are not verified. By default, the published files are downloaded if missing,
        and their checksums are verified.
    subpixel : bool
        Restore the keypoint's subpixel position, which OpenPose compresses towards its pixel grid.
    proxy : bool
        Replace the keypoint by a rigid face that it drives, for models that require landmarks. The face has no roll and
        no expression, and its scale is an assumption.
    url : str
        The base URL of the published files.
    """
    directory = get_corpus_directory(path, "nomco")
    if path is None:
        table_paths = fetch_published_files(url, read_checksums("nomco"), directory)
    else:
        table_paths = find_files(directory, (".tab",), "Omit dataset.path to download the published tables.")
    clips = []
    for table_path in table_paths:
        if not (match := _SUBJECT_PATTERN.search(table_path.name)):
            raise InputError(f"{table_path} must have primary_<speaker>. in its name. Restore the published name.")
        track, events = _read_table(table_path, match[1], subpixel)
        recording = InMemoryRecording(build_proxy_track(track) if proxy else track)
        for event in events:
            clip_id = format_clip_id(table_path.name, event.start, event.end)
            clips.append(Clip(clip_id, match[1], recording, event.label, start=event.start, end=event.end))
    return Corpus(
        "nomco_proxy" if proxy else "nomco",
        clips,
        [label for label in LABELS.values() if any(clip.label == label for clip in clips)],
    )


def _read_table(path: Path, subject: str, subpixel: bool) -> tuple[Track, list[Event]]:
    """Read a speaker's keypoint, and one event per run of equal frame labels."""
    names = ["start", *(f"{subject}:{name}" for name in ("x-pos", "y-pos", "weight", "HeadMovement"))]
    normalised_names = list(map(normalise_column_name, names))
    number_reader, rows, frame_labels = NumberReader(path), [], []
    with open_sheet(path, set(normalised_names).issubset, f"the columns {', '.join(names)}") as sheet:
        *number_columns, label_column = (sheet.find_column(name) or 0 for name in normalised_names)
        for line_number, fields in sheet.rows:
            if len(fields) <= max(*number_columns, label_column):
                raise InputError(f"{path}, line {line_number} has only {len(fields)} fields. Download the file again.")
            rows.append(number_reader.read([fields[index] for index in number_columns], line_number))
            frame_labels.append(fields[label_column].strip())
    values = np.reshape(rows, (-1, len(number_columns)))
    times, keypoints = values[:, 0] / 100, values[:, 1:]
    if len(times) < 2 or not (np.diff(times) > 0).all():
        raise InputError(f"{path} must have at least 2 rows with increasing 'start'. Download the file again.")
    for label in set(frame_labels) - {"", *LABELS}:
        raise make_unknown_choice_error(f"head movement in {path}:", label, LABELS)

    events = []
    for label, run in groupby(zip(frame_labels, times.tolist(), strict=True), key=lambda row: row[0]):
        run_times = [time for _, time in run]
        if label:
            events.append(Event(LABELS[label], run_times[0], round(run_times[-1] + FRAME_SECONDS, 2)))
    presence = (keypoints[:, 2] >= MIN_CONFIDENCE) & np.isfinite(keypoints).all(axis=1)
    keypoints[~presence] = np.nan
    if subpixel and presence.any():
        keypoints[presence, :2] = np.apply_along_axis(restore_subpixel_positions, 0, keypoints[presence, :2])
    points = np.broadcast_to(np.nan, (len(times), N_POINTS, 2))
    return Track(points, times, arrays={KEYPOINT_KEY: keypoints}, presence=presence), events


def build_proxy_track(track: Track) -> Track:
    """Return the orthographic landmarks of a mean face that follows a keypoint by yaw, pitch and translation."""
    track = track[track.face_mask]
    positions = PROXY_MILLIMETRES_PER_PIXEL * track.arrays[KEYPOINT_KEY][:, :2]
    translations = gaussian_filter1d(positions, PROXY_TRANSLATION_SECONDS / FRAME_SECONDS, axis=0, mode="nearest")
    angles = np.degrees(np.arcsin(np.clip((positions - translations) / PROXY_NECK_MILLIMETRES, -0.6, 0.6)))
    motion = np.zeros((len(track), len(CHANNELS)))
    motion[:, list(map(CHANNELS.index, ("yaw", "pitch", "x", "y")))] = np.c_[angles * (-1, 1), translations]
    is_jump = np.r_[False, np.linalg.norm(np.diff(angles, axis=0), axis=1) > PROXY_MAX_STEP_DEGREES]
    points = apply_pose(MEAN_FACE[None], motion)[..., :2]
    points[np.convolve(is_jump, np.ones(PROXY_MASKED_FRAMES))[: len(track)] > 0] = np.nan
    return Track(points, track.times)


def restore_subpixel_positions(coordinates: np.ndarray) -> np.ndarray:
    """Expand the offsets of `coordinates` (n_frames,) from the grid that they cluster on, if there is one.

    OpenPose refines a heat map's maximum by a local centroid, which moves only a fraction of the true offset. The
    result is quantised to about a pixel, which is the size of a small nod.
    """
    sample = coordinates[:: max(1, len(coordinates) // 300)]
    phasors = np.exp(2j * np.pi * sample[:, None] / GRID_SPACINGS).mean(axis=0)
    index = np.abs(phasors).argmax()
    if np.abs(phasors[index]) < MIN_GRID_COHERENCE:
        return coordinates
    cells = coordinates / GRID_SPACINGS[index] - np.angle(phasors[index]) / (2 * np.pi)
    offsets = cells - cells.round()
    return coordinates + GRID_SPACINGS[index] * (np.clip(SUBPIXEL_GAIN * offsets, -0.7, 0.7) - offsets)
