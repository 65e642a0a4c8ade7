import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import convolve2d
from sklearn.svm import SVC

from fhgbench.detection.descriptors import DCT, IGF, extract_patches
from fhgbench.detection.svm import PolynomialSVM
from fhgbench.imaging import gabor
from fhgbench.imaging.dct import get_zigzag_indices

IMAGE = np.random.default_rng(0).integers(0, 256, (48, 52), np.uint8)


@given(st.sampled_from([(8, 20), (8, 42), (16, 177)]), st.integers(0, 30), st.integers(0, 30))
def test_dct_features_match_opencv(sizes, x, y):
    descriptor, (block, count) = DCT(*sizes), sizes
    patch = extract_patches(descriptor.compute_channels(IMAGE), np.array([[x, y]]), block)
    transform = cv2.dct(IMAGE[y : y + block, x : x + block].astype(float))
    expected = [transform[*cell] for cell in get_zigzag_indices(block, block)[1 : count + 1]]
    np.testing.assert_allclose((patch @ descriptor.fit_projection(patch, 0))[0], expected, atol=1e-6)


def test_gabor_responses_match_convolution_with_opencv_kernels():
    k, angle = np.pi / 2 / np.sqrt(2), np.pi / 4  # scale 1, orientation 2
    cosine, sine = (cv2.getGaborKernel((25, 25), np.pi / k, angle, 2 * np.pi / k, 1, psi) for psi in (0, np.pi / 2))
    envelope = cv2.getGaborKernel((25, 25), np.pi / k, 0, 1e9, 1, 0)
    kernel = k**2 / np.pi**2 * (cosine + 1j * sine - np.exp(-(np.pi**2) / 2) * envelope)
    (response,) = gabor.compute_responses(IMAGE, range(1, 2), range(2, 3), np.pi)
    np.testing.assert_allclose(response[12:-12, 12:-12], convolve2d(IMAGE, kernel, "valid"), atol=0.1)


def test_independent_gabor_features_are_whitened():
    descriptor = IGF(5, 2, 10)
    patches = extract_patches(descriptor.compute_channels(IMAGE), np.indices((30, 30)).reshape(2, -1).T, 5)
    assert patches.shape == (900, 5 * 5 * 8)
    np.testing.assert_allclose(np.cov((patches @ descriptor.fit_projection(patches, 0)).T), np.eye(10), atol=1e-4)


@pytest.mark.parametrize(("dimensions", "cost"), [(20, 0.03), (177, 0.03), (42, 10)])
def test_svm_scores_match_scikit_learn(dimensions, cost):
    rng = np.random.default_rng(dimensions)
    features = (rng.normal(size=(1500, dimensions)) / np.sqrt(dimensions)).astype(np.float16)
    train, test, labels = features[:300], features[300:], features[:300, 0] * features[:300, 1] > 0
    reference = SVC(C=cost, kernel="poly", degree=5, gamma=1, coef0=1).fit(train, labels)
    restored_svm = PolynomialSVM.from_arrays(PolynomialSVM.fit(train, labels, cost).to_arrays())
    np.testing.assert_allclose(restored_svm.compute_scores(test), reference.decision_function(test), atol=1e-4)


def test_mining_separates_rare_hard_negatives():
    rng = np.random.default_rng(0)
    positives = rng.normal((1, 0), 0.03, (20, 2))
    easy_negatives = rng.normal((-1, 0), 0.03, (5000, 2))
    hard_negatives = rng.normal((1, 0.4), 0.03, (5, 2))
    svm = PolynomialSVM.fit_with_hard_negatives(positives, np.vstack([easy_negatives, hard_negatives]), 10, rng)
    assert svm.compute_scores(positives).min() > 0 > svm.compute_scores(hard_negatives).max()
