"""Frame-wise classification from a spotter's scores, for the frame-level metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fhgbench.data.event import Event
from fhgbench.spotting.calibration import HeldOutScores
from fhgbench.spotting.channels import FPS
from fhgbench.spotting.decoding import Vocabulary
from fhgbench.spotting.training_data import compute_event_durations

SMOOTHING = 0.1  # the standard deviation of the Gaussian filter on the frame scores, in seconds
THRESHOLD_CHOICES = (0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.65, 0.3, 0.7, 0.25, 0.2)  # the first wins a tie
WEIGHT_CHOICES = (1.0, 0.7, 1.4, 0.5, 2.0, 0.35, 2.8)
FRAME_STEP = 3  # between the held-out frames that are used


@dataclass(frozen=True, eq=False)
class FrameClassifier:
    """The decision between "no event" and the mutually exclusive classes of one tier.

    Attributes
    ----------
    labels : sequence of str
        One label of each class, which represents it in the output.
    membership : ndarray of shape (n_labels, n_classes)
        Whether each label of the vocabulary is in each class. The score of a class is the sum over its labels.
    threshold : float
        The minimum sum of the class scores in a frame with an event.
    weights : ndarray of shape (n_classes,)
        Such a frame gets the class with the highest weighted score.
    """

    labels: Sequence[str]
    membership: np.ndarray
    threshold: float
    weights: np.ndarray

    @classmethod
    def from_held_out(
        cls, vocabulary: Vocabulary, classes: Sequence[Sequence[str]], held_out: Sequence[HeldOutScores]
    ) -> Self:
        """Select the threshold for the best two-class macro-F1, and then the weights for the best macro-F1."""
        membership = np.transpose([np.isin(vocabulary.labels, labels) for labels in classes])
        labels, weights = [labels[0] for labels in classes], np.ones(len(classes))
        if not held_out:
            return cls(labels, membership, THRESHOLD_CHOICES[0], weights)
        scores = np.concatenate([_compute_class_scores(item.scores, membership)[::FRAME_STEP] for item in held_out])
        durations = [compute_event_durations(item.segment, vocabulary.labels)[::FRAME_STEP] for item in held_out]
        y_true = _select_classes((np.concatenate(durations) > 0) @ membership, 0.5, weights)
        is_event, totals = y_true > 0, scores.sum(axis=1)
        threshold = max(THRESHOLD_CHOICES, key=lambda choice: _compute_macro_f1(is_event, totals >= choice))
        for index in range(len(classes)):
            choices = [np.r_[weights[:index], choice, weights[index + 1 :]] for choice in WEIGHT_CHOICES]
            weights = max(choices, key=lambda row: _compute_macro_f1(y_true, _select_classes(scores, threshold, row)))
        return cls(labels, membership, threshold, weights)

    def find_runs(self, scores: np.ndarray, start: float) -> list[Event]:
        """Return an event per run of frames of one class, for scores (n_frames, n_labels) from `start` seconds."""
        y_pred = _select_classes(_compute_class_scores(scores, self.membership), self.threshold, self.weights)
        return [
            Event(self.labels[y_pred[first] - 1], start + first / FPS, start + stop / FPS)
            for first, stop in pairwise([0, *(np.flatnonzero(np.diff(y_pred)) + 1).tolist(), len(y_pred)])
            if y_pred[first]
        ]


def fit_frame_classifiers(
    vocabulary: Vocabulary, frame_classes: Sequence[Sequence[str]], held_out: Sequence[HeldOutScores]
) -> list[FrameClassifier]:
    """Fit one classifier per tier. Each of `frame_classes` is a group of labels, in the tier of the first."""
    classes_by_tier: dict[int, list[list[str]]] = {}
    for group in frame_classes:
        if labels := [label for label in group if label in vocabulary.labels]:
            classes_by_tier.setdefault(vocabulary.tiers[vocabulary.labels.index(labels[0])], []).append(labels)
    return [FrameClassifier.from_held_out(vocabulary, classes, held_out) for classes in classes_by_tier.values()]


def _compute_class_scores(scores: np.ndarray, membership: np.ndarray) -> np.ndarray:
    return gaussian_filter1d(scores @ membership, SMOOTHING * FPS, axis=0, mode="nearest")


def _select_classes(scores: np.ndarray, threshold: float, weights: np.ndarray) -> np.ndarray:
    """Return 0 for each frame without an event, and otherwise 1 + the index of its class."""
    return np.where(scores.sum(axis=1) >= threshold, (scores * weights).argmax(axis=1) + 1, 0)


def _compute_macro_f1(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    totals = np.bincount(np.r_[y_true, y_pred])
    hits = np.bincount(y_true[y_true == y_pred], minlength=len(totals))
    return float(np.mean(2 * hits / np.maximum(totals, 1)))
