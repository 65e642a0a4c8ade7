"""Parsing of overrides: paths stay text, and unknown choices list the valid ones."""

import re
from collections import defaultdict
from itertools import islice
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException

from fhgbench.config.paths import CONF
from fhgbench.errors import InputError, make_unknown_choice_error
from fhgbench.runtime.override_keys import EXPERIMENT_NAME, TEST_DATASET_OPTIONS

MAX_JOBS = 100_000
DISTRIBUTION_PATTERN = re.compile(r"(uniform|loguniform|randint|lograndint)\(([^(),]*),([^(),]*)\)")
_TEXT_KEY = re.compile(
    r"\+*(input|output|model|eaf|reference|baseline|experiment|experiment_name|cluster\.address|.*\.(path|url|label_file))"
)

Groups = dict[str, list[str]]


def quote_text(text: str) -> str:
    """Quote any text as a Hydra value, in which ``${`` does not start an interpolation."""
    return QuotedString(_escape_interpolations(text), Quote.single).with_quotes()


def _escape_interpolations(text: str) -> str:
    return re.sub(r"(\\*)\$\{", lambda match: 2 * match[1] + r"\${", text)


def find_groups(config_dir: Path | None) -> Groups:
    """Return the built-in and the user's choices of each config group."""
    if config_dir and not config_dir.is_dir():
        raise InputError(f"--config-dir {config_dir} is not a directory.")
    groups: Groups = defaultdict(list)
    for directory in filter(None, (CONF, config_dir)):
        for file in sorted(directory.glob("*/[!.]*.yaml")):
            group = file.parent.name
            if file.stem in groups[group]:
                raise InputError(f"{file} has the name of a built-in {group}, so Hydra would ignore it. Rename it.")
            groups[group].append(file.stem)
    groups.pop("hydra", None)
    return dict(groups)


def parse_override(argument: str, groups: Groups) -> Override:
    """Parse an override as the user typed it."""
    key, separator, value = argument.partition("=")
    if key == "experiment" and key in groups:  # the user's config group has the name of the key
        key = "+experiment" if set(value.split(",")) <= set(groups[key]) else f"++{EXPERIMENT_NAME}"
    elif key.lstrip("+").startswith("test_dataset."):  # test_dataset itself is the name of a choice
        key = f"++{TEST_DATASET_OPTIONS}.{key.partition('.')[2]}"
    elif re.match(r"(ensemble\.members\.[^.]+\.)?tune\b", key):  # a grid's keys are not in the config yet
        key = f"++{key}"
    if _TEXT_KEY.fullmatch(key) and key.lstrip("+") not in groups and value != "null":
        is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        value = re.sub(r"(?<!\\)\$\{", r"\\${", value) if is_quoted else quote_text(value)
    elif "'" not in value and '"' not in value:
        value = DISTRIBUTION_PATTERN.sub(lambda match: quote_text(match[0]), value)
    try:
        return OverridesParser.create().parse_overrides([key + separator + value])[0]
    except HydraException:
        raise InputError(f"Cannot parse '{argument}'. Quote text with special characters: key=\"'text'\".") from None


def expand_override(override: Override, groups: Groups) -> list[str]:
    """Return one override per value of a sweep, and check the choices of a group."""
    group, value = override.key_or_group, override.value()
    choices = groups.get("dataset" if group == "test_dataset" else group)
    if isinstance(value, Glob):
        values = value.filter(choices or [])
    elif override.is_discrete_sweep():
        values = list(islice(override.sweep_string_iterator(), MAX_JOBS + 1))
    elif override.is_sweep_override():
        raise InputError(
            f"'{override.input_line}' is not a list of values. Use commas, range(start,stop,step) or "
            "hydra/sweeper=optuna."
        )
    else:
        values = [override.get_value_string()] if override.value_type else []
    for name in values:
        if choices and name.strip("'\"") not in choices and (group, name) != ("test_dataset", "null"):
            raise make_unknown_choice_error(group, name, choices)
    if not override.is_sweep_override():
        return [override.input_line or ""]
    return [f"{override.get_key_element()}={name}" for name in values]
