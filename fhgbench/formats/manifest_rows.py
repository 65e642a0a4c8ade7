"""The columns and rows of a manifest."""

import logging
import math
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from fhgbench.errors import InputError
from fhgbench.formats.numbers import NumberReader, parse_time_unit, to_snake_case
from fhgbench.formats.sheet import Sheet, normalise_column_name, open_sheet, unescape_formula

log = logging.getLogger(__name__)

RATING_PREFIX = "rating_"
COLUMNS = ("path", "subject", "label", "fold", "reference", "face", "fps", "width", "height")
REQUIRED_COLUMNS_DESCRIPTION = "path, subject and either label or rating_<name> columns"
_TIME_STEMS = {"start": "start|begin|onset|from", "end": "end|stop|offset|to", "duration": "duration"}
_TIME_PATTERN = r"((t|time|clip|event)_?)?({stems})(_?time(stamp)?)?(?P<unit>_.+|s|sec|ms)?"


@dataclass(frozen=True)
class ManifestRow:
    """One row's stripped cells by standard column name. `time_units` has each time column's units per second."""

    line_number: int
    cells: dict[str, str]
    time_units: dict[str, float]
    number_reader: NumberReader

    def get_text(self, column: str) -> str:
        """Return a cell in Unicode NFC, or an empty string if there is no such column."""
        return unicodedata.normalize("NFC", self.cells.get(column, ""))

    def parse_number(self, column: str) -> float | None:
        """Return a cell's value, in seconds for a time column, or None if it is empty."""
        cell = self.cells.get(column, "")
        if column in self.time_units and ":" in cell:
            return self.number_reader.read_time(cell, self.line_number)
        (value,) = self.number_reader.read([cell], self.line_number)
        if math.isinf(value):
            raise InputError(f"the {column} is infinite.")
        return None if math.isnan(value) else value / self.time_units.get(column, 1)

    def parse_span(self) -> tuple[float | None, float | None]:
        """Return the validated start and end in seconds."""
        start, end, duration = map(self.parse_number, _TIME_STEMS)
        if start is None and (end is not None or duration is not None):
            raise InputError(f"the {'duration' if end is None else 'end'} has no start. Specify it, such as 0.")
        if start is not None and duration is not None:
            end = round(start + duration, 9)
        if start is not None and (start < 0 or (end is not None and end <= start)):
            end_text = self.get_text("end") if duration is None else f"{end:g}"
            raise InputError(f"start '{self.get_text('start')}' and end '{end_text}' must satisfy 0 <= start < end.")
        return start, end


def read_manifest_rows(path: Path) -> list[ManifestRow]:
    """Read the rows of a CSV file or a workbook, and log the names of the columns that are ignored."""
    rows, number_reader = [], NumberReader(path)
    with open_sheet(path, _is_header, REQUIRED_COLUMNS_DESCRIPTION) as sheet:
        rating_columns = [name for name in map(normalise_column_name, sheet.header) if name.startswith(RATING_PREFIX)]
        indices = {name: i for name in [*COLUMNS, *rating_columns] if (i := sheet.find_column(name)) is not None}
        time_units: dict[str, float] = {}
        for role in _TIME_STEMS:
            is_required = role != "duration" or time_units.keys() == {"start"}
            if is_required and (time_column := _find_time_column(sheet, role)):
                indices[role], time_units[role] = time_column
        if ignored_names := [name for i, name in enumerate(sheet.header) if name and i not in indices.values()]:
            log.warning("%s: these columns are ignored: %s", path, ", ".join(map(repr, ignored_names)))
        for line_number, fields in sheet.rows:
            cells = {
                name: unescape_formula(fields[i].strip()) if i < len(fields) else "" for name, i in indices.items()
            }
            rows.append(ManifestRow(line_number, cells, time_units, number_reader))
    return rows


def _is_header(names: list[str]) -> bool:
    has_target = any(name == "label" or name.startswith(RATING_PREFIX) for name in names)
    return has_target and {"path", "subject"} <= set(names)


def _find_time_column(sheet: Sheet, role: str) -> tuple[int, float] | None:
    """Return the index and the units per second of the start, end or duration column, or None."""
    if (index := sheet.find_column(role)) is not None:
        return index, 1.0
    pattern = _TIME_PATTERN.format(stems=_TIME_STEMS[role])
    matches = {i: match for i, name in enumerate(sheet.header) if (match := re.fullmatch(pattern, to_snake_case(name)))}
    for index, match in matches.items():
        if units_per_second := parse_time_unit(match["unit"] or "s"):
            return index, units_per_second
    if frame_columns := [name for name in sheet.header if _is_frame_limit(name, role)]:
        raise InputError(
            f"{sheet.path}: column '{frame_columns[0]}' counts frames. Convert it to seconds, and name it '{role}'."
        )
    if unit_columns := [sheet.header[index] for index in matches if sheet.header[index].endswith((")", "]"))]:
        raise InputError(f"{sheet.path}: column '{unit_columns[0]}' has an unknown unit. Use s or ms, or rename it.")
    return None


def _is_frame_limit(column_name: str, role: str) -> bool:
    words = set(to_snake_case(column_name).split("_"))
    return bool(words & {"frame", "frames"} and words & set(_TIME_STEMS[role].split("|")))
