"""The time of each row of a landmark table, from its timestamps or from a frame rate."""

import logging

import numpy as np

from fhgbench.errors import InputError
from fhgbench.formats.numbers import to_snake_case
from fhgbench.formats.table_rows import TableRows

log = logging.getLogger(__name__)

MIN_INTERVAL, MAX_INTERVAL = 0.00099, 5.0  # seconds; the plausible median interval between frames
MAX_MILLISECOND_INTERVAL = 1000.5
MAX_DAYS = 7  # between the first and the last timestamp
MIN_UNIX_TIME = 1e8  # seconds; a later first timestamp is a date, and becomes time 0
FPS_TOLERANCE = 0.1  # relative
MAX_SHARED_FRACTION = 0.25  # of the consecutive rows of one face that may have equal timestamps


def compute_times(rows: TableRows, fps: float | None, motion_mask: np.ndarray) -> np.ndarray:
    """Return the validated time of each row, in seconds.

    Parameters
    ----------
    rows : TableRows
        The decoded table.
    fps : float or None
        Frame rate, which applies if the timestamps are absent or implausible.
    motion_mask : ndarray of shape (n_rows - 1,)
        Whether a row and its successor are different measurements of one face.

    Returns
    -------
    times : ndarray of shape (n_rows,)
    """
    timestamps, frame_numbers = rows.metadata.get("timestamp"), _get_frame_numbers(rows)
    # For a directory of images, OpenFace writes the timestamp 0 in every row.
    if timestamps is None or (np.ptp(np.nan_to_num(timestamps)) == 0 and len(np.unique(frame_numbers)) > 1):
        _warn_of_unrecognised_columns(rows)
        if fps is None:
            raise InputError(f"{rows.path} has no timestamps. Specify the frame rate, such as dataset.fps=30.")
    else:
        column_name = rows.header[rows.layout.indices["timestamp"]]
        try:
            return _convert_timestamps(rows, timestamps, fps, motion_mask)
        except InputError as error:
            cause = f"{rows.path}, column '{column_name}': {error}"
            if fps is None:
                raise InputError(f"{cause} To ignore the column, specify dataset.fps.") from None
            log.warning("%s The times were computed from fps=%g instead.", cause, fps)
    times = frame_numbers / fps
    try:
        _check_range(times)
    except InputError as error:
        raise InputError(f"{rows.path}: {error}") from None
    return times


def _get_frame_numbers(rows: TableRows) -> np.ndarray:
    """Return 0-based frame numbers. Without a frame column, only rows of increasing face IDs share a frame."""
    if "frame" in rows.metadata:
        frame_numbers = rows.metadata["frame"]
        return frame_numbers - (1 if rows.is_openface and not (frame_numbers == 0).any() else 0)
    if "face_id" in rows.metadata:
        return np.r_[0, np.cumsum(~(np.diff(rows.metadata["face_id"]) > 0))]
    return np.arange(len(rows.content))


def _warn_of_unrecognised_columns(rows: TableRows) -> None:
    if not rows.metadata.keys() & {"frame", "timestamp"}:
        names = [name for name in rows.header if {"time", "timecode", "frame"} & set(to_snake_case(name).split("_"))]
        if names:
            log.warning("%s: ignored %s. Rename a time column to time_s or time_ms.", rows.path, ", ".join(names))


def _convert_timestamps(
    rows: TableRows, timestamps: np.ndarray, fps: float | None, motion_mask: np.ndarray
) -> np.ndarray:
    """Convert the time column to seconds, or raise `InputError` with the reason why it is implausible."""
    unique_timestamps = np.unique(timestamps[np.isfinite(timestamps)])
    units_per_second = rows.layout.units_per_second or 1.0
    interval = float(np.median(np.diff(unique_timestamps))) if len(unique_timestamps) > 1 else None
    if interval is not None:
        units_per_second = _infer_unit(rows, interval, fps)
    times = timestamps / units_per_second
    _check_range(times)

    if "frame" in rows.metadata:
        numbered_mask = np.isfinite(rows.metadata["frame"])
        frame_numbers, numbered_times = rows.metadata["frame"][numbered_mask], times[numbered_mask]
        if (np.diff(numbered_times[np.lexsort((numbered_times, frame_numbers))]) < 0).any():
            raise InputError("timestamps decrease between frames. If the table contains two recordings, split it.")
        is_too_coarse = len(np.unique(frame_numbers)) > len(unique_timestamps)
    else:
        is_too_coarse = (motion_mask & (np.diff(times) == 0)).sum() > MAX_SHARED_FRACTION * len(times)
    if is_too_coarse:
        raise InputError("different frames share a timestamp. Save the timestamps with more decimals.")

    if fps and interval and not _matches_fps(rows, interval / units_per_second, fps):
        table_fps = units_per_second / interval
        log.warning("%s has timestamps at %.3g fps, which were used instead of fps=%g.", rows.path, table_fps, fps)
    return times - times.min() if times.min() > MIN_UNIX_TIME else times


def _infer_unit(rows: TableRows, interval: float, fps: float | None) -> float:
    """Return the only number of units per second for which the median `interval` is plausible."""
    stated_unit = rows.layout.units_per_second
    candidates = [stated_unit] if stated_unit else [1.0, 1e3] if interval <= MAX_MILLISECOND_INTERVAL else []
    units = [unit for unit in candidates if MIN_INTERVAL <= interval / unit <= MAX_INTERVAL]
    if len(units) > 1:
        if fps:
            units = [unit for unit in units if _matches_fps(rows, interval / unit, fps)] or units
        elif {"frame", "timestamp"} <= set(rows.header):  # OpenFace and fhgbench write seconds.
            return 1.0
    if len(units) == 1:
        return units[0]
    if stated_unit:
        cause = "is implausible in the unit that the name states"
    else:
        cause = "is plausible in both seconds and milliseconds" if units else "fits neither seconds nor milliseconds"
    raise InputError(
        f"the median interval between timestamps, {interval:g}, {cause}. "
        "Name the column after its unit, such as time_s, time_ms or time_us."
    )


def _matches_fps(rows: TableRows, interval: float, fps: float) -> bool:
    """Return whether the median `interval` in seconds agrees with `fps`, allowing for skipped frame numbers."""
    frame_numbers = _get_frame_numbers(rows)
    frame_steps = np.diff(np.unique(frame_numbers[np.isfinite(frame_numbers)]))
    return bool(abs(interval * fps / (np.median(frame_steps) if len(frame_steps) else 1) - 1) <= FPS_TOLERANCE)


def _check_range(times: np.ndarray) -> None:
    if not np.isfinite(times).all():
        row_number = np.flatnonzero(~np.isfinite(times))[0] + 1
        raise InputError(f"row {row_number} below the header has no time. Complete or delete the row.")
    if np.ptp(times) > MAX_DAYS * 86400:
        raise InputError(
            f"times range from {times.min():g} to {times.max():g} s, and the limit is {MAX_DAYS} days. "
            "Correct or delete the outlier row."
        )
