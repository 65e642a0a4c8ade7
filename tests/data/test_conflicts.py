"""The checks of `Corpus` and of feature extraction for leaks between folds."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from fhgbench.data.clip import Clip, Corpus
from fhgbench.data.extraction import extract_features
from fhgbench.data.track import Track
from fhgbench.data.video import UntrackedRecording
from fhgbench.errors import InputError
from fhgbench.formats.point_table import PointTable, write_track
from fhgbench.formats.video import FrameDirectory
from fhgbench.runtime.workspace import Workspace
from tests.recordings import make_track
from tests.samples import format_table, make_openface_table

TRACK, OTHER_TRACK = (make_track([], seconds=1, seed=seed) for seed in range(2))


def make_corpus(*recordings, subjects=("ann", "ben"), labels=("nod", "nod")):
    clips = [Clip(f"clip{i}", subjects[i], recording, labels[i]) for i, recording in enumerate(recordings)]
    return Corpus("study", clips, sorted(set(labels)))


@pytest.mark.parametrize(
    "names",
    [
        ("Asli", "asli"),
        ("İsmail", "ismail"),
        ("ASLI", "Aslı"),
        ("ann", "ann\u200b"),
        ("ann lee", " ann\u00a0 lee"),
        ("Zoë", "Zoe\u0308"),
    ],
)
def test_variant_spellings_are_rejected(names):
    with pytest.raises(InputError, match="clips clip0 and clip1 have the subjects"):
        make_corpus(TRACK, OTHER_TRACK, subjects=names)
    with pytest.raises(InputError, match="have the labels"):
        make_corpus(TRACK, OTHER_TRACK, labels=names)


@pytest.mark.parametrize("names", [("007", "7"), ("Zoë", "Zoe"), ("Ann A", "Anna")])
def test_distinct_names_are_accepted(names):
    assert tuple(clip.subject for clip in make_corpus(TRACK, OTHER_TRACK, subjects=names).clips) == names


@pytest.mark.parametrize("decimals", [3, 1, 0])
def test_a_resaved_table_is_the_same_recording(tmp_path, decimals):
    write_track(tmp_path / "a.csv", TRACK)
    table = format_table(*make_openface_table(replace(TRACK, points=TRACK.points.round(decimals))), ";")
    (tmp_path / "b.csv").write_text("Title\n" + table.replace(".", ","))
    for recording in (PointTable(tmp_path / "a.csv"), TRACK):
        with pytest.raises(InputError, match="same recording under subjects 'ann' and 'ben'"):
            make_corpus(recording, PointTable(tmp_path / "b.csv", fps=30))


def test_recordings_that_only_start_alike_or_differ_by_noise_are_distinct():
    for offset in (0.01 * np.arange(30)[:, None, None], np.random.default_rng(0).normal(0, 0.01, (30, 17, 2))):
        assert len(make_corpus(TRACK, Track(TRACK.points + offset, TRACK.times)).clips) == 2


def test_only_leading_rows_are_read_and_replace_reads_nothing_again(tmp_path, monkeypatch):
    row_limits, read_content = [], PointTable.read_content

    def record_limit(table, max_rows):
        row_limits.append(max_rows)
        return read_content(table, max_rows)

    monkeypatch.setattr(PointTable, "read_content", record_limit)
    write_track(tmp_path / "a.csv", TRACK)
    write_track(tmp_path / "b.csv", OTHER_TRACK)
    corpus = make_corpus(PointTable(tmp_path / "a.csv"), PointTable(tmp_path / "b.csv"))
    first_clip, second_clip = replace(corpus, clips=corpus.clips[::-1]).clips
    assert row_limits == [2, 2]
    with pytest.raises(InputError, match="same recording"):
        replace(corpus, clips=[first_clip, replace(second_clip, recording=first_clip.recording)])


def test_extraction_recognises_a_table_in_another_row_order(tmp_path):
    header, rows = make_openface_table(TRACK)
    (tmp_path / "a.csv").write_text(format_table(header, rows))
    (tmp_path / "b.csv").write_text(format_table(header, rows[::-1]))
    corpus = make_corpus(PointTable(tmp_path / "a.csv"), PointTable(tmp_path / "b.csv"))
    with pytest.raises(InputError, match="clip0 and clip1 have the same recording"):
        extract_features(corpus.clips, [], Workspace())


def test_a_copied_video_is_rejected_unless_the_faces_differ(tmp_path):
    clips = []
    for name in "ab":
        (tmp_path / name).mkdir()
        Image.linear_gradient("L").save(tmp_path / name / "1.png")
        video = FrameDirectory(tmp_path / name, 30)
        clips.append(Clip(name, name, UntrackedRecording(name, video), video=video))
    with pytest.raises(InputError, match="same recording"):
        Corpus("study", clips)
    clips[1] = replace(clips[1], recording=replace(clips[1].recording, face=1))
    assert len(Corpus("study", clips).clips) == 2
