"""The per-frame signals of recordings, as files and as a DataFrame."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import ImageColor

from fhgbench.data.points import PointMap
from fhgbench.errors import InputError, raise_input_errors
from fhgbench.formats.signal_tables import SeriesTrack, write_numeric_table
from fhgbench.inference.arguments import check_path, make_reader
from fhgbench.inference.output_directory import to_absolute_path
from fhgbench.inference.signal_plots import SIGNAL_GROUPS, compute_axis_limits
from fhgbench.inference.sources import RecordingReader, find_sources
from fhgbench.signals.measurement import SIGNAL_NAMES, FaceSignals
from fhgbench.tracking.face_loop import Tracker

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("timestamp", "face", *SIGNAL_NAMES)
_DECIMALS = (6, 0, *(2 if name.endswith("degrees") else 4 for name in SIGNAL_NAMES))
_BLOCK_SIZE = 4096  # frames


def measure_frames(
    input: str | Path,
    *,
    tracker: Tracker | str | None = None,
    fps: float | None = None,
    width: float | None = None,
    height: float | None = None,
    point_map: PointMap | None = None,
    n_jobs: int = 1,
) -> "pd.DataFrame":
    """Measure the head and face in every frame, as ``task=analyze`` does for ``<name>.frames.csv``.

    Parameters
    ----------
    input : str or Path
        A video, a landmark table, or a directory that is searched recursively for both.
    tracker : {"facemesh", "thesis"} or object, optional
        Tracker for videos, as in `analyze`. Tracks are cached in the runs directory.
    fps : float, optional
        Frame rate of tables without timestamps. If specified, directories of images are treated as videos.
    width, height : float, optional
        Frame size in pixels of a table's video, for the perspective and for coordinates that are fractions of it.
    point_map : sequence, optional
        For tables with an unknown landmark scheme: 17 entries, each a point index or a list of indices to average.
    n_jobs : int, default=1
        Number of worker processes.

    Returns
    -------
    frames : pandas.DataFrame
        One row per frame and face, with the columns timestamp, face, pitch_degrees, yaw_degrees, roll_degrees,
        eye_openness, brow_height, mouth_width, mouth_opening, gaze_x_degrees and gaze_y_degrees. Angles have
        OpenFace's signs, lengths are in IOD, and unknown values are NaN. For a directory, the first column is file.

    Raises
    ------
    InputError
        If an argument is invalid or a recording cannot be read.

    Examples
    --------
    Measure the landmark table of a synthetic head shake.

    >>> from pathlib import Path
    >>> from fhgbench import measure_frames
    >>> from fhgbench.corpora import synthetic
    >>> from fhgbench.formats.point_table import write_track
    >>> clip = next(clip for clip in synthetic.load(n_subjects=1, repetitions=1).clips if clip.label == "shake")
    >>> write_track(Path("clip.csv"), clip.track())
    >>> frames = measure_frames("clip.csv")
    >>> frames[["pitch_degrees", "yaw_degrees", "roll_degrees"]].std().idxmax()
    'yaw_degrees'
    """
    import pandas as pd  # Imported on demand, because the command line does not need it.

    check_path("input", input)
    reader, workspace = make_reader(tracker, fps, width, height, point_map, n_jobs)
    input_path = to_absolute_path(input)
    sources = find_sources(input_path, reader.fps is not None)
    calls = [(reader.allocate_threads(workspace.n_jobs, len(sources)), source) for source in sources]
    results = workspace.map_calls(_measure_recording, calls, "measuring")
    raise_input_errors(result for result in results if isinstance(result, str))
    tables = []
    for source, rows in zip(sources, results, strict=True):
        table = pd.DataFrame(rows, columns=COLUMNS).round(dict(zip(COLUMNS, _DECIMALS, strict=True)))
        if source != input_path:
            table.insert(0, "file", source.relative_to(input_path).as_posix())
        tables.append(table.astype({"face": int}))
    return pd.concat(tables, ignore_index=True)


def _measure_recording(reader: RecordingReader, source: Path) -> np.ndarray | str:
    try:
        return np.vstack(list(_generate_frame_rows(reader.measure_tracks(source, reader.read_tracks(source)))))
    except InputError as error:
        return str(error)


def _generate_frame_rows(signals: Sequence[FaceSignals]) -> Iterator[np.ndarray]:
    """Yield blocks of rows with `COLUMNS`, ordered by time and then by face."""
    for start in range(0, len(signals[0].times), _BLOCK_SIZE):
        block = slice(start, start + _BLOCK_SIZE)
        times = signals[0].times[block]
        rows = [np.c_[times, np.full(len(times), face.face), face.values[block]] for face in signals]
        yield np.stack(rows, axis=1).reshape(-1, len(COLUMNS))


def write_frames_table(path: Path, signals: Sequence[FaceSignals]) -> None:
    """Write one row per frame and face."""
    write_numeric_table(path, COLUMNS, _DECIMALS, _generate_frame_rows(signals))


def list_series_tracks(signals: Sequence[FaceSignals]) -> list[SeriesTrack]:
    """Describe the columns of `write_series_table`. Signals with the same unit have the same axis."""
    tracks = []
    limits = [compute_axis_limits(signals, group) for group in SIGNAL_GROUPS]
    for face in signals:
        for group, group_limits in zip(SIGNAL_GROUPS, limits, strict=True):
            for column, colour in group.colours.items():
                name = f"face {face.face}: {SIGNAL_NAMES[column]}"
                tracks.append(SeriesTrack(name, group.unit, group_limits, ImageColor.getrgb(colour)))
    return tracks


def write_series_table(path: Path, signals: Sequence[FaceSignals]) -> None:
    """Write one row per frame, because ELAN requires increasing times. It also requires NaN for unknown values."""
    columns = [column for group in SIGNAL_GROUPS for column in group.colours]
    header = ["#timestamp", *(f"face{face.face}_{SIGNAL_NAMES[column]}" for face in signals for column in columns)]
    decimals = [3, *(_DECIMALS[2 + column] for _ in signals for column in columns)]
    blocks = (slice(start, start + _BLOCK_SIZE) for start in range(0, len(signals[0].times), _BLOCK_SIZE))
    rows = (
        np.column_stack([signals[0].times[block], *(face.values[block, columns] for face in signals)])
        for block in blocks
    )
    write_numeric_table(path, header, decimals, rows, missing_text="NaN")
