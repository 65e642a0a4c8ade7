"""Composition of one job's config from its overrides, for the command line, ``--cfg`` and the Python API."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir, version
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from fhgbench.config.instantiation import Config
from fhgbench.config.overrides import find_groups, quote_text
from fhgbench.config.paths import CONF
from fhgbench.config.published import apply_switches, check_published_form, is_member_switch
from fhgbench.errors import InputError, make_unknown_choice_error
from fhgbench.runtime.override_keys import EXPERIMENT_NAME, TEST_DATASET_OPTIONS, get_override_key, get_root_key

COMMON_KEYS = ("task", "seed", "n_jobs", "cache", "experiment", "cluster")


@dataclass(frozen=True)
class JobConfig:
    """The plain values of the keys that a job's task uses, and its choice in each of those config groups."""

    config: Config
    choices: dict[str, str]


@contextmanager
def initialise_hydra() -> Iterator[None]:
    """Initialise Hydra with the built-in configs, and afterwards restore that of any enclosing Hydra application."""
    previous_hydra, previous_version = GlobalHydra.instance().hydra, version.getbase()
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            yield
    finally:
        if previous_hydra:
            GlobalHydra.instance().initialize(previous_hydra)
            version.setbase(str(previous_version))


def make_search_path(config_dir: Path | None) -> list[str]:
    """Return the override that lets Hydra find the user's configs."""
    return [f"hydra.searchpath=[{quote_text(f'file://{config_dir}')}]"] if config_dir else []


def compose_config(overrides: Sequence[str], config_dir: Path | None = None) -> DictConfig:
    """Compose the config, with Hydra's own node, and raise any failure as an `InputError`."""
    with initialise_hydra():
        try:
            return compose("config", [*overrides, *make_search_path(config_dir)], return_hydra_config=True)
        except (HydraException, YAMLError, OmegaConfBaseException) as error:
            raise _translate_error(error, overrides, config_dir) from error


def compose_job(overrides: Sequence[str], config_dir: Path | None = None) -> JobConfig:
    """Compose and resolve the config of one job."""
    overrides = complete_overrides(overrides, config_dir)
    composed = compose_config(overrides, config_dir)
    return resolve_job(composed, composed.hydra.runtime.choices, overrides, config_dir)


def complete_overrides(overrides: Sequence[str], config_dir: Path | None) -> list[str]:
    """Add the default that depends on two groups, which Hydra's defaults lists cannot express.

    Synthetic corpora default to their reference points. Under task=track they get the tracker without a download.
    A job with several members gets each member switch as an addition, because its own node may lack the key.
    """
    if any(map(is_member_switch, overrides)) and _has_members(overrides, config_dir):
        overrides = [f"++{line.lstrip('+')}" if is_member_switch(line) else line for line in overrides]
    keys = list(map(get_override_key, overrides))
    appended_groups = [key for key in keys if re.fullmatch(r"\+\w+", key)]
    if "tracker" in keys or not ("task=track" in overrides or appended_groups):
        return list(overrides)
    selections = tuple(line for line in overrides if get_override_key(line) in ("task", "dataset", *appended_groups))
    return ["tracker=thesis", *overrides] if _lacks_tracker(selections, config_dir) else list(overrides)


def _has_members(overrides: Sequence[str], config_dir: Path | None) -> bool:
    selections = [line for line in overrides if re.fullmatch(r"task|table|\+\w+", get_override_key(line))]
    return _uses_members(tuple(selections), config_dir)


@lru_cache(maxsize=256)
def _uses_members(selections: tuple[str, ...], config_dir: Path | None) -> bool:
    composed = compose_config(selections, config_dir)
    return "ensemble" in list_used_keys(composed) or bool(OmegaConf.select(composed, "table.members"))


@lru_cache(maxsize=256)
def _lacks_tracker(selections: tuple[str, ...], config_dir: Path | None) -> bool:
    choices = compose_config(selections, config_dir).hydra.runtime.choices
    return (choices["task"], choices["tracker"]) == ("track", "reference")


def list_used_keys(composed: DictConfig) -> list[str]:
    """Return the top-level keys that the task and its table use."""
    return [*COMMON_KEYS, *composed.task.uses, *(OmegaConf.select(composed, "table.uses") or [])]


def resolve_job(composed: DictConfig, all_choices: Any, overrides: Sequence[str], config_dir: Path | None) -> JobConfig:
    """Convert a composed config to the plain values that its task uses, and reject overrides of other keys."""
    used_keys = list_used_keys(composed)
    choices = select_choices(all_choices, used_keys)
    for key in (get_root_key(line) for line in overrides if not (line.startswith("++") and is_member_switch(line))):
        is_global_group = key in all_choices and key not in composed
        if key not in (*used_keys, "hydra") and key in composed and not is_global_group:
            raise InputError(
                f"task={choices['task']} does not use {key}. It takes: {', '.join(dict.fromkeys(used_keys[1:]))}."
            )
    _select_synthetic_dataset(composed, choices, overrides)
    if EXPERIMENT_NAME in composed:
        composed.experiment = composed[EXPERIMENT_NAME]
    apply_switches(composed, used_keys, overrides)
    config = resolve_config(composed, used_keys)
    del config["task"]["uses"]
    if config.get("test_dataset"):
        _add_test_dataset(JobConfig(config, choices), overrides, config_dir)
    elif any(TEST_DATASET_OPTIONS in line for line in overrides):
        raise InputError("An option of test_dataset requires test_dataset=, such as test_dataset=manifest.")
    check_published_form(config, choices)
    return JobConfig(config, choices)


def select_choices(all_choices: Any, used_keys: Sequence[str]) -> dict[str, str]:
    """Return the choices of the groups that affect results."""
    groups = [group for group in used_keys if group not in ("cluster", "experiment")]
    return {group: all_choices[group] for group in groups if all_choices.get(group)}


def resolve_config(composed: DictConfig, keys: Sequence[str]) -> Config:
    """Return the top-level `keys` of a composed config as plain values, with interpolations resolved."""
    try:
        nodes = {key: composed[key] for key in keys if key in composed}
        return {
            key: OmegaConf.to_container(node, resolve=True, throw_on_missing=True)
            if OmegaConf.is_config(node)
            else node
            for key, node in nodes.items()
        }
    except OmegaConfBaseException as error:
        raise InputError(f"The config is incomplete: {str(error).splitlines()[0]}") from error


def _select_synthetic_dataset(composed: DictConfig, choices: dict[str, str], overrides: Sequence[str]) -> None:
    """Replace ``dataset=synthetic``, in `composed` and `choices`, by the synthetic corpus that a table requires."""
    dataset_name = OmegaConf.select(composed, "table.synthetic_dataset")
    if not dataset_name or choices["dataset"] != "synthetic":
        return
    choices["dataset"] = dataset_name
    defaults = OmegaConf.load(CONF / "dataset" / f"{dataset_name}.yaml").dataset
    override_keys = {get_override_key(override).lstrip("+") for override in overrides}
    overridden_keys = [key for key in defaults if f"dataset.{key}" in override_keys]
    composed.dataset = OmegaConf.merge(defaults, OmegaConf.masked_copy(composed.dataset, overridden_keys))


def _add_test_dataset(job: JobConfig, overrides: Sequence[str], config_dir: Path | None) -> None:
    """Compose ``test_dataset`` as a ``dataset`` of its own, which selects its default tracker."""
    name = job.choices["test_dataset"] = str(job.config["test_dataset"])
    prefix = f"++{TEST_DATASET_OPTIONS}."
    options = [f"dataset.{line.removeprefix(prefix)}" for line in overrides if line.startswith(prefix)]
    tracker_overrides = [line for line in overrides if get_root_key(line) in ("tracker", "detector", "published")]
    composed = compose_config([f"dataset={name}", *options, *tracker_overrides], config_dir)
    apply_switches(composed, ["tracker", "detector", "published"], tracker_overrides)
    nodes = resolve_config(composed, ["dataset", "tracker"])
    job.config.update(test_dataset=nodes["dataset"], test_tracker=nodes["tracker"])


def _translate_error(error: Exception, overrides: Sequence[str], config_dir: Path | None) -> InputError:
    """Shorten Hydra's error, and add the valid keys to one about an unknown key."""
    if not isinstance(error, HydraException):
        return InputError(f"A config cannot be read: {error}")
    match = re.match(r"Could not override '([^']+)'", str(error))
    groups = find_groups(config_dir)
    selections = [line for line in overrides if get_override_key(line).lstrip("+") in groups]
    if match and match[1] in map(get_override_key, overrides) and match[1] not in map(get_override_key, selections):
        node, prefix = compose("config", [*selections, *make_search_path(config_dir)]), ""
        for segment in match[1].split("."):
            names = [str(name) for name in node if not str(name).startswith("_")] if OmegaConf.is_dict(node) else []
            if segment in groups and not prefix and segment not in names:
                return InputError(f"This task has no {segment}, so it cannot take {match[1]}.")
            if segment not in names:
                owner = next((f" of {line}" for line in selections if prefix.startswith(get_override_key(line))), "")
                valid_keys = [prefix + name for name in names] if prefix else sorted({*names, *groups})
                return make_unknown_choice_error(f"option{owner}", prefix + segment, valid_keys)
            node, prefix = node[segment], f"{prefix}{segment}."
    cause = f": {str(error.__cause__).splitlines()[0]}" if isinstance(error.__cause__, OmegaConfBaseException) else ""
    return InputError(str(error).split("\nConfig search path")[0].strip() + cause)
