"""A fitted recogniser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fhgbench.classifiers.base import compute_class_scores
from fhgbench.classifiers.fusion import FusionFunction
from fhgbench.data.clip import Clip
from fhgbench.data.extraction import Extractor, apply_extractor
from fhgbench.data.scores import find_best_class
from fhgbench.errors import InputError
from fhgbench.tracking.face_loop import Tracker


@dataclass(frozen=True)
class Recogniser:
    """An ensemble fitted on a whole corpus. Each clip is scored independently.

    Attributes
    ----------
    classes : sequence of str
        The labels, in the order of the score columns.
    members : sequence of (extractor, estimator)
        Each member's feature extractor and fitted classifier.
    fusion_function : callable
        The fitted fusion of the members' scores.
    tracker : tracker or None
        The tracker for videos.
    reader_options : mapping
        The training corpus's ``fps``, ``width``, ``height`` and ``point_map``, which are defaults for new files.
    seed : int
        The seed of users' extractors and trackers.
    """

    classes: Sequence[str]
    members: Sequence[tuple[Extractor, Any]]
    fusion_function: FusionFunction
    tracker: Tracker | None = None
    reader_options: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0

    def predict_proba(self, clips: Sequence[Clip]) -> np.ndarray:
        """Return scores of shape (n_clips, n_classes), which are NaN for a clip without a face."""
        return self.score_features([self.extract_features(clip) for clip in clips])

    def predict(self, clips: Sequence[Clip]) -> list[str | None]:
        """Return each clip's label, or None for a clip without a face."""
        return self.get_labels(self.predict_proba(clips))

    def get_labels(self, values: np.ndarray) -> list[str | None]:
        """Return the best label of each row of scores, or None for a row of NaN."""
        return [self.classes[index] if index >= 0 else None for index in find_best_class(values)]

    def extract_features(self, clip: Clip) -> list[np.ndarray] | None:
        """Return each member's features of a clip, or None if it has no face."""
        if not isinstance(clip, Clip):
            raise InputError(f"clips must be Clip objects, got {type(clip).__name__}.")
        if not clip.track().face_mask.any():
            return None
        extractors = {id(extractor): extractor for extractor, _ in self.members}  # members may share one
        features = {key: apply_extractor(extractor, clip, self.seed) for key, extractor in extractors.items()}
        return [features[id(extractor)] for extractor, _ in self.members]

    def score_features(self, features: Sequence[list[np.ndarray] | None]) -> np.ndarray:
        """Return the fused scores of the results of `extract_features`."""
        values = np.full((len(features), len(self.classes)), np.nan)
        valid_features = {index: arrays for index, arrays in enumerate(features) if arrays is not None}
        if valid_features:
            member_scores = [
                compute_class_scores(model, [arrays[index] for arrays in valid_features.values()], self.classes)
                for index, (_, model) in enumerate(self.members)
            ]
            values[list(valid_features)] = self.fusion_function(np.stack(member_scores))
        return values
