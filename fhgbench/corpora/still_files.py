"""Helpers for loaders: locating a corpus's files, and reporting all invalid ones together."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from fhgbench.data.still import Still
from fhgbench.errors import InputError, raise_input_errors
from fhgbench.runtime.files import get_datasets_directory, list_visible_files


def get_corpus_directory(path: str | Path | None, name: str) -> Path:
    """Return `path`, or by default the subdirectory `name` of the datasets directory."""
    return Path(path or get_datasets_directory() / name).expanduser()


def find_files(directory: Path, suffixes: tuple[str, ...], hint: str) -> list[Path]:
    """Find the non-hidden files with these case-insensitive suffixes recursively, or raise an error with `hint`."""
    paths = [path for path in list_visible_files(directory) if path.name.lower().endswith(suffixes)]
    if not paths:
        cause = f"has no {', '.join(suffixes)} files" if directory.is_dir() else "is not a directory"
        raise InputError(f"{directory} {cause}. {hint}")
    return paths


def read_stills(paths: Iterable[Path], read_still: Callable[[Path], Still]) -> Sequence[Still]:
    """Call `read_still` on every path, and raise all its input errors together."""
    stills, messages = [], []
    for path in paths:
        try:
            stills.append(read_still(path))
        except InputError as error:
            messages.append(str(error))
    raise_input_errors(messages)
    return stills


def require_companion_file(path: Path, required_by: Path) -> Path:
    """Return `path`, or raise an error that names `required_by` if it is not a file."""
    if not path.is_file():
        raise InputError(f"{path} is missing. Restore it, or remove {required_by.name}.")
    return path
