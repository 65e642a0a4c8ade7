import numpy as np
import pytest

from fhgbench.data import points as p
from fhgbench.detection.graphs import PGM1, PGM2, PolygonModel, ShapePrior, align_to_anchors, back_project, find_peaks
from fhgbench.imaging.crop import to_complex, to_points
from fhgbench.rendering.face import MEAN_FACE

FACE = MEAN_FACE[:7, :2] * 15 / 63 + 25
SHAPES = FACE + np.random.default_rng(0).normal(0, 0.4, (300, 7, 2))
ZERO_REWARDS = np.zeros((7, 4))


def make_candidates(true_peak_index):
    """Return four peaks per landmark: the true position, and false positives 5 to 12 macropixels from it."""
    rng = np.random.default_rng(true_peak_index)
    candidates = FACE[:, None] + to_points(rng.uniform(5, 12, (7, 4)) * np.exp(2j * np.pi * rng.random((7, 4))))
    candidates[:, true_peak_index] = FACE
    return candidates


def test_adjacent_peaks_are_suppressed():
    positions = np.array([(0, 0), (1, 1), (2, 0), (9, 9), (9, 8)])
    peak_positions, scores = find_peaks(positions, np.array([5, 4.5, 4, 2, 3.0]), 3)
    assert peak_positions.tolist() == [[0, 0], [2, 0], [9, 8]] and scores.tolist() == [5, 4, 3]


@pytest.mark.parametrize("n_anchor_points", [3, 4, 5])
def test_pgm1_recovers_landmarks_without_a_true_peak(n_anchor_points):
    candidates, missing_indices = make_candidates(2), [p.MOUTH_RIGHT, p.RIGHT_EYE_OUTER]
    candidates[missing_indices, 2] += 8
    assert np.linalg.norm(candidates[missing_indices] - FACE[missing_indices, None], axis=2).min() > 4
    np.testing.assert_allclose(
        PGM1(SHAPES, n_anchor_points).select_candidates(candidates, ZERO_REWARDS), FACE, atol=0.3
    )


@pytest.mark.parametrize("true_peak_index", [1, 3])
def test_pgm2_rejects_false_peaks_that_score_higher(true_peak_index):
    scores = np.tile([1, 0.8, 0.6, 0.4], (7, 1))
    np.testing.assert_allclose(PGM2(SHAPES).select_candidates(make_candidates(true_peak_index), scores), FACE)


def test_rewards_decide_between_plausible_peaks():
    candidates, rewards = make_candidates(0), ZERO_REWARDS.copy()
    candidates[0, 1], rewards[0, 1] = FACE[0] + 0.4, 10
    assert PGM2(SHAPES).select_candidates(candidates, ZERO_REWARDS)[0] == pytest.approx(FACE[0])
    assert PGM2(SHAPES).select_candidates(candidates, rewards)[0] == pytest.approx(FACE[0] + 0.4)


def test_the_shape_prior_moves_only_the_outlier():
    positions, outlier_shape = np.indices((52, 52)).reshape(2, -1).T.astype(float), FACE.round()
    outlier_shape[p.MOUTH_LEFT] += 7
    rewards = 3.0 * (positions == outlier_shape[:, None]).all(axis=2)
    corrected_shape = ShapePrior(SHAPES).correct_outliers(outlier_shape, positions, rewards, n_moves=8)
    np.testing.assert_array_equal(corrected_shape, FACE.round())


def test_the_energy_is_the_sum_of_squared_z_scores():
    def measure_triangle(shape):
        a, b, c = (np.linalg.norm(shape[i] - shape[j]) for i, j in ((0, 3), (3, 6), (6, 0)))
        angles = [np.arccos((x * x + y * y - z * z) / (2 * x * y)) for x, y, z in ((a, b, c), (b, c, a), (c, a, b))]
        return [a, b, c, *angles]

    measurements, shape = np.array([measure_triangle(shape) for shape in SHAPES]), FACE + np.eye(7, 2)
    expected = (((measure_triangle(shape) - measurements.mean(axis=0)) / measurements.std(axis=0)) ** 2).sum()
    _, energy = PolygonModel(SHAPES, [(0, 3, 6)], [(0, 1), (1, 2), (2, 0)]).minimise_energy(
        shape[:, None], np.zeros((7, 1))
    )
    assert energy[0] == pytest.approx(expected, rel=0.05)  # the variances have a floor


def test_back_projection_recovers_a_rotated_and_scaled_face():
    def transform_face(factor, shift):
        return to_points(factor * to_complex(MEAN_FACE[:, :2]) + shift)

    fiducials = list(range(7))
    mean_shape = align_to_anchors(
        np.array([transform_face(1, 0), transform_face(2 + 0.5j, 40), transform_face(0.5 - 0.1j, 9j)]), fiducials
    ).mean(axis=0)
    np.testing.assert_allclose(
        back_project(mean_shape, fiducials, transform_face(3j, 7)[:7]), transform_face(3j, 7), atol=1e-9
    )
