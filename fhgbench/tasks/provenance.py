"""The libraries and the user's source files that a job's components depend on."""

import platform
import sys
from pathlib import Path

from fhgbench import __version__
from fhgbench.config.instantiation import Config
from fhgbench.runtime.files import write_atomically
from fhgbench.runtime.fingerprint import compute_file_digest
from fhgbench.runtime.import_graph import (
    find_imported_libraries,
    find_module_files,
    find_source_dependencies,
    is_user_path,
)
from fhgbench.runtime.libraries import find_library_versions

SOURCE_DIRECTORY = "source"
# The distributions of the built-in components.
LIBRARIES = (
    "numpy", "scipy", "scikit-learn", "numba", "hmmlearn", "aeon", "opencv-python-headless", "ai-edge-litert",
    "pillow", "av", "optuna",
)  # fmt: skip


def get_library_versions(config: Config) -> dict[str, str]:
    """Return the versions of Python, fhgbench, and the libraries of the built-in and configured components."""
    modules = {*LIBRARIES, *(target.partition(".")[0] for target in _list_external_targets(config))}
    for path in find_user_sources(config).values():
        modules |= find_imported_libraries(path)
    versions = find_library_versions(frozenset(modules), transitive=False)
    return {"python": platform.python_version(), "fhgbench": __version__} | versions


def find_user_sources(config: Config) -> dict[str, Path]:
    """Return the user's files that the config's targets import, by their path relative to their import root."""
    module_files = [file for target in _list_external_targets(config) for file in find_module_files(target, None)]
    paths = {path for file in module_files for path in find_source_dependencies(file) if is_user_path(path)}
    roots = [Path(entry).resolve() for entry in sys.path]
    sources = {}
    for path in sorted(paths):
        relative_paths = [path.relative_to(root) for root in roots if path.is_relative_to(root)] or [Path(path.name)]
        sources[min(relative_paths, key=lambda relative: len(relative.parts)).as_posix()] = path
    return sources


def copy_user_sources(config: Config, run_directory: Path) -> dict[str, str]:
    """Copy the user's source files into the run directory, and return their digests."""
    sources = find_user_sources(config)
    for name, path in sources.items():
        with write_atomically(run_directory / SOURCE_DIRECTORY / name) as temporary_path:
            temporary_path.write_bytes(path.read_bytes())
    return {name: compute_file_digest(path) for name, path in sources.items()}


def _list_external_targets(node: object) -> list[str]:
    """Return the ``_target_`` values outside fhgbench, at any depth."""
    if isinstance(node, list):
        return [target for item in node for target in _list_external_targets(item)]
    if not isinstance(node, dict):
        return []
    target = str(node.get("_target_", "fhgbench."))
    return [*([] if target.startswith("fhgbench.") else [target]), *_list_external_targets(list(node.values()))]
