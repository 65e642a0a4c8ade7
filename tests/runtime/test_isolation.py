"""Users' components run as seeded copies, and their results are validated."""

import random
import sys
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_info, threadpool_limits

from fhgbench import Event, InputError, LeaveOneSubjectOut, Method, Track, Workspace, cross_validate, track_corpus
from fhgbench.corpora import synthetic
from fhgbench.data.event import AnnotatedRecording
from fhgbench.data.extraction import extract_features
from fhgbench.evaluation.spotter_runner import SpottingProblem, run_spotting_folds
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.isolation import isolate_component
from tests.recordings import make_track
from tests.samples import remove_videos

CORPUS = remove_videos(synthetic.load(n_subjects=3, repetitions=1))


def get_global_state():
    thread_counts = [pool["num_threads"] for pool in threadpool_info()]
    return random.getstate(), np.random.get_state()[1].tolist(), cv2.getNumThreads(), thread_counts


def test_generators_and_threads_are_set_and_then_restored(request):
    request.addfinalizer(lambda count=cv2.getNumThreads(): cv2.setNumThreads(count))  # noqa: B008
    cv2.setNumThreads(2)
    component = SimpleNamespace(values=[])
    with threadpool_limits(2):
        expected = get_global_state()
        with pytest.raises(ZeroDivisionError), isolate_component(component, 7) as isolated:
            isolated.values.append(1)
            assert (random.random(), np.random.rand()) == (random.Random(7).random(), np.random.RandomState(7).rand())
            assert {cv2.getNumThreads(), *get_global_state()[3]} == {1}
            _ = 1 / 0
        assert get_global_state() == expected and component.values == []


def test_pytorch_is_seeded_and_limited(monkeypatch):
    calls = []
    mock_torch = SimpleNamespace(
        random=SimpleNamespace(fork_rng=lambda devices: nullcontext()),
        manual_seed=lambda seed: calls.append(("seed", seed)),
        get_num_threads=lambda: 4,
        set_num_threads=lambda count: calls.append(("threads", count)),
    )
    monkeypatch.setitem(sys.modules, "torch", mock_torch)
    with isolate_component(SimpleNamespace(), 7):
        assert calls == [("seed", 7), ("threads", 1)]
    assert calls[-1] == ("threads", 4)


class LookupSpotter:
    """Returns the events of any recording that it has ever been trained on."""

    def __init__(self):
        self.events_by_content = {}

    def spot(self, train, tracks, seed):
        self.events_by_content.update({recording.track.points.tobytes(): recording.events for recording in train})
        return [self.events_by_content.get(track.points.tobytes(), []) for track in tracks]


def run_spotter(spotter):
    events = [Event("nod", 1, 2)]
    recordings = [AnnotatedRecording(f"{seed}", f"{seed}", make_track([], seed=seed), events) for seed in range(3)]
    return run_spotting_folds(
        SpottingProblem.from_protocol(LeaveOneSubjectOut(), "", recordings, 0), spotter, Workspace()
    )


def test_a_spotter_keeps_no_state_between_folds():
    assert run_spotter(LookupSpotter()).candidates == []


class NoisyCounter:
    call_count = 0

    def extract(self, clip):
        self.call_count += 1
        return [[self.call_count, np.random.rand()]]


def test_an_extractor_keeps_no_state_and_follows_the_seed(tmp_path):
    for seed in (1, 2):
        extracted_clips = extract_features(CORPUS.clips[:3], [NoisyCounter()], Workspace(Cache(tmp_path), seed=seed))
        assert [clip.features[0].tolist() for clip in extracted_clips] == [
            [[1, np.random.RandomState(seed).rand()]]
        ] * 3


class LabelExtractor:
    def extract(self, clip):
        return [[sorted(CORPUS.classes).index(clip.label)]]


class ScoresWithoutClasses(BaseEstimator):
    def __init__(self, step=1):
        self.step = step

    def fit(self, X, y):
        return self

    def predict_proba(self, X):
        return np.eye(7)[[int(x.item()) for x in X]][:, :: self.step]


class PredictorWithoutClasses(ScoresWithoutClasses):
    def predict(self, X):
        return [sorted(CORPUS.classes)[int(x.item())] for x in X]


def test_columns_are_never_mislabelled_without_classes():
    problems = LeaveOneSubjectOut().problems(CORPUS, 0)
    scores = cross_validate(problems, Method(LabelExtractor(), PredictorWithoutClasses()))
    assert (scores.y_pred == scores.y_true).all()
    for classifier in (ScoresWithoutClasses(), PredictorWithoutClasses(step=-1)):
        with pytest.raises(InputError, match="has no attribute classes_"):
            cross_validate(problems, Method(LabelExtractor(), classifier))


@pytest.mark.parametrize(
    ("events", "message"),
    [(None, "for each of 1 tracks"), ([[Event("wink", 0, 1)]], "label 'wink'"), ([[], []], "for each of 1 tracks")],
)
def test_invalid_events_are_rejected(events, message):
    with pytest.raises(InputError, match=message):
        run_spotter(SimpleNamespace(spot=lambda train, tracks, seed: events))


@pytest.mark.parametrize(
    ("tracks", "message"),
    [
        (None, "must return a list"),
        ([], "no track"),
        ([Track(np.ones((1, 17, 2)), np.zeros(1))], "a row for every frame"),
    ],
)
def test_invalid_tracks_are_rejected(tracks, message):
    corpus = synthetic.load(n_subjects=1, repetitions=1, fps=5)
    corpus = track_corpus(replace(corpus, clips=corpus.clips[:1]), SimpleNamespace(track=lambda frames: tracks))
    with pytest.raises(InputError, match=message):
        corpus.clips[0].track()
