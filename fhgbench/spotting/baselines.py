"""Baseline spotters for ``task=spot``."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fhgbench.classifiers.minirocket import KERNEL_LENGTH, MiniRocketClassifier
from fhgbench.data.event import AnnotatedRecording, Event
from fhgbench.data.track import Track, interpolate_rows
from fhgbench.errors import check_count, check_positive
from fhgbench.spotting.channels import FPS, ROLL, TrackSegment, extract_segments, select_channels
from fhgbench.spotting.decoding import Vocabulary
from fhgbench.spotting.training_data import compute_event_durations, extract_training_segments

BATCH_SIZE = 2000  # windows


@dataclass(frozen=True)
class FixedPosition:
    """The most frequent label, once per file, from its median start to its median end relative to the file's length.

    It ignores the face, so it measures how much the trimming of a corpus's files reveals.
    """

    def spot(self, train: Sequence[AnnotatedRecording], tracks: Sequence[Track], seed: int) -> list[list[Event]]:
        """Return one event per track."""
        event_counts = Counter(event.label for recording in train for event in recording.events)
        label = max(Vocabulary.from_recordings(train, is_calibrated=False).labels, key=event_counts.__getitem__)
        relative_spans = [
            np.interp([event.start, event.end], recording.track.times[[0, -1]], [0, 1])
            for recording in train
            for event in recording.events
            if event.label == label
        ]
        spans = [np.interp(np.median(relative_spans, axis=0), [0, 1], track.times[[0, -1]]) for track in tracks]
        return [[Event(label, start, end)] if end > start else [] for start, end in spans]


@dataclass(frozen=True, kw_only=True)
class SlidingMiniRocket:
    """MiniRocket on sliding windows, with the channels and the decoding of the network spotter.

    Parameters
    ----------
    window : float, default=1.5
        The window length in seconds. A window has the label of its centre.
    step : float, default=0.2
        The seconds between windows.
    n_kernels : int, default=2000
        The number of convolution kernels.
    max_windows : int, default=3000
        The maximum number of training windows.
    """

    window: float = 1.5
    step: float = 0.2
    n_kernels: int = 2000
    max_windows: int = 3000

    def __post_init__(self) -> None:
        check_positive("window", self.window)
        check_positive("step", self.step)
        check_count("max_windows", self.max_windows, minimum=2)

    def spot(self, train: Sequence[AnnotatedRecording], tracks: Sequence[Track], seed: int) -> list[list[Event]]:
        """Train on some recordings, and return the events of any score in each track."""
        vocabulary = Vocabulary.from_recordings(train, is_calibrated=False)
        segments = extract_training_segments(train)
        label_masks = [compute_event_durations(segment, vocabulary.labels) > 0 for segment in segments]
        centres = [
            (index, frame) for index, mask in enumerate(label_masks) for frame in range(0, len(mask), self._frame_step)
        ]
        sampled_centres = np.random.default_rng(seed).permutation(centres)[: self.max_windows]
        # Each set of simultaneous labels is a class.
        window_labels = [label_masks[index][frame] for index, frame in sampled_centres]
        label_sets, y = np.unique(window_labels, axis=0, return_inverse=True)
        X = [self._extract_window(segments[index].values, frame) for index, frame in sampled_centres]
        classifier = MiniRocketClassifier(self.n_kernels, max(KERNEL_LENGTH, len(X[0])), seed).fit(X, y)

        def predict_events(segment: TrackSegment) -> list[Event]:
            values, frame_count = select_channels(segment.values, segments[0].values.shape[1]), len(segment.values)
            windows = [self._extract_window(values, frame) for frame in range(0, frame_count, self._frame_step)]
            batches = [windows[start : start + BATCH_SIZE] for start in range(0, len(windows), BATCH_SIZE)]
            label_scores = np.concatenate([classifier.predict_proba(batch) for batch in batches]) @ label_sets
            positions = np.minimum(np.arange(frame_count) / self._frame_step, len(windows) - 1)
            return vocabulary.decode_events(interpolate_rows(label_scores, positions), segment.start)

        return [[event for segment in extract_segments(track) for event in predict_events(segment)] for track in tracks]

    @property
    def _frame_step(self) -> int:
        return max(1, round(self.step * FPS))

    def _extract_window(self, values: np.ndarray, frame: int) -> np.ndarray:
        radius = round(self.window * FPS / 2)
        window = values[np.clip(np.arange(frame - radius, frame + radius + 1), 0, len(values) - 1)]
        window[:, :ROLL] -= window[radius, :ROLL].copy()
        return window
