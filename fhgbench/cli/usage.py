"""Output of ``--help``, ``--cfg`` and the other flags that run no job."""

import os
import sys
import textwrap

import hydra
import yaml
from hydra.errors import HydraException
from omegaconf import OmegaConf

from fhgbench.cli.command import Command
from fhgbench.config.composition import compose_config, compose_job, make_search_path
from fhgbench.config.paths import CONF
from fhgbench.errors import InputError


def print_flag_output(command: Command) -> None:
    """Print the help or each job's config, or let Hydra handle the command's flags."""
    if {"-h", "--help"} & set(command.flags):
        print(_format_help(command))
        return
    jobs = command.list_jobs(command.list_search_spaces())
    if [flag for flag in command.flags if flag != "--resolve"] in (["--cfg", "job"], ["-c", "job"], ["--cfg=job"]):
        configs = [compose_job(job, command.config_dir).config for job in jobs]
        print(yaml.safe_dump_all(configs, sort_keys=False, allow_unicode=True), end="")
        return
    compose_config(jobs[0], command.config_dir)  # raises errors with the valid keys
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise errors instead of exiting
    sys.argv = ["fhgbench", *command.flags, *make_search_path(command.config_dir), *jobs[0]]
    try:
        hydra.main(str(CONF), "config", version_base="1.3")(lambda config: None)()
    except HydraException as error:
        raise InputError(str(error)) from error


def _format_help(command: Command) -> str:
    """Fill the help template, for which Hydra would spend most of a second listing the groups."""
    group_lines = [
        textwrap.fill(f"{group}: {', '.join(choices)}", 110, initial_indent="  ", subsequent_indent="      ")
        for group, choices in sorted(command.groups.items())
    ]
    template = OmegaConf.load(CONF / "hydra" / "help" / "fhgbench.yaml").template
    return template.replace("$APP_CONFIG_GROUPS", "\n".join(group_lines) + "\n")
