"""The tables that combine all recordings of an output directory."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fhgbench.errors import InputError
from fhgbench.formats.events import format_events_csv, format_measured_events_csv
from fhgbench.inference.output_directory import OutputDirectory, generate_tagged_paths
from fhgbench.inference.recording_record import RecordingRecord
from fhgbench.inference.summary import format_summary_csv

logger = logging.getLogger(__name__)

EVENTS_FILE = "events.csv"
ABSENCES_FILE = "no_face.csv"
SUMMARY_TABLE_FILE = "summary.csv"
MAX_LISTED_NAMES = 5


def list_output_paths(output_directory: OutputDirectory) -> set[Path]:
    """Return the paths of the shared tables and of each recording's generated files."""
    table_paths = {output_directory.path / file_name for file_name in (EVENTS_FILE, ABSENCES_FILE, SUMMARY_TABLE_FILE)}
    return table_paths | output_directory.list_generated_paths()


def check_equal_settings(
    output_directory: OutputDirectory, settings: Mapping[str, Any], other_records: Sequence[RecordingRecord]
) -> None:
    """Raise `InputError` if recordings outside the input are known to have results for other settings."""
    if records := [record for record in other_records if record.settings and record.settings != settings]:
        differences = "; ".join(
            f"{name} was {records[0].settings.get(name)} and is now {value}"
            for name, value in settings.items()
            if records[0].settings.get(name) != value
        )
        raise InputError(
            f"{output_directory.path / EVENTS_FILE} would mix settings: for {_format_names(records)}, {differences}. "
            "Use the same settings, include those recordings in input=, or choose another output=."
        )


def write_shared_tables(output_directory: OutputDirectory, settings: Mapping[str, Any]) -> list[RecordingRecord]:
    """Write the tables from all stored results, including those of concurrent commands, and return their records."""
    with output_directory.lock_records():
        records = [record for record in output_directory.read_records() if record.result_key]
        records.sort(key=lambda record: record.name)
        if records:
            events = [event for record in records for event in record.events]
            absences = [absence for record in records for absence in record.absences]
            _write_table(output_directory, EVENTS_FILE, format_measured_events_csv(events))
            _write_table(output_directory, ABSENCES_FILE, format_events_csv(absences))
            _write_table(output_directory, SUMMARY_TABLE_FILE, format_summary_csv(records))
    # These are results in format 1, of a concurrent command, or of a recording that could not be analysed again.
    if mixed_records := [record for record in records if record.settings != settings]:
        logger.warning(
            "%s includes results for another or an unrecorded model, threshold or set of labels: %s. "
            "Analyse those recordings again to update them.",
            EVENTS_FILE,
            _format_names(mixed_records),
        )
    return records


def warn_identical_recordings(records: Sequence[RecordingRecord]) -> None:
    """Name the recordings that are copies of each other."""
    records_by_digest = defaultdict(list)
    for record in records:
        records_by_digest[record.content_digest].append(record)
    for digest, copies in records_by_digest.items():
        if digest and len(copies) > 1:
            logger.warning("These recordings have identical content, and each is counted: %s.", _format_names(copies))


def _write_table(output_directory: OutputDirectory, file_name: str, text: str) -> None:
    path = output_directory.path / file_name
    if output_directory.is_edited(path):
        backup_path = next(tagged for tagged in generate_tagged_paths(path, "edited") if not tagged.exists())
        path.rename(backup_path)
        logger.warning("%s was edited or not written by fhgbench, so it was kept as %s.", path, backup_path.name)
    output_directory.overwrite_file(path, lambda temporary_path: temporary_path.write_bytes(text.encode()))


def _format_names(records: Sequence[RecordingRecord]) -> str:
    listing = ", ".join(record.name for record in records[:MAX_LISTED_NAMES])
    return listing + (f" and {len(records) - MAX_LISTED_NAMES} more" if len(records) > MAX_LISTED_NAMES else "")
