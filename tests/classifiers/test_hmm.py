import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM
from numpy.testing import assert_allclose

from fhgbench.classifiers.conformance import make_toy_clips
from fhgbench.classifiers.hmm import HMMClassifier, VectorisedGMMHMM

FITTED_ATTRIBUTES = ("startprob_", "transmat_", "weights_", "means_", "covars_")
LENGTHS = np.array([7, 1, 30, 12, 30, 2])


def make_model_pair(seed, **options):
    """Return a VectorisedGMMHMM and a GMMHMM with the same random parameters, and random frames."""
    rng = np.random.default_rng(seed)
    n_states, n_mix, n_channels = rng.integers(1, 5, 3)
    parameters = HMMClassifier(n_states, n_mix, min_variance=1e-12).make_class_model("any").get_params()
    models = [model_class(**parameters | {"init_params": ""} | options) for model_class in (VectorisedGMMHMM, GMMHMM)]
    values = (
        rng.dirichlet(np.ones(n_states)),
        rng.dirichlet(np.ones(n_states), n_states),
        rng.dirichlet(np.ones(n_mix), n_states),
        rng.normal(size=(n_states, n_mix, n_channels)),
        rng.uniform(0.3, 2, (n_states, n_mix, n_channels)),
    )
    for model in models:
        for name, value in zip(FITTED_ATTRIBUTES, values, strict=True):
            setattr(model, name, value.copy())
    return *models, rng.normal(size=(LENGTHS.sum(), n_channels))


@pytest.mark.parametrize("seed", range(8))
def test_likelihoods_match_hmmlearn(seed):
    vectorised_model, reference_model, X = make_model_pair(seed)
    X[3] += 30  # a frame far from every component
    expected = [reference_model.score(sequence) for sequence in np.split(X, LENGTHS.cumsum()[:-1])]
    assert_allclose(vectorised_model.score_sequences(X, LENGTHS), expected, rtol=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_updates_match_hmmlearn(seed):
    vectorised_model, reference_model, X = make_model_pair(seed, n_iter=4)
    vectorised_model.fit(X, LENGTHS)
    reference_model.fit(X, LENGTHS)
    for name in FITTED_ATTRIBUTES:
        assert_allclose(
            getattr(vectorised_model, name), getattr(reference_model, name), rtol=1e-6, atol=1e-10, err_msg=name
        )


def test_a_state_that_is_never_visited_stays_valid():
    vectorised_model, _, X = make_model_pair(2)
    vectorised_model.means_[-1] = 1e3
    assert len(vectorised_model.means_) > 1
    assert np.isfinite(vectorised_model.fit(X, LENGTHS).score_sequences(X, LENGTHS)).all()


def test_state_and_mixture_counts_can_be_set_per_class():
    model = HMMClassifier(2, 1, {"wave": 5}, {"dip": 3}).fit(*make_toy_clips(0)[:2])
    sizes = {label: hmm.means_.shape[:2] for label, hmm in zip(model.classes_, model.models_, strict=True)}
    assert sizes == {"dip": (2, 3), "rise": (2, 1), "wave": (5, 1)}
