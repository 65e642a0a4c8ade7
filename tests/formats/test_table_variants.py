"""Landmark tables with other time columns, column groups, layouts and tracker faults."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fhgbench.data.clip import Clip
from fhgbench.data.track import Track
from fhgbench.errors import InputError
from fhgbench.features.columns import Columns
from fhgbench.features.geometric import Geometric
from fhgbench.formats.point_table import POSE_COLUMNS, PointTable, is_point_table
from fhgbench.spotting.channels import extract_segments
from tests.recordings import make_track, spot_events
from tests.samples import flatten_coordinates, format_table, make_coordinate_names, make_dense_points

TRACK = make_track([("nod", 3)], seconds=7)
COORDINATES = list(map(flatten_coordinates, TRACK.points))
FRAMES = np.arange(len(TRACK))


@pytest.fixture
def write_table(tmp_path):
    def write_content(content, **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text(content, "utf-8")
        return PointTable(path, **options)

    return write_content


def format_columns(columns, coordinates=COORDINATES):
    rows = [[*metadata, *row] for *metadata, row in zip(*columns.values(), coordinates, strict=True)]
    return format_table([*columns, *make_coordinate_names(17)], rows)


def assert_one_nod(track):
    assert [(event.label, event.start) for event in spot_events(track)] == [("nod", pytest.approx(3, abs=0.3))]
    assert len(extract_segments(track)) == 1


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *[(name, TRACK.times) for name in ("time", "t", "Time (s)", "Time..s.", "time_sec", "seconds", "Time Stamp")],
        *[(name, TRACK.times * 1e3) for name in ("time", "timestamp", "timestamp_ms", "Time [ms]", "timeMs")],
        ("time (µs)", TRACK.times * 1e6),
        ("time_in_minutes", TRACK.times / 60),
        ("timestamp", 1.7e12 + TRACK.times * 1e3),
        ("time", [f"00:00:{time:09.6f}" for time in TRACK.times]),
        ("time", [f"2024-05-01T10:00:{time:09.6f}" for time in TRACK.times]),
    ],
)
def test_time_columns_are_converted_to_seconds(write_table, name, values):
    assert_allclose(write_table(format_columns({name: values})).read().times, TRACK.times, atol=1e-5)


@pytest.mark.parametrize("name", ["frame_number", "frame_idx", "Frame #", "FrameNo", "frame index", "frame_id"])
def test_frame_columns_retain_the_times_after_absent_rows(write_table, name):
    table = write_table(format_columns({name: FRAMES[60:]}, COORDINATES[60:]), fps=30)
    assert_allclose(table.read().times, TRACK.times[60:])


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("time", FRAMES * 4, "both seconds and milliseconds"),
        ("time", FRAMES * 33333, "neither seconds nor milliseconds"),
        ("time_s", FRAMES * 33, "implausible in the unit"),
        ("time", TRACK.times.round(1), "share a timestamp"),
    ],
)
def test_implausible_times_are_rejected_unless_fps_replaces_them(write_table, caplog, name, values, cause):
    content = format_columns({name: values})
    with pytest.raises(InputError, match=f"column '{name}'.*{cause}"):
        write_table(content).read()
    assert_allclose(write_table(content, fps=30).read().times, TRACK.times)
    assert "fps=30 instead" in caplog.text


def test_plausible_times_take_precedence_over_fps_which_resolves_an_ambiguous_unit(write_table, caplog):
    assert_allclose(write_table(format_columns({"time": FRAMES * 4}), fps=250).read().times, FRAMES / 250)
    assert not caplog.text
    assert_allclose(write_table(format_columns({"time": FRAMES * 40}), fps=30).read().times, FRAMES / 25)
    assert "at 25 fps" in caplog.text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.floats(1, 190), st.sampled_from([1, 1000]))
def test_the_unit_is_inferred_at_all_usual_frame_rates(write_table, fps, units_per_second):
    table = write_table(format_columns({"time": FRAMES[:9] / (fps + 0.1) * units_per_second}, COORDINATES[:9]))
    assert_allclose(table.read().times, FRAMES[:9] / (fps + 0.1))


def make_camera_points():
    """Return 3D points in millimetres, whose projection by OpenFace's default camera is `TRACK`."""
    depths = np.broadcast_to(np.linspace(580, 640, 68)[:, None], (len(TRACK), 68, 1))
    return np.concatenate([(make_dense_points(TRACK.points) - (320, 240)) * depths / 500, depths], axis=2)


@pytest.mark.parametrize("axes", ["xyXYZ", "XYZ"])
def test_openface_images_without_success_give_pixels(write_table, axes):
    points = np.concatenate([make_dense_points(TRACK.points), make_camera_points()], axis=2)[..., -len(axes) :]
    rows = [[0, 0.03 if frame == 5 else 0.98, *flatten_coordinates(row)] for frame, row in enumerate(points)]
    track = write_table(format_table(["face", "confidence", *make_coordinate_names(68, axes)], rows), fps=30).read()
    assert np.flatnonzero(~track.face_mask).tolist() == [5]
    assert_allclose(track.points[6:], TRACK.points[6:], atol=2e-3)
    assert_allclose(track.times, TRACK.times)


def test_a_pose_table_has_faces_without_points(write_table):
    rows = [[frame + 1, frame / 30, int(frame != 2), frame / 100, 0, 0] for frame in range(10)]
    table = write_table(format_table(["frame", "timestamp", "success", "pose_Rx", "pose_Ry", "pose_Rz"], rows))
    (track,) = table.read_all_faces(optional_columns=[POSE_COLUMNS, "AU*"])
    assert not track.has_points and np.flatnonzero(~track.face_mask).tolist() == [2]
    assert list(track.arrays) == [POSE_COLUMNS]
    clip = Clip("clip", "subject", table)
    assert_allclose(Columns(columns=[POSE_COLUMNS]).extract(clip)[:, 0], np.arange(10) / 100)
    with pytest.raises(InputError, match=r"no landmarks.*Geometric.*features=columns"):
        Geometric().extract(clip)
    with pytest.raises(InputError, match="requires landmarks"):
        extract_segments(track)
    with pytest.raises(InputError, match=r"0\.csv has no landmarks"):
        table.read_all_faces()


@pytest.mark.parametrize("has_position", [True, False])
def test_the_faces_of_a_pose_table_are_separated(write_table, has_position):
    header = ["frame", "face_id", "pose_Rx", *(["pose_Tx", "pose_Ty"] if has_position else ["a", "b"])]
    rows = [[frame, face, face + frame / 100, 400 * face, 0] for frame in range(9) for face in (0, 1)]
    tracks = write_table(format_table(header, rows), fps=30).read_all_faces([POSE_COLUMNS])
    assert [track.arrays[POSE_COLUMNS][-1, 0] for track in tracks] == [0.08, 1.08]


@pytest.mark.parametrize(("separator", "quote"), [(" ", '"'), (" ", ""), ("\t", '"'), ("\t", ""), (",", '"')])
@pytest.mark.parametrize("has_row_names", [True, False])
def test_the_layouts_of_r_are_read(write_table, separator, quote, has_row_names):
    header = [f"{quote}{name}{quote}" for name in ["time", *make_coordinate_names(17)]]
    rows = [[time, *row] for time, row in zip(TRACK.times, COORDINATES, strict=True)]
    rows[4][3] = "NA"
    if has_row_names:
        rows = [[f"{quote}{number}{quote}", *row] for number, row in enumerate(rows, 1)]
    track = write_table(format_table(header, rows, separator)).read()
    assert_allclose(track.times, TRACK.times)
    assert_allclose(track.points[track.face_mask], TRACK.points[FRAMES != 4], atol=1e-3)


@pytest.mark.parametrize(("rows", "offset"), [([50], 200), ([0], 200), ([50], 70), ([20, 21, 22, 150, 209], -300)])
def test_outlier_rows_are_missing_frames(write_table, caplog, rows, offset):
    coordinates = np.array(COORDINATES)
    coordinates[rows] += offset
    (track,) = write_table(format_columns({"timestamp": TRACK.times}, coordinates)).read_all_faces()
    assert (track.face, np.flatnonzero(~track.face_mask).tolist()) == (0, rows)
    assert f"{len(rows)} outlier rows" in caplog.text
    assert_one_nod(track)


@pytest.mark.parametrize("duplicated_frames", [FRAMES[40:43], FRAMES[1:]])
def test_duplicate_detections_are_one_face(write_table, duplicated_frames):
    frames = np.r_[duplicated_frames, FRAMES]
    coordinates = np.r_[np.array(COORDINATES)[duplicated_frames] + 20, COORDINATES]
    order = np.argsort(frames, kind="stable")
    (track,) = write_table(format_columns({"frame": frames[order]}, coordinates[order]), fps=30).read_all_faces()
    assert_allclose(track.points[:85], TRACK.points[:85], atol=1e-3)


def test_a_person_who_appears_for_a_second_is_a_second_face(write_table):
    coordinates = np.r_[COORDINATES, np.array(COORDINATES[:30]) + 300]
    tracks = write_table(format_columns({"frame": np.r_[FRAMES, FRAMES[:30]]}, coordinates), fps=30).read_all_faces()
    assert [track.face_mask.sum() for track in tracks] == [210, 30]


def test_concatenated_recordings_are_not_duplicate_detections(write_table):
    content = format_columns({"timestamp": np.r_[TRACK.times[:105], TRACK.times[:105]]})
    with pytest.raises(InputError, match="restart at row 106"):
        write_table(content).read()


@pytest.mark.parametrize(("source_fps", "fps", "noise"), [(15, 60, 0), (15, 60, 0.05), (12, 50, 0), (25, 30, 0)])
def test_repeated_frames_are_not_cuts_and_do_not_hide_one(source_fps, fps, noise):
    source_track, times = make_track([("nod", 3)], seconds=7, fps=source_fps), np.arange(7 * fps) / fps
    points = source_track.points[(times * source_fps + 1e-6).astype(int)]
    track = Track(points + np.random.default_rng(0).normal(0, noise, points.shape), times)
    assert_one_nod(track)
    track.points[6 * fps :] += 40
    assert [round(segment.start, 1) for segment in extract_segments(track)] == [0, 6]


def test_an_isolated_repeat_is_retained():
    points = TRACK.points.copy()
    points[100] = points[99]
    (segment,) = extract_segments(replace(TRACK, points=points))
    points[100] += 1e-3
    assert_allclose(segment.values, extract_segments(replace(TRACK, points=points))[0].values, atol=1e-4)


@pytest.mark.parametrize("frame_count", [8, 15, 28])
def test_a_freeze_followed_by_a_jump_is_neither_a_cut_nor_an_absence(frame_count):
    points = TRACK.points + 30 * (frame_count + 20 <= FRAMES)[:, None, None]
    points[20 : 20 + frame_count] = points[20]
    (segment,) = extract_segments(replace(TRACK, points=points))
    assert len(segment.values) == len(TRACK)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("session.openface", format_columns({"frame": FRAMES}).encode(), True),
        ("video.m2ts", np.random.default_rng(0).bytes(5000), False),
        ("zeros.bin", bytes(2_000_000), False),
        ("damaged.xlsx", b"PK\3\4", False),
        ("notes.txt", b"The columns x1 y1 are pixels.\nSee the manual.\n", False),
        ("utf16.csv", "x_1,y_1".encode("utf-16"), True),
    ],
    ids=range(6),
)
def test_tables_are_recognised_by_content(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content)
    assert is_point_table(tmp_path / name) is expected
