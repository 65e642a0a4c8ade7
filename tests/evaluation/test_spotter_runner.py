from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fhgbench.data.event import AnnotatedRecording, Event
from fhgbench.evaluation import event_metrics
from fhgbench.evaluation.protocols import LeaveOneSubjectOut, OneSubject
from fhgbench.evaluation.spotter_runner import SpottingProblem, run_spotting_folds
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.workspace import Workspace
from fhgbench.spotting.baselines import FixedPosition, SlidingMiniRocket
from tests.recordings import make_track

spans = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 8), st.integers(1, 5)), max_size=4)


@given(spans, spans, st.sampled_from([0.3, 0.5]))
def test_matching_finds_as_many_pairs_as_trying_every_order(first, second, min_iou):
    true_events, predicted_events = (
        [Event(label, start, start + length) for label, start, length in rows] for rows in (first, second)
    )

    def is_match(a, b):
        overlap = min(a.end, b.end) - max(a.start, b.start)
        return a.label == b.label and overlap / (max(a.end, b.end) - min(a.start, b.start)) >= min_iou

    orders = permutations([*predicted_events, *[Event("", 0, 1)] * (4 - len(predicted_events))])
    assert len(event_metrics.match_events(true_events, predicted_events, min_iou)) == max(
        sum(map(is_match, true_events, order)) for order in orders
    )


def test_metrics_of_a_worked_example():
    true_events = [Event("nod", 0, 1), Event("nod", 4, 6), Event("shake", 8, 9)]
    predicted_events = [
        ("nod", 0.1, 1.2),
        ("nod", 0.5, 1),
        ("nod", 5.2, 6),
        ("nod", 8, 9),
    ]  # close, twice, IoU 0.4, wrong label
    recordings = [
        AnnotatedRecording("a", "ann", make_track([]), true_events),
        AnnotatedRecording("b", "ben", make_track([]), true_events[:1]),
    ]
    table = event_metrics.build_match_table(recordings, [Event(*row, recording="a") for row in predicted_events])
    expected = {
        "event_precision": 0.5, "event_recall": 0.5, "event_f1": 0.5, "event_f1_iou_50": 0.25,
        "onset_error_seconds": 0.65, "offset_error_seconds": 0.1, "false_alarms_per_minute": 4,
    }  # fmt: skip
    assert {name: event_metrics.summarise_events(table, 0.5)[name] for name in expected} == pytest.approx(expected)


def make_recordings():
    script = [("nod", 2), ("shake", 6), ("nod", 10)]
    true_events = [Event(label, start, start + 1.4) for label, start in script]
    return [AnnotatedRecording(f"r{n}", "abc"[n % 3], make_track(script, 14, seed=n), true_events) for n in range(6)]


@dataclass
class CountingSpotter:
    """Its one event lasts as many seconds as it had training recordings, and it checks whose they were."""

    def spot(self, train, tracks, seed):
        assert not any(recording.track is track for recording in train for track in tracks)
        return [[Event("nod", len({recording.subject for recording in train}), 10 + len(train), 0.7)] for _ in tracks]


def run_spotter(spotter, corpus, protocol=None, workspace=None):
    problem = SpottingProblem.from_protocol(protocol or LeaveOneSubjectOut(), "test", corpus, 0)
    result = run_spotting_folds(problem, spotter, workspace or Workspace())
    return result.recordings, result.select_events()


def test_folds_keep_subjects_apart_and_are_cached_by_content(tmp_path):
    corpus, workspace = make_recordings(), Workspace(Cache(tmp_path))
    test_recordings, predicted_events = run_spotter(CountingSpotter(), corpus, workspace=workspace)
    assert predicted_events == [Event("nod", 2, 14, 0.7, recording=recording.name) for recording in test_recordings]
    assert sorted(recording.name for recording in test_recordings) == [recording.name for recording in corpus]
    run_spotter(CountingSpotter(), corpus, workspace=workspace)
    assert workspace.fit_counts["fits_made"] == 3
    run_spotter(CountingSpotter(), [replace(corpus[0], events=corpus[0].events[1:]), *corpus[1:]], workspace=workspace)
    assert workspace.fit_counts["fits_made"] == 6


def test_a_recording_that_two_folds_test_counts_in_each():
    test_recordings, predicted_events = run_spotter(CountingSpotter(), make_recordings(), OneSubject())
    assert (
        len({recording.name for recording in test_recordings})
        == len({event.recording for event in predicted_events})
        == 12
    )


def test_the_position_baseline_takes_the_median_position_of_the_modal_label():
    _, predicted_events = run_spotter(FixedPosition(), make_recordings())
    assert {event.label for event in predicted_events} == {"nod"}
    np.testing.assert_allclose([(event.start, event.end) for event in predicted_events], [(6, 7.4)] * 6)


def test_the_minirocket_baseline_finds_plain_gestures():
    *train, test = make_recordings()
    (predicted_events,) = SlidingMiniRocket(n_kernels=200).spot(train, [test.track], 0)
    predicted_events = [event for event in predicted_events if event.score >= 0.5]
    assert len(event_metrics.match_events(test.events, predicted_events, 0.5)) == len(predicted_events) == 3
