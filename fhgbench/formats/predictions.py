"""Reader and writer of predictions.csv, which stores `Scores` from fhgbench or from another tool."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fhgbench.data.scores import ROW_COLUMNS, WINDOW_COLUMNS, Scores
from fhgbench.errors import InputError
from fhgbench.formats.numbers import NumberReader
from fhgbench.formats.sheet import open_sheet, to_csv, unescape_formula
from fhgbench.runtime.files import write_text

SCORE_PREFIX = "score_"


def write_predictions(path: Path, scores: Scores) -> None:
    """Write clip, subject, fold, label, predicted, score_<class> columns and, for windows, target, start, end."""
    predicted_labels = np.array([*scores.classes, ""])[scores.y_pred]
    label_table = scores.rows[ROW_COLUMNS].assign(predicted=predicted_labels)
    score_table = pd.DataFrame(scores.values, columns=[SCORE_PREFIX + name for name in scores.classes])
    table = pd.concat([label_table, score_table, scores.rows.filter(WINDOW_COLUMNS)], axis=1)
    write_text(path, to_csv([table.columns, *table.to_numpy(object).tolist()]))


def read_predictions(path: Path) -> Scores:
    """Read a table with `clip` and either score_<class> columns or `predicted`. Scores are not normalised."""
    with open_sheet(path, _is_header, "clip and either predicted or score_<class> columns") as sheet:
        rows = [(number, fields + [""] * (len(sheet.header) - len(fields))) for number, fields in sheet.rows]
        column_indices = {name: sheet.find_column(name) for name in [*ROW_COLUMNS, "predicted", *WINDOW_COLUMNS]}
    if not rows:
        raise InputError(f"{path} has a header but no rows.")
    number_reader = NumberReader(path)

    def read_numbers(indices: Sequence[int]) -> np.ndarray:
        return np.array([number_reader.read([fields[i] for i in indices], number) for number, fields in rows])

    def read_column(name: str, index: int) -> np.ndarray | list[str]:
        if name in ("start", "end"):
            return read_numbers([index])[:, 0]
        return [unescape_formula(fields[index].strip()) for _, fields in rows]

    table = pd.DataFrame({name: read_column(name, i) for name, i in column_indices.items() if i is not None})
    score_indices = [i for i, name in enumerate(sheet.header) if name.lower().startswith(SCORE_PREFIX)]
    if score_indices:
        classes = [sheet.header[i][len(SCORE_PREFIX) :] for i in score_indices]
        values = read_numbers(score_indices)
    else:
        classes = sorted(set(table["predicted"]) - {""})
        values = (table["predicted"].to_numpy(object)[:, None] == np.array(classes, object)).astype(float)
        values[table["predicted"] == ""] = np.nan
    return Scores(table.drop(columns="predicted", errors="ignore"), classes, values)


def _is_header(column_names: list[str]) -> bool:
    has_predictions = any(name == "predicted" or name.startswith(SCORE_PREFIX) for name in column_names)
    return "clip" in column_names and has_predictions
