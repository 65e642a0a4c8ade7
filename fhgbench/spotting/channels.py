"""The spotter's input channels: head pose and facial expression, at a fixed frame rate."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d

from fhgbench.data import points as p
from fhgbench.data.camera_motion import remove_camera_motion
from fhgbench.data.track import KEYPOINT_KEY, ROTATION_KEYS, TIME_TOLERANCE, TRANSLATION_KEYS, Track, interpolate_rows
from fhgbench.errors import InputError
from fhgbench.rendering.face import MEAN_FACE

FPS = 30
SMOOTHING = 0.033  # seconds; faster motion differs between trackers and frame rates
KEYPOINT_SMOOTHING = 0.012  # a keypoint model is specific to one source, so it can use that motion
MIN_SEGMENT_SECONDS = 0.2
CUT_JUMP = 0.06  # IOD; the minimum displacement between two frames at a cut
CUT_CONTRAST = 4.0  # the minimum ratio of the speed at a cut to the speed in neighbouring frames
CUT_RADIUS = 3  # neighbouring frames on each side
REPEAT_RADIUS = 0.11  # seconds; the longest interval between source frames that differ from their repeats by noise
MAX_REPEAT_SECONDS = 0.21  # identical frames up to this duration result from frame rate conversion
MIN_REPEAT_FRACTION = 0.1  # of the frames; rarer repeats are coincidences or joins between clips
MAX_FREEZE_SECONDS = 1.05  # identical frames up to this duration are a freeze if a jump follows
FREEZE_RATIO = 2.5  # the minimum ratio of a freeze's duration to the median interval between distinct frames
CHUNK_FRAMES = 4096  # bounds the size of temporary arrays

X, Y, SIZE, ROLL, YAW, PITCH = range(6)
N_KEYPOINT, N_POSE = 3, 6
_LEFT = [point for point in range(p.N_POINTS) if point < p.MIRRORED[point]]
_RIGHT = [p.MIRRORED[point] for point in _LEFT]
_MIDLINE = [p.NOSE_TIP, p.UPPER_LIP, p.LOWER_LIP]
N_CHANNELS = N_POSE + 2 * len(_LEFT) + len(_MIDLINE) + 3
_ANTISYMMETRIC_CHANNELS = [X, ROLL, YAW, *range(N_CHANNELS - 3, N_CHANNELS)]
MIRROR = np.where(np.isin(np.arange(N_CHANNELS), _ANTISYMMETRIC_CHANNELS), -1, 1).astype(np.float32)
"""Multiplying the channels by this gives those of the mirror image."""
SIGNAL_NAMES = {N_KEYPOINT: "one head keypoint", N_POSE: "head pose", N_CHANNELS: "landmarks"}
"""The kinds of source, by the number of leading channels that they provide."""

IOD_MILLIMETRES = 63.0
KEYPOINT_SCALES = (1 / 12, 1 / 12, 1.0)  # a nominal IOD of 12 pixels; the confidence replaces the size channel
# Matrices from OpenFace's (Rx, Ry, Rz) to the pose channels, rounded from a regression on BUHMAP's tracks.
_ROTATION_TO_POSE = np.array([[0, 0, 0, 0, 0, 1.1], [0, 0, 0, 0, -1.4, 0], [0.6, 0, 0, 0.9, 0, 0]])
_ROTATION_TO_POSITION = np.array([[0, 1.1], [-1.5, 0], [0.2, 0]])  # about the neck, for tables without translation

_MODEL = (MEAN_FACE - MEAN_FACE[:4].mean(axis=0)) / p.compute_iod(MEAN_FACE[:, :2])
_FRONTAL_SHAPE = (_MODEL[:, :2] @ (1, 1j)).astype(np.complex64)
_DEPTH = -_MODEL[:, 2].astype(np.float32)
_PARALLAX_WEIGHTS = np.where(np.isin(np.arange(p.N_POINTS), p.RIGID), _DEPTH, 0) / (_DEPTH[p.RIGID] ** 2).sum()


@dataclass(frozen=True, eq=False)
class TrackSegment:
    """Channels (n_frames, N_CHANNELS) at `FPS` from `start` seconds, while a face is visible without a cut.

    They are x and y in IOD, log size, roll, yaw and pitch in approximate radians, and then the expression in IOD:
    the difference of the frontalised points from those of a mean face. A source without landmarks has only the
    leading channels (`SIGNAL_NAMES`).
    """

    start: float
    values: np.ndarray

    @property
    def times(self) -> np.ndarray:
        """The time of each frame in seconds."""
        return self.start + np.arange(len(self.values)) / FPS

    @property
    def end(self) -> float:
        """The end of the last frame in seconds."""
        return self.start + len(self.values) / FPS


def extract_segments(track: Track) -> list[TrackSegment]:
    """Compute a track's channels. Short gaps and repeated frames are interpolated; long gaps and cuts end a segment."""
    times, values, jumps = _extract_frame_values(remove_camera_motion(track))
    if len(times) < 2:
        return []
    gap_mask = np.diff(times) > track.max_bridged_step

    frame_indices = _select_distinct_frames(jumps, times, gap_mask)
    step_indices = frame_indices[1:] - 1
    times, values = times[frame_indices], values[frame_indices]
    is_boundary = gap_mask[step_indices] | _detect_cuts(jumps[step_indices], times, np.diff(frame_indices) > 1)
    return [
        _resample_segment(times[start:stop], values[start:stop])
        for start, stop in pairwise([0, *np.flatnonzero(is_boundary) + 1, len(times)])
        if times[stop - 1] - times[start] >= MIN_SEGMENT_SECONDS
    ]


def check_signals(name: str, channel_count: int, required_count: int) -> None:
    """Raise `InputError` unless the source `name` provides the `required_count` channels of a model."""
    # A keypoint's scale is unknown, so it is not interchangeable with the position channels of other sources.
    if channel_count != required_count and not N_KEYPOINT < required_count < channel_count:
        raise InputError(
            f"{name} has {SIGNAL_NAMES[channel_count]}, and the model requires {SIGNAL_NAMES[required_count]}. "
            "Train and apply a model on the same kind of table."
        )


def select_channels(values: np.ndarray, channel_count: int) -> np.ndarray:
    """Return the `channel_count` channels that a model was trained on."""
    check_signals("The recording", values.shape[1], channel_count)
    return values[:, :channel_count]


def _extract_frame_values(track: Track) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the times and channels of the frames with a face, and the displacement of each step in IOD."""
    if track.has_points:
        valid_mask = track.face_mask & (p.compute_iod(track.points) > 0)
        return track.times[valid_mask], *_convert_points(track.points, np.flatnonzero(valid_mask))
    is_keypoint = KEYPOINT_KEY in track.arrays
    values = track.arrays[KEYPOINT_KEY] * KEYPOINT_SCALES if is_keypoint else _convert_pose(track)
    valid_mask = track.face_mask & np.isfinite(values).all(axis=1)
    values = values[valid_mask].astype(np.float32)
    jumps = np.linalg.norm(np.diff(values, axis=0), axis=1)
    # One keypoint of unknown scale cannot distinguish a cut from a movement.
    return track.times[valid_mask], values, np.minimum(jumps, CUT_JUMP / 2) if is_keypoint else jumps


def _convert_pose(track: Track) -> np.ndarray:
    """Convert OpenFace's pose columns to channels (n_frames, N_POSE)."""
    if not track.arrays.keys() >= set(ROTATION_KEYS):
        raise InputError(
            f"Spotting requires landmarks (x_0, y_0, ...) or head pose ({', '.join(ROTATION_KEYS)}), and the table "
            "has neither. Export them (OpenFace: -2Dfp or -pose)."
        )
    rotations = np.column_stack([track.arrays[key] for key in ROTATION_KEYS])
    if (np.abs(rotations[track.face_mask]) > 2 * np.pi).any():
        raise InputError(f"{', '.join(ROTATION_KEYS)} must be in radians, got values above 2π. Convert the degrees.")
    values = rotations @ _ROTATION_TO_POSE
    if track.arrays.keys() >= set(TRANSLATION_KEYS):
        translations = np.column_stack([track.arrays[key] for key in TRANSLATION_KEYS])
        values[:, :SIZE] += translations[:, :2] / IOD_MILLIMETRES
        values[:, SIZE] = -np.log(np.maximum(translations[:, 2], 1))
    else:
        values[:, :SIZE] += rotations @ _ROTATION_TO_POSITION
    return values


def _convert_points(points: np.ndarray, frame_indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the channels of `points` at `frame_indices`, and the displacement of each step in IOD."""
    values, jumps = np.zeros((len(frame_indices), N_CHANNELS), np.float32), np.zeros(len(frame_indices), np.float32)
    for start in range(0, len(frame_indices) - 1, CHUNK_FRAMES):
        rows = slice(start, start + CHUNK_FRAMES + 1)  # one frame overlaps, from which the position continues
        chunk_points = points[frame_indices[rows]].astype(np.float32).view(np.complex64)[..., 0]
        chunk = _compute_channels(chunk_points)
        chunk[:, :SIZE] += values[start, :SIZE]
        values[rows], sizes = chunk, np.exp(chunk[:, SIZE])
        jumps[rows][1:] = np.abs(np.diff(chunk_points, axis=0)).mean(axis=1) / np.sqrt(sizes[1:] * sizes[:-1])
    values[:, ROLL] = np.unwrap(values[:, ROLL])
    return values, jumps[1:]


def _compute_channels(points: np.ndarray) -> np.ndarray:
    """Convert complex points (n_frames, 17) to channels (n_frames, N_CHANNELS)."""
    centre = points[:, :4].mean(axis=1)
    eye_axis = (points[:, 2:4] - points[:, :2]).mean(axis=1)
    shape = (points - centre[:, None]) / eye_axis[:, None]
    # A rotation shifts each point in proportion to its depth, and foreshortens the face.
    parallax = (shape - _FRONTAL_SHAPE) @ _PARALLAX_WEIGHTS
    yaw = np.arctan(parallax.real)
    shape.imag *= np.cos(yaw)[:, None]
    pitch = np.arctan((shape - _FRONTAL_SHAPE).imag @ _PARALLAX_WEIGHTS)
    shape.real -= parallax.real[:, None] * _DEPTH
    shape.imag = (shape.imag - np.sin(pitch)[:, None] * _DEPTH) / np.sqrt(np.cos(pitch))[:, None]
    shape -= _FRONTAL_SHAPE

    size = np.abs(eye_axis) / np.cos(yaw)
    position = np.r_[0, np.cumsum(np.diff(centre) / np.sqrt(size[1:] * size[:-1]))]
    symmetric = (shape[:, _LEFT] - shape[:, _RIGHT].conj()) / 2
    tilts = (shape[:, [p.LEFT_BROW_MIDDLE, p.MOUTH_LEFT]] - shape[:, [p.RIGHT_BROW_MIDDLE, p.MOUTH_RIGHT]]).imag / 2
    mouth_shift = shape[:, [p.MOUTH_LEFT, p.MOUTH_RIGHT]].real.mean(axis=1)
    pose = [position.real, position.imag, np.log(size), np.angle(eye_axis), yaw, pitch]
    expression = [symmetric.real, symmetric.imag, shape[:, _MIDLINE].imag, tilts, mouth_shift]
    return np.column_stack([*pose, *expression]).astype(np.float32, copy=False)


def _select_distinct_frames(jumps: np.ndarray, times: np.ndarray, gap_mask: np.ndarray) -> np.ndarray:
    """Return the frame indices without repeats and freezes. `jumps` (IOD) and `gap_mask` have one value per step."""
    is_run_start = np.r_[True, (jumps > 0) | gap_mask]
    is_run_start[np.r_[gap_mask, True]] = True  # The last frame before a gap retains the segment's duration.
    run_starts = np.flatnonzero(is_run_start)
    durations, repeat_counts = np.diff(times[run_starts]), np.diff(run_starts) - 1
    is_repeat = durations <= MAX_REPEAT_SECONDS
    is_repeat &= repeat_counts[is_repeat].sum() >= MIN_REPEAT_FRACTION * len(jumps)
    is_freeze = (durations <= MAX_FREEZE_SECONDS) & (repeat_counts > 1) & (jumps[run_starts[1:] - 1] > CUT_JUMP)
    is_retained_run = np.r_[~(is_repeat | is_freeze), True]
    return np.flatnonzero(is_run_start | is_retained_run[np.cumsum(is_run_start) - 1])


def _detect_cuts(jumps: np.ndarray, times: np.ndarray, follows_repeat: np.ndarray) -> np.ndarray:
    """Return whether each step is a jump without comparable motion before or after it, and does not end a freeze."""
    intervals = np.diff(times)
    speeds, median_interval = jumps / intervals, np.median(intervals)
    near_speeds = _compute_neighbour_maxima(speeds, CUT_RADIUS)
    # A repeated frame that was tracked again differs by noise, so the adjacent motion is several frames away.
    far_speeds = _compute_neighbour_maxima(speeds, int(np.clip(REPEAT_RADIUS / median_interval, 1, len(speeds))))
    neighbour_speeds = np.where(far_speeds > CUT_CONTRAST * near_speeds, far_speeds, near_speeds)
    ends_freeze = follows_repeat & (intervals > FREEZE_RATIO * median_interval)
    return (jumps > CUT_JUMP) & (speeds > CUT_CONTRAST * neighbour_speeds) & ~ends_freeze


def _compute_neighbour_maxima(values: np.ndarray, radius: int) -> np.ndarray:
    """Return the maximum of the `radius` values on each side of each value."""
    window_maxima = sliding_window_view(np.pad(values, radius), radius).max(axis=1)
    return np.maximum(window_maxima[: len(values)], window_maxima[radius + 1 :])


def _resample_segment(times: np.ndarray, values: np.ndarray) -> TrackSegment:
    """Smooth at twice `FPS` before decimating, so that the result hardly depends on the sampling phase."""
    fine_times = times[0] + np.arange(int((times[-1] - times[0] + TIME_TOLERANCE) * 2 * FPS) + 1) / (2 * FPS)
    positions = np.interp(fine_times, times, np.arange(len(times)))
    sigma = 2 * FPS * (KEYPOINT_SMOOTHING if values.shape[1] == N_KEYPOINT else SMOOTHING)
    radius = round(4 * sigma)
    positions = np.pad(positions, radius, mode="edge")
    resampled = np.empty(((len(fine_times) + 1) // 2, values.shape[1]), np.float32)
    for start in range(0, len(resampled), CHUNK_FRAMES):
        chunk = interpolate_rows(values, positions[2 * start : 2 * (start + CHUNK_FRAMES + radius)])
        smoothed = gaussian_filter1d(chunk, sigma, axis=0, radius=radius)
        resampled[start : start + CHUNK_FRAMES] = smoothed[radius:-radius:2]
    return TrackSegment(float(times[0]), resampled)
