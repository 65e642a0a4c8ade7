"""Output files of `fhgbench.analyze`, and preservation of previous results and edits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pympi import Eaf

import fhgbench
from fhgbench.data.track import Track
from fhgbench.errors import InputError
from fhgbench.formats.point_table import write_track
from fhgbench.formats.video import VideoFile
from fhgbench.inference import recording_files
from tests import samples, videos
from tests.inference.tables import read_event_rows, write_gesture_table
from tests.recordings import make_track


def test_outputs_mirror_the_subdirectories_and_other_files_are_skipped(tmp_path, caplog):
    source, output = tmp_path / "in", tmp_path / "in" / "out"
    write_gesture_table(source / "s1" / "cam1.csv", "nod")
    write_gesture_table(source / "s2" / "cam1.csv", "shake")
    (source / "notes.csv").write_text("who,age\nayşe,30\n", "utf-8")
    (source / "._cam1.csv").write_bytes(b"\0\5\26\7\xff")
    for _ in range(2):  # The second run must not read the output of the first as input.
        events = fhgbench.analyze(source, output)
        assert read_event_rows(output) == [["s1/cam1.csv", 0, "nod"], ["s2/cam1.csv", 0, "shake"]]
    pd.testing.assert_frame_equal(events, pd.read_csv(output / "events.csv"))
    ((start, end, label),) = Eaf(output / "s2" / "cam1.eaf").get_annotation_data_for_tier("face 0: shake")
    assert (start / 1000, end / 1000, label) == (events.start[1], events.end[1], "shake")
    assert (output / "s1" / "cam1.timeline.png").read_bytes().startswith(b"\x89PNG")
    assert "skipped: notes.csv" in caplog.text


def test_separate_runs_into_one_directory_accumulate(tmp_path):
    output = tmp_path / "out"
    fhgbench.analyze(write_gesture_table(tmp_path / "in" / "s1" / "cam1.csv", "nod"), output)
    fhgbench.analyze(write_gesture_table(tmp_path / "in" / "s2" / "cam1.csv", "shake"), output)
    assert read_event_rows(output) == [["cam1.csv", 0, "nod"], ["s2/cam1.csv", 0, "shake"]]
    fhgbench.analyze(tmp_path / "in", output)
    fhgbench.analyze((tmp_path / "in").rename(tmp_path / "moved"), output)
    assert read_event_rows(output) == [["s1/cam1.csv", 0, "nod"], ["s2/cam1.csv", 0, "shake"]]


def test_each_face_has_its_events_and_an_absence_has_none(tmp_path):
    left_track, right_track = make_track([("nod", 2), ("nod", 6)], 10), make_track([("shake", 2)], 10, seed=1)
    header, rows = samples.make_openface_table(left_track[(left_track.times < 5) | (left_track.times >= 8)])
    rows = [[round(30 * float(row[2])) + 1, *row[1:]] for row in rows]
    rows += samples.make_openface_table(replace(right_track, points=right_track.points + (400, 0)), face_id=1)[1]
    (tmp_path / "pair.csv").write_text(samples.format_table(header, rows))
    fhgbench.analyze(tmp_path / "pair.csv", tmp_path / "out")
    assert read_event_rows(tmp_path / "out") == [["pair.csv", 0, "nod"], ["pair.csv", 1, "shake"]]
    ((start, end, _),) = Eaf(tmp_path / "out" / "pair.eaf").get_annotation_data_for_tier("face 0: no face")
    assert (start, end) == pytest.approx((5000, 8000), abs=50)
    assert read_event_rows(tmp_path / "out", "no_face.csv") == [["pair.csv", 0, "no face"]]


@pytest.mark.parametrize("frame_count", [1, 4, 8, 90])
@pytest.mark.parametrize("point_multiplier", [1, np.nan])
def test_brief_and_faceless_recordings_give_no_events(tmp_path, frame_count, point_multiplier):
    track = make_track([])[:frame_count]
    write_track(tmp_path / "a.csv", replace(track, points=track.points * point_multiplier))
    assert fhgbench.analyze(tmp_path / "a.csv", tmp_path / "out").empty
    assert read_event_rows(tmp_path / "out") == []


def test_edited_files_are_preserved_and_unedited_files_are_replaced(tmp_path):
    source, output = write_gesture_table(tmp_path / "a.csv", "nod", "shake"), tmp_path / "out"
    fhgbench.analyze(source, output)
    fhgbench.analyze(source, output, labels=["nod"])
    assert list(Eaf(output / "a.eaf").get_tier_names()) == ["face 0: nod"]
    edits = {name: (output / name).read_bytes().replace(b"nod", b"edited") for name in ("a.eaf", "events.csv")}
    for name, content in edits.items():
        (output / name).write_bytes(content)
    fhgbench.analyze(source, output, labels=["shake"])
    assert [(output / name).read_bytes() for name in ("a.eaf", "events.edited.csv")] == list(edits.values())
    assert list(Eaf(output / "a.new.eaf").get_tier_names()) == ["face 0: shake"]
    assert read_event_rows(output) == [["a.csv", 0, "shake"]]


def test_the_base_eaf_is_not_overwritten_even_if_it_was_generated(tmp_path):
    source, output = write_gesture_table(tmp_path / "a.csv", "nod"), tmp_path / "out"
    fhgbench.analyze(source, output, labels=["nod"])
    original_content = (output / "a.eaf").read_bytes()
    fhgbench.analyze(source, output, labels=["nod"], eaf=output / "a.eaf")
    assert (output / "a.eaf").read_bytes() == original_content
    assert list(Eaf(output / "a.new.eaf").get_tier_names()) == ["face 0: nod", "face 0: nod (2)"]


def test_an_interrupted_batch_resumes_and_an_invalid_file_does_not_stop_it(tmp_path, monkeypatch):
    source, output, written_stems = tmp_path / "in", tmp_path / "out", []
    for name in "acd":
        write_gesture_table(source / f"{name}.csv", "nod")
    (source / "b.mp4").write_text("not a video")

    def write_stub_timeline(path, record, *args):
        written_stems.append(record.name[0])
        if written_stems == ["a", "c"]:
            raise KeyboardInterrupt
        path.touch()

    monkeypatch.setattr(recording_files, "write_timeline", write_stub_timeline)
    with pytest.raises(KeyboardInterrupt):
        fhgbench.analyze(source, output)
    with pytest.raises(InputError, match=r"b\.mp4 cannot be opened"):
        fhgbench.analyze(source, output)
    assert written_stems == ["a", "c", "c", "d"]
    (source / "b.mp4").unlink()
    write_gesture_table(source / "a.csv", "shake")
    (output / "d.eaf").unlink()
    fhgbench.analyze(source, output)
    assert written_stems[4:] == ["a", "d"]
    assert [label for *_, label in read_event_rows(output)] == ["shake", "nod", "nod"]


class StubTracker:
    """Tracker that returns a nod for any video, and counts its calls."""

    call_count = 0

    def track(self, frames):
        StubTracker.call_count += 1
        times = np.array([frame.time for frame in frames])
        return [Track(make_track([("nod", 1)], 4).points[: len(times)] / 2, times)]


def test_a_video_is_tracked_once_linked_and_captioned(tmp_path):
    video = videos.write_video(tmp_path / "çekim 1,a=b%20.mp4", [np.full((240, 320, 3), 128, np.uint8)] * 120)
    output, initial_call_count = tmp_path / "out", StubTracker.call_count
    assert fhgbench.analyze(video, output, tracker=StubTracker(), labels=["smile"]).empty
    assert list(fhgbench.analyze(video, output, tracker=StubTracker(), threshold=0.4, overlay=True).label) == ["nod"]
    assert StubTracker.call_count == initial_call_count + 1
    assert Eaf(output / f"{video.stem}.eaf").media_descriptors[0]["RELATIVE_MEDIA_URL"] == f"../{video.name}"
    black_pixel_counts = [
        (frame.image.max(axis=2) < 25).sum() for frame in VideoFile(output / f"{video.stem}.overlay.mp4").frames()
    ]
    assert black_pixel_counts[10] == black_pixel_counts[100] == 0 < black_pixel_counts[50]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["nodd"]}, "Did you mean 'nod'"),
        ({"threshold": 50}, "from 0 to 1"),
        ({"eaf": "absent.eaf"}, "absent.eaf cannot be read"),
        ({"fps": 0}, "fps must be"),
        ({"width": "640"}, "width must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"overlay": "yes"}, "overlay must be"),
        ({"review": 1}, "review must be"),
        ({"formats": ["textgird"]}, "Did you mean 'textgrid'"),
        ({"formats": "vtt", "eaf": "a.eaf"}, "requires eaf among the formats"),
        ({"speakers": ["Ayu", "ayu"]}, "speakers must be distinct"),
        ({"model": 5}, "model must be a path.*got 5"),
        ({"eaf": True}, "eaf must be a path.*got True"),
        ({"point_map": 68}, "point_map needs 17 entries.*got 68"),
        ({"tracker": "thesys"}, "Did you mean 'thesis'"),
        ({"tracker": 0}, "tracker must be.*type int"),
        ({"tracker": StubTracker}, "tracker must be an instance"),
    ],
)
def test_invalid_options_are_rejected(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        fhgbench.analyze(write_gesture_table(tmp_path / "a.csv", "nod"), tmp_path / "out", **options)
    assert not (tmp_path / "out" / "events.csv").exists()
