"""Each recording is counted once, and commands that share an output directory lose and mix nothing."""

import errno
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import fhgbench
from fhgbench.errors import InputError
from fhgbench.formats import video_encoder
from fhgbench.inference.output_directory import OutputDirectory
from fhgbench.inference.recording import RecordingAnalyzer
from fhgbench.runtime.files import remove_stale_temporary_files, write_atomically
from fhgbench.spotting.model import GestureModel
from tests import videos
from tests.inference.tables import read_event_rows, write_gesture_table
from tests.inference.test_batch import StubTracker


def write_blank_video(path, **options):
    return videos.write_video(path, np.full((120, 32, 32, 3), 128, np.uint8), **options)


def read_file_names(output_directory):
    return [file for file, *_ in read_event_rows(output_directory)]


def test_files_are_recognised_by_content_and_every_skipped_file_is_named(tmp_path, caplog):
    source = tmp_path / "in"
    write_gesture_table(source / "session.openface", "nod")
    write_blank_video(source / "camcorder.rec", container_format="mpegts")
    skipped_names = [*(f"notes{index}.doc" for index in range(8)), "photo.jpg", "README"]
    for name in skipped_names:
        (source / name).write_bytes(b"\xff\0 binary")
    (source / "link.mp4").symlink_to("absent.mp4")
    for _ in range(2):
        events = fhgbench.analyze(source, source / "out", tracker=StubTracker())
    assert list(events.file) == ["camcorder.rec", "session.openface"]
    assert all(name in caplog.text for name in [*skipped_names, "link.mp4"]) and ".eaf" not in caplog.text


def test_a_video_and_its_own_tables_are_counted_once(tmp_path, caplog):
    source, output = tmp_path / "in", tmp_path / "out"
    video, table = write_blank_video(source / "a.mp4"), write_gesture_table(source / "a.csv", "nod")
    write_gesture_table(source / "a.face1.csv", "nod")
    write_gesture_table(source / "b.csv", "shake")
    write_gesture_table(source / "b.new.csv", "shake")
    for input_path, expected_name in [(source, "a.mp4"), (table, "a.csv"), (video, "a.mp4")]:
        fhgbench.analyze(input_path, output, tracker=StubTracker())
        assert read_file_names(output) == [expected_name, "b.csv"]
    assert "skipped: a.csv, a.face1.csv, b.new.csv" in caplog.text
    assert sorted(path.name for path in output.glob("*.eaf")) == ["a.eaf", "b.eaf"]


def test_a_renamed_recording_is_counted_once_and_its_edited_files_are_kept(tmp_path):
    source, output = tmp_path / "in", tmp_path / "out"
    tables = [write_gesture_table(source / f"{label}.csv", label) for label in ("nod", "shake")]
    fhgbench.analyze(source, output)
    (output / "nod.eaf").write_text("corrected")
    for table in tables:
        table.rename(table.with_stem(f"{table.stem} 2"))
    fhgbench.analyze(source, output)
    assert read_file_names(output) == ["nod 2.csv", "shake 2.csv"]
    assert sorted(path.name for path in output.glob("*.eaf")) == ["nod 2.eaf", "nod.eaf", "shake 2.eaf"]


def test_copies_are_named(tmp_path, caplog):
    shutil.copy(write_gesture_table(tmp_path / "in" / "a.csv", "nod"), tmp_path / "in" / "b.csv")
    fhgbench.analyze(tmp_path / "in")
    assert "identical content, and each is counted: a.csv, b.csv" in caplog.text


def test_a_generated_file_copied_over_another_is_an_edit(tmp_path):
    directory = OutputDirectory(tmp_path)
    directory.prepare_directories()
    paths = [directory.save_file(tmp_path / name, lambda path, text=name: path.write_text(text)) for name in "ab"]
    shutil.copy(*paths)
    assert [directory.is_edited(path) for path in paths] == [False, True]


def test_a_command_that_runs_during_another_keeps_its_rows_and_files(tmp_path, monkeypatch):
    output, analyze_recording = tmp_path / "out", RecordingAnalyzer.analyze_recording

    def run_second_command_first(*arguments):
        monkeypatch.setattr(RecordingAnalyzer, "analyze_recording", analyze_recording)
        fhgbench.analyze(write_gesture_table(tmp_path / "s2" / "cam1.csv", "shake"), output)
        return analyze_recording(*arguments)

    monkeypatch.setattr(RecordingAnalyzer, "analyze_recording", run_second_command_first)
    fhgbench.analyze(write_gesture_table(tmp_path / "s1" / "cam1.csv", "nod"), output)
    assert read_event_rows(output) == [["cam1.csv", 0, "nod"], ["s2/cam1.csv", 0, "shake"]]
    assert len(list(output.rglob("*.eaf"))) == 2


@pytest.mark.parametrize("name", ["threshold", "labels", "model"])
def test_other_settings_are_rejected_unless_all_recordings_are_analysed_again(tmp_path, caplog, name):
    model = GestureModel.load()
    replace(model, is_mirror_invariant=not model.is_mirror_invariant).save_model(tmp_path / "model.npz")
    options = {name: {"threshold": 0.31, "labels": ["nod", "shake"], "model": tmp_path / "model.npz"}[name]}
    source, output = tmp_path / "in", tmp_path / "out"
    fhgbench.analyze(write_gesture_table(source / "a.csv", "nod"), output)
    with pytest.raises(InputError, match=rf"would mix settings: for a\.csv, {name} was"):
        fhgbench.analyze(write_gesture_table(source / "b.csv", "shake"), output, **options)
    assert read_file_names(output) == ["a.csv"]

    (source / "a.csv").write_text("frame,timestamp,x_0,y_0,x_1,y_1\n")
    with pytest.raises(InputError, match=r"a\.csv"):
        fhgbench.analyze(source, output, **options)
    assert read_file_names(output) == ["a.csv", "b.csv"] and "set of labels: a.csv" in caplog.text


def test_a_failed_write_is_an_error_and_the_next_run_redoes_it(tmp_path, monkeypatch):
    video, output = write_blank_video(tmp_path / "a.mp4"), tmp_path / "out"
    fhgbench.analyze(video, output, tracker=StubTracker())
    original_document = (output / "a.eaf").read_bytes()

    def fill_disk(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with (
        monkeypatch.context() as patch,
        pytest.raises(InputError, match=r"a\.overlay\.mp4 cannot be written: No space"),
    ):
        patch.setattr(video_encoder, "_encode_streams", fill_disk)
        fhgbench.analyze(video, output, tracker=StubTracker(), overlay=True, labels=["smile"])
    assert not list(output.glob("*.mp4"))
    fhgbench.analyze(video, output, tracker=StubTracker())
    assert (output / "a.eaf").read_bytes() == original_document
    fhgbench.analyze(video, output, tracker=StubTracker(), overlay=True)
    assert (output / "a.overlay.mp4").exists()


def test_temporary_files_are_removed_only_if_their_process_was_killed(tmp_path):
    code = (
        "import os, pathlib, sys; from fhgbench.runtime.files import write_atomically\n"
        "with write_atomically(pathlib.Path(sys.argv[1])) as path: path.write_text('partial'); os._exit(0)"
    )
    directory = tmp_path / "out" / "s1"
    subprocess.run([sys.executable, "-c", code, directory / "a.mp4"], check=True)
    assert len(list(directory.glob(".*.mp4"))) == 1
    (directory / ".notes.txt").touch()
    fhgbench.analyze(write_gesture_table(tmp_path / "a.csv", "nod"), tmp_path / "out")
    assert [path.name for path in directory.iterdir()] == [".notes.txt"]
    with write_atomically(directory / "b.txt") as temporary_path:
        temporary_path.write_text("complete")
        remove_stale_temporary_files(directory)
    assert (directory / "b.txt").read_text() == "complete"
