"""Progress bars. Jobs run in other processes, so their progress is read from their run directories."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from fhgbench.records.run_directory import Run

REFRESH_SECONDS = 0.2


@contextmanager
def show_progress(
    sweep_directory: Path, run_count: int | None, format_failure: Callable[[Run], list[str]]
) -> Iterator[None]:
    """Show a bar for the sweep and one per running job; without a terminal, a line per finished job.

    The lines of `format_failure` are printed as soon as a job fails, unless it is the only job.
    """
    console = Console(stderr=True, markup=False, highlight=False)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    bars = Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
    sweep_bar = bars.add_task("jobs", total=run_count, visible=run_count != 1)
    job_bars: dict[Path, TaskID] = {}
    ended_directories: set[Path] = set()

    def update_bars() -> None:
        for directory in sorted(set(sweep_directory.glob("[0-9]*")) - ended_directories):
            run = Run(directory)
            if run.is_finished or run.is_failed:
                ended_directories.add(directory)
                bars.advance(sweep_bar)
                if directory in job_bars:
                    bars.remove_task(job_bars.pop(directory))
                if run_count != 1 and run.is_failed:
                    for line in format_failure(run):
                        console.print(line, soft_wrap=True, emoji=False)
                elif run_count != 1 and not console.is_terminal:
                    console.print(f"[{len(ended_directories)}/{run_count or '?'}] {run.name}", soft_wrap=True)
            elif progress := run.read_progress():
                if directory not in job_bars:
                    job_bars[directory] = bars.add_task("")
                description, completed, total = progress
                bars.update(job_bars[directory], description=description, completed=completed, total=total)

    def poll_runs() -> None:
        while not stop_event.wait(REFRESH_SECONDS):
            update_bars()

    stop_event = threading.Event()
    polling_thread = threading.Thread(target=poll_runs, daemon=True)
    with bars:
        polling_thread.start()
        try:
            yield
        finally:
            stop_event.set()
            polling_thread.join()
        update_bars()
