"""Conversion of a corpus of clips to whole recordings with events, the input of spotters."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from fhgbench.corpora.clip_ids import format_clip_id, get_recording_name
from fhgbench.corpora.concatenation import concatenate_clips
from fhgbench.data.clip import Clip, Corpus, Recording
from fhgbench.data.event import (
    CHECKED_LABEL,
    AnnotatedRecording,
    Event,
    clip_events,
    group_overlapping_events,
    merge_events,
)
from fhgbench.data.track import KEYPOINT_KEY, ROTATION_KEYS, TIME_TOLERANCE, TRANSLATION_KEYS, Track
from fhgbench.errors import InputError, make_unknown_choice_error, raise_input_errors
from fhgbench.runtime.fingerprint import make_rng
from fhgbench.runtime.workspace import Workspace

log = logging.getLogger(__name__)


def is_presegmented(corpus: Corpus) -> bool:
    """Return whether every clip is a whole file, so that the corpus has no frames outside a gesture."""
    return all(clip.start is None and clip.end is None for clip in corpus.clips)


def load_annotated_recordings(
    corpus: Corpus, workspace: Workspace, labels: Sequence[str] | None = None, background: Sequence[str] = ()
) -> list[AnnotatedRecording]:
    """Read each recording of a corpus, with its clips as events.

    Parameters
    ----------
    corpus : Corpus
        Labelled clips. A presegmented corpus is concatenated into one recording per subject and fold.
    workspace : Workspace
        Provides the workers, and the seed of the concatenation.
    labels : sequence of str, optional
        The labels that become events. Defaults to all that are not in `background`.
    background : sequence of str
        The labels that mean "no gesture".

    Returns
    -------
    recordings : list of AnnotatedRecording
        Overlapping events with the same label are merged. If the corpus has clips labelled `CHECKED_LABEL`, the
        recordings are those time spans.
    """
    if not corpus.classes:
        raise InputError(f"{corpus.name} has no labels, which spotting requires. Add a label column.")
    for label in set(labels or ()) - set(corpus.classes):
        raise make_unknown_choice_error("label", label, corpus.classes)
    selected_labels = set(labels) if labels else set(corpus.classes) - set(background)

    clips_by_recording: dict[Recording, list[Clip]] = defaultdict(list)
    for clip in corpus.clips:
        clips_by_recording[clip.recording].append(clip)
    calls = [(clips,) for clips in clips_by_recording.values()]
    results = workspace.map_calls(_read_recording, calls, "reading recordings")
    raise_input_errors(result for result in results if isinstance(result, str))
    recordings = [result for result in results if isinstance(result, AnnotatedRecording)]

    if names_without_face := [recording.name for recording in recordings if not recording.track.face_mask.any()]:
        consequence = "are left out" if is_presegmented(corpus) else "their events count as missed"
        log.warning("These recordings have no face at all, and %s: %s", consequence, ", ".join(names_without_face))
    if is_presegmented(corpus):
        for recording in recordings:
            recording.track.check_points(recording.name, "joining whole clips (give start and end instead)")
        recordings = _concatenate_by_subject(recordings, set(background) - selected_labels, workspace.seed)
    if CHECKED_LABEL in corpus.classes:
        recordings = [span for recording in recordings for span in _split_checked_spans(recording)]
    return [replace(recording, events=_select_events(recording, selected_labels)) for recording in recordings]


def _read_recording(clips: Sequence[Clip]) -> AnnotatedRecording | str:
    """Read the recording that `clips` have in common, or return an error message."""
    first_clip = clips[0]
    name = get_recording_name(first_clip)
    if len({(clip.subject, clip.fold) for clip in clips}) > 1:
        return f"{name} is in several folds, but spotting cannot split a recording. Correct the fold column."
    try:
        track = _read_signals(first_clip.recording)
        for clip in clips:
            clip.track()  # raises if the clip's span exceeds the recording
    except InputError as error:
        return str(error)

    track_start, track_end = track.time_span
    events = []
    for clip in clips:
        start = track_start if clip.start is None else clip.start
        end = clip.end or track_end
        if end > start:
            events.append(Event(clip.label, float(start), float(end)))
    return AnnotatedRecording(name, first_clip.subject, track, events, first_clip.fold)


def _read_signals(recording: Recording) -> Track:
    """Read only the landmarks, or for a recording without them the head's keypoint or pose."""
    track = recording.read()
    if track.has_points:
        return Track(track.points, track.times, track.face)
    if KEYPOINT_KEY in track.arrays:
        return track
    with suppress(InputError):  # translation is optional
        return recording.read((*ROTATION_KEYS, *TRANSLATION_KEYS))
    return recording.read(ROTATION_KEYS)


def _split_checked_spans(recording: AnnotatedRecording) -> list[AnnotatedRecording]:
    """Return each reviewed span as a recording of its own, so that nothing else is trained on or scored."""
    events = [event for event in recording.events if event.label != CHECKED_LABEL]
    # Spans that only touch are merged too.
    spans = [
        replace(event, end=event.end + TIME_TOLERANCE) for event in recording.events if event.label == CHECKED_LABEL
    ]
    recordings = []
    for group in group_overlapping_events(spans):
        start, end = group[0].start, round(max(span.end for span in group) - TIME_TOLERANCE, 6)
        name, track = format_clip_id(recording.name, start, end), recording.track.slice_time(start, end)
        if len(track):
            recordings.append(replace(recording, name=name, track=track, events=clip_events(events, start, end)))
    return recordings


def _concatenate_by_subject(
    recordings: Sequence[AnnotatedRecording], background_labels: set[str], seed: int
) -> list[AnnotatedRecording]:
    """Concatenate whole-file clips into one recording per subject and fold."""
    groups = defaultdict(list)
    for recording in recordings:
        if recording.events and recording.track.face_mask.any():
            groups[recording.subject, recording.fold].append(recording)
    concatenated_recordings = []
    for (subject, fold), group in groups.items():
        # A file may have several labels, so each gesture is identified by its index during the concatenation.
        labels = [sorted({event.label for event in recording.events} - background_labels) for recording in group]
        gestures = [(str(index), recording.track) for index, recording in enumerate(group) if labels[index]]
        background_tracks = [recording.track for index, recording in enumerate(group) if not labels[index]]
        track, spans = concatenate_clips(gestures, background_tracks, make_rng(seed, subject))
        events = [replace(span, label=label) for span in spans for label in labels[int(span.label)]]
        name = f"{subject} in fold {fold}" if fold else subject
        concatenated_recordings.append(AnnotatedRecording(name, subject, track, events, fold))
    return concatenated_recordings


def _select_events(recording: AnnotatedRecording, labels: set[str]) -> list[Event]:
    return merge_events(replace(event, recording=recording.name) for event in recording.events if event.label in labels)
