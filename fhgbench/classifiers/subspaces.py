"""Projections of gesture matrices (n_clips, n_frames, n_channels) to low-dimensional vectors (section 6.2).

Each has the requested number of components, or fewer if the training data does not support that many.
"""

import warnings
from typing import Self

import numpy as np
from scipy.fft import dctn
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import NMF, FastICA
from sklearn.exceptions import ConvergenceWarning

from fhgbench.errors import check_count
from fhgbench.imaging.dct import get_zigzag_indices


def _flatten_matrices(X: np.ndarray) -> np.ndarray:
    return X.reshape(len(X), -1)


class WholeSpace(TransformerMixin, BaseEstimator):
    """Flatten and centre without projection, for low-dimensional features such as the prism's global coefficients.

    Parameters
    ----------
    centre : bool, default=True
        Whether to subtract the training mean; the thesis does not.

    Attributes
    ----------
    mean_ : ndarray of shape (n_frames * n_channels,)
        Mean of the flattened training matrices.
    """

    def __init__(self, centre: bool = True) -> None:
        self.centre = centre

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        """Compute the mean of the matrices `X`; `y` is ignored."""
        self.mean_ = _flatten_matrices(X).mean(axis=0)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the flattened matrices, with shape (n_clips, n_frames * n_channels)."""
        return _flatten_matrices(X) - self.centre * self.mean_


class DCTSubspace(TransformerMixin, BaseEstimator):
    """The lowest-frequency coefficients of the 2D DCT, in zigzag order.

    Parameters
    ----------
    per_channel : int, default=7
        Number of coefficients divided by the number of channels.

    Attributes
    ----------
    coefficient_indices_ : ndarray of shape (2, n_components)
        Row and column of each selected coefficient.
    """

    def __init__(self, per_channel: int = 7) -> None:
        self.per_channel = per_channel

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        """Select the coefficients for the shape of the matrices `X`; `y` is ignored."""
        check_count("per_channel", self.per_channel)
        self.coefficient_indices_ = get_zigzag_indices(*X.shape[1:])[: self.per_channel * X.shape[2]].T
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the selected coefficients, with shape (n_clips, n_components)."""
        return dctn(X, axes=(1, 2), norm="ortho")[:, *self.coefficient_indices_]


class ICASubspace(TransformerMixin, BaseEstimator):
    """The independent sources F = M⁺ q of Equation 6.1.

    Parameters
    ----------
    n_components : int, default=25
        Maximum number of sources; limited by the rank of the training data.
    random_state : int, optional
        Seed for FastICA.
    centre : bool, default=True
        Whether to subtract the training mean from q before the projection; the thesis does not.

    Attributes
    ----------
    mean_ : ndarray of shape (n_frames * n_channels,)
        Mean of the flattened training matrices.
    unmixing_ : ndarray of shape (n_frames * n_channels, n_components)
        Whitening followed by the ICA rotation.
    """

    def __init__(self, n_components: int = 25, random_state: int | None = None, centre: bool = True) -> None:
        self.n_components = n_components
        self.random_state = random_state
        self.centre = centre

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        """Fit the unmixing matrix on the matrices `X`; `y` is ignored."""
        check_count("n_components", self.n_components)
        rows = _flatten_matrices(X)
        self.mean_ = rows.mean(axis=0)
        # Whiten here, because FastICA would divide by the zero variances of a small training set.
        _, singular_values, principal_axes = np.linalg.svd(rows - self.mean_, full_matrices=False)
        selected_indices = np.flatnonzero(singular_values[: self.n_components] > 1e-8 * singular_values[0])
        whitening = principal_axes[selected_indices].T / singular_values[selected_indices] * np.sqrt(len(rows))
        if not len(selected_indices):
            self.unmixing_ = np.zeros((rows.shape[1], 1))
            return self
        # An unconverged solution is still a rotation, to which cosine and Euclidean distances are invariant.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            ica = FastICA(whiten=False, random_state=self.random_state).fit((rows - self.mean_) @ whitening)
        self.unmixing_ = whitening @ ica.components_.T
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the sources, with shape (n_clips, n_components)."""
        return (_flatten_matrices(X) - self.centre * self.mean_) @ self.unmixing_


class NMFSubspace(TransformerMixin, BaseEstimator):
    """The activations h = W⁺ q of Equation 6.2.

    Parameters
    ----------
    per_channel : int, default=8
        Number of columns of W divided by the number of channels.
    n_components : int, optional
        Number of columns of W; overrides `per_channel`.
    n_iter : int, default=100
        Number of multiplicative updates.
    random_state : int, optional
        Seed for the initial factors.
    centre : bool, default=True
        Whether to subtract the training mean of the activations; the thesis does not.
    shift_per_clip : bool, default=False
        Whether to subtract each matrix's own minimum, as in section 5.2.1, instead of the training set's.
    normalise_basis : bool, default=True
        Whether to scale the columns of W to unit norm; the thesis does not.

    Attributes
    ----------
    mean_ : ndarray of shape (n_frames * n_channels,)
        Mean of the flattened training matrices.
    minimum_ : float
        Their minimum, which is subtracted to make them non-negative.
    pseudo_inverse_ : ndarray of shape (n_frames * n_channels, n_components)
        Transposed pseudo-inverse of W.
    """

    def __init__(
        self,
        per_channel: int = 8,
        n_components: int | None = None,
        n_iter: int = 100,
        random_state: int | None = None,
        centre: bool = True,
        shift_per_clip: bool = False,
        normalise_basis: bool = True,
    ) -> None:
        self.per_channel = per_channel
        self.n_components = n_components
        self.n_iter = n_iter
        self.random_state = random_state
        self.centre = centre
        self.shift_per_clip = shift_per_clip
        self.normalise_basis = normalise_basis

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        """Fit the basis W on the matrices `X`; `y` is ignored."""
        check_count("per_channel", self.per_channel)
        check_count("n_iter", self.n_iter)
        n_components = self.per_channel * X.shape[2] if self.n_components is None else self.n_components
        check_count("n_components", n_components)
        rows = self._make_rows(X)
        self.minimum_ = rows.min()
        shifted = (rows - self.minimum_).astype(np.float32) + np.float32(1e-9)
        nmf = NMF(
            min(n_components, rows.shape[1]), init="random", solver="mu", max_iter=self.n_iter, tol=0,
            random_state=self.random_state,
        )  # fmt: skip
        basis = nmf.fit(shifted).components_.astype(float)
        if self.normalise_basis:
            basis /= np.linalg.norm(basis, axis=1, keepdims=True)
        self.pseudo_inverse_ = basis.T @ np.linalg.pinv(basis @ basis.T, hermitian=True)
        self.mean_ = rows.mean(axis=0)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the activations, with shape (n_clips, n_components)."""
        return (self._make_rows(X) - (self.mean_ if self.centre else self.minimum_)) @ self.pseudo_inverse_

    def _make_rows(self, X: np.ndarray) -> np.ndarray:
        rows = _flatten_matrices(X)
        return rows - rows.min(axis=1, keepdims=True) if self.shift_per_clip else rows
