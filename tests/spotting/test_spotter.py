"""The network, decoding, and training."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fhgbench.data import points as p
from fhgbench.data.event import AnnotatedRecording, Event
from fhgbench.data.track import Track
from fhgbench.errors import InputError
from fhgbench.spotting import channels, model
from fhgbench.spotting.decoding import LabelDecoder, Vocabulary
from fhgbench.spotting.model import GestureModel
from fhgbench.spotting.network import Network
from fhgbench.spotting.spotter import Spotter
from fhgbench.spotting.trainer import NetworkTrainer
from tests.recordings import make_track, spot_events


def test_the_gradient_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    network = Network.initialise_randomly(3, 4, (1, 2), 2, rng)
    network = replace(network, weights=rng.normal(size=network.n_weights))
    inputs, logit_gradients, activations = rng.normal(size=(11, 2, 3)), rng.normal(size=(5, 2, 2)), []
    network.compute_logits(inputs, activations)

    def compute_loss(weights):
        return (replace(network, weights=weights).compute_logits(inputs) * logit_gradients).sum()

    steps = 1e-6 * np.eye(network.n_weights)
    expected = [(compute_loss(network.weights + step) - compute_loss(network.weights - step)) / 2e-6 for step in steps]
    np.testing.assert_allclose(network.compute_gradient(activations, logit_gradients), expected, atol=1e-4)


def test_channels_recover_a_known_turn_and_mirror_by_sign():
    track = make_track([("left", 1.0)], seconds=4, noise=0)
    (segment,), (image,) = (
        channels.extract_segments(track),
        channels.extract_segments(replace(track, points=p.mirror_points(track.points))),
    )
    turned = np.degrees(segment.values[50] - segment.values[0])
    assert abs(turned[channels.YAW]) == pytest.approx(20, rel=0.4)
    assert abs(turned[channels.PITCH]) < 3
    np.testing.assert_allclose(image.values, segment.values * channels.MIRROR, atol=1e-4)


def test_a_long_gap_and_a_cut_end_a_segment_and_a_short_gap_does_not():
    track = make_track([], seconds=10)
    track.points[30:40] = track.points[90:120] = np.nan
    track.points[240:] += 25
    assert [round(segment.start, 2) for segment in channels.extract_segments(track)] == [0, 4, 8]


def test_events_are_peaks_and_only_labels_of_one_tier_compete():
    vocabulary = Vocabulary(["a", "b", "c"], np.array([0, 0, 1]), list(map(LabelDecoder, [0.0, 0.0, 0.9])))
    scores = np.zeros((300, 3))
    scores[30:90] = 0.6, 0.3, 0.8
    scores[200:215] = 0, 0.9, 0.9  # too short for c
    events = vocabulary.decode_events(scores, 100)
    assert [event.label for event in events] == ["a", "c", "b"]
    assert (events[0].start, events[0].end, events[0].score) == pytest.approx((101, 103, 0.6), abs=0.06)


@given(st.integers(0, 10_000), st.integers(1, 200))
def test_events_lie_in_their_segment_and_never_overlap_their_own_label(seed, n_frames):
    scores = np.repeat(np.random.default_rng(seed).random((n_frames, 2)) ** 3, 5, axis=0)
    events = Vocabulary(["a", "b"], np.array([0, 0]), [LabelDecoder(0.01)] * 2).decode_events(scores, 0)
    assert all(0 <= e.start < e.end <= len(scores) / channels.FPS and 0 < e.score <= 1 for e in events)
    assert not any(a.compute_overlap(b) for a in events for b in events if a is not b and a.label == b.label)


def test_labels_that_co_occur_get_separate_tiers():
    events = [Event("nod", 0, 2), Event("smile", 1, 3), Event("shake", 2.99, 5)]
    vocabulary = Vocabulary.from_recordings([AnnotatedRecording("", "", make_track([]), events)])
    assert dict(zip(vocabulary.labels, vocabulary.tiers, strict=True)) == {"nod": 0, "shake": 0, "smile": 1}


def make_recordings(labels):
    script = [(label, 2.0 + 4 * index) for index, label in enumerate(labels * 3)]
    events = [Event(label, start, start + 1.4) for label, start in script]
    return [
        AnnotatedRecording(f"{seed}", f"{seed}", make_track(script, 4 * len(script) + 2, seed=seed), events)
        for seed in (1, 2)
    ]


def test_it_distinguishes_labels_that_differ_only_in_their_side(tmp_path):
    Spotter(n_networks=1, n_steps=150, calibrate=False).fit(make_recordings(["left", "right"])).model.save_model(
        tmp_path / "sides.npz"
    )
    events = spot_events(make_track([("right", 2), ("left", 6)], 10, seed=3), GestureModel.load(tmp_path / "sides.npz"))
    assert [event.label for event in events] == ["right", "left"]
    assert [event.start for event in events] == pytest.approx([2, 6], abs=0.3)


def test_a_seed_gives_one_model_which_ignores_sides_where_the_labels_do():
    first, second = (Spotter(n_networks=1, n_steps=3).fit(make_recordings(["shake", "nod"])).model for _ in range(2))
    assert first.is_mirror_invariant
    assert np.array_equal(first.networks[0].weights, second.networks[0].weights)


@pytest.mark.parametrize(("reference_minutes", "expected"), [(None, (6, 0.4)), (5, (6, 0.4)), (0.25, (12, 0.1))])
def test_more_data_than_reference_minutes_gets_more_steps_and_less_regularisation(
    monkeypatch, reference_minutes, expected
):
    trainers = []
    monkeypatch.setattr(NetworkTrainer, "_update_weights", lambda trainer, *_: trainers.append(trainer))
    recording = AnnotatedRecording("a", "a", make_track([], 60), [Event("nod", 1, 2)])
    Spotter(n_networks=1, n_steps=6, calibrate=False, reference_minutes=reference_minutes).fit([recording])
    (trainer,) = trainers
    assert (trainer.n_steps, trainer.weight_decay) == pytest.approx(expected)
    assert trainer.augmentation.max_distractor_scale == pytest.approx(expected[1])


def test_training_without_a_face_is_refused():
    track = Track(np.full((60, 17, 2), np.nan), np.arange(60) / 30)
    with pytest.raises(InputError, match="no face"):
        Spotter().fit([AnnotatedRecording("a", "a", track, [Event("nod", 0, 1)])])


def test_scores_do_not_depend_on_the_chunks(monkeypatch):
    values = channels.extract_segments(make_track([("nod", 2)], 7.1))[0].values
    whole = GestureModel.load().compute_scores(values)
    monkeypatch.setattr(model, "CHUNK_SIZE", 13)
    np.testing.assert_allclose(GestureModel.load().compute_scores(values), whole, atol=1e-3)


def test_channels_do_not_depend_on_the_chunks(monkeypatch):
    track = make_track([("nod", 2)], 5)
    (expected,) = channels.extract_segments(track)
    monkeypatch.setattr(channels, "CHUNK_FRAMES", 13)
    np.testing.assert_allclose(channels.extract_segments(track)[0].values, expected.values, atol=1e-5)


def make_model_writer(**changes):
    return lambda path: np.savez(path, **GestureModel.load().to_arrays() | changes)


@pytest.mark.parametrize(
    ("write_file", "cause"),
    [
        (lambda path: None, "cannot be read"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(model.SHIPPED_MODEL_PATH.read_bytes()[:9000]), "damaged"),
        (
            lambda path: path.write_bytes(model.SHIPPED_MODEL_PATH.read_bytes().replace(b"\x55\x12", b"\x55\x13")),
            "damaged",
        ),
        (
            lambda path: path.write_bytes(model.SHIPPED_MODEL_PATH.with_name("facemesh.npz").read_bytes()),
            "no gesture model",
        ),
        (make_model_writer(labels=np.array([{}], dtype=object)), "no gesture model"),
        (make_model_writer(weights=np.zeros((1, 7))), "damaged"),
        (make_model_writer(speed=np.full(channels.N_CHANNELS, np.nan)), "damaged"),
        (make_model_writer(format=np.array(3)), "has format 3"),
    ],
)
def test_a_damaged_or_foreign_model_is_refused_by_name(tmp_path, write_file, cause):
    write_file(tmp_path / "mine.npz")
    with pytest.raises(InputError, match=f"mine.npz.*{cause}"):
        GestureModel.load(tmp_path / "mine.npz")
