"""Leaderboards as terminal tables."""

from itertools import islice

from rich import box
from rich.table import Table
from rich.text import Text

from fhgbench.reports.columns import describe_statistics, format_columns
from fhgbench.reports.leaderboard import Leaderboard
from fhgbench.reports.methods import NON_METHOD_KEYS, remove_overrides


def make_comparison_table(leaderboard: Leaderboard, full_names: bool = False, max_rows: int | None = None) -> Table:
    """Create a table of methods, with confidence intervals and a paired test of each against the baseline.

    Parameters
    ----------
    leaderboard : Leaderboard
        Its failed runs are omitted.
    full_names : bool
        Whether to label a method by its full name instead of its name within the sweep.
    max_rows : int, optional
        Maximum number of methods. By default, all.

    Returns
    -------
    table : rich.table.Table
    """
    columns, methods = format_columns(leaderboard), leaderboard.ranked_methods
    labels = [method.name for method in methods]
    if not full_names:
        labels = [remove_overrides(row.runs[0].name, row.runs[0], NON_METHOD_KEYS) or row.name for row in methods]
    caption = describe_statistics(leaderboard, "the first row" if leaderboard.baseline_name is None else None)
    if max_rows and len(methods) > max_rows:
        caption += f" These are the best {max_rows} of {len(methods)} methods."
    title = Text(leaderboard.display_title, "table.title")
    table = Table(title=title, caption=Text(caption, "table.caption"), box=box.SIMPLE_HEAD, min_width=60)
    table.add_column("method", overflow="fold")
    for heading in columns:
        table.add_column(heading, justify="right", no_wrap=heading != "model")
    for cells in islice(zip(labels, *columns.values(), strict=True), max_rows):
        table.add_row(*map(Text, cells))
    return table
