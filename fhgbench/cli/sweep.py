"""Execution of a command's jobs, and the terminal output of their results."""

import secrets
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from rich.console import Console

from fhgbench.cli.command import Command
from fhgbench.cli.launch import SweepPlan, WorkerLostError, launch_sweep, plan_sweep
from fhgbench.cli.progress_bars import show_progress
from fhgbench.records.logging_process import LoggingProcess
from fhgbench.records.mlflow_logging import log_pending_runs
from fhgbench.records.run_directory import LOG_FILE, SUMMARY_FILE, Run, find_runs
from fhgbench.runtime.files import get_runs_directory
from fhgbench.tasks.dispatch import UNLOGGED_TASKS


def run_sweep(command: Command, logging_process: LoggingProcess | None) -> int:
    """Run every job of a command, and return the exit status."""
    sweep_directory = get_runs_directory() / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(2)}"
    plan = plan_sweep(command, sweep_directory)
    is_logged = plan.config.hydra.runtime.choices["task"] not in UNLOGGED_TASKS
    if logging_process and is_logged and plan.job.shared_core_count > 1:
        plan = replace(plan, job=replace(plan.job, logs_to_mlflow=False))
        return _run_plan(plan, sweep_directory, logging_process.log_pending_runs)
    if logging_process:
        logging_process.stop_process()
    return _run_plan(plan, sweep_directory, log_pending_runs)


def _run_plan(plan: SweepPlan, sweep_directory: Path, log_runs: Callable[[], str | None]) -> int:
    reported_errors = set[str]()

    def format_failure(run: Run) -> list[str]:
        """Report each distinct error once, and the log of every job that raised an unexpected one."""
        error, job_name = run.record["error"], "" if plan.run_count == 1 else f" (job {run.name})"
        lines = [] if error in reported_errors else [f"error: {error}{job_name}"]
        reported_errors.add(error)
        return lines if run.record["refused"] else [*lines, f"  log: {run.directory / LOG_FILE}"]

    missing_reason = "They could not write their result. Is the disk full?"
    try:
        with show_progress(sweep_directory, plan.run_count, format_failure):
            launch_sweep(plan)
    except WorkerLostError as error:
        missing_reason = str(error)

    runs = list(find_runs(sweep_directory))
    run_count = plan.run_count or max(len(runs), 1)
    _print_results(runs)
    has_logged_task = any(run.record["task"] not in UNLOGGED_TASKS for run in runs)
    if has_logged_task and (message := log_runs()):
        print(f"warning: {message}", file=sys.stderr)
    failed_runs = [run for run in runs if run.is_failed]
    if plan.run_count == 1 and failed_runs:
        print(*format_failure(failed_runs[0]), sep="\n", file=sys.stderr)
    elif 0 < len(failed_runs) < run_count:
        names = "; ".join(run.name for run in failed_runs)
        print(f"error: {len(failed_runs)} of {run_count} jobs failed: {names}", file=sys.stderr)
    if len(runs) < run_count:
        print(f"error: {run_count - len(runs)} of {run_count} jobs did not finish. {missing_reason}", file=sys.stderr)
    success_count = sum(run.is_finished and not run.record.get("differs") for run in runs)
    if sum(map(_has_only_terminal_output, runs)) == run_count:
        shutil.rmtree(sweep_directory)
    else:
        print(f"Run directories: {sweep_directory}")
    return int(success_count < run_count)


def _has_only_terminal_output(run: Run) -> bool:
    return run.record["task"] in UNLOGGED_TASKS if run.is_finished else run.record["refused"]


def _print_results(runs: Sequence[Run]) -> None:
    ranked_runs = []
    for run in runs:
        if (run.directory / SUMMARY_FILE).exists():
            print((run.directory / SUMMARY_FILE).read_text(encoding="utf-8"))
        elif run.is_finished:
            ranked_runs.append(run)
    for run in runs:
        if "saved_model" in run.record:
            print(f"Saved the recogniser. Apply it with task=predict model={run.record['saved_model']}")
    if ranked_runs:
        _print_leaderboards(ranked_runs)
    for warning in dict.fromkeys(warning for run in runs for warning in run.read_warnings()):
        print(f"warning: {warning}", file=sys.stderr)


def _print_leaderboards(runs: Sequence[Run]) -> None:
    # These import pandas and SciPy, which would delay the start of the workers and of the logging process.
    from fhgbench.reports.leaderboard import build_leaderboards
    from fhgbench.reports.terminal import make_comparison_table

    console = Console(width=None if sys.stdout.isatty() else 120)
    for leaderboard in build_leaderboards(runs):
        console.print(make_comparison_table(leaderboard), "")
