from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fhgbench.corpora import synthetic_rated
from fhgbench.data.clip import Clip, Corpus
from fhgbench.data.track import Track
from fhgbench.errors import InputError
from fhgbench.evaluation.protocols import (
    LeaveOneSubjectOut,
    ListedFolds,
    OneSubject,
    SubjectKFold,
    Windows,
    make_inner_splits,
)
from fhgbench.evaluation.rating_protocols import RatedExtremes

TRACK = Track(np.zeros((1, 17, 2)), np.zeros(1))
SUBJECTS = st.lists(st.integers(0, 14), min_size=4, max_size=60).filter(lambda names: len(set(names)) >= 4)


def make_corpus(subjects, folds=None):
    clips = [Clip(str(i), str(subject), TRACK, "ab"[i % 2]) for i, subject in enumerate(subjects)]
    return Corpus("toy", [replace(clip, fold=folds[i]) if folds else clip for i, clip in enumerate(clips)], "ab")


def get_subjects(problem, indices):
    return {problem.clips[i].subject for i in indices}


@given(SUBJECTS, st.sampled_from([LeaveOneSubjectOut(), SubjectKFold(n_folds=3), ListedFolds()]))
def test_every_clip_is_tested_once_and_its_subject_never_trains(subjects, protocol):
    (problem,) = protocol.problems(make_corpus(subjects), seed=0)
    assert sorted(np.concatenate([split.test for split in problem.splits])) == list(range(len(subjects)))
    for split in problem.splits:
        assert not get_subjects(problem, split.train) & get_subjects(problem, split.test)
        inner = make_inner_splits(problem.clips, split.train, seed=0)
        assert sorted(np.concatenate([inner_split.test for inner_split in inner])) == list(split.train)
        for inner_split in inner:
            assert sorted([*inner_split.train, *inner_split.test]) == list(split.train)
            assert len(get_subjects(problem, split.train)) == 1 or not get_subjects(
                problem, inner_split.train
            ) & get_subjects(problem, inner_split.test)


@given(SUBJECTS)
def test_one_subject_trains_on_one_and_tests_the_rest(subjects):
    (problem,) = OneSubject().problems(make_corpus(subjects), seed=0)
    for split in problem.splits:
        assert get_subjects(problem, split.train) == {split.fold}
        assert get_subjects(problem, split.test) == set(map(str, subjects)) - {split.fold}


def test_a_learning_curve_adds_subjects_to_the_same_ones():
    few, more = (LeaveOneSubjectOut(train_subjects=n).problems(make_corpus([*range(8)] * 2), 0)[0] for n in (2, 5))
    for small, large in zip(few.splits, more.splits, strict=True):
        assert len(get_subjects(few, small.train)) == 2 and set(small.train) < set(large.train)


def test_one_subject_alone_is_refused():
    with pytest.raises(InputError, match="at least 2 subjects"):
        LeaveOneSubjectOut().problems(make_corpus([1, 1]), 0)


def test_listed_folds_are_used_unless_a_subject_is_in_several():
    (problem,) = ListedFolds().problems(make_corpus([1, 2, 3, 4], "xyyx"), 0)
    assert [(split.fold, list(split.test)) for split in problem.splits] == [("x", [0, 3]), ("y", [1, 2])]
    with pytest.raises(InputError, match="Subjects 1 are in several folds"):
        ListedFolds().problems(make_corpus([1, 1, 3, 4], "xyyx"), 0)


def test_the_thesis_example_of_104_frames_has_six_windows():
    spans = Windows(63 / 25, 8 / 25).compute_spans(0, 103 / 25)
    assert np.round(np.array(spans) * 25).tolist() == [[first, first + 63] for first in range(0, 41, 8)]
    assert Windows(63 / 25, 8 / 25).compute_spans(1, 2) == [(1, 2)]


@pytest.mark.parametrize("independent", [False, True])
def test_rated_problems_set_the_25_highest_against_the_25_lowest(independent):
    corpus = synthetic_rated.load()
    for problem in RatedExtremes(subject_independent=independent).problems(corpus, 0):
        ratings = sorted(clip.ratings[problem.target] for clip in corpus.clips)
        for label, expected in (("low", ratings[:25]), ("high", ratings[-25:])):
            assert sorted(clip.ratings[problem.target] for clip in problem.clips if clip.label == label) == expected
        first, second = problem.splits
        assert bool(get_subjects(problem, first.test) & get_subjects(problem, second.test)) != independent


@pytest.mark.parametrize("protocol", [SubjectKFold(n_folds=3), LeaveOneSubjectOut(train_subjects=2)])
def test_a_numpy_seed_gives_the_same_folds(protocol):
    first, second = (protocol.problems(make_corpus([*range(8)] * 2), seed)[0] for seed in (3, np.int64(3)))
    assert [split.train.tolist() for split in first.splits] == [split.train.tolist() for split in second.splits]
