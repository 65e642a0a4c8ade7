"""Sampling of augmented training windows from annotated recordings."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fhgbench.data.event import AnnotatedRecording, Event, clip_events
from fhgbench.errors import InputError
from fhgbench.spotting.channels import FPS, MIRROR, N_CHANNELS, N_POSE, TrackSegment, check_signals, extract_segments
from fhgbench.spotting.inputs import STRIDE

log = logging.getLogger(__name__)

CONCATENATION_PROBABILITY = 0.3  # that a window may continue into the next segment
PADDING_WEIGHT = 0.2  # of the repeated frames beyond a segment's end
MIN_IDENTITY_STD = np.where(np.arange(N_CHANNELS) < N_POSE, 0.1, 0.035)  # between subjects at rest
MAX_SAMPLE_WEIGHT = 5.0
MAX_LATERAL_FRACTION = 0.75  # above this fraction of movement to one side, mirroring would change a label's meaning


@dataclass(frozen=True)
class AugmentationConfig:
    """The random perturbation of each training window.

    Parameters
    ----------
    log_speed_std : float, default=0.3
        The standard deviation of the logarithm of the playback speed.
    log_amplitude_std : float, default=0.5
        The standard deviation of the logarithm of the movement's amplitude.
    identity_offset_scale : float, default=0.7
        The fraction of the difference between two segments' mean faces that is added.
    max_distractor_scale : float, default=0.4
        The maximum fraction of another window's movement that is added.
    truncation_probability : float, default=0.3
        The probability that each end of a window is cut off.
    """

    log_speed_std: float = 0.3
    log_amplitude_std: float = 0.5
    identity_offset_scale: float = 0.7
    max_distractor_scale: float = 0.4
    truncation_probability: float = 0.3

    def scale_strength(self, factor: float) -> "AugmentationConfig":
        """Multiply the variances of speed and amplitude, the distractors and the truncations by `factor`."""
        return replace(
            self,
            log_speed_std=self.log_speed_std * factor**0.5,
            log_amplitude_std=self.log_amplitude_std * factor**0.5,
            max_distractor_scale=self.max_distractor_scale * factor,
            truncation_probability=self.truncation_probability * factor,
        )


@dataclass(frozen=True, eq=False)
class AnnotatedSegment(TrackSegment):
    """A segment with its subject and the parts of events that lie in it."""

    subject: str
    events: Sequence[Event]

    def slice_frames(self, first: int, stop: int) -> "AnnotatedSegment":
        """Return the frames from `first` up to `stop`."""
        start, end = self.start + first / FPS, self.start + stop / FPS
        return AnnotatedSegment(start, self.values[first:stop], self.subject, clip_events(self.events, start, end))


def extract_training_segments(recordings: Sequence[AnnotatedRecording]) -> list[AnnotatedSegment]:
    """Return every segment, with the channels that all recordings have."""
    pairs = [(segment, recording) for recording in recordings for segment in extract_segments(recording.track)]
    if not pairs:
        raise InputError("The training recordings show no face. Check their tracking with task=landmarks.")
    names_by_count = {segment.values.shape[1]: recording.name for segment, recording in pairs}
    channel_count = min(names_by_count)
    for count, name in names_by_count.items():
        check_signals(name, count, channel_count)
    if len(names_by_count) > 1:
        log.warning("%s has no landmarks, so only the head pose of all recordings is used.", names_by_count[N_POSE])
    segments = [
        AnnotatedSegment(
            segment.start,
            segment.values[:, :channel_count],
            recording.subject,
            clip_events(recording.events, segment.start, segment.end),
        )
        for segment, recording in pairs
    ]
    if not any(segment.events for segment in segments):
        raise InputError("No training event shows a face. Check that start and end are in seconds.")
    return segments


def has_lateral_label(segments: Sequence[AnnotatedSegment], labels: Sequence[str]) -> bool:
    """Return whether the events of one of `labels` move consistently to one side of their starting pose."""
    offsets_by_label = defaultdict(list)
    for segment in segments:
        values, times = segment.values[:, MIRROR[: segment.values.shape[1]] < 0], segment.times
        for event in segment.events:
            first, stop = times.searchsorted([event.start, event.end])
            offsets_by_label[event.label].append(values[first:stop] - values[max(first - FPS // 5, 0)])
    return any(
        (np.abs(offsets.sum(axis=0)) > MAX_LATERAL_FRACTION * np.abs(offsets).sum(axis=0)).any()
        for offsets in map(np.concatenate, (offsets_by_label[label] for label in labels if label in offsets_by_label))
    )


def compute_event_durations(segment: AnnotatedSegment, labels: Sequence[str]) -> np.ndarray:
    """Return the duration in seconds of each frame's event of each label, or 0; shape (n_frames, n_labels)."""
    durations, times = np.zeros((len(segment.values), len(labels)), np.float32), segment.times
    for event in segment.events:
        durations[slice(*times.searchsorted([event.start, event.end])), labels.index(event.label)] = event.duration
    return durations


class WindowSampler:
    """The concatenated segments of all recordings, from which augmented windows are sampled.

    Windows are truncated and concatenated at random positions, so that file boundaries carry no information.
    """

    def __init__(self, segments: Sequence[AnnotatedSegment], labels: Sequence[str], is_mirror_invariant: bool) -> None:
        self.values = np.concatenate([segment.values for segment in segments])
        self.is_mirror_invariant = is_mirror_invariant
        durations = np.concatenate([compute_event_durations(segment, labels) for segment in segments])
        self.label_mask = durations > 0
        # Weight frames inversely to event duration, because the metrics count events.
        median_duration = np.median(durations[self.label_mask]) if self.label_mask.any() else 1.0
        duration_weights = median_duration / np.maximum(durations, 1e-3)
        self.sample_weight = self.label_mask * np.minimum(duration_weights, MAX_SAMPLE_WEIGHT)
        lengths = np.array([len(segment.values) for segment in segments])
        self.last_frames = np.repeat(lengths.cumsum() - 1, lengths)  # of each frame's segment
        self.first_frames = self.last_frames - np.repeat(lengths - 1, lengths)
        self.mean_faces = np.array([segment.values.mean(axis=0) for segment in segments])
        # A few subjects underestimate the variance between faces.
        min_variances = MIN_IDENTITY_STD[: self.values.shape[1]] ** 2
        self.extra_identity_std = np.sqrt(2 * np.maximum(min_variances - self.mean_faces.var(axis=0), 0))

    def sample_batch(
        self, n_steps: int, n_windows: int, augmentation: AugmentationConfig, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return channels (n_steps, n_windows, n_channels), and each step's frame index and weight."""
        centres = rng.integers(len(self.values), size=n_windows)
        speeds = STRIDE * rng.lognormal(0, augmentation.log_speed_std, n_windows)
        unclipped = centres + rng.random(n_windows) + speeds * (np.arange(n_steps)[:, None] - n_steps / 2)
        is_concatenated = rng.random(n_windows) < CONCATENATION_PROBABILITY
        first = np.where(is_concatenated, 0, self.first_frames[centres])
        last = np.where(is_concatenated, self.last_frames[-1], self.last_frames[centres])
        frames_before, frames_after = rng.integers(STRIDE * n_steps // 2, size=(2, n_windows))
        truncates_start, truncates_end = rng.random((2, n_windows)) < augmentation.truncation_probability
        first = np.where(truncates_start, np.maximum(first, centres - frames_before), first)
        last = np.where(truncates_end, np.minimum(last, centres + frames_after), last)
        positions = np.clip(unclipped, first, last)
        frames = positions.astype(int)
        values, next_values = self.values[frames], self.values[np.minimum(frames + 1, self.last_frames[frames])]
        values += (positions - frames).astype(np.float32)[..., None] * (next_values - values)
        # The label of padding is unknown where it repeats a frame of an event.
        weights = np.where(positions == unclipped, 1, PADDING_WEIGHT * ~self.label_mask[frames].any(axis=2))
        return self._augment_windows(values, augmentation, rng), frames, weights.astype(np.float32)

    def _augment_windows(self, values: np.ndarray, config: AugmentationConfig, rng: np.random.Generator) -> np.ndarray:
        _, n_windows, n_channels = values.shape
        means = values.mean(axis=0)
        values -= means
        distractor_scales = rng.uniform(0, config.max_distractor_scale, (n_windows, 1)).astype(np.float32)
        values += np.roll(values, 1, axis=1) * distractor_scales
        window_gains = rng.lognormal(0, config.log_amplitude_std, (n_windows, 1))
        channel_gains = rng.lognormal(0, config.log_amplitude_std / 2, (n_windows, n_channels))
        values *= (window_gains * channel_gains).astype(np.float32)
        first_faces, second_faces = self.mean_faces[rng.integers(len(self.mean_faces), size=(2, n_windows))]
        identity_offsets = first_faces - second_faces + self.extra_identity_std * rng.normal(size=means.shape)
        values += means + config.identity_offset_scale * identity_offsets
        if self.is_mirror_invariant:
            values[:, ::2] *= MIRROR[:n_channels]
        return values
