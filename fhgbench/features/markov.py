"""Markov random fields on patches of an image (Yang, Gong and Tang, section 2.1).

A field is homogeneous over its patch, so opposite neighbours have one parameter. It is fitted by maximum
pseudo-likelihood: the product over the sites of equation 1. The fitting and energy functions take `sites` of shape
(n_fields, n_sites) and `neighbours` of shape (n_pairs, 2, n_fields, n_sites), and treat the fields independently.
"""

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit

NOISE_VARIANCE = 1e-5  # added to the smooth model's residuals, so that a constant patch has a finite solution
L2_PENALTY = 0.5  # on the Ising parameters, which diverge on a perfectly regular patch
NEWTON_STEPS = 10


def get_neighbour_offsets(order: int) -> list[tuple[int, int]]:
    """Return one (y, x) offset for each pair of opposite neighbours within a distance of `order`."""
    axis_offsets = range(-order, order + 1)
    return [(y, x) for y in axis_offsets for x in axis_offsets if (y, x) > (0, 0) and y * y + x * x <= order * order]


def extract_neighbours(images: np.ndarray, order: int) -> np.ndarray:
    """Map (..., height, width) to its neighbours (n_pairs, 2, ..., height, width), reflecting the border."""
    height, width = images.shape[-2:]
    padded = np.pad(images, [(0, 0)] * (images.ndim - 2) + [(order, order)] * 2, "reflect")

    def shift_images(y: int, x: int) -> np.ndarray:
        return padded[..., order + y : order + y + height, order + x : order + x + width]

    return np.array([(shift_images(y, x), shift_images(-y, -x)) for y, x in get_neighbour_offsets(order)])


def fit_smooth(sites: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Fit the smooth model, and return each pair's 1 / σ² with shape (n_fields, n_pairs).

    Given its neighbours, a site is Gaussian around their weighted mean. The optimal weights are then the
    non-negative b that minimises bᵀCb − 2 Σb, where C holds the products of the sites' residuals from each pair.
    """
    residuals = (sites - (neighbours[:, 0] + neighbours[:, 1]) / 2).transpose(1, 0, 2)
    covariances = residuals @ residuals.transpose(0, 2, 1) / sites.shape[1] + NOISE_VARIANCE * np.eye(len(neighbours))
    cholesky_factors = np.linalg.cholesky(covariances)
    targets = np.linalg.solve(cholesky_factors, np.ones(len(neighbours)))
    return np.array([nnls(factor.T, target)[0] for factor, target in zip(cholesky_factors, targets, strict=True)]) / 4


def compute_smooth_energy(sites: np.ndarray, neighbours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Compute Σ (x_s − x_t)² / σ² at each site (equation 3)."""
    return np.einsum("pofs,fp->fs", (sites - neighbours) ** 2, weights.astype(sites.dtype))


def _compute_ising_terms(sites: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Return the terms that α and each β multiply, with shape (n_fields, 1 + n_pairs, n_sites)."""
    pair_terms = [sites * (first + second) for first, second in neighbours]
    return np.stack([sites, *pair_terms], axis=1)


def fit_ising(sites: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Fit the Ising model, and return α and each pair's β with shape (n_fields, 1 + n_pairs).

    The sites are ±1, so this is logistic regression, solved by Newton's method.
    """
    terms = _compute_ising_terms(sites, neighbours)
    n_fields, n_terms, _ = terms.shape
    # Terms are integers from -2 to 2, so there are few distinct patterns, and their counts are sufficient.
    codes = (5.0 ** np.arange(n_terms) @ (terms + 2)).astype(int)
    unique_codes = np.flatnonzero(np.bincount(codes.ravel()))
    counts = np.array([np.bincount(field_codes, minlength=unique_codes[-1] + 1)[unique_codes] for field_codes in codes])
    patterns = unique_codes[:, None] // 5 ** np.arange(n_terms) % 5 - 2
    parameters = np.zeros((n_fields, n_terms))
    for _ in range(NEWTON_STEPS):
        flip_probability = expit(2 * parameters @ patterns.T)  # the probability of the opposite sign
        gradient = 2 * (counts * flip_probability) @ patterns + 2 * L2_PENALTY * parameters
        pattern_weights = counts * flip_probability * (1 - flip_probability)
        hessian = 4 * (pattern_weights[:, None] * patterns.T) @ patterns + 2 * L2_PENALTY * np.eye(n_terms)
        parameters -= np.linalg.solve(hessian, gradient[..., None])[..., 0]
    return parameters


def compute_ising_energy(sites: np.ndarray, neighbours: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """Compute α x_s + Σ β x_s x_t at each site."""
    return np.einsum("fps,fp->fs", _compute_ising_terms(sites, neighbours), parameters.astype(sites.dtype))
