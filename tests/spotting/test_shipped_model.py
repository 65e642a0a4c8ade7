from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fhgbench import analyze
from fhgbench.corpora import gesture_practice, synthetic
from fhgbench.data.points import compute_iod, mirror_points
from fhgbench.data.track import Track
from fhgbench.spotting.model import SHIPPED_MODEL_PATH, GestureModel
from fhgbench.tracking.facemesh import FaceMeshTracker
from tests.recordings import GESTURE_SECONDS, make_motion, make_track, spot_events
from tests.videos import generate_occluded_frames

SCRIPT = [("shake", 2), ("nod", 6), ("head_up", 10), ("smile", 14), ("head_forward", 18)]


def assert_same(events, expected, shift=0.0):
    assert [event.label for event in events] == [event.label for event in expected]
    spans = [np.array([(event.start, event.end) for event in group]) for group in (events, expected)]
    np.testing.assert_allclose(spans[0] + shift, spans[1], atol=0.1)


def test_it_is_small_and_has_its_labels():
    assert SHIPPED_MODEL_PATH.stat().st_size < 5e6
    assert set(GestureModel.load().vocabulary.labels) == {
        "shake",
        "nod",
        "head_up",
        "head_forward",
        "smile",
        "sad",
        "tilt",
        "turn",
    }


def test_it_finds_each_gesture_at_its_time():
    events = spot_events(make_track(SCRIPT, 22))
    assert [event.label for event in events] == [label for label, _ in SCRIPT]
    spans = [(start, start + GESTURE_SECONDS) for _, start in SCRIPT]
    np.testing.assert_allclose([(event.start, event.end) for event in events], spans, atol=0.3)


def test_a_turn_and_a_tilt_are_neither_nods_nor_shakes():
    assert {event.label for event in spot_events(make_track([("left", 2)]))} == {"turn"}
    assert {event.label for event in spot_events(make_track([("tilt", 2)]))} == {"tilt"}


def test_a_table_of_only_rotation_gives_head_labels(tmp_path):
    angles = np.radians(make_motion([("shake", 2), ("nod", 6)], 10)[:, :3])
    table = pd.DataFrame(angles, columns=["pose_Rx", "pose_Ry", "pose_Rz"]).assign(timestamp=np.arange(300) / 30)
    table.iloc[:, ::-1].to_csv(tmp_path / "pose.csv", index=False)
    events = analyze(tmp_path / "pose.csv")
    assert list(events["label"]) == ["shake", "nod"]
    assert list(events["start"]) == pytest.approx([2, 6], abs=0.3)


def test_a_smiling_nod_is_two_events():
    assert sorted(event.label for event in spot_events(make_track([("smile", 2), ("nod", 2)]))) == ["nod", "smile"]


def test_frame_rate_side_and_size_change_no_event():
    track = make_track(SCRIPT, 22)
    others = [make_track(SCRIPT, 22, fps) for fps in (15, 60)]
    others += [replace(track, points=mirror_points(track.points)), replace(track, points=track.points / 2)]
    for other in others:
        assert_same(spot_events(other), spot_events(track))


def test_cropping_and_joining_move_no_event_inside():
    track, other = make_track(SCRIPT, 22, fps=50), make_track([], 3.3, fps=50, seed=5)
    joined = Track(np.concatenate([other.points + 20, track.points]), np.arange(len(other) + len(track)) / 50)
    assert_same(spot_events(track.slice_time(4.42, 16.9)), spot_events(track)[1:4])
    assert_same(spot_events(joined), spot_events(track), shift=-3.3)


@pytest.mark.parametrize("noise", [0, 0.5, 2])
def test_a_still_face_gives_no_events(noise):
    assert [spot_events(make_track([], 30, seed=seed, noise=noise)) for seed in range(4)] == [[]] * 4


@pytest.mark.parametrize("direction", [1, 1j, -1j])
def test_a_hand_that_passes_over_a_tracked_face_gives_no_events(face_mesh, direction):
    clip = synthetic.load(1, 1).clips[0]
    image, points = next(clip.video.frames()).image, clip.reference.read().points[0]
    (track,) = FaceMeshTracker().track(generate_occluded_frames(image, points, 0.8, direction))
    assert not (np.abs(track.points - track.points[0]) < 0.1 * compute_iod(points)).all()  # the tracker was disturbed
    assert spot_events(track) == []


def test_its_practice_corpus_is_seeded_and_has_every_label(real_corpus, tmp_path):
    for file in sorted(real_corpus("buhmap_tracks").glob("*_1.csv"))[:8]:
        (tmp_path / file.name).write_bytes(file.read_bytes())
    first, second = (gesture_practice.load(tmp_path, recordings_per_subject=12) for _ in range(2))
    assert {clip.label for clip in first.clips} == set(first.classes)
    assert [clip.recording.compute_digest() for clip in first.clips] == [
        clip.recording.compute_digest() for clip in second.clips
    ]
