"""Blinks and brow raises, as excursions of a signal from its local baseline."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import find_objects, gaussian_filter1d, label, percentile_filter

from fhgbench.data.event import Event
from fhgbench.data.track import MAX_BRIDGED_GAP
from fhgbench.signals.measurement import BROW_HEIGHT, EYE_OPENNESS, FaceSignals

BASELINE_RATE = 15  # samples per second
MIN_SCORE = 0.5  # the score of an excursion of exactly `min_peak`


@dataclass(frozen=True)
class ExcursionRule:
    """The definition of one label.

    Attributes
    ----------
    column : int
        Index of the signal.
    is_decrease : bool
        Whether the excursion is a relative decrease. Otherwise it is an absolute increase, in IOD.
    baseline_percentile, baseline_seconds : float
        The baseline is this percentile of a sliding window of this length.
    smoothing_seconds : float
        Standard deviation of a Gaussian filter.
    min_peak : float
        Minimum size of the excursion. The event lasts while the excursion exceeds half of this.
    min_seconds, max_seconds : float
        Limits of the event's duration.
    """

    column: int
    is_decrease: bool
    baseline_percentile: float
    baseline_seconds: float
    smoothing_seconds: float
    min_peak: float
    min_seconds: float
    max_seconds: float


RULES = {
    "blink": ExcursionRule(EYE_OPENNESS, True, 70, 4.0, 0.0, 0.2, 0.0, 1.0),
    "brow_raise": ExcursionRule(BROW_HEIGHT, False, 25, 15.0, 0.05, 0.04, 0.2, np.inf),
}


def detect_facial_events(signals: FaceSignals, label_name: str, rule: ExcursionRule | None = None) -> list[Event]:
    """Return the events of one label of `RULES`, with scores from `MIN_SCORE` to 1. An unknown signal gives none."""
    rule = rule or RULES[label_name]
    known_mask = np.isfinite(signals.values[:, rule.column])
    times, values = signals.times[known_mask], signals.values[known_mask, rule.column].astype(float)
    events = []
    for indices in np.split(np.arange(len(times)), np.flatnonzero(np.diff(times) > MAX_BRIDGED_GAP) + 1):
        if len(indices) < 3:
            continue
        segment_times, segment_values = times[indices], values[indices]
        interval = float(np.median(np.diff(segment_times)))
        excursions = _compute_excursions(segment_times, segment_values, interval, rule)
        for (span,) in find_objects(label(excursions > rule.min_peak / 2)[0]):
            start, end = float(segment_times[span][0]), float(segment_times[span][-1]) + interval
            peak = float(excursions[span].max()) / rule.min_peak
            # The baseline follows a long closure, which leaves an excursion without a reopening at each of its ends.
            borders = segment_values[[index for index in (span.start - 1, span.stop) if 0 <= index < len(indices)]]
            is_reversed = not rule.is_decrease or all(segment_values[span].min() < (1 - rule.min_peak / 3) * borders)
            if peak >= 1 and is_reversed and rule.min_seconds <= end - start <= rule.max_seconds:
                events.append(Event(label_name, start, end, min(1.0, MIN_SCORE * peak), signals.face))
    return events


def _compute_excursions(times: np.ndarray, values: np.ndarray, interval: float, rule: ExcursionRule) -> np.ndarray:
    if rule.smoothing_seconds:
        values = gaussian_filter1d(values, rule.smoothing_seconds / interval, mode="nearest")
    grid = np.arange(times[0], times[-1], 1 / BASELINE_RATE)
    samples, window_size = np.interp(grid, times, values), round(rule.baseline_seconds * BASELINE_RATE)
    if len(samples) <= window_size:
        baseline = np.percentile(samples, rule.baseline_percentile)
    else:
        baseline = np.interp(times, grid, percentile_filter(samples, rule.baseline_percentile, window_size))
    return 1 - values / np.maximum(baseline, 1e-6) if rule.is_decrease else values - baseline
