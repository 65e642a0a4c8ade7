"""The classifier of `ensemble=modern`: an embedding of each clip, then ridge regression."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.kernel_approximation import Nystroem
from sklearn.utils import resample

from fhgbench.classifiers.base import SequenceClassifier
from fhgbench.classifiers.ridge_solvers import RBFKernel, solve_kernel_ridge, solve_ridge
from fhgbench.errors import InputError, check_count, check_positive

INVERSE_TEMPERATURE = 3.0  # of the softmax; ridge margins range from about -1 to 1
MIN_EXPLAINED_FRACTION = 0.5  # of a left-right difference, by the class means, for that feature to be selected


class RidgeOnEmbedding(SequenceClassifier):
    """Class-balanced ridge regression on a standardised embedding of each clip.

    `alpha` and `gamma` are relative to the embedding, so the same values suit any features.

    Parameters
    ----------
    embedding : transformer
        Unfitted transform from sequences to (n_clips, n_features).
    alpha : float, default=0.1
        L2 penalty, as a multiple of the total variance of the features, or of their kernel map.
    gamma : float, optional
        RBF kernel coefficient, divided by the features' total variance before use. By default the model is linear.
    mirrored : bool, default=False
        Whether the second half of the channels is the mirror image, as from `features.head_and_shape.Mirrored`.
        The two views are averaged, so that the model does not fit a subject's facial asymmetry. Their difference
        is used only in features where it depends on the class, as for looking left or right.
    use_asymmetry : bool, default=True
        False discards the difference of the views, so that classes that are mirror images cannot be distinguished.
    std_offset : float or None, default=0
        Added to each feature's standard deviation, as a multiple of their median, so that standardising does not
        amplify nearly constant features. None keeps the embedding's scales.
    kernel_per_view : bool, default=False
        Whether the kernel is applied to each view before they are averaged, which takes several times as long.
    max_landmarks : int, default=1000
        With more training clips than this, the kernel is approximated by this many Nystroem components.
    random_state : int, optional
        Seed for the Nystroem components.

    Attributes
    ----------
    embedding_ : transformer
        The fitted embedding.
    mean_, scale_ : ndarray of shape (n_features,)
        Standardisation of the embedding.
    asymmetry_mask_ : ndarray of bool
        Features whose left-right difference is used.
    kernel_ : RBFKernel, Nystroem or None
        The kernel map, if `gamma` is set.
    coef_ : ndarray of shape (n_classes, n_inputs)
        Ridge coefficients.
    intercept_ : ndarray of shape (n_classes,)
        Ridge intercepts.
    """

    def __init__(
        self,
        embedding: Any,
        alpha: float = 0.1,
        gamma: float | None = None,
        mirrored: bool = False,
        use_asymmetry: bool = True,
        std_offset: float | None = 0.0,
        kernel_per_view: bool = False,
        max_landmarks: int = 1000,
        random_state: int | None = None,
    ) -> None:
        self.embedding = embedding
        self.alpha = alpha
        self.gamma = gamma
        self.mirrored = mirrored
        self.use_asymmetry = use_asymmetry
        self.std_offset = std_offset
        self.kernel_per_view = kernel_per_view
        self.max_landmarks = max_landmarks
        self.random_state = random_state

    def _fit(self, X: list[np.ndarray], y: np.ndarray) -> None:
        self._validate_parameters()
        self.embedding_ = clone(self.embedding)
        embeddings = self.embedding_.fit_transform(self._split_views(X))
        self.mean_ = embeddings.mean(axis=0, dtype=float).astype(np.result_type(embeddings, np.float32))
        views = embeddings - self.mean_
        variances = np.einsum("ij,ij->j", views, views) / len(views)
        self.scale_ = _compute_scales(np.sqrt(variances), self.std_offset)
        views /= self.scale_
        total_variance = float((variances / self.scale_**2).sum())

        self.kernel_: Any = None
        if self.gamma is not None and self.kernel_per_view:
            self.kernel_ = Nystroem(
                gamma=self.gamma / views.shape[1],
                n_components=min(len(views), self.max_landmarks),
                random_state=self.random_state,
            )
            views = self.kernel_.fit_transform(views)
            total_variance = views.var(axis=0).sum()
        self.asymmetry_mask_ = np.zeros(views.shape[1], bool)
        if self.mirrored and self.use_asymmetry:
            self.asymmetry_mask_ = _compute_explained_fraction(views[::2] - views[1::2], y) > MIN_EXPLAINED_FRACTION
        inputs = self._merge_views(views)
        if self.gamma is None or self.kernel_per_view:
            self.coef_, self.intercept_ = solve_ridge(inputs, y, self.alpha * (total_variance or 1))
            return
        landmarks = inputs
        if len(inputs) > self.max_landmarks:
            landmarks = resample(inputs, replace=False, n_samples=self.max_landmarks, random_state=self.random_state)
        input_variance = float(np.einsum("ij,ij->i", inputs, inputs).mean())
        self.kernel_ = RBFKernel(landmarks, self.gamma / (input_variance or 1))
        self.coef_, self.intercept_ = solve_kernel_ridge(self.kernel_, inputs, y, self.alpha)

    def _validate_parameters(self) -> None:
        check_positive("alpha", self.alpha)
        check_count("max_landmarks", self.max_landmarks)
        if self.gamma is not None:
            check_positive("gamma", self.gamma)
        if self.std_offset not in (None, 0):
            check_positive("std_offset", self.std_offset)
        if self.mirrored and self.n_features_in_ % 2:
            raise InputError(
                f"mirrored=true requires an even number of channels, one half per view, got {self.n_features_in_}. "
                "Wrap the features in Mirrored."
            )

    def _compute_log_scores(self, X: list[np.ndarray]) -> np.ndarray:
        views = (self.embedding_.transform(self._split_views(X)) - self.mean_) / self.scale_
        if self.kernel_ is None:
            inputs = self._merge_views(views)
        elif self.kernel_per_view:
            inputs = self._merge_views(self.kernel_.transform(views))
        else:
            inputs = self.kernel_.transform(self._merge_views(views))
        return INVERSE_TEMPERATURE * (inputs @ self.coef_.T + self.intercept_)

    def _split_views(self, X: list[np.ndarray]) -> list[np.ndarray]:
        """Return each sequence, or if `mirrored` its original view followed by its mirrored view."""
        if not self.mirrored:
            return X
        half = self.n_features_in_ // 2
        return [view for sequence in X for view in (sequence[:, :half], sequence[:, half:])]

    def _merge_views(self, views: np.ndarray) -> np.ndarray:
        """Return one row per clip: the mean of its two views, then half their difference in `asymmetry_mask_`."""
        if not self.mirrored:
            return views
        original, reflected, mask = views[::2], views[1::2], self.asymmetry_mask_
        inputs = original + reflected
        if mask.any():
            inputs = np.hstack([inputs, original[:, mask] - reflected[:, mask]])
        inputs /= 2
        return inputs


def _compute_scales(stds: np.ndarray, std_offset: float | None) -> np.ndarray:
    if std_offset is None:
        return np.ones_like(stds)
    is_variable = stds > 1e-10 * stds.max()  # rounding error is not amplified
    offset = std_offset * np.median(stds[is_variable]) if is_variable.any() else 0
    return np.where(is_variable | bool(offset), stds + offset, 1).astype(stds.dtype)


def _compute_explained_fraction(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the fraction of each feature's sum of squares that its class means explain."""
    counts = np.bincount(y)
    class_sums = np.eye(len(counts), dtype=X.dtype)[y].T @ X
    return (1 / counts) @ class_sums**2 / (np.einsum("ij,ij->j", X, X) + 1e-9)
