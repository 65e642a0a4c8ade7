from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from fhgbench.classifiers.hcrf import BinaryHCRF, Observations


def make_problem(seed, window, dtype=np.float64):
    rng = np.random.default_rng(seed)
    sequences = [rng.normal(size=(length, 2)) for length in rng.permutation([1, 2, 4, 4, 5])]
    model = BinaryHCRF(Observations(sequences, window, dtype), n_states=rng.integers(1, 4))
    return sequences, model, rng.normal(size=model.n_parameters), rng.random(5) < 0.5


def enumerate_log_odds(sequence, window, observation, label, edge):
    def get_context(t):
        context_indices = range(t - window, t + window + 1)
        return np.concatenate([sequence[s] if 0 <= s < len(sequence) else np.zeros(2) for s in context_indices])

    def compute_potential(y, path):
        nodes = sum(observation[state] @ get_context(t) + label[y, state] for t, state in enumerate(path))
        return nodes + sum(edge[y, a, b] for a, b in pairwise(path))

    paths = list(product(range(len(observation)), repeat=len(sequence)))
    return logsumexp([compute_potential(1, path) for path in paths]) - logsumexp(
        [compute_potential(0, path) for path in paths]
    )


@pytest.mark.parametrize(("seed", "window"), list(product(range(4), range(3))))
def test_the_likelihood_is_the_sum_over_all_paths(seed, window):
    sequences, model, parameters, positive_mask = make_problem(seed, window)
    log_odds = np.array(
        [enumerate_log_odds(sequence, window, *model.split_parameters(parameters)) for sequence in sequences]
    )
    assert_allclose(model.run_forward(parameters)[0], log_odds, atol=1e-10)
    expected = np.log1p(np.exp(np.where(positive_mask, -log_odds, log_odds))).sum() + 0.15 * parameters @ parameters
    assert_allclose(model.compute_objective(parameters, positive_mask, 0.3)[0], expected)


@pytest.mark.parametrize(("seed", "window"), list(product(range(4), range(2))))
def test_the_gradient_is_the_finite_difference(seed, window):
    _, model, parameters, positive_mask = make_problem(seed, window)
    steps = 1e-5 * np.eye(len(parameters))
    upper_losses = [model.compute_objective(parameters + step, positive_mask, 0.3)[0] for step in steps]
    lower_losses = [model.compute_objective(parameters - step, positive_mask, 0.3)[0] for step in steps]
    expected = np.subtract(upper_losses, lower_losses) / 2e-5
    assert_allclose(model.compute_objective(parameters, positive_mask, 0.3)[1], expected, atol=1e-7)
    float32_model = make_problem(seed, window, np.float32)[1]
    assert_allclose(float32_model.compute_objective(parameters, positive_mask, 0.3)[1], expected, atol=1e-4)


def test_large_weights_do_not_overflow():
    _, model, parameters, positive_mask = make_problem(0, 1)
    loss, gradient = model.compute_objective(300 * parameters, positive_mask, 1)
    assert np.isfinite([loss, *gradient]).all()
