"""Execution of the task that a run record describes."""

from importlib import import_module
from pathlib import Path
from typing import Any

from fhgbench.runtime.workspace import Workspace

UNLOGGED_TASKS = ("fetch", "report")


def run_task(record: dict[str, Any], workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Run the task of a record, which writes its files to `run_directory`, and return the record's other fields.

    They include the ``config`` and ``choices``, without the keys that the task has discarded as unused.
    """
    config = record["config"] | {
        "choices": dict(record["choices"]),
        "name": record["description"],
        "sweep": run_directory.parent,
        "overrides": record["overrides"],
    }
    outcome = import_module(config["task"]["module"]).run_task(config, workspace, run_directory)
    fit_metrics = {
        "fits_made": workspace.fit_counts["fits_made"],
        "fits_cached": workspace.fit_counts["fits_cached"],
        "fit_seconds": workspace.fit_counts["fit_milliseconds"] / 1000,
    }
    return outcome | {
        "metrics": outcome.get("metrics", {}) | fit_metrics,
        "config": {key: config[key] for key in record["config"] if key in config},
        "choices": config["choices"],
    }
