"""Logging of run directories to MLflow.

A run is logged only after it has ended, so a killed job is never RUNNING. A marker file beside a run directory
indicates that MLflow lacks the run, so the next sweep logs whatever an interruption or an outage has left out.
"""

import json
import logging
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from fhgbench.errors import InputError
from fhgbench.records.run_directory import Run, filter_readable
from fhgbench.records.store import connect_experiment, get_store_directory, get_tracking_uri, search_all_runs
from fhgbench.runtime.files import get_runs_directory

log = logging.getLogger(__name__)

MAX_VALUE_LENGTH = 6000
MAX_EXPERIMENT_LENGTH = 500
RUN_TAG = "run_folder"
_MARKER_SUFFIX = ".unlogged"
_LOCK_COUNT = 64


def check_experiment_name(name: object) -> None:
    """Reject a name that MLflow would reject, since its runs could never be logged."""
    if isinstance(name, dict):
        raise InputError("A file in the experiment group must begin with the line '# @package _global_'.")
    name = str(name)
    if not name.strip() or len(name) > MAX_EXPERIMENT_LENGTH:
        raise InputError(f"experiment must be a name of 1 to {MAX_EXPERIMENT_LENGTH} characters, got {name[:40]!r}.")


def mark_pending(run: Run) -> None:
    """Record that MLflow lacks a run."""
    _get_marker_path(run).touch()


def log_run(run: Run) -> None:
    """Log the run of a job that has just ended. On failure the run remains pending."""
    try:
        with _make_lock(run):
            if _get_marker_path(run).exists() and (run.is_finished or run.is_failed):
                _create_entry(run)
    except Exception:  # the run directory is complete without MLflow
        log.info("MLflow failed.", exc_info=True)


def log_pending_runs() -> str | None:
    """Log the pending runs, and return a message if MLflow fails."""
    markers = sorted(get_runs_directory().glob(f"*/.*{_MARKER_SUFFIX}"))
    pending_runs = [Run(marker.with_name(marker.stem[1:])) for marker in markers]
    try:
        for run in filter_readable(run for run in pending_runs if run.is_finished or run.is_failed):
            _log_if_absent(run)
    except Exception as error:
        return format_logging_failure(" ".join(str(error).split())[:300] or type(error).__name__)
    return None


def format_logging_failure(reason: str) -> str:
    """Return the warning for runs that remain pending."""
    return f"MLflow could not be written to ({reason}). The next sweep or `make ui` logs the saved results."


def synchronise_runs(runs: Sequence[Run]) -> None:
    """Log each of `runs` that MLflow lacks. This rebuilds an empty store."""
    runs_by_experiment = defaultdict(list)
    for run in runs:
        runs_by_experiment[_get_experiment_name(run)].append(run)
    for experiment, experiment_runs in runs_by_experiment.items():
        logged_keys = {entry.data.tags.get(RUN_TAG) for entry in _search_entries(experiment) if _is_complete(entry)}
        for run in experiment_runs:
            if run.key not in logged_keys:
                _log_if_absent(run)


def _get_marker_path(run: Run) -> Path:
    return run.directory.with_name(f".{run.directory.name}{_MARKER_SUFFIX}")


def _make_lock(run: Run) -> FileLock:
    return FileLock(get_store_directory() / "locks" / str(zlib.crc32(run.key.encode()) % _LOCK_COUNT))


def _get_experiment_name(run: Run) -> str:
    return str(run.record["config"]["experiment"])


def _search_entries(experiment: str, condition: str = "") -> Iterator[Any]:
    client, experiment_id = connect_experiment(get_tracking_uri(), experiment)
    return search_all_runs(client, experiment_id, condition)


def _is_complete(entry: Any) -> bool:
    return entry.info.status in ("FINISHED", "FAILED")


def _log_if_absent(run: Run) -> None:
    with _make_lock(run):
        if not run.record.get("refused"):
            quoted_key = f'"{run.key}"' if "'" in run.key else f"'{run.key}'"
            entries = list(_search_entries(_get_experiment_name(run), f"tags.{RUN_TAG} = {quoted_key}"))
            client, _ = connect_experiment(get_tracking_uri(), _get_experiment_name(run))
            for entry in entries:
                if entry.info.status == "RUNNING" and entry.info.lifecycle_stage == "active":
                    client.set_terminated(entry.info.run_id, "KILLED")
                    client.delete_run(entry.info.run_id)
            if not any(map(_is_complete, entries)):
                _create_entry(run)
        _get_marker_path(run).unlink(missing_ok=True)


def _create_entry(run: Run) -> None:
    """Log the parameters, metrics, tags, dataset and files of a run, unless its input was rejected."""
    record = run.record
    if not record.get("refused"):
        client, experiment_id = connect_experiment(get_tracking_uri(), _get_experiment_name(run))
        from mlflow.entities import Metric, Param

        start_time = round(1000 * record["started"])
        end_time = start_time + round(1000 * record["seconds"])
        parameters = run.settings | record["choices"]
        for fold, best_parameters in record.get("tuned", {}).items():
            parameters[f"tuned/{fold}"] = json.dumps(best_parameters, ensure_ascii=False)
        metrics = run.metrics | {"seconds": record["seconds"]}
        for metric_name, values in run.get_subject_metrics().items():
            metrics |= {f"subject_{metric_name}/{subject}": value for subject, value in values.items()}

        run_id = client.create_run(experiment_id, start_time, _make_tags(run), run.name[:250]).info.run_id
        client.log_batch(
            run_id,
            [Metric(key, value, end_time, 0) for key, value in _sanitise_keys(metrics).items()],
            [Param(key, str(value)[:MAX_VALUE_LENGTH]) for key, value in _sanitise_keys(parameters).items()],
        )
        if dataset_inputs := _make_dataset_inputs(record):
            client.log_inputs(run_id, dataset_inputs)
        client.log_artifacts(run_id, str(run.directory))
        client.set_terminated(run_id, "FINISHED" if run.is_finished else "FAILED", end_time)
    _get_marker_path(run).unlink(missing_ok=True)


def _make_tags(run: Run) -> dict[str, str]:
    record = run.record
    tags = {
        "sweep": run.sweep_name,
        RUN_TAG: run.key,
        "method": record["description"],
        "folds": record.get("folds", "")[:8],  # equal for comparable runs
        "corpus": record.get("corpus", ""),
        "error": record.get("error", ""),
    }
    return {name: text[:MAX_VALUE_LENGTH] for name, text in tags.items() if text}


def _make_dataset_inputs(record: Mapping[str, Any]) -> list[Any]:
    from mlflow.entities import Dataset, DatasetInput, InputTag

    digest = record.get("data") or record.get("folds")
    if not digest or "corpus" not in record:
        return []
    source = json.dumps({"uri": record["config"].get("dataset", {}).get("path") or record["corpus"]})
    dataset = Dataset(record["corpus"][-500:], digest[:8], "local", source)
    return [DatasetInput(dataset, [InputTag("mlflow.data.context", "eval")])]


def _sanitise_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    """Replace what MLflow rejects in keys, which contain users' text: most punctuation, and relative paths."""
    sanitised: dict[str, Any] = {}
    for key, value in values.items():
        name = "/".join(re.sub(r"[^\w\-. ]|^\.|^$", "_", segment) for segment in key[:240].split("/"))
        while name in sanitised:
            name += "_"
        sanitised[name] = value
    return sanitised
