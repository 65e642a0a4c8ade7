"""Delimited text files and workbooks. All user-supplied tables are read by this module."""

import csv
import io
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from fhgbench.errors import InputError
from fhgbench.formats import workbook
from fhgbench.formats.numbers import NumberReader

DELIMITERS = ",;\t| "
MAX_TITLE_LINES = 30
MAX_LINE_LENGTH = 1 << 20  # Characters; 478 points in three dimensions need about 30,000.
BLOCK_LINE_COUNT = 128
_FORMULA_PATTERN = re.compile(r"'*[=+\-@\t\r]")
_DECIMAL_PATTERN = re.compile(r"[+-]?\d+(\.\d+)?")

Row = tuple[int, list[str]]
"""Line number (1-based) and fields."""


class NoHeaderError(InputError):
    """The file is text, but has no line with the expected column names."""


@dataclass
class Sheet:
    """Open table: the stripped column names, the unread `lines`, and the number of lines before those."""

    path: Path
    header: list[str]
    lines: Iterator[str]
    delimiter: str
    line_offset: int

    @property
    def rows(self) -> Iterator[Row]:
        """Single-use iterator over the unread rows, with their line numbers."""
        return self._parse_rows(self.lines, self.line_offset)

    @property
    def column_count(self) -> int:
        """Number of columns, excluding unnamed trailing ones."""
        return next(index for index in reversed(range(len(self.header))) if self.header[index]) + 1

    def find_column(self, name: str) -> int | None:
        """Return the index of a column, or None. An exact match takes precedence over a normalised match."""
        for normalise in (str, normalise_column_name):
            indices = [index for index, column_name in enumerate(self.header) if normalise(column_name) == name]
            if len(indices) > 1:
                raise InputError(f"{self.path}: {len(indices)} columns are named '{name}'. Keep one.")
            if indices:
                return indices[0]
        return None

    def read_numbers(self, column_indices: Sequence[int], time_column: int | None = None) -> np.ndarray:
        """Read columns as an array of shape (n_rows, len(column_indices)). Other columns are not held in memory.

        The column with the index `time_column` may also have clock times, which are converted to seconds.
        """
        column_count = self.column_count
        number_reader, values = NumberReader(self.path), array("d")
        while block := list(islice(self.lines, BLOCK_LINE_COUNT)):
            has_quotes = any('"' in line for line in block)
            can_use_numpy = not has_quotes and number_reader.has_decimal_point
            block_values = self._parse_numeric_block(block, column_count, column_indices) if can_use_numpy else None
            if block_values is not None:
                values.frombytes(block_values.tobytes())
            else:
                # A quoted cell may continue in the next block, so quotes require parsing all remaining lines.
                lines = chain(block, self.lines if has_quotes else ())
                for line_number, fields in self._parse_rows(lines, self.line_offset):
                    if len(fields) < column_count:
                        raise InputError(
                            f"{self.path}, line {line_number}: {len(fields)} fields, but the header has "
                            f"{column_count}. The file is cut short or damaged; export it again."
                        )
                    if time_column is not None and ":" in fields[time_column]:
                        seconds = number_reader.read_time(fields[time_column], line_number)
                        fields[time_column] = f"{seconds * 1e6:.0f}e-6"  # independent of the file's decimal mark
                    values.extend(number_reader.read([fields[index] for index in column_indices], line_number))
            self.line_offset += len(block)
        if not values:
            raise InputError(f"{self.path} has a header but no rows.")
        return np.frombuffer(values).reshape(-1, len(column_indices))

    def _parse_numeric_block(
        self, block: list[str], column_count: int, column_indices: Sequence[int]
    ) -> np.ndarray | None:
        """Parse complete numeric rows with NumPy, which is several times faster; return None for any other block."""
        # With numeric column names, NumPy would parse a repeated header as data.
        if all(self.header[index].isdecimal() for index in column_indices):
            return None
        if any(line.count(self.delimiter) != column_count - 1 for line in block):
            return None
        try:
            return np.loadtxt(block, delimiter=self.delimiter, comments=None, usecols=column_indices)
        except ValueError:
            return None

    def _parse_rows(self, lines: Iterator[str], line_offset: int) -> Iterator[Row]:
        """Yield the rows that are neither blank nor a repeated header."""
        header, column_count = self.header, self.column_count
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        for fields in reader:
            if not any(map(str.strip, fields)):
                continue
            if fields[0].strip(" \ufeff") == header[0] and [field.strip() for field in fields[1:]] == header[1:]:
                continue
            line_number = line_offset + reader.line_num
            if len(fields) > column_count and any(map(str.strip, fields[column_count:])):
                raise InputError(
                    f"{self.path}, line {line_number}: {len(fields)} fields, but the header has {column_count}. "
                    "If commas are both the delimiter and the decimal mark, export it again with decimal points."
                )
            yield line_number, fields


@lru_cache(maxsize=1 << 13)  # The files of a corpus share their header.
def normalise_column_name(name: str) -> str:
    """Return a column name in lower case, with underscores between words."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


@contextmanager
def open_sheet(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Iterator[Sheet]:
    """Open a UTF-8 table or a workbook, and detect its header and delimiter.

    Lines above the header, blank rows and repeated headers are skipped.

    Parameters
    ----------
    path : Path
        Delimited text file, or a workbook with the table on one of its worksheets.
    is_header : callable
        Predicate on a list of normalised column names. The first line that satisfies it is the header.
    expected : str
        Description of the expected columns, for the message of `NoHeaderError`.

    Yields
    ------
    sheet : Sheet
        The table, positioned after the header.
    """
    try:
        with ExitStack() as stack:
            sources: list[Iterator[str]]
            if path.suffix.lower() in workbook.SUFFIXES:
                sources = [map(_join_cells, rows) for rows in workbook.read_worksheets(path)]
            else:
                sources = [_read_lines(stack.enter_context(path.open(encoding="utf-8-sig", newline="")), path)]
            sheets = [sheet for lines in sources if (sheet := _find_header(path, lines, is_header))]
            if not sheets:
                raise NoHeaderError(f"{path}: found no header with {expected}.")
            if len(sheets) > 1:
                raise InputError(f"{path} has {len(sheets)} worksheets with {expected}. Merge them, or keep one.")
            yield sheets[0]
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except csv.Error as error:
        raise InputError(f"{path} is damaged: {error}. Check for an unclosed quotation mark.") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _read_lines(file: TextIO, path: Path) -> Iterator[str]:
    while line := file.readline(MAX_LINE_LENGTH):
        if len(line) == MAX_LINE_LENGTH:
            raise InputError(f"{path} has a line of over {MAX_LINE_LENGTH:,} characters, so it is not a table.")
        yield line


def _join_cells(cells: Sequence[str]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerow(cells)
    return buffer.getvalue()


def _split_line(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _find_header(path: Path, lines: Iterator[str], is_header: Callable[[list[str]], bool]) -> Sheet | None:
    """Return the table below the first line that satisfies `is_header`, or None."""
    for line_number in range(1, MAX_TITLE_LINES + 1):
        line = next(lines, "")
        for delimiter in filter(line.__contains__, DELIMITERS):
            header = list(map(str.strip, _split_line(line, delimiter)))
            if not is_header(list(map(normalise_column_name, header))):
                continue
            first_line = next(lines, "")
            lines = chain([first_line], lines)
            first_row = _split_line(first_line.rstrip(), delimiter)
            if delimiter == " " and len(first_row) - len(line.split()) not in (0, 1) and '"' not in line:
                continue  # a sentence that mentions the column names
            # R's write.table starts each row with its number, for which the header has no name. Between commas, the
            # number must be quoted, because a decimal comma also adds a field.
            has_extra_field = len(first_row) == len(header) + 1 and first_row[-1].strip() and first_row[0].isdecimal()
            if has_extra_field and (delimiter != "," or first_line.startswith('"')):
                header.insert(0, "")
            return Sheet(path, header, lines, delimiter, line_number)
    return None


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    """Return CSV text. NaN becomes an empty cell, and spreadsheet formulas are escaped with an apostrophe."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows([_format_cell(cell) for cell in row] for row in rows)
    return buffer.getvalue()


def _format_cell(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA_PATTERN.match(cell) and not _DECIMAL_PATTERN.fullmatch(cell):
        return f"'{cell}"
    return "" if isinstance(cell, float) and np.isnan(cell) else cell


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `to_csv` adds to a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA_PATTERN.match(cell) else cell
