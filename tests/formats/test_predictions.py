"""Reading and writing of predictions.csv."""

import csv

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fhgbench.data.scores import Scores
from fhgbench.formats.predictions import read_predictions, write_predictions
from fhgbench.formats.sheet import to_csv, unescape_formula


def test_text_and_numbers_round_trip_exactly(tmp_path):
    classes = ["=1+1", "NA", 'a_b & "c"']
    rows = pd.DataFrame({"clip": ["a,b", "ş", "c"], "subject": ["007", "7", "-1"], "fold": "0", "label": classes})
    scores = Scores(rows, classes, np.array([[2 / 3, 1 / 3, 0], [0.1, 0.2, 0.7], [np.nan] * 3]))
    write_predictions(tmp_path / "p.csv", scores)

    header, *lines = csv.reader((tmp_path / "p.csv").read_text("utf-8").splitlines())
    assert header == ["clip", "subject", "fold", "label", "predicted", *(f"score_{name}" for name in classes)]
    assert [line[4] for line in lines] == ["'=1+1", classes[2], ""]
    restored_scores = read_predictions(tmp_path / "p.csv")
    assert restored_scores.classes == classes and restored_scores.rows.to_dict() == rows.to_dict()
    assert_array_equal(restored_scores.values, scores.values)


@given(st.text("'=+-@a1, ", max_size=5))
def test_formula_escaping_is_reversible(text):
    ((cell, _),) = csv.reader([to_csv([[text, ""]])])
    assert unescape_formula(cell) == text and not cell.startswith(("=", "@"))
