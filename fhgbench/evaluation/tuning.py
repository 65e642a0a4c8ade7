"""A classifier's candidate parameters, and the selection among them. The fold runner fits them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone

from fhgbench.data.scores import Scores
from fhgbench.errors import InputError, make_unknown_choice_error
from fhgbench.evaluation.distributions import N_STARTUP_TRIALS, Distribution, create_study, suggest_parameters
from fhgbench.evaluation.metrics import compute_weighted_metrics, get_subjects

Grid = Mapping[str, Sequence[Any] | str]
"""The candidate values, or the distribution, of each parameter. A nested parameter has a dotted name."""


@dataclass(frozen=True)
class SearchResult:
    """The `candidates` of one fold, and the selection metric of each on that fold's inner folds."""

    candidates: Sequence[dict[str, Any]]
    metric_values: Sequence[float]

    @property
    def best_index(self) -> int:
        """The index of the best candidate; of equal ones, the first."""
        return int(np.argmax(self.metric_values))

    @property
    def best_parameters(self) -> dict[str, Any]:
        """The best candidate."""
        return self.candidates[self.best_index]


def validate_grid(grid: object) -> None:
    """Raise an `InputError` unless `grid` maps names to distributions or non-empty sequences."""
    if not isinstance(grid, Mapping):
        raise InputError(f"tune takes a list of values for each parameter, as in tune.n_states=[2,4], got {grid!r}.")
    for name, values in grid.items():
        if isinstance(values, str):
            Distribution.parse_text(f"tune.{name}", values)
        elif not isinstance(values, Sequence) or not values:
            raise InputError(f"tune.{name} must be a list of values in square brackets, such as [2,4], got {values!r}.")


def has_distribution(grid: Grid) -> bool:
    """Return whether any parameter is sampled from a distribution."""
    return any(isinstance(values, str) for values in grid.values())


class ParameterSearch:
    """The search of one fold: every combination of a grid, or `n_trials` samples by Optuna if it has a distribution.

    Call `propose_candidates` and `report_metrics` in turn until there is no proposal.
    """

    def __init__(self, grid: Grid, n_trials: int, seed: int) -> None:
        self.candidates: list[dict[str, Any]] = []
        self.metric_values: list[float] = []
        self._n_trials, self._study = n_trials, create_study(seed) if has_distribution(grid) else None
        self._trials: list[Any] = []
        self._space: dict[str, Any] = {
            name: Distribution.parse_text(name, values) if isinstance(values, str) else values
            for name, values in grid.items()
        }

    def propose_candidates(self) -> list[dict[str, Any]]:
        """Return the next candidates, which can be evaluated in parallel."""
        if self._study is None:
            combinations = [] if self.candidates else product(*self._space.values())
            proposals = [dict(zip(self._space, values, strict=True)) for values in combinations]
        else:
            batch_size = min(1 if self.candidates else N_STARTUP_TRIALS, self._n_trials - len(self.candidates))
            self._trials = [self._study.ask() for _ in range(batch_size)]
            proposals = [suggest_parameters(trial, self._space) for trial in self._trials]
        self.candidates += proposals
        return proposals

    def report_metrics(self, metric_values: Sequence[float]) -> None:
        """Record the selection metric of each of the last proposals."""
        self.metric_values += metric_values
        if self._study is not None:
            for trial, value in zip(self._trials, metric_values, strict=True):
                self._study.tell(trial, value)

    def to_result(self) -> SearchResult:
        """Return all candidates with their metrics."""
        return SearchResult(self.candidates, self.metric_values)


def clone_with_parameters(classifier: Any, parameters: Mapping[str, Any]) -> Any:
    """Return a clone with the dotted `parameters` set, or the classifier itself if there are none."""
    if not parameters:
        return classifier
    sklearn_names = {name.replace("__", "."): name for name in classifier.get_params()}
    for name in parameters:
        if name not in sklearn_names:
            raise make_unknown_choice_error(f"parameter of {type(classifier).__name__}", name, sklearn_names)
    return clone(classifier).set_params(**{sklearn_names[name]: value for name, value in parameters.items()})


def compute_selection_metric(scores: Scores) -> float:
    """Return the AUC for rated corpora, otherwise the accuracy; 0 if undefined."""
    metrics = compute_weighted_metrics(scores, np.ones((1, len(get_subjects(scores)))))
    return float(np.nan_to_num(metrics["auc" if scores.is_rated else "accuracy"][0]))
