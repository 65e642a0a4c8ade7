"""The base class of sequence classifiers, and functions that fit and score any estimator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from fhgbench.data.contracts import validate_class_scores, validate_fitted_classes
from fhgbench.errors import InputError

Sequences = Sequence[np.ndarray]
"""One array of shape (n_frames, n_channels) per clip; n_frames may differ between clips."""


class SequenceClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Base class that validates sequences and encodes labels.

    A subclass implements ``_fit`` and ``_compute_log_scores``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels.
    n_features_in_ : int
        Number of channels in the training sequences.
    """

    def fit(self, X: Sequences, y: Sequence[Any] | np.ndarray) -> Self:
        """Fit the classifier.

        Parameters
        ----------
        X : sequence of ndarray of shape (n_frames, n_channels)
            One finite array per clip; n_frames may differ between clips.
        y : array-like of shape (n_clips,)
            Labels, of at least two classes.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        X = check_sequences(X)
        if len(X) != len(y):
            raise InputError(f"X has {len(X)} clips but y has {len(y)} labels. Pass one label per clip.")
        self.n_features_in_ = X[0].shape[1]
        self.classes_, class_indices = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(
                f"The training labels y must have at least 2 classes, got only one class, '{self.classes_[0]}'. "
                "Add clips of another class."
            )
        self._fit(X, class_indices)
        return self

    def predict_proba(self, X: Sequences) -> np.ndarray:
        """Compute the normalised class similarities of section 6.3.

        Parameters
        ----------
        X : sequence of ndarray of shape (n_frames, n_channels)
            One finite array per clip.

        Returns
        -------
        scores : ndarray of shape (n_clips, n_classes)
            Scores in the order of ``classes_``. Each row sums to 1, but the scores are not calibrated.
        """
        check_is_fitted(self)
        return softmax(self._compute_log_scores(check_sequences(X, self.n_features_in_)), axis=1)

    def predict(self, X: Sequences) -> np.ndarray:
        """Return the label with the highest score for each clip, with shape (n_clips,)."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]

    @abstractmethod
    def _fit(self, X: list[np.ndarray], y: np.ndarray) -> None:
        """Fit on validated sequences `X` and indices `y` into `classes_`."""

    @abstractmethod
    def _compute_log_scores(self, X: list[np.ndarray]) -> np.ndarray:
        """Return log similarities of shape (n_clips, n_classes), up to an additive constant per clip."""


def check_sequences(X: Sequences, n_channels: int | None = None) -> list[np.ndarray]:
    """Validate sequences and convert them to float arrays.

    Parameters
    ----------
    X : sequence of array-like of shape (n_frames, n_channels)
        At least one sequence. Each must be non-empty and finite.
    n_channels : int, optional
        Expected number of channels; by default that of the first sequence.

    Returns
    -------
    sequences : list of ndarray of shape (n_frames, n_channels)
    """
    sequences = [np.asarray(sequence, dtype=float) for sequence in X]
    if not sequences:
        raise InputError("X must contain at least 1 clip, got no clips. Pass one array per clip.")
    for index, sequence in enumerate(sequences):
        if sequence.ndim != 2 or not sequence.size:
            raise InputError(
                f"Clip {index} of X has shape {sequence.shape}, expected (n_frames, n_channels). "
                "Pass a non-empty 2D array per clip."
            )
        n_channels = n_channels or sequence.shape[1]
        if sequence.shape[1] != n_channels:
            raise InputError(
                f"Clip {index} of X has {sequence.shape[1]} channels, expected {n_channels}. "
                "Use the same feature extractor for all clips."
            )
        if not np.isfinite(sequence).all():
            raise InputError(f"Clip {index} of X has NaN or infinite values. Drop or impute those frames.")
    return sequences


def fit_clone(estimator: Any, X: Sequences, y: np.ndarray, groups: np.ndarray, seed: int) -> Any:
    """Fit a clone of an estimator.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator or pipeline over sequences. It is not modified.
    X : sequence of ndarray of shape (n_frames, n_channels)
        Training sequences.
    y : ndarray of shape (n_clips,)
        Labels.
    groups : ndarray of shape (n_clips,)
        Subjects, passed to every step whose ``fit`` accepts ``groups``.
    seed : int
        Value for every ``random_state`` that is None, including nested ones.

    Returns
    -------
    model : estimator
        The fitted clone.
    """
    model = clone(estimator)
    unset_seed_names = [
        name for name, value in model.get_params().items() if name.split("__")[-1] == "random_state" and value is None
    ]
    model.set_params(**dict.fromkeys(unset_seed_names, seed))
    return fit_estimator(model, X, y, groups)


def fit_estimator(model: Any, X: Sequences, y: np.ndarray, groups: np.ndarray) -> Any:
    """Fit `model` in place, with `groups` if it accepts them, and return it with a valid ``classes_``."""
    model.fit(X, y, **dict.fromkeys(_get_group_parameters(model), groups))
    if not hasattr(model, "classes_"):
        _assign_sorted_classes(model, X, y)
    validate_fitted_classes(model, y.tolist())
    return model


def _assign_sorted_classes(model: Any, X: Sequences, y: np.ndarray) -> None:
    """Set ``classes_`` to the sorted labels, as scikit-learn does, if ``predict`` confirms that column order."""
    final_step, classes = model[-1] if isinstance(model, Pipeline) else model, np.unique(y)
    final_step.classes_ = classes
    if not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
        return
    if hasattr(model, "predict"):
        scores = compute_class_scores(model, X, classes.tolist())
        is_predicted = np.asarray(model.predict(X), dtype=object)[:, None] == classes.astype(object)
        if np.allclose((scores * is_predicted).sum(axis=1), scores.max(axis=1)):
            return
    raise InputError(
        f"{type(final_step).__name__} has no attribute classes_, so the labels of its score columns are unknown. "
        "Set self.classes_ in fit, such as to numpy.unique(y)."
    )


def _get_group_parameters(model: Any) -> list[str]:
    """Return the names of the `fit` parameters that take the groups."""
    if isinstance(model, Pipeline):
        return [f"{name}__{parameter}" for name, step in model.steps for parameter in _get_group_parameters(step)]
    is_cv_search = hasattr(getattr(model, "cv", None), "split") and hasattr(model, "refit")
    return ["groups"] if is_cv_search or has_fit_parameter(model, "groups") else []


def compute_class_scores(model: Any, X: Sequences, classes: Sequence[str]) -> np.ndarray:
    """Compute normalised class scores with any fitted classifier.

    Parameters
    ----------
    model : estimator
        Fitted classifier. The first available of ``predict_proba``, ``decision_function`` and ``predict`` is used.
    X : sequence of ndarray of shape (n_frames, n_channels)
        Sequences to score.
    classes : sequence of str
        Labels, in the order of the output columns.

    Returns
    -------
    scores : ndarray of shape (n_clips, n_classes)
        Each row sums to 1. A class that is absent from the training data scores 0.
    """
    fitted_classes = list(model.classes_)
    if hasattr(model, "predict_proba"):
        scores = model.predict_proba(X)
    elif hasattr(model, "decision_function"):
        scores = softmax(expand_binary_margins(model.decision_function(X)), axis=1)
    else:
        scores = np.asarray(model.predict(X), dtype=object)[:, None] == np.array(fitted_classes, dtype=object)
    scores = validate_class_scores(model, scores, (len(X), len(fitted_classes)))
    column_indices = [list(classes).index(label) for label in fitted_classes]
    aligned_scores = np.zeros((len(X), len(classes)))
    aligned_scores[:, column_indices] = scores / scores.sum(axis=1, keepdims=True)
    return aligned_scores


def expand_binary_margins(margins: np.ndarray) -> np.ndarray:
    """Return margins with one column per class; for two classes, scikit-learn returns only the second column."""
    margins = margins.reshape(len(margins), -1)
    return np.c_[-margins, margins] if margins.shape[1] == 1 else margins
