"""Concatenation of single-gesture clips into one recording, with pauses between them."""

from collections.abc import Sequence

import numpy as np

from fhgbench.data.event import Event
from fhgbench.data.points import compute_iod
from fhgbench.data.track import Track
from fhgbench.imaging.crop import fit_similarity, to_complex, to_points

FPS = 30
PAUSE_DURATION_RANGE = (0.5, 4.0)  # seconds
DECAY_TIME_CONSTANT = 0.25  # seconds in which the discontinuity at a boundary decays to 1/e
JITTER_STD = 0.003  # IOD; the tracker noise of synthesised pauses


def concatenate_clips(
    gestures: Sequence[tuple[str, Track]], background_tracks: Sequence[Track], rng: np.random.Generator
) -> tuple[Track, list[Event]]:
    """Concatenate one subject's clips in random order, with pauses of random duration.

    Each clip's first frame is aligned to a common shape by a similarity transform, and the remaining discontinuity
    decays exponentially. Pauses consist of segments that are concatenated in the same way, so a boundary does not
    indicate a gesture.

    Parameters
    ----------
    gestures : sequence of (str, Track)
        The label and track of each clip.
    background_tracks : sequence of Track
        The source of the pauses. If empty, the gestures' first frames are repeated with noise.
    rng : numpy.random.Generator
        The source of the order and the pauses.

    Returns
    -------
    track : Track
        The recording, at `FPS`.
    events : list of Event
        One per clip, from its first frame to its last.
    """
    clips = [(label, track.resample_frames(FPS).points) for label, track in gestures]
    background_segments = [track.resample_frames(FPS).points for track in background_tracks]
    if not background_segments:
        background_segments = [_synthesise_pause(points[0], rng) for _, points in clips]
    reference_shape = background_segments[0][0]
    segments: list[np.ndarray] = []

    def append_segment(points: np.ndarray) -> int:
        factor, shift = fit_similarity(points[0], reference_shape)
        segment = factor * to_complex(points) + shift
        if segments:
            discontinuity = segments[-1][-1] - segment[0]
            segment += discontinuity * np.exp(-np.arange(len(segment)) / (DECAY_TIME_CONSTANT * FPS))[:, None]
        segments.append(segment)
        return len(segment)

    def append_pause() -> int:
        n_remaining = n_pause_frames = round(FPS * rng.uniform(*PAUSE_DURATION_RANGE))
        while n_remaining:
            points = background_segments[rng.integers(len(background_segments))]
            time_direction = rng.choice([1, -1])
            n_remaining -= append_segment(points[::time_direction][:n_remaining])
        return n_pause_frames

    events, n_frames = [], append_pause()
    for clip_index in rng.permutation(len(clips)):
        label, points = clips[clip_index]
        events.append(Event(label, n_frames / FPS, (n_frames + len(points)) / FPS))
        n_frames += append_segment(points) + append_pause()
    return Track(to_points(np.concatenate(segments)), np.arange(n_frames) / FPS), events


def _synthesise_pause(shape: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Repeat a shape (17, 2) for one second, with tracker noise."""
    return shape + rng.normal(0, JITTER_STD * compute_iod(shape), (FPS, *shape.shape))
