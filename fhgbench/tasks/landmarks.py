"""``task=landmarks``: tracks from a video or a directory of videos."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fhgbench.config.instantiation import Config
from fhgbench.errors import InputError, raise_input_errors
from fhgbench.formats.point_table import is_native_table, write_track
from fhgbench.formats.video import open_video
from fhgbench.inference.naming import NameAssignment
from fhgbench.inference.output_directory import OutputDirectory, format_os_error, to_absolute_path
from fhgbench.inference.overlay import OVERLAY_SUFFIX, write_overlay
from fhgbench.inference.sources import compute_content_digest, find_sources
from fhgbench.records.run_directory import SUMMARY_FILE
from fhgbench.runtime.files import write_text
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks.inputs import build_tracker
from fhgbench.tracking.tracked_video import CachedTracker

logger = logging.getLogger(__name__)

RECORD_SUBDIRECTORY = "tracks"


class _Conversion(NamedTuple):
    stem: str
    face_count: int
    face_frame_count: int  # frames with the first face
    frame_count: int
    warnings: list[str]


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Track the videos of ``input``, and write one table per face to ``output``."""
    tracker = build_tracker(config)
    if not (config["input"] and config["output"] and tracker):
        raise InputError(
            "task=landmarks requires input=, a video or a directory, output=, a directory, and a tracker other than "
            "reference."
        )
    input_path = to_absolute_path(config["input"])
    output_directory = OutputDirectory(to_absolute_path(config["output"]), RECORD_SUBDIRECTORY)
    sources = find_sources(
        input_path, config["fps"] is not None, output_directory.list_generated_paths(), with_tables=False
    )
    output_directory.prepare_directories()
    assignments = output_directory.reserve_names(sources, input_path.parent if input_path in sources else input_path)
    options = config["fps"], config["overlay"], max(1, workspace.n_jobs // len(sources))
    cached_tracker = CachedTracker(tracker, workspace.cache, workspace.seed)
    calls = [(assignment, cached_tracker, output_directory, *options) for assignment in assignments]
    results = workspace.map_calls(_try_conversion, calls, "tracking")

    conversions = [result for result in results if isinstance(result, _Conversion)]
    lines = []
    for conversion in conversions:
        for warning in conversion.warnings:
            logger.warning("%s", warning)
        faces = f"{conversion.face_count} faces, the first" if conversion.face_count > 1 else "a face"
        lines.append(f"{conversion.stem}: {faces} in {conversion.face_frame_count} of {conversion.frame_count} frames")
    if conversions:
        lines.append(f"Tracked {len(conversions)} of {len(sources)} videos into {config['output']}")
        write_text(run_directory / SUMMARY_FILE, "\n".join(lines))
    raise_input_errors(result for result in results if isinstance(result, str))
    frame_count = sum(conversion.frame_count for conversion in conversions)
    missing_count = frame_count - sum(conversion.face_frame_count for conversion in conversions)
    return {"metrics": {"videos": len(conversions), "frames": frame_count, "frames_without_face": missing_count}}


def _try_conversion(assignment: NameAssignment, *arguments: Any) -> _Conversion | str:
    """Return the result of `_convert_video`, or its error message."""
    try:
        return _convert_video(assignment, *arguments)
    except InputError as error:
        return str(error)
    except OSError as error:
        return format_os_error(error, Path(assignment.record.source))


def _convert_video(
    assignment: NameAssignment,
    cached_tracker: CachedTracker,
    output_directory: OutputDirectory,
    fps: float | None,
    overlay: bool,
    thread_count: int,
) -> _Conversion:
    record, source = assignment.record, Path(assignment.record.source)
    video = open_video(source, fps, thread_count)
    tracks = cached_tracker.get_tracks(video)
    suffixes = [f".face{track.face}.csv" if track.face else ".csv" for track in tracks]
    table_paths = [output_directory.path / (record.stem + suffix) for suffix in suffixes]
    for path in table_paths:
        if not record.result_key and path.is_file() and not is_native_table(path):
            raise InputError(f"{path} is not a track that fhgbench wrote, so it was kept. Choose another output=.")

    with output_directory.begin_update(record):
        paths = [
            output_directory.save_file(path, partial(write_track, track=track))
            for path, track in zip(table_paths, tracks, strict=True)
        ]
        warnings = [
            f"{table_path} was edited or has an unknown origin, so it was kept. The new track is {path.name}."
            for table_path, path in zip(table_paths, paths, strict=True)
            if path != table_path
        ]
        for old_path in (output_directory.path / file for file in record.files):
            if old_path.suffix == ".csv" and old_path not in paths:  # a face that is no longer found
                output_directory.delete_unedited_file(old_path)
        if overlay:
            overlay_path = output_directory.path / (record.stem + OVERLAY_SUFFIX)
            paths.append(
                output_directory.overwrite_file(overlay_path, partial(write_overlay, video=video, tracks=tracks))
            )
        record = replace(
            record,
            content_digest=compute_content_digest(source),
            result_key=cached_tracker.compute_key(video),
            face_count=len(tracks),
            files=output_directory.to_relative_names(paths),
        )
        output_directory.commit_record(record, assignment.superseded_records)
    return _Conversion(record.stem, len(tracks), int(tracks[0].face_mask.sum()), len(tracks[0]), warnings)
