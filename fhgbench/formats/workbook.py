"""Spreadsheet workbooks, as rows of text."""

from datetime import timedelta
from pathlib import Path

from fhgbench.errors import InputError

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def read_worksheets(path: Path) -> list[list[list[str]]]:
    """Return the rows of each worksheet, from cell A1. Whole numbers have no decimals, and durations are h:mm:ss."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            worksheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names]
            return [
                [list(map(_format_cell, row)) for row in worksheet.to_python(skip_empty_area=False)]
                for worksheet in worksheets
            ]
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a spreadsheet ({error}). Save it again, or remove it.") from None


def _format_cell(cell: object) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
