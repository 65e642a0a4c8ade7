"""Inputs and outputs of the functions that build the thesis's tables and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from fhgbench.data.clip import Corpus
from fhgbench.data.scores import Scores
from fhgbench.data.still import ImageCorpus
from fhgbench.errors import InputError
from fhgbench.evaluation.detector_runner import Detections, TrainingPlan, fit_detectors, lacks_depth, run_detectors
from fhgbench.evaluation.protocols import EvaluationProtocol
from fhgbench.evaluation.runner import Fold, Method, collect_method_scores, run_folds
from fhgbench.evaluation.samples import Samples, extract_samples
from fhgbench.evaluation.tracker_runner import TrackingResult, group_by_label, track_clips
from fhgbench.runtime.workspace import Workspace
from fhgbench.tracking.face_loop import Tracker
from fhgbench.tracking.thesis import ThesisTracker


@dataclass(frozen=True)
class Study:
    """A recognition experiment: a corpus of clips, a protocol and named methods."""

    corpus: Corpus
    protocol: EvaluationProtocol
    members: Mapping[str, Method]
    workspace: Workspace

    def run_folds(self, nested: bool = False) -> list[Fold]:
        """Fit and score every member on every fold, and on inner folds too if `nested`."""
        problems = self.protocol.problems(self.corpus, self.workspace.seed)
        return run_folds(problems, list(self.members.values()), self.workspace, nested)

    def score_members(self) -> dict[str, Scores]:
        """Return the out-of-fold scores of each member, by name."""
        return dict(zip(self.members, collect_method_scores(self.run_folds()), strict=True))

    def extract_samples(self) -> Samples:
        """Extract the members' features for the protocol's first problem."""
        problem = self.protocol.problems(self.corpus, self.workspace.seed)[0]
        extractors = [method.features for method in self.members.values() if method.features]
        return extract_samples(problem, extractors, self.workspace)


@dataclass(frozen=True)
class StillStudy:
    """A detection experiment: a corpus of still images, named detectors and their training configuration."""

    corpus: ImageCorpus
    detectors: Mapping[str, Any]
    training: TrainingPlan
    workspace: Workspace

    def select_detectors(self) -> dict[str, Any]:
        """Return the detectors, excluding those that require range images if the corpus has none."""
        return {name: detector for name, detector in self.detectors.items() if not lacks_depth(detector, self.corpus)}

    def run_detector(self, detector: Any) -> Detections:
        """Fit `detector` according to `training`, and run it on the corpus."""
        fitted_detectors = fit_detectors(detector, self.corpus, self.training, self.workspace)
        return run_detectors(fitted_detectors, self.corpus, self.workspace)


@dataclass(frozen=True)
class TrackStudy:
    """A tracking experiment: a corpus of videos with reference points, and a tracker."""

    corpus: Corpus
    tracker: Tracker | None
    workspace: Workspace

    @property
    def thesis_tracker(self) -> ThesisTracker:
        """The tracker, which must be a `ThesisTracker`."""
        if not isinstance(self.tracker, ThesisTracker):
            obtained = "no tracker" if self.tracker is None else type(self.tracker).__name__
            raise InputError(f"This table requires the steps of tracker=thesis, got {obtained}. Set tracker=thesis.")
        return self.tracker

    def track_by_label(self, tracker: Tracker | None = None) -> dict[str, list[TrackingResult]]:
        """Run `tracker`, by default the study's, on every clip, and group the results by gesture label."""
        results = track_clips(self.corpus, tracker or self.tracker or self.thesis_tracker, self.workspace)
        return group_by_label(results, self.corpus.classes)

    def select_labels(self, labels: Sequence[str] | None) -> "TrackStudy":
        """Return the study of the clips that have one of `labels`, or of all clips if `labels` is None."""
        if labels is None:
            return self
        if missing_labels := [label for label in labels if label not in self.corpus.classes]:
            raise InputError(
                f"table.build.labels has {', '.join(missing_labels)}, which {self.corpus.name} lacks. "
                "Set table.build.labels to a list of its classes, or to null."
            )
        clips = [clip for clip in self.corpus.clips if clip.label in labels]
        return replace(self, corpus=replace(self.corpus, clips=clips))

    def track_first_clip(self, tracker: Tracker | None = None) -> TrackingResult:
        """Return the first result of `track_by_label`. Intended for the studies from `select_examples`."""
        return next(iter(self.track_by_label(tracker).values()))[0]

    def select_examples(self, labels: Sequence[str] = ()) -> dict[str, "TrackStudy"]:
        """Return a single-clip study for each label, with its first clip that has a video and reference points.

        Labels that the corpus lacks are skipped. If it lacks all of them, its first ``len(labels)`` classes are
        used; if `labels` is empty, all its classes.
        """
        first_clips = {clip.label: clip for clip in reversed(self.corpus.clips) if clip.video and clip.reference}
        available_labels = [label for label in self.corpus.classes or [""] if label in first_clips]
        if not available_labels:
            return {"": self}  # tracking this study reports what the corpus lacks
        selected_labels = [label for label in labels if label in available_labels]
        if not selected_labels:
            selected_labels = available_labels[: len(labels)] if labels else available_labels
        return {
            label: replace(self, corpus=replace(self.corpus, clips=[first_clips[label]])) for label in selected_labels
        }


@dataclass(frozen=True)
class TableOutput:
    """The measured values of a table, or a figure with the values that it plots.

    Attributes
    ----------
    cells : DataFrame
        Measured values, labelled like the published values in ``table.thesis``.
    notes : sequence of str
        Sentences that follow the table.
    decimals : int
        Number of decimals to display.
    scores : Scores, optional
        Out-of-fold scores to record as the run's predictions.
    figure : Figure, optional
        None for a table.
    count_labels : sequence of str
        Labels of the rows and columns that are formatted as integers.
    """

    cells: pd.DataFrame
    notes: Sequence[str] = ()
    decimals: int = 1
    scores: Scores | None = None
    figure: Figure | None = None
    count_labels: Sequence[str] = ()
