"""Decoding of frame scores into events. Every step is local, so an event does not depend on the rest of its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit

from fhgbench.data.event import DEFAULT_THRESHOLD, AnnotatedRecording, Event, group_overlapping_events
from fhgbench.errors import InputError
from fhgbench.spotting.channels import FPS, TrackSegment

MIN_SCORE = 0.05
MAX_STATIC_STD = 0.04  # IOD or radians
MAX_LOG_DURATION_RATIO = 2.0  # limits the extrapolation of the duration prior
MIN_DURATION_FRACTION = 0.5  # of the 5th percentile of a label's durations
UNCALIBRATED_MIN_DURATION_FRACTION = 0.7  # higher, because no duration prior lowers the scores of short events
MIN_OVERLAP_FRACTION = 0.05  # two labels can co-occur if they overlap for this fraction of the rarer one's time


@dataclass(frozen=True)
class LabelDecoder:
    """The conversion of one label's frame scores to events.

    Attributes
    ----------
    min_duration, median_duration : float
        In seconds.
    smoothing : float
        The standard deviation of the Gaussian filter on the frame scores, in seconds.
    boundary_fraction : float
        An event lasts while the smoothed score exceeds this fraction of its peak.
    threshold : float
        The default minimum score of an event.
    coefficients : tuple of float
        Those of a logistic regression on `compute_features`. The default returns the peak itself.
    """

    min_duration: float
    median_duration: float = 1.0
    smoothing: float = 0.13
    boundary_fraction: float = 0.4
    threshold: float = DEFAULT_THRESHOLD
    coefficients: tuple[float, ...] = (0.0, 1.0, 0.0, 0.0)

    def find_peaks(self, scores: np.ndarray) -> list[tuple[float, float, float]]:
        """Return the height and the fractional first and last frame of each candidate in `scores` (n_frames,)."""
        peaks = _find_peaks(gaussian_filter1d(scores, self.smoothing * FPS, mode="nearest"), self.boundary_fraction)
        return [(height, first, last) for height, first, last in peaks if last - first >= self.min_duration * FPS]

    def compute_features(self, heights: np.ndarray, durations: np.ndarray) -> np.ndarray:
        """Return (n_events, 4): 1, the logit of the peak, the log duration over the median, and its square."""
        limit = MAX_LOG_DURATION_RATIO
        log_ratios = np.log(np.clip(durations / self.median_duration, np.exp(-limit), np.exp(limit)))
        return np.c_[np.ones(len(heights)), logit(heights), log_ratios, log_ratios**2]

    def compute_probabilities(self, heights: np.ndarray, durations: np.ndarray) -> np.ndarray:
        """Return the probability that each event matches an annotation."""
        return expit(self.compute_features(heights, durations) @ self.coefficients)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The labels, each with its tier and its decoder. Labels of one tier are mutually exclusive."""

    labels: Sequence[str]
    tiers: np.ndarray
    decoders: Sequence[LabelDecoder]

    @classmethod
    def from_recordings(cls, recordings: Sequence[AnnotatedRecording], is_calibrated: bool = True) -> Self:
        """Assign each label to the first tier with whose labels it does not co-occur."""
        events = [event for recording in recordings for event in recording.events]
        if not events:
            raise InputError("The training recordings have no events. Annotate more of them.")
        labels = sorted({event.label for event in events})
        label_durations = [[event.duration for event in events if event.label == label] for label in labels]
        overlaps = np.zeros((len(labels), len(labels)))
        for recording in recordings:
            for group in group_overlapping_events(recording.events):
                for first, second in combinations(group, 2):
                    overlaps[labels.index(first.label), labels.index(second.label)] += first.compute_overlap(second)
        totals = np.array([sum(durations) for durations in label_durations])
        co_occurs = overlaps + overlaps.T > MIN_OVERLAP_FRACTION * np.minimum.outer(totals, totals)
        tiers = np.zeros(len(labels), int)
        for index in range(len(labels)):
            excluded_tiers = set(tiers[:index][co_occurs[index, :index]])
            tiers[index] = min(set(range(index + 1)) - excluded_tiers)
        fraction = MIN_DURATION_FRACTION if is_calibrated else UNCALIBRATED_MIN_DURATION_FRACTION
        decoders = [
            LabelDecoder(fraction * float(np.quantile(durations, 0.05)), float(np.median(durations)))
            for durations in label_durations
        ]
        return cls(labels, tiers, decoders)

    @property
    def thresholds(self) -> dict[str, float]:
        """Each label's default minimum score."""
        return {label: decoder.threshold for label, decoder in zip(self.labels, self.decoders, strict=True)}

    @property
    def tier_columns(self) -> list[np.ndarray]:
        """Each tier's output columns: one per label, and then one for the tier's background."""
        tiers = self.tiers
        return [np.r_[np.flatnonzero(tiers == tier), len(tiers) + tier] for tier in range(tiers.max() + 1)]

    def replace_thresholds(self, thresholds: Mapping[str, float]) -> Self:
        """Return a copy in which the labels in `thresholds` have those."""
        decoders = [
            replace(decoder, threshold=float(thresholds.get(label, decoder.threshold)))
            for label, decoder in zip(self.labels, self.decoders, strict=True)
        ]
        return replace(self, decoders=decoders)

    def select_peaks(self, scores: np.ndarray) -> list[np.ndarray]:
        """Return each label's rows of height, first and last frame, except those under a higher peak of its tier."""
        selected_peaks: list[list[tuple[float, float, float]]] = [[] for _ in self.labels]
        for tier in np.unique(self.tiers):
            label_indices = np.flatnonzero(self.tiers == tier).tolist()
            peaks = [
                (*peak, index) for index in label_indices for peak in self.decoders[index].find_peaks(scores[:, index])
            ]
            assigned_labels = np.full(len(scores), -1)
            for height, first, last, index in sorted(peaks, reverse=True):
                span_labels = assigned_labels[int(np.ceil(first)) : int(last) + 1]
                if 2 * np.count_nonzero(span_labels < 0) > len(span_labels) and index not in span_labels:
                    span_labels[span_labels < 0] = index
                    selected_peaks[index].append((height, first, last))
        return [np.reshape(peaks, (-1, 3)) for peaks in selected_peaks]

    def decode_events(self, scores: np.ndarray, start: float) -> list[Event]:
        """Decode scores (n_frames, n_labels) at `FPS` from `start` seconds to events of any score."""
        events = []
        for label, decoder, peaks in zip(self.labels, self.decoders, self.select_peaks(scores), strict=True):
            probabilities = decoder.compute_probabilities(peaks[:, 0], (peaks[:, 2] - peaks[:, 1]) / FPS)
            events += [Event(label, *row) for row in np.c_[start + peaks[:, 1:] / FPS, probabilities].tolist()]
        return sorted(events, key=lambda event: (event.start, event.label))

    def decode_segment(self, scores: np.ndarray, segment: TrackSegment) -> list[Event]:
        """Decode the scores of a segment. An expression that a static face has throughout is its neutral shape."""
        is_static = all(channel.std() <= MAX_STATIC_STD for channel in segment.values.T)
        max_duration = (len(segment.values) - 1.5) / FPS if is_static else np.inf
        return [event for event in self.decode_events(scores, segment.start) if event.duration < max_duration]


def _find_peaks(scores: np.ndarray, boundary_fraction: float) -> list[tuple[float, float, float]]:
    """Return the height and the fractional first and last frame of each peak whose span has no higher peak."""
    padded = np.r_[0, scores, 0]
    maxima = np.flatnonzero((scores > padded[:-2]) & (scores >= padded[2:]) & (scores >= MIN_SCORE)) + 1
    values, is_covered, peaks = padded.tolist(), np.zeros(len(padded), bool), []
    for peak_index in maxima[np.argsort(-padded[maxima], kind="stable")].tolist():
        level, first, last = boundary_fraction * values[peak_index], peak_index, peak_index
        while values[first] > level and not is_covered[first]:
            first -= 1
        while values[last] > level and not is_covered[last]:
            last += 1
        if not (is_covered[first] or is_covered[last]):
            onset = first + (level - values[first]) / (values[first + 1] - values[first])
            offset = last - (level - values[last]) / (values[last - 1] - values[last])
            peaks.append((min(values[peak_index], 1.0), max(onset - 1, 0), min(offset - 1, len(scores) - 1)))
        is_covered[first + 1 : last] = True
    return peaks
