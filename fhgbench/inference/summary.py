"""Counts, rates and medians of events by recording, face and label."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import nan
from statistics import median

from fhgbench.formats.sheet import to_csv
from fhgbench.inference.recording_record import RecordingRecord

_MEASUREMENTS = ("duration", "amplitude_degrees", "frequency_hz", "cycle_count")
COLUMNS = (
    "file", "face", "speaker", "label", "count", "rate_per_minute", "visible_seconds", "missing_seconds",
    *(f"median_{name}" for name in _MEASUREMENTS),
)  # fmt: skip


def format_summary_csv(records: Sequence[RecordingRecord]) -> str:
    """Return the CSV text with a row for each recording, face and exported label, including labels without events."""
    return to_csv([COLUMNS, *(row for record in records for row in _generate_rows(record))])


def _generate_rows(record: RecordingRecord) -> Iterator[list[object]]:
    events_by_key = defaultdict(list)
    for event in record.events:
        events_by_key[event.face, event.label].append(event)
    # Format 1 stored neither the faces nor the labels.
    faces = record.speakers or sorted({event.face for event in (*record.events, *record.absences)})
    labels = record.settings.get("labels") or sorted({event.label for event in record.events})
    for face in faces:
        missing_seconds = record.compute_missing_seconds(face)
        visible_seconds = max(0.0, round(record.duration - missing_seconds, 3))
        for label in labels:
            events = events_by_key[face, label]
            rate = round(60 * len(events) / visible_seconds, 3) if visible_seconds else nan
            columns = (
                [value for event in events if (value := getattr(event, name)) is not None] for name in _MEASUREMENTS
            )
            medians = [round(median(values), 3) if values else nan for values in columns]
            identifiers = [record.name, face, record.speakers.get(face, ""), label]
            yield [*identifiers, len(events), rate, visible_seconds, round(missing_seconds, 3), *medians]
