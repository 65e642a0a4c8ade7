from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import correlate1d, gaussian_filter1d
from scipy.signal import find_peaks, resample_poly
from scipy.spatial.transform import Rotation

from fhgbench.data import points as p
from fhgbench.data.clip import Clip, InMemoryRecording
from fhgbench.data.track import Track
from fhgbench.errors import InputError
from fhgbench.features import convolutions
from fhgbench.features.geometric import FEATURE_NAMES, PEAK_PROMINENCE, PEAK_SMOOTHING_SIGMA, Geometric
from fhgbench.features.head_and_shape import CHANNEL_UNITS, GESTURE_CHANNELS, HeadAndShape, Mirrored, Statistics
from fhgbench.features.sheerman_chase import CAMERA_DISTANCE, SheermanChase, estimate_head_pose
from fhgbench.features.timing import normalise_time, smooth_rows
from fhgbench.features.trajectory import Trajectory
from fhgbench.rendering.face import MEAN_FACE
from fhgbench.runtime.fingerprint import compute_fingerprint
from tests import samples

FACE = MEAN_FACE[:, :2]
EXTRACTORS = [
    Trajectory(),
    Geometric(),
    HeadAndShape(),
    SheermanChase(),
    convolutions.Convolutions(),
    Mirrored(extractor=Statistics(extractor=HeadAndShape())),
]


def extract_from_track(extractor, track):
    return extractor.extract(Clip("clip", "subject", InMemoryRecording(track)))


def make_track(points):
    return Track(np.array(points, dtype=float), np.arange(len(points)) / 30)


@pytest.mark.parametrize(
    ("name", "value"),
    [("rate", 0), ("rate", "30"), ("rate", 1001), ("columns", "pose_R*"), ("columns", None), ("columns", [1])],
)
def test_the_constructor_rejects_invalid_parameters(name, value):
    with pytest.raises(InputError, match=name):
        Geometric(**{name: value})


def test_a_numpy_rate_is_equivalent_to_a_python_rate():
    assert compute_fingerprint(Geometric(rate=np.int64(25))) == compute_fingerprint(Geometric(rate=25))


def test_trajectories_are_displacements_with_x_before_y():
    track = make_track([FACE, FACE + np.array([3, 4])])
    assert_allclose(extract_from_track(Trajectory(in_pixels=True), track), [[0] * 34, [3] * 17 + [4] * 17])
    assert_allclose(extract_from_track(Trajectory(), track)[1, 0], 3 / p.compute_iod(FACE))


def test_geometric_features_of_a_face_drawn_on_a_grid():
    face = np.zeros((17, 2))
    face[:7] = [(-7, 0), (-3, 0), (3, 0), (7, 0), (-4, 9), (4, 9), (0, 6)]
    face[7:] = [(-9, -3), (-7, -4), (-3, -2), (3, -3), (7, -4), (9, -3), (-2, 7), (2, 7), (0, 6), (0, 12)]
    transformed = 2 * (face - face.mean(axis=0)) + face.mean(axis=0) + (1, 2)
    first, second = extract_from_track(Geometric(relative=False), make_track([face, transformed]))
    assert_allclose(first, [0, 0, 0, 0, 0.8, 0, 0.65, 0.6, 0, 0, 0, 1, 0.6, 0.3, 0.6, 2, 1], atol=1e-12)
    assert_allclose(second[:2], [0.1, 0.2])
    assert_allclose(second[FEATURE_NAMES.index("inner eye distance")], 1.2)
    assert_allclose(second[FEATURE_NAMES.index("lip corner speed")], (transformed - face)[p.MOUTH_LEFT, 1] / 10)


def test_peak_counts_include_oscillations_and_exclude_noise():
    oscillation = 10 * np.sin(np.linspace(0, 6 * np.pi, 60))
    noise = np.random.default_rng(0).normal(0, 0.5, (60, 17, 2))
    features = extract_from_track(Geometric(), make_track(FACE + noise + np.outer(oscillation, (0, 1))[:, None]))
    assert features[-1, [FEATURE_NAMES.index("peaks of y"), FEATURE_NAMES.index("peaks of x")]].tolist() == [6, 0]


@pytest.mark.parametrize("extractor", EXTRACTORS)
def test_features_are_invariant_to_translation_and_scale(extractor):
    track = samples.make_gesture_track()
    assert_allclose(
        extract_from_track(extractor, replace(track, points=track.points / 2 + 99)),
        extract_from_track(extractor, track),
        atol=1e-4,
    )


@pytest.mark.parametrize("extractor", [*EXTRACTORS, Statistics(extractor=Geometric(), time_course=True)])
@pytest.mark.parametrize("frame_count", [1, 4, 8])
def test_very_short_clips_give_finite_features(extractor, frame_count):
    assert np.isfinite(extract_from_track(extractor, samples.make_gesture_track()[:frame_count])).all()


def test_head_motion_is_separated_from_shape():
    rotated = 1.5 * FACE @ Rotation.from_euler("z", 0.3).as_matrix()[:2, :2].T
    first, second = extract_from_track(HeadAndShape(), make_track([FACE, rotated]))
    assert_allclose(second[2:6], [np.log(1.5), 0.3, 0, 0], atol=1e-12)
    assert_allclose(second[6:40], first[6:40], atol=1e-12)


def test_mirroring_a_face_swaps_the_two_views():
    track, extractor = samples.make_gesture_track("shake"), Mirrored(extractor=HeadAndShape())
    original, mirrored = (
        extract_from_track(extractor, track),
        extract_from_track(extractor, replace(track, points=p.mirror_points(track.points))),
    )
    assert_allclose(np.roll(original, 57, axis=1), mirrored, atol=1e-12)


def test_head_pose_recovers_a_known_rotation():
    rotation, model = np.array([0.2, -0.4, 0.1]), (MEAN_FACE - MEAN_FACE.mean(axis=0)) / p.compute_iod(FACE)
    camera_points = Rotation.from_rotvec(rotation).apply(model) + np.array([0.3, 0, 9])
    pose = estimate_head_pose((CAMERA_DISTANCE * camera_points[:, :2] / camera_points[:, 2:])[None])[0]
    assert_allclose(pose, [*rotation, 0.3, 0, 9], atol=1e-3)


@pytest.mark.parametrize("frame_count", [27, 60, 136])
def test_time_normalisation_matches_scipy_polyphase_resampling(frame_count):
    sequence = np.random.default_rng(0).normal(size=(frame_count, 3))
    sequence -= sequence.mean(axis=0)
    expected = resample_poly(sequence, 60, frame_count, padtype="edge") + 5
    assert_allclose(normalise_time([sequence + 5], 60)[0], expected, atol=1e-10)


@pytest.mark.parametrize("sigma", [0.1, 0.69, 5.01])
def test_smoothing_matches_scipy(sigma):
    values = np.random.default_rng(0).normal(size=(15, 3))
    assert_allclose(smooth_rows(values, sigma), gaussian_filter1d(values, sigma, axis=0, mode="nearest"), atol=1e-14)


def test_convolutions_match_scipy_correlation():
    track = samples.make_gesture_track()[: convolutions.FRAME_COUNT]
    channels = (HeadAndShape().compute(track) / CHANNEL_UNITS)[:, GESTURE_CHANNELS]
    channels = normalise_time([channels - channels[0]], convolutions.FRAME_COUNT, polyphase=False)[0]
    weights, biases = convolutions.sample_kernels(3, 5)
    expected = np.empty(biases.shape)
    for (index, kernel), _ in np.ndenumerate(biases[0]):
        dilation = convolutions.DILATIONS[index]
        taps = np.zeros((8 * dilation + 1, channels.shape[1]))
        taps[::dilation] = weights[index, :, kernel].reshape(9, -1)
        response = sum(correlate1d(*pair, mode="constant") for pair in zip(channels.T, taps.T, strict=True))
        expected[:, index, kernel] = (response > biases[:, index, kernel, None]).mean(axis=1)
    assert 0 < expected.mean() < 1
    assert_allclose(convolutions.Convolutions(kernels_per_dilation=3, seed=5).compute(track)[0], expected.ravel())


@pytest.mark.parametrize("seed", range(20))
def test_peak_counts_match_a_search_of_each_signal(seed):
    rng = np.random.default_rng(seed)
    path = rng.normal(0, 3, (rng.integers(1, 40), 1, 2)).cumsum(axis=0)
    features = Geometric().compute(make_track(FACE + path))
    for position_index, count_index in ((0, 3), (1, 2)):
        smoothed = gaussian_filter1d(features[:, position_index], 30 * PEAK_SMOOTHING_SIGMA, mode="nearest")
        indices = np.concatenate([find_peaks(sign * smoothed, prominence=PEAK_PROMINENCE)[0] for sign in (1, -1)])
        assert features[:, count_index].tolist() == np.bincount(indices, minlength=len(path)).cumsum().tolist()


@pytest.mark.parametrize(
    "extractor", [convolutions.Convolutions(), Statistics(extractor=HeadAndShape(), time_course=True)]
)
def test_batched_views_equal_separate_views(extractor):
    track = samples.make_gesture_track("shake")
    expected = [extractor.compute(track), extractor.compute(replace(track, points=p.mirror_points(track.points)))]
    assert_allclose(Mirrored(extractor=extractor).compute(track), np.hstack(expected), atol=1e-12)
