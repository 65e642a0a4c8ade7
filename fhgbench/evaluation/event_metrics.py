"""Agreement of predicted events with annotated ones. Matches are one to one, and have the same label."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from fhgbench.data.event import (
    DEFAULT_IOU,
    STRICT_IOU,
    AnnotatedRecording,
    Event,
    compute_average_precision,
    flag_hits,
    get_spans,
    group_overlapping_events,
)
from fhgbench.evaluation.statistics import summarise_statistics
from fhgbench.evaluation.subject_statistics import SubjectStatistics

EventPair = tuple[Event, Event]


def match_events(true_events: Sequence[Event], predicted_events: Sequence[Event], min_iou: float) -> list[EventPair]:
    """Find the maximum number of (true, predicted) pairs that reach a temporal IoU; ties go to the higher IoU."""
    pairs, true_ids = [], set(map(id, true_events))
    for group in group_overlapping_events([*true_events, *map(copy, predicted_events)]):
        annotations = [event for event in group if id(event) in true_ids]
        predictions = [event for event in group if id(event) not in true_ids]
        ious = np.array([[_compute_iou(annotation, event) for event in predictions] for annotation in annotations])
        ious = ious.reshape(len(annotations), len(predictions))
        is_match = ious >= min_iou - 1e-9
        for row, column in zip(*linear_sum_assignment(is_match * (len(group) + ious), maximize=True), strict=True):
            if is_match[row, column]:
                pairs.append((annotations[row], predictions[column]))
    return pairs


def _compute_iou(first: Event, second: Event) -> float:
    overlap = first.compute_overlap(second)
    return overlap / (first.duration + second.duration - overlap) if first.label == second.label else 0.0


def build_match_table(recordings: Sequence[AnnotatedRecording], predicted_events: Sequence[Event]) -> pd.DataFrame:
    """Build a table with a row per true and per predicted event: its subject, its label and its counts.

    The ``onset`` and ``offset`` errors are in seconds, and NaN except for matched true events.
    """
    events_by_recording = defaultdict(list)
    for event in predicted_events:
        events_by_recording[event.recording].append(event)
    rows = []
    for recording in recordings:
        predictions = events_by_recording[recording.name]
        matches = dict(match_events(recording.events, predictions, DEFAULT_IOU))
        strict_matches = dict(match_events(recording.events, predictions, STRICT_IOU))
        for event in recording.events:
            match = matches.get(event)
            errors = (abs(match.start - event.start), abs(match.end - event.end)) if match else (np.nan, np.nan)
            rows.append((recording.subject, event.label, 1, 0, event in matches, event in strict_matches, *errors))
        rows += [(recording.subject, event.label, 0, 1, False, False, np.nan, np.nan) for event in predictions]
    return pd.DataFrame(rows, columns=["subject", "label", "true", "found", "hit", "strict_hit", "onset", "offset"])


def compute_average_precisions(
    recordings: Sequence[AnnotatedRecording], candidates: Sequence[Event]
) -> dict[str, float]:
    """Compute each annotated label's average precision at `DEFAULT_IOU`, from the events of any score."""
    candidates_by_key = defaultdict(list)
    for event in candidates:
        candidates_by_key[event.recording, event.label].append((event.start, event.end, event.score))
    average_precisions = {}
    for label in sorted({event.label for recording in recordings for event in recording.events}):
        scores, hits, reference_count = [], [], 0
        for recording in recordings:
            rows = np.reshape(candidates_by_key[recording.name, label], (-1, 3))
            reference_spans = get_spans(recording.events, label)
            scores.append(rows[:, 2])
            hits.append(flag_hits(rows[:, :2], rows[:, 2], reference_spans, DEFAULT_IOU))
            reference_count += len(reference_spans)
        average_precisions[label] = compute_average_precision(
            np.concatenate(scores), np.concatenate(hits), reference_count
        )
    return average_precisions


def _get_ratio_terms(counts: pd.DataFrame) -> dict[str, tuple[pd.Series, pd.Series]]:
    """Return each metric's numerator and denominator, for each row of counts."""
    terms = {}
    for hits, suffix in ((counts["hit"], ""), (counts["strict_hit"], "_iou_50")):
        terms[f"event_precision{suffix}"] = hits, counts["found"]
        terms[f"event_recall{suffix}"] = hits, counts["true"]
        terms[f"event_f1{suffix}"] = 2 * hits, counts["true"] + counts["found"]
    return terms


def compute_event_metrics(counts: pd.DataFrame) -> pd.DataFrame:
    """Compute precision, recall and F1 for each row of summed counts. An undefined value is 0."""
    return pd.DataFrame({name: hits / total for name, (hits, total) in _get_ratio_terms(counts).items()}).fillna(0.0)


def collect_event_statistics(match_table: pd.DataFrame) -> dict[str, SubjectStatistics]:
    """Return the statistics of precision, recall and F1, at both IoU thresholds."""
    counts = count_matches_by(match_table, "subject")
    return {
        name: SubjectStatistics.from_ratio(counts.index, *terms) for name, terms in _get_ratio_terms(counts).items()
    }


def count_matches_by(match_table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Sum the counts of a match table by ``subject`` or ``label``."""
    return match_table.groupby(column)[["true", "found", "hit", "strict_hit"]].sum()


def summarise_events(match_table: pd.DataFrame, minutes: float) -> dict[str, float]:
    """Compute all metrics, pooled over subjects, with 95% intervals. An undefined value is 0."""
    summary = summarise_statistics(collect_event_statistics(match_table))
    summary = {name: float(np.nan_to_num(value)) for name, value in summary.items()}
    if match_table["hit"].any():
        summary |= {f"{edge}_error_seconds": float(match_table[edge].median()) for edge in ("onset", "offset")}
    false_alarm_count = float(match_table["found"].sum() - match_table["hit"].sum())
    return summary | {"false_alarms_per_minute": false_alarm_count / minutes}
