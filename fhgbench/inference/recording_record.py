"""The result of one recording in an output directory, and its stored form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fhgbench.data.event import Event, MeasuredEvent

FORMAT = 2
_MEASUREMENT_KEYS = ("speaker", "amplitude_degrees", "frequency_hz", "cycle_count")
_FORMAT_1_RENAMES = {"content": "content_digest", "key": "result_key", "seconds": "duration", "faces": "face_count"}


@dataclass(frozen=True)
class RecordingRecord:
    """Names and result of one recording in an output directory.

    Attributes
    ----------
    source : str
        Absolute path of the recording.
    name : str
        Value of the `file` column in events.csv.
    stem : str
        Common prefix of `files`.
    content_digest : str
        Digest of the recording alone.
    result_key : str
        Digest of everything that the result depends on. Empty until there is a result.
    duration : float
        Length of the recording in seconds.
    face_count : int
        Number of tracks.
    events, absences : sequence of Event
        Detected gestures, and intervals without a face.
    files : sequence of str
        Generated files, relative to the output directory.
    settings : mapping
        The model, threshold and labels that produced `events`. Empty for format 1, which did not store them.
    speakers : mapping of int to str
        The speaker of every face, or an empty string. Empty for format 1.
    """

    source: str
    name: str
    stem: str
    content_digest: str = ""
    result_key: str = ""
    duration: float = 0.0
    face_count: int = 0
    events: Sequence[MeasuredEvent] = ()
    absences: Sequence[Event] = ()
    files: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    speakers: Mapping[int, str] = field(default_factory=dict)

    def get_face_name(self, face: int) -> str:
        """Return a face's speaker, or else its number as text."""
        return self.speakers.get(face) or f"face {face}"

    def compute_missing_seconds(self, face: int) -> float:
        """Return the total duration of one face's absences."""
        return sum(absence.duration for absence in self.absences if absence.face == face)


def encode_record(record: RecordingRecord) -> dict[str, Any]:
    """Return the stored form of a record. Its keys are explicit, so that renaming a field cannot change them."""
    return {
        "format": FORMAT,
        "source": record.source,
        "name": record.name,
        "stem": record.stem,
        "content_digest": record.content_digest,
        "result_key": record.result_key,
        "duration": record.duration,
        "face_count": record.face_count,
        "events": [_encode_event(event) | _encode_measurements(event) for event in record.events],
        "absences": [_encode_event(absence) for absence in record.absences],
        "files": list(record.files),
        "settings": dict(record.settings),
        "speakers": list(record.speakers.items()),
    }


def decode_record(document: dict[str, Any]) -> RecordingRecord:
    """Build a record from its stored form in any supported format."""
    if document["format"] == 1:
        document = {_FORMAT_1_RENAMES.get(key, key): value for key, value in document.items()}
    return RecordingRecord(
        source=document["source"],
        name=document["name"],
        stem=document["stem"],
        content_digest=document["content_digest"],
        result_key=document["result_key"],
        duration=document["duration"],
        face_count=document["face_count"],
        events=[_decode_measured_event(event) for event in document["events"]],
        absences=[_decode_event(absence) for absence in document["absences"]],
        files=document["files"],
        settings=document.get("settings", {}),
        speakers=dict(document.get("speakers", ())),
    )


def _encode_event(event: Event) -> dict[str, Any]:
    return {
        "label": event.label,
        "start": event.start,
        "end": event.end,
        "score": event.score,
        "face": event.face,
        "recording": event.recording,
    }


def _encode_measurements(event: MeasuredEvent) -> dict[str, Any]:
    values = event.speaker or None, event.amplitude_degrees, event.frequency_hz, event.cycle_count
    return {key: value for key, value in zip(_MEASUREMENT_KEYS, values, strict=True) if value is not None}


def _decode_measured_event(document: dict[str, Any]) -> MeasuredEvent:
    measurements = {key: document[key] for key in _MEASUREMENT_KEYS if key in document}
    return MeasuredEvent(**vars(_decode_event(document)), **measurements)


def _decode_event(document: dict[str, Any]) -> Event:
    return Event(
        label=document["label"],
        start=document["start"],
        end=document["end"],
        score=document["score"],
        face=document["face"],
        recording=document["recording"],
    )
