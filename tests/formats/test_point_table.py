"""Reading and writing of landmark tables."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fhgbench.data.points import FACE_MESH
from fhgbench.errors import InputError
from fhgbench.formats import sheet
from fhgbench.formats.point_table import PointTable, write_track
from tests import samples
from tests.samples import (
    flatten_coordinates,
    format_table,
    make_coordinate_names,
    make_dense_points,
    make_openface_table,
)

TRACK = samples.make_gesture_track()[:12]
VALID_TABLE = format_table(*make_openface_table(TRACK))
FRAME_SIZE = {"width": 640, "height": 480}


@pytest.fixture(autouse=True)
def use_small_blocks(monkeypatch):
    """Make short tables use both the per-cell parser and the block parser, as long tables do."""
    monkeypatch.setattr(sheet, "BLOCK_LINE_COUNT", 3)


@pytest.fixture
def read_table(tmp_path):
    def write_and_read(content, columns=(), **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return PointTable(path, **options).read(columns)

    return write_and_read


def assert_tracks_close(track, expected=TRACK):
    assert_allclose(track.points, expected.points, atol=2e-3)
    assert_allclose(track.times, expected.times, atol=1e-3)


def transform_header(transform):
    header, body = VALID_TABLE.split("\n", 1)
    return f"{transform(header)}\n{body}"


TABLE_VARIANTS = {
    "unmodified": VALID_TABLE,
    "spaces": VALID_TABLE.replace(",", ",  "),
    "decimal commas": VALID_TABLE.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', VALID_TABLE),
    "tabs": VALID_TABLE.replace(",", "\t"),
    "BOM and CRLF": "\ufeff" + VALID_TABLE.replace("\n", "\r\n"),
    "CR": VALID_TABLE.replace("\n", "\r"),
    "upper case": transform_header(str.upper),
    "title case": transform_header(str.title),
    "blank rows": VALID_TABLE.replace("\n", "\n,,,\n\n"),
    "title lines": "sep=,\nStudy 3, camera 1\n\n" + VALID_TABLE,
    "trailing separators": VALID_TABLE.replace("\n", ",\n"),
    "duplicated": VALID_TABLE + VALID_TABLE,
    "reverse order": format_table(make_openface_table(TRACK)[0], make_openface_table(TRACK)[1][::-1]),
}


@pytest.mark.parametrize("variant", TABLE_VARIANTS)
def test_all_variants_of_a_table_give_the_same_track(read_table, variant):
    assert_tracks_close(read_table(TABLE_VARIANTS[variant]))


@pytest.mark.parametrize(("column", "value"), [(4, 0), (4, "FALSE"), (44, ""), (44, "-nan(ind)"), (44, "inf")])
def test_a_failed_frame_is_missing_not_zero(read_table, column, value):
    header, rows = make_openface_table(TRACK)
    rows[3][column] = value
    track = read_table(format_table(header, rows))
    assert np.isnan(track.points[3]).all() and track.face_mask.sum() == len(TRACK) - 1


def test_a_frame_of_zeros_is_missing(read_table):
    header, rows = make_openface_table(TRACK)
    rows[3][8:] = [0] * 136
    assert not read_table(format_table(header, rows)).face_mask[3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VALID_TABLE.replace(".", ","), r"line 2: \d+ fields, but the header has 144"),
        (VALID_TABLE[:-700], r"line 13: \d+ fields, but the header has 144.*cut short"),
        (VALID_TABLE.replace(",0.100,", ",soon,"), "line 5: 'soon' is not a number"),
        (VALID_TABLE.replace(",0.100,", ',"1,234",'), "both points.*and commas"),
        (VALID_TABLE.replace(",0.100,", ",,"), "row 4 .* has no time"),
        (VALID_TABLE.replace(",0.100,", ",0.067,"), "share a timestamp"),
        (VALID_TABLE.replace(",0.100,", ",0.001,"), "timestamps decrease"),
        (re.sub(r",0,0\.(\d+),", r",0,\g<1>000,", VALID_TABLE), "'timestamp'.*neither seconds nor milliseconds"),
        (VALID_TABLE.replace("y_40", "other"), "0 columns for y of point 40"),
        (VALID_TABLE.split("\n")[0], "no rows"),
        (VALID_TABLE.encode("utf-16"), "not UTF-8"),
        ("", "no header"),
        ("x" * 2_000_000, "not a table"),
    ],
    ids=range(13),
)
def test_the_error_for_an_invalid_table_states_the_cause(read_table, content, message):
    with pytest.raises(InputError, match=rf"0\.csv.*{message}"):
        read_table(content)


@pytest.mark.parametrize("convert_case", [str, str.lower, str.upper, str.swapcase])
def test_openface_3d_columns_are_never_read_as_pixels(read_table, convert_case):
    header, rows = make_openface_table(TRACK)
    columns_3d = make_coordinate_names(68, "XYZ")
    assert_tracks_close(
        read_table(format_table(map(convert_case, header + columns_3d), [row + list(range(204)) for row in rows]))
    )


def test_the_error_for_a_point_without_values_names_it(read_table):
    header, rows = make_openface_table(TRACK)
    with pytest.raises(InputError, match="no values for point 6"):
        read_table(format_table(header, [[*row[:38], "", *row[39:]] for row in rows]))


def test_additional_columns_are_selected_by_pattern(read_table):
    header, rows = make_openface_table(TRACK)
    track = read_table(
        format_table(header + make_coordinate_names(68, "XYZ"), [row + [5] * 204 for row in rows]), ["pose_R*", "x_*"]
    )
    assert_allclose(track.arrays["pose_R*"], [row[5:8] for row in rows])
    assert track.arrays["x_*"].shape == (len(TRACK), 68)
    with pytest.raises(InputError, match=r"no column like 'AU\*'"):
        read_table(VALID_TABLE, ["AU*"])


def test_a_native_table_round_trips_with_missing_rows(tmp_path):
    track = replace(TRACK, points=np.where(np.arange(12)[:, None, None] == 5, np.nan, TRACK.points))
    write_track(tmp_path / "t.csv", track)
    assert_tracks_close(PointTable(tmp_path / "t.csv").read(), track)


def test_py_feat_times_are_computed_from_frame_numbers(read_table):
    rows = [
        [*flatten_coordinates(points), "a, b.mp4".join('""'), frame]
        for frame, points in enumerate(make_dense_points(TRACK.points))
    ]
    content = format_table([*make_coordinate_names(68), "input", "frame"], rows[::2])
    assert_tracks_close(read_table(content, fps=30), TRACK[::2])
    with pytest.raises(InputError, match=r"dataset\.fps"):
        read_table(content)


def make_mediapipe_table(layout):
    mesh = make_dense_points(TRACK.points, FACE_MESH, 468) / (640, 480)
    mesh = np.concatenate([mesh, np.zeros_like(mesh[..., :1])], axis=2)
    if layout == "numbered":
        return format_table(range(1404), mesh.reshape(len(mesh), -1))
    if layout == "long":
        rows = [[frame, point, *xyz] for frame, points in enumerate(mesh) for point, xyz in enumerate(points)]
        return format_table(["frame", "landmark_id", "x", "y", "z"], rows)
    holistic = np.pad(mesh, ((0, 0), (33, 0), (0, 1)))
    header = ["class", *(f"{axis}{point}" for point in range(1, 502) for axis in "xyzv")]
    return format_table(header, [["nod", *points.ravel()] for points in holistic])


@pytest.mark.parametrize("layout", ["numbered", "long", "holistic"])
def test_mediapipe_fractions_require_the_frame_size(read_table, layout):
    assert_tracks_close(read_table(make_mediapipe_table(layout), fps=30, **FRAME_SIZE))
    with pytest.raises(InputError, match=r"fractions.*dataset\.width"):
        read_table(make_mediapipe_table(layout), fps=30)


def test_an_unknown_scheme_requires_a_point_map(read_table):
    points = np.concatenate([TRACK.points[:, :1] + 3, TRACK.points[:, :0:-1], TRACK.points[:, :1] - 3], axis=1)
    content = format_table(make_coordinate_names(18), map(flatten_coordinates, points))
    assert_tracks_close(read_table(content, fps=30, point_map=[[0, 17], *range(16, 0, -1)]))
    with pytest.raises(InputError, match=r"18 points.*point_map"):
        read_table(content, fps=30)
    with pytest.raises(InputError, match="17 entries"):
        read_table(content, fps=30, point_map=list(range(2, 19)))


def test_face_ids_are_consistent_when_table_ids_and_row_order_swap(read_table):
    right_track = replace(TRACK, points=TRACK.points + np.array([300, 0]))
    (header, left_rows), (_, right_rows) = make_openface_table(TRACK, 0), make_openface_table(right_track, 1)
    for frame in range(6, 12):
        left_rows[frame][1], right_rows[frame][1] = 1, 0
    del left_rows[8]
    content = format_table(header, sorted(left_rows + right_rows))
    assert_tracks_close(read_table(content, face=1), right_track)
    assert_tracks_close(read_table(content, face=0)[np.arange(12) != 8], TRACK[np.arange(12) != 8])
    with pytest.raises(InputError, match=r"several faces.*0 \(near x = .*1 \(near x = "):
        read_table(content)


def test_rows_that_alternate_between_two_positions_are_two_faces(read_table):
    alternating_track = replace(TRACK, points=TRACK.points + (np.arange(12) % 2 * 300)[:, None, None])
    assert (
        read_table(format_table(*make_openface_table(alternating_track)), face=0).face_mask.tolist()
        == [True, False] * 6
    )


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.integers(0, len(VALID_TABLE)), st.integers(0, 30), st.text(',;.\t\n\r" -e09x_\0\ufeff', max_size=4))
def test_any_edit_gives_a_track_or_an_error_that_names_the_file(read_table, offset, removed_count, inserted):
    try:
        track = read_table(VALID_TABLE[:offset] + inserted + VALID_TABLE[offset + removed_count :])
    except InputError as error:
        assert ".csv" in str(error)
    else:
        assert np.isnan(track.points[~track.face_mask]).all()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(len(VALID_TABLE) // 2, len(VALID_TABLE)), st.integers(0, 3), st.text(',;".#\n\r -e1x', max_size=3))
def test_the_block_size_affects_neither_tracks_nor_errors(tmp_path, monkeypatch, offset, removed_count, inserted):
    (tmp_path / "a.csv").write_bytes((VALID_TABLE[:offset] + inserted + VALID_TABLE[offset + removed_count :]).encode())

    def read_with_block_size(line_count):
        monkeypatch.setattr(sheet, "BLOCK_LINE_COUNT", line_count)
        try:
            return [
                (track.points.tobytes(), track.times.tobytes())
                for track in PointTable(tmp_path / "a.csv").read_all_faces()
            ]
        except InputError as error:
            return str(error)

    assert read_with_block_size(1) == read_with_block_size(3) == read_with_block_size(1000)
