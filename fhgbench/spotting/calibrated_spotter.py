"""The base of the spotters that score frames, and calibrate their decisions on held-out training data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fhgbench.data.event import AnnotatedRecording, Event
from fhgbench.data.track import Track
from fhgbench.spotting.calibration import HeldOutScores
from fhgbench.spotting.channels import extract_segments
from fhgbench.spotting.decoding import Vocabulary
from fhgbench.spotting.frame_decisions import fit_frame_classifiers

FrameScorer = Callable[[np.ndarray], np.ndarray]  # from (n_frames, n_channels) to (n_frames, n_labels)


@dataclass(frozen=True, eq=False)
class CalibratedScorer:
    """A trained scorer, its calibrated `vocabulary`, and the `held_out` scores of its training data."""

    compute_scores: FrameScorer
    vocabulary: Vocabulary
    held_out: Sequence[HeldOutScores]


class CalibratedSpotter:
    """A spotter with a threshold for each label, and with frame-wise decisions."""

    def fit_calibrated_scorer(self, train: Sequence[AnnotatedRecording], seed: int) -> CalibratedScorer:
        """Train and calibrate on some recordings."""
        raise NotImplementedError

    def spot(self, train: Sequence[AnnotatedRecording], tracks: Sequence[Track], seed: int) -> list[list[Event]]:
        """Train on some recordings, and return the events of any score in each track."""
        return self.spot_with_calibration(train, tracks, seed, [])[0]

    def spot_with_calibration(
        self,
        train: Sequence[AnnotatedRecording],
        tracks: Sequence[Track],
        seed: int,
        frame_classes: Sequence[Sequence[str]],
    ) -> tuple[list[list[Event]], Mapping[str, float], list[list[Event]]]:
        """Return the result of `spot`, each label's threshold, and each track's runs of frames of one class.

        Each of `frame_classes` is a group of labels, and a run has one of the labels of its class.
        """
        scorer = self.fit_calibrated_scorer(train, seed)
        classifiers = fit_frame_classifiers(scorer.vocabulary, frame_classes, scorer.held_out)
        candidates: list[list[Event]] = [[] for _ in tracks]
        frame_runs: list[list[Event]] = [[] for _ in tracks]
        for index, track in enumerate(tracks):
            for segment in extract_segments(track):
                scores = scorer.compute_scores(segment.values)
                candidates[index] += scorer.vocabulary.decode_segment(scores, segment)
                for classifier in classifiers:
                    frame_runs[index] += classifier.find_runs(scores, segment.start)
        return candidates, scorer.vocabulary.thresholds, frame_runs
