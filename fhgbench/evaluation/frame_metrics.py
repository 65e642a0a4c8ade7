"""Frame-level agreement of two sets of events."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from fhgbench.data.event import AnnotatedRecording, Event
from fhgbench.evaluation.subject_statistics import SubjectStatistics


def compute_frame_mask(events: Sequence[Event], labels: Collection[str], times: np.ndarray) -> np.ndarray:
    """Return whether each of the sorted `times` lies in an event with one of `labels`."""
    mask = np.zeros(len(times), bool)
    for event in events:
        if event.label in labels:
            mask[slice(*times.searchsorted([event.start, event.end]))] = True
    return mask


def count_frame_pairs(reference_mask: np.ndarray, predicted_mask: np.ndarray) -> np.ndarray:
    """Count the frames that are in neither mask, only the predicted, only the reference, and both."""
    return np.bincount(2 * reference_mask + predicted_mask, minlength=4)


def compute_kappa(counts: np.ndarray) -> float:
    """Return Cohen's kappa of the result of `count_frame_pairs`; NaN if both masks are constant and equal."""
    neither, predicted_only, reference_only, both = counts.astype(float)
    chance_disagreement = (both + predicted_only) * (predicted_only + neither)
    chance_disagreement += (both + reference_only) * (reference_only + neither)
    return float(2 * (both * neither - predicted_only * reference_only) / (chance_disagreement or np.nan))


def collect_frame_statistics(
    recordings: Sequence[AnnotatedRecording],
    predicted_events: Sequence[Event],
    frame_classes: Sequence[Collection[str]],
) -> dict[str, SubjectStatistics]:
    """Return the statistics of frame-level macro-F1, which is averaged over subjects.

    The classes of ``frame_macro_f1`` are "no event" and `frame_classes`, each a group of labels. Those of
    ``frame_binary_macro_f1`` are "no event" and "any event". A class counts for a subject if it is annotated or
    predicted.
    """
    events_by_recording = defaultdict(list)
    for event in predicted_events:
        events_by_recording[event.recording].append(event)
    label_groups = [*frame_classes, {label for labels in frame_classes for label in labels}]
    counts_by_subject: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(label_groups) + 1, 4)))
    for recording in recordings:
        times = recording.track.times + recording.track.frame_interval / 2
        event_sets = recording.events, events_by_recording[recording.name]
        counts = [
            count_frame_pairs(*(compute_frame_mask(events, labels, times) for events in event_sets))
            for labels in label_groups
        ]
        counts_by_subject[recording.subject] += [*counts, counts[-1][::-1]]  # the last row is "no event"
    totals = np.array(list(counts_by_subject.values()))
    denominators = totals @ (0, 1, 1, 2)
    f1 = 2 * totals[..., 3] / np.where(denominators > 0, denominators, np.nan)
    subject_values = {"frame_macro_f1": np.delete(f1, -2, axis=1), "frame_binary_macro_f1": f1[:, -2:]}
    frame_count = totals[:, 0].sum(axis=1).mean()  # an equal weight for all subjects, which bounds the sample size
    return {
        name: SubjectStatistics.from_ratio(
            list(counts_by_subject), frame_count * np.nanmean(values, axis=1), frame_count
        )
        for name, values in subject_values.items()
    }
