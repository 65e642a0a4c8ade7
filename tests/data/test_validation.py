import numpy as np
import pandas as pd
import pytest

from fhgbench import Clip, Corpus, Event, Frame, InputError, Scores, Track

POINTS = np.zeros((2, 17, 2))
TRACK = Track(POINTS, [0, 1])
CLIP = Clip("clip", "subject", TRACK)
IMAGE = np.zeros((4, 4, 3), np.uint8)
ROWS = pd.DataFrame({"clip": ["1", "2"]})


@pytest.mark.parametrize(
    ("constructor", "arguments", "message"),
    [
        (Track, ([0, 1], POINTS), r"Track.times must have shape \(n_frames,\), got \(2, 17, 2\)"),
        (Track, (np.zeros((2, 68, 2)), [0, 1]), r"Track.points must have shape \(2, 17, 2\).*got \(2, 68, 2\)"),
        (Track, ("points.csv", [0, 1]), "Track.points must be .* got 'points.csv'"),
        (Track, (POINTS, None), "Track.times"),
        (Track, (POINTS, [0, 1], -1), "Track.face"),
        (Track, (POINTS, [0, 1], 0, [POINTS]), "Track.arrays"),
        (Clip, ("clip", 7, TRACK), "Clip.subject must be a string, got 7"),
        (Clip, ("clip", "subject", "points.csv"), "Clip.recording must be a Track"),
        (Clip, ("clip", "subject", TRACK, "nod", 1.0), "Clip.ratings"),
        (Clip, ("clip", "subject", TRACK, "nod", {}, "0:01"), "Clip.start"),
        (Clip, ("clip", "subject", TRACK, "nod", {}, 2, 1), "start=2 and end=1"),
        (Clip, ("clip", "subject", TRACK, "nod", {}, 0, 1, "", "video.mp4"), "Clip.video"),
        (Corpus, ([CLIP], "study"), "Corpus.name"),
        (Corpus, ("study", CLIP), "Corpus.clips"),
        (Corpus, ("study", [TRACK]), "Corpus.clips must be a Clip"),
        (Corpus, ("study", [CLIP], [0, 1]), "Corpus.classes"),
        (Event, (0, 1, "nod"), "Event.label"),
        (Event, ("nod", 0, np.nan), "Event.end must be a finite number"),
        (Event, ("nod", 2, 1), "start=2 and end=1"),
        (Frame, (IMAGE, 0.0), "Frame.time"),
        (Frame, (0.0, None), "Frame.image"),
        (Frame, (0.0, IMAGE[..., 0]), r"got uint8 of shape \(4, 4\)"),
        (Frame, (0.0, IMAGE / 255), "got float64"),
        (Scores, ({"clip": ["1"]}, ["nod"], [[1.0]]), "Scores.rows"),
        (Scores, (ROWS, ["nod", "shake"], np.ones((2, 3))), r"\(2, 2\), got \(2, 3\)"),
    ],
)
def test_invalid_argument_is_rejected(constructor, arguments, message):
    with pytest.raises(InputError, match=message):
        constructor(*arguments)


def test_track_converts_lists_and_preserves_arrays():
    assert Track(POINTS.tolist(), [0, 1]).points.shape == POINTS.shape
    assert TRACK.points is POINTS


def test_clip_wraps_a_track():
    assert CLIP.recording.read() is TRACK


def test_numpy_face_index_is_converted():
    assert repr(Event("nod", 0, 1, face=np.int64(1))) == repr(Event("nod", 0, 1, face=1))
    assert type(Track(POINTS, [0, 1], np.int64(1)).face) is int
