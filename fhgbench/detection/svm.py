"""Support vector machines with the kernel (1 + x·y)⁵ (section 3.1.3)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from fhgbench.runtime.cache import Arrays

DEGREE = 5
N_MINING_ROUNDS = 3
_MIN_RETAINED_SCORE = -1.05  # a negative with a lower score is outside the margin, and is dropped from the next fit
_EPSILON = 1e-6
_BATCH_SIZE = 512  # rows scored at once, so that their inner products fit in the CPU cache


@njit(cache=True)
def _apply_kernel(products: np.ndarray) -> np.ndarray:
    """Convert a matrix of inner products to the kernel matrix, in place."""
    for row in products:
        for column in range(len(row)):
            row[column] = (1 + row[column]) ** DEGREE
    return products


@njit(cache=True, fastmath=True)
def _compute_weighted_kernel_sums(products: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.empty(len(products), np.float32)
    for row in range(len(products)):
        total = np.float32(0)
        for column in range(len(weights)):
            total += weights[column] * (np.float32(1) + products[row, column]) ** DEGREE
        sums[row] = total
    return sums


@dataclass(frozen=True, eq=False)
class PolynomialSVM:
    """Support `vectors` (n_features, n_vectors), their signed `weights` (n_vectors,), and `bias` (equation 3.13)."""

    vectors: np.ndarray
    weights: np.ndarray
    bias: float

    def compute_scores(self, features: np.ndarray) -> np.ndarray:
        """Return the decision values (n_samples,) of `features` (n_samples, n_features)."""
        if len(features) > _BATCH_SIZE:
            starts = range(0, len(features), _BATCH_SIZE)
            return np.concatenate([self.compute_scores(features[start : start + _BATCH_SIZE]) for start in starts])
        products = features.astype(np.float32, copy=False) @ self.vectors
        return _compute_weighted_kernel_sums(products, self.weights) + self.bias

    @classmethod
    def fit(cls, features: np.ndarray, is_positive: np.ndarray, cost: float) -> Self:
        """Fit with libsvm, on a precomputed kernel matrix because BLAS computes it many times faster."""
        from sklearn.svm import SVC  # slow to import, and required only for training

        features = features.astype(np.float64)
        svc = SVC(C=cost, kernel="precomputed").fit(_apply_kernel(features @ features.T), is_positive)
        vectors = np.ascontiguousarray(features[svc.support_].T, np.float32)
        return cls(vectors, svc.dual_coef_[0].astype(np.float32), float(svc.intercept_[0]))

    @classmethod
    def fit_with_hard_negatives(
        cls, positives: np.ndarray, negatives: np.ndarray, cost: float, rng: np.random.Generator
    ) -> Self:
        """Fit on a random sample of the negatives, then refit repeatedly on those with the highest scores."""
        negative_indices = rng.permutation(len(negatives))[: len(positives)]
        for remaining_rounds in reversed(range(N_MINING_ROUNDS)):
            features = np.vstack([positives, negatives[negative_indices]])
            svm = cls.fit(features, np.arange(len(features)) < len(positives), cost)
            if remaining_rounds:
                scores = svm.compute_scores(negatives)
                retained_indices = negative_indices[scores[negative_indices] > _MIN_RETAINED_SCORE]
                hardest_indices = np.argsort(-scores, kind="stable")[: len(positives)]
                negative_indices = np.union1d(retained_indices, hardest_indices)
        return svm

    def reduce_support_set(self, n_vectors: int, features: np.ndarray) -> Self:
        """Return an SVM with at most `n_vectors` of the support vectors, which approximates the scores on `features`.

        Each step of the greedy selection adds the vector that most reduces the residual of the hyperplane's normal.
        """
        if len(self.weights) <= n_vectors:
            return self
        vectors = self.vectors.astype(np.float64)
        kernel = _apply_kernel(vectors.T @ vectors)
        residual_products, residual_squared_norms = kernel @ self.weights, kernel.diagonal().copy()
        basis, selected_indices = np.zeros((n_vectors, len(kernel))), []
        for step in range(n_vectors):
            index = np.argmax(residual_products**2 / (residual_squared_norms + _EPSILON))
            norm = np.sqrt(residual_squared_norms[index] + _EPSILON)
            basis[step] = (kernel[index] - basis[:step, index] @ basis[:step]) / norm
            residual_products -= basis[step] * residual_products[index] / norm
            residual_squared_norms -= basis[step] ** 2
            selected_indices.append(index)

        kernel_features = _apply_kernel(features.astype(np.float64) @ vectors[:, selected_indices])
        design = np.column_stack([kernel_features, np.ones(len(features))])
        solution = np.linalg.solve(design.T @ design + np.eye(n_vectors + 1), design.T @ self.compute_scores(features))
        selected_vectors = np.ascontiguousarray(self.vectors[:, selected_indices])
        return type(self)(selected_vectors, solution[:-1].astype(np.float32), float(solution[-1]))

    def to_arrays(self) -> Arrays:
        """Serialise the SVM. The vectors are stored as float16, which is lossless for float16 training features."""
        return {"vectors": self.vectors.astype(np.float16), "weights": self.weights, "bias": np.array(self.bias)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Deserialise the result of `to_arrays`."""
        return cls(arrays["vectors"].astype(np.float32), arrays["weights"], float(arrays["bias"]))
