"""The fold runner, which computes the out-of-fold scores of methods on problems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fhgbench.data.contracts import check_interface
from fhgbench.data.extraction import Extractor
from fhgbench.data.scores import Scores
from fhgbench.errors import InputError, check_count
from fhgbench.evaluation.fits import Fit, FitFactory, run_fits
from fhgbench.evaluation.imported import ImportedPredictions
from fhgbench.evaluation.protocols import Problem, Split, make_inner_splits
from fhgbench.evaluation.samples import Samples, extract_samples
from fhgbench.evaluation.tuning import (
    Grid,
    ParameterSearch,
    SearchResult,
    clone_with_parameters,
    compute_selection_metric,
    validate_grid,
)
from fhgbench.runtime.fingerprint import compute_fingerprint
from fhgbench.runtime.workspace import Workspace

FitResults = dict[str, np.ndarray]


@dataclass(frozen=True)
class Method:
    """A feature extractor and an unfitted classifier.

    Parameters
    ----------
    features : extractor or None
        An object with ``extract(clip)``. None if `classifier` holds imported predictions.
    classifier : estimator
        A scikit-learn estimator whose ``X`` is a list of arrays of shape (n_frames, n_channels).
    grid : mapping of str to sequence or str, default={}
        Candidate values of the classifier's parameters, or distributions such as ``"loguniform(1e-3,10)"``. Each
        fold selects the best on its inner folds.
    n_trials : int, default=30
        The number of candidates that Optuna samples per fold, if `grid` has a distribution.

    Examples
    --------
    >>> from fhgbench import Method
    >>> from fhgbench.classifiers.hmm import HMMClassifier
    >>> from fhgbench.features.geometric import Geometric
    >>> Method(Geometric(), HMMClassifier(), grid={"n_states": [2, 4]}).classifier
    HMMClassifier()
    """

    features: Extractor | None
    classifier: Any
    grid: Grid = field(default_factory=dict)
    n_trials: int = 30

    def __post_init__(self) -> None:
        validate_grid(self.grid)
        check_count("search.n_trials", self.n_trials)
        if isinstance(self.classifier, ImportedPredictions):
            if self.grid or self.features is not None:
                raise InputError("Imported predictions take no features, and have no parameters to tune.")
            return
        if hasattr(self.classifier, "extract") and not hasattr(self.features, "extract"):
            raise InputError("The arguments of Method are swapped. Pass features first, then classifier.")
        check_interface("features", self.features)
        check_interface("classifier", self.classifier)


@dataclass(frozen=True, eq=False)
class Fold:
    """The methods' scores for the test rows of one fold.

    Attributes
    ----------
    values : ndarray of shape (n_methods, n_rows, n_classes)
        The scores.
    inner : Fold or None
        Scores of the training rows, from models trained on neither those rows' subject nor this fold's test
        subjects. Fusions are fitted on these.
    searches : mapping of int to SearchResult
        The parameter search of each tuned method, by method index.
    """

    rows: pd.DataFrame
    classes: Sequence[str]
    values: np.ndarray
    inner: "Fold | None" = None
    searches: Mapping[int, SearchResult] = field(default_factory=dict)

    def to_scores(self, values: np.ndarray) -> Scores:
        """Attach this fold's rows and classes to `values` of shape (n_rows, n_classes)."""
        return Scores(self.rows, self.classes, values)


def validate_problems(problems: object) -> None:
    """Raise an `InputError` unless `problems` is a non-empty sequence of `Problem`."""
    if not (isinstance(problems, Sequence) and problems and all(isinstance(item, Problem) for item in problems)):
        raise InputError(f"problems must come from protocol.problems(corpus, seed), got {type(problems).__name__}.")


def run_folds(
    problems: Sequence[Problem], methods: Sequence[Method], workspace: Workspace, nested: bool = False
) -> list[Fold]:
    """Score every fold of every problem with every method; with `nested`, their inner folds too."""
    if not isinstance(workspace, Workspace):
        raise InputError(f"workspace must be a Workspace, got {type(workspace).__name__}.")
    extractors = [method.features for method in methods if method.features is not None]
    plans = [
        _FitPlan(extract_samples(problem, extractors, workspace), methods, workspace.seed, nested)
        for problem in problems
    ]
    results: FitResults = {}
    while search_fits := [fit for plan in plans for fit in plan.propose_search_fits()]:
        results |= run_fits([fit for fit in search_fits if fit.key not in results], workspace)
        for plan in plans:
            plan.report_search_results(results)
    results |= run_fits([fit for plan in plans for fit in plan.list_final_fits() if fit.key not in results], workspace)
    return [plan.assemble_fold(split, results) for plan in plans for split in plan.samples.problem.splits]


def collect_method_scores(folds: Sequence[Fold]) -> list[Scores]:
    """Return each method's scores over all folds."""
    combined = concatenate_folds(folds)
    return [combined.to_scores(values) for values in combined.values]


def cross_validate(problems: Sequence[Problem], method: Method, workspace: Workspace | None = None) -> Scores:
    """Compute the out-of-fold class scores of one method.

    Parameters
    ----------
    problems : sequence of Problem
        Clips and train/test splits, from ``protocol.problems``.
    method : Method
        The feature extractor and the unfitted classifier, which is cloned for each split.
    workspace : Workspace, default=None
        The cache, the number of processes and the seed. By default there is no cache and one process.

    Returns
    -------
    scores : Scores
        ``scores.values`` has shape (n_samples, n_classes), and is NaN for clips without a detected face.

    Examples
    --------
    >>> from fhgbench import LeaveOneSubjectOut, Method, cross_validate
    >>> from fhgbench.classifiers.hmm import HMMClassifier
    >>> from fhgbench.corpora import synthetic
    >>> from fhgbench.features.geometric import Geometric
    >>> problems = LeaveOneSubjectOut().problems(synthetic.load(n_subjects=3, repetitions=1), seed=0)
    >>> cross_validate(problems, Method(Geometric(), HMMClassifier())).values.shape
    (21, 7)
    """
    validate_problems(problems)
    if not isinstance(method, Method):
        raise InputError(f"method must be a Method(features, classifier), got {type(method).__name__}.")
    return collect_method_scores(run_folds(problems, [method], workspace or Workspace()))[0]


def tune_method(problem: Problem, method: Method, workspace: Workspace) -> Method:
    """Return the method with the parameters that score best on a problem's folds, for a fit on all clips."""
    if not method.grid:
        return method

    def make_method(parameters: Mapping[str, Any]) -> Method:
        return Method(method.features, clone_with_parameters(method.classifier, parameters))

    search = ParameterSearch(method.grid, method.n_trials, workspace.seed)
    while candidates := search.propose_candidates():
        candidate_scores = collect_method_scores(run_folds([problem], list(map(make_method, candidates)), workspace))
        search.report_metrics(list(map(compute_selection_metric, candidate_scores)))
    return make_method(search.to_result().best_parameters)


class _FitPlan:
    """The fits that one problem requires, and the assembly of their results into folds.

    Dictionaries with integer keys are by method index.
    """

    def __init__(self, samples: Samples, methods: Sequence[Method], seed: int, nested: bool) -> None:
        problem = samples.problem
        self.samples, self.classes, self.nested = samples, problem.classes, nested
        self.searches = {
            (split, index): ParameterSearch(method.grid, method.n_trials, seed)
            for split in problem.splits
            for index, method in enumerate(methods)
            if method.grid
        }
        self.factories: dict[int, FitFactory] = {}
        self.imported: dict[int, ImportedPredictions] = {}
        labels, subjects, remaining_features = samples.rows["label"], samples.rows["subject"], iter(samples.features)
        for index, method in enumerate(methods):
            if method.features is None:
                self.imported[index] = method.classifier
                if nested:
                    method.classifier.raise_nested_error()
                continue
            sequences = next(remaining_features)
            self.factories[index] = FitFactory(method.classifier, sequences, labels, subjects, self.classes, seed)

        self.inner_splits: dict[Split, list[Split]] = {}
        self.scored_rows: dict[Split, np.ndarray] = {}
        for split in problem.splits:
            self.scored_rows[split] = samples.get_row_indices(split.test)
            needs_inner = nested or self.searches
            self.inner_splits[split] = make_inner_splits(problem.clips, split.train, seed) if needs_inner else []
            # An inner model also scores the outer test clips. The model without subjects A and B is then the same
            # fit in A's fold as in B's, which halves the work of nested leave-one-subject-out.
            for inner in self.inner_splits[split]:
                self.scored_rows[inner] = samples.get_row_indices(np.r_[inner.test, split.test])
        self._fits: dict[tuple[FitFactory, Split], Fit] = {}
        self._candidate_factories: dict[tuple[int, str], FitFactory] = {}
        self._proposals: dict[tuple[Split, int], list[FitFactory]] = {}

    def propose_search_fits(self) -> list[Fit]:
        """Return the fits of every search's next candidates on its inner splits."""
        fits = []
        for (split, index), search in self.searches.items():
            factories = [self._get_factory(index, parameters) for parameters in search.propose_candidates()]
            self._proposals[split, index] = factories
            fits += [self._get_fit(factory, inner) for factory in factories for inner in self.inner_splits[split]]
        return fits

    def report_search_results(self, results: FitResults) -> None:
        """Score the proposed candidates on each fold's inner splits."""
        for (split, index), factories in self._proposals.items():
            inner_splits, metric_values = self.inner_splits[split], []
            rows = pd.concat(map(self._get_test_rows, inner_splits), ignore_index=True)
            for factory in factories:
                values = np.vstack([self._get_test_values(factory, inner, results) for inner in inner_splits])
                metric_values.append(compute_selection_metric(Scores(rows, self.classes, values)))
            self.searches[split, index].report_metrics(metric_values)

    def list_final_fits(self) -> list[Fit]:
        """Return the fits of the selected candidates on the outer splits and, if nested, the inner ones."""
        split_pairs = [(outer, outer) for outer in self.inner_splits]
        if self.nested:
            split_pairs += [(outer, inner) for outer, splits in self.inner_splits.items() for inner in splits]
        return [
            self._get_fit(self._get_best_factory(index, outer), split)
            for index in self.factories
            for outer, split in split_pairs
        ]

    def assemble_fold(self, split: Split, results: FitResults) -> Fold:
        """Collect the scores of one outer split."""
        searches = {index: search.to_result() for (outer, index), search in self.searches.items() if outer is split}
        inner_fold = None
        if self.nested:
            inner_fold = concatenate_folds(
                [self._collect_scores(inner, split, results) for inner in self.inner_splits[split]]
            )
        return replace(self._collect_scores(split, split, results), inner=inner_fold, searches=searches)

    @cached_property
    def _all_test_rows(self) -> pd.DataFrame:
        test_indices = np.concatenate([split.test for split in self.samples.problem.splits])
        return self.samples.rows.iloc[self.samples.get_row_indices(test_indices)]

    def _get_factory(self, index: int, parameters: Mapping[str, Any]) -> FitFactory:
        key, factory = (index, compute_fingerprint(parameters)), self.factories[index]
        if key not in self._candidate_factories:
            self._candidate_factories[key] = factory.with_estimator(
                clone_with_parameters(factory.estimator, parameters)
            )
        return self._candidate_factories[key]

    def _get_best_factory(self, index: int, outer: Split) -> FitFactory:
        search = self.searches.get((outer, index))
        return self._get_factory(index, search.to_result().best_parameters) if search else self.factories[index]

    def _get_fit(self, factory: FitFactory, split: Split) -> Fit:
        if (factory, split) not in self._fits:
            train_rows = self.samples.get_row_indices(split.train)
            self._fits[factory, split] = factory.make_fit(train_rows, self.scored_rows[split])
        return self._fits[factory, split]

    def _get_test_rows(self, split: Split) -> pd.DataFrame:
        rows = self.samples.rows.iloc[self.samples.get_row_indices(split.test)]
        return rows.assign(fold=split.fold).reset_index(drop=True)

    def _get_test_values(self, factory: FitFactory, split: Split, results: FitResults) -> np.ndarray:
        test_rows = self.samples.get_row_indices(split.test)
        scored_rows = factory.select_rows_with_face(self.scored_rows[split])
        fit_values = results[self._get_fit(factory, split).key]
        values = np.full((len(test_rows), len(self.classes)), np.nan)
        values[np.isin(test_rows, scored_rows)] = fit_values[np.isin(scored_rows, test_rows)]
        return values

    def _collect_scores(self, split: Split, outer: Split, results: FitResults) -> Fold:
        rows, values = self._get_test_rows(split), {}
        for index in self.factories:
            values[index] = self._get_test_values(self._get_best_factory(index, outer), split, results)
        for index, imported in self.imported.items():
            values[index] = imported.get_scores(rows, self._all_test_rows, self.classes)
        return Fold(rows, self.classes, np.stack([values[index] for index in sorted(values)]))


def concatenate_folds(folds: Sequence[Fold]) -> Fold:
    """Concatenate the test rows and scores of several folds."""
    rows = pd.concat([fold.rows for fold in folds], ignore_index=True)
    return Fold(rows, folds[0].classes, np.concatenate([fold.values for fold in folds], axis=1))
