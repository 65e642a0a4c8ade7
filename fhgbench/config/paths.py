"""Locations of the built-in configs and of users' modules."""

import sys
from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
_IS_WHEEL = (_PACKAGE_DIRECTORY / "conf").is_dir()
CONF = (_PACKAGE_DIRECTORY if _IS_WHEEL else _PACKAGE_DIRECTORY.parent) / "conf"


def add_module_directories(*directories: str | Path | None) -> None:
    """Append the directories that hold users' modules to ``sys.path``, which worker processes inherit."""
    sys.path += [str(directory) for directory in directories if directory and str(directory) not in sys.path]
