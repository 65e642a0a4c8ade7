"""``task=report``: compare the stored runs of all sweeps on one page."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from rich.console import Console

from fhgbench.config.instantiation import Config
from fhgbench.config.paths import CONF
from fhgbench.errors import InputError
from fhgbench.records.run_directory import SUMMARY_FILE
from fhgbench.reports.across_corpora import summarise_corpora
from fhgbench.reports.exports import EXPORT_DIRECTORY, LEADERBOARD_FILE, render_exports, write_exports
from fhgbench.reports.leaderboard import build_leaderboards, is_ranked
from fhgbench.reports.learning_curves import find_learning_curves
from fhgbench.reports.page import GENERATOR_TAG, render_report
from fhgbench.reports.results import select_runs
from fhgbench.reports.section import Section
from fhgbench.reports.terminal import make_comparison_table
from fhgbench.runtime.files import get_runs_directory, write_text
from fhgbench.runtime.override_keys import get_root_key
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks.dispatch import UNLOGGED_TASKS

REPORT_FILE = "report.html"
MAX_PRINTED_TESTS = MAX_PRINTED_METHODS = 20


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Write the report of the runs in ``input`` to ``output``, and its exports beside it."""
    report_path = _resolve_report_path(config["output"])
    experiment = config["experiment"] if "experiment" in map(get_root_key, config["overrides"]) else None
    runs = select_runs(config["input"] and str(config["input"]), experiment, UNLOGGED_TASKS)
    leaderboards = build_leaderboards(runs, config["baseline"])
    leaderboards.sort(key=lambda test: (test.train_subject_count or 0, -len(test.ranked_methods), test.display_title))
    summaries = summarise_corpora(leaderboards) | find_learning_curves(leaderboards)
    sections = list(map(Section, leaderboards))
    unranked_runs = [run for run in runs if not is_ranked(run)]
    write_text(report_path, render_report(summaries, sections, unranked_runs, list(_read_table_specs())))
    panels = summaries | {section.leaderboard.display_title: section.collect_exports() for section in sections}
    table_runs = [run for run in unranked_runs if run.record["task"] == "table" and run.is_finished]
    write_exports(report_path.parent, render_exports(leaderboards, panels, table_runs))

    buffer = io.StringIO()
    console = Console(file=buffer, width=120)
    printed_tests = [test for test in leaderboards if test.runs] if config["task"]["print_tables"] else []
    for test in printed_tests[:MAX_PRINTED_TESTS]:
        console.print(make_comparison_table(test, full_names=True, max_rows=MAX_PRINTED_METHODS), "")
    if len(printed_tests) > MAX_PRINTED_TESTS:
        console.print(f"These are {MAX_PRINTED_TESTS} of {len(printed_tests)} leaderboards.")
    buffer.write(f"The report: {report_path.absolute()}\nBeside it: {LEADERBOARD_FILE} and {EXPORT_DIRECTORY}/")
    write_text(run_directory / SUMMARY_FILE, buffer.getvalue())
    return {}


def _resolve_report_path(output: str | None) -> Path:
    path = Path(output).expanduser() if output else get_runs_directory()
    path = path if path.suffix.lower() in (".html", ".htm") else path / REPORT_FILE
    if path.is_file() and GENERATOR_TAG.encode() not in path.read_bytes():
        raise InputError(f"{path} is not a report that fhgbench wrote, so it was kept. Choose another output=.")
    if (export_directory := path.with_name(EXPORT_DIRECTORY)).is_file():
        raise InputError(f"{export_directory} must be a directory for the exports, got a file. Choose another output=.")
    return path


def _read_table_specs() -> Iterator[Config]:
    for file in (CONF / "table").glob("*.yaml"):
        yield yaml.safe_load(file.read_text(encoding="utf-8"))["table"] | {"is_figure": not file.stem.startswith("t")}
