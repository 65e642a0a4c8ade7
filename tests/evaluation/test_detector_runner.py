from dataclasses import replace

import numpy as np
import pytest

from fhgbench.data.still import ImageCorpus, ImageData, Still
from fhgbench.errors import InputError
from fhgbench.evaluation import landmark_metrics
from fhgbench.evaluation.detector_runner import TrainingPlan, fit_detectors, run_detectors
from fhgbench.rendering.face import MEAN_FACE
from fhgbench.runtime.workspace import Workspace

FACE = MEAN_FACE[:, :2]  # its IOD is 63


class IndexImage(int):
    """An image of one pixel, which holds this number."""

    def read(self):
        return ImageData(np.full((1, 1, 3), self, np.uint8))

    def compute_digest(self):
        return str(self)


CORPUS = ImageCorpus("toy", [Still(str(n), f"person {n // 2}", IndexImage(n), FACE) for n in range(12)])


class SpyDetector:
    """Returns its training subjects, as the bits of a coordinate."""

    def fit(self, stills, workspace):
        self.subject_bits = sum({1 << still.source // 2 for still in stills})

    def detect(self, image):
        return np.full((1, 17, 2), self.subject_bits)


def run_detector(detector, corpus=CORPUS, **training):
    return run_detectors(fit_detectors(detector, corpus, TrainingPlan(**training), Workspace()), corpus, Workspace())


def test_errors_are_in_true_iods_and_a_missed_point_fails():
    reference_points, predicted_points = FACE.copy(), FACE + np.array([0, 6.3 / 2])
    reference_points[6], predicted_points[5] = np.nan, np.nan
    errors = landmark_metrics.compute_iod_errors(predicted_points, reference_points)
    np.testing.assert_allclose(errors[:7], [0.05] * 5 + [np.inf, np.nan])
    assert landmark_metrics.compute_landmark_metrics(errors[:7] * 0.8) == pytest.approx(
        {"aucdc": 0.5, "within_10": 5 / 6, "within_05": 5 / 6}
    )


def test_aucdc_is_the_area_under_the_cumulative_curve():
    errors, thresholds = np.random.default_rng(0).exponential(0.06, (50, 6)), np.linspace(0, 0.1, 20001)
    area = np.trapezoid(landmark_metrics.compute_cumulative_curve(errors, thresholds), thresholds) / 0.1
    assert landmark_metrics.compute_landmark_metrics(errors)["aucdc"] == pytest.approx(area, abs=1e-4)


def test_the_interval_resamples_subjects_and_not_images():
    errors = np.repeat([0.0, 1.0], 50)[:, None]
    two, many = (
        landmark_metrics.summarise_errors(errors, subjects) for subjects in (errors[:, 0].astype(str), np.arange(100))
    )
    assert (two["aucdc_low"], two["aucdc"], two["aucdc_high"]) == pytest.approx((0, 0.5, 1), abs=1e-6)
    assert (many["aucdc_low"], many["aucdc_high"]) == pytest.approx((0.4, 0.6), abs=0.015)


def test_folds_train_on_everyone_but_the_test_subjects():
    for number, subject_bits in enumerate(run_detector(SpyDetector(), n_folds=3).points[:, 0, 0].astype(int).tolist()):
        assert subject_bits.bit_count() == 4 and not subject_bits & 1 << number // 2


@pytest.mark.parametrize("changes", [{"subject": "someone else"}, {"source": IndexImage(99)}])
def test_a_training_corpus_must_have_no_test_subject_or_image(changes):
    with pytest.raises(InputError, match="also in the training corpus"):
        run_detector(SpyDetector(), load_corpus=lambda: ImageCorpus("other", [replace(CORPUS.stills[0], **changes)]))


def test_of_several_faces_the_labelled_one_is_scored():
    class MultiFaceDetector:
        def detect(self, image):
            return [[FACE + 500, FACE + 9, FACE], [FACE + 500], []][image[0, 0, 0] % 3]

    np.testing.assert_allclose((run_detector(MultiFaceDetector()).points - FACE)[:3, 0, 0], [9, 500, np.nan])


def test_a_wrong_shape_is_explained():
    class UnbatchedDetector:
        def detect(self, image):
            return FACE

    with pytest.raises(InputError, match=r"UnbatchedDetector.detect returned the shape \(17, 2\)"):
        run_detector(UnbatchedDetector())
