"""`ensemble=modern` and `classifier=minirocket`, against a script that runs aeon's MiniRocket on BUHMAP's tracks."""

from dataclasses import replace
from functools import partial
from itertools import cycle

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier as AeonMiniRocket

from fhgbench import LeaveOneSubjectOut, Method, SubjectKFold, cross_validate
from fhgbench.classifiers.minirocket import MiniRocketClassifier
from fhgbench.classifiers.steps import ChannelScaler
from fhgbench.corpora import buhmap_tracks, synthetic
from fhgbench.data.clip import InMemoryRecording
from fhgbench.features.geometric import Geometric
from fhgbench.features.timing import to_aeon_collection
from fhgbench.tasks.parts import load_ensemble
from tests.benchmarks.timing import Comparison, measure_median_seconds, time_call

PEER = "aeon MiniRocket"


def fit_peer(sequences, labels):
    """Return a function that predicts the labels of sequences."""
    scaler = ChannelScaler().fit(sequences)
    model = AeonMiniRocket(random_state=0).fit(to_aeon_collection(scaler.transform(sequences), 60), labels)
    return lambda test_sequences: model.predict(to_aeon_collection(scaler.transform(test_sequences), 60))


def cross_validate_peer(problem):
    """Return the peer's out-of-fold accuracy."""
    sequences = [Geometric().extract(clip) for clip in problem.clips]
    labels, correct_count = np.array([clip.label for clip in problem.clips]), 0
    for split in problem.splits:
        predict_labels = fit_peer([sequences[index] for index in split.train], labels[split.train])
        correct_count += (predict_labels([sequences[index] for index in split.test]) == labels[split.test]).sum()
    return correct_count / len(labels)


def load_into_memory(corpus):
    """Return the corpus with its tracks in memory, and without video."""
    clips = [replace(clip, recording=InMemoryRecording(clip.track()), video=None) for clip in corpus.clips]
    return replace(corpus, clips=clips)


def compute_accuracy(scores):
    return np.mean(np.array(scores.classes)[scores.values.argmax(axis=1)] == scores.rows["label"])


def run_benchmark():
    corpus = load_into_memory(buhmap_tracks.load())
    ensemble = load_ensemble("modern", "dataset=buhmap_tracks")
    recogniser = ensemble.fit(corpus)
    predict_labels = fit_peer(list(map(Geometric().extract, corpus.clips)), np.array([c.label for c in corpus.clips]))
    clips = cycle([clip for clip in corpus.clips if 55 <= len(clip.track()) <= 65])  # no call repeats the previous one
    seconds = measure_median_seconds(lambda: recogniser.predict([next(clips)]), 200)
    peer_seconds = measure_median_seconds(lambda: predict_labels([Geometric().extract(next(clips))]), 200)
    yield Comparison("modern: score one 2 s clip", seconds, PEER, peer_seconds, "four members against one")

    problems = LeaveOneSubjectOut().problems(corpus, seed=0)
    peer_accuracy, peer_seconds = time_call(lambda: cross_validate_peer(problems[0]))
    minirocket = Method(Geometric(), MiniRocketClassifier())
    runners = {
        "minirocket": lambda problems: cross_validate(problems, minirocket),
        "modern": ensemble.cross_validate,
    }
    runners["minirocket"](SubjectKFold(n_folds=2).problems(corpus, seed=0))  # loads the compiled code, as the peer has
    for name, run_problems in runners.items():
        scores, seconds = time_call(partial(run_problems, problems))
        check = f"accuracy {100 * compute_accuracy(scores):.1f} against {100 * peer_accuracy:.1f}"
        yield Comparison(f"{name}: BUHMAP's 11 folds", seconds, PEER, peer_seconds, check)

    small, large = (
        LeaveOneSubjectOut().problems(load_into_memory(synthetic.load(n_subjects=5, repetitions=count)), seed=0)
        for count in (10, 100)
    )
    for name, run_problems in runners.items():
        small_seconds, large_seconds = (time_call(partial(run_problems, problems))[1] for problems in (small, large))
        check = f"{large_seconds / small_seconds:.1f} times the time"
        yield Comparison(f"{name}: 3,500 synthetic clips", large_seconds, "10 × 350 clips", 10 * small_seconds, check)
