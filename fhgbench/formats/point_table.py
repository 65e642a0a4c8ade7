"""Landmark tables from OpenFace, py-feat, MediaPipe scripts and fhgbench itself."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from fhgbench.data.points import N_POINTS, PointMap, compute_iod
from fhgbench.data.track import Track
from fhgbench.errors import InputError, check_count, check_positive
from fhgbench.formats import face_assignment, point_layouts
from fhgbench.formats.sheet import NoHeaderError, open_sheet, to_csv
from fhgbench.formats.table_rows import DensePoints, TableRows, read_rows
from fhgbench.formats.table_timing import compute_times
from fhgbench.runtime.files import write_text
from fhgbench.runtime.fingerprint import compute_digest, compute_file_digest, get_file_stamp

log = logging.getLogger(__name__)

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
POSE_COLUMNS = "pose_R*"
NATIVE_HEADER = ("frame", "timestamp", *(f"{axis}_{index}" for axis in "xy" for index in range(N_POINTS)))
MAX_FACES = 50
MAX_NORMALISED_COORDINATE = 3.0  # If all coordinates are below this, they are fractions of the frame size.
MAX_DUPLICATE_ROW_DISTANCE = 8  # Tools write the detections of one frame together.
MAX_DISTANT_DUPLICATE_FRACTION = 0.1  # of the rows; more duplicates beyond that distance imply a second recording
MEAN_IOD_MILLIMETRES = 63.0
OPENFACE_FRAME_SIZE, OPENFACE_FOCAL_LENGTH = (640, 480), 500.0  # OpenFace's default camera, in pixels


@dataclass(frozen=True)
class PointTable:
    """Recording backed by a landmark table.

    Parameters
    ----------
    path : Path
        Delimited text file or workbook.
    fps : float, optional
        Frame rate, for a table whose timestamps are absent or implausible.
    width, height : float, optional
        Frame size in pixels, for coordinates that are fractions of it, and for the projection of 3D points.
    face : int, optional
        ID of the face to read, for a table with several faces.
    point_map : PointMap, optional
        Indices of the 17 landmarks, for an unknown landmark scheme.
    """

    path: Path
    fps: float | None = None
    width: float | None = None
    height: float | None = None
    face: int | None = None
    point_map: PointMap | None = None

    def __hash__(self) -> int:
        return hash((self.path, self.face))

    def validate_options(self) -> Self:
        """Validate `fps`, `width`, `height` and `face` without opening the file, and return the table."""
        for name in ("fps", "width", "height"):
            if getattr(self, name) is not None:
                check_positive(name, getattr(self, name))
        if self.face is not None:
            check_count("face", self.face, minimum=0)
        return self

    def compute_digest(self) -> str:
        """Return the digest of the file content and the options."""
        file_digest = compute_file_digest(self.path)
        return compute_digest(file_digest, self.fps, self.width, self.height, self.face, self.point_map)

    def read(self, columns: Sequence[str] = ()) -> Track:
        """Read the track of the selected face. Its arrays are read-only, because callers share them."""
        if not self.path.is_file():
            raise InputError(f"{self.path} does not exist.")
        return _read_track(self, tuple(columns), get_file_stamp(self.path))

    def read_all_faces(
        self, columns: Sequence[str] = (), optional_columns: Sequence[str] = (), dense_points: DensePoints | None = None
    ) -> list[Track]:
        """Read one track per face, or one track of NaN rows if the table has no face.

        Parameters
        ----------
        columns : sequence of str
            Glob patterns of the columns to read into `Track.arrays`, such as `POSE_COLUMNS`.
        optional_columns : sequence of str
            Further patterns, which are omitted from `Track.arrays` if no column matches.
        dense_points : DensePoints, optional
            Further landmarks to read into `Track.arrays`, in pixels. Ignored if the table has a `point_map`.

        Returns
        -------
        tracks : list of Track
            `Track.has_points` is False if the table has no landmarks, which is an error unless a pattern matches.
        """
        detections = _read_detections(self, columns, optional_columns, dense_points)
        faces = np.unique(detections.face_ids).tolist()
        if len(faces) > MAX_FACES:
            raise InputError(
                f"{self.path} has faces at {len(faces)} distinct positions, and the limit is {MAX_FACES}. "
                "Split the table at scene changes."
            )
        tracks = [detections.build_track(face) for face in faces or [0]]
        if not detections.arrays:
            tracks[0].check_points(str(self.path), "this task")
        return tracks

    def read_content(self, max_rows: int | None = None) -> np.ndarray:
        """Return the values (n_rows, n_values) of the rows with a face, among the first `max_rows`, in file order."""
        rows = read_rows(self.path, self.point_map, max_rows=max_rows)
        return rows.content[rows.face_mask]


@dataclass(frozen=True, eq=False)
class _Detections:
    """The rows with a face, sorted by time. `frame_times` also includes the frames without a face."""

    frame_times: np.ndarray
    times: np.ndarray
    face_ids: np.ndarray
    points: np.ndarray | None
    arrays: dict[str, np.ndarray]

    def build_track(self, face: int) -> Track:
        row_mask = self.face_ids == face
        frame_count, frame_indices = len(self.frame_times), np.searchsorted(self.frame_times, self.times[row_mask])

        def scatter_rows(row_values: np.ndarray) -> np.ndarray:
            frame_values = np.full((frame_count, *row_values.shape[1:]), np.nan, row_values.dtype)
            frame_values[frame_indices] = row_values[row_mask]
            frame_values.flags.writeable = False
            return frame_values

        arrays = {name: scatter_rows(values) for name, values in self.arrays.items()}
        if self.points is not None:
            return Track(scatter_rows(self.points), self.frame_times, face, arrays)
        points = np.broadcast_to(np.nan, (frame_count, N_POINTS, 2))
        return Track(points, self.frame_times, face, arrays, np.isfinite(scatter_rows(self.times)))


@lru_cache(maxsize=4)
def _read_track(table: PointTable, columns: tuple[str, ...], file_stamp: object) -> Track:
    """Read the selected face. `file_stamp` invalidates the cached result when the file changes."""
    detections = _read_detections(table, columns)
    return detections.build_track(_select_face(table, detections))


def _read_detections(
    table: PointTable,
    columns: Sequence[str],
    optional_columns: Sequence[str] = (),
    dense_points: DensePoints | None = None,
) -> _Detections:
    table_rows = read_rows(table.path, table.point_map, columns, optional_columns, dense_points=dense_points)
    points, arrays = None, dict(table_rows.arrays)
    if table_rows.points is not None:
        _check_point_values(table, table_rows.points)
        points = _to_pixels(table, table_rows.points)
        arrays |= {
            name: _to_pixels(table, values).astype(np.float32) for name, values in table_rows.dense_points.items()
        }
    centres, iods = _locate_faces(table_rows, points)
    is_same_face = np.linalg.norm(np.diff(centres, axis=0), axis=1) < face_assignment.DUPLICATE_DISTANCE * iods[1:]
    has_moved = np.diff(table_rows.content, axis=0).any(axis=1)
    times = compute_times(table_rows, table.fps, is_same_face & has_moved)
    table_ids = np.nan_to_num(table_rows.metadata["face_id"]) if "face_id" in table_rows.metadata else None

    # Sort by time, and drop exact copies of rows.
    rows = np.flatnonzero(table_rows.face_mask & (iods > 0) & np.isfinite(centres).all(axis=1))
    sort_keys = np.c_[times, centres, np.nansum(table_rows.content, axis=1)][rows]
    rows = np.sort(rows[np.unique(sort_keys, axis=0, return_index=True)[1]])
    rows = rows[np.argsort(times[rows], kind="stable")]

    duplicate_pairs = face_assignment.find_duplicates(centres[rows], iods[rows], times[rows])
    _check_single_recording(table, rows[duplicate_pairs], table_ids, len(rows))
    rows = rows[face_assignment.select_distinct_rows(centres[rows], times[rows], duplicate_pairs)]
    row_ids = None if table_ids is None else table_ids[rows]
    face_ids = face_assignment.assign_faces(centres[rows], iods[rows], times[rows], row_ids)
    inlier_mask = face_ids != face_assignment.OUTLIER
    if len(duplicate_pairs) or not inlier_mask.all():
        log.warning(
            "%s: skipped %d outlier rows and %d duplicate detections.",
            table.path,
            np.count_nonzero(~inlier_mask),
            len(duplicate_pairs),
        )
    rows = rows[inlier_mask]
    arrays = {name: values[rows] for name, values in arrays.items()}
    row_points = None if points is None else points[rows]
    return _Detections(np.unique(times), times[rows], face_ids[inlier_mask], row_points, arrays)


def _locate_faces(table_rows: TableRows, points: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's face position (n_rows, 2) and IOD (n_rows,), in a common unit."""
    if points is not None:
        return points.mean(axis=1), compute_iod(points)
    metadata, row_count = table_rows.metadata, len(table_rows.content)
    if "pose_tx" in metadata and "pose_ty" in metadata:
        return np.c_[metadata["pose_tx"], metadata["pose_ty"]], np.full(row_count, MEAN_IOD_MILLIMETRES)
    # Only the IDs distinguish the faces, so each ID gets a separate position.
    table_ids = np.nan_to_num(metadata.get("face_id", np.zeros(row_count)))
    return np.c_[2 * face_assignment.MAX_DISPLACEMENT * table_ids, np.zeros(row_count)], np.ones(row_count)


def _check_single_recording(
    table: PointTable, duplicate_rows: np.ndarray, table_ids: np.ndarray | None, row_count: int
) -> None:
    """Reject concatenated recordings, whose rows would otherwise be dropped as duplicate detections."""
    first_rows, second_rows = duplicate_rows.T
    distant_mask = second_rows - first_rows > MAX_DUPLICATE_ROW_DISTANCE
    if table_ids is not None:
        distant_mask &= table_ids[first_rows] == table_ids[second_rows]
    if distant_mask.sum() > MAX_DISTANT_DUPLICATE_FRACTION * row_count:
        raise InputError(
            f"{table.path}: the times restart at row {second_rows[distant_mask].min() + 1} below the header. "
            "If the table contains two recordings, split it."
        )


def _check_point_values(table: PointTable, points: np.ndarray) -> None:
    point_has_values = np.isfinite(points).any(axis=0).all(axis=1)
    if point_has_values.any() and not point_has_values.all():
        raise InputError(
            f"{table.path} has no values for point {point_has_values.argmin()} of the 17. Export it again."
        )


def _to_pixels(table: PointTable, points: np.ndarray) -> np.ndarray:
    """Convert points (n_rows, n_points, 2 or 3) in pixels, frame fractions or camera coordinates to 2D pixels."""
    frame_size = None if table.width is None or table.height is None else np.array([table.width, table.height])
    points, depths = points[..., :2], points[..., 2:]
    # Camera coordinates have positive depths. Depths around 0 are relative to the face, and accompany pixels.
    if (depths > 0).sum() > 10 * (depths < 0).sum():
        frame_size = np.array(OPENFACE_FRAME_SIZE) if frame_size is None else frame_size
        focal_length = OPENFACE_FOCAL_LENGTH * np.mean(frame_size / OPENFACE_FRAME_SIZE)
        return focal_length * points / np.where(depths > 0, depths, np.nan) + frame_size / 2
    max_coordinate = np.abs(points[np.isfinite(points)]).max(initial=0)
    if not 0 < max_coordinate < MAX_NORMALISED_COORDINATE:
        return points
    if frame_size is None:
        raise InputError(
            f"{table.path} has fractions of the frame, not pixels. Specify the frame size, such as "
            "dataset.width=1280 dataset.height=720."
        )
    return points * frame_size


def _select_face(table: PointTable, detections: _Detections) -> int:
    faces = np.unique(detections.face_ids).tolist()
    if not faces or table.face in faces:
        return table.face or 0
    if table.face is None and len(faces) == 1:
        return faces[0]
    descriptions = []
    for face in faces:
        row_mask = detections.face_ids == face
        position = "" if detections.points is None else f"near x = {detections.points[row_mask, :, 0].mean():.0f}, "
        descriptions.append(f"{face} ({position}in {row_mask.sum()} frames)")
    cause = "several faces" if table.face is None else f"no face {table.face}"
    raise InputError(
        f"{table.path} has {cause}. Choose with a face column in the manifest, or dataset.face=, "
        f"among: {', '.join(descriptions)}."
    )


def is_point_table(path: Path) -> bool:
    """Return whether a file of any suffix or content is a table of landmarks, pose or action units.

    An unreadable .csv or .tsv file counts as one, so that reading it reports the cause.
    """
    try:
        with open_sheet(path, point_layouts.is_header, point_layouts.EXPECTED_HEADER):
            return True
    except NoHeaderError:
        return False
    except InputError:
        return path.suffix.lower() in (".csv", ".tsv")


def is_table_file(path: Path) -> bool:
    """Return whether a recording that the user listed is a table, by its suffix or else its content."""
    return path.is_file() and (path.suffix.lower() in SUFFIXES or is_point_table(path))


def is_native_table(path: Path) -> bool:
    """Return whether a file has exactly the header that `write_track` writes."""
    with path.open("rb") as file:
        return file.readline(1000) == to_csv([NATIVE_HEADER]).encode()


def write_track(path: Path, track: Track) -> None:
    """Write a native table: frame, timestamp, x_0..x_16, y_0..y_16. Frames without a face have empty coordinates."""
    coordinates = track.points.transpose(0, 2, 1).reshape(len(track), -1).round(3)
    values = np.c_[track.times.round(6), coordinates].tolist()
    rows = ([frame_index, *row] for frame_index, row in enumerate(values))
    write_text(path, to_csv([NATIVE_HEADER, *rows]))
