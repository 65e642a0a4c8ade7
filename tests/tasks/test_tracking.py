import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fhgbench.corpora import buhmap, buhmap_reenacted, manifest
from fhgbench.data.points import IBUG_68
from fhgbench.data.track import Track
from fhgbench.errors import InputError
from fhgbench.evaluation.landmark_metrics import compute_iod_errors
from fhgbench.formats.point_table import PointTable, write_track
from fhgbench.formats.video import VideoFile
from fhgbench.rendering.face import CHANNELS, MEAN_FACE, apply_pose
from fhgbench.runtime.cache import Cache
from fhgbench.tracking.tracked_video import track_corpus
from tests import videos
from tests.samples import format_table
from tests.thesis.test_tables import SPECS, check_outputs_written, find_table_names, read_table

THESIS_TRACKER = "tracker=thesis", "n_jobs=1"


def test_a_directory_of_videos_becomes_tracks_and_a_bad_file_stops_no_other(inline, tmp_path):
    images, reference_points = videos.render_gesture()
    for name in ("s1/cam 1,a.mp4", "s2/cam 1,a.mp4", "theirs.mp4"):
        videos.write_video(tmp_path / "in" / name, images[:12])
    (tmp_path / "in" / "notes.mp4").write_text("not a video")
    (tmp_path / "in" / "._theirs.mp4").write_text("litter")
    (tmp_path / "in" / "theirs.csv").write_text("the user's own work")

    errors = inline("task=landmarks", "input=in", "output=in", "overlay=true", "tracker=thesis", status=1).stderr
    assert "2 problems" in errors and "notes.mp4 cannot be opened" in errors and "theirs.csv is not a track" in errors
    assert (tmp_path / "in" / "theirs.csv").read_text() == "the user's own work"
    for directory in ("s1", "s2"):
        track = PointTable(tmp_path / "in" / directory / "cam 1,a.csv").read()
        assert compute_iod_errors(track.points, reference_points[:12]).mean() < 0.06
        assert len(list(VideoFile(tmp_path / "in" / directory / "cam 1,a.overlay.mp4").frames())) == 12

    assert "Tracked 1 of 1" in inline("task=landmarks", "input=in/s1", "output=in/s1", *THESIS_TRACKER).stdout


def test_corrected_tracks_and_tracks_of_other_videos_are_never_overwritten(inline, tmp_path):
    for frame_count, subject in ((3, "s1"), (4, "s2")):
        videos.write_video(tmp_path / subject / "cam1.mp4", videos.render_gesture()[0][:frame_count])
        inline("task=landmarks", f"input={subject}", "output=out", *THESIS_TRACKER)
    track_path = tmp_path / "out" / "cam1.csv"
    assert [len(PointTable(path).read()) for path in (track_path, tmp_path / "out/s2/cam1.csv")] == [3, 4]

    original_content = track_path.read_bytes()
    write_track(track_path, PointTable(track_path).read()[:2])
    inline("task=landmarks", "input=s1", "output=out", *THESIS_TRACKER)
    assert len(PointTable(track_path).read()) == 2
    assert (tmp_path / "out" / "cam1.new.csv").read_bytes() == original_content

    # Format 1 has no state directory, so the origin of its tracks is unknown.
    shutil.rmtree(tmp_path / "out" / ".fhgbench")
    inline("task=landmarks", "input=s2", "output=out", *THESIS_TRACKER)
    assert len(PointTable(track_path).read()) == 2
    assert len(PointTable(tmp_path / "out" / "cam1.new-2.csv").read()) == 4


@pytest.fixture
def study_overrides(tmp_path):
    """Write a manifest of short videos with their exact points."""
    rows = []
    for subject in ("s01", "s02"):
        for label in ("nod", "shake"):
            images, reference_points = videos.render_gesture(label, subject)
            videos.write_video(tmp_path / f"{subject}{label}.mp4", images[:24])
            write_track(tmp_path / f"{subject}{label}.csv", Track(reference_points[:24:2], np.arange(0, 24, 2) / 30))
            rows.append((f"{subject}{label}.mp4", subject, label, f"{subject}{label}.csv"))
    (tmp_path / "clips.csv").write_text(format_table(["path", "subject", "label", "reference"], rows))
    return "dataset=manifest", "dataset.path=clips.csv"


def test_an_ablation_is_scored_against_a_manifests_reference(cli, inline, study_overrides):
    stdout = inline("task=track", *study_overrides, *THESIS_TRACKER, "tracker.without=null,refinement").stdout
    full, without = (result["metrics"] for result in cli.load_results())
    assert full["within_10"] > 0.88 and full["delta_aucdc"] == 0 and "ΔAUCDC" in stdout
    assert without["delta_aucdc"] == pytest.approx(full["aucdc"] - without["aucdc"]) != 0


def test_recognition_accepts_videos_or_their_reference_points(cli, inline, study_overrides):
    inline(*study_overrides, "tracker=thesis,reference", "classifier=dct_mnn")
    tracked, reference = (pd.read_csv(result["directory"] / "predictions.csv") for result in cli.load_results())
    assert tracked["predicted"].notna().all() and (tracked["score_nod"] != reference["score_nod"]).all()


class CountingTracker:
    """Two faces of one size, and a log entry for each call."""

    def __init__(self, log_path):
        self.log_path = str(log_path)

    def track(self, frames):
        times = np.array([frame.time for frame in frames])
        with open(self.log_path, "a") as file:  # noqa: PTH123
            file.write("x")
        return [Track(np.tile(MEAN_FACE[:, :2] + x, (len(times), 1, 1)), times) for x in (100, 300)]


def test_a_video_is_tracked_once_for_all_its_clips_and_faces(tmp_path):
    videos.write_video(tmp_path / "a.mp4", np.zeros((30, 32, 32, 3), np.uint8))
    rows = [("a.mp4", "x", "nod", 0, 0.3, 0), ("a.mp4", "x", "no", 0.5, 0.9, 0), ("a.mp4", "y", "no", 0, 0.3, 1)]
    (tmp_path / "m.csv").write_text(format_table(["path", "subject", "label", "start", "end", "face"], rows))
    for _ in range(2):
        corpus = track_corpus(manifest.load(tmp_path / "m.csv"), CountingTracker(tmp_path / "notes"), Cache(tmp_path))
        assert [(len(clip.track()), clip.track().face) for clip in corpus.clips] == [(10, 0), (13, 0), (10, 1)]
    assert (tmp_path / "notes").read_text() == "x"

    (tmp_path / "m.csv").write_text("path,subject,label\na.mp4,x,nod\n")
    with pytest.raises(InputError, match="several faces"):
        track_corpus(manifest.load(tmp_path / "m.csv"), CountingTracker(tmp_path / "notes"), Cache()).clips[0].track()
    with pytest.raises(InputError, match="no reference points"):
        manifest.load(tmp_path / "m.csv").clips[0].track()


def test_buhmaps_videos_are_listed_by_name(tmp_path):
    with pytest.raises(InputError, match="DATASET=buhmap_reenacted"):
        buhmap.load()
    for name in ("videos/ayse_6_3.avi", "videos/Ayse_1_1.AVI", "ali_2_1.avi"):
        videos.write_video(tmp_path / name, np.zeros((2, 32, 32, 3), np.uint8))
    assert [(clip.subject, clip.label) for clip in buhmap.load(tmp_path).clips] == [("ali", "shake"), ("ayse", "nod")]


def test_re_enactment_recovers_a_known_motion():
    rng = np.random.default_rng(0)
    shape = rng.normal(0, 40, (68, 3))
    shape[list(IBUG_68)] = MEAN_FACE - MEAN_FACE[:4].mean(axis=0)
    motion, displacement = np.zeros((2, len(CHANNELS))), np.zeros((2, 68, 3))
    motion[1, :6], displacement[1, 57] = (10, -20, 5, 3, 4, -30), (0, 8, 0)
    estimated_motion, estimated_displacement = buhmap_reenacted.decompose_motion(
        apply_pose(shape + displacement, motion) + 500
    )
    assert_allclose(estimated_motion - estimated_motion[0], motion, atol=1e-6)
    assert_allclose(estimated_displacement, displacement[:, list(IBUG_68)], atol=1e-6)


@pytest.mark.slow
def test_every_table_of_chapter_4_runs_on_the_synthetic_corpus(cli, inline):
    names = find_table_names("tracking_")
    small = "dataset=synthetic", "dataset.n_subjects=1", "dataset.repetitions=1", "dataset.fps=6"
    inline("task=table", f"table={','.join(names)}", *small)
    check_outputs_written(cli, names)
    assert {SPECS[name].number for name in names} >= {"4.1", "4.7", "4.8", *(f"4.{n}" for n in range(11, 18))}
    assert read_table(cli, "4.17").loc["all", "refinement (thesis)"] == 18.9
    assert_allclose(read_table(cli, "4.1").filter(regex=r"^\d( or later)?$").sum(axis=1), 100, atol=0.01)
