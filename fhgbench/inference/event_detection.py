"""The events of one face: gestures from the model, and blinks and brow raises from the signals."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import isnan
from pathlib import Path
from typing import Any, Self

from fhgbench.data.event import Event, MeasuredEvent
from fhgbench.data.track import MAX_BRIDGED_GAP, Track
from fhgbench.errors import make_unknown_choice_error, raise_input_errors
from fhgbench.formats.elan import NO_FACE
from fhgbench.runtime.fingerprint import compute_digest
from fhgbench.signals.facial_events import RULES, detect_facial_events
from fhgbench.signals.kinematics import measure_kinematics
from fhgbench.signals.measurement import FaceSignals
from fhgbench.spotting.channels import FPS, TrackSegment, extract_segments
from fhgbench.spotting.model import GestureModel
from fhgbench.spotting.options import parse_labels, parse_threshold

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class EventDetector:
    """A gesture model with the labels to export. If `threshold` is None, each label has its default threshold."""

    model: GestureModel
    threshold: float | None
    labels: Sequence[str]

    @classmethod
    def from_options(cls, model: str | Path | None, threshold: float | None, labels: Sequence[str] | None) -> Self:
        """Validate the options of `analyze`. With a user's model, `RULES` apply only on request."""
        gesture_model = GestureModel.load(model)
        choices = list(dict.fromkeys([*gesture_model.vocabulary.labels, *RULES]))
        requested_labels = parse_labels(labels) or (
            gesture_model.vocabulary.labels if model and model != "shipped" else choices
        )
        raise_input_errors(
            str(make_unknown_choice_error("label", label, choices))
            for label in requested_labels
            if label not in choices
        )
        threshold = parse_threshold(threshold)
        return cls(gesture_model, threshold, [label for label in choices if label in requested_labels])

    @property
    def settings(self) -> dict[str, Any]:
        """The values that must be equal for all recordings in one events.csv."""
        model_digest = compute_digest(*chain.from_iterable(sorted(self.model.to_arrays().items())))
        threshold = "default" if self.threshold is None else self.threshold
        return {"model": model_digest[:12], "threshold": threshold, "labels": list(self.labels)}

    def uses_rule(self, label: str) -> bool:
        """Return whether a label of `RULES` is exported and is not a label of the model."""
        return label in self.labels and label not in self.model.vocabulary.labels

    def detect_events(
        self, track: Track, signals: FaceSignals, recording: str, speaker: str
    ) -> tuple[list[MeasuredEvent], list[Event]]:
        """Return the events of one face in order of their start, and the intervals in which it is absent."""
        events, segments = self._spot_gestures(track, recording)
        for label in RULES:
            if self.uses_rule(label):
                events += [
                    event for event in detect_facial_events(signals, label) if event.score >= (self.threshold or 0)
                ]
        measured_events = []
        for event in events:
            kinematics = (None if isnan(value) else value for value in measure_kinematics(signals, event))
            values = event.label, event.start, event.end, event.score, track.face, recording, speaker
            measured_events.append(MeasuredEvent(*values, *kinematics))
        gaps = _find_gaps(segments, track.time_span)
        absences = [Event(NO_FACE, start, end, face=track.face, recording=recording) for start, end in gaps]
        return sorted(measured_events, key=lambda event: event.start), absences

    def _spot_gestures(self, track: Track, recording: str) -> tuple[list[Event], list[TrackSegment]]:
        """Return the model's events for the selected labels, and the segments in which it searched."""
        segments = extract_segments(track)
        for segment in segments[:1]:
            available_labels = self.model.get_available_labels(segment.values.shape[1], recording)
            if absent_labels := set(self.labels).intersection(self.model.vocabulary.labels) - set(available_labels):
                log.warning(
                    "%s has only head pose, so these are not found: %s", recording, ", ".join(sorted(absent_labels))
                )
        events = self.model.find_events(segments, self.threshold)
        return [event for event in events if event.label in self.labels], segments


def _find_gaps(segments: Sequence[TrackSegment], time_span: tuple[float, float]) -> list[tuple[float, float]]:
    """Return the intervals outside the segments that exceed `MAX_BRIDGED_GAP`; without segments, all `time_span`."""
    gap_starts = [time_span[0], *(segment.start + (len(segment.values) - 1) / FPS for segment in segments)]
    gap_ends = [*(segment.start for segment in segments), time_span[1]]
    min_duration = MAX_BRIDGED_GAP if segments else 0
    return [(start, end) for start, end in zip(gap_starts, gap_ends, strict=True) if end - start > min_duration]
