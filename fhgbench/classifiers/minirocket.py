"""The MiniRocket classifier (Dempster et al., 2021): the reference baseline."""

from typing import Self

import numpy as np
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import resample

from fhgbench.classifiers.base import SequenceClassifier, Sequences, expand_binary_margins
from fhgbench.classifiers.ridge import INVERSE_TEMPERATURE
from fhgbench.classifiers.steps import ChannelScaler, Step
from fhgbench.errors import check_count
from fhgbench.features.convolutions import KERNEL_LENGTH
from fhgbench.features.timing import get_frame_count, to_aeon_collection

RIDGE_PENALTIES = np.logspace(-3, 3, 10)
MAX_SEARCH_CLIPS = 500  # on which the penalty is selected; the time of that search is cubic in their number


class RocketEmbedding(Step):
    """The MiniRocket transform, on standardised and resampled channels.

    Parameters
    ----------
    n_kernels : int, default=10000
        Number of convolution kernels.
    n_frames : int, default=60
        Length to which every clip is resampled; at least 9.
    random_state : int, optional
        Seed for the kernels' channels and biases.

    Attributes
    ----------
    scaler_ : ChannelScaler
        Standardisation of the channels.
    rocket_ : MiniRocketTransform
        The fitted transform.
    """

    def __init__(self, n_kernels: int = 10_000, n_frames: int = 60, random_state: int | None = None) -> None:
        self.n_kernels = n_kernels
        self.n_frames = n_frames
        self.random_state = random_state

    def fit(self, X: Sequences, y: object = None) -> Self:
        """Fit the scaler and the kernels on the sequences `X`; `y` is ignored."""
        from fhgbench.classifiers.rocket_transform import MiniRocketTransform  # cached fits need not import Numba

        check_count("n_kernels", self.n_kernels)
        check_count("n_frames", self.n_frames, minimum=KERNEL_LENGTH)
        self.scaler_ = ChannelScaler().fit(X)
        self.rocket_ = MiniRocketTransform(self.n_kernels, self.random_state).fit(self._preprocess_sequences(X))
        return self

    def transform(self, X: Sequences) -> np.ndarray:
        """Return the embedding of each sequence, with shape (n_clips, n_features)."""
        return self.rocket_.transform(self._preprocess_sequences(X))

    def _preprocess_sequences(self, X: Sequences) -> np.ndarray:
        return to_aeon_collection(self.scaler_.transform(X), self.n_frames)


class MiniRocketClassifier(SequenceClassifier):
    """MiniRocket with aeon's default parameters, on standardised and resampled channels.

    Parameters
    ----------
    n_kernels : int, default=10000
        Number of convolution kernels.
    n_frames : int, default=60
        Length to which every clip is resampled; at least 9.
    random_state : int, optional
        Seed for the kernels' channels and biases.

    Attributes
    ----------
    n_frames_ : int
        Resampled length: `n_frames`, or 9 if every clip has one row.
    pipeline_ : Pipeline
        The fitted transform and the scaling of its features.
    ridge_ : RidgeClassifier or RidgeClassifierCV
        The fitted ridge classifier.
    """

    def __init__(self, n_kernels: int = 10_000, n_frames: int = 60, random_state: int | None = None) -> None:
        self.n_kernels = n_kernels
        self.n_frames = n_frames
        self.random_state = random_state

    def _fit(self, X: list[np.ndarray], y: np.ndarray) -> None:
        self.n_frames_ = get_frame_count(X, self.n_frames, minimum=KERNEL_LENGTH)
        embedding = RocketEmbedding(self.n_kernels, self.n_frames_, self.random_state)
        self.pipeline_ = make_pipeline(embedding, StandardScaler(with_mean=False, copy=False))
        self.ridge_ = self._fit_ridge(self.pipeline_.fit_transform(X), y)

    def _fit_ridge(self, features: np.ndarray, y: np.ndarray) -> RidgeClassifier | RidgeClassifierCV:
        search = RidgeClassifierCV(RIDGE_PENALTIES)
        if len(y) <= MAX_SEARCH_CLIPS:
            return search.fit(features, y)
        sample = resample(features, y, replace=False, n_samples=MAX_SEARCH_CLIPS, random_state=self.random_state)
        return RidgeClassifier(search.fit(*sample).alpha_, copy_X=False).fit(features, y)

    def _compute_log_scores(self, X: list[np.ndarray]) -> np.ndarray:
        return INVERSE_TEMPERATURE * expand_binary_margins(self.ridge_.decision_function(self.pipeline_.transform(X)))
