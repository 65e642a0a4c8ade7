"""Timed gesture events, and recordings annotated with them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fhgbench.data.track import Track
from fhgbench.errors import InputError, check_count, check_finite, check_type

DEFAULT_THRESHOLD = 0.5  # the minimum score of an event whose spotter has no threshold for its label
DEFAULT_IOU, STRICT_IOU = 0.3, 0.5  # the minimum temporal IoU of a match
CHECKED_LABEL = "(checked)"  # marks a reviewed time span of a partly annotated recording


@dataclass(frozen=True)
class Event:
    """One gesture of one face.

    Parameters
    ----------
    label : str
        Class name of the gesture.
    start, end : float
        Limits in seconds, with ``start <= end``.
    score : float, default=1.0
        Confidence from 0 to 1. An annotation has 1.
    face : int, default=0
        Index of the face in the recording.
    recording : str, default=""
        Name of the recording.

    Examples
    --------
    >>> from fhgbench import Event
    >>> nod = Event("nod", start=1.0, end=2.5)
    >>> nod.duration
    1.5
    >>> nod.compute_overlap(Event("smile", 2.0, 4.0))
    0.5
    """

    label: str
    start: float
    end: float
    score: float = 1.0
    face: int = 0
    recording: str = ""

    def __post_init__(self) -> None:
        check_type("Event.label", self.label, str, "a string")
        check_finite("Event.start", self.start)
        check_finite("Event.end", self.end)
        check_finite("Event.score", self.score)
        check_count("Event.face", self.face, minimum=0)
        check_type("Event.recording", self.recording, str, "a string")
        if self.end < self.start:
            raise InputError(f"Event '{self.label}' must have start <= end, got start={self.start} and end={self.end}.")
        object.__setattr__(self, "face", int(self.face))

    @property
    def duration(self) -> float:
        """The duration in seconds."""
        return self.end - self.start

    def compute_overlap(self, other: "Event") -> float:
        """Return the duration of the intersection with `other`, in seconds."""
        return max(0.0, min(self.end, other.end) - max(self.start, other.start))


@dataclass(frozen=True)
class MeasuredEvent(Event):
    """A detected event with its face's `speaker` and the head's kinematics, which are None if they do not apply."""

    speaker: str = ""
    amplitude_degrees: float | None = None
    frequency_hz: float | None = None
    cycle_count: float | None = None


@dataclass(frozen=True, eq=False)
class AnnotatedRecording:
    """One subject's complete track with all its events. Frames outside the events contain no gesture."""

    name: str
    subject: str
    track: Track
    events: Sequence[Event]
    fold: str = ""


def clip_events(events: Iterable[Event], start: float, end: float) -> list[Event]:
    """Return the parts of `events` that lie between `start` and `end` seconds."""
    return [
        replace(event, start=max(event.start, start), end=min(event.end, end))
        for event in events
        if event.start < end and event.end > start
    ]


def merge_events(events: Iterable[Event]) -> list[Event]:
    """Merge the events that overlap and have one label, as from two tiers, and sort the result by start."""
    events_by_label = defaultdict(list)
    for event in events:
        events_by_label[event.label].append(event)
    merged_events = [
        replace(group[0], end=max(event.end for event in group))
        for label_events in events_by_label.values()
        for group in group_overlapping_events(label_events)
    ]
    return sorted(merged_events, key=lambda event: (event.start, event.label))


def flag_hits(spans: np.ndarray, scores: np.ndarray, reference_spans: np.ndarray, min_iou: float) -> np.ndarray:
    """Match predictions to references one to one, in order of decreasing score.

    Parameters
    ----------
    spans : ndarray of shape (n_predictions, 2)
        Start and end in seconds.
    scores : ndarray of shape (n_predictions,)
    reference_spans : ndarray of shape (n_references, 2)
        Sorted and disjoint.
    min_iou : float
        The minimum temporal IoU of a match.

    Returns
    -------
    is_hit : ndarray of shape (n_predictions,)
    """
    first_indices = reference_spans[:, 1].searchsorted(spans[:, 0], "right")
    stop_indices = reference_spans[:, 0].searchsorted(spans[:, 1])
    is_hit, references = np.zeros(len(spans), bool), dict(enumerate(reference_spans.tolist()))
    order = np.argsort(-scores, kind="stable")
    for index in order[(stop_indices > first_indices)[order]].tolist():
        (start, end), ious = spans[index].tolist(), {}
        for reference_index in range(first_indices[index], stop_indices[index]):
            if span := references.get(reference_index):
                overlap = min(end, span[1]) - max(start, span[0])
                ious[reference_index] = overlap / (max(end, span[1]) - min(start, span[0]))
        if ious and max(ious.values()) >= min_iou - 1e-9:
            is_hit[index] = True
            del references[max(ious, key=ious.__getitem__)]
    return is_hit


def get_spans(events: Iterable[Event], label: str) -> np.ndarray:
    """Return the sorted start and end (n_events, 2) of the events with `label`."""
    return np.reshape(sorted((event.start, event.end) for event in events if event.label == label), (-1, 2))


def compute_average_precision(scores: np.ndarray, is_hit: np.ndarray, reference_count: int) -> float:
    """Return the area under the precision-recall curve of scored predictions. Equal scores form one point."""
    _, score_indices = np.unique(-scores, return_inverse=True)
    hit_counts = np.bincount(score_indices, is_hit)
    precisions = hit_counts.cumsum() / np.bincount(score_indices).cumsum()
    return float(precisions @ hit_counts) / max(reference_count, 1)


def group_overlapping_events(events: Iterable[Event]) -> list[list[Event]]:
    """Partition events into transitively overlapping groups, which can be processed independently."""
    groups: list[list[Event]] = []
    group_end = -float("inf")
    for event in sorted(events, key=lambda event: event.start):
        if event.start >= group_end:
            groups.append([])
        groups[-1].append(event)
        group_end = max(group_end, event.end)
    return groups
