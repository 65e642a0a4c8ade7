"""Run directories with known results, and a parser of the report's tables."""

import html
import re
from itertools import count, product

import pandas as pd

from fhgbench.formats.sheet import to_csv
from fhgbench.records.run_directory import Run, flatten_config
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks import report

SUBJECTS = ["007", "7", *(f"s{number}" for number in range(9))]
LABELS = ["=1+1", "<b>a_b & c", "NA"]


class RunFactory:
    def __init__(self, directory):
        self.directory, self.clock = directory, count()

    def make_record(self, name, task="recognize", options=None, corpus="study", seed=0):
        """Return a new run and the record that a job writes at its start."""
        started, options = next(self.clock), options or {}
        config = {
            "seed": seed,
            "experiment": "fhgbench",
            "dataset": {"path": corpus},
            "method": name.split()[0],
            **options,
        }
        return Run(self.directory / "sweep" / f"{started:03d}"), {
            "task": task,
            "name": name,
            "description": name,
            "choices": {"task": task, "dataset": corpus, "protocol": "loso"},
            "config": config,
            "overrides": [f"{key}={value}" for key, value in flatten_config(options | {"seed": seed})],
            "started": started,
            "seconds": 1,
        }

    def add_run(self, name, metrics, folds="a", extra_fields=None, **options):
        run, record = self.make_record(name, **options)
        corpus = record["choices"]["dataset"]
        record |= {"corpus": corpus, "metrics": metrics}
        if folds:
            record["folds"] = folds
        run.write_result(record | (extra_fields or {}))
        return run

    def add_recognition_run(self, name, is_misclassified, seconds=1, extra_fields=None, **options):
        """Add a run with one clip per subject and label.

        A misclassified clip is predicted as the first label, or as the last if its true label is the first.
        """
        rows = []
        for subject, label in product(SUBJECTS, LABELS):
            incorrect_label = LABELS[-1] if label == LABELS[0] else LABELS[0]
            prediction = incorrect_label if is_misclassified(subject, label) else label
            rows.append((f"{subject}/{label}", subject, subject, label, prediction))
        is_correct = pd.Series([row[3] == row[4] for row in rows], [row[1] for row in rows])
        accuracy = is_correct.mean()
        metrics = {"accuracy": accuracy, "accuracy_low": accuracy, "accuracy_high": accuracy}
        subjects = {"subjects": {"accuracy": is_correct.groupby(level=0).mean().to_dict()}}
        run = self.add_run(
            name, metrics | {"fit_seconds": seconds}, extra_fields=subjects | (extra_fields or {}), **options
        )
        header = ["clip", "subject", "fold", "label", "predicted", *(f"score_{label}" for label in LABELS)]
        (run.directory / "predictions.csv").write_text(to_csv([header, *rows]), newline="")
        return run

    def render_page(self, **options):
        config = {"input": None, "output": None, "baseline": None, "task": {"print_tables": True}, **options}
        config["overrides"] = [f"{key}={value}" for key, value in options.items()]
        report.run_task(config, Workspace(), self.directory.parent)
        return (self.directory / "report.html").read_text("utf-8")


def extract_text(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def parse_cells(row):
    return [extract_text(cell) for cell in re.findall(r"<t[dh][ >].*?</t[dh]>", row, re.DOTALL)]


def parse_tables(page, css_class="", after=""):
    """Return the cell texts, by table and row, of the tables with `css_class` that follow the text `after`."""
    tables = []
    for table in re.findall(rf"<table[^>]*{css_class}[^>]*>(.*?)</table>", page[page.index(after) :], re.DOTALL):
        tables.append([parse_cells(row) for row in re.findall(r"<tr.*?</tr>", table, re.DOTALL)])
    return tables


def misclassify_labels(label_count):
    """Return a predicate that is true for the first `label_count` labels of every subject."""
    return lambda _, label: label in LABELS[:label_count]
