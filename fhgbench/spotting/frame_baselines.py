"""Baseline spotters that score frames from filtered channels. They share the network's decoding and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fhgbench.data.event import AnnotatedRecording
from fhgbench.errors import check_count
from fhgbench.spotting.calibrated_spotter import CalibratedScorer, CalibratedSpotter, FrameScorer
from fhgbench.spotting.calibration import (
    HeldOutScores,
    calibrate_vocabulary,
    flag_present_labels,
    join_other_folds,
    split_segments,
)
from fhgbench.spotting.channels import FPS, N_POSE, ROLL, select_channels
from fhgbench.spotting.decoding import Vocabulary
from fhgbench.spotting.training_data import AnnotatedSegment, compute_event_durations, extract_training_segments

N_FOLDS = 3
BAND_EDGES = (0.01, 0.05, 0.1, 0.2, 0.5)  # standard deviations of Gaussian low-pass filters, in seconds
ENERGY_WINDOWS = (0.15, 0.4)  # the same for the smoothing of a band's energy
DISPLACEMENT_LAGS = (-24, -12, -5, 5, 12, 24)  # frames
SPEED_WINDOW = 0.2  # seconds


class FrameSpotter(CalibratedSpotter):
    """The mean of the scorers of `N_FOLDS` folds, calibrated on their held-out segments."""

    def fit_scorer(self, values: Sequence[np.ndarray], label_mask: np.ndarray, seed: int) -> FrameScorer:
        """Fit a scorer to the channels of some segments and the `label_mask` (n_frames, n_labels) of all frames."""
        raise NotImplementedError

    def fit_calibrated_scorer(self, train: Sequence[AnnotatedRecording], seed: int) -> CalibratedScorer:
        """Fit the scorers of the folds, and calibrate them."""
        vocabulary, segments = Vocabulary.from_recordings(train), extract_training_segments(train)
        vocabulary = replace(vocabulary, tiers=self.assign_tiers(vocabulary))
        folds, scorers, held_out = split_segments(segments, N_FOLDS), [], []
        for index, fold in enumerate(folds):
            fold_train = join_other_folds(folds, index) or fold
            scorer = self._fit_segments(fold_train, vocabulary.labels, seed)
            is_trained = flag_present_labels(fold_train, vocabulary.labels) & (len(folds) > 1)
            held_out += [HeldOutScores(segment, scorer(segment.values), is_trained) for segment in fold]
            scorers.append(scorer)
        vocabulary, _ = calibrate_vocabulary(vocabulary, held_out)

        def compute_scores(values: np.ndarray) -> np.ndarray:
            values = select_channels(values, segments[0].values.shape[1])
            return np.mean([scorer(values) for scorer in scorers], axis=0)

        return CalibratedScorer(compute_scores, vocabulary, held_out if len(folds) > 1 else [])

    def assign_tiers(self, vocabulary: Vocabulary) -> np.ndarray:
        """Return each label's tier."""
        return vocabulary.tiers

    def _fit_segments(self, segments: Sequence[AnnotatedSegment], labels: Sequence[str], seed: int) -> FrameScorer:
        label_mask = np.concatenate([compute_event_durations(segment, labels) for segment in segments]) > 0
        return self.fit_scorer([segment.values for segment in segments], label_mask, seed)


@dataclass(frozen=True)
class VelocityThreshold(FrameSpotter):
    """For each label, the smoothed speed of the channel whose rank correlates best with the label."""

    def fit_scorer(self, values: Sequence[np.ndarray], label_mask: np.ndarray, seed: int) -> FrameScorer:
        """Select each label's channel. The score is 0.5 at the median speed in the label's events."""
        speeds = np.concatenate(list(map(_compute_speeds, values)))
        ranks = speeds.argsort(axis=0, kind="stable").argsort(axis=0) / len(speeds) - 0.5
        channels = (label_mask.T @ (ranks * (np.ptp(speeds, axis=0) > 0))).argmax(axis=1)
        median_speeds = [
            np.median(speeds[mask, channel]) + 1e-9 if mask.any() else np.inf
            for mask, channel in zip(label_mask.T, channels, strict=True)
        ]

        def compute_scores(segment_values: np.ndarray) -> np.ndarray:
            ratios = (_compute_speeds(segment_values)[:, channels] / median_speeds) ** 2
            return ratios / (1 + ratios)

        return compute_scores

    def assign_tiers(self, vocabulary: Vocabulary) -> np.ndarray:
        """Give each label its own tier, because the speeds of different channels are not comparable."""
        return np.arange(len(vocabulary.labels))


@dataclass(frozen=True, kw_only=True)
class BandPassBoosting(FrameSpotter):
    """Gradient boosting on each frame's band-pass energies and displacements.

    Parameters
    ----------
    n_iterations : int, default=60
        The number of trees per class.
    max_frames : int, default=30000
        The maximum number of training frames, which are sampled uniformly.
    """

    n_iterations: int = 60
    max_frames: int = 30000

    def __post_init__(self) -> None:
        check_count("n_iterations", self.n_iterations)
        check_count("max_frames", self.max_frames, minimum=2)

    def fit_scorer(self, values: Sequence[np.ndarray], label_mask: np.ndarray, seed: int) -> FrameScorer:
        """Fit one classifier, in which each set of simultaneous labels is a class."""
        from sklearn.ensemble import HistGradientBoostingClassifier  # slow to import

        frames = np.random.default_rng(seed).permutation(len(label_mask))[: self.max_frames]
        label_sets, y = np.unique(label_mask[frames], axis=0, return_inverse=True)
        if len(label_sets) == 1:
            return lambda segment_values: np.repeat(label_sets.astype(float), len(segment_values), axis=0)
        classifier = HistGradientBoostingClassifier(
            max_iter=self.n_iterations, max_leaf_nodes=15, l2_regularization=10, early_stopping=False, random_state=seed
        )
        classifier.fit(np.concatenate(list(map(_compute_band_features, values)))[frames], y)
        return lambda segment_values: classifier.predict_proba(_compute_band_features(segment_values)) @ label_sets


def _smooth_values(values: np.ndarray, seconds: float) -> np.ndarray:
    return gaussian_filter1d(values, seconds * FPS, axis=0, mode="nearest")


def _compute_speeds(values: np.ndarray) -> np.ndarray:
    return _smooth_values(np.abs(np.diff(values, axis=0, prepend=values[:1])), SPEED_WINDOW)


def _compute_band_features(values: np.ndarray) -> np.ndarray:
    """Return the pose's band energies and displacements, and the smoothed angles and expression, for each frame."""
    pose, frames = values[:, :N_POSE], np.arange(len(values))
    bands = np.diff([_smooth_values(pose, seconds) for seconds in BAND_EDGES], axis=0)
    energies = [_smooth_values(band**2, seconds) for band in bands for seconds in ENERGY_WINDOWS]
    displacements = [pose[np.clip(frames + lag, 0, len(pose) - 1)] - pose for lag in DISPLACEMENT_LAGS]
    return np.hstack([*energies, *displacements, _smooth_values(values[:, ROLL:], SPEED_WINDOW)])
