import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from fhgbench.data import points as p
from fhgbench.data.video import Frame
from fhgbench.detection.search import make_fine_crop
from fhgbench.evaluation.landmark_metrics import compute_iod_errors, compute_landmark_metrics
from fhgbench.tracking.facemesh import FaceMeshTracker
from fhgbench.tracking.frozen import Frozen
from fhgbench.tracking.thesis import STEPS, ThesisTracker
from tests.videos import render_gesture

THESIS_TRACKER = ThesisTracker()


@pytest.fixture(params=["thesis", "facemesh"])
def tracker(request):
    if request.param == "thesis":
        return THESIS_TRACKER
    request.getfixturevalue("face_mesh")
    return FaceMeshTracker()


def make_frames(images):
    return [Frame(index / 30, image) for index, image in enumerate(images)]


def compute_motion_error(points, reference_points):
    """Return the mean error in IOD after subtracting each point's median offset."""
    offsets = points - reference_points
    return compute_iod_errors(points - np.median(offsets, axis=0), reference_points).mean()


@pytest.mark.parametrize("label", ["nod", "shake"])
def test_motion_error_is_under_half_of_the_frozen_baseline(tracker, label):
    images, reference_points = render_gesture(label)
    (track,), (frozen,) = tracker.track(make_frames(images)), Frozen(THESIS_TRACKER.detector).track(make_frames(images))
    assert compute_motion_error(track.points, reference_points) < min(
        0.04, compute_motion_error(frozen.points, reference_points) / 2
    )


def test_each_step_of_the_thesis_tracker_changes_the_points():
    images, reference_points = render_gesture("shake")
    baseline_points = THESIS_TRACKER.track(make_frames(images))[0].points
    assert compute_landmark_metrics(compute_iod_errors(baseline_points, reference_points))["within_10"] > 0.88
    for step in STEPS:
        assert (
            np.nanmax(
                np.abs(replace(THESIS_TRACKER, without=step).track(make_frames(images))[0].points - baseline_points)
            )
            > 0.5
        )


def test_refinement_corrects_a_biased_initialisation():
    images, reference_points = render_gesture()

    class BiasedDetector:
        def detect(self, image):
            return reference_points[:1] + 0.07 * p.compute_iod(reference_points[0])

    static_frames = make_frames(images[:1] * 6)
    errors = [
        compute_iod_errors(
            ThesisTracker(detector=BiasedDetector(), without=step).track(static_frames)[0].points[-1],
            reference_points[0],
        ).mean()
        for step in (None, "refinement")
    ]
    assert errors[0] < 0.05 and errors[1] > 0.09


@pytest.mark.parametrize("without", [None, "templates", "refinement"])
def test_an_absent_face_gives_missing_rows_and_is_detected_again(tracker, without):
    tracker = replace(tracker, without=without) if tracker is THESIS_TRACKER else tracker
    images, reference_points = render_gesture()
    background = cv2.resize(np.random.default_rng(0).integers(60, 200, (30, 40, 3), np.uint8), (640, 480))
    shifted_images = [np.roll(image, 150, axis=1) for image in images[10:20]]
    (track,) = tracker.track(make_frames([background] * 3 + images[:10] + [background] * 5 + shifted_images))
    assert track.face_mask.tolist() == [False] * 3 + [True] * 10 + [False] * 5 + [True] * 10
    assert compute_iod_errors(track.points[-1], reference_points[19] + (150, 0)).mean() < 0.1


def test_tracking_recovers_in_the_first_frame_after_a_scene_cut(tracker):
    images, reference_points = render_gesture()
    zoomed_images = [cv2.resize(image, None, fx=1.5, fy=1.5)[120:600, :640] for image in images[5:10]]
    (track,) = tracker.track(make_frames(images[:5] + zoomed_images))
    assert compute_iod_errors(track.points[5], 1.5 * reference_points[5] - (0, 120)).mean() < 0.1


def test_no_face_gives_one_track_of_missing_rows(tracker):
    (track,) = tracker.track(make_frames([np.zeros((48, 64, 3), np.uint8)] * 3))
    assert len(track) == 3 and not track.face_mask.any()


def test_two_identities_are_preserved_when_one_is_temporarily_absent(tracker):
    (left, left_points), (right, right_points) = render_gesture("nod", "s01"), render_gesture("shake", "s02")
    left = [np.zeros_like(image) if 10 <= index < 15 else image for index, image in enumerate(left[:36])]
    images = [np.hstack(pair) for pair in zip(left, right, strict=False)]
    tracks = replace(tracker, max_faces=4, search_seconds=0.2).track(make_frames(images))
    first, second = sorted(tracks, key=lambda track: np.nanmean(track.points[..., 0]))
    assert (
        second.face_mask.all()
        and not first.face_mask[10:15].any()
        and first.face_mask[:10].all()
        and first.face_mask[22:].all()
    )
    assert_allclose(first.points[-1].mean(axis=0), left_points[35].mean(axis=0), atol=6)
    assert_allclose(second.points[-1].mean(axis=0), right_points[35].mean(axis=0) + np.array([640, 0]), atol=6)


def test_key_frames_preserve_the_amplitude_of_a_fast_nod(face_mesh):
    frames = make_frames(render_gesture()[0][::2])
    sparse, dense = (FaceMeshTracker(**parameters).track(frames)[0].points for parameters in ({}, {"max_seconds": 0}))
    assert compute_motion_error(sparse, dense) < 0.015
    assert np.ptp(sparse[:, p.NOSE_TIP, 1]) == pytest.approx(np.ptp(dense[:, p.NOSE_TIP, 1]), rel=0.08)


def test_tables_are_measured_and_trackers_described_without_image_libraries():
    code = (
        "import sys, fhgbench.signals.kinematics, fhgbench.signals.facial_events, fhgbench.tracking.facemesh as m;"
        "m.FaceMeshTracker(); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"av", "cv2", "numba", "sklearn", "scipy.signal", "scipy.stats", "ai_edge_litert"}.isdisjoint(modules)


def test_reduced_svms_approximate_the_scores_and_equal_them_with_all_components():
    images, reference_points = render_gesture()
    stage, crop = THESIS_TRACKER.svm_detector.fine_stage, make_fine_crop(reference_points[0], 48)
    channels = stage.descriptor.compute_channels(cv2.cvtColor(crop.extract_image(images[0]), cv2.COLOR_RGB2GRAY))
    positions = crop.from_image(reference_points[0])[:, None] + THESIS_TRACKER.refinement_offsets
    expected, complete, reduced = (
        variant.compute_scores(channels, range(p.N_POINTS), positions)
        for variant in (stage, stage.reduce_features(1000), stage.reduce_features(48))
    )
    assert_allclose(complete, expected, atol=1e-3)
    assert 0.9 < np.corrcoef(reduced.ravel(), expected.ravel())[0, 1] < 1
