"""The directory that each job writes. A run is finished once its directory has result.json."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fhgbench.errors import InputError
from fhgbench.records.migrations import FORMAT, migrate_record
from fhgbench.runtime.files import write_text

log = logging.getLogger(__name__)

RESULT_FILE = "result.json"
FAILURE_FILE = "failure.json"
UNFINISHED_FILE = "unfinished.json"
PROGRESS_FILE = ".progress.json"
LOG_FILE = "run.log"
PREDICTIONS_FILE = "predictions.csv"
CONFUSION_FILE = "confusion.png"
SUMMARY_FILE = "summary.txt"
INCIDENTAL_KEYS = ("n_jobs", "cache", "experiment", "cluster")  # no result depends on these
PRIMARY_METRICS = ("event_f1", "auc", "aucdc", "accuracy")  # a run is ranked by the first that it has
_WARNING_MARKER = " WARNING "


@dataclass(frozen=True)
class Run:
    """A run directory. Its parent is the directory of its sweep, even for a sweep of one job."""

    directory: Path

    @property
    def is_finished(self) -> bool:
        """Whether the job has written its result."""
        return (self.directory / RESULT_FILE).exists()

    @property
    def is_failed(self) -> bool:
        """Whether the job has written a failure and no result."""
        return not self.is_finished and (self.directory / FAILURE_FILE).exists()

    @property
    def sweep_name(self) -> str:
        """The name of the sweep's directory."""
        return self.directory.parent.name

    @cached_property
    def record(self) -> dict[str, Any]:
        """The content of result.json, failure.json or unfinished.json, migrated to the current format."""
        name = RESULT_FILE if self.is_finished else FAILURE_FILE if self.is_failed else UNFINISHED_FILE
        path = self.directory / name
        try:
            record = json.loads(path.read_text(encoding="utf-8"))
            if record["format"] <= FORMAT:
                return migrate_record(record)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error}). Delete its directory and run the job again.") from None
        raise InputError(f"{path} has format {record['format']} of a newer fhgbench. Upgrade to open it.")

    @property
    def name(self) -> str:
        """The display name: the overrides that distinguish the run within its sweep."""
        return self.record["name"]

    @property
    def key(self) -> str:
        """The path relative to the runs directory, which identifies the run even if that directory moves."""
        return f"{self.sweep_name}/{self.directory.name}"

    @property
    def metrics(self) -> dict[str, float]:
        """The metrics by name; empty unless the run is finished."""
        return self.record.get("metrics", {})

    @property
    def primary_metric(self) -> str | None:
        """The name of the metric by which the run is ranked."""
        return next((name for name in PRIMARY_METRICS if name in self.metrics), None)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The config values by dotted key."""
        return dict(flatten_config(self.record["config"]))

    def get_subject_metrics(self) -> dict[str, dict[str, float]]:
        """Return the values of each metric by subject."""
        return self.record.get("subjects", {})

    def read_warnings(self) -> list[str]:
        """Return the warnings in the job's log."""
        path = self.directory / LOG_FILE
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        return [line.partition(_WARNING_MARKER)[2] for line in lines if _WARNING_MARKER in line]

    def mark_started(self, record: Mapping[str, Any]) -> None:
        """Write unfinished.json, so that the report lists the job even if it is killed."""
        self._write_record(UNFINISHED_FILE, {**record, "error": "It was stopped, or is still running."})

    def write_result(self, record: Mapping[str, Any]) -> None:
        """Write result.json."""
        self._write_record(RESULT_FILE, record)
        self._remove_status_files()

    def write_failure(self, record: Mapping[str, Any]) -> None:
        """Write failure.json."""
        self._write_record(FAILURE_FILE, record)
        self._remove_status_files()

    def write_progress(self, name: str, label: str, completed: int, total: int) -> None:
        """Write the progress for the process that draws the progress bars."""
        (self.directory / PROGRESS_FILE).write_text(json.dumps([f"{name}: {label}", completed, total]))

    def read_progress(self) -> tuple[str, int, int] | None:
        """Return the description, the completed count and the total, if the job has reported them."""
        try:
            return tuple(json.loads((self.directory / PROGRESS_FILE).read_text()))
        except (OSError, ValueError):  # the file is absent or partially written
            return None

    def _remove_status_files(self) -> None:
        for name in (PROGRESS_FILE, UNFINISHED_FILE):
            (self.directory / name).unlink(missing_ok=True)

    def _write_record(self, name: str, record: Mapping[str, Any]) -> None:
        text = json.dumps({"format": FORMAT, **record}, indent=2, ensure_ascii=False, allow_nan=False)
        write_text(self.directory / name, text + "\n")


def flatten_config(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the dotted key and the value of each leaf of nested mappings."""
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from flatten_config(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def find_runs(directory: Path, include_unfinished: bool = False) -> Iterator[Run]:
    """Find the finished and failed runs in a runs, sweep or run directory, oldest sweep first."""
    names = [RESULT_FILE, FAILURE_FILE, UNFINISHED_FILE] if include_unfinished else [RESULT_FILE, FAILURE_FILE]
    patterns = [f"{depth}{name}" for depth in ("", "*/", "*/*/") for name in names]
    return map(Run, sorted({path.parent for pattern in patterns for path in directory.glob(pattern)}))


def filter_readable(runs: Iterable[Run]) -> Iterator[Run]:
    """Yield the runs whose record can be read, and log a warning for each of the others."""
    for run in runs:
        try:
            _ = run.record
        except (InputError, OSError) as error:
            log.warning("%s", error)
        else:
            yield run
