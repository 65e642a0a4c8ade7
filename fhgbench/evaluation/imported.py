"""Predictions from another tool, used instead of a classifier."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from fhgbench.data.scores import Scores
from fhgbench.errors import InputError
from fhgbench.formats.predictions import read_predictions


class ImportedPredictions:
    """A table like predictions.csv. Higher scores are better; if any is negative, all are read as logits.

    Parameters
    ----------
    path : str or Path
        A CSV file with ``clip`` and either ``predicted`` or ``score_<class>`` columns.
    """

    def __init__(self, path: str | Path | None = None) -> None:
        if path is None:
            raise InputError("Give classifier.path=, a CSV file with clip and predicted or score_<class> columns.")
        self.path = Path(path).expanduser()

    def raise_nested_error(self) -> None:
        """Reject a fusion that requires scores on inner folds."""
        raise InputError(
            f"{self.path} has no scores for inner folds, so a fusion cannot be fitted without the test subjects. "
            "Use a fixed rule, such as fusion=sum, and subset=all."
        )

    @cached_property
    def _normalised_scores(self) -> Scores:
        scores = read_predictions(self.path)
        values = scores.values
        if np.isposinf(values).any():
            raise InputError(f"{self.path} has infinite scores.")
        values = softmax(values, axis=1) if (values < 0).any() else values
        totals = values.sum(axis=1, keepdims=True)
        return scores.with_values(values / np.where(totals > 0, totals, np.nan))

    def get_scores(self, rows: pd.DataFrame, all_rows: pd.DataFrame, classes: Sequence[str]) -> np.ndarray:
        """Return the scores (n_rows, n_classes) of one fold's `rows`. `all_rows` are those of every fold."""
        imported = self._normalised_scores
        if unknown_classes := [name for name in imported.classes if name not in classes]:
            raise InputError(
                f"{self.path} has the class '{unknown_classes[0]}', but the corpus has: {', '.join(classes)}."
            )
        key_columns = [name for name in ("clip", "target", "start") if name in rows and name in imported.rows]
        indices_by_key = defaultdict(list)
        for index, key in enumerate(_get_row_keys(imported.rows, key_columns)):
            indices_by_key[key].append(index)
        if missing_clips := [key[0] for key in _get_row_keys(all_rows, key_columns) if key not in indices_by_key]:
            raise InputError(
                f"{self.path} lacks {len(missing_clips)} of the corpus's clips, such as '{missing_clips[0]}'. Name "
                "clips as any run's predictions.csv does, and leave the prediction empty where you have none."
            )
        indices = [
            self._select_row(indices_by_key[key], key[0], fold)
            for key, fold in zip(_get_row_keys(rows, key_columns), rows["fold"], strict=True)
        ]
        if "label" in imported.rows and not imported.is_rated:
            mismatches = imported.rows["label"].to_numpy(object)[indices] != rows["label"].to_numpy(object)
            if mismatches.any():
                clip = rows["clip"][mismatches].iloc[0]
                raise InputError(f"{self.path} and the corpus have different labels for {clip}.")
        values = np.zeros((len(rows), len(classes)))
        values[:, [list(classes).index(name) for name in imported.classes]] = imported.values[indices]
        values[~(values.sum(axis=1) > 0)] = np.nan
        return values

    def _select_row(self, indices: list[int], clip: str, fold: str) -> int:
        rows = self._normalised_scores.rows
        if len(indices) > 1 and "fold" in rows:
            indices = [index for index in indices if rows["fold"].iloc[index] == fold]
        if len(indices) != 1:
            raise InputError(f"{self.path} has several rows for {clip}. Keep one, or add the folds' names.")
        return indices[0]


def _get_row_keys(rows: pd.DataFrame, columns: list[str]) -> list[tuple]:
    """Return hashable keys, in which times are rounded to milliseconds and a missing time is -1."""
    keys = rows[columns]
    if "start" in keys:
        keys = keys.assign(start=keys["start"].astype(float).round(3).fillna(-1))
    return list(keys.itertuples(index=False, name=None))
