"""Digests of data, parameters and source code, for cache keys and seeds."""

import copyreg
import hashlib
import inspect
import sys
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from fhgbench.errors import InputError
from fhgbench.runtime.import_graph import (
    find_builtin_files,
    find_imported_libraries,
    find_source_dependencies,
    is_library_path,
)
from fhgbench.runtime.libraries import find_library_versions

_SCALAR_TYPES = (type(None), bool, int, float, complex, str, bytes, range, type(...))


def compute_digest(*values: object) -> str:
    """Return the SHA-256 of arrays and of values that `repr` prints completely.

    A NumPy integer argument has the digest of the equal `int`, so both are the same seed.
    """
    hasher = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            hasher.update(f"{value.dtype}{value.shape}".encode())
            hasher.update(value.tobytes())
        else:
            normalised_value = int(value) if isinstance(value, np.integer) else value
            hasher.update(f"{normalised_value!r}\0".encode())
    return hasher.hexdigest()


def make_rng(*seed_values: object) -> np.random.Generator:
    """Create a random generator that depends only on `seed_values`, and not on earlier draws."""
    return np.random.default_rng(int(compute_digest(*seed_values), 16))


def get_file_stamp(path: Path) -> tuple[int, ...]:
    """Return metadata that changes whenever the file does, as a key for in-process memoisation."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def compute_file_digest(path: Path) -> str:
    """Return the SHA-256 of a file's content."""
    return _compute_memoised_file_digest(path, get_file_stamp(path))


@lru_cache(maxsize=1 << 17)
def _compute_memoised_file_digest(path: Path, stamp: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def compute_fingerprint(component: object) -> str:
    """Return a digest of all of a component's state, its source code, and the libraries that this code imports.

    The state is what pickling would store, except for the values of `functools.cached_property`. An object whose
    results depend on such a value exposes it as ``fitted_state``. A `Path` stands for the content of its file.
    """
    return compute_digest(_describe_value(component, []), sys.version)


def _describe_value(value: Any, ancestors: list[int]) -> object:
    """Convert `value` recursively to built-in values whose `repr` identifies it."""
    if type(value) in _SCALAR_TYPES or isinstance(value, np.generic):
        return value
    if type(value) is np.ndarray and value.dtype != object:
        return compute_digest(value)
    if isinstance(value, Path):
        return compute_file_digest(value) if value.is_file() else value
    if inspect.isclass(value):
        return _compute_class_digest(value)  # type: ignore[arg-type]
    if inspect.ismodule(value):
        return value.__name__
    if id(value) in ancestors:
        return "cycle", ancestors.index(id(value))
    descriptions = [_describe_value(child, [*ancestors, id(value)]) for child in _list_children(value)]
    if isinstance(value, set | frozenset):
        descriptions.sort(key=repr)
    if inspect.isfunction(value):
        descriptions.append(_compute_code_digest(value))
    return type(value).__name__, descriptions


def _list_children(value: Any) -> list[object]:
    """Return the objects that make up the state of a container, a function or an instance."""
    if type(value) in (list, tuple, set, frozenset):
        return list(value)
    if type(value) is dict:
        return list(value.items())
    if inspect.isfunction(value):  # a decorator's arguments are in the closure of its wrapper
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        return [closure, value.__defaults__, value.__kwdefaults__, vars(value)]
    if type(value).__name__ in ("generator", "lock", "RLock"):  # in a decorator, these have no parameters
        return []
    if hasattr(value, "__wrapped__") and _is_library_class(value.__class__):  # such as a memoised or compiled function
        return [value.__wrapped__]
    if type(value).__module__.startswith("torch") and hasattr(value, "detach"):  # its pickle has a memory address
        return [value.detach().cpu().numpy()]
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except TypeError as error:
        raise InputError(
            f"A component has state that cannot be hashed or copied: {error}. "
            "Create that object in a functools.cached_property."
        ) from error
    if isinstance(reduced, str):
        return [reduced]
    children = [list(item) if isinstance(item, Iterator) else item for item in reduced]
    state = children[2] if len(children) > 2 else None
    if isinstance(state, dict):
        names = [name for name in state if not isinstance(getattr(type(value), str(name), None), cached_property)]
        children[2] = {name: state[name] for name in sorted(names, key=str)} or None
    return [type(value), children[1:], getattr(value, "fitted_state", None)]


def _get_source_path(definition: Any) -> Path | None:
    # functools.wraps replaces the __module__ of a function, but not its globals.
    module = sys.modules.get(definition.__module__)
    file = getattr(definition, "__globals__", getattr(module, "__dict__", {})).get("__file__")
    return Path(file).resolve() if file else None


@cache
def _is_library_class(definition: Any) -> bool:
    path = _get_source_path(definition)
    return is_library_path(path) if path else definition.__module__ != "__main__"


@cache
def _compute_class_digest(definition: Any) -> str:
    return compute_digest(*map(_compute_code_digest, definition.__mro__))


@cache
def _compute_code_digest(definition: Any) -> str:
    """Hash the source of a class or function once per process, because it is imported once."""
    path = _get_source_path(definition)
    name = definition.__code__.co_qualname if inspect.isfunction(definition) else definition.__qualname__
    root_module = str(definition.__module__).partition(".")[0]
    if (path and is_library_path(path)) or (not path and root_module in sys.stdlib_module_names):
        return compute_digest(definition.__module__, name, find_library_versions(frozenset([root_module])))
    if not path:  # defined in a notebook
        return compute_digest(cloudpickle.dumps(definition))
    local_definition = cloudpickle.dumps(definition) if "<" in name else None  # its name does not identify it
    return compute_digest(name, local_definition, _compute_source_digest(path))


def compute_module_fingerprint(module_name: str) -> str:
    """Return a digest of a built-in module's source and of what it imports, without importing it."""
    return _compute_source_digest(find_builtin_files(module_name)[-1])


@cache
def _compute_source_digest(path: Path) -> str:
    file_digests = sorted(map(compute_file_digest, find_source_dependencies(path)))
    return compute_digest(file_digests, find_library_versions(find_imported_libraries(path)))
