"""Decision fusion (section 6.3) of scores, from (n_members, n_clips, n_classes) to (n_clips, n_classes)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import ClassVar, Protocol

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from scipy.stats import rankdata

from fhgbench.data.scores import find_best_class
from fhgbench.errors import InputError, make_unknown_choice_error

MIN_SCORE = 1e-12  # prevents one member's score of 0 from zeroing the fused score
TIE_BREAK_WEIGHT = 1e-6  # tied votes go to the class with the higher sum of scores
MAX_SEARCHED_MEMBERS = 12
EQUALISING_SHRINKAGE = 1e4

FusionFunction = Callable[[np.ndarray], np.ndarray]


class Fusion(Protocol):
    """The interface of a fusion method.

    Attributes
    ----------
    requires_fit : bool
        Whether `fit` uses its arguments. If so, it receives inner-fold scores, computed without the test subjects.
    """

    requires_fit: ClassVar[bool]

    def fit(self, scores: np.ndarray, y_true: np.ndarray) -> FusionFunction:
        """Return the function that fuses scores.

        Parameters
        ----------
        scores : ndarray of shape (n_members, n_clips, n_classes)
            The members' scores.
        y_true : ndarray of shape (n_clips,)
            Class indices.

        Returns
        -------
        fuse_scores : callable
            Maps (n_members, n_clips, n_classes) to (n_clips, n_classes).
        """


def _rank_classes(scores: np.ndarray) -> np.ndarray:
    """Rank the classes from 1 for the highest score; tied classes get their mean rank."""
    return rankdata(-scores, axis=-1)


def _sum_votes(votes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return (votes + TIE_BREAK_WEIGHT * scores).sum(axis=0)


RULES: dict[str, FusionFunction] = {
    "plurality": lambda scores: _sum_votes(scores == scores.max(axis=-1, keepdims=True), scores),
    "borda": lambda scores: _sum_votes(scores.shape[-1] - _rank_classes(scores), scores),
    "weighted_borda": lambda scores: _sum_votes(1 / _rank_classes(scores), scores),
    "min": lambda scores: scores.min(axis=0),
    "max": lambda scores: scores.max(axis=0),
    "median": lambda scores: np.median(scores, axis=0),
    "sum": lambda scores: scores.sum(axis=0),
    "wsum": lambda scores: (scores / _rank_classes(scores)).sum(axis=0),
    "product": lambda scores: np.exp(np.log(scores).mean(axis=0)),  # geometric mean: same ranking, no underflow
}
"""The nine rules, in the order of Table 7.17. The weighted ones give rank r the weight 1 / r."""


@dataclass(frozen=True)
class Rule:
    """A fixed fusion rule on scores scaled to unit norm (Figure 6.8).

    Parameters
    ----------
    name : str, default="sum"
        One of plurality, borda, weighted_borda, min, max, median, sum, wsum and product.
    subset : sequence of int, optional
        Indices of the members to fuse; by default all.
    """

    name: str = "sum"
    subset: Sequence[int] | None = None
    requires_fit: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.name not in RULES:
            raise make_unknown_choice_error("fusion rule", self.name, RULES)

    def fit(self, scores: np.ndarray, y_true: np.ndarray) -> "Rule":
        """Return the rule itself, which has nothing to fit."""
        return self

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """Fuse (n_members, n_clips, n_classes) to (n_clips, n_classes), with rows that sum to 1."""
        member_scores = scores if self.subset is None else scores[list(self.subset)]
        member_scores = np.maximum(member_scores, MIN_SCORE)
        fused_scores = RULES[self.name](member_scores / np.linalg.norm(member_scores, axis=-1, keepdims=True))
        return fused_scores / fused_scores.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class SingleMember:
    """The fusion of an ensemble with one member, which returns that member's scores unchanged."""

    requires_fit: ClassVar[bool] = False

    def fit(self, scores: np.ndarray, y_true: np.ndarray) -> "SingleMember":
        """Return the fusion itself, which has nothing to fit."""
        return self

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """Convert (1, n_clips, n_classes) to (n_clips, n_classes)."""
        return scores[0]


@dataclass(frozen=True)
class SubsetSearch:
    """Exhaustive search for the most accurate subset of members and rule (section 7.1.1).

    Ties go to the larger subset, then to the earlier rule.

    Parameters
    ----------
    rules : sequence of str, default=("sum",)
        Names of the rules to evaluate on every subset.
    """

    rules: Sequence[str] = ("sum",)
    requires_fit: ClassVar[bool] = True

    def fit(self, scores: np.ndarray, y_true: np.ndarray) -> Rule:
        """Return the rule and subset with the highest accuracy against `y_true`."""
        n_members = len(scores)
        if n_members > MAX_SEARCHED_MEMBERS:
            raise InputError(
                f"Subset search takes up to {MAX_SEARCHED_MEMBERS} members, got {n_members}. Remove some members."
            )
        subsets = [subset for size in range(n_members, 0, -1) for subset in combinations(range(n_members), size)]
        candidates = [Rule(name, subset) for subset in subsets for name in self.rules]
        return max(candidates, key=lambda rule: (find_best_class(rule(scores)) == y_true).sum())


@dataclass(frozen=True, eq=False)
class WeightedProduct:
    """Probabilities proportional to the product of the members' scores, each raised to its weight.

    Parameters
    ----------
    weights : ndarray of shape (n_members,)
        Non-negative exponents.
    """

    weights: np.ndarray

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """Fuse (n_members, n_clips, n_classes) to (n_clips, n_classes), with rows that sum to 1."""
        return softmax(np.tensordot(self.weights, _compute_clipped_log(scores), axes=1), axis=-1)


@dataclass(frozen=True)
class Stacking:
    """One non-negative weight per member, fitted by log loss, which also calibrates the probabilities.

    Parameters
    ----------
    shrinkage : float, default=0.3
        L2 penalty on the weights' deviations from their mean.
    min_subjects : int, default=3
        With fewer training subjects the weights are equal, since inner folds cannot rank the members on new people.
    optional_member_indices : sequence of int, default=()
        Members whose weights are 0 unless including them decreases the loss.
    """

    shrinkage: float = 0.3
    optional_member_indices: Sequence[int] = ()
    min_subjects: int = 3
    requires_fit: ClassVar[bool] = True

    def adapt_to_subjects(self, subject_count: int) -> "Stacking":
        """Return the fusion for `subject_count` training subjects."""
        return self if subject_count >= self.min_subjects else replace(self, shrinkage=EQUALISING_SHRINKAGE)

    def fit(self, scores: np.ndarray, y_true: np.ndarray) -> WeightedProduct:
        """Fit the weights to inner-fold `scores` and their class indices `y_true`."""
        n_members, n_clips, n_classes = scores.shape
        # Exclude clips whose class is absent from their inner training set: they do not constrain the weights.
        valid_mask = scores[:, np.arange(n_clips), y_true].any(axis=0)
        log_scores = _compute_clipped_log(scores[:, valid_mask])
        # Platt's soft targets keep the weights finite when the inner scores have no errors.
        smoothing = 1 / (n_clips + 2)
        class_mask = scores[:, valid_mask].any(axis=0)
        one_hot = np.eye(n_classes)[y_true[valid_mask]]
        targets = (1 - smoothing) * one_hot + smoothing * class_mask / class_mask.sum(axis=1)[:, None]

        def compute_loss(weights: np.ndarray, log_scores: np.ndarray) -> tuple[float, np.ndarray]:
            log_proba = log_softmax(np.tensordot(weights, log_scores, axes=1), axis=-1)
            deviations = weights - weights.mean()
            gradient = np.tensordot(log_scores, np.exp(log_proba) - targets, axes=2) + 2 * self.shrinkage * deviations
            return -(targets * log_proba).sum() + self.shrinkage * deviations @ deviations, gradient

        def fit_weights(member_indices: np.ndarray) -> tuple[float, np.ndarray]:
            member_count = len(member_indices)
            initial_weights = np.full(member_count, 1 / member_count)
            bounds = [(1e-3, None)] * member_count
            result = minimize(compute_loss, initial_weights, (log_scores[member_indices],), jac=True, bounds=bounds)
            weights = np.zeros(n_members)
            weights[member_indices] = result.x
            return result.fun, weights

        all_indices = np.arange(n_members)
        subsets = [all_indices]
        if 0 < len(self.optional_member_indices) < n_members:
            subsets.insert(0, np.setdiff1d(all_indices, self.optional_member_indices))
        _, best_weights = min(map(fit_weights, subsets), key=lambda result: result[0])
        return WeightedProduct(best_weights)


def _compute_clipped_log(scores: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(scores, MIN_SCORE))
