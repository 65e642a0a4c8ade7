"""Removal of the config keys that turn out to apply to nothing, so that a record lists only what ran."""

from fhgbench.config.instantiation import Config
from fhgbench.errors import InputError
from fhgbench.runtime.override_keys import get_root_key


def discard_unused(config: Config, key: str, reason: str) -> None:
    """Remove `key` from a task's config and choices, or raise an `InputError` if the command sets it."""
    for override in config["overrides"]:
        if get_root_key(override) == key and not override.endswith("=null"):
            raise InputError(f"{override.lstrip('+')} has no effect, because {reason}. Remove it.")
    config.pop(key, None)
    config["choices"].pop(key, None)
