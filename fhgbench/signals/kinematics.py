"""Amplitude, frequency and number of cycles of a head movement.

The movement is divided into strokes: monotonic changes of the angle between reversals of its direction.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.fft import dct, idct

from fhgbench.data.event import Event
from fhgbench.signals.measurement import ANGLES, PITCH, ROLL, YAW, FaceSignals

AXES = {"nod": PITCH, "head_up": PITCH, "shake": YAW, "turn": YAW, "tilt": ROLL}
"""The angle that each label is measured on. Other labels use the angle with the largest variance."""

FACIAL_LABELS = ("smile", "sad", "blink", "brow_raise")
MARGIN_SECONDS = 0.25  # A detected event may omit the start and the end of the movement.
UPSAMPLING = 8
MIN_CUTOFF = 2.5  # Hz
MAX_CUTOFF = 9.0  # Hz
MIN_STROKE_FRACTION = 0.15  # of the angle's range
STROKE_TOLERANCE = 0.7  # degrees by which the drift of a measured angle can lengthen a stroke
MIN_FADING_FRACTION = 0.05  # of the angle's range
FULL_STROKE_FRACTION = 0.75  # of the adjacent stroke; a shorter first or last stroke starts or ends at the centre


class Kinematics(NamedTuple):
    """The peak-to-peak amplitude, frequency and number of cycles. NaN if they do not apply or cannot be measured."""

    amplitude_degrees: float = np.nan
    frequency_hz: float = np.nan
    cycle_count: float = np.nan


def measure_kinematics(signals: FaceSignals, event: Event) -> Kinematics:
    """Measure the head's rotation during an event."""
    span = slice(*signals.times.searchsorted([event.start - MARGIN_SECONDS, event.end + MARGIN_SECONDS]))
    angles = signals.values[span, ANGLES].astype(float)
    known_mask = np.isfinite(angles).all(axis=1)
    if event.label in FACIAL_LABELS or known_mask.sum() < 4:
        return Kinematics()
    times, angles = signals.times[span][known_mask], angles[known_mask]
    axis = AXES.get(event.label, angles.std(axis=0).argmax())
    grid = np.linspace(times[0], times[-1], round((times[-1] - times[0]) / np.median(np.diff(times))) + 1)
    step = grid[1] - grid[0]
    samples = np.interp(grid, times, angles[:, axis])
    curve, noise_std = _smooth_angle(samples, step)
    angle_range = np.ptp(curve)
    if angle_range < 1e-3:
        return Kinematics(0.0, 0.0, 0.0)

    min_stroke = min(max(MIN_STROKE_FRACTION * angle_range, 4 * noise_std), 0.4 * angle_range)
    reversals = _find_reversals(curve, min_stroke)
    strokes = np.abs(np.diff(curve[reversals]))
    # Noise inflates the maximum, so average the strokes that do not differ from it significantly.
    amplitude = strokes[
        strokes >= max(strokes.max() - max(4 * noise_std, STROKE_TOLERANCE), 0.6 * strokes.max())
    ].mean()
    is_full = np.ones(len(strokes), bool)
    if len(strokes) > 2:
        is_full[[0, -1]] = strokes[[0, -1]] >= FULL_STROKE_FRACTION * strokes[[1, -2]]
    cycle_count = np.where(is_full, 0.5, 0.25).sum()
    # An oscillation that fades in or out has one more half cycle at that end, whose stroke is below `min_stroke`.
    # The unfiltered samples must show it too, because the filter rings before an abrupt start.
    ends = np.array([reversals[0], reversals[-1]])
    end_offsets = np.abs([curve[ends], samples[ends // UPSAMPLING]] - curve[[0, -1]]).min(axis=0)
    is_fading = ~is_full[[0, -1]] & (end_offsets > max(MIN_FADING_FRACTION * angle_range, 5 * noise_std))
    cycle_count += 0.5 * is_fading.sum()
    half_period = _estimate_half_period(curve, reversals, is_full) * step / UPSAMPLING
    return Kinematics(float(amplitude), float(0.5 / half_period), float(cycle_count))


def _smooth_angle(angles: np.ndarray, step: float) -> tuple[np.ndarray, float]:
    """Low-pass filter above the dominant frequency and upsample. Also return the remaining noise's deviation."""
    coefficients = dct(angles, norm="ortho")
    frequencies = np.arange(len(angles)) / (2 * len(angles) * step)
    noise_std = 1.48 * float(np.median(np.abs(coefficients[len(angles) // 2 :])))
    is_significant = np.abs(coefficients) > max(4 * noise_std, 0.05 * np.abs(coefficients[1:]).max())
    cutoff = np.clip(1.3 * frequencies[is_significant].max(initial=0) + 0.7, MIN_CUTOFF, MAX_CUTOFF)
    gains = 1 / (1 + (frequencies / cutoff) ** 12)
    curve = idct(coefficients * gains, n=UPSAMPLING * len(angles), norm="ortho") * np.sqrt(UPSAMPLING)
    return curve, noise_std * float(np.sqrt(np.mean(gains**2)))


def _find_reversals(curve: np.ndarray, min_stroke: float) -> list[int]:
    """Return the indices of alternating minima and maxima that differ by at least `min_stroke`."""
    reversals, direction, lowest, highest = [], 0, 0, 0
    values = curve.tolist()
    for index, value in enumerate(values):
        lowest, highest = index if value < values[lowest] else lowest, index if value > values[highest] else highest
        if direction <= 0 and value - values[lowest] >= min_stroke:
            reversals.append(lowest)
            direction, highest = 1, index
        elif direction >= 0 and values[highest] - value >= min_stroke:
            reversals.append(highest)
            direction, lowest = -1, index
    return [*reversals, highest if direction > 0 else lowest]


def _estimate_half_period(curve: np.ndarray, reversals: list[int], is_full: np.ndarray) -> float:
    """Return the typical duration of a full stroke, in samples. Midpoints are less affected by noise than extrema."""
    progress = [(curve[a : b + 1] - curve[a]) / (curve[b] - curve[a]) for a, b in pairwise(reversals)]
    if is_full.sum() > 1:
        midpoints = np.array([start + np.sum(stroke < 0.5) for start, stroke in zip(reversals, progress, strict=False)])
        return float(np.ptp(midpoints[is_full]) / (is_full.sum() - 1))
    stroke = progress[is_full.argmax()]
    return 3.0 * max(1, int(np.sum((stroke > 0.25) & (stroke < 0.75))))  # true for half a cosine
