"""Class-balanced ridge classification, linear or with an RBF kernel.

The solutions equal scikit-learn's, whose validation and copies take longer than solving for a few hundred clips.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular

Solution = tuple[np.ndarray, np.ndarray]
"""Coefficients (n_classes, n_inputs) and unpenalised intercepts (n_classes,)."""

JITTER = 1e-3  # added to the landmarks' kernel matrix, which is singular if clips are duplicated


class RBFKernel:
    """The RBF kernel with coefficient `gamma` against the rows of `landmarks`, whose norms are computed once."""

    def __init__(self, landmarks: np.ndarray, gamma: float) -> None:
        self.landmarks, self.gamma = landmarks, gamma
        self.squared_norms = np.einsum("ij,ij->i", landmarks, landmarks)

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the kernel values, with shape (n_rows, n_landmarks)."""
        values = X @ self.landmarks.T
        values *= 2
        values -= np.einsum("ij,ij->i", X, X)[:, None]
        values -= self.squared_norms
        values *= self.gamma
        return np.exp(values, out=values)


def solve_kernel_ridge(kernel: RBFKernel, X: np.ndarray, y: np.ndarray, alpha: float) -> Solution:
    """Return the coefficients of ``kernel.transform``, for a penalty of `alpha` times the kernel map's variance.

    The solution is exact if the landmarks are all the rows of `X`, and the Nystroem approximation otherwise.
    """
    gram = kernel.transform(kernel.landmarks).astype(float)
    penalty = alpha * max(1 - gram.mean(), JITTER)
    if len(gram) == len(X):
        return _solve_dual(gram, y, penalty)
    factor = cholesky(gram + JITTER * np.eye(len(gram)), lower=True, check_finite=False)
    kernel_map = solve_triangular(factor.astype(X.dtype), kernel.transform(X).T, lower=True, check_finite=False).T
    coefficients, intercepts = solve_ridge(kernel_map, y, penalty)
    return solve_triangular(factor, coefficients.T, lower=True, trans="T").T, intercepts


def solve_ridge(X: np.ndarray, y: np.ndarray, penalty: float) -> Solution:
    """Return the linear solution for the rows `X` and their class indices `y`."""
    if len(X) <= X.shape[1]:
        dual_coefficients, intercepts = _solve_dual((X @ X.T).astype(float), y, penalty)
        return dual_coefficients.astype(X.dtype) @ X, intercepts
    weights, targets = _encode_targets(y)
    input_mean, target_mean = weights.astype(X.dtype) @ X / len(X), weights @ targets / len(X)
    roots = np.sqrt(weights)[:, None].astype(X.dtype)
    weighted = X - input_mean
    weighted *= roots
    system = weighted.T @ weighted + penalty * np.eye(X.shape[1])
    coefficients = _solve_positive(system, weighted.T @ (roots * targets.astype(X.dtype)))
    return coefficients.T, target_mean - input_mean @ coefficients


def _solve_dual(gram: np.ndarray, y: np.ndarray, penalty: float) -> Solution:
    weights, targets = _encode_targets(y)
    solution = _solve_positive(gram + np.diag(penalty / weights), np.c_[np.ones(len(y)), targets])
    # The intercepts are those for which each class's dual coefficients sum to 0.
    intercepts = solution[:, 1:].sum(axis=0) / solution[:, 0].sum()
    return (solution[:, 1:] - solution[:, :1] * intercepts).T, intercepts


def _solve_positive(system: np.ndarray, right_side: np.ndarray) -> np.ndarray:
    # The transpose of the symmetric matrix has LAPACK's memory order, which avoids a copy.
    return cho_solve(cho_factor(system.T, overwrite_a=True, check_finite=False), right_side, check_finite=False)


def _encode_targets(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return row weights with a mean of 1 that balance the classes, and ±1 targets (n_rows, n_classes)."""
    counts = np.bincount(y)
    return len(y) / len(counts) / counts[y], 2 * np.eye(len(counts))[y] - 1
