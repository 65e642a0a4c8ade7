"""Fields are sampled from known parameters by Gibbs sampling on a torus, and the fits must recover them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from fhgbench.features import markov
from fhgbench.features.micro_patterns import MicroPatterns

FIELD_SIZE, N_FIELDS = 48, 8


def get_toroidal_neighbours(field, order):
    offsets = markov.get_neighbour_offsets(order)
    return np.array([(np.roll(field, (y, x), (1, 2)), np.roll(field, (-y, -x), (1, 2))) for y, x in offsets])


def run_gibbs_sampler(sample_sites, field, order, n_sweeps=60):
    """Run Gibbs sampling; sites `order` + 1 apart are not neighbours, so each sublattice is sampled at once."""
    for _ in range(n_sweeps):
        for y, x in np.ndindex(order + 1, order + 1):
            lattice = np.s_[..., y :: order + 1, x :: order + 1]
            field[lattice] = sample_sites(get_toroidal_neighbours(field, order)[lattice].sum(axis=1))
    return field.reshape(1, -1), get_toroidal_neighbours(field, order).reshape(-1, 2, 1, field.size)


def test_neighbourhoods_contain_the_sites_within_their_order():
    image = np.arange(25.0).reshape(5, 5)
    assert sorted(markov.extract_neighbours(image, 1)[..., 2, 2].ravel()) == [7, 11, 13, 17]
    assert sorted(markov.extract_neighbours(image, 2)[..., 2, 2].ravel()) == [
        2,
        6,
        7,
        8,
        10,
        11,
        13,
        14,
        16,
        17,
        18,
        22,
    ]


@pytest.mark.parametrize(("order", "weights"), [(1, [4, 1]), (1, [0.5, 30]), (2, [3, 0, 1, 2, 0, 0.5])])
def test_the_smooth_model_is_recovered(order, weights):
    rng, weights = np.random.default_rng(0), np.array(weights, float)

    def sample_sites(neighbour_sums):  # exp(-E) is Gaussian in x, with precision 2 Σ 1/σ² over all neighbours
        total = 2 * weights.sum()
        return rng.normal(np.tensordot(weights, neighbour_sums, 1) / total, (2 * total) ** -0.5)

    field = run_gibbs_sampler(sample_sites, np.zeros((N_FIELDS, FIELD_SIZE, FIELD_SIZE)), order)
    assert_allclose(markov.fit_smooth(*field)[0], weights, atol=0.03 * weights.sum())


@pytest.mark.parametrize(
    ("order", "parameters"), [(1, [0.1, -0.4, -0.15]), (1, [0, 0.3, -0.3]), (2, [-0.1, -0.2, 0, 0.1, -0.2, 0, 0.1])]
)
def test_the_ising_model_is_recovered(order, parameters):
    rng, (alpha, *beta) = np.random.default_rng(0), parameters

    def sample_sites(neighbour_sums):
        return np.where(
            rng.random(neighbour_sums.shape[1:]) < expit(-2 * (alpha + np.tensordot(beta, neighbour_sums, 1))),
            1.0,
            -1.0,
        )

    field = run_gibbs_sampler(sample_sites, rng.choice([-1.0, 1.0], (N_FIELDS, FIELD_SIZE, FIELD_SIZE)), order)
    assert_allclose(markov.fit_ising(*field)[0], parameters, atol=0.035)


def test_the_smooth_fit_maximises_equation_1():
    image = np.random.default_rng(1).normal(size=(16, 16)).cumsum(axis=0).cumsum(axis=1) / 5
    sites, neighbours = image.reshape(1, -1), markov.extract_neighbours(image, 1).reshape(2, 2, 1, -1)
    shifts = np.linspace(-6, 6, 121)

    def compute_loss(log_weights):
        weights = np.exp(log_weights)[None]
        energies = np.array([markov.compute_smooth_energy(sites + shift, neighbours, weights) for shift in shifts])
        return (energies[60] + logsumexp(-energies, axis=0)).mean()

    assert_allclose(markov.fit_smooth(sites, neighbours)[0], np.exp(minimize(compute_loss, [0, 0]).x), rtol=0.02)


@pytest.mark.parametrize("model", ["smooth", "ising"])
def test_an_anomalous_site_has_the_lowest_fitness(model):
    stripes = np.tile(1 + 0.2 * np.sin(np.arange(48) * 1.1), (4, 64, 1)).astype("f4")
    stripes[2, 5, 4] = 2 - stripes[2, 5, 4]
    first_block = MicroPatterns(model=model).compute_fitness(stripes)[0]
    assert first_block[2, 5, 4] == first_block.min() < 0.1 * np.median(first_block)
