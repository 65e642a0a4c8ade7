"""The installed distributions behind imported modules.

``importlib.metadata.packages_distributions`` parses the file list of every distribution, which would add about a
second to each command. The names of the metadata directories already contain the versions.
"""

import re
import sys
from functools import cache
from pathlib import Path

from fhgbench.runtime.import_graph import SITE_DIRECTORIES


@cache
def find_library_versions(modules: frozenset[str], transitive: bool = True) -> dict[str, str]:
    """Return the versions of the distributions of top-level `modules`, and optionally of their requirements."""
    unvisited = [name for module in modules - sys.stdlib_module_names for name in _find_distributions(module)]
    versions = {}
    while unvisited:
        name = unvisited.pop()
        if name not in versions and (directory := _list_distributions().get(name)):
            versions[name] = directory.stem.partition("-")[2]
            unvisited += _read_requirements(directory) if transitive else []
    return dict(sorted(versions.items()))


def _normalise_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@cache
def _list_distributions() -> dict[str, Path]:
    directories = [path for site in reversed(SITE_DIRECTORIES) for path in site.glob("*.dist-info")]
    return {_normalise_name(directory.stem.partition("-")[0]): directory for directory in directories}


@cache
def _find_distributions(module: str) -> list[str]:
    if _normalise_name(module) in _list_distributions():
        return [_normalise_name(module)]
    prefixes = f"\n{module}/".encode(), f"\n{module}.py,".encode()
    return [name for name in _list_distributions() if any(prefix in _read_file_list(name) for prefix in prefixes)]


@cache
def _read_file_list(distribution: str) -> bytes:
    path = _list_distributions()[distribution] / "RECORD"
    return b"\n" + path.read_bytes() if path.is_file() else b""


@cache
def _read_requirements(directory: Path) -> list[str]:
    """Return the names of a distribution's requirements, without those of its extras."""
    path = directory / "METADATA"
    text = path.read_text("utf-8", errors="replace") if path.is_file() else ""
    return list(map(_normalise_name, re.findall(r"^Requires-Dist: ([\w.-]+)(?!.*\bextra\b)", text, re.MULTILINE)))
