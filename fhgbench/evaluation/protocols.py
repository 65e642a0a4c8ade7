"""Protocols, which split clips into training and test sets. They return indices and fit nothing."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from fhgbench.data.clip import Clip, Corpus
from fhgbench.errors import InputError, check_count, raise_input_errors
from fhgbench.runtime.fingerprint import compute_digest

log = logging.getLogger(__name__)

MAX_INNER_LOSO = 10  # training subjects; with more, each inner fold has several subjects
INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Split:
    """A named fold, as increasing indices into a problem's clips."""

    fold: str
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Windows:
    """Sliding windows. `length` is the seconds from a window's first frame to its last."""

    length: float
    step: float

    def compute_spans(self, start: float, end: float) -> list[tuple[float, float]]:
        """Return the start and end of each window of a clip. A shorter clip is one window."""
        if end - start <= self.length:
            return [(start, end)]
        window_count = int((end - start - self.length + 1e-3) / self.step) + 1
        starts = start + self.step * np.arange(window_count)
        return [(round(time, 6), round(time + self.length, 6)) for time in starts.tolist()]


@dataclass(frozen=True)
class Problem:
    """Labelled clips and their folds. A rated corpus gives one binary problem per `target`."""

    clips: Sequence[Clip]
    classes: Sequence[str]
    splits: Sequence[Split]
    target: str | None = None
    windows: Windows | None = None
    corpus_name: str = ""


class EvaluationProtocol(Protocol):
    """The interface of a protocol."""

    def problems(self, corpus: Corpus, seed: int) -> list[Problem]:
        """Split a corpus into folds."""


def shuffle_names(names: Sequence[str], seed: int, *salt: str) -> list[str]:
    """Return the distinct names in a random order that does not depend on their given order."""
    return sorted(set(names), key=lambda name: compute_digest(int(seed), *salt, str(name)))


def make_splits(folds: Sequence[str]) -> list[Split]:
    """Make one split per distinct fold name, which tests that fold and trains on the others."""
    names = np.array(folds, dtype=object)
    return [Split(fold, np.flatnonzero(names != fold), np.flatnonzero(names == fold)) for fold in sorted(set(folds))]


def assign_subject_folds(subjects: Sequence[str], n_folds: int, seed: int) -> list[str]:
    """Return each clip's fold. Each subject, largest first, is assigned to the fold with the fewest clips."""
    clip_counts = Counter(subjects)
    fold_sizes, fold_by_subject = np.zeros(n_folds), {}
    for subject in sorted(shuffle_names(subjects, seed), key=lambda name: -clip_counts[name]):
        fold_by_subject[subject] = int(fold_sizes.argmin())
        fold_sizes[fold_by_subject[subject]] += clip_counts[subject]
    return [str(fold_by_subject[subject]) for subject in subjects]


def assign_stratified_folds(clips: Sequence[Clip], n_folds: int, seed: int) -> list[str]:
    """Return each clip's fold, stratified by class and ignoring subjects."""
    ordered_clips = sorted(clips, key=lambda clip: (clip.label, compute_digest(int(seed), clip.id)))
    fold_by_id = {clip.id: index % n_folds for index, clip in enumerate(ordered_clips)}
    return [str(fold_by_id[clip.id]) for clip in clips]


def make_inner_splits(clips: Sequence[Clip], train: np.ndarray, seed: int) -> list[Split]:
    """Split the training clips by subject, or by clip if they all have the same subject."""
    subjects = [clips[index].subject for index in train]
    if len(set(subjects)) == 1:
        folds = assign_stratified_folds([clips[index] for index in train], INNER_FOLDS, seed)
    elif len(set(subjects)) <= MAX_INNER_LOSO:
        folds = subjects
    else:
        folds = assign_subject_folds(subjects, INNER_FOLDS, seed)
    return [Split(split.fold, train[split.train], train[split.test]) for split in make_splits(folds)]


@dataclass(frozen=True, kw_only=True)
class LeaveOneSubjectOut:
    """Cross-validation in which each subject in turn is the test set (Table 7.3).

    Parameters
    ----------
    train_subjects : int, default=None
        The number of training subjects in each fold, for learning curves. None uses all.

    Examples
    --------
    >>> from fhgbench import LeaveOneSubjectOut
    >>> from fhgbench.corpora import synthetic
    >>> (problem,) = LeaveOneSubjectOut().problems(synthetic.load(n_subjects=3, repetitions=1), seed=0)
    >>> [(split.fold, len(split.train), len(split.test)) for split in problem.splits]
    [('s01', 14, 7), ('s02', 14, 7), ('s03', 14, 7)]
    """

    train_subjects: int | None = None

    def __post_init__(self) -> None:
        if self.train_subjects is not None:
            check_count("train_subjects", self.train_subjects)

    def problems(self, corpus: Corpus, seed: int) -> list[Problem]:
        """Split a labelled corpus into folds, and return them as one problem."""
        check_arguments(corpus, seed)
        corpus = _select_labelled_clips(corpus)
        splits = self._make_splits(corpus.clips, seed)
        if self.train_subjects is not None:
            splits = [_subsample_subjects(split, corpus.clips, self.train_subjects, seed) for split in splits]
        return [Problem(corpus.clips, corpus.classes, splits, corpus_name=corpus.name)]

    def _make_splits(self, clips: Sequence[Clip], seed: int) -> list[Split]:
        check_subject_count(clips, 2)
        return make_splits([clip.subject for clip in clips])


@dataclass(frozen=True, kw_only=True)
class SubjectKFold(LeaveOneSubjectOut):
    """Cross-validation on groups of whole subjects, with about equally many clips in each.

    Parameters
    ----------
    train_subjects : int, default=None
        The number of training subjects in each fold, for learning curves. None uses all.
    n_folds : int, default=5
        The number of folds.
    capped : bool, default=False
        Whether a corpus with fewer than `n_folds` subjects gets one fold per subject, instead of an error.

    Examples
    --------
    >>> from fhgbench import SubjectKFold
    >>> from fhgbench.corpora import synthetic
    >>> (problem,) = SubjectKFold(n_folds=2).problems(synthetic.load(n_subjects=4, repetitions=1), seed=0)
    >>> [len(split.test) for split in problem.splits]
    [14, 14]
    """

    n_folds: int = 5
    capped: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("n_folds", self.n_folds, minimum=2)

    def _make_splits(self, clips: Sequence[Clip], seed: int) -> list[Split]:
        check_subject_count(clips, 2 if self.capped else self.n_folds)
        return make_splits(assign_subject_folds([clip.subject for clip in clips], self.n_folds, seed))


@dataclass(frozen=True, kw_only=True)
class OneSubject(LeaveOneSubjectOut):
    """Training on each subject in turn, and testing on all the others."""

    def _make_splits(self, clips: Sequence[Clip], seed: int) -> list[Split]:
        return [Split(split.fold, split.test, split.train) for split in super()._make_splits(clips, seed)]


@dataclass(frozen=True, kw_only=True)
class ListedFolds(LeaveOneSubjectOut):
    """The folds that a manifest lists; without a fold column, leave one subject out.

    Parameters
    ----------
    allow_shared_subjects : bool, default=False
        Whether a subject may be in several folds, and hence in both training and test sets.
    """

    allow_shared_subjects: bool = False

    def _make_splits(self, clips: Sequence[Clip], seed: int) -> list[Split]:
        if not any(clip.fold for clip in clips):
            return super()._make_splits(clips, seed)
        if len({clip.fold for clip in clips}) < 2:
            raise InputError("The fold column must have at least two folds, got one.")
        fold_counts = Counter(subject for subject, _ in {(clip.subject, clip.fold) for clip in clips})
        shared_subjects = sorted(subject for subject, count in fold_counts.items() if count > 1)
        if shared_subjects and not self.allow_shared_subjects:
            raise InputError(
                f"Subjects {', '.join(shared_subjects)} are in several folds, so test subjects would be trained on. "
                "Correct the fold column, or use protocol=loso, or set protocol.allow_shared_subjects=true."
            )
        return make_splits([clip.fold for clip in clips])


def check_arguments(corpus: Corpus, seed: int) -> None:
    """Validate the arguments of a protocol's ``problems``."""
    if not isinstance(corpus, Corpus):
        raise InputError(f"corpus must be a Corpus, got {type(corpus).__name__}.")
    check_count("seed", seed, minimum=0)


def _subsample_subjects(split: Split, clips: Sequence[Clip], subject_count: int, seed: int) -> Split:
    subjects = shuffle_names([clips[index].subject for index in split.train], seed, split.fold)
    if subject_count > len(subjects):
        raise InputError(f"train_subjects={subject_count} exceeds the {len(subjects)} training subjects of a fold.")
    selected_subjects = set(subjects[:subject_count])
    return replace(split, train=np.array([index for index in split.train if clips[index].subject in selected_subjects]))


def count_subjects_by_label(clips: Sequence[Clip]) -> Counter[str]:
    """Count the distinct subjects of each label."""
    return Counter(label for label, _ in {(clip.label, clip.subject) for clip in clips})


def check_subject_count(clips: Sequence[Clip], minimum: int) -> None:
    """Raise an `InputError` if the clips have fewer than `minimum` subjects."""
    subject_count = len({clip.subject for clip in clips})
    if subject_count < minimum:
        remedy = "Add subjects." if minimum == 2 else "Decrease protocol.n_folds."
        raise InputError(f"This protocol requires at least {minimum} subjects, got {subject_count}. {remedy}")


def _select_labelled_clips(corpus: Corpus) -> Corpus:
    """Validate the labels, and omit the clips that have only ratings."""
    if not corpus.classes:
        raise InputError(f"{corpus.name} has ratings and no labels. Use protocol=lilir or protocol=presence.")
    clips = [clip for clip in corpus.clips if clip.label or not clip.ratings]
    if len(clips) < len(corpus.clips):
        log.warning("%d of %d clips have a label. The others have only ratings.", len(clips), len(corpus.clips))
        corpus = replace(corpus, clips=clips)
    raise_input_errors(
        f"Clip {clip.id} has the label '{clip.label}', which is none of: {', '.join(corpus.classes)}."
        for clip in clips
        if clip.label not in corpus.classes
    )
    subject_counts = count_subjects_by_label(clips)
    if len(subject_counts) < 2:
        raise InputError(f"{corpus.name} has only one class, and classification requires at least two.")
    single_subject_labels = sorted(label for label, count in subject_counts.items() if count == 1)
    if single_subject_labels and len({clip.subject for clip in clips}) > 1:
        log.warning(
            "Only one subject has %s, so that subject's fold has no training clip for it.",
            ", ".join(single_subject_labels),
        )
    return corpus
