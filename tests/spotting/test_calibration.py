"""Calibration, adaptation, the frame baselines, and sources without landmarks."""

from dataclasses import replace

import numpy as np
import pytest

from fhgbench.data.event import AnnotatedRecording, Event, compute_average_precision, flag_hits
from fhgbench.data.track import KEYPOINT_KEY, ROTATION_KEYS, Track
from fhgbench.errors import InputError
from fhgbench.evaluation.event_metrics import match_events
from fhgbench.spotting.calibration import HeldOutScores, calibrate_vocabulary, split_segments
from fhgbench.spotting.channels import FPS, extract_segments
from fhgbench.spotting.decoding import LabelDecoder, Vocabulary
from fhgbench.spotting.frame_baselines import BandPassBoosting, VelocityThreshold
from fhgbench.spotting.frame_decisions import fit_frame_classifiers
from fhgbench.spotting.model import GestureModel
from fhgbench.spotting.spotter import Spotter
from fhgbench.spotting.trainer import NetworkTrainer
from fhgbench.spotting.training_data import AnnotatedSegment
from tests.recordings import GESTURE_SECONDS, make_motion, make_track, spot_events


def make_script(labels):
    return [(label, 2.0 + 4 * index) for index, label in enumerate(labels)]


def make_pose_track(script, seconds=None, seed=0, is_keypoint=False):
    motion = make_motion(script, seconds or 4 * len(script) + 2)
    angles = motion[:, :3] + np.random.default_rng(seed).normal(0, 0.2, (len(motion), 3))
    arrays = dict(zip(ROTATION_KEYS, np.radians(angles).T[..., None], strict=True))
    if is_keypoint:
        arrays = {KEYPOINT_KEY: np.c_[angles[:, 1::-1], np.ones(len(angles))]}
    frame_count = len(motion)
    return Track(np.full((frame_count, 17, 2), np.nan), np.arange(frame_count) / 30, 0, arrays, np.ones(frame_count))


def annotate_track(track, script, subject):
    return AnnotatedRecording(subject, subject, track, [Event(label, t, t + GESTURE_SECONDS) for label, t in script])


def test_each_reference_is_hit_once_by_its_best_scoring_match():
    spans, scores = np.array([(0, 1), (0.2, 1), (2, 2.2), (5, 6.0)]), np.array([0.5, 0.8, 0.9, 0.6])
    is_hit = flag_hits(spans, scores, np.array([(0, 1), (2, 3), (5, 6), (8, 9.0)]), 0.3)
    assert is_hit.tolist() == [False, True, False, True]
    assert compute_average_precision(scores, is_hit, 4) == pytest.approx((1 / 2 + 2 / 3) / 4)


def test_calibration_recovers_known_hit_rates_and_skips_rare_labels():
    heights, hit_rates = np.tile([0.1, 0.3], 200), np.tile([0.2, 0.9], 200)
    is_annotated = (np.arange(400) // 2 % 10) < 10 * hit_rates
    scores = np.zeros((400, 3 * FPS, 2))
    scores[:, FPS : 2 * FPS, 0] = heights[:, None]
    events = [Event("nod", 3 * index + 1, 3 * index + 2) for index in np.flatnonzero(is_annotated)]
    segment = AnnotatedSegment(0.0, np.zeros((1200 * FPS, 3)), "ann", [*events, Event("wink", 0, 0.5)])
    vocabulary = Vocabulary(["nod", "wink"], np.array([0, 1]), [LabelDecoder(0.1)] * 2)
    held_out = HeldOutScores(segment, scores.reshape(-1, 2), np.ones(2, bool))
    calibrated, candidates = calibrate_vocabulary(vocabulary, [held_out])

    first, second, *_ = calibrated.decode_events(held_out.scores, 0)
    assert (first.score, second.score) == pytest.approx((0.2, 0.9), abs=0.04)
    assert first.score < calibrated.thresholds["nod"] < second.score
    assert candidates["nod"].compute_precision_recall(calibrated.decoders[0]) == pytest.approx((0.9, 180 / 220))
    assert calibrated.decoders[1] == vocabulary.decoders[1]


def test_frame_decisions_sum_the_labels_of_a_class_and_use_the_held_out_threshold():
    scores = np.zeros((12 * FPS, 3))
    scores[1 * FPS : 3 * FPS] = 0.18, 0.12, 0.12  # below the default threshold, and nod is the best single label
    scores[5 * FPS : 7 * FPS] = 0.42, 0, 0
    scores[9 * FPS : 11 * FPS] = 0.22, 0, 0
    segment = AnnotatedSegment(0.0, np.zeros((len(scores), 3)), "ann", [Event("turn", 1, 3), Event("nod", 5, 7)])
    vocabulary = Vocabulary(["nod", "tilt", "turn"], np.zeros(3, int), [LabelDecoder(0.1)] * 3)
    held_out = [HeldOutScores(segment, scores, np.ones(3, bool))]
    (classifier,) = fit_frame_classifiers(vocabulary, [["nod"], ["wink"], ["tilt", "turn"]], held_out)
    runs = classifier.find_runs(scores, 100)
    assert [run.label for run in runs] == ["tilt", "nod"]
    np.testing.assert_allclose([(run.start, run.end) for run in runs], [(101, 103), (105, 107)], atol=0.1)


def test_one_subject_is_split_in_time_between_events():
    events = [Event("nod", 9.5, 10.5), Event("nod", 25, 26)]
    folds = split_segments([AnnotatedSegment(0.0, np.zeros((30 * FPS, 3)), "ann", events)], 3)
    assert [segment.events for (segment,) in folds] == [events[:1], [], events[1:]]
    assert sum(len(segment.values) for (segment,) in folds) == 30 * FPS


def test_no_network_scores_a_subject_that_it_was_trained_on(monkeypatch):
    subject_sets, fit_member = [], NetworkTrainer._fit_member

    def record_subjects(self, train, test, *arguments):
        subject_sets.append([{segment.subject for segment in segments} for segments in (train, test)])
        return fit_member(self, train, test, *arguments)

    monkeypatch.setattr(NetworkTrainer, "_fit_member", record_subjects)
    script = make_script(["nod", "shake"])
    recordings = [annotate_track(make_pose_track(script), script, subject) for subject in "abcd"]
    assert len(Spotter(n_networks=3, n_steps=1).fit(recordings).model.networks) == len(subject_sets) == 3
    assert all(not train & test and train | test == set("abcd") for train, test in subject_sets)
    assert sorted(subject for _, test in subject_sets for subject in test) == list("abcd")


@pytest.mark.parametrize(
    ("spotter", "is_keypoint"),
    [
        (Spotter(n_networks=3, n_steps=80, width=12), True),
        (BandPassBoosting(n_iterations=10), False),
        (VelocityThreshold(), True),
    ],
)
def test_spotters_learn_from_pose_or_one_keypoint(spotter, is_keypoint):
    script = make_script(["nod", "shake"] * 4)
    *train, test = (annotate_track(make_pose_track(script, None, n, is_keypoint), script, str(n)) for n in range(4))
    (candidates,), thresholds, (runs,) = spotter.spot_with_calibration(train, [test.track], 0, [["nod"], ["shake"]])
    assert len(match_events(test.events, runs, 0.5)) == 8
    events = [event for event in candidates if event.score >= thresholds[event.label]]
    assert len(match_events(test.events, events, 0.5)) == len(events) == 8


def test_a_model_refuses_signals_that_it_was_not_trained_for():
    with pytest.raises(InputError, match="has one head keypoint, and the model requires landmarks"):
        spot_events(make_pose_track([], 3, is_keypoint=True))
    with pytest.raises(InputError, match="has head pose, and the model requires landmarks"):
        spot_events(make_pose_track([], 3), replace(GestureModel.load(), pose_labels=()))


def test_adaptation_learns_a_new_label_and_keeps_the_scores_of_the_others(tmp_path):
    script = make_script(["left", "nod"] * 3)
    track = make_track([*script, ("shake", 26), ("shake", 30)], 34)  # the shakes are not annotated
    base_model, spotter = GestureModel.load(), Spotter(n_networks=1, n_steps=60, calibrate=False)
    result = spotter.fit([annotate_track(track, script, "ann")], base_model=base_model)
    result.model.save_model(tmp_path / "adapted.npz")
    model = GestureModel.load(tmp_path / "adapted.npz")

    track = make_track(make_script(["smile", "left", "nod", "shake"]), 18, seed=1)
    assert [event.label for event in spot_events(track, model) if event.label != "turn"] == [
        "smile",
        "left",
        "nod",
        "shake",
    ]
    values = extract_segments(track)[0].values
    columns = [index for index, label in enumerate(base_model.vocabulary.labels) if label != "nod"]
    expected = replace(base_model, is_mirror_invariant=model.is_mirror_invariant).compute_scores(values)
    np.testing.assert_allclose(model.compute_scores(values)[:, columns], expected[:, columns], atol=1e-4)
