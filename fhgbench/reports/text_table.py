"""Tables of formatted cells, as CSV and LaTeX."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fhgbench.formats.sheet import to_csv

_LATEX_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "×": r"$\times$",
        "→": r"$\rightarrow$",
        "Δ": r"$\Delta$",
    }
)
_MAX_LATEX_ROWS = 40  # a float cannot break across pages
_LATEX_LINE_LENGTH = 84  # approximate characters per line of an article in \footnotesize
_MIN_WRAPPED_LENGTH = 20
_MAX_HEADING_LENGTH = 14


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are text.

    Attributes
    ----------
    title : str
        Caption, without a final full stop.
    header : sequence of str
        Column headings.
    rows : sequence of sequence of str
        The cells.
    note : str
        Sentences that explain the cells.
    text_columns : collection of int
        Indices of the left-aligned columns. The others are numeric.
    is_matrix : bool
        Whether the numeric cells are integer percentages, which the HTML report shades.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: Collection[int] = (0,)
    is_matrix: bool = False

    def to_csv(self) -> str:
        """Return the header and the rows."""
        return to_csv([self.header, *self.rows])

    def to_latex(self) -> str:
        """Return table environments, which require the booktabs package; several if there are many rows."""
        header, column_key = self._shorten_header()
        caption = " ".join(filter(None, [f"{self.title}.", self.note, column_key]))
        lengths = [max(map(len, column)) for column in zip(header, *self.rows, strict=True)]
        wrapped_index = max(self.text_columns, key=lengths.__getitem__)
        available_length = _LATEX_LINE_LENGTH - sum(lengths) + lengths[wrapped_index] - len(lengths)
        available_length = max(available_length, _MIN_WRAPPED_LENGTH)
        alignments = ["l" if index in self.text_columns else "r" for index in range(len(header))]
        is_wrapped = lengths[wrapped_index] > available_length
        if is_wrapped:
            alignments[wrapped_index] = rf"p{{{available_length / _LATEX_LINE_LENGTH:.2f}\linewidth}}"

        def format_row(row: Sequence[str]) -> str:
            cells = list(map(_escape_latex, row))
            if is_wrapped:  # \raggedright redefines the double backslash
                cells[wrapped_index] = rf"\raggedright {cells[wrapped_index]}"
            return " & ".join(cells) + (r" \tabularnewline" if is_wrapped else r" \\")

        is_wide = sum(lengths) + 3 * len(lengths) > _LATEX_LINE_LENGTH
        lines = []
        for start in range(0, len(self.rows) or 1, _MAX_LATEX_ROWS):
            lines += [
                r"\begin{table}",
                r"\centering\footnotesize" + r"\setlength{\tabcolsep}{2.5pt}" * is_wide,
                rf"\caption{{{_escape_latex(f'{self.title} (continued).' if start else caption)}}}",
                rf"\begin{{tabular}}{{{''.join(alignments)}}}",
                r"\toprule",
                format_row(header),
                r"\midrule",
                *map(format_row, self.rows[start : start + _MAX_LATEX_ROWS]),
                r"\bottomrule",
                r"\end{tabular}",
                r"\end{table}",
            ]
        return "\n".join([*lines, ""])

    def _shorten_header(self) -> tuple[list[str], str]:
        """Replace long headings by numbers if they would exceed the page, and return the sentence that lists them."""
        header = list(self.header)
        numeric_indices = [index for index in range(len(header)) if index not in self.text_columns]
        if sum(len(header[index]) + 1 for index in numeric_indices) <= _LATEX_LINE_LENGTH - _MIN_WRAPPED_LENGTH:
            return header, ""
        max_length = 3 if self.is_matrix else _MAX_HEADING_LENGTH
        long_indices = [index for index in numeric_indices if len(header[index]) > max_length]
        for number, index in enumerate(long_indices, 1):
            header[index] = f"({number})"
        entries = [f"{header[index]} {self.header[index]}" for index in long_indices]
        return header, f"Columns: {'; '.join(entries)}." if entries else ""


def _escape_latex(text: str) -> str:
    return " ".join(text.splitlines()).translate(_LATEX_ESCAPES)
