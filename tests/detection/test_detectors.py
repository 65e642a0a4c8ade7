"""Complete detectors, on rendered subjects that are in no shipped training set."""

import zipfile
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from fhgbench.corpora import imm, synthetic, synthetic_stills, webmorph
from fhgbench.data import points as p
from fhgbench.data.still import ImageCorpus
from fhgbench.detection import networks
from fhgbench.detection.base import MODELS_DIRECTORY
from fhgbench.detection.descriptors import IGF
from fhgbench.detection.dlib68 import Dlib
from fhgbench.detection.facemesh import FaceMeshDetector
from fhgbench.detection.jets import JetMatcher
from fhgbench.detection.search import FineSearch, make_fine_crop
from fhgbench.detection.thesis import ThesisDetector
from fhgbench.detection.training_data import generate_augmentations
from fhgbench.errors import InputError
from fhgbench.evaluation.detector_runner import TrainingPlan, fit_detectors, run_detectors
from fhgbench.evaluation.landmark_metrics import compute_iod_errors, compute_landmark_metrics
from fhgbench.rendering.face import CHANNELS
from fhgbench.rendering.renderer import Scene, render
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.workspace import Workspace

TRAIN_CORPUS = synthetic_stills.load(n_subjects=6, images_per_subject=5, seed=1)
TEST_CORPUS = synthetic_stills.load(n_subjects=3, images_per_subject=4, seed=2)


@cache
def render_portrait(subject="s01"):
    motion = np.array([{"z": 600, "y": -25, "yaw": 8}.get(channel, 0.0) for channel in CHANNELS])
    image_data, points = render(synthetic.build_head(subject, 0), motion, Scene(blur=0.6))
    return image_data.image, points


def evaluate_detector(detector, corpus=TEST_CORPUS, **plan_parameters):
    plan = TrainingPlan(**plan_parameters or {"prefer_pretrained": True})
    return run_detectors(fit_detectors(detector, corpus, plan, Workspace()), corpus, Workspace())


def compute_corner_error(detected_points, reference_points):
    return compute_iod_errors(detected_points, reference_points)[: p.N_CORNERS].mean()


@pytest.fixture(params=["dct", "facemesh"])
def shipped_detector(request):
    if request.param == "dct":
        return ThesisDetector()
    request.getfixturevalue("face_mesh")
    return FaceMeshDetector()


def test_no_face_gives_no_points(shipped_detector):
    for image in (np.zeros((480, 640, 3), np.uint8), np.full((1, 1, 3), 9, np.uint8), np.ones((3, 900, 3), np.uint8)):
        assert shipped_detector.detect(image).shape == (0, 17, 2)


def test_a_24_megapixel_image_gives_the_same_points(shipped_detector):
    image, reference_points = render_portrait()
    (detected_points,) = shipped_detector.detect(cv2.resize(image, None, fx=9, fy=9))
    assert compute_corner_error((detected_points - 4) / 9, reference_points) < 0.04


def test_small_and_rotated_faces_are_detected(shipped_detector):
    image, reference_points = render_portrait()
    for matrix, size in (
        (cv2.getRotationMatrix2D((320, 240), 25, 1), (640, 480)),
        (np.array([[0.5, 0, 1500], [0, 0.5, 200]]), (2400, 1600)),
    ):
        (detected_points,) = shipped_detector.detect(cv2.warpAffine(image, matrix, size, borderValue=(128,) * 3))
        assert compute_corner_error(detected_points, reference_points @ matrix[:, :2].T + matrix[:, 2]) < 0.06


def test_faces_are_sorted_by_decreasing_size(shipped_detector):
    (first, small), (second, large) = render_portrait("s01"), render_portrait("s02")
    downscaled = cv2.warpAffine(first, np.array([[0.7, 0, 0], [0, 0.7, 0]]), (450, 480), borderValue=(128,) * 3)
    faces = shipped_detector.detect(np.hstack([downscaled, second]))
    assert len(faces) == 2
    assert (
        compute_corner_error(faces[0] - (450, 0), large) < 0.05 and compute_corner_error(faces[1] / 0.7, small) < 0.05
    )


def test_only_a_thorough_search_finds_a_small_face_beside_a_close_up(face_mesh):
    image, reference_points = render_portrait()
    scene = cv2.resize(image, None, fx=2, fy=2)
    scene[:240, :320] = cv2.resize(render_portrait("s02")[0], (320, 240), interpolation=cv2.INTER_AREA)
    faces, (face,) = (FaceMeshDetector(thorough=is_thorough).detect(scene) for is_thorough in (True, False))
    assert len(faces) == 2 and compute_corner_error((face - 0.5) / 2, reference_points) < 0.04


def test_the_fine_stage_improves_on_the_coarse_one():
    fine, coarse = (
        compute_landmark_metrics(evaluate_detector(ThesisDetector(refine=refine)).errors) for refine in (True, False)
    )
    assert fine["aucdc"] > coarse["aucdc"] + 0.1 and fine["within_10"] > 0.8


def run_fine_search(detector, image, points, window=5):
    """Return each point's best position in a window under its fine SVM, and the scores of those positions."""
    crop, stage = make_fine_crop(points, detector.fine_iod), detector.fine_stage
    channels = detector.fine.compute_channels(cv2.cvtColor(crop.extract_image(image), cv2.COLOR_RGB2GRAY))
    positions, indices = crop.from_image(points), list(stage.svms)
    positions[indices], scores = FineSearch(stage, window, temperature=detector.softness)(
        channels, indices, positions[indices]
    )
    return crop.to_image(positions), scores


def test_the_fine_svms_correct_displaced_points():
    image, reference_points = render_portrait()
    initial_points = reference_points + 0.04 * p.compute_iod(reference_points)
    points, scores = run_fine_search(ThesisDetector(), image, initial_points)
    assert compute_corner_error(points, reference_points) < compute_corner_error(initial_points, reference_points) / 2
    assert np.median(scores) > 0 > np.median(run_fine_search(ThesisDetector(), np.zeros_like(image), initial_points)[1])


@pytest.mark.parametrize(
    "detector",
    [
        ThesisDetector(coarse=IGF(7, 3, 40), fine=IGF(11, 2, 40), graph="pgm1", n_anchor_points=5),
        ThesisDetector(coarse_on="depth", fine_on="depth"),
        ThesisDetector(coarse_on="both", subregions=False),
    ],
    ids=["igf", "range", "both"],
)
def test_each_variant_trains_on_few_faces(detector):
    detections = evaluate_detector(detector, load_corpus=lambda: TRAIN_CORPUS)
    assert np.median(detections.errors[:, : p.N_FIDUCIALS]) < 0.07


@pytest.mark.parametrize("phase", [False, True], ids=["lades", "wiskott"])
def test_jets_find_the_landmark_in_a_window_that_is_off_centre(phase):
    still = TRAIN_CORPUS.stills[0]
    off_centre = still.points + 0.04 * p.compute_iod(still.points)
    (detected_points,) = JetMatcher(phase=phase).fit([still]).detect(still.source.read().image, off_centre)
    assert compute_corner_error(detected_points, still.points) < 0.015


def test_a_model_is_the_same_from_the_cache_from_two_processes_and_from_its_file(tmp_path):
    fiducials_only = np.where(np.arange(17)[:, None] < 7, 0, np.nan)
    stills = [replace(still, points=still.points + fiducials_only) for still in TRAIN_CORPUS.stills[:6]]
    workspace = Workspace(Cache(tmp_path), n_jobs=2)
    serial, parallel, cached = (ThesisDetector().fit(stills, argument) for argument in (None, workspace, workspace))
    assert (workspace.fit_counts["fits_made"], workspace.fit_counts["fits_cached"]) == (2, 2)
    serial.save_model(tmp_path / "model.npz")
    loaded = ThesisDetector(path=tmp_path / "model.npz")
    for other in (parallel, cached, loaded):
        np.testing.assert_equal(other.model, serial.model)
    assert np.isnan(loaded.detect(render_portrait()[0])[0, :, 0]).tolist() == [False] * 7 + [True] * 10
    with pytest.raises(InputError, match="was trained on subjects of"):
        evaluate_detector(loaded, TRAIN_CORPUS)
    with pytest.raises(InputError, match="was trained for"):
        evaluate_detector(replace(loaded, fine_iod=50))
    (tmp_path / "model.npz").write_bytes(b"PK\3\4")
    with pytest.raises(InputError, match="damaged"):
        evaluate_detector(replace(loaded))


def test_folds_replace_the_shipped_model_on_its_training_subjects():
    training_subjects = synthetic_stills.load(n_subjects=2, images_per_subject=3, seed=2010)
    origins = [
        next(fit_detectors(ThesisDetector(), corpus, TrainingPlan(2, None, True), Workspace())).origin
        for corpus in (TEST_CORPUS, training_subjects)
    ]
    assert origins == ["shipped", "2 subject folds"]


@pytest.mark.parametrize("detector", [ThesisDetector(), FaceMeshDetector()], ids=["dct", "facemesh"])
def test_the_shipped_models_are_small_and_exclude_the_test_subjects(detector):
    subjects = {name for name in detector.model["seen"].tolist() if "/" in name}
    assert {name.partition("/")[0] for name in subjects} <= {"london", "canada", "synthetic2010"}
    assert sum(name.startswith("london") for name in subjects) == 91 and subjects.isdisjoint(webmorph.HELD_OUT_SUBJECTS)
    assert (MODELS_DIRECTORY / detector.SHIPPED).stat().st_size < 10**7


def test_augmented_images_match_their_points():
    image, reference_points = render_portrait()
    source = type(
        "Fixed", (), {"read": lambda self: replace(TEST_CORPUS.stills[0].source.read(), image=image, depth=None)}
    )()
    still, detector = (
        replace(TEST_CORPUS.stills[0], source=source, points=reference_points, is_portrait=True),
        ThesisDetector(),
    )
    pairs = list(generate_augmentations(still, 4, np.random.default_rng(0)))
    assert len(pairs) == 6
    for image_data, points in pairs:
        assert (np.diff(points[:4, 0]) > 0).all()
        assert compute_corner_error(run_fine_search(detector, image_data.image, points, window=9)[0], points) < 0.05


def test_training_corrects_the_mesh(face_mesh, monkeypatch):
    monkeypatch.setenv("FHGBENCH_DATASETS", str(face_mesh))
    detector, aucdcs = FaceMeshDetector(thorough=True).fit(TRAIN_CORPUS.stills), []
    for detector.correction in ("none", "offsets", "polish"):
        aucdcs.append(compute_landmark_metrics(evaluate_detector(detector).errors)["aucdc"])
    assert aucdcs[0] + 0.03 < aucdcs[1] < aucdcs[2] - 0.03


def test_a_wheel_with_other_networks_is_rejected(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            "mediapipe-0.10.21.dist-info/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21"
        )
        wheel.writestr("mediapipe-0.10.21.dist-info/WHEEL", "Wheel-Version: 1.0")
        for name in networks.CHECKSUMS:
            wheel.writestr(f"mediapipe/modules/{name}", "something else")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "datasets"))
    with pytest.raises(InputError, match="pip could not download"):
        networks.fetch_networks()
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(InputError, match="checksum"):
        networks.fetch_networks()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ThesisDetector(graph="pgm3"), "Did you mean"),
        (lambda: ThesisDetector(window=20), "odd"),
        (
            lambda: evaluate_detector(ThesisDetector(fine_on="depth"), ImageCorpus("flat", TEST_CORPUS.stills)),
            "no range images",
        ),
        (lambda: ThesisDetector(fine_iod=50).detect(render_portrait()[0]), "No shipped model"),
        (Dlib, "detector.path"),
    ],
)
def test_invalid_parameters_raise_input_errors(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.slow
def test_documented_accuracy_on_imm_is_achieved(shipped_detector, real_corpus):
    real_corpus("imm")
    measured = compute_landmark_metrics(evaluate_detector(shipped_detector, imm.load()).errors[:, : p.N_CORNERS])
    minimums = (
        {"within_10": 0.97, "aucdc": 0.6} if isinstance(shipped_detector, FaceMeshDetector) else {"within_10": 0.85}
    )
    assert all(measured[name] >= minimum for name, minimum in minimums.items()), measured
