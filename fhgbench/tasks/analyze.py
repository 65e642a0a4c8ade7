"""``task=analyze``: timed gestures from a video, a landmark table or a directory of them."""

from pathlib import Path
from statistics import median
from typing import Any

from fhgbench.config.instantiation import Config
from fhgbench.errors import InputError, raise_input_errors
from fhgbench.inference.arguments import ExportOptions
from fhgbench.inference.batch import BatchResult, analyze_batch
from fhgbench.inference.event_detection import EventDetector
from fhgbench.inference.shared_tables import ABSENCES_FILE, EVENTS_FILE, SUMMARY_TABLE_FILE
from fhgbench.inference.sources import RecordingReader
from fhgbench.records.run_directory import SUMMARY_FILE
from fhgbench.runtime.files import write_text
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks.inputs import build_tracker
from fhgbench.tracking.tracked_video import CachedTracker

MAX_ABSENCE_LINES = 10


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Analyse the recordings of ``input`` into the directory ``output``."""
    if not (config["input"] and config["output"]):
        raise InputError(
            "task=analyze requires input=, a video, a landmark table or a directory of them, and output=, a directory."
        )
    tracker = build_tracker(config)
    cached_tracker = CachedTracker(tracker, workspace.cache, workspace.seed) if tracker else None
    reader = RecordingReader(cached_tracker, config["fps"], config["width"], config["height"], config["point_map"])
    detector = EventDetector.from_options(config["model"], config["threshold"], config["labels"])
    # A repeated run of format 1 lacks the last three keys.
    options = ExportOptions.from_arguments(
        config["overlay"], config.get("review", False), config.get("formats", ["eaf"]), config.get("speakers")
    )
    batch = analyze_batch(config["input"], config["output"], reader, workspace, detector, options, config["eaf"])
    if batch.records:
        write_text(run_directory / SUMMARY_FILE, "\n".join(_format_summary(batch, Path(config["output"]))))
    raise_input_errors(batch.error_messages)
    metrics = {
        "recordings": len(batch.records),
        "recordings_skipped": sum(outcome.is_skipped for outcome in batch.outcomes),
        "events": len(batch.events),
    }
    return {"metrics": metrics}


def _format_summary(batch: BatchResult, output_directory: Path) -> list[str]:
    records, events = batch.records, batch.events
    width = max(map(len, ["gesture", *batch.labels]))
    lines = [f"{'gesture':<{width}}  events  total (s)  median (s)"]
    for label in batch.labels:
        durations = [event.duration for event in events if event.label == label]
        median_duration = f"{median(durations):.2f}" if durations else "-"
        lines.append(f"{label:<{width}}  {len(durations):6d}  {sum(durations):9.1f}  {median_duration:>10}")
    threshold = "the default thresholds" if batch.threshold is None else f"threshold {batch.threshold:g}"
    total_duration = sum(record.duration for record in records)
    lines.append(
        f"Analysed {len(records)} of {len(batch.outcomes)} recordings, {total_duration:.1f} s in total, "
        f"at {threshold} into {output_directory / EVENTS_FILE}"
    )
    if skipped_count := sum(outcome.is_skipped for outcome in batch.outcomes):
        lines.append(f"{skipped_count} of them were up to date, and were skipped.")
    if multi_face_count := sum(record.face_count > 1 for record in records):
        lines.append(f"{multi_face_count} of them have several faces, each with its own events.")
    absence_lines = [
        f"{record.name}: {record.get_face_name(face)} is missing for {seconds:.1f} s of {record.duration:.1f} s."
        for record in records
        for face in record.speakers
        if (seconds := record.compute_missing_seconds(face))
    ]
    lines += absence_lines[:MAX_ABSENCE_LINES]
    if absence_lines:
        lines.append(f"{SUMMARY_TABLE_FILE} has the missing time of every face, and {ABSENCES_FILE} the intervals.")
    if batch.previous_records:
        lines.append(
            f"{EVENTS_FILE} also has the events of {len(batch.previous_records)} recordings from earlier runs."
        )
    return lines
