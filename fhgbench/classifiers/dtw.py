"""Nearest neighbour under dynamic time warping, the standard baseline for time series."""

import numpy as np

from fhgbench.classifiers.base import SequenceClassifier
from fhgbench.classifiers.steps import ChannelScaler
from fhgbench.errors import InputError
from fhgbench.features.timing import get_frame_count, to_aeon_collection

INVERSE_TEMPERATURE = 4.0  # of the softmax; a class at twice the distance is 2⁴ times less similar


class DTWClassifier(SequenceClassifier):
    """Nearest-neighbour classifier with aeon's multivariate DTW distance on standardised channels.

    Parameters
    ----------
    window : float, default=0.2
        Width of the warping band as a fraction of the sequence length, from 0 to 1.
    n_frames : int, default=60
        Length to which every clip is resampled.

    Attributes
    ----------
    scaler_ : ChannelScaler
        Standardisation of the channels.
    n_frames_ : int
        Resampled length: `n_frames`, or 2 if every clip has one row.
    X_train_ : ndarray of shape (n_clips, n_channels, n_frames_)
        Standardised and resampled training clips.
    y_train_ : ndarray of shape (n_clips,)
        Their indices into ``classes_``.
    """

    def __init__(self, window: float = 0.2, n_frames: int = 60) -> None:
        self.window = window
        self.n_frames = n_frames

    def _fit(self, X: list[np.ndarray], y: np.ndarray) -> None:
        if not isinstance(self.window, int | float) or not 0 <= self.window <= 1:
            raise InputError(f"window must be between 0 and 1, got {self.window!r}. Pass a fraction of n_frames.")
        self.scaler_ = ChannelScaler().fit(X)
        self.n_frames_ = get_frame_count(X, self.n_frames, minimum=2)
        self.X_train_, self.y_train_ = self._preprocess_sequences(X), y

    def _compute_log_scores(self, X: list[np.ndarray]) -> np.ndarray:
        from aeon.distances import dtw_pairwise_distance  # slow to import, and a cached run scores nothing

        distances = dtw_pairwise_distance(self._preprocess_sequences(X), self.X_train_, window=float(self.window))
        class_distances = np.column_stack(
            [distances[:, self.y_train_ == index].min(axis=1) for index in range(len(self.classes_))]
        )
        return -INVERSE_TEMPERATURE * np.log(class_distances + 1e-12)

    def _preprocess_sequences(self, X: list[np.ndarray]) -> np.ndarray:
        return to_aeon_collection(self.scaler_.transform(X), self.n_frames_)
