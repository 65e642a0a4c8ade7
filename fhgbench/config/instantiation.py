"""Instantiation of config nodes."""

from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from fhgbench.errors import InputError

Config = dict[str, Any]


def instantiate_node(node: Config, **options: Any) -> Any:
    """Call the ``_target_`` of a config node, and raise any failure as an `InputError`."""
    try:
        return instantiate(_protect_paths(node), _convert_="all", **options)
    except InstantiationException as error:
        cause = error.__cause__
        if isinstance(cause, InputError):
            raise cause from None
        if isinstance(cause, ImportError):
            raise InputError(
                f"Cannot import {node['_target_']}: {cause.__cause__ or cause}. Put your own modules in the "
                "--config-dir directory or in the working directory."
            ) from error
        raise InputError(f"Cannot instantiate {node['_target_']}: {cause or error}") from error


def _protect_paths(value: Any) -> Any:
    """Convert each resolved string that contains ``${`` to a `Path`, which Hydra does not interpolate again."""
    if isinstance(value, dict):
        return {key: _protect_paths(item) for key, item in value.items()}
    return Path(value) if isinstance(value, str) and "${" in value else value
