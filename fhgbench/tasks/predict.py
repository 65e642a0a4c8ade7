"""``task=predict``: a saved recogniser on a video, a landmark table or a directory of them."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fhgbench.config.instantiation import Config
from fhgbench.errors import InputError, raise_input_errors
from fhgbench.formats.sheet import to_csv
from fhgbench.prediction.file_recogniser import READER_OPTIONS, FileRecogniser
from fhgbench.prediction.recogniser_file import load_recogniser
from fhgbench.records.run_directory import SUMMARY_FILE
from fhgbench.runtime.files import write_text
from fhgbench.runtime.workspace import Workspace

log = logging.getLogger(__name__)

LABELS_FILE = "labels.csv"


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Write a row per file of ``input`` to ``output``."""
    if not (config["model"] and config["input"]):
        raise InputError("task=predict requires model=, a .skops file, and input=, a recording or a directory.")
    path = Path(config["output"] or run_directory).expanduser()
    path = path if path.suffix.lower() == ".csv" else path / LABELS_FILE
    recogniser = load_recogniser(config["model"], config["trusted"])
    options = {name: config[name] for name in READER_OPTIONS}
    table, error_messages = recogniser.score_files(config["input"], workspace, options)
    labels = table["predicted"].fillna("")
    if len(table):
        text = to_csv([table.columns, *table.assign(predicted=labels).to_numpy(object).tolist()])
        write_text(run_directory / LABELS_FILE, text)
        _write_labels(path, text, run_directory)
        lines = [f"  {label or 'no face'}: {count}" for label, count in sorted(Counter(labels).items())]
        write_text(run_directory / SUMMARY_FILE, "\n".join([f"Labelled {len(table)} files in {path}", *lines]))
    raise_input_errors(error_messages)
    return {"metrics": {"files": len(table), "clips_without_face": int((labels == "").sum())}}


def _write_labels(path: Path, text: str, run_directory: Path) -> None:
    """Overwrite only a file that is equal to the copy in some run directory, and keep any other."""
    if path.exists():
        content = path.read_bytes()
        copies = run_directory.parents[1].glob(f"*/*/{LABELS_FILE}")
        if not any(copy.stat().st_size == len(content) and copy.read_bytes() == content for copy in copies):
            suffixes = (f".edited{f'-{number}' if number > 1 else ''}.csv" for number in range(1, 10**6))
            backup_path = next(candidate for candidate in map(path.with_suffix, suffixes) if not candidate.exists())
            path.rename(backup_path)
            log.warning("%s was your own or edited, so it was kept as %s.", path, backup_path.name)
    write_text(path, text)


@dataclass(frozen=True)
class _MlflowRecogniser:
    recogniser: FileRecogniser

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """Label a path, a list of paths, or those in the column ``file``, ``path`` or else the first of a DataFrame."""
        if isinstance(model_input, pd.DataFrame):
            model_input = model_input[
                next((name for name in ("file", "path") if name in model_input), model_input.columns[0])
            ]
        paths = [model_input] if isinstance(model_input, str | Path) else list(model_input)
        return pd.concat([self.recogniser.predict_files(path) for path in paths], ignore_index=True)


def _load_pyfunc(path: str) -> _MlflowRecogniser:
    """Load a model for MLflow, whose models name code to run and so are trusted by whoever loads them."""
    return _MlflowRecogniser(load_recogniser(path, trusted=True))
