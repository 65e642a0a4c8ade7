"""The features that need pixels, on rendered faces."""

from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from fhgbench.corpora.synthetic import build_head
from fhgbench.data import points as p
from fhgbench.data.clip import Clip, InMemoryRecording
from fhgbench.data.extraction import extract_features
from fhgbench.data.track import Track
from fhgbench.data.video import Frame
from fhgbench.errors import InputError
from fhgbench.features.appearance import PATCHES, Appearance
from fhgbench.features.canonical import CanonicalAppearance, CanonicalMotion
from fhgbench.features.micro_patterns import MicroPatterns
from fhgbench.features.prism import Prism
from fhgbench.features.regions import compute_block_means, extract_blocks
from fhgbench.features.textures import GaborBank, LocalBinaryPatterns, OrientationHistograms
from fhgbench.imaging.dct import compute_low_frequencies, get_zigzag_indices
from fhgbench.rendering.face import CHANNELS
from fhgbench.rendering.renderer import Scene, render
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.fingerprint import compute_digest
from fhgbench.runtime.workspace import Workspace

CHANNEL_COUNTS = {
    Appearance(): 75,
    Prism(): 280,
    Prism(width=32, in_blocks=True): 21 * 280,
    Prism(in_blocks=True): 35 * 280,
    MicroPatterns(): 245,
    MicroPatterns(model="ising"): 245,
    MicroPatterns(attribute="gabor", order=2): 245,
    LocalBinaryPatterns(): 350,
    OrientationHistograms(): 280,
    GaborBank(): 280,
    CanonicalAppearance(): 140,
}


@dataclass(frozen=True, eq=False)
class InMemoryVideo:
    images: list
    times: np.ndarray
    decode_calls: list = field(default_factory=list)

    def frames(self):
        self.decode_calls.append(1)
        return map(Frame, self.times, self.images)

    def compute_digest(self):
        return compute_digest(self.times, *self.images)


def make_motion(channel_values):
    channel_values = {"y": -30, "z": 600} | channel_values
    return np.array([channel_values.get(name, 0.0) for name in CHANNELS])


@cache
def render_expression(azimuth=0, **peak):
    """Render six frames from neutral to `peak`, and return their images and points."""
    neutral, apex = make_motion({}), make_motion(peak)
    frames = [
        render(build_head("s01", 0), neutral + fraction * (apex - neutral), Scene(azimuth=fraction * azimuth))
        for fraction in np.linspace(0, 1, 6)
    ]
    return [image_data.image for image_data, _ in frames], np.array([points for _, points in frames])


def make_clip(images, points, fps=30):
    times = np.arange(len(images)) / fps
    return Clip("clip", "subject", InMemoryRecording(Track(points, times)), video=InMemoryVideo(images, times))


def warp_frames(images, points):
    """Apply a different translation, rotation and scale to each frame."""
    changes = zip(np.linspace(-20, 25, 6), np.linspace(0.7, 1.3, 6), np.linspace(-60, 50, 6), strict=True)
    warped_images, warped_points = [], []
    for image, frame_points, (roll, scale, x) in zip(images, points, changes, strict=True):
        matrix = cv2.getRotationMatrix2D((320, 240), roll, scale) + [[0, 0, x], [0, 0, x / 3]]
        warped_images.append(cv2.warpAffine(image, matrix, (640, 480), flags=cv2.INTER_CUBIC))
        warped_points.append(frame_points @ matrix[:, :2].T + matrix[:, 2])
    return warped_images, np.array(warped_points)


@pytest.mark.parametrize("extractor", CHANNEL_COUNTS, ids=str)
def test_features_are_robust_to_translation_roll_scale_and_exposure(extractor):
    smile, other = render_expression(smile=1.2, brow_raise=1), render_expression(jaw_drop=1, brow_lower=1)
    darker = [cv2.convertScaleAbs(image, alpha=0.7) for image in smile[0]], smile[1]
    reference, *perturbed, different = (
        extractor.extract(make_clip(*frames)) for frames in (smile, warp_frames(*smile), darker, other)
    )
    assert reference.shape[1] == CHANNEL_COUNTS[extractor]
    # Binary patterns flip at a difference of one grey level on the smooth synthetic skin.
    is_binary = isinstance(extractor, LocalBinaryPatterns) or getattr(extractor, "model", "") == "ising"
    ratios = [np.linalg.norm(values - reference) / np.linalg.norm(different - reference) for values in perturbed]
    assert max(ratios) < (0.9 if is_binary else 0.3), ratios


@pytest.mark.parametrize("extractor", CHANNEL_COUNTS, ids=str)
def test_one_frame_or_a_black_video_gives_finite_values(extractor):
    images, points = render_expression()
    for clip in (make_clip(images[:1], points[:1]), make_clip([0 * image for image in images], points)):
        assert np.isfinite(extractor.extract(clip)).all()


def test_the_3d_dct_follows_its_definition():
    volume = np.random.default_rng(0).normal(size=(16, 12, 10))
    selected_indices = get_zigzag_indices(*volume.shape)[1:281]

    def compute_basis(frequency, n):
        return np.sqrt((2 if frequency else 1) / n) * np.cos(np.pi * (2 * np.arange(n) + 1) * frequency / (2 * n))

    expected = [np.einsum("abc,a,b,c", volume, *map(compute_basis, index, volume.shape)) for index in selected_indices]
    assert_allclose(
        compute_low_frequencies(np.stack([volume, -volume]), 3, 280), [expected, np.negative(expected)], atol=1e-9
    )
    lowest = {index for index in product(range(10), repeat=3) if 1 <= sum(index) <= 9}
    assert set(map(tuple, selected_indices[: len(lowest)])) == lowest and selected_indices.sum(axis=1).max() == 10


def test_published_appearance_matches_the_opencv_dct_of_each_block():
    clip = make_clip(*render_expression(smile=1))
    values = Appearance(patches=["nose", "mouth"], even_light=False, relative=False).extract(clip)
    transform = cv2.dct(PATCHES["mouth"].extract_blocks(clip.faces())[4, 1])
    assert values.shape == (6, 30)
    assert_allclose(values[4, 15:20], transform[[0, 1, 2, 1, 0], [1, 0, 0, 1, 2]], atol=1e-2)


def test_each_patch_responds_to_its_region():
    def compute_max_change(patch, **peak):
        return np.abs(Appearance(patches=[patch]).extract(make_clip(*render_expression(**peak)))).max()

    assert compute_max_change("mouth", jaw_drop=1) > 10 * compute_max_change("eyes", jaw_drop=1)
    assert compute_max_change("eyes", brow_lower=1) > 10 * compute_max_change("mouth", brow_lower=1)


def test_block_means_are_the_means_of_the_blocks():
    images = np.random.default_rng(0).normal(size=(2, 64, 48))
    assert extract_blocks(images).shape == (2, 7, 5, 16, 16)
    assert_allclose(compute_block_means(images), extract_blocks(images).mean(axis=(3, 4)), atol=1e-6)


def test_orientations_and_gabor_filters_find_the_direction_of_stripes():
    vertical_stripes = np.tile(1 + 0.3 * np.sin(np.arange(64) * np.pi / 4), (64, 1)).astype("f4")
    images = np.stack([vertical_stripes[:, :48], vertical_stripes.T[:, :48]])
    assert OrientationHistograms().compute_descriptors(images)[:, :, 3, 2].argmax(axis=1).tolist() == [0, 4]
    assert GaborBank().compute_descriptors(images)[:, :, 3, 2].argmax(axis=1).tolist() == [4, 6]


def test_the_canonical_frame_removes_pose_and_illumination():
    rotated, smile = make_clip(*render_expression(yaw=15, pitch=-8, azimuth=40)), make_clip(*render_expression(smile=1))
    motion, drift = (CanonicalMotion().extract(clip)[-1].reshape(17, 2) for clip in (smile, rotated))
    assert_allclose(motion[p.MOUTH_LEFT], build_head("s01", 0).face.actions[0, p.MOUTH_LEFT, :2] / 63, atol=0.04)
    assert np.abs(drift).max() < 0.04

    def compute_pose_sensitivity(extractor):
        return np.linalg.norm(extractor.extract(rotated)[-1]) / np.linalg.norm(extractor.extract(smile)[-1])

    assert compute_pose_sensitivity(CanonicalAppearance()) < 0.7 * compute_pose_sensitivity(Appearance())


def test_a_video_is_decoded_once_for_all_clips_features_and_jobs(tmp_path):
    full_clip = make_clip(*render_expression(smile=1))
    clips = [replace(full_clip, end=0.1), replace(full_clip, start=0.1)]
    first, second = (
        extract_features(clips, extractors, Workspace(Cache(tmp_path)))
        for extractors in ([Appearance(), Prism()], [Appearance(relative=False), GaborBank()])
    )
    make_clip(*render_expression()).faces()  # evicts the faces from the in-process cache
    extract_features(clips, [MicroPatterns()], Workspace(Cache(tmp_path)))
    assert len(full_clip.video.decode_calls) == 1
    assert [len(clip.features[0]) for clip in first] == [4, 3]
    assert_allclose(second[1].features[0], Appearance(relative=False).extract(clips[1]))


def test_another_video_with_the_same_points_is_not_taken_from_the_cache(tmp_path):
    clip = make_clip(*render_expression(smile=1))
    other = replace(clip, video=make_clip(*render_expression()).video)
    workspace = Workspace(Cache(tmp_path))
    (first,), (second,) = (extract_features([candidate], [Appearance()], workspace) for candidate in (clip, other))
    assert not np.allclose(first.features[0], second.features[0])


def test_faces_align_by_timestamp_and_exclude_frames_without_points():
    images, points = render_expression(yaw=10, x=60)
    clip = make_clip(images, points)
    assert len(Appearance().extract(make_clip(images, points, fps=15))) == 11
    sparse = replace(clip, recording=InMemoryRecording(clip.track()[[0, 2, 4, 5]]))
    assert np.abs(sparse.faces().images[1].astype(int) - clip.faces().images[1]).mean() < 2
    points_with_gap = points.copy()
    points_with_gap[2] = np.nan
    assert_allclose(make_clip(images, points_with_gap).faces().track.times * 30, [0, 1, 3, 4, 5])


@pytest.mark.parametrize("rate", [0, "30", None])
def test_the_constructor_rejects_an_invalid_rate(rate):
    with pytest.raises(InputError, match="rate"):
        GaborBank(rate=rate)


def test_invalid_input_is_rejected():
    clip = make_clip(*render_expression())
    with pytest.raises(InputError, match="need pixels"):
        Appearance().extract(replace(clip, video=None))
    with pytest.raises(InputError, match="no points at the times"):
        Appearance().extract(
            replace(clip, recording=InMemoryRecording(replace(clip.track(), times=np.arange(6.0) + 9)))
        )
    with pytest.raises(InputError, match="Did you mean 'mouth'"):
        Appearance(patches=["mouths"])
