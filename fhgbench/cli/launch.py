"""Set-up of a sweep: its sweeper, its launcher and the cores of each job."""

import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from joblib import cpu_count
from omegaconf import DictConfig, OmegaConf

from fhgbench.cli.callbacks import CallbackGroup
from fhgbench.cli.command import Command, Overrides, find_varied_keys
from fhgbench.cli.job import Job, format_run_name
from fhgbench.cli.sweepers import GridSweeper, OptunaSweeper
from fhgbench.config.composition import COMMON_KEYS, compose_config, initialise_hydra
from fhgbench.config.overrides import quote_text
from fhgbench.config.paths import add_module_directories
from fhgbench.errors import InputError
from fhgbench.records.store import has_server
from fhgbench.runtime.override_keys import get_override_key

MODULE_BY_EXTRA = {"slurm": "submitit", "dask": "distributed"}
MAX_ARRAY_SIZE = 1000  # SLURM's default MaxArraySize is 1001
_RESUME_HINT = "Finished fits are cached, and the same command resumes from them."


class WorkerLostError(Exception):
    """A process of the sweep terminated without reporting a result."""


@dataclass(frozen=True)
class SweepPlan:
    """A validated sweep. `sweeper` and `run_count` are None for a third-party sweeper, which gets `arguments`."""

    config: DictConfig
    job: Job
    sweeper: GridSweeper | None
    run_count: int | None
    arguments: list[str]


def plan_sweep(command: Command, sweep_directory: Path) -> SweepPlan:
    """Expand and validate a command, and divide the cores among its jobs."""
    spaces = command.list_search_spaces()
    arguments = [override.input_line or "" for override in spaces[0]]
    _check_extra(arguments)
    hydra_overrides = [f"hydra.sweep.dir={quote_text(str(sweep_directory))}"]
    sweeper_config = _compose_sweeper_config(arguments, command)
    sweeper: GridSweeper | None = None
    if sweeper_config is None:
        jobs = command.list_jobs(spaces)
        sweeper, varied_keys, run_count = GridSweeper(jobs, len(jobs)), find_varied_keys(jobs), len(jobs)
        sample_jobs = _select_sample_jobs(jobs, command)
    elif "_target_" not in sweeper_config:
        sweeper = OptunaSweeper(command, spaces[0], sweeper_config)
        varied_keys, run_count, sample_jobs = sweeper.varied_keys, sweeper_config.n_trials, [sweeper.make_sample_job()]
    else:
        varied_keys = [override.get_key_element() for override in spaces[0] if override.is_sweep_override()]
        run_count = None
        sample_jobs = [tuple(line for line in arguments if get_override_key(line) not in varied_keys)]
    config, *other_configs = [compose_config([*hydra_overrides, *job], command.config_dir) for job in sample_jobs]
    config.hydra.mode = RunMode.MULTIRUN

    launcher_name, launcher_config = config.hydra.runtime.choices["hydra/launcher"], config.hydra.launcher
    requested_cores = _get_n_jobs([config, *other_configs])
    core_count = requested_cores or cpu_count()
    concurrency = 1 if launcher_name == "basic" else min(core_count, sweeper.batch_size if sweeper else core_count)
    cores_per_job, max_batch_size = core_count // concurrency, sys.maxsize
    if launcher_name == "joblib":
        launcher_config.n_jobs, launcher_config.batch_size = concurrency, "1"
    elif launcher_name == "submitit_slurm":
        cores_per_job = launcher_config.cpus_per_task = launcher_config.cpus_per_task or requested_cores or 1
        max_batch_size = MAX_ARRAY_SIZE
    elif launcher_name == "submitit_local":  # it starts all submitted jobs at once
        max_batch_size = concurrency
    if sweeper:
        sweeper.batch_size = min(sweeper.batch_size, max_batch_size)
    is_local = launcher_name in ("joblib", "basic")
    job = Job(
        varied_keys=varied_keys,
        n_jobs=cores_per_job,
        config_dir=command.config_dir,
        logs_to_mlflow=is_local or has_server(),  # SQLite must not be written from several machines
        run_count=run_count or 1,
        shared_core_count=core_count if is_local and run_count else 1,
        selects_on_test_folds=sweeper_config is not None,
    )
    return SweepPlan(config, job, sweeper, run_count, arguments)


def launch_sweep(plan: SweepPlan) -> None:
    """Run the jobs, each in its own subdirectory of the sweep's directory."""
    resolver = _make_directory_resolver(plan.job.varied_keys, plan.job.run_count)
    OmegaConf.register_new_resolver("run_directory", resolver, replace=True)
    add_module_directories(plan.job.config_dir, Path.cwd())
    callbacks: Any = CallbackGroup(plan.config)
    with initialise_hydra(), _translate_worker_errors(plan.config):
        context = HydraContext(GlobalHydra.instance().config_loader(), callbacks)
        options = {"hydra_context": context, "task_function": plan.job.run_config, "config": plan.config}
        callbacks.notify_all("on_multirun_start", config=plan.config, config_name="config")
        if plan.sweeper:
            plan.sweeper.setup(**options)  # type: ignore[arg-type]
        sweeper = plan.sweeper or Plugins.instance().instantiate_sweeper(**options)  # type: ignore[arg-type]
        sweeper.sweep([line for line in plan.arguments if not _is_hydra_override(line)])
        callbacks.notify_all("on_multirun_end", config=plan.config, config_name="config")


def _is_hydra_override(line: str) -> bool:
    return bool(re.match(r"[+~]*hydra[./]", line))


def _compose_sweeper_config(arguments: Sequence[str], command: Command) -> DictConfig | None:
    """Return ``hydra.sweeper``, or None for a grid."""
    selections = [
        line
        for line in arguments
        if _is_hydra_override(line) or (get_override_key(line)[1:] in command.groups and "," not in line)
    ]
    if not selections:
        return None
    hydra_config = compose_config(selections, command.config_dir).hydra
    return None if hydra_config.runtime.choices.get("hydra/sweeper") in (None, "basic") else hydra_config.sweeper


def _select_sample_jobs(jobs: Sequence[Overrides], command: Command) -> list[Overrides]:
    """Return the first job, and the few others needed to check that every job's config can be composed."""
    # Choices were checked by name, so only an option or a user's config can fail under one of them.
    keys = {get_override_key(line) for line in jobs[0]}
    if not command.config_dir and keys <= {*command.groups, *COMMON_KEYS}:
        return [jobs[0]]
    sample_jobs, covered_lines = [jobs[0]], set(jobs[0])
    for job in jobs:
        selections = {line for line in job if get_override_key(line).lstrip("+") in command.groups}
        if not selections <= covered_lines:
            sample_jobs.append(job)
            covered_lines |= selections
    return sample_jobs


@contextmanager
def _translate_worker_errors(config: DictConfig) -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise WorkerLostError(
            f"A worker process terminated, possibly out of memory: if so, decrease n_jobs. {_RESUME_HINT}"
        ) from error
    except RuntimeError as error:
        if not type(error).__module__.startswith("submitit"):
            raise
        log_directory = Path(config.hydra.sweep.dir) / ".submitit"
        cause = str(error).strip().splitlines()[0]
        raise WorkerLostError(
            f"submitit reports: {cause}\nIts logs are in {log_directory}. Jobs may still be running. {_RESUME_HINT}"
        ) from error


def _check_extra(arguments: Sequence[str]) -> None:
    for extra, module in MODULE_BY_EXTRA.items():
        if f"cluster={extra}" in arguments and not find_spec(module):
            raise InputError(f"cluster={extra} requires an extra: {sys.executable} -m pip install '.[{extra}]'")
    if "cluster=slurm" in arguments and not shutil.which("srun"):
        raise InputError("cluster=slurm requires srun on PATH. To test locally, use hydra/launcher=submitit_local.")


def _get_n_jobs(configs: Sequence[DictConfig]) -> int | None:
    """Return the sweep's ``n_jobs``, from the command line or a config file; None for all cores."""
    values = list(dict.fromkeys(str(config.n_jobs) for config in configs))
    match values:
        case ["None" | "-1"]:
            return None
        case [count] if count.isdecimal() and int(count) > 0:
            return int(count)
    raise InputError(f"n_jobs must be one integer of at least 1 for the whole sweep, got {', '.join(values)}.")


def _make_directory_resolver(varied_keys: Sequence[str], run_count: int) -> Callable[[int, Sequence[str]], str]:
    def format_directory_name(job_index: int, overrides: Sequence[str]) -> str:
        words = re.findall(r"[\w.]+", format_run_name(overrides, varied_keys), re.ASCII)
        padded_index = str(job_index).zfill(len(str(run_count - 1)))
        return "-".join([padded_index, *words])[:80].rstrip(".")

    return format_directory_name
