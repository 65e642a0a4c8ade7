"""Comparisons across corpora, learning curves, and the exported files."""

import shutil
import subprocess
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from fhgbench.reports.charts import draw_scatter
from fhgbench.reports.drawing import measure_text
from fhgbench.reports.text_table import TextTable
from tests.reports.factory import extract_text, misclassify_labels, parse_tables

ERROR_COUNTS = {"first": (0, 1, 2), "second": (0, 2, 1), "ğ_third & co → x": (0, 1, 1)}
METHODS = ("best", "mid_dle [100%]", "worst")


@pytest.fixture
def three_corpora(run_factory):
    for corpus, error_counts in ERROR_COUNTS.items():
        for name, error_count in zip(METHODS, error_counts, strict=True):
            run_factory.add_recognition_run(name, misclassify_labels(error_count), corpus=corpus, folds=corpus)
    return run_factory


def test_report_opens_with_methods_by_corpora(three_corpora):
    three_corpora.add_recognition_run("partial", misclassify_labels(0), corpus="first", folds="first")
    page = three_corpora.render_page(baseline="worst")
    assert parse_tables(page)[0] == [
        ["method", *ERROR_COUNTS, "mean rank", "difference", "p"],
        ["best", "100.0", "100.0", "100.0", "1.00", "+44.4", "<0.001*"],
        ["mid_dle [100%]", "66.7", "33.3", "66.7", "2.50", "+0.0", "1.000"],
        ["worst", "33.3", "66.7", "66.7", "2.50", "", ""],
        ["partial", "100.0", "", "", "", "", ""],
    ]
    assert "critical difference 1.91" in extract_text(page)  # Nemenyi: 2.343 * sqrt(3 * 4 / (6 * 3))


def test_two_protocols_on_one_corpus_are_not_combined(run_factory):
    for n_folds in (2, 3):
        for index, name in enumerate(METHODS):
            fields = {"options": {"protocol": {"n_folds": n_folds}}, "extra_fields": {"data": "d"}}
            run_factory.add_recognition_run(name, misclassify_labels(index), folds=str(n_folds), **fields)
    header = parse_tables(run_factory.render_page())[0][0]
    assert header == ["method", "study protocol.n_folds=2", "study protocol.n_folds=3"]


def test_a_sweep_over_train_subjects_is_one_learning_curve(run_factory):
    for size, error_count in ((None, 0), (2, 2), (4, 1)):
        for seed in (0, 1):
            options, name = {"protocol": {"train_subjects": size}}, f"hmm protocol.train_subjects={size}"
            run_factory.add_recognition_run(name, misclassify_labels(error_count), options=options, seed=seed)
    assert parse_tables(run_factory.render_page())[0] == [["method", "2", "4", "all"], ["hmm", "33.3", "66.7", "100.0"]]
    assert len(list(run_factory.directory.glob("report/learning-curve-*.pdf"))) == 1


def test_scatter_labels_do_not_overlap():
    rng = np.random.default_rng(0)
    points = [(rank, "", rng.lognormal(0, 0.5), 90 - rank / 2) for rank in range(1, 41)]
    labels = draw_scatter("", points, "time", "accuracy").labels
    assert {"1", "2", "3", "11"} <= {label.text for label in labels}
    for first, second in combinations([label for label in labels if label.anchor == "middle"], 2):
        assert abs(first.y - second.y) >= 12 or 2 * abs(first.x - second.x) >= measure_text(first.text + second.text)


def test_exports_replace_earlier_ones_and_never_the_users_files(three_corpora):
    three_corpora.render_page()
    directory = three_corpora.directory / "report"
    assert list(pd.read_csv(directory / "first-loso-leaderboard.csv")["accuracy"]) == [100, 66.7, 33.3]
    assert {path.stem for path in directory.glob("*.csv")} == {path.stem for path in directory.glob("*.tex")}
    assert all(b"/FontFile2" in path.read_bytes() for path in directory.glob("*.pdf"))
    for name in ("first-loso-leaderboard.tex", "second-loso-leaderboard.tex", "notes.tex"):
        (directory / name).write_text("mine")
    three_corpora.render_page(input=three_corpora.directory / "sweep" / "000")
    assert {path.name for path in directory.glob("*.tex") if path.read_text() == "mine"} == {
        "first-loso-leaderboard.edited.tex",
        "second-loso-leaderboard.tex",
        "notes.tex",
    }
    assert [path.name for path in directory.glob("*.pdf")] == ["first-loso-intervals.pdf"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_latex_tables_and_pdf_figures_compile(three_corpora):
    three_corpora.render_page()
    directory = three_corpora.directory / "report"
    rows = [["[a] *" + r"\input{x} ~^$#_ " * 9, "1"]] * 90
    (directory / "long.tex").write_text(TextTable("50% Δ", ["ΔAUCDC", "a → b"], rows).to_latex(), "utf-8")
    body = [rf"\input{{{path.stem}}}\clearpage" for path in directory.glob("*.tex")]
    body += [rf"\includegraphics{{{path.name}}}\par" for path in directory.glob("*.pdf")]
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (directory / "paper.tex").write_text("\n".join([preamble, *body, r"\end{document}"]))
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace", timeout=120)
    assert process.returncode == 0, process.stdout[-2000:]
    assert len(body) > 20
