"""Signals, kinematics, summaries, speakers and annotation formats in the output of `fhgbench.analyze`."""

import html
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import numpy as np
import pandas as pd
import pytest
import webvtt
from praatio import textgrid
from pympi import Eaf

import fhgbench
from tests import videos
from tests.inference.tables import write_gesture_table
from tests.recordings import make_track

SPEAKERS = ['<b>"Ayu" & co', "=Şari"]


class PairTracker:
    """Tracker whose left face nods at 1 s, and whose right face shakes at 0.5 s and leaves at 3 s."""

    def track(self, frames):
        times = np.array([frame.time for frame in frames])
        left, right = make_track([("nod", 1)], 4, seed=2, noise=0.1), make_track([("shake", 0.5)], 4, seed=1, noise=0.1)
        right.points[90:] = np.nan
        return [
            replace(track, points=track.points / 2 + (shift, 0), times=times)
            for track, shift in ((left, -70), (right, 70))
        ]


def write_pair_video(path, **options):
    image = np.full((240, 320, 3), (200, 30, 30), np.uint8)
    image[:, 160:] = 30, 30, 200
    return videos.write_video(path, [image] * 120, **options)


def test_a_two_person_recording_has_all_outputs(tmp_path):
    video, output = write_pair_video(tmp_path / "pair.mp4"), tmp_path / "out"
    formats = ["eaf", "TextGrid", "vtt"]
    events = fhgbench.analyze(video, output, tracker=PairTracker(), speakers=SPEAKERS, formats=formats)
    assert events[["label", "speaker"]].to_numpy().tolist() == [["nod", SPEAKERS[0]], ["shake", SPEAKERS[1]]]
    assert list(events.amplitude_degrees) == pytest.approx([14, 20], rel=0.15)
    assert list(events.frequency_hz) == pytest.approx([2.2, 2.2], rel=0.15)
    assert list(events.cycle_count) == pytest.approx([3.08, 3.08], rel=0.15)

    frames = pd.read_csv(output / "pair.frames.csv")
    pd.testing.assert_frame_equal(frames, fhgbench.measure_frames(video, tracker=PairTracker()), atol=1e-4)
    assert frames.groupby("face").yaw_degrees.agg(["size", "count"]).to_numpy().tolist() == [[120, 120], [120, 90]]

    summary = pd.read_csv(output / "summary.csv").set_index(["face", "label"])
    columns = ["count", "rate_per_minute", "visible_seconds", "missing_seconds"]
    assert list(summary.loc[(0, "shake"), columns]) == [0, 0, 4, 0]
    assert list(summary.loc[(1, "shake"), columns]) == pytest.approx([1, 20, 3, 1], rel=0.05)
    assert summary.median_amplitude_degrees[0, "nod"] == pytest.approx(events.amplitude_degrees[0], abs=0.01)

    document = Eaf(output / "pair.eaf")
    assert document.get_parameters_for_tier("face 1: shake")["PARTICIPANT"] == SPEAKERS[1]
    links = {link["LINK_URL"]: output / link["RELATIVE_LINK_URL"] for link in document.linked_file_descriptors}
    assert [path.name for path in links.values()] == ["pair.frames.csv", "pair.series.csv", "pair_tsconf.xml"]
    source = ElementTree.parse(output / "pair_tsconf.xml").find("tracksource")
    column = int(source.find("track[@name='face 1: yaw_degrees']/sample-position/pos").get("col"))
    series = np.loadtxt(links[source.get("source-url")], delimiter=",")
    np.testing.assert_array_equal(series[:, column], frames.yaw_degrees[frames.face == 1])

    grid = textgrid.openTextgrid(output / "pair.TextGrid", includeEmptyIntervals=False)
    assert list(map(tuple, grid.getTier("face 0: nod").entries)) == [(events.start[0], events.end[0], "nod")]
    captions = webvtt.read(output / "pair.vtt")
    assert [html.unescape(caption.raw_text) for caption in captions] == [f"{SPEAKERS[1]}: shake", f"{SPEAKERS[0]}: nod"]
    assert "<b>" not in captions.content and captions[1].start == f"00:00:{events.start[0]:06.3f}"

    dominant_channels = [cv2.imread(str(output / f"pair.face{face}.jpg"))[80, 80].argmax() for face in (0, 1)]
    assert dominant_channels == [2, 0]


def test_absences_are_reported_per_face_and_a_wrong_number_of_speakers_is_named(inline, tmp_path, caplog):
    write_pair_video(tmp_path / "pair.mp4")
    (tmp_path / "mine" / "tracker").mkdir(parents=True)
    (tmp_path / "mine" / "tracker" / "pair.yaml").write_text(f"_target_: {__name__}.PairTracker")
    result = inline(
        "task=analyze", "input=pair.mp4", "output=out", "tracker=pair", "speakers=[Ayu]", "--config-dir", "mine"
    )
    assert "face 1 is missing for 1.0 s of 4.0 s" in result.stdout and "Ayu is missing" not in result.stdout
    assert "number of speakers is 1" in result.stdout + result.stderr + caplog.text


def test_formats_select_the_files_and_edited_ones_are_preserved(tmp_path):
    source, output = write_gesture_table(tmp_path / "a.csv", "head_up"), tmp_path / "out"
    assert "brow_raise" in set(fhgbench.analyze(source, output, formats=["textgrid", "vtt"]).label)
    for name in ("a.TextGrid", "a.frames.csv"):
        (output / name).write_text("corrected")
    fhgbench.analyze(source, output, formats=["textgrid", "vtt"], labels=["blink"])
    assert (output / "a.TextGrid").read_text() == (output / "a.frames.csv").read_text() == "corrected"
    assert (output / "a.new.TextGrid").exists() and not list(output.glob("*.eaf"))
    assert not webvtt.read(output / "a.vtt").captions
