"""Tests of the HTML report, on run directories with known results."""

import base64
import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote

import pandas as pd
import pytest
from PIL import Image

from fhgbench.reports.table import Table, parse_published_values
from tests.reports.factory import LABELS, extract_text, parse_tables

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome"))), None)
OFFLINE_FLAGS = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]

# The report's Content Security Policy blocks scripts, so a wrapper page measures it in an iframe.
WRAPPER_PAGE = """<body><iframe src="report.html" width="360" onload="
const page = this.contentDocument;
page.querySelectorAll('details').forEach(element => element.open = true);
document.body.textContent = btoa(encodeURIComponent(JSON.stringify({
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  text: page.body.innerText,
  imageWidths: [...page.images].map(image => image.naturalWidth),
  curves: [...page.querySelectorAll(`polyline[stroke-width='1.8']`)].map(line => line.getBBox().width > 100),
  brokenWords: [...page.querySelectorAll('thead th')].filter(cell => {
    const range = page.createRange();
    range.selectNodeContents(cell);
    return /^\\w+$/.test(cell.innerHTML) && range.getClientRects().length > 1;
  }).length,
})))"></iframe>"""


@pytest.fixture
def three_runs(run_factory):
    run_factory.add_recognition_run("good", lambda subject, label: (subject, label) == ("007", "NA"), seconds=10)
    run_factory.add_recognition_run("poor", lambda subject, label: label != "=1+1", seconds=20)
    run_factory.add_recognition_run(
        "good k=1", lambda subject, label: label == "NA" and subject in ("007", "7"), options={"k": 1}
    )
    return run_factory


def test_runs_are_ranked_and_only_significant_differences_are_marked(three_runs):
    page = three_runs.render_page()
    ((header, *rows),) = parse_tables(page, "leaderboard")
    assert [[*row[1:3], row[5]] for row in rows] == [
        ["good", "97.0", ""],
        ["good k=1", "93.9", "1.000"],
        ["poor", "33.3", "0.002*"],
    ]
    assert sorted(re.findall(r'fill="#17508c"><title>(.*?)<', page)) == ["1. good", "2. good k=1"]
    assert header[4] == "0 25 50 75 100"


def test_equal_confusion_matrices_appear_once(three_runs):
    three_runs.add_recognition_run("twin", lambda subject, label: (subject, label) == ("7", "NA"))
    page = three_runs.render_page()
    assert len(parse_tables(page, "confusion")) == 3 and "Confusions of 1. good and 2. twin" in page


def test_misclassifications_are_counted_by_class_subject_and_clip(three_runs):
    page = three_runs.render_page()
    assert parse_tables(page, "confusion")[2] == [["", *LABELS], *([label, "100", "", ""] for label in LABELS)]
    header, best_row, *_ = parse_tables(page, after="By subject")[0]
    assert header[1:3] == ["007", "7"] and best_row[1:3] == ["67", "100"]
    ((_, first, second, *_),) = parse_tables(page, "misclassified")
    assert [first, second] == [["007/NA", "007", "NA", "3 of 3", "=1+1"], ["7/NA", "7", "NA", "2 of 3", "=1+1"]]


def test_an_ablation_contains_the_runs_that_differ_in_one_option(three_runs):
    three_runs.add_recognition_run("good k=1 j=2", lambda *_: False, options={"k": 1, "j": 2})
    by_option = {
        header[1]: [row[1:4] for row in rows] for header, *rows in parse_tables(three_runs.render_page(), "ablation")
    }
    assert by_option == {
        "k": [["without it", "97.0", ""], ["1", "93.9", "-3.0"]],
        "j": [["without it", "93.9", ""], ["2", "100.0", "+6.1"]],
    }


def test_runs_with_different_folds_or_conditions_are_never_ranked_together(run_factory):
    run_factory.add_run("plain", {"accuracy": 0.5})
    run_factory.add_run("plain", {"accuracy": 0.6}, folds="b")
    run_factory.add_run("centred", {"accuracy": 0.7}, options={"centre_subjects": True})
    run_factory.add_run("thinned", {"accuracy": 0.8}, options={"protocol": {"train_subjects": 2}})
    run_factory.add_run("plain", {"accuracy": 0.9}, extra_fields={"selected_on_test_folds": True})
    run_factory.add_run("unknown", {"accuracy": 0.9}, folds=None)
    page = run_factory.render_page()
    assert [len(table) - 1 for table in parse_tables(page, "leaderboard")] == [1] * 6
    assert "study, loso, selected on the test folds" in page


def test_failed_and_killed_runs_are_listed_until_they_succeed(three_runs):
    for name, corpus in (("crashed", "study"), ("alone", "other")):
        run, record = three_runs.make_record(name, corpus=corpus)
        run.write_failure(record | {"error": "<i>job failed"})
    run, record = three_runs.make_record("killed")
    run.mark_started(record)
    study_rows, other_rows = parse_tables(three_runs.render_page(), "leaderboard")
    assert [row[:2] for row in study_rows[4:] + other_rows[1:]] == [["–", "crashed"], ["–", "killed"], ["–", "alone"]]
    assert "<i>job failed" in study_rows[4][2] and "stopped" in study_rows[5][2]

    for accuracy in (0.1, 0.2):
        three_runs.add_run("crashed", {"accuracy": accuracy})
    assert [row[1:3] for row in parse_tables(three_runs.render_page(), "leaderboard")[0] if "crashed" in row] == [
        ["crashed", "20.0"]
    ]


def test_any_task_is_reported_from_its_run_directory(run_factory, caplog):
    run_factory.add_run("first", {"event_f1": 0.8, "accuracy": 0.1}, task="spot", folds=None)
    run_factory.add_run("second", {"event_f1": 0.7, "accuracy": 0.9}, task="spot", folds=None)
    run_factory.add_run("model", {"events": 12}, task="train")
    (run_factory.add_run("damaged", {"event_f1": 1}).directory / "result.json").write_text('{"format": 1, "ta')
    page = run_factory.render_page()
    assert parse_tables(page, "leaderboard") == [
        [["#", "method", "event F1"], ["1", "first", "80.0"], ["2", "second", "70.0"]]
    ]
    assert parse_tables(page, after='id="others"')[0][1][::2] == ["train", "events 12"]
    assert "003" in caplog.text and "is damaged" in caplog.text


def add_table_run(run_factory):
    measured = pd.DataFrame({"x": [1.26, 2]}, LABELS[:2])
    table = Table(
        "Table 7.4: <i>",
        measured,
        parse_published_values({"columns": ["x"], "rows": {"=1+1": [9]}}),
        ["Corpus: synthetic."],
    )
    (run_factory.add_run("t7_4", {}, task="table").directory / "7.4.md").write_text(table.to_markdown(), "utf-8")


def test_every_table_of_the_thesis_has_measured_values_or_a_placeholder(run_factory):
    add_table_run(run_factory)
    page = run_factory.render_page()
    assert parse_tables(page, after='id="thesis"')[0] == [["", "x"], ["=1+1", "1.3 (9)"], ["<b>a_b & c", "2.0"]]
    assert "Table 7.4: <i>" in extract_text(page) and "Corpus: synthetic." in page and "make table-7.4<" not in page
    assert parse_tables(page, after="make table-7.17<")[0][1][:2] == ["All", "(95.6)"]


def test_an_unrelated_html_file_is_not_overwritten(three_runs, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(ValueError, match="so it was kept"):
        three_runs.render_page(output=str(tmp_path / "index.html"))
    assert (tmp_path / "index.html").read_text() == "mine"


@pytest.mark.skipif(not CHROMIUM, reason="no Chromium or Chrome is on the PATH")
def test_the_report_is_self_contained_and_fits_a_narrow_viewport(three_runs, tmp_path):
    add_table_run(three_runs)
    curve = {"error_curve": {"error_iod": [0, 0.1, 0.2], "within": [0, 0.9, 1]}}
    tracking_run = three_runs.add_run("a_name_" * 12, {"aucdc": 0.7}, "b", curve, task="track", corpus="a_corpus_" * 12)
    Image.new("L", (900, 20)).save(tracking_run.directory / "errors.png")
    (tmp_path / "report.html").write_text(three_runs.render_page(), "utf-8")
    shutil.rmtree(three_runs.directory)
    (tmp_path / "wrapper.html").write_text(WRAPPER_PAGE)
    flags = ["--headless", "--disable-gpu", *OFFLINE_FLAGS, f"--user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [CHROMIUM, *flags, "--allow-file-access-from-files", "--dump-dom", (tmp_path / "wrapper.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    measured = json.loads(unquote(base64.b64decode(extract_text(dom))))
    assert (measured["overflow"], measured["imageWidths"], measured["curves"], measured["brokenWords"]) == (
        0,
        [900],
        [True, False],  # the curve and its legend
        0,
    )
    assert all(expected in measured["text"] for expected in (*LABELS, "97.0", "1.3 (9)"))
