"""The classifier of Sheerman-Chase et al. (section 7.3): polynomials over four window sizes, then AdaBoost."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.signal import savgol_coeffs
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from fhgbench.classifiers.base import SequenceClassifier, expand_binary_margins
from fhgbench.errors import check_count

DEGREE = 2
INVERSE_TEMPERATURE = 5.0  # of the softmax; boosted margins are mostly within ±1


def compute_polynomial_terms(sequence: np.ndarray, frame_indices: np.ndarray, window: int) -> np.ndarray:
    """Fit a quadratic to the `window` frames around each of `frame_indices`.

    Returns
    -------
    terms : ndarray of shape (len(frame_indices), 3 * n_channels)
        Value, first derivative and second derivative of each channel.
    """
    window_indices = np.clip(frame_indices[:, None] + np.arange(window) - window // 2, 0, len(sequence) - 1)
    return (_make_savgol_matrix(window) @ sequence[window_indices]).reshape(len(frame_indices), -1)


@cache
def _make_savgol_matrix(window: int) -> np.ndarray:
    return np.array([savgol_coeffs(window, DEGREE, deriv=order, use="dot") for order in range(DEGREE + 1)])


class PolynomialBoosting(SequenceClassifier):
    """One-vs-rest AdaBoost on local polynomial terms, averaged over time points of a clip.

    Parameters
    ----------
    windows : sequence of int, default=(3, 5, 9, 19)
        Lengths of the polynomial fitting windows, in frames; each at least 3.
    n_rounds : int, default=100
        Number of decision stumps per class.
    n_time_points : int, default=8
        Number of evenly spaced samples per clip. The clip's score is their mean margin.
    n_pca : int, default=34
        Number of leading channels that are rotated to their principal components, without reduction.
    random_state : int, optional
        Seed for the stumps' feature subsampling.

    Attributes
    ----------
    rotation_ : ndarray of shape (n_channels, n_channels)
        PCA rotation of the first `n_pca` channels, and the identity for the others.
    models_ : list of AdaBoostClassifier
        One model per class, or a single model for two classes.
    """

    def __init__(
        self,
        windows: Sequence[int] = (3, 5, 9, 19),
        n_rounds: int = 100,
        n_time_points: int = 8,
        n_pca: int = 34,
        random_state: int | None = None,
    ) -> None:
        self.windows = windows
        self.n_rounds = n_rounds
        self.n_time_points = n_time_points
        self.n_pca = n_pca
        self.random_state = random_state

    def _fit(self, X: list[np.ndarray], y: np.ndarray) -> None:
        check_count("n_rounds", self.n_rounds)
        check_count("n_time_points", self.n_time_points)
        for window in self.windows:
            check_count("each of windows", window, minimum=DEGREE + 1)
        coordinates = np.concatenate(X)[:, : self.n_pca]
        centred = coordinates - coordinates.mean(axis=0)
        self.rotation_ = np.eye(self.n_features_in_)
        self.rotation_[: self.n_pca, : self.n_pca] = np.linalg.eigh(centred.T @ centred)[1]

        samples, labels = self._extract_samples(X), np.repeat(y, self.n_time_points)
        stump = DecisionTreeClassifier(max_depth=1, max_features="sqrt")
        booster = AdaBoostClassifier(stump, n_estimators=self.n_rounds, random_state=self.random_state)
        positive_classes = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        self.models_ = [clone(booster).fit(samples, labels == class_index) for class_index in positive_classes]

    def _compute_log_scores(self, X: list[np.ndarray]) -> np.ndarray:
        samples = self._extract_samples(X)
        sample_margins = np.column_stack([model.decision_function(samples) for model in self.models_])
        clip_margins = sample_margins.reshape(len(X), self.n_time_points, -1).mean(axis=1)
        return INVERSE_TEMPERATURE * expand_binary_margins(clip_margins)

    def _extract_samples(self, X: list[np.ndarray]) -> np.ndarray:
        """Return one row of polynomial terms per clip and time point."""

        def compute_terms(sequence: np.ndarray) -> np.ndarray:
            frame_indices = ((np.arange(self.n_time_points) + 0.5) * len(sequence) / self.n_time_points).astype(int)
            return np.hstack([compute_polynomial_terms(sequence, frame_indices, window) for window in self.windows])

        return np.concatenate([compute_terms(sequence @ self.rotation_) for sequence in X], dtype=np.float32)
