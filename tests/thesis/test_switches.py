"""Each switch gives the computation that the thesis describes."""

from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fhgbench.classifiers.hcrf import HCRFClassifier
from fhgbench.classifiers.neighbours import SubspaceLDA
from fhgbench.classifiers.subspaces import ICASubspace, NMFSubspace, WholeSpace
from fhgbench.data import points as p
from fhgbench.data.faces import IMAGES, Faces
from fhgbench.data.video import Frame
from fhgbench.detection import thesis as detection
from fhgbench.detection.graphs import back_project
from fhgbench.detection.thesis import FIDUCIALS, ThesisDetector
from fhgbench.features.geometric import Geometric
from fhgbench.features.prism import Prism
from fhgbench.tracking.thesis import ThesisTracker
from tests.samples import make_gesture_track
from tests.thesis.test_tables import SPECS, read_table
from tests.videos import render_gesture

MATRICES = np.random.default_rng(0).normal(3, 1, (12, 5, 4))
SMALL_CORPUS = "dataset=synthetic", "dataset.repetitions=1", "dataset.fps=6"


@pytest.mark.parametrize("subspace", [ICASubspace(4, random_state=0), WholeSpace()])
def test_an_uncentred_projection_is_linear(subspace):
    centred = subspace.set_params(centre=True).fit_transform(MATRICES)
    uncentred = subspace.set_params(centre=False).fit_transform(MATRICES)
    assert_allclose(subspace.transform(2 * MATRICES), 2 * uncentred)
    assert_allclose(uncentred - uncentred.mean(axis=0), centred, atol=1e-9)


def test_published_nmf_reconstructs_each_clip_minus_its_minimum():
    weights = np.arange(1, 13)[:, None, None]
    pattern = MATRICES[0] - MATRICES[0].min()
    matrices = weights * pattern - weights**2  # of rank 1 only after the shift per clip
    nmf = NMFSubspace(n_components=1, random_state=0, centre=False, shift_per_clip=True, normalise_basis=False)
    activations = nmf.fit_transform(matrices)
    basis = np.linalg.pinv(nmf.pseudo_inverse_)
    assert_allclose(activations @ basis, (weights * pattern).reshape(12, -1), atol=1e-3)
    assert np.linalg.norm(basis) != pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    "classifier", [HCRFClassifier(2, n_iter=5, random_state=0), SubspaceLDA(WholeSpace(), n_frames=5)]
)
@pytest.mark.parametrize("standardise", [True, False])
def test_only_standardised_classifiers_are_invariant_to_channel_scales(classifier, standardise):
    labels = ["nod", "shake"] * 6
    classifier.set_params(standardise=standardise)
    scores = [classifier.fit(list(X), labels).predict_proba(list(X)) for X in (MATRICES, MATRICES * [1, 8, 1, 0.125])]
    assert np.allclose(*scores, atol=1e-4) == standardise


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_hcrf_converges_on_raw_channels_with_a_large_offset():
    rng, labels = np.random.default_rng(0), np.arange(20) % 2
    X = [rng.normal([3000, 2000, label], [200, 200, 0.1], (8, 3)) for label in labels]
    classifier = HCRFClassifier(2, n_iter=20, standardise=False, random_state=0).fit(X, labels.astype(str))
    assert classifier.predict_proba(X)[np.arange(20), labels].min() > 0.8


def test_geometric_features_1_2_and_13_are_in_pixels():
    track = make_gesture_track("head_forward")
    features = Geometric(relative=False, in_pixels=True).compute(track)
    inner_eye_distances = np.linalg.norm(track.points[:, p.LEFT_EYE_INNER] - track.points[:, p.RIGHT_EYE_INNER], axis=1)
    assert_allclose(features[:, [0, 1, 12]], np.column_stack([track.points.mean(axis=1), inner_eye_distances]))
    normalised_features = Geometric(relative=False).compute(track)
    assert_allclose(np.delete(features, [0, 1, 12], axis=1), np.delete(normalised_features, [0, 1, 12], axis=1))


def test_the_prism_uses_every_frame_without_a_limit():
    images = np.zeros((31, 112, 80), np.uint8)
    images[1::2] = 200
    faces = Faces.from_arrays(
        {IMAGES: images, "points": np.full((31, p.N_POINTS, 2), 40.0), "times": np.arange(31) / 30}
    )
    prism = Prism(relative=False, even_light=False)
    assert replace(prism, max_frames=16).compute_volume(faces).max() == 0
    assert replace(prism, max_frames=None).compute_volume(faces).mean() == pytest.approx(100, abs=10)


def test_detector_switches(monkeypatch):
    image = render_gesture("nod")[0][0]
    detector = ThesisDetector(refine_ancillary=False)
    (points,), (refined_points,) = detector.detect(image), ThesisDetector().detect(image)
    assert_allclose(points, back_project(detector.mean_shape, FIDUCIALS, refined_points[FIDUCIALS]), atol=1e-3)
    assert not np.allclose(points, refined_points, atol=0.1)

    assert len(ThesisDetector(box_gamma=1).detect(image)) == 1
    assert len(ThesisDetector(box_gamma=1e4).detect(image // 2)) == 0  # this exponent maps every pixel to black
    rotated_image = cv2.warpAffine(image, cv2.getRotationMatrix2D((320, 200), 14, 1), (640, 480))
    uncorrected_points = ThesisDetector(correct_roll=False).detect(rotated_image)
    assert not np.array_equal(ThesisDetector().detect(rotated_image), uncorrected_points)
    monkeypatch.setattr(detection, "MAX_ROLL", np.inf)
    assert np.array_equal(ThesisDetector().detect(rotated_image), uncorrected_points)


def test_tracker_switches():
    images = render_gesture("nod")[0]
    frames = [Frame(index / 30, image) for index, image in enumerate([*images[:3], np.zeros_like(images[0])])]
    (track,) = ThesisTracker().track(frames)
    (argmax_track,), (cold_track,) = (
        ThesisTracker(softness=softness, detect_loss=False).track(frames) for softness in (0, 1e-9)
    )
    assert np.isnan(track.points[3]).all() and np.isfinite(argmax_track.points).all()
    assert_allclose(argmax_track.points[:3], cold_track.points[:3], atol=1e-3)
    assert not np.allclose(argmax_track.points[:3], track.points[:3], atol=0.1)


@pytest.mark.slow
def test_published_fusion_table_restricts_c5_and_records_its_values(cli, inline):
    small_hmm = [f"ensemble.members.C5.classifier.{name}=1" for name in ("n_iter", "n_mix")]
    removed_members = [f"~ensemble.members.C{number}" for number in (1, 2, 3, 4, 7, 8)]
    inline(
        "task=table",
        "table=t7_17,t7_18,patches",
        "published=true",
        "dataset.n_subjects=2",
        *SMALL_CORPUS,
        *removed_members,
        *small_hmm,
    )
    table, patch_table = read_table(cli, "7.17"), read_table(cli, "patches")
    assert "C5 sees the nose and mouth" in table["about"].iloc[0] and "published=true" in table["about"].iloc[0]
    assert table.loc["Best fusion"].filter(regex="[a-z]$").drop("about").max() == pytest.approx(
        read_table(cli, "7.18").loc["average (ARA)", "right (%)"]
    )
    assert len(patch_table) == 15 and patch_table["C5 alone"].nunique() > 1
    assert patch_table.loc["eyes + nose + mouth + forehead", "fusion"] == table.loc["All", "wsum"]
    config = cli.load_results()[0]["config"]
    assert config["published"] and config["table"]["build"]["C5_patches"] == ["nose", "mouth"]
    assert config["ensemble"]["members"]["C5"]["features"]["even_light"] is False


@pytest.mark.slow
def test_published_tracking_figure_has_four_gestures_and_four_brow_points(cli, inline):
    arguments = "task=table", "table=f4_14", "published=true", "dataset.n_subjects=1", *SMALL_CORPUS
    inline(*arguments)
    table = read_table(cli, "4.14")
    assert list(table.index) == ["shake", "head_up", "head_forward", "smile", "eyes", "nose", "mouth", "brows", "all"]
    assert (cli.runs_directory / "figures" / "4.14.pdf").read_bytes().startswith(b"%PDF")
    inline(*arguments, "table.build.brow_midpoints=true")
    is_changed = read_table(cli, "4.14")["AUCDC"] != table["AUCDC"]
    assert list(table.index[is_changed]) == ["brows"]
    assert "wink, which synthetic lacks" in inline(*arguments, "table.build.labels=[wink]", status=1).stderr


def test_the_thesis_has_the_same_sides_in_every_table_and_figure():
    rows = SPECS["t4_1"].thesis.rows
    assert (rows["right brow outer"][0], rows["right eye outer"][0], rows["mouth right"][0]) == (65, 62, 59.8)
    names = pd.Series(p.NAMES)
    assert list(names[list(SPECS["f3_12"].build.points)]) == [
        "right eye outer",
        "right eye inner",
        "nose tip",
        "mouth left",
    ]
    assert set(names[list(SPECS["f3_14"].build.anchors)]) == {"right eye inner", "left eye inner", "left eye outer"}


def test_detection_times_have_the_rows_of_the_thesis(cli, inline):
    inline(
        "task=table", "table=detection_times", "dataset=synthetic_stills", "train=auto", "dataset.n_subjects=2",
        "dataset.images_per_subject=4", "detector.stride=1",
    )  # fmt: skip
    table = read_table(cli, "detection-times")
    assert list(table["milliseconds (thesis)"]) == [7800, 15000, 30000, 7000, 5300]
    assert (table["milliseconds"].iloc[:4] > 0).all() and table["milliseconds"].notna().all()
