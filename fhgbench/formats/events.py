"""Writers of event tables, and of the annotation formats other than ELAN's."""

import html
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fhgbench.data.event import Event, MeasuredEvent
from fhgbench.formats.sheet import to_csv

COLUMNS = ("file", "face", "label", "start", "end", "score")
MEASURED_COLUMNS = (*COLUMNS, "speaker", "amplitude_degrees", "frequency_hz", "cycle_count")


def to_event_row(event: Event) -> tuple[str, int, str, float, float, float]:
    """Return the values of `COLUMNS` for one event, with times in seconds."""
    return event.recording, event.face, event.label, round(event.start, 3), round(event.end, 3), round(event.score, 3)


def to_measured_row(event: MeasuredEvent) -> tuple[object, ...]:
    """Return the values of `MEASURED_COLUMNS` for one event. Unknown values are NaN."""
    kinematics = event.amplitude_degrees, event.frequency_hz, event.cycle_count
    numbers = (float("nan") if value is None else round(value, 2) for value in kinematics)
    return *to_event_row(event), event.speaker or float("nan"), *numbers


def format_events_csv(events: Iterable[Event]) -> str:
    """Return the CSV text of the events, including the header."""
    return to_csv([COLUMNS, *map(to_event_row, events)])


def format_measured_events_csv(events: Iterable[MeasuredEvent]) -> str:
    """Return the CSV text of the events with their speakers and kinematics, including the header."""
    return to_csv([MEASURED_COLUMNS, *map(to_measured_row, events)])


def write_textgrid(path: Path, tiers: Mapping[str, Sequence[Event]], end_time: float) -> None:
    """Write a Praat TextGrid from 0 to `end_time` seconds, with one interval tier per entry of `tiers`."""
    from praatio import textgrid
    from praatio.utilities.constants import Interval

    end_time = round(max([end_time, 1e-3, *(event.end for events in tiers.values() for event in events)]), 3)
    document = textgrid.Textgrid(0, end_time)
    for name, events in tiers.items():
        intervals, previous_end = [], 0.0
        for event in sorted(events, key=lambda event: event.start):
            start, end = max(round(event.start, 3), previous_end), round(event.end, 3)  # Intervals must not overlap.
            if end > start:
                intervals.append(Interval(start, end, event.label))
                previous_end = end
        document.addTier(textgrid.IntervalTier(name, intervals, 0, end_time))
    document.save(str(path), "long_textgrid", includeBlankSpaces=True)


def write_webvtt(path: Path, events: Iterable[Event], face_names: Mapping[int, str]) -> None:
    """Write one WebVTT cue per event: its label, after its face's entry in `face_names` if there is one."""
    import webvtt

    captions = []
    for event in sorted(events, key=lambda event: (event.start, event.end)):
        text = f"{face_names[event.face]}: {event.label}" if event.face in face_names else event.label
        start, end = (round(max(time, 0.0), 3) for time in (event.start, event.end))
        captions.append(webvtt.Caption(start, end, html.escape(" ".join(text.split()), quote=False)))
    path.write_text(webvtt.WebVTT(captions=captions).content, encoding="utf-8")
