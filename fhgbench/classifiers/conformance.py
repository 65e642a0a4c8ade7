"""Conformance checks for sequence classifiers: `check_classifier(MyClassifier())`."""

import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.testing import assert_allclose
from sklearn.base import clone

from fhgbench.classifiers.base import compute_class_scores, fit_clone, fit_estimator
from fhgbench.errors import InputError
from fhgbench.runtime.fingerprint import compute_fingerprint
from fhgbench.runtime.isolation import isolate_component

CLASSES = ("rise", "wave", "dip")
N_CHANNELS = 4
N_SUBJECTS = 4
TOLERANCE = 1e-5


def make_toy_clips(seed: int, clips_per_class: int = 8) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """Generate sequences of unequal length in three well-separated classes.

    Returns
    -------
    X : list of ndarray of shape (n_frames, 4)
        Read-only sequences.
    y : ndarray of shape (n_clips,)
        Labels.
    groups : ndarray of shape (n_clips,)
        Subjects, of which there are four.
    """
    rng = np.random.default_rng(seed)
    labels = np.tile(CLASSES, clips_per_class)
    channel_gains = np.tile([1, 0.5], N_CHANNELS // 2)
    sequences = []
    for label in labels:
        phase = np.linspace(0, 1, rng.integers(20, 40))
        signal = {"rise": phase, "wave": np.sin(6 * np.pi * phase), "dip": -np.sin(np.pi * phase)}[label]
        sequence = np.outer(signal, channel_gains) + rng.normal(0, 0.05, (len(phase), N_CHANNELS))
        sequence.flags.writeable = False
        sequences.append(sequence)
    subject_indices = np.arange(len(labels)) // len(CLASSES) % N_SUBJECTS
    return sequences, labels, subject_indices.astype(str)


def _fit_toy_model(estimator: Any, data_seed: int = 0) -> Any:
    with isolate_component(estimator, seed=0) as isolated:
        return fit_clone(isolated, *make_toy_clips(data_seed), seed=0)


def _require_condition(condition: object, message: str) -> None:
    """Raise explicitly, because ``python -O`` removes assert statements."""
    if not condition:
        raise AssertionError(message)


def _compute_scores(model: Any, X: list[np.ndarray]) -> np.ndarray:
    return compute_class_scores(model, X, CLASSES)  # raises InputError for NaN and negative scores


def _assert_scores_close(actual: Any, expected: np.ndarray, message: str) -> None:
    assert_allclose(actual, expected, atol=TOLERANCE, err_msg=message)


def check_toy_accuracy(estimator: Any) -> None:
    """Check that the accuracy is at least 80% on separable classes, and that `predict` matches the scores."""
    model = _fit_toy_model(estimator)
    X, y, _ = make_toy_clips(1)
    y_pred = np.array(CLASSES)[_compute_scores(model, X).argmax(axis=1)]
    accuracy = (y_pred == y).mean()
    _require_condition(
        accuracy >= 0.8, f"expected an accuracy of at least 80% on separable classes, got {accuracy:.0%}"
    )
    if hasattr(model, "predict"):
        message = "predict disagrees with the scores; order their columns as classes_"
        _require_condition(np.array_equal(model.predict(X), y_pred), message)


def check_parameters_unchanged(estimator: Any) -> None:
    """Check that cloning and fitting leave the parameters unchanged."""
    model = clone(estimator)
    _require_condition(
        _describe_parameters(model) == _describe_parameters(estimator), "__init__ must only store its arguments"
    )
    expected = _describe_parameters(model)
    actual = _describe_parameters(fit_estimator(model, *make_toy_clips(0)))
    changed_names = [name for name in expected | actual if expected.get(name) != actual.get(name)]
    _require_condition(not changed_names, f"fit changed the parameters {changed_names}; store fitted values elsewhere")


def _describe_parameters(estimator: Any) -> dict[str, str]:
    """Hash each parameter of a clone, in which nested estimators are unfitted."""
    return {name: compute_fingerprint(clone(value, safe=False)) for name, value in estimator.get_params().items()}


def check_seed_reproducibility(estimator: Any) -> None:
    """Check that two fits with the same seed give the same scores."""
    X = make_toy_clips(1)[0]
    expected = _compute_scores(_fit_toy_model(estimator), X)
    actual = _compute_scores(_fit_toy_model(estimator), X)
    _assert_scores_close(actual, expected, "the scores differ between fits; seed with self.random_state")


def check_refit_resets_state(estimator: Any) -> None:
    """Check that a second fit does not depend on the first."""
    with isolate_component(_fit_toy_model(estimator, data_seed=2), seed=0) as fitted_model:
        refitted_model = fit_estimator(fitted_model, *make_toy_clips(0))
    X = make_toy_clips(1)[0]
    actual = _compute_scores(refitted_model, X)
    expected = _compute_scores(_fit_toy_model(estimator), X)
    _assert_scores_close(actual, expected, "the scores depend on an earlier fit; reset all state in fit")


def check_batch_invariance(estimator: Any) -> None:
    """Check that a clip's scores do not depend on the other clips of the batch, or on their order."""
    model = _fit_toy_model(estimator)
    X = make_toy_clips(1, clips_per_class=2)[0]
    batch_scores = _compute_scores(model, X)
    individual_scores = [_compute_scores(model, [sequence])[0] for sequence in X]
    _assert_scores_close(individual_scores, batch_scores, "the scores depend on the other clips in X")
    reversed_scores = _compute_scores(model, X[::-1])
    _assert_scores_close(reversed_scores[::-1], batch_scores, "the scores depend on the order of X")


def check_pickle_round_trip(estimator: Any) -> None:
    """Check that a fitted model gives the same scores after pickling."""
    model = _fit_toy_model(estimator)
    X = make_toy_clips(1)[0]
    restored_model = pickle.loads(pickle.dumps(model))
    _assert_scores_close(_compute_scores(restored_model, X), _compute_scores(model, X), "pickling changed the scores")


def check_extreme_lengths(estimator: Any) -> None:
    """Check that sequences of 1 to 3000 frames are accepted."""
    rng = np.random.default_rng(0)
    X, y, groups = make_toy_clips(0)
    extreme_sequences = [rng.normal(size=(length, N_CHANNELS)) for length in (1, 4, 8, 3000)]
    model = fit_clone(estimator, [*extreme_sequences[:3], *X[3:]], y, groups, seed=0)
    _compute_scores(model, extreme_sequences)


def check_constant_channels(estimator: Any) -> None:
    """Check that channels that are constant in training give valid scores."""
    X, y, groups = make_toy_clips(0)
    channel_mask = np.tile([0, 1], N_CHANNELS // 2)
    model = fit_clone(estimator, [sequence * channel_mask for sequence in X], y, groups, seed=0)
    _compute_scores(model, [*X, np.zeros((10, N_CHANNELS))])


def check_small_binary_problem(estimator: Any) -> None:
    """Check that two classes of four clips are accepted, and that an absent class scores 0."""
    X, y, groups = make_toy_clips(0, clips_per_class=4)
    train_indices = np.flatnonzero(y != CLASSES[0])
    X_train = [X[index] for index in train_indices]
    model = fit_clone(estimator, X_train, y[train_indices], groups[train_indices], seed=0)
    _require_condition(not _compute_scores(model, X)[:, 0].any(), "expected scores of 0 for a class absent from y")


CHECKS: tuple[Callable[[Any], None], ...] = (
    check_toy_accuracy,
    check_parameters_unchanged,
    check_seed_reproducibility,
    check_refit_resets_state,
    check_batch_invariance,
    check_pickle_round_trip,
    check_extreme_lengths,
    check_constant_channels,
    check_small_binary_problem,
)


def check_classifier(estimator: Any) -> None:
    """Check that a classifier meets the requirements of the benchmark.

    The checks cover accuracy on separable classes, cloning, seeding, refitting, independence from the other test
    clips, pickling, extreme sequence lengths, constant channels and small binary problems.

    Parameters
    ----------
    estimator : estimator
        Unfitted scikit-learn classifier or pipeline whose ``X`` is a list of arrays of shape
        (n_frames, n_channels). It is cloned for every check.

    Raises
    ------
    InputError
        If `estimator` is a class, or has no ``fit`` method.
    AssertionError
        If any check fails. The message lists every failure.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> from fhgbench import check_classifier
    >>> from fhgbench.classifiers.steps import Summary
    >>> check_classifier(make_pipeline(Summary(), LogisticRegression()))
    """
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError(
            f"estimator must be an instance with a fit method, got {estimator!r}. "
            "Pass an unfitted classifier, such as HMMClassifier()."
        )
    failures = []
    for check in CHECKS:
        try:
            with isolate_component(estimator, seed=0) as isolated:
                check(isolated)
        except Exception as error:
            failures.append(f"{check.__name__}: {type(error).__name__}: {str(error).strip()}")
    if failures:
        raise AssertionError("\n".join([f"{type(estimator).__name__} fails {len(failures)} checks:", *failures]))
