"""``task=spot``: one spotter on the recordings of unseen subjects, or an existing model on all recordings."""

import logging
from collections import namedtuple
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from fhgbench.config.instantiation import Config, instantiate_node
from fhgbench.data.event import AnnotatedRecording, Event
from fhgbench.errors import InputError, check_type
from fhgbench.evaluation.event_metrics import (
    build_match_table,
    collect_event_statistics,
    compute_average_precisions,
    compute_event_metrics,
    count_matches_by,
    summarise_events,
)
from fhgbench.evaluation.frame_metrics import collect_frame_statistics
from fhgbench.evaluation.spotter_runner import SpottingProblem, SpottingResult, run_spotting_folds
from fhgbench.evaluation.statistics import summarise_statistics
from fhgbench.formats.events import format_events_csv
from fhgbench.formats.sheet import to_csv
from fhgbench.runtime.files import write_text
from fhgbench.runtime.fingerprint import compute_digest
from fhgbench.runtime.workspace import Workspace
from fhgbench.spotting.channels import extract_segments
from fhgbench.spotting.model import GestureModel
from fhgbench.spotting.options import parse_labels, parse_threshold
from fhgbench.tasks.outcome import record_statistics
from fhgbench.tasks.train import find_overridden_keys, load_training_recordings

log = logging.getLogger(__name__)

# The values of an event that are hashed. These names are part of stored digests, and must not follow the Event class.
_HashedEvent = namedtuple("Event", "label start end score face recording")  # type: ignore[name-match]


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Cross-validate the spotter, or apply ``model``, and record the events and their metrics."""
    threshold = parse_threshold(config["threshold"])
    corpus_name, result = _apply_model(config, workspace) if config["model"] else _cross_validate(config, workspace)
    test_recordings, predicted_events = result.recordings, result.select_events(threshold)
    frame_classes = _get_frame_classes(config, test_recordings)

    match_table = build_match_table(test_recordings, predicted_events)
    average_precisions = compute_average_precisions(test_recordings, result.candidates)
    label_counts = count_matches_by(match_table, "label")
    label_table = label_counts[["true", "found"]].join(compute_event_metrics(label_counts).round(4)).reset_index()
    write_text(run_directory / "events.csv", format_events_csv(predicted_events))
    write_text(run_directory / "labels.csv", to_csv([label_table.columns, *label_table.itertuples(index=False)]))
    time_spans = [recording.track.time_span for recording in test_recordings]
    frame_runs = predicted_events if result.frame_runs is None else result.frame_runs
    frame_statistics = collect_frame_statistics(test_recordings, frame_runs, frame_classes)
    metrics = summarise_events(match_table, sum(end - start for start, end in time_spans) / 60)
    metrics |= summarise_statistics(frame_statistics) | {
        "event_average_precision": fmean(average_precisions.values() or [0])
    }
    return {
        "corpus": corpus_name,
        "data": _compute_data_digest(corpus_name, test_recordings),
        "folds": _compute_folds_digest(corpus_name, test_recordings),
        "metrics": metrics,
        "average_precision_by_label": average_precisions,
        **record_statistics(collect_event_statistics(match_table) | frame_statistics),
    }


def _cross_validate(config: Config, workspace: Workspace) -> tuple[str, SpottingResult]:
    spotter, protocol = instantiate_node(config["spotter"]), instantiate_node(config["protocol"])
    corpus_name, recordings = load_training_recordings(config, workspace)
    problem = SpottingProblem.from_protocol(protocol, corpus_name, recordings, workspace.seed)
    return corpus_name, run_spotting_folds(problem, spotter, workspace, _get_frame_classes(config, recordings))


def _apply_model(config: Config, workspace: Workspace) -> tuple[str, SpottingResult]:
    """Find the labels that both the model and the annotations have, in every recording."""
    model = GestureModel.load(config["model"])
    if keys := find_overridden_keys(config, ["spotter", "protocol"]):
        log.warning("model= is scored on all recordings without training, so this has no effect: %s", ", ".join(keys))
    corpus_name, recordings = load_training_recordings(config, workspace)
    annotated_labels = {event.label for recording in recordings for event in recording.events}
    labels = annotated_labels & set(model.vocabulary.labels)
    if not labels:
        raise InputError(
            f"model={config['model']} has the labels {', '.join(model.vocabulary.labels)}, and {corpus_name} has "
            "none of them. Rename the annotations, or train a model on them."
        )
    if unknown_labels := sorted(annotated_labels - labels):
        log.warning("The model does not have these labels, so they are not scored: %s", ", ".join(unknown_labels))
    calls = [(model, recording, labels) for recording in recordings]
    candidates = list(chain.from_iterable(workspace.map_calls(_find_candidates, calls, "spotting")))
    recordings = [
        replace(recording, events=[event for event in recording.events if event.label in labels], fold="")
        for recording in recordings
    ]
    thresholds = model.vocabulary.thresholds
    return corpus_name, SpottingResult(recordings, candidates, [thresholds[event.label] for event in candidates])


def _find_candidates(model: GestureModel, recording: AnnotatedRecording, labels: Collection[str]) -> list[Event]:
    candidates = model.find_candidates(extract_segments(recording.track))
    return [
        replace(event, face=recording.track.face, recording=recording.name)
        for event in candidates
        if event.label in labels
    ]


def _get_frame_classes(config: Config, recordings: Sequence[AnnotatedRecording]) -> list[list[str]]:
    """Return the labels of each class. A label that ``frame_classes`` does not list is a class of its own."""
    check_type("frame_classes", config["frame_classes"], Mapping | None, "a mapping from a class name to its labels")
    groups = list(map(parse_labels, (config["frame_classes"] or {}).values()))
    labels = {event.label for recording in recordings for event in recording.events}
    return groups + [[label] for label in sorted(labels.difference(*groups))]


def _compute_data_digest(corpus_name: str, recordings: Sequence[AnnotatedRecording]) -> str:
    """Hash the annotations without the folds and onsets, which depend on the seed if clips are joined."""
    events = [(recording.subject, event) for recording in recordings for event in recording.events]
    return compute_digest(
        corpus_name, sorted((subject, event.label, round(event.duration, 6)) for subject, event in events)
    )


def _compute_folds_digest(corpus_name: str, recordings: Sequence[AnnotatedRecording]) -> str:
    """Hash the folds and annotations but not the points, so that runs with different trackers are comparable."""
    rows = []
    for recording in recordings:
        events = [
            _HashedEvent(event.label, event.start, event.end, event.score, event.face, event.recording)
            for event in recording.events
        ]
        rows.append((recording.name, recording.subject, recording.fold, events))
    return compute_digest(corpus_name, rows)
