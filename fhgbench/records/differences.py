"""Comparison of the CSV tables of two runs."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

TOLERANCE = 1e-6  # another processor may round a sum differently
_CAPTION_COLUMN = "about"  # a table's title and notes, whose wording is not a result
_TEXT_COLUMNS = ("clip", "subject", "fold", "label", "predicted")


@dataclass(frozen=True)
class TableDifference:
    """The number of rows, of differing rows and of differing predicted labels, and the largest numeric difference."""

    row_count: int
    differing_row_count: int
    differing_label_count: int
    max_difference: float

    def __str__(self) -> str:
        if not self.differing_row_count:
            agreement = f"agree to {self.max_difference:.0e}" if self.max_difference else "are identical"
            return f"all {self.row_count} rows {agreement}"
        labels = f", {self.differing_label_count} of them in the predicted label" if self.differing_label_count else ""
        numbers = f"; numbers by up to {self.max_difference:.3g}" if self.max_difference else ""
        return f"{self.differing_row_count} of {self.row_count} rows differ{labels}{numbers}"


def compare_tables(first_path: Path, second_path: Path) -> TableDifference:
    """Compare two CSV files by row and column. A row that either file lacks counts as differing; new columns do not."""
    row_count = differing_row_count = differing_label_count = 0
    max_difference = 0.0
    empty_row: dict[str, str] = {}
    for first, second in zip_longest(_read_rows(first_path), _read_rows(second_path), fillvalue=empty_row):
        columns = [column for column in first or second if first.get(column) != second.get(column)]
        columns = [column for column in columns if column != _CAPTION_COLUMN]
        differences = [_compute_difference(column, first.get(column), second.get(column)) for column in columns]
        row_count += 1
        differing_row_count += any(value is None or not value <= TOLERANCE for value in differences)
        differing_label_count += "predicted" in columns
        max_difference = max([max_difference, *filter(None, differences)])
    return TableDifference(row_count, differing_row_count, differing_label_count, max_difference)


def _read_rows(path: Path) -> Iterator[dict[str, str]]:
    if path.exists():
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from csv.DictReader(file)


def _compute_difference(column: str, first: str | None, second: str | None) -> float | None:
    """Return the absolute difference, or None unless both cells are numbers. Names are text even if numeric."""
    try:
        return None if column in _TEXT_COLUMNS else abs(float(first or "") - float(second or ""))
    except ValueError:
        return None
