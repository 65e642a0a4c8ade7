"""Numbers, clock times and time units in the cells and column names of tables."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import numpy as np

from fhgbench.errors import InputError

MISSING_VALUES = {"", "nan", "-nan", "nan(ind)", "-nan(ind)", "na", "n/a", "#n/a", "none", "null", "-"}
_BOOLEAN_VALUES = {"true": 1.0, "false": 0.0}
_UNITS_PER_SECOND = {
    "s|secs?|seconds?|ss_msec|(h?h_)?mm_ss(_ms|_s+|_f+)?": 1.0,
    "ms|msecs?|millis|milliseconds?": 1e3,
    "cs|centiseconds?": 1e2,
    "us|\N{GREEK SMALL LETTER MU}s|usecs?|micros|microseconds?": 1e6,
    "ns|nsecs?|nanos|nanoseconds?": 1e9,
    "mins?|minutes?": 1 / 60,
}


@lru_cache(maxsize=1 << 13)
def to_snake_case(name: str) -> str:
    """Return a column name without punctuation: ``Start (s)``, ``startS`` and R's ``Start..s.`` give ``start_s``."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).casefold()))


def parse_time_unit(text: str) -> float | None:
    """Return the units per second that snake-case `text` names, such as 1000 for ``_in_ms``, or None."""
    unit = text.removeprefix("_").removeprefix("in_")
    return next((count for pattern, count in _UNITS_PER_SECOND.items() if re.fullmatch(pattern, unit)), None)


class NumberReader:
    """Parser for the numbers of one file, with either decimal points or decimal commas.

    A file with both marks is rejected, because one of them must be a thousands separator.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._example_by_mark: dict[str, str] = {}

    @property
    def has_decimal_point(self) -> bool:
        """Whether a cell with a decimal point has been parsed."""
        return "." in self._example_by_mark

    def read(self, cells: Sequence[str], line_number: int) -> list[float]:
        """Parse the cells of one line. `MISSING_VALUES` become NaN."""
        if self.has_decimal_point:
            try:
                return list(map(float, cells))
            except ValueError:
                pass  # Fall back to the slower parser, which handles special values and reports invalid cells.
        return [self._parse_cell(cell.strip(), line_number) for cell in cells]

    def read_time(self, cell: str, line_number: int) -> float:
        """Convert ``[hours:]minutes:seconds`` to seconds, or an ISO 8601 date and time to Unix time."""
        cell = cell.strip()
        if re.fullmatch(r"([0-9]+:){1,2}[0-9]+([.,][0-9]*)?", cell):
            components = map(float, reversed(cell.replace(",", ".").split(":")))
            return sum(60**exponent * component for exponent, component in enumerate(components))
        try:
            instant = datetime.fromisoformat(cell)
            return instant.replace(tzinfo=instant.tzinfo or UTC).timestamp()
        except ValueError:
            raise InputError(
                f"{self.path}, line {line_number}: '{cell[:40]}' is not a time. Use seconds or h:mm:ss.sss."
            ) from None

    def _parse_cell(self, cell: str, line_number: int) -> float:
        if cell.lower() in MISSING_VALUES:
            return np.nan
        if cell.lower() in _BOOLEAN_VALUES:
            return _BOOLEAN_VALUES[cell.lower()]
        examples = self._example_by_mark
        for mark in ".,":
            if mark in cell:
                examples.setdefault(mark, f"'{cell}' on line {line_number}")
        if len(examples) > 1:
            raise InputError(
                f"{self.path}: numbers have both points ({examples['.']}) and commas ({examples[',']}). "
                "Save it with one decimal mark and no thousands separators."
            )
        try:
            return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise InputError(f"{self.path}, line {line_number}: '{cell[:40]}' is not a number.") from None
