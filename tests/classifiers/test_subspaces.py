import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import spearmanr

from fhgbench.classifiers.boosting import compute_polynomial_terms
from fhgbench.classifiers.neighbours import compute_class_distance, compute_distances
from fhgbench.classifiers.subspaces import DCTSubspace, ICASubspace, NMFSubspace
from fhgbench.imaging.dct import get_zigzag_indices


def test_zigzag_order_matches_jpeg():
    assert (get_zigzag_indices(8, 8)[:15] @ (8, 1)).tolist() == [0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4]
    assert (get_zigzag_indices(2, 3) @ (3, 1)).tolist() == [0, 1, 3, 4, 2, 5]


def test_a_cosine_has_one_dct_coefficient():
    wave = np.cos(np.pi * (np.arange(12) + 0.5) / 12)
    matrices = np.tile(wave[:, None], (1, 1, 3))
    assert_allclose(DCTSubspace(2).fit_transform(matrices), [[0, 0, np.linalg.norm(matrices), 0, 0, 0]], atol=1e-12)


def test_ica_recovers_mixed_sources_up_to_the_rank():
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(500, 3))
    components = ICASubspace(25, random_state=0).fit_transform((sources @ rng.normal(size=(3, 12))).reshape(500, 4, 3))
    assert components.shape == (500, 3)
    assert (np.abs(np.corrcoef(sources.T, components.T)[:3, 3:]).max(axis=1) > 0.98).all()


def test_nmf_activations_explain_a_low_rank_matrix():
    rng = np.random.default_rng(0)
    rows = rng.random((80, 3)) @ np.kron(np.eye(3), np.ones(4))
    components = NMFSubspace(n_components=3, n_iter=500, random_state=0).fit_transform(rows.reshape(80, 4, 3))
    centred = rows - rows.mean(axis=0)
    assert_allclose(components @ np.linalg.lstsq(components, centred)[0], centred, atol=1e-6)


def test_spearman_distance_matches_scipy():
    a, b = np.random.default_rng(0).integers(5, size=(2, 3, 20))
    assert_allclose(compute_distances(a, b, "spearman"), 1 - spearmanr(a, b, axis=1).statistic[:3, 3:])


def test_mnn_is_robust_to_one_outlier():
    with_outlier, compact = np.array([[1, 9, 10]]), np.array([[2, 3, 4]])
    assert [compute_class_distance(distances, "nn")[0] for distances in (with_outlier, compact)] == [1, 2]
    assert [compute_class_distance(distances, "mnn")[0] for distances in (with_outlier, compact)] == [10, 5]


def test_polynomial_terms_recover_a_parabola():
    t = np.arange(30.0)
    assert_allclose(compute_polynomial_terms((3 + 2 * t + t**2)[:, None], np.array([10]), 9), [[123, 22, 2]])
