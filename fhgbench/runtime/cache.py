"""A persistent key-value store of arrays."""

import io
import os
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from fhgbench.errors import InputError, make_type_error
from fhgbench.runtime.files import write_atomically

Arrays = dict[str, np.ndarray]

MAX_MEMOISED_BYTES = 1 << 16


@dataclass(frozen=True, init=False)
class Cache:
    """An on-disk cache of tracks, features and fit results, which concurrent processes can use.

    Each entry is a ``.npz`` file, written atomically. The directory can be deleted between runs.

    Parameters
    ----------
    directory : str or path-like, optional
        Location of the entries, created on the first write. None disables the cache.

    Examples
    --------
    >>> from fhgbench import Cache, Workspace
    >>> workspace = Workspace(Cache("cache"))
    >>> workspace.cache.directory.name
    'cache'
    """

    directory: Path | None

    def __init__(self, directory: str | os.PathLike[str] | None = None) -> None:
        path = None
        if directory is not None:
            if not isinstance(directory, str | os.PathLike) or directory == "":
                raise make_type_error("directory", directory, "a path, or None to disable the cache")
            # A reused worker process may have another working directory.
            path = Path(directory).expanduser().absolute()
            if path.is_file():
                raise InputError(f"The cache directory {path} is a file. Remove it, or choose another directory.")
        object.__setattr__(self, "directory", path)

    def load_entry(self, key: str) -> Arrays | None:
        """Return the entry for `key`, or None if it is missing or fails its checksum."""
        if self.directory is None:
            return None
        path = self._get_entry_path(key)
        try:
            status = path.stat()
            if status.st_size > MAX_MEMOISED_BYTES:
                return _read_entry(path)
            return {name: array.copy() for name, array in _read_memoised_entry(path, status.st_mtime_ns).items()}
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
            return None

    def store_entry(self, key: str, arrays: Arrays) -> None:
        """Write `arrays` as the entry for `key`."""
        if self.directory is not None:
            with write_atomically(self._get_entry_path(key)) as temporary_path:
                np.savez(temporary_path, allow_pickle=False, **arrays)

    def get_or_compute(
        self, key: str, compute_arrays: Callable[[], Arrays], wait: bool = True
    ) -> tuple[Arrays | None, bool]:
        """Return the entry for `key`, computing it under a file lock if it is missing.

        The operating system releases the lock of a process that terminates.

        Parameters
        ----------
        key : str
            Digest of all inputs of `compute_arrays`.
        compute_arrays : callable
            Returns the entry, a dict of arrays.
        wait : bool, default=True
            Whether to block while another process holds the lock.

        Returns
        -------
        arrays : dict of ndarray or None
            None if `wait` is False and another process holds the lock.
        was_computed : bool
            Whether this call computed the entry.
        """
        if self.directory is None:
            return compute_arrays(), True
        try:
            with FileLock(self._get_entry_path(key).with_suffix(".lock"), blocking=wait):
                if (arrays := self.load_entry(key)) is not None:
                    return arrays, False
                arrays = compute_arrays()
                self.store_entry(key, arrays)
                return arrays, True
        except Timeout:
            return None, False

    def _get_entry_path(self, key: str) -> Path:
        assert self.directory is not None
        return self.directory.joinpath(key[:2], f"{key}.npz")


def _read_entry(path: Path) -> Arrays:
    with np.load(io.BytesIO(path.read_bytes())) as entry:
        return dict(entry)


@lru_cache(maxsize=4096)
def _read_memoised_entry(path: Path, mtime_ns: int) -> Arrays:
    """Read a small entry once: a sweep's jobs load the same features, and opening the archive dominates the cost."""
    return _read_entry(path)
