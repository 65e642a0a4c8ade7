"""Stored formats of the records in an output directory."""

import hashlib
import json

import pytest

from fhgbench.data.event import Event, MeasuredEvent
from fhgbench.errors import InputError
from fhgbench.inference.output_directory import OutputDirectory
from fhgbench.inference.recording_record import RecordingRecord

RECORD = RecordingRecord(
    source="/study/a.csv",
    name="a.csv",
    stem="a",
    content_digest="c0",
    result_key="k0",
    duration=6.0,
    face_count=2,
    events=[MeasuredEvent("nod", 1.0, 2.5, 0.75, 1, "a.csv")],
    absences=[Event("no face", 4.0, 6.0, 1.0, 0, "a.csv")],
    files=["a.eaf"],
)
COMMON_FIELDS = {
    "source": "/study/a.csv",
    "name": "a.csv",
    "stem": "a",
    "events": [{"label": "nod", "start": 1.0, "end": 2.5, "score": 0.75, "face": 1, "recording": "a.csv"}],
    "absences": [{"label": "no face", "start": 4.0, "end": 6.0, "score": 1.0, "face": 0, "recording": "a.csv"}],
    "files": ["a.eaf"],
}
FORMAT_1 = COMMON_FIELDS | {"format": 1, "content": "c0", "key": "k0", "seconds": 6.0, "faces": 2}
FORMAT_2 = COMMON_FIELDS | {"format": 2, "content_digest": "c0", "result_key": "k0", "duration": 6.0, "face_count": 2}


@pytest.fixture
def record_path(tmp_path):
    """Return the path of `RECORD`, which is the same in both formats."""
    (tmp_path / ".fhgbench").mkdir()
    name_digest = hashlib.sha256(b"'a.csv'\0").hexdigest()
    return tmp_path / ".fhgbench" / f"{name_digest}.json"


def test_a_record_is_written_as_format_2(tmp_path, record_path):
    OutputDirectory(tmp_path).write_record(RECORD)
    assert json.loads(record_path.read_text()) == FORMAT_2 | {"settings": {}, "speakers": []}


@pytest.mark.parametrize("document", [FORMAT_1, FORMAT_2], ids=["format 1", "format 2"])
def test_both_formats_are_read_without_being_rewritten(tmp_path, record_path, document):
    record_path.write_text(json.dumps(document))
    assert OutputDirectory(tmp_path).read_records() == [RECORD]
    assert record_path.read_text() == json.dumps(document)


def test_a_newer_format_is_rejected(tmp_path, record_path):
    record_path.write_text(json.dumps({"format": 3}))
    with pytest.raises(InputError, match="expected format 1 to 2, got 3"):
        OutputDirectory(tmp_path).read_records()


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format": 1}', json.dumps(FORMAT_2 | {"events": [1]})])
def test_a_damaged_record_is_skipped(tmp_path, record_path, text):
    record_path.write_text(text)
    assert OutputDirectory(tmp_path).read_records() == []
