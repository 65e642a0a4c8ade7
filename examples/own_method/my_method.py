"""A custom classifier and a custom feature extractor. See docs/your-own-method.md."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier

from fhgbench import TrackFeatures


class RangeForest(ClassifierMixin, BaseEstimator):
    """Extra trees on each channel's mean and range. X is a list of (n_frames, n_channels) arrays."""

    def __init__(self, n_trees=100, random_state=None):
        self.n_trees = n_trees
        self.random_state = random_state

    def fit(self, X, y):
        """Fit the forest to the clips X and their labels y."""
        forest = ExtraTreesClassifier(self.n_trees, random_state=self.random_state)
        self.forest_ = forest.fit(self._summarise_clips(X), y)
        self.classes_ = self.forest_.classes_
        return self

    def predict_proba(self, X):
        """Return the class probabilities, in the order of `classes_`."""
        return self.forest_.predict_proba(self._summarise_clips(X))

    def predict(self, X):
        """Return the label of each clip."""
        return self.forest_.predict(self._summarise_clips(X))

    def _summarise_clips(self, X):
        return [np.r_[clip.mean(axis=0), np.ptp(clip, axis=0)] for clip in X]


class HeadSpeed(TrackFeatures):
    """The head's angular velocity in radians per second, from OpenFace's pose columns."""

    def compute(self, track):
        """Return the velocity about each axis, of shape (n_frames, 3)."""
        angles = track.arrays["pose_R*"]
        return np.diff(angles, axis=0, prepend=angles[:1]) * self.rate
