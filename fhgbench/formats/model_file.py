"""Trained models as .npz files. They contain no pickles, because users exchange them."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from fhgbench.errors import InputError
from fhgbench.runtime.cache import Arrays
from fhgbench.runtime.files import write_atomically

FORMAT = 2
MAX_BYTES = 200 << 20  # Applies to both the compressed and the uncompressed size.
_DECODING_ERRORS = (
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


def save_model(path: Path, arrays: Arrays) -> None:
    """Write the arrays atomically. The "format" array defaults to `FORMAT`."""
    versioned_arrays: Arrays = {"format": np.array(FORMAT), **arrays}
    with write_atomically(path) as temporary_path:
        np.savez_compressed(temporary_path, allow_pickle=False, **versioned_arrays)


@contextmanager
def open_model(path: Path, kind: str, remedy: str) -> Iterator[Arrays]:
    """Read a model file of format 1 to `FORMAT`, and translate decoding errors to `InputError`.

    A missing array or a `ValueError` inside the ``with`` block also counts as a decoding error.

    Parameters
    ----------
    path : Path
        The .npz file.
    kind : str
        Expected kind of model, such as "gesture model", for error messages.
    remedy : str
        Sentence that ends error messages and states the correction.

    Yields
    ------
    arrays : dict of str to ndarray
        The stored arrays, unchanged. ``int(arrays["format"])`` is the format of the file.
    """
    try:
        arrays = _read_arrays(path)
        file_format = int(arrays["format"])
        if not 1 <= file_format <= FORMAT:
            raise InputError(
                f"{path} has format {file_format}, and this fhgbench reads formats 1 to {FORMAT}. {remedy}"
            )
        yield arrays
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. {remedy}") from None
    except _DECODING_ERRORS:
        raise InputError(f"{path} is damaged or no {kind}. {remedy}") from None


def _read_arrays(path: Path) -> Arrays:
    _check_size(path, path.stat().st_size)
    content = io.BytesIO(path.read_bytes())
    _check_size(path, sum(entry.file_size for entry in zipfile.ZipFile(content).infolist()))
    with np.lib.npyio.NpzFile(content) as archive:
        return {name: np.asarray(archive[name]) for name in archive}


def _check_size(path: Path, byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise InputError(
            f"{path} contains {byte_count >> 20} MB, and the limit for a model is {MAX_BYTES >> 20} MB. Check the path."
        )
