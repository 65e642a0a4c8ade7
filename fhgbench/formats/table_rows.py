"""Decoding of a landmark table's rows, before times and faces are assigned."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from fhgbench.data.points import PointMap
from fhgbench.errors import InputError
from fhgbench.formats import point_layouts
from fhgbench.formats.numbers import parse_time_unit, to_snake_case
from fhgbench.formats.sheet import Sheet, normalise_column_name, open_sheet

MIN_CONFIDENCE = 0.5  # replaces `success` in OpenFace tables that lack it
MAX_POINTS_PER_FRAME = 543  # MediaPipe Holistic; converts a limit on frames to lines of a long-format table
_FRAME_PATTERN = re.compile(r"frames?(_?(number|num|no|nr|n|index|idx|id))?")
_TIME_PATTERN = re.compile(
    r"((frame|video|elapsed|pts|pos)_?)?time(_?stamps?)?(?P<unit>.*)"
    r"|(ts|t|elapsed|pts|pos)(?P<suffix>_.+)?|(?P<bare>sec|seconds|ms|msec|millis|milliseconds)"
)

Columns = dict[str, np.ndarray]
DensePoints = Mapping[int, tuple[str, Sequence[int]]]
"""By a table's number of points: a name, and the indices of further points to read under that name."""


@dataclass(frozen=True)
class MetadataLayout:
    """Column indices by role (frame, timestamp, face_id, ...), and the time column's units per second if stated."""

    indices: dict[str, int]
    units_per_second: float | None


@dataclass(frozen=True, eq=False)
class TableRows:
    """One row per detection, in file order.

    Attributes
    ----------
    path : Path
        The table.
    header : sequence of str
        Its column names.
    layout : MetadataLayout
        The columns of `metadata`.
    points : ndarray of shape (n_rows, 17, 2) or (n_rows, 17, 3), or None
        Landmarks in the table's unit, or None if it has none.
    content : ndarray of shape (n_rows, n_values)
        The flattened `points`, or else the pose and action units.
    metadata, arrays : dict of ndarray
        The metadata columns by role, and the columns that match each requested pattern.
    is_openface : bool
        Whether OpenFace's conventions apply: frames count from 1, and `confidence` indicates a face.
    dense_points : dict of ndarray
        The requested further points, in the unit of `points`.
    """

    path: Path
    header: Sequence[str]
    layout: MetadataLayout
    points: np.ndarray | None
    content: np.ndarray
    metadata: Columns
    arrays: Columns
    is_openface: bool
    dense_points: Columns = field(default_factory=dict)

    @property
    def face_mask(self) -> np.ndarray:
        """Whether each row has values and is not marked as a failure."""
        finite_mask = np.isfinite(self.content)
        face_mask = finite_mask[:, finite_mask.any(axis=0)].all(axis=1) & finite_mask.any(axis=1)
        if self.points is not None:
            face_mask &= self.content.any(axis=1)
        if "success" in self.metadata:
            return face_mask & (self.metadata["success"] != 0)
        if self.is_openface:
            return face_mask & ~(self.metadata["confidence"] < MIN_CONFIDENCE)
        return face_mask


def read_rows(
    path: Path,
    point_map: PointMap | None,
    patterns: Sequence[str] = (),
    optional_patterns: Sequence[str] = (),
    max_rows: int | None = None,
    dense_points: DensePoints | None = None,
) -> TableRows:
    """Decode a table, or its first `max_rows` rows, with the columns that match the glob patterns."""
    dense_points = dense_points if dense_points and point_map is None else {}
    with open_sheet(path, point_layouts.is_header, point_layouts.EXPECTED_HEADER) as sheet:
        names = list(map(normalise_column_name, sheet.header))
        is_long_format = point_layouts.is_long_format(names)
        if max_rows is not None:
            line_count = max_rows * (MAX_POINTS_PER_FRAME if is_long_format else 1)
            sheet.lines = islice(filter(str.strip, sheet.lines), line_count)
        if is_long_format:
            if patterns:
                raise InputError(f"{path} has one row per point, so it has no columns like '{patterns[0]}'.")
            return _read_long_format(sheet, point_map, dense_points)
        pattern_columns = {pattern: _match_columns(sheet, pattern) for pattern in [*patterns, *optional_patterns]}
        for pattern in patterns:
            if not pattern_columns[pattern]:
                raise InputError(
                    f"{path} has no column like '{pattern}', which the features require. "
                    "Export these columns or select other features."
                )
        matched_columns = {pattern: indices for pattern, indices in pattern_columns.items() if indices}
        return _read_wide_format(sheet, names, point_map, matched_columns, dense_points)


def _match_columns(sheet: Sheet, pattern: str) -> list[int]:
    for normalise in (str, normalise_column_name):
        if indices := [i for i, name in enumerate(sheet.header) if fnmatchcase(normalise(name), normalise(pattern))]:
            return indices
    return []


def _find_metadata_layout(sheet: Sheet, roles: tuple[str, ...]) -> MetadataLayout:
    """Find the frame and time columns, and the columns named in `roles`."""
    try:
        return _parse_metadata_header(tuple(sheet.header), roles)
    except InputError as error:
        raise InputError(f"{sheet.path}: {error}") from None


@lru_cache(maxsize=16)  # The files of a corpus share their header.
def _parse_metadata_header(header: tuple[str, ...], roles: tuple[str, ...]) -> MetadataLayout:
    names = list(map(to_snake_case, header))
    units_by_time_name: dict[str, float | None] = {}
    for name in names:
        if match := _TIME_PATTERN.fullmatch(name):
            unit = match["unit"] or match["suffix"] or match["bare"]
            if not unit or parse_time_unit(unit):
                units_by_time_name[name] = parse_time_unit(unit) if unit else None
    # The standard names take precedence, then a time column that states its unit.
    time_names = sorted(units_by_time_name, key=lambda name: (name != "timestamp", not units_by_time_name[name]))
    frame_names = sorted(filter(_FRAME_PATTERN.fullmatch, names), key=lambda name: name != "frame")
    candidates = {"frame": frame_names, "timestamp": time_names, **{role: [role] for role in roles}}
    if names[:2] == ["face", "confidence"]:  # OpenFace's output for images
        candidates["face_id"] = ["face"]

    indices = {}
    for role, role_names in candidates.items():
        if role_names and role_names[0] in names:
            if (column_count := names.count(role_names[0])) > 1:
                raise InputError(f"{column_count} columns are named '{role_names[0]}'. Keep one.")
            indices[role] = names.index(role_names[0])
    return MetadataLayout(indices, units_by_time_name[time_names[0]] if time_names else None)


def _read_wide_format(
    sheet: Sheet,
    names: list[str],
    point_map: PointMap | None,
    pattern_columns: dict[str, list[int]],
    dense_points: DensePoints,
) -> TableRows:
    roles: tuple[str, ...] = ("success", "face_id")
    dense_columns = {}
    if has_landmarks := point_layouts.has_landmarks(names):
        coordinate_columns = point_layouts.find_coordinate_columns(sheet)
        groups = point_layouts.resolve_point_map(sheet, len(coordinate_columns), point_map)
        content_columns = coordinate_columns[[index for group in groups for index in group]]
        has_openface_layout = len(coordinate_columns) == point_layouts.OPENFACE_POINT_COUNT
        if selection := dense_points.get(len(coordinate_columns)):
            dense_columns[selection[0]] = coordinate_columns[list(selection[1])]
    else:
        content_columns, has_openface_layout = np.array(point_layouts.find_measurement_columns(names)), True
        roles += ("pose_tx", "pose_ty")
    layout = _find_metadata_layout(sheet, (*roles, "confidence") if has_openface_layout else roles)
    other_columns = [*layout.indices.values(), *(index for indices in pattern_columns.values() for index in indices)]
    other_columns += [index for indices in dense_columns.values() for index in indices.flat]
    required_columns = np.array(sorted({*content_columns.ravel().tolist(), *other_columns}))
    values = sheet.read_numbers(required_columns.tolist(), layout.indices.get("timestamp"))

    def get_values(column_indices: np.ndarray | list[int] | int) -> np.ndarray:
        return values[:, required_columns.searchsorted(column_indices)]

    points, content = None, get_values(content_columns)
    if has_landmarks:
        group_sizes = np.array(list(map(len, groups)))
        points = np.add.reduceat(content, group_sizes.cumsum() - group_sizes, axis=1) / group_sizes[:, None]
        content = points.reshape(len(points), -1)
    metadata = {role: get_values(index) for role, index in layout.indices.items()}
    arrays = {pattern: get_values(indices) for pattern, indices in pattern_columns.items()}
    is_openface = "success" in metadata or "confidence" in metadata
    dense_arrays = {name: get_values(indices) for name, indices in dense_columns.items()}
    return TableRows(sheet.path, sheet.header, layout, points, content, metadata, arrays, is_openface, dense_arrays)


def _read_long_format(sheet: Sheet, point_map: PointMap | None, dense_points: DensePoints) -> TableRows:
    """Read a table with one row per point."""
    layout = _find_metadata_layout(sheet, ("success", "face_id"))
    if not layout.indices.keys() & {"frame", "timestamp"}:
        raise InputError(f"{sheet.path} has one row per point, but no frame or timestamp column. Add one.")
    point_id_column = next(i for i in map(sheet.find_column, point_layouts.POINT_ID_COLUMNS) if i is not None)
    xy_columns = [i for i in map(sheet.find_column, "xy") if i is not None]
    column_indices = [point_id_column, *xy_columns, *layout.indices.values()]
    values = sheet.read_numbers(column_indices, layout.indices.get("timestamp"))
    point_ids, xy = values[:, 0], values[:, 1:3]
    metadata = dict(zip(layout.indices, values[:, 3:].T, strict=True))

    frame_keys = metadata["frame" if "frame" in metadata else "timestamp"]
    detection_keys = np.nan_to_num(np.c_[frame_keys, metadata.get("face_id", np.zeros(len(values)))])
    _, first_rows, detection_indices = np.unique(detection_keys, axis=0, return_index=True, return_inverse=True)
    unique_ids = np.unique(point_ids[np.isfinite(point_ids)])
    if not len(unique_ids) or unique_ids[0] > 1 or unique_ids[-1] - unique_ids[0] + 1 != len(unique_ids):
        raise InputError(f"{sheet.path}: the landmark IDs must be consecutive integers that start at 0 or 1.")

    def gather_point(point_index: int) -> np.ndarray:
        rows = np.flatnonzero(point_ids == unique_ids[point_index])
        coordinates = np.full((len(first_rows), 2), np.nan)
        coordinates[detection_indices[rows]] = xy[rows]
        if not np.array_equal(coordinates[detection_indices[rows]], xy[rows], equal_nan=True):
            raise InputError(f"{sheet.path} has a landmark twice in one frame. Add a face_id column.")
        return coordinates

    groups = point_layouts.resolve_point_map(sheet, len(unique_ids), point_map)
    points = np.stack([np.mean(list(map(gather_point, group)), axis=0) for group in groups], axis=1)
    metadata = {role: column[first_rows] for role, column in metadata.items()}
    content = points.reshape(len(points), -1)
    dense_arrays = {}
    if selection := dense_points.get(len(unique_ids)):
        dense_arrays[selection[0]] = np.stack(list(map(gather_point, selection[1])), axis=1)
    return TableRows(
        sheet.path, sheet.header, layout, points, content, metadata, {}, "success" in metadata, dense_arrays
    )
