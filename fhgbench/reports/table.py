"""Tables of measured and published values, as CSV, Markdown and LaTeX."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fhgbench.formats.sheet import to_csv
from fhgbench.reports.text_table import TextTable

_MARKDOWN_SPECIAL_CHARACTERS = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def parse_published_values(node: Mapping[str, Any] | None) -> pd.DataFrame:
    """Convert a ``table.thesis`` config node to a data frame.

    Parameters
    ----------
    node : mapping or None
        ``columns`` lists the column labels, and ``rows`` maps each row label to its values.

    Returns
    -------
    published : DataFrame
        Empty if `node` is None or empty.
    """
    if not node:
        return pd.DataFrame()
    return pd.DataFrame.from_dict(node["rows"], orient="index", columns=node["columns"], dtype=float)


@dataclass(frozen=True)
class Table:
    """Format measured values together with the values published in the thesis.

    Attributes
    ----------
    title : str
        Caption, without a final full stop.
    measured : DataFrame
        NaN is formatted as an empty cell.
    published : DataFrame
        Aligned to `measured` by row and column label.
    notes : sequence of str
        Sentences that follow the table.
    decimals : int
        Number of decimals in Markdown and LaTeX. CSV has two more.
    count_labels : sequence of str
        Labels of the rows and columns that are formatted as integers.
    """

    title: str
    measured: pd.DataFrame
    published: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: Sequence[str] = ()
    decimals: int = 1
    count_labels: Sequence[str] = ()

    def to_csv(self) -> str:
        """Return CSV in which each published column follows the measured one, and the last holds title and notes."""
        published, columns = self._align_published(), []
        for label in self.measured:
            columns.append(self.measured[label].astype(float).round(self.decimals + 2))
            if published[label].notna().any():
                columns.append(published[label].rename(f"{label} (thesis)"))
        frame = pd.concat(columns, axis=1)
        caption = " ".join([f"{self.title}.", *self.notes])
        caption_column = [caption] + [""] * (len(frame) - 1)
        rows = [[self.measured.index.name or "", *frame.columns, "about"]]
        for label, values, caption_cell in zip(frame.index, frame.to_numpy().tolist(), caption_column, strict=True):
            rows.append([label, *values, caption_cell])
        return to_csv(rows)

    def to_markdown(self) -> str:
        """Return a Markdown heading, table and list of notes."""
        rows = [list(map(_escape_markdown, row)) for row in self._format_rows()]
        label_width, *value_widths = (max(3, *map(len, column)) for column in zip(*rows, strict=True))
        right_aligned_rules = ["-" * (width - 1) + ":" for width in value_widths]
        rows.insert(1, ["-" * label_width, *right_aligned_rules])
        lines = []
        for label, *values in rows:
            cells = [label.ljust(label_width), *map(str.rjust, values, value_widths)]
            lines.append(f"| {' | '.join(cells)} |")
        notes = [f"- {_escape_markdown(note)}" for note in self._collect_notes()]
        return "\n".join([f"## {_escape_markdown(self.title)}", "", *lines, "", *notes, ""])

    def to_latex(self) -> str:
        """Return a LaTeX table environment, which requires the booktabs package."""
        header, *rows = self._format_rows()
        return TextTable(self.title, header, rows, " ".join(self._collect_notes())).to_latex()

    def _align_published(self) -> pd.DataFrame:
        return self.published.reindex_like(self.measured)

    def _collect_notes(self) -> list[str]:
        if self._align_published().notna().any(axis=None):
            return ["The thesis's figures are in brackets.", *self.notes]
        return list(self.notes)

    def _format_rows(self) -> Iterator[list[str]]:
        yield [self.measured.index.name or "", *self.measured.columns]
        rows = zip(self.measured.index, self.measured.to_numpy(), self._align_published().to_numpy(), strict=True)
        for row_label, measured, published in rows:
            decimals = [self._get_decimals(row_label, column_label) for column_label in self.measured]
            yield [row_label, *map(_format_cell, measured, published, decimals)]

    def _get_decimals(self, row_label: str, column_label: str) -> int:
        return 0 if row_label in self.count_labels or column_label in self.count_labels else self.decimals


def _format_cell(measured: float, published: float, decimals: int) -> str:
    text = "" if pd.isna(measured) else f"{measured:.{decimals}f}"
    return text if pd.isna(published) else f"{text} ({published:g})".lstrip()


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL_CHARACTERS.sub(lambda match: "\\" + match[0], " ".join(text.splitlines()))
