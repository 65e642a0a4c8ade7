"""Out-of-fold class scores, the only input of metrics, statistics and fixed fusion rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fhgbench.data.validation import to_numeric_array
from fhgbench.errors import InputError, check_class_names, check_type

ROW_COLUMNS = ["clip", "subject", "fold", "label"]
WINDOW_COLUMNS = ["target", "start", "end"]
LOW, HIGH = RATED_CLASSES = ("low", "high")


@dataclass(frozen=True, eq=False)
class Scores:
    """The class scores of a method, one row per test sample.

    Parameters
    ----------
    rows : DataFrame
        Columns ``clip``, ``subject``, ``fold`` and ``label``. For a rated corpus, a row is one window of a
        clip and also has ``target`` (the rated category), ``start`` and ``end``.
    classes : sequence of str
        Class names in the order of the columns of `values`.
    values : array-like of shape (n_samples, n_classes)
        Non-negative scores that sum to 1 in each row. The row of a clip without a face is NaN.

    Examples
    --------
    >>> import pandas as pd
    >>> from fhgbench import Scores
    >>> rows = pd.DataFrame({"clip": ["1", "2"], "subject": "anna", "fold": "anna", "label": ["nod", "shake"]})
    >>> scores = Scores(rows, ["nod", "shake"], [[0.9, 0.1], [0.6, 0.4]])
    >>> scores.y_true.tolist(), scores.y_pred.tolist()
    ([0, 1], [0, 0])
    """

    rows: pd.DataFrame
    classes: Sequence[str]
    values: np.ndarray

    def __post_init__(self) -> None:
        check_type("Scores.rows", self.rows, pd.DataFrame, "a pandas DataFrame")
        check_class_names("Scores.classes", self.classes)
        object.__setattr__(self, "values", to_numeric_array("Scores.values", self.values))
        expected_shape = len(self.rows), len(self.classes)
        if self.values.shape != expected_shape:
            raise InputError(
                f"Scores.values must have shape (n_samples, n_classes) = {expected_shape}, got {self.values.shape}."
            )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row_mask: np.ndarray) -> "Scores":
        return Scores(self.rows[row_mask].reset_index(drop=True), self.classes, self.values[row_mask])

    @property
    def is_rated(self) -> bool:
        """Whether the rows are windows of a rated corpus."""
        return "target" in self.rows

    @property
    def y_true(self) -> np.ndarray:
        """The index of each row's true class."""
        return pd.Index(self.classes).get_indexer(self.rows["label"])

    @property
    def y_pred(self) -> np.ndarray:
        """The index of each row's highest-scoring class, or -1 for a clip without a face."""
        return find_best_class(self.values)

    def with_values(self, values: np.ndarray) -> "Scores":
        """Return a copy with the same rows and classes, and new `values`."""
        return replace(self, values=values)

    def split_by_target(self) -> dict[str, "Scores"]:
        """Return the scores of each rated category."""
        targets = self.rows["target"]
        return {name: self[(targets == name).to_numpy()] for name in targets.unique()}


def find_best_class(values: np.ndarray) -> np.ndarray:
    """Return the index of each row's highest score, or -1, which matches no class, for a row with NaN."""
    return np.where(np.isnan(values).any(axis=-1), -1, values.argmax(axis=-1))
