"""Synthetic head movements of conversation, as sequences of strokes.

The rates, durations, frequencies and amplitudes are rounded summary statistics of six of NOMCO's speakers (F1, F3, F5,
M1, M3 and M5). NOMCO has one keypoint, so its pixels were taken as 2.5 degrees, and roll and depth are assumptions.
"negation" is the short, wide shake of sign languages, modelled on LSE's.
Poses are rows of pitch, yaw and roll in degrees, and x, y and z in millimetres.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fhgbench.corpora.conversation import compute_ramp


@dataclass(frozen=True)
class Movement:
    """The distribution of one kind of movement.

    Attributes
    ----------
    label : str
        The label of its events, or "" for a distractor.
    rate : float
        Occurrences per minute of conversation.
    direction, direction_std : sequence of 6 floats
        The mean and the standard deviation of the first stroke's pose change, per unit of amplitude.
    reversal_probability : float
        That the first stroke has the opposite direction.
    amplitude, min_amplitude : float
        The median and the minimum of the first stroke's amplitude.
    stroke_seconds : float
        The median duration of a stroke.
    min_strokes : int
    repeat_probability : float
        That a stroke after the first `min_strokes` is followed by another.
    shift_probability : float
        That the head also moves to another pose meanwhile.
    """

    label: str
    rate: float
    direction: Sequence[float]
    direction_std: Sequence[float]
    reversal_probability: float
    amplitude: float
    min_amplitude: float
    stroke_seconds: float
    min_strokes: int = 1
    repeat_probability: float = 0.0
    shift_probability: float = 0.0


_VERTICAL_STD, _LATERAL_STD = (0, 0.2, 0.1, 0.3, 0.3, 0.5), (0.15, 0, 0.15, 0.4, 0.2, 0.4)
MOVEMENTS = {
    "single nod": Movement("nod", 1.2, (1, 0, 0, 0, 0, 0), _VERTICAL_STD, 0.2, 7, 3.5, 0.24, 2, 0, 0.3),
    "repeated nod": Movement("nod", 3.2, (1, 0, 0, 0, 0, 0), _VERTICAL_STD, 0.55, 5.5, 2.4, 0.18, 3, 0.68, 0.55),
    "shake": Movement("shake", 2.4, (0, 1, 0, 0, 0, 0), _LATERAL_STD, 0.5, 5.5, 2.6, 0.175, 3, 0.68, 0.8),
    "negation": Movement("shake", 3.2, (0, 1, 0, 0, 0, 0), _LATERAL_STD, 0.5, 12, 5, 0.23, 2, 0.3, 0.75),
    "turn": Movement("turn", 3.7, (0, 1, 0, 0, 0, 0), (0.25, 0, 0.15, 0.4, 0.2, 0.4), 0.5, 18, 11, 0.55, 1, 0.25),
    "tilt": Movement("tilt", 3.4, (0, 0, 1, 0, 0, 0), (0.35, 0.4, 0, 0.8, 0.2, 0.5), 0.5, 12, 7, 0.55, 1, 0.25),
    "forward": Movement("", 2.6, (1, 0, 0, 0, 0, -1), (0, 0.4, 0.15, 0.6, 0.3, 1), 0, 8, 3, 0.55, 1, 0.2, 0.4),
    "backward": Movement("", 2.3, (-1, 0, 0, 0, 0, 1), (0, 0.4, 0.15, 0.6, 0.3, 1), 0, 7, 3, 0.45, 1, 0.25, 0.4),
    "up-nod": Movement("", 1.5, (-1, 0, 0, 0, 0, 0), _VERTICAL_STD, 0, 6, 2, 0.27, 1, 0.45, 0.4),
    "waggle": Movement("", 0.7, (0, 0, 1, 0.5, 0, 0), (0.4, 0.7, 0, 0.5, 0.2, 0.5), 0.5, 7, 3, 0.38, 3, 0.4, 0.5),
    "other": Movement("", 2.1, (0, 0, 0, 0, 0, 0), (0.7, 1, 0.4, 3, 1, 2), 0, 6, 3, 0.4, 1, 0.35),
}
SHIFT_STD = (5, 10, 2, 8, 4, 8)
LOG_AMPLITUDE_STD, LOG_TEMPO_STD = 0.5, 0.27  # between movements
LOG_STROKE_STD = 0.22  # of the durations and amplitudes within a movement
DECAY_RANGE = (0.72, 1.05)  # the factor on the amplitude from one stroke to the next
MAX_AMPLITUDE = 40.0  # degrees
MAX_STROKES = 14


def sample_movement(
    movement: Movement, times: np.ndarray, start: float, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Sample one movement from `start` seconds.

    Returns
    -------
    poses : ndarray of shape (n_frames, 6)
        The pose change, whose last value is held.
    end : float
        In seconds.
    """
    stroke_count = movement.min_strokes + rng.geometric(1 - movement.repeat_probability) - 1
    stroke_count = min(stroke_count, MAX_STROKES if movement.min_strokes > 1 else 2)
    tempo = rng.lognormal(0, LOG_TEMPO_STD)
    durations = movement.stroke_seconds * tempo * rng.lognormal(0, LOG_STROKE_STD, stroke_count)
    excess_amplitude = (movement.amplitude - movement.min_amplitude) * rng.lognormal(0, 1.6 * LOG_AMPLITUDE_STD)
    amplitude = min(movement.min_amplitude + excess_amplitude * np.sqrt(tempo), MAX_AMPLITUDE)

    # The turning points alternate around a centre, which lies between the starting pose and the first of them.
    decays = np.maximum(rng.uniform(*DECAY_RANGE) ** np.arange(stroke_count), 0.3)
    extents = decays * (-1.0) ** np.arange(stroke_count) * rng.lognormal(0, LOG_STROKE_STD, stroke_count) / 2
    centre = rng.uniform(0, 0.6) if stroke_count > 2 else 0.5
    turning_points = np.r_[0, centre + extents]
    boundaries = start + np.r_[0, durations.cumsum()]
    phases = np.interp(times, boundaries, np.arange(stroke_count + 1))
    eased_phases = np.floor(phases) + (1 - np.cos(np.pi * (phases % 1))) / 2
    trajectory = np.interp(eased_phases, np.arange(stroke_count + 1), turning_points)

    sign = -1 if rng.random() < movement.reversal_probability else 1
    poses = np.outer(sign * amplitude * trajectory, rng.normal(movement.direction, movement.direction_std))
    if rng.random() < movement.shift_probability:
        ramp = compute_ramp(times, start + rng.normal(0, 0.25), rng.uniform(0.4, 1.3))
        poses += np.outer(ramp, rng.normal(0, SHIFT_STD))
    return poses, float(boundaries[-1])
