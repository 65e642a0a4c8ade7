"""One job of a sweep: run its task, and record the result or the failure."""

import gc
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from fhgbench.config.composition import list_used_keys, resolve_job, select_choices
from fhgbench.config.instantiation import Config
from fhgbench.config.paths import CONF, add_module_directories
from fhgbench.errors import InputError
from fhgbench.records.mlflow_logging import check_experiment_name, log_run, mark_pending
from fhgbench.records.run_directory import INCIDENTAL_KEYS, Run, find_runs
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.files import get_runs_directory
from fhgbench.runtime.override_keys import get_override_key, get_root_key
from fhgbench.runtime.progress import listen_to_progress
from fhgbench.runtime.workspace import Workspace, exit_with_parent
from fhgbench.tasks.dispatch import UNLOGGED_TASKS, run_task
from fhgbench.tasks.provenance import copy_user_sources, get_library_versions

log = logging.getLogger(__name__)

_NON_METHOD_KEYS = ("dataset", "test_dataset", "label_map", "seed", "study", "method", "output", *INCIDENTAL_KEYS)


def format_run_name(overrides: Sequence[str], keys: Sequence[str]) -> str:
    """Format the overrides of `keys`: a group as its choice, and any other key as ``key=value``."""
    words = []
    for override in overrides:
        key, _, value = override.partition("=")
        if key in keys:
            value = value.strip("'")
            word = value if (CONF / key.lstrip("+")).is_dir() else f"{key.lstrip('+')}={value}"
            words.append(word.removesuffix("=") if word.startswith("~") else word)
    return " ".join(words)


@dataclass(frozen=True)
class Job:
    """The settings that a sweep passes to each of its jobs.

    Attributes
    ----------
    varied_keys : sequence of str
        The keys that differ between the jobs.
    n_jobs : int
        The cores of one job.
    config_dir : Path or None
        The user's config directory.
    logs_to_mlflow : bool
        Whether the job logs its run. Otherwise the sweep logs it at the end.
    run_count : int
        The number of jobs in the sweep.
    shared_core_count : int
        The cores that the jobs share, or 1 if each job has its own machine.
    selects_on_test_folds : bool
        Whether the sweeper chooses jobs by their results.
    """

    varied_keys: Sequence[str]
    n_jobs: int
    config_dir: Path | None
    logs_to_mlflow: bool
    run_count: int
    shared_core_count: int
    selects_on_test_folds: bool

    def run_config(self, composed: DictConfig) -> float | None:
        """Run one composed config in the directory that Hydra has created, and return its ranked metric."""
        exit_with_parent()
        gc.set_threshold(50_000)  # as in the main process, to speed up imports
        add_module_directories(self.config_dir, Path.cwd())
        hydra = HydraConfig.get()
        run = Run(Path(hydra.runtime.output_dir))
        overrides: Any = OmegaConf.to_container(hydra.overrides.task)
        choices = select_choices(hydra.runtime.choices, list_used_keys(composed))
        record: dict[str, Any] = {
            "task": choices["task"],
            **self._make_names(choices, overrides),
            "choices": choices,
            "config": {"experiment": str(composed.experiment)},
            "overrides": overrides,
            "working_folder": str(Path.cwd()),
            "config_dir": self.config_dir and str(self.config_dir),
            "started": time.time(),
        }
        if self.selects_on_test_folds:
            record["selected_on_test_folds"] = True
        is_logged = record["task"] not in UNLOGGED_TASKS
        try:
            job_config = resolve_job(composed, hydra.runtime.choices, overrides, self.config_dir)
            record |= {"config": job_config.config, "choices": job_config.choices}
            check_experiment_name(job_config.config["experiment"])
            record["versions"] = get_library_versions(job_config.config)
            if is_logged:
                record["sources"] = copy_user_sources(job_config.config, run.directory)
                run.mark_started(record)
                mark_pending(run)
            workspace = self._make_workspace(record["config"], run.directory.parent)
            with listen_to_progress(partial(run.write_progress, record["name"])):
                outcome = run_task(record, workspace, run.directory)
            names = self._make_names(outcome["choices"], overrides)
            run.write_result(record | names | outcome | {"seconds": time.time() - record["started"]})
        except Exception as error:  # the other jobs continue
            log.exception("The job failed.")
            is_input_error = isinstance(error, InputError)
            message = str(error) if is_input_error else f"{type(error).__name__}: {error}"
            failure = {"error": message, "refused": is_input_error, "seconds": time.time() - record["started"]}
            with suppress(OSError):  # the disk is full; the sweep reports the missing result
                run.write_failure(record | failure)
        if is_logged and self.logs_to_mlflow:
            log_run(run)
        _freeze_libraries()
        return run.metrics[run.primary_metric] if run.is_finished and run.primary_metric else None

    def _make_names(self, choices: dict[str, str], overrides: Sequence[str]) -> dict[str, str]:
        description = _describe_method(choices, overrides)
        single_name = f"{description} {format_run_name(overrides, ['seed'])}".rstrip()
        return {"name": format_run_name(overrides, self.varied_keys) or single_name, "description": description}

    def _make_workspace(self, config: Config, sweep_directory: Path) -> Workspace:
        return Workspace(
            Cache(get_runs_directory() / "cache" if config["cache"] else None),
            self.n_jobs,
            config["seed"],
            scheduler=config.get("cluster", {}).get("address"),
            get_available_cores=partial(self._get_available_cores, sweep_directory),
        )

    def _get_available_cores(self, sweep_directory: Path) -> int:
        """Divide the cores among the jobs that have not ended."""
        ended_count = sum(1 for _ in find_runs(sweep_directory))
        return self.shared_core_count // max(1, self.run_count - ended_count)


@cache
def _freeze_libraries() -> None:
    """Exclude the libraries, which the first job of a process has imported, from later garbage collections."""
    gc.freeze()


def _describe_method(choices: dict[str, str], overrides: Sequence[str]) -> str:
    """Describe the complete method, independently of the seed and of what the sweep varies."""
    omitted_groups = {"task", "dataset", "test_dataset", "protocol"}
    if choices["task"] not in ("track", "landmarks", "detect"):  # elsewhere, these matter only if overridden
        omitted_groups |= {"tracker", "detector"} - set(map(get_root_key, overrides))
    if choices.get("train") == "auto":
        omitted_groups.add("train")
    groups = ["table"] if "table" in choices else [group for group in choices if group not in omitted_groups]
    method_keys = [get_override_key(line) for line in overrides if get_root_key(line) not in _NON_METHOD_KEYS]
    option_keys = [key for key in method_keys if key not in choices]
    words = [*(choices[group] for group in groups), format_run_name(overrides, option_keys)]
    return " ".join(words).strip() or choices["task"]
