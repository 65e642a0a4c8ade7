"""Protocols for rated corpora, which have one binary problem per rated category."""

import logging
from dataclasses import dataclass, replace

from fhgbench.data.clip import Corpus
from fhgbench.data.scores import HIGH, LOW, RATED_CLASSES
from fhgbench.errors import InputError, check_count, check_positive
from fhgbench.evaluation.protocols import (
    Problem,
    Windows,
    assign_stratified_folds,
    assign_subject_folds,
    check_arguments,
    check_subject_count,
    count_subjects_by_label,
    make_splits,
)
from fhgbench.runtime.fingerprint import compute_digest

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class RatedExtremes:
    """LILiR's protocol (section 7.2): per category, the highest-rated clips against the lowest-rated.

    Parameters
    ----------
    n_extremes : int, default=25
        The number of clips in each class.
    n_folds : int, default=2
        The number of folds.
    window : int, default=64
        The window length in frames.
    step : int, default=8
        The frames between the starts of consecutive windows.
    fps : float, default=25
        The frame rate in which `window` and `step` are counted.
    subject_independent : bool, default=False
        Whether each subject is in one fold. As published, the folds share subjects.
    """

    n_extremes: int = 25
    n_folds: int = 2
    window: int = 64
    step: int = 8
    fps: float = 25
    subject_independent: bool = False

    def __post_init__(self) -> None:
        for name in ("n_extremes", "n_folds", "window"):
            check_count(name, getattr(self, name), minimum=2)
        check_count("step", self.step)
        check_positive("fps", self.fps)

    def problems(self, corpus: Corpus, seed: int) -> list[Problem]:
        """Return one binary problem per rated category."""
        check_arguments(corpus, seed)
        return [self._make_problem(corpus, target, seed) for target in _get_targets(corpus)]

    def _make_problem(self, corpus: Corpus, target: str, seed: int) -> Problem:
        rated_clips = [clip for clip in corpus.clips if target in clip.ratings]
        rated_clips.sort(key=lambda clip: (clip.ratings[target], compute_digest(int(seed), clip.id)))
        lowest, highest = rated_clips[: self.n_extremes], rated_clips[-self.n_extremes :]
        if len(rated_clips) < 2 * self.n_extremes or lowest[-1].ratings[target] == highest[0].ratings[target]:
            raise InputError(
                f"The {len(rated_clips)} clips rated for '{target}' do not have {self.n_extremes} ratings that are "
                f"all above {self.n_extremes} others. Decrease protocol.n_extremes."
            )
        clips = [replace(clip, label=LOW) for clip in lowest] + [replace(clip, label=HIGH) for clip in highest]
        clips.sort(key=lambda clip: clip.id)
        if self.subject_independent:
            check_subject_count(clips, self.n_folds)
            folds = assign_subject_folds([clip.subject for clip in clips], self.n_folds, seed)
        else:
            folds = assign_stratified_folds(clips, self.n_folds, seed)
        windows = Windows((self.window - 1) / self.fps, self.step / self.fps)
        return Problem(clips, RATED_CLASSES, make_splits(folds), target, windows)


@dataclass(frozen=True, kw_only=True)
class Presence:
    """Per action unit, the clips rated above 0 against the rest, on subject folds.

    Parameters
    ----------
    n_folds : int, default=10
        The maximum number of folds.
    min_subjects : int, default=3
        A unit is omitted unless this many subjects show it, and as many have a clip without it.
    """

    n_folds: int = 10
    min_subjects: int = 3

    def __post_init__(self) -> None:
        check_count("n_folds", self.n_folds, minimum=2)
        check_count("min_subjects", self.min_subjects, minimum=2)

    def problems(self, corpus: Corpus, seed: int) -> list[Problem]:
        """Return one binary problem per action unit."""
        check_arguments(corpus, seed)
        problems, rare_targets = [], []
        for target in _get_targets(corpus):
            rated_clips = [clip for clip in corpus.clips if target in clip.ratings]
            clips = [replace(clip, label=HIGH if clip.ratings[target] > 0 else LOW) for clip in rated_clips]
            subject_counts = count_subjects_by_label(clips)
            if min(subject_counts[LOW], subject_counts[HIGH]) >= self.min_subjects:
                folds = assign_subject_folds([clip.subject for clip in clips], self.n_folds, seed)
                problems.append(Problem(clips, RATED_CLASSES, make_splits(folds), target))
            else:
                rare_targets.append(target)
        message = f"Fewer than {self.min_subjects} people have, or lack, each of {', '.join(rare_targets)}."
        if not problems:
            raise InputError(f"{message} Add subjects, or decrease protocol.min_subjects. A rating of 0 means absent.")
        if rare_targets:
            log.warning("%s These are left out.", message)
        return problems


def _get_targets(corpus: Corpus) -> list[str]:
    if targets := sorted({target for clip in corpus.clips for target in clip.ratings}):
        return targets
    raise InputError(
        f"{corpus.name} has no ratings. Use dataset=synthetic_rated, or a manifest with rating_<category> columns."
    )
