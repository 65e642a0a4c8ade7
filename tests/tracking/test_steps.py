import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter

from fhgbench.data import points as p
from fhgbench.rendering.face import CHANNELS, MEAN_FACE, Face, apply_pose, project_points
from fhgbench.tracking import kalman, shapes
from fhgbench.tracking.templates import MAX_TEMPLATES, TemplateLibrary, sample_patches

POINTS = np.array([[20.0, 22], [41, 38]])


def make_texture(seed):
    return gaussian_filter(np.random.default_rng(seed).normal(128, 200, (64, 64)), 1.5).astype(np.float32)


def translate_image(image, offset):
    return cv2.warpAffine(image, np.c_[np.eye(2), offset], image.shape[::-1], flags=cv2.INTER_CUBIC)


def test_kalman_filter_matches_opencv():
    rng = np.random.default_rng(0)
    kalman_filter, opencv_filter = (
        kalman.KalmanFilter(np.array([[5.0, 0]]), kalman.THESIS_IOD),
        cv2.KalmanFilter(3, 1, 0, cv2.CV_64F),
    )
    opencv_filter.transitionMatrix = np.array([[1, 1, 0.5], [0, 1, 1], [0, 0, 1]])
    opencv_filter.measurementMatrix, opencv_filter.measurementNoiseCov = np.eye(1, 3), np.array([[np.var([5, 9])]])
    opencv_filter.processNoiseCov, opencv_filter.errorCovPost, opencv_filter.statePost = (
        0.1 * np.eye(3),
        np.eye(3),
        5 * np.eye(3, 1),
    )
    for x in [9, *rng.normal(9, 3, 20)]:
        assert_allclose(kalman_filter.predict(1 / 30)[0, 0], opencv_filter.predict()[0, 0])
        kalman_filter.update_state(np.array([[x, 0]]))
        opencv_filter.correct(np.array([[x]], float))


def test_kalman_filter_converges_to_a_parabola_at_irregular_times():
    times = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.06, 40))
    trajectory = POINTS + np.multiply.outer(90 * times**2, [[1, -2]])
    kalman_filter = kalman.KalmanFilter(trajectory[0], 40)
    for seconds, points in zip(np.diff(times), trajectory[1:], strict=True):
        predicted = kalman_filter.predict(seconds)
        kalman_filter.update_state(points)
    assert_allclose(predicted, trajectory[-1], atol=0.01)


@pytest.mark.parametrize("offset", [(0, 0), (3, -2), (-1.4, 2.6)])
def test_template_matching_recovers_a_translation_under_a_gain_and_bias(offset):
    library = TemplateLibrary(make_texture(0), POINTS, 11)
    positions, correlations = library.match_templates(
        0.5 * translate_image(make_texture(0), offset) + 40, POINTS, radius=5
    )
    assert_allclose(positions, POINTS + offset, atol=0.25)
    assert (correlations > 0.9).all()


def test_correlation_matches_opencv():
    library, image = TemplateLibrary(make_texture(0), POINTS, 11), make_texture(1)
    pairs = zip(sample_patches(image, POINTS, 19), sample_patches(make_texture(0), POINTS, 11), strict=True)
    expected = [cv2.matchTemplate(region, template, cv2.TM_CCOEFF_NORMED).max() for region, template in pairs]
    assert_allclose(library.match_templates(image, POINTS, radius=4)[1], expected, atol=1e-3)


def make_correlated_image(library, correlation, seed):
    """Return an image whose patch at `POINTS[0]` has this `correlation` with template 0."""
    first_template = library.templates[0, 0]
    orthogonal_noise = np.random.default_rng(seed).normal(size=first_template.shape)
    orthogonal_noise -= orthogonal_noise.mean() + first_template * (first_template * orthogonal_noise).sum()
    image = make_texture(0)
    image[17:28, 15:26] = 128 + 200 * (
        correlation * first_template + np.sqrt(1 - correlation**2) * orthogonal_noise / np.linalg.norm(orthogonal_noise)
    )
    return image


@pytest.mark.parametrize(("correlation", "expected_index"), [(0.85, 0), (0.75, 1), (0.35, 1), (0.25, 0)])
def test_only_a_patch_in_the_novelty_range_is_added(correlation, expected_index):
    library = TemplateLibrary(make_texture(0), POINTS, 11)
    library.update_templates(make_correlated_image(library, correlation, 0), POINTS)
    assert library.selected_indices.tolist() == [expected_index, 0]


def test_a_full_library_never_evicts_its_first_template():
    library = TemplateLibrary(make_texture(0), POINTS, 11)
    first_template = library.templates[0, 0].copy()
    for seed in range(3 * MAX_TEMPLATES):
        library.update_templates(make_correlated_image(library, 0.5, seed), POINTS)
    assert (library.use_counts[0] > 0).all() and (library.templates[0, 0] == first_template).all()


def project_with_yaw(shape, yaw):
    motion = np.array([[{"yaw": yaw, "z": 30_000, "y": -30}.get(channel, 0) for channel in CHANNELS]], float)
    return project_points(apply_pose(shape[None], motion))[0]


def test_yaw_is_estimated_from_a_shape():
    assert_allclose(
        shapes.estimate_yaw_degrees(np.array([project_with_yaw(MEAN_FACE, yaw) for yaw in (-30, 0, 15)])),
        [-30, 0, 15],
        atol=1,
    )


@pytest.fixture(scope="module")
def training_shapes():
    rng = np.random.default_rng(0)
    return np.array([project_with_yaw(Face.sample_random(rng).shape, rng.uniform(-45, 45)) for _ in range(300)])


def test_regularisation_corrects_an_outlier_and_preserves_the_other_points(training_shapes):
    reference_points = 3 * project_with_yaw(MEAN_FACE, 30) @ np.array([[0.8, 0.6], [-0.6, 0.8]])
    outlier_shape = reference_points.copy()
    outlier_shape[p.MOUTH_LEFT] += (0.4 * p.compute_iod(reference_points), 0)
    fitted = shapes.regularise_shape(outlier_shape, shapes.fit_pose_models(training_shapes, 3), shapes.LIMITS["thesis"])
    errors = np.linalg.norm(fitted - reference_points, axis=1) / p.compute_iod(reference_points)
    assert errors[p.MOUTH_LEFT] < 0.2 and np.median(errors) < 0.05


def test_modes_are_clipped_at_the_thesis_limits(training_shapes):
    (model,) = shapes.fit_pose_models(training_shapes, 1)
    assert_allclose(shapes.LIMITS["thesis"][[0, -1]], [1.67, 0.4], atol=0.005)
    extreme_shape = model.generate_shape(np.full(shapes.N_MODES, 2.5))
    assert_allclose(model.regularise_shape(extreme_shape, shapes.LIMITS["3sigma"]), extreme_shape, atol=1e-9)
    assert_allclose(
        model.regularise_shape(extreme_shape, shapes.LIMITS["thesis"]),
        model.generate_shape(shapes.LIMITS["thesis"]),
        atol=1e-9,
    )


def test_three_models_fit_a_large_yaw_better_than_one(training_shapes):
    rotated_shape = project_with_yaw(MEAN_FACE, 44)
    fits = [
        shapes.regularise_shape(rotated_shape, shapes.fit_pose_models(training_shapes, n), shapes.LIMITS["thesis"])
        for n in (1, 3)
    ]
    single_model_error, three_model_error = (np.abs(fit - rotated_shape).mean() for fit in fits)
    assert three_model_error < single_model_error
