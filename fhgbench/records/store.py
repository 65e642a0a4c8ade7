"""The MLflow store: the user's server, or SQLite in the runs directory."""

import logging
import os
import re
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from fhgbench.runtime.files import get_runs_directory, write_atomically

PAGE_SIZE = 1000
DEFAULT_EXPERIMENT_ID = "0"
ENVIRONMENT_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",  # by default, an unreachable server blocks each job for minutes
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def get_store_directory() -> Path:
    """Return the directory of the local database and its artifacts."""
    return get_runs_directory() / "mlflow"


def get_tracking_uri() -> str:
    """Return ``MLFLOW_TRACKING_URI``, or else the URI of the local database."""
    return os.environ.get("MLFLOW_TRACKING_URI") or _to_sqlite_uri(get_store_directory() / "mlflow.db")


def has_server() -> bool:
    """Return whether the store is an HTTP server."""
    return get_tracking_uri().startswith(("http://", "https://"))


def preload_client() -> None:
    """Import MLflow and, if the local database exists, the libraries that open it. Nothing is created."""
    mlflow, database = import_mlflow(), get_store_directory() / "mlflow.db"
    if get_tracking_uri() == _to_sqlite_uri(database) and database.exists():
        with suppress(Exception):  # logging reports the same error
            mlflow.MlflowClient(_to_sqlite_uri(database))


@cache
def connect_experiment(uri: str, name: str) -> tuple[Any, str]:
    """Return a client and the experiment's id. The database and the experiment are created once, under a lock."""
    database, artifact_root = get_store_directory() / "mlflow.db", get_store_directory() / "artifacts"
    client_class, lock = import_mlflow().MlflowClient, FileLock(get_store_directory() / ".lock")
    is_local = uri == _to_sqlite_uri(database)
    with lock:
        if is_local and not database.exists():
            _create_database(database)
    client = client_class(uri)
    with lock:
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            location = artifact_root.as_uri() if uri.startswith("sqlite:") else None
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return client, client.create_experiment(name, location, tags)
        if experiment.lifecycle_stage == "deleted":
            _restore_empty_experiment(client, experiment.experiment_id)
        location = experiment.artifact_location
        # MLflow creates the Default experiment itself, with artifacts in the working directory.
        is_managed = location.endswith("/mlflow/artifacts") or experiment.experiment_id == DEFAULT_EXPERIMENT_ID
        if is_local and is_managed and location != artifact_root.as_uri():
            return client, _relocate_experiment(client, experiment, artifact_root)
        return client, experiment.experiment_id


def search_all_runs(client: Any, experiment_id: str, condition: str = "") -> Iterator[Any]:
    """Yield an experiment's MLflow runs that satisfy `condition`, including the deleted ones."""
    from mlflow.entities import ViewType

    page_token = None
    while True:
        page = client.search_runs([experiment_id], condition, ViewType.ALL, PAGE_SIZE, page_token=page_token)
        yield from page
        if not (page_token := page.token):
            return


def _to_sqlite_uri(database: Path) -> str:
    return "sqlite:///" + re.sub(r"[%?]", lambda match: quote(match[0]), database.as_posix())


def import_mlflow() -> Any:
    """Import MLflow with this project's defaults, which it reads from the environment on import."""
    for name, value in ENVIRONMENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    import mlflow

    logging.getLogger("alembic").setLevel(logging.WARNING)
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # it warns of each retry
    return mlflow


def _create_database(database: Path) -> None:
    """Create the schema under another name, so that an interruption leaves no corrupt store."""
    draft_path = database.with_name("draft.db")
    draft_path.unlink(missing_ok=True)
    import_mlflow().MlflowClient(_to_sqlite_uri(draft_path)).search_experiments()
    # MLflow keeps the draft open, and Windows cannot rename an open file, so it is copied.
    with (
        write_atomically(database) as temporary_path,
        closing(sqlite3.connect(draft_path)) as source,
        closing(sqlite3.connect(temporary_path)) as target,
    ):
        source.backup(target)
    with suppress(OSError):
        draft_path.unlink()


def _restore_empty_experiment(client: Any, experiment_id: str) -> None:
    """Restore a deleted experiment, whose name cannot be reused, and delete the runs that MLflow restores with it."""
    client.restore_experiment(experiment_id)
    for run in list(search_all_runs(client, experiment_id)):
        if run.info.lifecycle_stage == "active":
            client.delete_run(run.info.run_id)


def _relocate_experiment(client: Any, experiment: Any, artifact_root: Path) -> str:
    """Replace an experiment of a moved runs directory by a copy with the current artifact location.

    MLflow stores absolute artifact paths and cannot change them. The copy takes the experiment's name only when it
    is complete, and the original remains among the deleted experiments.
    """
    token = secrets.token_hex(4)
    copy_id = client.create_experiment(f"relocating {token}", artifact_root.as_uri(), experiment.tags)
    runs = list(search_all_runs(client, experiment.experiment_id))
    for run in runs:
        _copy_run(client, run, copy_id, artifact_root)
    client.rename_experiment(experiment.experiment_id, f"{experiment.name[:400]} (before move {token})")
    client.rename_experiment(copy_id, experiment.name)
    if experiment.experiment_id != DEFAULT_EXPERIMENT_ID:  # which cannot be deleted
        client.delete_experiment(experiment.experiment_id)
    for run in runs:
        shutil.rmtree(artifact_root / run.info.run_id, ignore_errors=True)
    return copy_id


def _copy_run(client: Any, run: Any, experiment_id: str, artifact_root: Path) -> None:
    from mlflow.entities import Metric, Param

    info = run.info
    copy_id = client.create_run(experiment_id, info.start_time, run.data.tags, info.run_name).info.run_id
    metrics = [Metric(key, value, info.end_time or info.start_time, 0) for key, value in run.data.metrics.items()]
    client.log_batch(copy_id, metrics, [Param(key, value) for key, value in run.data.params.items()])
    if run.inputs.dataset_inputs:
        client.log_inputs(copy_id, run.inputs.dataset_inputs)
    if (artifact_directory := artifact_root / info.run_id / "artifacts").is_dir():
        client.log_artifacts(copy_id, str(artifact_directory))
    client.set_terminated(copy_id, info.status, info.end_time)
    if info.lifecycle_stage == "deleted":
        client.delete_run(copy_id)
