"""Parsing of the command line, and its expansion into the jobs of a sweep."""

import argparse
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path

from hydra.core.override_parser.types import Override
from omegaconf import OmegaConf

from fhgbench.config.composition import complete_overrides, compose_config
from fhgbench.config.overrides import MAX_JOBS, Groups, expand_override, find_groups, parse_override, quote_text
from fhgbench.errors import InputError
from fhgbench.records.run_directory import find_runs
from fhgbench.runtime.override_keys import get_override_key

_OUTPUT_KEYS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir")

Overrides = tuple[str, ...]


@dataclass(frozen=True)
class Command:
    """A parsed command line.

    Attributes
    ----------
    flags : list of str
        Hydra's flags, such as ``--cfg job``.
    overrides : list of Override
        The last override of each key.
    config_dir : Path or None
        The user's config directory.
    groups : dict of str to list of str
        The choices of each config group.
    """

    flags: list[str]
    overrides: list[Override]
    config_dir: Path | None
    groups: Groups

    @classmethod
    def parse_arguments(cls, arguments: Sequence[str]) -> "Command":
        """Parse and validate command-line arguments."""
        parser = argparse.ArgumentParser("fhgbench", add_help=False, allow_abbrev=False)
        parser.add_argument("-m", "--multirun", action="store_true")  # implied: one job is a sweep of size 1
        parser.add_argument("-cd", "--config-dir", type=Path)
        options, remaining = parser.parse_known_args(arguments)
        config_dir = options.config_dir and options.config_dir.expanduser().absolute()
        groups = find_groups(config_dir)

        flags = [argument for argument in remaining if not _is_override(argument)]
        if flags and not flags[0].startswith("-"):
            raise InputError(f"Expected an argument of the form key=value, got '{flags[0]}'. See --help.")
        arguments = _expand_repeated_sweep(list(filter(_is_override, remaining)))
        overrides = _keep_last(parse_override(argument, groups) for argument in arguments)
        for override in overrides:
            if override.key_or_group in _OUTPUT_KEYS:
                raise InputError(f"{override.key_or_group} is not supported. Set FHGBENCH_RUNS instead.")
        return cls(flags, overrides, config_dir, groups)

    def list_search_spaces(self) -> list[list[Override]]:
        """Return the overrides of each appended config, such as a study, merged with its ``hydra.sweeper.params``."""
        appended = [item for item in self.overrides if item.is_add() and item.key_or_group in self.groups]
        others = [item for item in self.overrides if item not in appended]
        sweeper_lines = [line for item in others if (line := item.input_line or "").lstrip("+").startswith("hydra")]
        if not self.config_dir and not appended and not sweeper_lines:
            return [others]
        spaces = []
        for selections in product(*(expand_override(item, self.groups) for item in appended)):
            composed = compose_config([*selections, *sweeper_lines], self.config_dir)
            for key in (get_override_key(line).lstrip("+") for line in selections):
                if OmegaConf.is_dict(composed.get(key)) and "hydra" in composed[key]:
                    raise InputError(f"The {key} file must begin with the line '# @package _global_'.")
            params = OmegaConf.select(composed, "hydra.sweeper.params") or {}
            lines = [f"{key}={'null' if value is None else value}" for key, value in params.items()]
            lines = [*selections, *lines, *selections]  # the command line sets the order, and takes precedence
            spaces.append(_keep_last([*(parse_override(line, self.groups) for line in lines), *others]))
        return spaces

    def list_jobs(self, spaces: Sequence[Sequence[Override]]) -> list[Overrides]:
        """Expand search spaces into the overrides of each job."""
        alternatives = [[expand_override(override, self.groups) for override in space] for space in spaces]
        job_count = sum(prod(map(len, lines)) for lines in alternatives)
        if not 0 < job_count <= MAX_JOBS:
            raise InputError(f"A sweep must have from 1 to {MAX_JOBS:,} jobs, got {'more' if job_count else 'none'}.")
        jobs = [job for lines in alternatives for job in product(*lines)]
        for key in find_varied_keys(jobs):
            if re.match(r"\+*(cluster|hydra|n_jobs)\b", key):
                raise InputError(f"{key} takes one value for the whole sweep.")
        for line in jobs[0] if len(jobs) > 1 else ():
            if re.fullmatch(r"output=.*\.skops'", line) and all(line in job for job in jobs):
                raise InputError(f"All {len(jobs)} jobs would save to {line}. Save one recogniser per command.")
        return [tuple(complete_overrides(job, self.config_dir)) for job in jobs]


def find_varied_keys(jobs: Sequence[Overrides]) -> list[str]:
    """Return the keys that have different values in different jobs."""
    lines_by_key: dict[str, set[str]] = {}
    for job in jobs:
        for line in job:
            lines_by_key.setdefault(get_override_key(line), set()).add(line)
    return [key for key, lines in lines_by_key.items() if len(lines) > 1]


def _is_override(argument: str) -> bool:
    return not argument.startswith("-") and ("=" in argument or argument.startswith("~"))


def _keep_last(overrides: Iterable[Override]) -> list[Override]:
    return list({override.get_key_element(): override for override in overrides}.values())


def _expand_repeated_sweep(arguments: list[str]) -> list[str]:
    """Under ``task=repeat``, replace the directory of a sweep by the directories of its finished runs."""
    values = dict(argument.partition("=")[::2] for argument in arguments)
    if values.get("task") != "repeat" or not values.get("input"):
        return arguments
    directory = Path(values["input"].strip("'\"")).expanduser()
    runs = [run for run in find_runs(directory) if run.directory.parent == directory and run.is_finished]
    if not runs:
        return arguments
    return [*arguments, f"input={','.join(quote_text(str(run.directory)) for run in runs)}"]
