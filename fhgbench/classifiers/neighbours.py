"""Subspace classifiers (section 6.2): time normalisation, a projection, then MNN, NN or LDA."""

from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import pairwise_distances
from sklearn.pipeline import make_pipeline

from fhgbench.classifiers.base import SequenceClassifier
from fhgbench.classifiers.steps import ChannelScaler
from fhgbench.errors import make_unknown_choice_error
from fhgbench.features.timing import get_frame_count, normalise_time

METRICS = ("cosine", "spearman", "euclidean", "manhattan")
RULES = ("mnn", "nn")
# A class that is further by one standard deviation of the training distances is e² times less similar.
INVERSE_TEMPERATURE = 2.0
MAX_STD_SAMPLES = 500  # training clips used to estimate that standard deviation


def compute_distances(a: np.ndarray, b: np.ndarray, metric: str) -> np.ndarray:
    """Return pairwise distances of shape (len(a), len(b)); "spearman" is 1 minus the rank correlation."""
    if metric == "spearman":
        a, b = (rankdata(vectors, axis=1) - (vectors.shape[1] + 1) / 2 for vectors in (a, b))
        metric = "cosine"
    return pairwise_distances(a, b, metric=metric)


def compute_class_distance(distances: np.ndarray, rule: str) -> np.ndarray:
    """Reduce distances (n_clips, n_class_samples) to their minimum, plus their median for "mnn" (Figure 6.7)."""
    min_distances = distances.min(axis=1)
    return min_distances + np.median(distances, axis=1) if rule == "mnn" else min_distances


class SubspaceClassifier(SequenceClassifier):
    """Nearest-neighbour classifier in a subspace (section 6.2.1).

    Parameters
    ----------
    subspace : transformer
        Unfitted projection from (n_clips, n_frames, n_channels) to (n_clips, n_components).
    metric : {"cosine", "spearman", "euclidean", "manhattan"}, default="cosine"
        Distance in the subspace.
    rule : {"mnn", "nn"}, default="mnn"
        Distance to a class: the minimum over its clips ("nn"), or the minimum plus the median ("mnn").
    n_frames : int, default=60
        Length to which every clip is resampled.
    standardise : bool, default=True
        Whether to scale each channel to zero mean and unit variance.
    per_class : bool, default=False
        Whether to fit a separate subspace on the clips of each class.

    Attributes
    ----------
    scaler_ : ChannelScaler or None
        Standardisation of the channels.
    n_frames_ : int
        Resampled length: `n_frames`, or 1 if every clip has one row.
    subspaces_ : list of transformer
        The fitted subspace, or one per class.
    class_samples_ : list of ndarray of shape (n_class_samples, n_components)
        Projected training clips of each class.
    n_components_ : int
        Dimension of the first subspace.
    distance_std_ : float
        Standard deviation of the distances between training clips.
    """

    def __init__(
        self,
        subspace: Any,
        metric: str = "cosine",
        rule: str = "mnn",
        n_frames: int = 60,
        standardise: bool = True,
        per_class: bool = False,
    ) -> None:
        self.subspace = subspace
        self.metric = metric
        self.rule = rule
        self.n_frames = n_frames
        self.standardise = standardise
        self.per_class = per_class

    def _fit(self, X: list[np.ndarray], y: np.ndarray) -> None:
        if self.metric not in METRICS:
            raise make_unknown_choice_error("metric", self.metric, METRICS)
        if self.rule not in RULES:
            raise make_unknown_choice_error("rule", self.rule, RULES)
        self.scaler_ = ChannelScaler().fit(X) if self.standardise else None
        self.n_frames_ = get_frame_count(X, self.n_frames)
        matrices = self._preprocess_sequences(X)
        training_sets = [matrices]
        if self.per_class:
            training_sets = [matrices[y == index] for index in range(len(self.classes_))]
        self.subspaces_ = [clone(self.subspace).fit(training_set) for training_set in training_sets]
        projected = self._project_matrices(matrices)
        self.class_samples_ = [vectors[y == index] for index, vectors in enumerate(projected)]
        self.n_components_ = projected[0].shape[1]
        subsample = projected[0][:: 1 + len(X) // MAX_STD_SAMPLES]
        self.distance_std_ = compute_distances(subsample, subsample, self.metric).std() or 1.0

    def _compute_log_scores(self, X: list[np.ndarray]) -> np.ndarray:
        pairs = zip(self._project_matrices(self._preprocess_sequences(X)), self.class_samples_, strict=True)
        class_distances = [
            compute_class_distance(compute_distances(vectors, class_samples, self.metric), self.rule)
            for vectors, class_samples in pairs
        ]
        return -INVERSE_TEMPERATURE * np.column_stack(class_distances) / self.distance_std_

    def _preprocess_sequences(self, X: list[np.ndarray]) -> np.ndarray:
        return normalise_time(self.scaler_.transform(X) if self.scaler_ else X, self.n_frames_)

    def _project_matrices(self, matrices: np.ndarray) -> list[np.ndarray]:
        """Return the projection of `matrices` into the subspace of each class."""
        projected = [subspace.transform(matrices) for subspace in self.subspaces_]
        return projected if self.per_class else projected * len(self.classes_)


class SubspaceLDA(SequenceClassifier):
    """Linear discriminant analysis in a subspace (Table 6.2).

    Parameters
    ----------
    subspace : transformer
        Unfitted projection from (n_clips, n_frames, n_channels) to (n_clips, n_components).
    shrinkage : float, default=0.5
        Covariance shrinkage from 0 to 1, needed because there are nearly as many components as clips.
    n_frames : int, default=60
        Length to which every clip is resampled.
    standardise : bool, default=True
        Whether to scale each channel to zero mean and unit variance.

    Attributes
    ----------
    scaler_ : ChannelScaler or None
        Standardisation of the channels.
    n_frames_ : int
        Resampled length: `n_frames`, or 1 if every clip has one row.
    model_ : Pipeline
        The fitted subspace and discriminant.
    """

    def __init__(self, subspace: Any, shrinkage: float = 0.5, n_frames: int = 60, standardise: bool = True) -> None:
        self.subspace = subspace
        self.shrinkage = shrinkage
        self.n_frames = n_frames
        self.standardise = standardise

    def _fit(self, X: list[np.ndarray], y: np.ndarray) -> None:
        self.scaler_ = ChannelScaler().fit(X) if self.standardise else None
        self.n_frames_ = get_frame_count(X, self.n_frames)
        lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=self.shrinkage)
        self.model_ = make_pipeline(clone(self.subspace), lda).fit(self._preprocess_sequences(X), y)

    def _compute_log_scores(self, X: list[np.ndarray]) -> np.ndarray:
        return self.model_.predict_log_proba(self._preprocess_sequences(X))

    def _preprocess_sequences(self, X: list[np.ndarray]) -> np.ndarray:
        return normalise_time(self.scaler_.transform(X) if self.scaler_ else X, self.n_frames_)
