"""Agreement between two sets of annotations of the same recordings."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from fhgbench.data.event import (
    CHECKED_LABEL,
    DEFAULT_IOU,
    Event,
    clip_events,
    group_overlapping_events,
    merge_events,
)
from fhgbench.errors import InputError
from fhgbench.evaluation.event_metrics import match_events
from fhgbench.evaluation.frame_metrics import compute_kappa
from fhgbench.formats.annotations import AnnotationGroup

log = logging.getLogger(__name__)

FRAME_SECONDS = 0.01
Groups = Sequence[AnnotationGroup]


@dataclass(frozen=True, eq=False)
class Comparison:
    """Both sets of events for one person in one recording, within the compared time `spans`."""

    recording: str
    person: str
    reference_path: Path
    spans: Sequence[tuple[float, float]]
    input_events: Sequence[Event]
    reference_events: Sequence[Event]


def pair_annotations(input_groups: Groups, reference_groups: Groups, duration: float | None = None) -> list[Comparison]:
    """Pair the recordings and the people of two sets of annotations.

    The compared time is that of the events labelled `CHECKED_LABEL` if there are any, and otherwise from 0 to
    `duration` seconds, by default the end of a recording's last event.
    """
    has_checked_spans = any(_get_events([group], is_checked=True) for group in [*input_groups, *reference_groups])
    comparisons = []
    for recording, (inputs, references) in _pair_recordings(input_groups, reference_groups).items():
        last_time = max((event.end for event in _get_events([*inputs, *references])), default=0.0)
        if duration is not None and last_time > duration + FRAME_SECONDS:
            raise InputError(
                f"duration must be at least {last_time:g}, where an event of {recording} ends, got {duration}."
            )
        checked_events = merge_events(_get_events([*inputs, *references], is_checked=True))
        spans = (
            [(event.start, event.end) for event in checked_events]
            if has_checked_spans
            else [(0, duration or last_time)]
        )
        for person, sides in _pair_people(recording, inputs, references).items():
            events = [merge_events(_get_events(groups)) for groups in sides]
            clipped_events = [[event for span in spans for event in clip_events(side, *span)] for side in events]
            comparisons.append(Comparison(recording, person, references[0].path, spans, *clipped_events))
    return comparisons


def _get_events(groups: Groups, is_checked: bool = False) -> list[Event]:
    return [event for group in groups for event in group.events if (event.label == CHECKED_LABEL) == is_checked]


def _pair_recordings(input_groups: Groups, reference_groups: Groups) -> dict[str, tuple[Groups, Groups]]:
    """Pair two single recordings whatever their names, and otherwise by relative path, or else by file name."""
    inputs: dict[str, list[AnnotationGroup]] = defaultdict(list)
    references: dict[str, list[AnnotationGroup]] = defaultdict(list)
    for groups_by_name, groups in ((inputs, input_groups), (references, reference_groups)):
        for group in groups:
            groups_by_name[group.recording].append(group)
    if len(inputs) <= 1 and len(references) == 1:
        return dict.fromkeys(references, (input_groups, reference_groups))

    def find_input_name(name: str) -> str | None:
        matches = [[other for other in side if Path(other).name == Path(name).name] for side in (inputs, references)]
        return name if name in inputs else matches[0][0] if len(matches[0]) == len(matches[1]) == 1 else None

    input_names = {name: find_input_name(name) for name in references}
    if inputs and not any(input_names.values()):
        raise InputError(
            f"No recording has the same name in input ({', '.join(list(inputs)[:5])}) and in reference "
            f"({', '.join(list(references)[:5])}). Name the files after their recordings."
        )
    if unpaired_names := sorted(inputs.keys() - input_names.values()):
        log.warning("These recordings are not in the reference, and are left out: %s", ", ".join(unpaired_names))
    if unpaired_names := [name for name, input_name in input_names.items() if input_name is None]:
        log.warning(
            "These recordings are not in the input, so their events count as missed: %s", ", ".join(unpaired_names)
        )
    return {name: (inputs.get(input_names[name] or "", []), groups) for name, groups in references.items()}


def _pair_people(recording: str, inputs: Groups, references: Groups) -> dict[str, tuple[Groups, Groups]]:
    """Pair one person with one person, and several by their speaker names, or else by their face indices."""
    sides = [
        [group for group in groups if _get_events([group]) or group.is_generated] for groups in (inputs, references)
    ]
    speakers = [{group.speaker for group in side} for side in sides]
    faces = [{group.face for group in side} for side in sides]
    if all(len(names - {""}) <= 1 for names in speakers) and all(len(indices - {None}) <= 1 for indices in faces):
        return {"": (inputs, references)}
    if not sides[0] or not sides[1] or (all("" not in names for names in speakers) and speakers[0] & speakers[1]):
        person_names = [[group.speaker or f"face {group.face or 0}" for group in side] for side in sides]
    elif all(None not in indices for indices in faces):
        person_names = [[f"face {group.face}" for group in side] for side in sides]
    else:
        raise InputError(
            f"{recording} has several people, who have neither the same speaker names nor face indices in both sets. "
            "Set the tiers' participants, or select one person with tiers=[...] and reference_tiers=[...]."
        )
    people: dict[str, tuple[list[AnnotationGroup], list[AnnotationGroup]]] = defaultdict(lambda: ([], []))
    for side_index, (side, names) in enumerate(zip(sides, person_names, strict=True)):
        for group, name in zip(side, names, strict=True):
            people[name][side_index].append(group)
    return dict(sorted(people.items()))


def compute_agreement(comparisons: Sequence[Comparison], labels: Sequence[str]) -> pd.DataFrame:
    """Return a row per label: event counts, precision, recall and F1 at `DEFAULT_IOU`, and frame-level kappa.

    Undefined values are NaN.
    """
    rows = []
    for label in labels:
        event_counts, frame_counts = np.zeros(3, int), np.zeros(4)
        for comparison in comparisons:
            references, inputs = (
                [event for event in events if event.label == label]
                for events in (comparison.reference_events, comparison.input_events)
            )
            event_counts += len(references), len(inputs), len(match_events(references, inputs, DEFAULT_IOU))
            # Frames are counted from the events' limits, so that memory does not grow with the duration.
            reference_frames, input_frames, either_frames = (
                _count_frames([(event.start, event.end) for event in events])
                for events in (references, inputs, merge_events([*references, *inputs]))
            )
            frame_counts += (
                _count_frames(comparison.spans) - either_frames,
                either_frames - reference_frames,
                either_frames - input_frames,
                reference_frames + input_frames - either_frames,
            )
        rows.append((label, *event_counts, compute_kappa(frame_counts)))
    table = pd.DataFrame(rows, columns=["label", "reference_count", "input_count", "match_count", "kappa"])
    return table.assign(
        precision=table["match_count"] / table["input_count"],
        recall=table["match_count"] / table["reference_count"],
        f1=2 * table["match_count"] / (table["input_count"] + table["reference_count"]),
    )


def _count_frames(spans: Sequence[tuple[float, float]]) -> int:
    return sum(round(end / FRAME_SECONDS) - round(start / FRAME_SECONDS) for start, end in spans)


def find_disagreements(comparison: Comparison, labels: Sequence[str]) -> list[Event]:
    """Return the unmatched events, labelled by their side. Overlapping ones are joined, as one ELAN tier requires."""
    references, inputs = (
        [event for event in events if event.label in labels]
        for events in (comparison.reference_events, comparison.input_events)
    )
    pairs = match_events(references, inputs, DEFAULT_IOU)
    unmatched_events = [
        replace(event, label=f"{side} only: {event.label}")
        for index, (side, events) in enumerate({"reference": references, "input": inputs}.items())
        for event in sorted(set(events) - {pair[index] for pair in pairs}, key=lambda event: event.label)
    ]
    return [
        Event("; ".join(event.label for event in group), group[0].start, max(event.end for event in group))
        for group in group_overlapping_events(unmatched_events)
    ]
