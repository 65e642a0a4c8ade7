"""Evaluation of spotters on subject folds. Folds split whole recordings, before any window is extracted."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from fhgbench.data.clip import Clip, Corpus, InMemoryRecording
from fhgbench.data.contracts import check_interface, validate_events
from fhgbench.data.event import DEFAULT_THRESHOLD, AnnotatedRecording, Event
from fhgbench.data.track import Track
from fhgbench.errors import InputError
from fhgbench.evaluation.fits import run_fits
from fhgbench.evaluation.protocols import EvaluationProtocol, Split
from fhgbench.runtime.cache import Arrays
from fhgbench.runtime.fingerprint import compute_digest, compute_fingerprint
from fhgbench.runtime.isolation import isolate_component
from fhgbench.runtime.workspace import Workspace


class EventSpotter(Protocol):
    """The interface of a spotter.

    It may also have ``spot_with_calibration``, as `fhgbench.spotting.calibrated_spotter.CalibratedSpotter` does.
    """

    def spot(self, train: Sequence[AnnotatedRecording], tracks: Sequence[Track], seed: int) -> list[list[Event]]:
        """Train on some recordings, and return the events of any score in each track."""


def compute_recording_digest(recording: AnnotatedRecording) -> str:
    """Hash the signals, times, subject and events of a recording."""
    events = [(event.label, event.start, event.end) for event in recording.events]
    return compute_digest(InMemoryRecording(recording.track).compute_digest(), recording.subject, events)


@dataclass(frozen=True, eq=False)
class SpottingProblem:
    """Recordings and their folds."""

    recordings: Sequence[AnnotatedRecording]
    classes: Sequence[str]
    splits: Sequence[Split]

    @classmethod
    def from_protocol(
        cls, protocol: EvaluationProtocol, name: str, recordings: Sequence[AnnotatedRecording], seed: int
    ) -> "SpottingProblem":
        """Split recordings by a clip protocol, to which each is one unlabelled clip and one clip per event."""
        classes = sorted({event.label for recording in recordings for event in recording.events})
        if not classes:
            raise InputError(f"{name} has no events to spot. Annotate some, or change labels= and background=.")
        clips: list[Clip] = []
        owners = []
        for index, recording in enumerate(recordings):
            source = InMemoryRecording(recording.track)
            for label in ["", *(event.label for event in recording.events)]:
                clips.append(Clip(str(len(clips)), recording.subject, source, label, fold=recording.fold))
                owners.append(index)
        recording_indices = np.array(owners)
        (problem,) = protocol.problems(Corpus(name, clips, ["", *classes]), seed)
        splits = [
            Split(split.fold, np.unique(recording_indices[split.train]), np.unique(recording_indices[split.test]))
            for split in problem.splits
        ]
        return cls(recordings, classes, splits)


@dataclass(frozen=True, eq=False)
class SpottingResult:
    """Test recordings, the `candidates` of any score that were found in them, and each candidate's threshold.

    `frame_runs` are the spotter's frame-wise decisions, or None if it makes none.
    """

    recordings: Sequence[AnnotatedRecording]
    candidates: Sequence[Event]
    thresholds: Sequence[float]
    frame_runs: Sequence[Event] | None = None

    def select_events(self, threshold: float | None = None) -> list[Event]:
        """Return the candidates whose score reaches `threshold`, by default their own."""
        thresholds = self.thresholds if threshold is None else [threshold] * len(self.candidates)
        return [event for event, minimum in zip(self.candidates, thresholds, strict=True) if event.score >= minimum]


def run_spotting_folds(
    problem: SpottingProblem, spotter: EventSpotter, workspace: Workspace, frame_classes: Sequence[Sequence[str]] = ()
) -> SpottingResult:
    """Train the spotter on each fold, and apply it to the fold's test recordings.

    A recording that several folds test is listed once per fold, with the fold in its name. `frame_classes` are the
    groups of labels between which the spotter decides in each frame.
    """
    check_interface("spotter", spotter)
    recordings, classes = problem.recordings, problem.classes
    config_digest = compute_fingerprint([spotter, _SpotterFit, classes, frame_classes, workspace.seed])
    digests = np.array([compute_recording_digest(recording) for recording in recordings])
    fits = []
    for split in problem.splits:
        key = compute_digest(config_digest, digests[split.train], digests[split.test])
        train, tracks = [recordings[index] for index in split.train], [recordings[index].track for index in split.test]
        fits.append(_SpotterFit(key, spotter, train, tracks, classes, frame_classes, workspace.seed))
    results = run_fits(fits, workspace)

    has_repeats = sum(len(split.test) for split in problem.splits) > len(recordings)
    test_recordings, candidates, thresholds, frame_runs = [], [], [], []
    for split, fit in zip(problem.splits, fits, strict=True):
        suffix = f" (fold {split.fold})" if has_repeats else ""
        fold_recordings = [
            replace(recordings[index], name=recordings[index].name + suffix, fold=split.fold) for index in split.test
        ]
        test_recordings += fold_recordings
        for track_index, class_index, start, end, score, threshold in results[fit.key].tolist():
            recording, label = fold_recordings[int(track_index)], classes[int(class_index)]
            event = Event(label, start, end, score, recording.track.face, recording.name)
            if math.isnan(threshold):
                frame_runs.append(event)
            else:
                candidates.append(event)
                thresholds.append(threshold)
    has_frame_runs = hasattr(spotter, "spot_with_calibration")
    return SpottingResult(test_recordings, candidates, thresholds, frame_runs if has_frame_runs else None)


@dataclass(frozen=True, eq=False)
class _SpotterFit:
    """One fold of a spotter, which receives only the tracks of the test recordings."""

    key: str
    estimator: EventSpotter
    train: Sequence[AnnotatedRecording]
    tracks: Sequence[Track]
    classes: Sequence[str]
    frame_classes: Sequence[Sequence[str]]
    seed: int

    def compute_result(self) -> Arrays:
        """Return rows of track index, class index, start, end, score and threshold, which is NaN for a frame run."""
        start_time = time.perf_counter()
        arguments, track_count = (self.train, self.tracks, self.seed), len(self.tracks)
        with isolate_component(self.estimator, self.seed) as spotter:
            if hasattr(spotter, "spot_with_calibration"):
                events, thresholds, frame_runs = spotter.spot_with_calibration(*arguments, self.frame_classes)
            else:
                events, thresholds, frame_runs = spotter.spot(*arguments), {}, [[]] * track_count
            outputs = [
                (validate_events(spotter, events, track_count, self.classes), thresholds),
                (validate_events(spotter, frame_runs, track_count, self.classes), dict.fromkeys(self.classes, np.nan)),
            ]
        rows = [
            (
                track_index,
                self.classes.index(event.label),
                event.start,
                event.end,
                event.score,
                label_thresholds.get(event.label, DEFAULT_THRESHOLD),
            )
            for events_by_track, label_thresholds in outputs
            for track_index, track_events in enumerate(events_by_track)
            for event in track_events
        ]
        return {"values": np.array(rows, float).reshape(-1, 6), "seconds": np.array(time.perf_counter() - start_time)}
