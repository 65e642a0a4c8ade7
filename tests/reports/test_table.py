import csv

import numpy as np
import pandas as pd

from fhgbench.reports.table import Table, parse_published_values

MEASURED = pd.DataFrame([[1.26, np.nan], [3, 4]], ["=1+1", "a_b & <c>|"], ["x", "y"])
TABLE = Table(
    "50% _more_",
    MEASURED,
    parse_published_values({"columns": ["y", "x"], "rows": {"=1+1": [7, 9.25], "other": [0, 0]}}),
)


def test_markdown_includes_published_values_and_escapes_text():
    lines = [" ".join(line.split()) for line in TABLE.to_markdown().splitlines()]
    assert lines[0] == r"## 50% \_more\_"
    assert lines[4:6] == ["| =1+1 | 1.3 (9.25) | (7) |", r"| a_b \& \<c\>\| | 3.0 | 4.0 |"]


def test_latex_is_escaped():
    assert r"a\_b \& \textless{}c\textgreater{}\textbar{} & 3.0 & 4.0 \\" in TABLE.to_latex()
    assert r"\caption{50\% \_more\_." in TABLE.to_latex()


def test_csv_has_separate_measured_and_published_columns():
    header, first_row, _ = csv.reader(TABLE.to_csv().splitlines())
    assert header[1:5] == ["x", "x (thesis)", "y", "y (thesis)"]
    assert first_row[:5] == ["'=1+1", "1.26", "9.25", "", "7.0"]
