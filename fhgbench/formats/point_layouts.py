"""Mapping from the columns of a landmark table to points."""

import re
from collections import defaultdict
from functools import lru_cache

import numpy as np

from fhgbench.data.points import MAP_BY_POINT_COUNT, N_POINTS, PointMap
from fhgbench.errors import InputError
from fhgbench.formats.sheet import Sheet, normalise_column_name

EXPECTED_HEADER = (
    "landmark columns (x_0, y_0, ...; x1, y1, ...; 0, 1, 2, ...; or frame, landmark_id, x, y) or OpenFace's pose"
)
POINT_ID_COLUMNS = ("landmark_id", "landmark", "landmark_index", "landmark_idx", "point", "point_id")
OPENFACE_POINT_COUNT = 68
_OPENFACE_COLUMNS = {"success", "confidence", "pose_rx", "pose_tx"}
_COORDINATE_PATTERN = re.compile(r"([xyz])[_ ]?(\d+)")
_MEASUREMENT_PATTERN = re.compile(r"pose_[rt][xyz]|au\d\d_[rc]")
_INTERLEAVED_POINT_COUNTS = (468, 478)


def is_header(column_names: list[str]) -> bool:
    """Return whether normalised column names form the header of a table of landmarks, pose or action units."""
    return has_landmarks(column_names) or bool(find_measurement_columns(column_names))


def has_landmarks(column_names: list[str]) -> bool:
    """Return whether normalised column names include landmark coordinates."""
    names = set(column_names)
    is_wide = {"x_1", "y_1"} <= names or {"x1", "y1"} <= names
    is_interleaved = {"0", "1", "2", str(3 * min(_INTERLEAVED_POINT_COUNTS) - 1)} <= names
    return is_wide or is_long_format(column_names) or is_interleaved


def is_long_format(column_names: list[str]) -> bool:
    """Return whether the table has one row per point instead of one row per face and frame."""
    return {"x", "y"} <= set(column_names) and any(name in column_names for name in POINT_ID_COLUMNS)


def find_measurement_columns(column_names: list[str]) -> list[int]:
    """Return the indices of OpenFace's pose and action unit columns, in the order of their normalised names."""
    indices = [index for index, name in enumerate(column_names) if _MEASUREMENT_PATTERN.fullmatch(name)]
    return sorted(indices, key=column_names.__getitem__)


def find_coordinate_columns(sheet: Sheet) -> np.ndarray:
    """Return the coordinate column indices of a wide-format table.

    Returns
    -------
    column_indices : ndarray of shape (n_points, 2) or (n_points, 3)
        x and y, or X, Y and Z if the table has only OpenFace's 3D points.
    """
    try:
        column_indices = _find_named_columns(tuple(sheet.header))
    except InputError as error:
        raise InputError(f"{sheet.path} {error}") from None
    return _find_interleaved_columns(sheet) if column_indices is None else column_indices


@lru_cache(maxsize=16)  # The files of a corpus share their header.
def _find_named_columns(header: tuple[str, ...]) -> np.ndarray | None:
    columns_by_coordinate: dict[tuple[str, int], list[int]] = defaultdict(list)
    for column_index, name in enumerate(header):
        if match := _COORDINATE_PATTERN.fullmatch(name.lower()):
            columns_by_coordinate[match[1], int(match[2])].append(column_index)
    if not columns_by_coordinate:
        return None
    header_numbers = [number for _, number in columns_by_coordinate]
    point_numbers = range(min([*header_numbers, 1]), max(header_numbers) + 1)

    # OpenFace writes pixels in x_0, then millimetres in X_0. If the case is lost, the column order decides.
    has_depth = ("z", 0) in columns_by_coordinate and len(point_numbers) == OPENFACE_POINT_COUNT
    has_both_sets = has_depth and len(columns_by_coordinate["x", 0]) > 1
    is_openface = "Z_0" in header or not _OPENFACE_COLUMNS.isdisjoint(map(normalise_column_name, header))
    axes = "xyz" if has_depth and is_openface and not has_both_sets else "xy"
    is_case_preserved = has_both_sets and {f"{axis}_{n}" for axis in "xyXYZ" for n in point_numbers} <= set(header)
    expected_count = 2 if has_both_sets else 1

    def find_column(axis: str, number: int) -> int:
        column_indices = columns_by_coordinate[axis, number]
        if len(column_indices) != expected_count:
            raise InputError(
                f"has {len(column_indices)} columns for {axis} of point {number}, "
                f"expected {expected_count}. Correct the header."
            )
        return header.index(f"{axis}_{number}") if is_case_preserved else column_indices[0]

    return np.array([[find_column(axis, number) for axis in axes] for number in point_numbers])


def _find_interleaved_columns(sheet: Sheet) -> np.ndarray:
    index_by_number = {int(name): index for index, name in enumerate(sheet.header) if name.isdecimal()}
    for point_count in _INTERLEAVED_POINT_COUNTS:
        if sorted(index_by_number) == list(range(3 * point_count)):
            return np.array([(index_by_number[3 * i], index_by_number[3 * i + 1]) for i in range(point_count)])
    raise InputError(
        f"{sheet.path} has {len(index_by_number)} numbered columns, expected 1404 or 1434 for Face Mesh x, y, z. "
        "Name the columns x_0, y_0, x_1, ..."
    )


def resolve_point_map(sheet: Sheet, point_count: int, point_map: PointMap | None) -> list[list[int]]:
    """Return, for each of the 17 landmarks, the indices of the table's `point_count` points to average."""
    point_map = point_map or MAP_BY_POINT_COUNT.get(point_count)
    if point_map is None:
        known_counts = ", ".join(map(str, MAP_BY_POINT_COUNT))
        raise InputError(
            f"{sheet.path} has {point_count} points, and the known schemes have {known_counts}. "
            "Specify the indices of the 17 landmarks with dataset.point_map=[...]."
        )
    groups = [list(entry) if isinstance(entry, list | tuple) else [entry] for entry in point_map]
    valid_groups = [[i for i in group if isinstance(i, int) and 0 <= i < point_count] for group in groups]
    if len(groups) != N_POINTS or valid_groups != groups or not all(valid_groups):
        raise InputError(
            f"point_map needs 17 entries, each an index from 0 to {point_count - 1} or a list of indices, "
            f"got {point_map!r}."
        )
    return valid_groups
