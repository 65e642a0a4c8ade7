"""LILiR TwoTalk (section 7.2). Its files are not public, so users list theirs in a manifest."""

from pathlib import Path
from typing import Any

from fhgbench.corpora import manifest
from fhgbench.data.clip import Corpus
from fhgbench.errors import InputError
from fhgbench.runtime.files import get_datasets_directory


def load(path: str | Path | None = None, **table_options: Any) -> Corpus:
    """Load a manifest with rating_<category> columns. `table_options` are passed to `manifest.load`."""
    path = Path(path or get_datasets_directory() / "lilir" / "manifest.csv").expanduser()
    if not path.exists():
        raise InputError(
            f"{path} does not exist. Request the LILiR TwoTalk corpus from the University of Surrey, and list its "
            "landmark tables there with path, subject and rating_<category> columns. To try the protocol "
            "without it, use dataset=synthetic_rated (for a table, DATASET=synthetic)."
        )
    return manifest.load(path, name="lilir", **table_options)
