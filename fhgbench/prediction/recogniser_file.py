"""A saved recogniser: a skops archive, with an additional entry for its format number."""

import json
import pkgutil
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fhgbench.errors import InputError
from fhgbench.evaluation.recogniser import Recogniser
from fhgbench.prediction.file_recogniser import FileRecogniser
from fhgbench.runtime.files import write_atomically

FORMAT = 2
SUFFIX = ".skops"
MAX_BYTES = 2 << 30
_HEADER_ENTRY = "fhgbench.json"
_TRUSTED_PACKAGES = ("fhgbench", "sklearn", "aeon", "hmmlearn", "numpy", "scipy")
_TRUSTED_CONTAINERS = ("collections.deque", "builtins.range", "pathlib.PosixPath", "pathlib.WindowsPath")


def is_recogniser_file(path: Path) -> bool:
    """Return whether `path` is an archive that `save_recogniser` wrote."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return _HEADER_ENTRY in archive.namelist()


def save_recogniser(recogniser: Recogniser, path: str | Path) -> None:
    """Write a recogniser to a file that `load_recogniser` and ``task=predict`` read.

    Parameters
    ----------
    recogniser : Recogniser
        The result of ``Ensemble.fit``.
    path : str or Path
        The ``.skops`` file, which is replaced atomically.

    Examples
    --------
    >>> from fhgbench import load_ensemble, save_recogniser
    >>> from fhgbench.corpora import synthetic
    >>> ensemble = load_ensemble("modern", "~ensemble.members.rocket", "~ensemble.members.appearance")
    >>> save_recogniser(ensemble.fit(synthetic.load(n_subjects=2, repetitions=1)), "model.skops")
    """
    import skops.io  # slow to import

    content = {
        "classes": list(recogniser.classes),
        "members": [{"features": extractor, "model": model} for extractor, model in recogniser.members],
        "fusion": recogniser.fusion_function,
        "tracker": recogniser.tracker,
        "reader_options": dict(recogniser.reader_options),
        "seed": recogniser.seed,
    }
    with write_atomically(Path(path).expanduser()) as temporary_path:
        try:
            skops.io.dump(content, temporary_path, compression=zipfile.ZIP_DEFLATED)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"The recogniser cannot be saved ({error}). Keep fitted state in arrays.") from error
        with zipfile.ZipFile(temporary_path, "a") as archive:
            archive.writestr(_HEADER_ENTRY, json.dumps({"format": FORMAT}))


def load_recogniser(path: str | Path, trusted: Iterable[str] | bool = ()) -> FileRecogniser:
    """Load a recogniser that ``task=recognize`` or ``task=fuse`` saved with ``output=``.

    Parameters
    ----------
    path : str or Path
        The ``.skops`` file.
    trusted : list of str or bool, default=()
        The names, or the modules, of further types that the file may create. Classes of fhgbench, scikit-learn, aeon,
        hmmlearn, NumPy and SciPy are always trusted. True trusts every type, so the file can run any code.

    Returns
    -------
    recogniser : FileRecogniser
        ``predict_files(input)`` labels videos and tables as ``task=predict`` does. ``predict`` and ``predict_proba``
        take a list of clips or of paths.

    Examples
    --------
    >>> from fhgbench import load_ensemble, load_recogniser, save_recogniser
    >>> from fhgbench.corpora import synthetic
    >>> corpus = synthetic.load(n_subjects=2, repetitions=1)
    >>> ensemble = load_ensemble("modern", "~ensemble.members.rocket", "~ensemble.members.appearance")
    >>> save_recogniser(ensemble.fit(corpus), "model.skops")
    >>> load_recogniser("model.skops").predict(corpus.clips[:1])
    ['shake']
    """
    import skops.io  # slow to import

    path = Path(path).expanduser()
    try:
        _check_header(path)
        type_names = skops.io.get_untrusted_types(file=path)
        _check_types(path, type_names, trusted)
        content: dict[str, Any] = skops.io.load(path, trusted=type_names)
        members = [(member["features"], member["model"]) for member in content["members"]]
        return FileRecogniser(
            content["classes"],
            members,
            content["fusion"],
            content["tracker"],
            content["reader_options"],
            content["seed"],
        )
    except InputError:
        raise
    except ImportError as error:
        raise InputError(f"{path} requires the module {error.name}. Add its directory with --config-dir.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
    except Exception as error:  # skops raises whatever a damaged schema causes
        raise InputError(f"{path} is damaged or not a recogniser. Create one with output=model.skops.") from error


def _check_header(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path} has over {MAX_BYTES >> 30} GB uncompressed, which is the limit for a recogniser.")
        file_format = json.loads(archive.read(_HEADER_ENTRY))["format"]
    if file_format > FORMAT:
        raise InputError(f"{path} has format {file_format} of a newer fhgbench. Upgrade to open it.")


def _check_types(path: Path, type_names: list[str], trusted: Iterable[str] | bool) -> None:
    if trusted is True:
        return
    names = [trusted] if isinstance(trusted, str) else list(trusted or ())
    prefixes = tuple(f"{name}." for name in [*names, *_TRUSTED_CONTAINERS])
    untrusted = [name for name in type_names if not f"{name}.".startswith(prefixes) and not _is_trusted_class(name)]
    if untrusted:
        raise InputError(
            f"{path} names types outside fhgbench and its dependencies, and loading them runs their code. "
            f"If you trust its author, pass 'trusted=[{','.join(untrusted)}]'."
        )


def _is_trusted_class(name: str) -> bool:
    """Exclude functions, and names that a trusted package merely imports, since either could run arbitrary code."""
    if name.partition(".")[0] not in _TRUSTED_PACKAGES:
        return False
    definition = pkgutil.resolve_name(name)
    return isinstance(definition, type) and definition.__module__.partition(".")[0] in _TRUSTED_PACKAGES
