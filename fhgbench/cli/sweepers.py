"""Implementations of Hydra's sweeper interface."""

import re
from collections.abc import Sequence
from typing import Any

from hydra.core.override_parser.types import IntervalSweep, Override
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

from fhgbench.cli.command import Command, Overrides
from fhgbench.config.composition import complete_overrides
from fhgbench.config.overrides import DISTRIBUTION_PATTERN, expand_override
from fhgbench.errors import check_count
from fhgbench.evaluation.distributions import Distribution, create_study, suggest_parameters
from fhgbench.runtime.override_keys import get_root_key


class GridSweeper(Sweeper):
    """Launches a list of jobs in batches.

    Hydra's basic sweeper first composes every job's config serially, which is the largest cost of a cached job.
    """

    def __init__(self, jobs: Sequence[Overrides], batch_size: int) -> None:
        self.jobs, self.batch_size = jobs, batch_size

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        """Instantiate the config's launcher."""
        self.hydra_context, self.config = hydra_context, config
        self.launcher = Plugins.instance().instantiate_launcher(hydra_context, task_function, config)

    def sweep(self, arguments: list[str]) -> None:
        """Launch the jobs, which already include `arguments`."""
        for start in range(0, len(self.jobs), self.batch_size):
            self.launch_batch(self.jobs[start : start + self.batch_size], start)

    def launch_batch(self, jobs: Sequence[Sequence[str]], first_index: int) -> list[Any]:
        """Launch jobs and return their values, or raise any exception that a job could not record."""
        assert self.launcher is not None
        # The launcher adds the hydra.* overrides itself.
        task_overrides = [[line for line in job if not re.match(r"[+~]*hydra[./]", line)] for job in jobs]
        job_returns: Sequence[JobReturn] = self.launcher.launch(task_overrides, first_index)
        return [job_return.return_value for job_return in job_returns]


class OptunaSweeper(GridSweeper):
    """Samples jobs with Optuna's TPE, to maximise the ranked metric on the test folds.

    Hydra's own plugin requires Optuna 2, which cannot be installed beside the version that ``tune`` uses.
    """

    def __init__(self, command: Command, space: Sequence[Override], options: DictConfig) -> None:
        check_count("hydra.sweeper.n_trials", options.n_trials)
        check_count("hydra.sweeper.n_jobs", options.n_jobs)
        super().__init__([], options.n_jobs)
        self.options, self.config_dir = options, command.config_dir
        self.space = {override.get_key_element(): _to_dimension(override, command) for override in space}

    @property
    def varied_keys(self) -> list[str]:
        """The keys that are searched."""
        return [key for key, values in self.space.items() if isinstance(values, Distribution) or len(values) > 1]

    def format_job(self, parameters: dict[str, Any]) -> Overrides:
        """Return the overrides of one sample."""
        lines = [value if isinstance(value, str) else f"{key}={value:.6g}" for key, value in parameters.items()]
        return tuple(complete_overrides(lines, self.config_dir))

    def make_sample_job(self) -> Overrides:
        """Return the job with the lowest or first value of each key."""
        return self.format_job(
            {key: values.low if isinstance(values, Distribution) else values[0] for key, values in self.space.items()}
        )

    def sweep(self, arguments: list[str]) -> None:
        """Alternate between sampling a batch of jobs and reporting their metrics."""
        study = create_study(self.options.sampler.seed, self.options.direction)
        for start in range(0, self.options.n_trials, self.batch_size):
            trials = [study.ask() for _ in range(min(self.batch_size, self.options.n_trials - start))]
            jobs = [self.format_job(suggest_parameters(trial, self.space)) for trial in trials]
            for trial, value in zip(trials, self.launch_batch(jobs, start), strict=True):
                study.tell(trial, float("nan") if value is None else value)  # NaN marks a failed trial


def _to_dimension(override: Override, command: Command) -> Distribution | list[str]:
    """Convert an override to a distribution, or to its list of alternative overrides."""
    value = override.value()
    if isinstance(value, IntervalSweep):
        is_integer = isinstance(value.start, int) and isinstance(value.end, int)
        return Distribution(value.start or 0, value.end or 0, "log" in value.tags, is_integer)
    is_tuned = "tune" in override.key_or_group.split(".")
    text = getattr(value, "text", "")
    if DISTRIBUTION_PATTERN.fullmatch(text) and not is_tuned and get_root_key(override.key_or_group) != "hydra":
        return Distribution.parse_text(override.key_or_group, text)
    return expand_override(override, command.groups)
