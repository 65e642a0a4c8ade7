"""Pipeline steps that preprocess sequences, or convert them to the feature matrix of a standard estimator."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler

from fhgbench.classifiers.base import Sequences, check_sequences
from fhgbench.features.timing import normalise_time


class Step(TransformerMixin, BaseEstimator):
    """Base class of transformers over sequences, stateless by default.

    Attributes
    ----------
    n_features_in_ : int
        Number of channels in the training sequences.
    """

    def fit(self, X: Sequences, y: object = None) -> Self:
        """Validate the sequences `X` and store their number of channels; `y` is ignored."""
        self.n_features_in_ = check_sequences(X)[0].shape[1]
        return self


class ChannelScaler(Step):
    """Standardise each channel to zero mean and unit variance over the training frames.

    Attributes
    ----------
    mean_ : ndarray of shape (n_channels,)
        Mean of each channel.
    scale_ : ndarray of shape (n_channels,)
        Standard deviation of each channel, or 1 for a constant channel.
    """

    def fit(self, X: Sequences, y: object = None) -> Self:
        """Compute the statistics of each channel of the sequences `X`; `y` is ignored."""
        scaler = StandardScaler().fit(np.concatenate(X))
        self.mean_ = scaler.mean_
        # Do not amplify a channel whose only variation is rounding error.
        self.scale_ = np.where(scaler.scale_ > 1e-10 * scaler.scale_.max(), scaler.scale_, 1)
        return self

    def transform(self, X: Sequences) -> list[np.ndarray]:
        """Return the standardised sequences."""
        return [(sequence - self.mean_) / self.scale_ for sequence in X]


class Flatten(Step):
    """Resample each sequence to a fixed length and flatten it to one row.

    Parameters
    ----------
    n_frames : int, default=60
        Length to which every clip is resampled.
    """

    def __init__(self, n_frames: int = 60) -> None:
        self.n_frames = n_frames

    def transform(self, X: Sequences) -> np.ndarray:
        """Return the flattened sequences, with shape (n_clips, n_frames * n_channels)."""
        return normalise_time(X, self.n_frames).reshape(len(X), -1)


class Pool(Step):
    """Pool each channel to its mean, its log standard deviation and its mean change since the first frame.

    Attributes
    ----------
    std_offset_ : float
        Added to the standard deviations before the logarithm: a tenth of their training mean.
    """

    def fit(self, X: Sequences, y: object = None) -> Self:
        """Compute `std_offset_` from the sequences `X`; `y` is ignored."""
        self.std_offset_ = 0.1 * np.mean([sequence.std(axis=0) for sequence in X]) or 1.0
        return super().fit(X)

    def transform(self, X: Sequences) -> np.ndarray:
        """Return the pooled statistics, with shape (n_clips, 3 * n_channels)."""
        statistics = [(sequence.mean(axis=0), sequence.std(axis=0), sequence[0]) for sequence in X]
        means, stds, first_frames = np.stack(statistics, axis=1)
        return np.hstack([means, np.log(stds + self.std_offset_), means - first_frames])


class Summary(Step):
    """Summarise each sequence in one row.

    The row has each channel's mean, standard deviation, minimum, quartiles, maximum and mean absolute change per
    frame, then the logarithm of the number of frames.
    """

    def transform(self, X: Sequences) -> np.ndarray:
        """Return the summary statistics, with shape (n_clips, 8 * n_channels + 1)."""
        return np.stack([self._summarise_sequence(sequence) for sequence in X])

    @staticmethod
    def _summarise_sequence(sequence: np.ndarray) -> np.ndarray:
        quantiles = np.quantile(sequence, [0, 0.25, 0.5, 0.75, 1], axis=0)
        speed = np.abs(np.diff(sequence, axis=0, prepend=sequence[:1])).mean(axis=0)
        return np.r_[sequence.mean(axis=0), sequence.std(axis=0), *quantiles, speed, np.log(len(sequence))]
