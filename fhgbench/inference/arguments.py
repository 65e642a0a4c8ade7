"""Validation and conversion of the arguments of `fhgbench.analyze`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fhgbench.data.points import N_POINTS, PointMap
from fhgbench.errors import InputError, check_count, make_unknown_choice_error
from fhgbench.inference.sources import RecordingReader
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.files import get_runs_directory
from fhgbench.runtime.workspace import Workspace
from fhgbench.spotting.options import parse_labels
from fhgbench.tracking.face_loop import Tracker
from fhgbench.tracking.facemesh import FaceMeshTracker
from fhgbench.tracking.tracked_video import CachedTracker

TRACKER_NAMES = ("facemesh", "thesis")
FORMAT_NAMES = ("eaf", "textgrid", "vtt")


@dataclass(frozen=True)
class ExportOptions:
    """The validated options of `analyze` that name the faces and select the output files."""

    overlay: bool = False
    review: bool = False
    formats: Sequence[str] = ("eaf",)
    speakers: Sequence[str] = ()

    @classmethod
    def from_arguments(cls, overlay: object, review: object, formats: object, speakers: object) -> Self:
        """Validate the arguments. A single format or speaker need not be in a list."""
        for name, value in {"overlay": overlay, "review": review}.items():
            if not isinstance(value, bool | np.bool_):
                raise InputError(f"{name} must be true or false, got {value!r}.")
        format_names = {name.lower() for name in parse_labels(formats)}
        if unknown_names := sorted(format_names - set(FORMAT_NAMES)):
            raise make_unknown_choice_error("format", unknown_names[0], FORMAT_NAMES)
        names = [" ".join(name.split()) for name in parse_labels(speakers)]
        if not all(names) or len({name.casefold() for name in names}) < len(names):
            raise InputError(f"speakers must be distinct, non-empty names, got {names}.")
        return cls(bool(overlay), bool(review), tuple(sorted(format_names)), tuple(names))


def make_reader(
    tracker: Tracker | str | None, fps: object, width: object, height: object, point_map: object, n_jobs: int
) -> tuple[RecordingReader, Workspace]:
    """Validate the arguments that determine how recordings are read. Tracks are cached in the runs directory."""
    check_count("n_jobs", n_jobs)
    workspace = Workspace(Cache(get_runs_directory() / "cache"), int(n_jobs))
    cached_tracker = CachedTracker(resolve_tracker(tracker), workspace.cache)
    table_options = to_builtin(fps), to_builtin(width), to_builtin(height), validate_point_map(point_map)
    return RecordingReader(cached_tracker, *table_options), workspace


def check_path(name: str, value: object) -> None:
    """Raise `InputError` unless the parameter `name` is a non-empty string or a path-like object."""
    if not isinstance(value, str | os.PathLike) or value == "":
        raise InputError(f"{name} must be a path (a non-empty str or a pathlib.Path), got {value!r}.")


def to_builtin(value: Any) -> Any:
    """Convert NumPy scalars and arrays to Python scalars and lists, so that equal values have equal digests."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [to_builtin(item) for item in value]
    return value


def validate_point_map(point_map: object) -> PointMap | None:
    """Return `point_map` as a list of 17 entries, or None. The indices are validated against each table."""
    entries = to_builtin(point_map)
    if entries is not None and not (isinstance(entries, list) and len(entries) == N_POINTS):
        raise InputError(f"point_map needs {N_POINTS} entries, each an index or a list of indices, got {point_map!r}.")
    return entries


def resolve_tracker(tracker: Tracker | str | None) -> Tracker:
    """Return a tracker object. A name selects the command line's defaults for that tracker; None is "facemesh"."""
    if tracker is None:
        return FaceMeshTracker()
    if isinstance(tracker, str):
        return _make_default_tracker(tracker)
    if isinstance(tracker, type):
        raise InputError(
            f"tracker must be an instance, got the class {tracker.__name__}. Pass {tracker.__name__}(...)."
        )
    if not callable(getattr(tracker, "track", None)):
        raise InputError(
            f"tracker must be one of {TRACKER_NAMES} or an object with a method track(frames), "
            f"got an object of type {type(tracker).__name__}. See docs/tracking.md."
        )
    return tracker


def _make_default_tracker(name: str) -> Tracker:
    if name == "facemesh":
        return FaceMeshTracker()
    if name == "thesis":
        # Imported on demand, so that the default tracker does not pay its import time.
        from fhgbench.tracking.thesis import ThesisTracker

        return ThesisTracker()
    raise make_unknown_choice_error("tracker", name, TRACKER_NAMES)
