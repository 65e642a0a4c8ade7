"""Fusion of an ensemble's members: per fold for a benchmark, or once for new clips."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fhgbench.classifiers.fusion import MIN_SCORE, Fusion, FusionFunction, Stacking
from fhgbench.data.clip import Clip, Corpus
from fhgbench.data.extraction import share_equal_extractors
from fhgbench.data.scores import Scores
from fhgbench.errors import InputError
from fhgbench.evaluation.fits import FitFactory
from fhgbench.evaluation.protocols import Problem, make_inner_splits
from fhgbench.evaluation.recogniser import Recogniser
from fhgbench.evaluation.runner import Fold, Method, concatenate_folds, run_folds, tune_method, validate_problems
from fhgbench.evaluation.samples import extract_samples
from fhgbench.runtime.workspace import Workspace
from fhgbench.tracking.tracked_video import TrackedRecording

log = logging.getLogger(__name__)


def select_members(members: Mapping[str, Method], clips: Sequence[Clip]) -> dict[str, Method]:
    """Omit the members that need pixels if a clip has no video, unless that would omit every member."""
    missing_video_count = sum(clip.video is None for clip in clips)
    point_members = {name: method for name, method in members.items() if not _needs_pixels(method)}
    if not missing_video_count or not 0 < len(point_members) < len(members):
        return dict(members)
    if missing_video_count < len(clips):
        log.warning("%d clips have no video, so the members that need pixels are omitted.", missing_video_count)
    return point_members


def _needs_pixels(method: Method) -> bool:
    return getattr(method.features, "needs_pixels", False)


def fit_fusion(fusion: Fusion, fold: Fold) -> FusionFunction:
    """Fit a fusion on the rows of `fold` that have a face."""
    if not fusion.requires_fit:
        return fusion.fit(fold.values[:, :0], np.empty(0, dtype=int))
    face_mask = ~np.isnan(fold.values).any(axis=(0, 2))
    if isinstance(fusion, Stacking):
        fusion = fusion.adapt_to_subjects(fold.rows["subject"][face_mask].nunique())
    return fusion.fit(fold.values[:, face_mask], fold.to_scores(fold.values[0]).y_true[face_mask])


def fuse_folds(folds: Sequence[Fold], fusion: Fusion) -> tuple[Scores, list[FusionFunction]]:
    """Return the fused out-of-fold scores, and the function that each fold fitted on its inner scores."""
    functions = []
    for fold in folds:
        if fusion.requires_fit and fold.inner is None:
            raise ValueError(f"{type(fusion).__name__} is fitted, so it requires run_folds(..., nested=True).")
        functions.append(fit_fusion(fusion, fold.inner or fold))
    values = [function(fold.values) for function, fold in zip(functions, folds, strict=True)]
    return concatenate_folds(folds).to_scores(np.concatenate(values)), functions


def centre_subjects(fold: Fold) -> Fold:
    """Divide each subject's scores by their geometric mean over that subject's clips.

    This removes a subject's bias towards a class. It uses no labels, but it uses the other test clips, and it
    assumes that each subject shows every class about equally often.
    """
    log_scores = np.log(np.maximum(fold.values, MIN_SCORE))
    face_mask = ~np.isnan(log_scores).any(axis=(0, 2))
    for rows in fold.rows.groupby("subject").indices.values():
        if face_mask[rows].sum() > 1:
            log_scores[:, rows] -= log_scores[:, rows[face_mask[rows]]].mean(axis=1, keepdims=True)
    values = np.exp(log_scores) * fold.values.any(axis=1, keepdims=True)  # a class without training clips stays 0
    inner = fold.inner and centre_subjects(fold.inner)
    return replace(fold, values=values / values.sum(axis=2, keepdims=True), inner=inner)


@dataclass(frozen=True)
class Ensemble:
    """Named methods, and the fusion of their scores (section 6.3).

    Parameters
    ----------
    members : mapping of str to Method
        The methods by name.
    fusion : Fusion
        A fixed rule, a subset search or stacking, from ``fhgbench.classifiers.fusion``.

    Examples
    --------
    >>> from fhgbench import Ensemble, Method
    >>> from fhgbench.classifiers.fusion import Rule
    >>> from fhgbench.classifiers.hmm import HMMClassifier
    >>> from fhgbench.corpora import synthetic
    >>> from fhgbench.features.geometric import Geometric
    >>> members = {f"{n} states": Method(Geometric(), HMMClassifier(n_states=n)) for n in (2, 3)}
    >>> corpus = synthetic.load(n_subjects=2, repetitions=1)
    >>> Ensemble(members, Rule("sum")).fit(corpus).predict(corpus.clips[:1])
    ['shake']
    """

    members: Mapping[str, Method]
    fusion: Fusion

    def __post_init__(self) -> None:
        if not isinstance(self.members, Mapping) or not self.members:
            raise InputError(f"members must be a non-empty mapping of names to Method, got {self.members!r}.")
        for name, method in self.members.items():
            if not isinstance(method, Method):
                raise InputError(f"members[{name!r}] must be a Method, got {type(method).__name__}.")
        if not (hasattr(self.fusion, "fit") and hasattr(self.fusion, "requires_fit")):
            raise InputError(f"fusion must be a fusion object, such as Rule('sum') or Stacking(), got {self.fusion!r}.")

    def adapt_to_corpus(self, corpus_name: str) -> "Ensemble":
        """Return the ensemble with the parameters that a corpus's config sets. Only `load_ensemble` knows configs."""
        return self

    def select_members(self, clips: Sequence[Clip]) -> "Ensemble":
        """Keep the members that need pixels only if the clips have video; stacking uses them only if they help."""
        members, fusion = select_members(self.members, clips), self.fusion
        if isinstance(fusion, Stacking):
            pixel_indices = [index for index, method in enumerate(members.values()) if _needs_pixels(method)]
            fusion = replace(fusion, optional_member_indices=pixel_indices)
        return Ensemble(members, fusion)

    def cross_validate(self, problems: Sequence[Problem], workspace: Workspace | None = None) -> Scores:
        """Compute the fused out-of-fold scores."""
        validate_problems(problems)
        ensemble = self.adapt_to_corpus(problems[0].corpus_name).select_members(
            [clip for problem in problems for clip in problem.clips]
        )
        methods = list(ensemble.members.values())
        folds = run_folds(problems, methods, workspace or Workspace(), ensemble.fusion.requires_fit)
        return fuse_folds(folds, ensemble.fusion)[0]

    def fit(self, corpus: Corpus, workspace: Workspace | None = None) -> Recogniser:
        """Fit the members on every clip, and the fusion on subject folds of the corpus."""
        if not corpus.classes:
            raise InputError(f"{corpus.name} has ratings and no labels, and a recogniser is trained on labels.")
        corpus = replace(corpus, clips=[clip for clip in corpus.clips if clip.label in corpus.classes])
        workspace, ensemble = workspace or Workspace(), self.adapt_to_corpus(corpus.name).select_members(corpus.clips)
        methods, all_indices = list(ensemble.members.values()), np.arange(len(corpus.clips))
        extractors = [method.features for method in methods if method.features is not None]
        if len(extractors) < len(methods):
            raise InputError("Imported predictions cannot score new clips. Remove them from the ensemble.")
        problem = Problem(corpus.clips, corpus.classes, make_inner_splits(corpus.clips, all_indices, workspace.seed))
        methods = [tune_method(problem, method, workspace) for method in methods]
        if ensemble.fusion.requires_fit:
            function = fit_fusion(ensemble.fusion, concatenate_folds(run_folds([problem], methods, workspace)))
        else:
            function = ensemble.fusion.fit(np.empty((len(methods), 0, len(corpus.classes))), all_indices[:0])

        extractors = share_equal_extractors(extractors)
        samples = extract_samples(problem, extractors, workspace)
        labels, subjects = samples.rows["label"], samples.rows["subject"]
        models = []
        for method, sequences in zip(methods, samples.features, strict=True):
            factory = FitFactory(method.classifier, sequences, labels, subjects, corpus.classes, workspace.seed)
            models.append(factory.make_fit(all_indices, all_indices[:0]).fit_model())
        trackers = (
            clip.recording.cached_tracker.tracker
            for clip in corpus.clips
            if isinstance(clip.recording, TrackedRecording)
        )
        tracker = next(trackers, None)
        return Recogniser(
            corpus.classes, list(zip(extractors, models, strict=True)), function, tracker, seed=workspace.seed
        )
