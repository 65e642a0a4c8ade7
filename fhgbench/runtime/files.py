"""Data directories and atomic file writes."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

_TEMPORARY_NAME_PATTERN = re.compile(r"\.[0-9a-f]{12}4[0-9a-f]{3}[89ab][0-9a-f]{15}(\.[^.]+)?")  # a version 4 UUID


def get_datasets_directory() -> Path:
    """Return ``FHGBENCH_DATASETS``, by default ``./datasets``, as an absolute path."""
    return Path(os.environ.get("FHGBENCH_DATASETS") or "datasets").expanduser().absolute()


def get_runs_directory() -> Path:
    """Return ``FHGBENCH_RUNS``, by default ``./runs``, as an absolute path."""
    return Path(os.environ.get("FHGBENCH_RUNS") or "runs").expanduser().absolute()


@contextmanager
def create_temporary_path(path: Path) -> Iterator[Path]:
    """Yield a hidden path with the directory and suffix of `path`, and delete that file after the block.

    A lock marks the file as in use. The operating system releases the lock of a killed process, and the next
    process that writes to the directory deletes the file.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _clean_directory_once(path.parent)
    temporary_path = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    with _lock_temporary_file(temporary_path, blocking=True):
        yield temporary_path


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block raises no exception."""
    with create_temporary_path(path) as temporary_path:
        yield temporary_path
        temporary_path.replace(path)


def remove_stale_temporary_files(directory: Path, recursive: bool = False) -> None:
    """Delete the temporary files that killed processes left in `directory`."""
    for path in list(directory.glob("**/.*" if recursive else ".*")):
        if _TEMPORARY_NAME_PATTERN.fullmatch(path.name):
            # The file may be in use (Timeout is an OSError), or belong to another user.
            with suppress(OSError), _lock_temporary_file(path, blocking=False):
                pass


_clean_directory_once = lru_cache(maxsize=4096)(remove_stale_temporary_files)


@contextmanager
def _lock_temporary_file(path: Path, blocking: bool) -> Iterator[None]:
    """Hold the lock of a temporary file during the block, and then delete the file and its lock."""
    lock_path = path.with_suffix(".lock")
    lock = FileLock(lock_path, blocking=blocking)
    lock.acquire()
    try:
        yield
    finally:
        lock.release()
        path.unlink(missing_ok=True)
        lock_path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="")


def list_visible_files(directory: Path) -> list[Path]:
    """List the files under `directory` recursively, sorted, excluding hidden files and directories."""

    def is_hidden(path: Path) -> bool:
        return any(component.startswith(".") for component in path.relative_to(directory).parts)

    return [path for path in sorted(directory.rglob("*")) if path.is_file() and not is_hidden(path)]
