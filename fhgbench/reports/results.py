"""Stored runs as data frames: the selection of runs that the report shows, and its numbers."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fhgbench.errors import InputError, check_type, make_unknown_choice_error
from fhgbench.records.run_directory import INCIDENTAL_KEYS, Run, filter_readable, find_runs
from fhgbench.reports.leaderboard import Leaderboard, build_leaderboards
from fhgbench.runtime.files import get_runs_directory

RESULT_COLUMNS = ["run", "corpus", "method", "seed", "subject", "metric", "value", "test"]
LEADERBOARD_COLUMNS = ["test", "method", "metric", "value", "low", "high", "std", "seed_count", "p_value", "baseline"]


def load_results(runs_directory: str | os.PathLike | None = None, experiment: str | None = None) -> pd.DataFrame:
    """Load each subject's metrics from the runs that the report ranks.

    Parameters
    ----------
    runs_directory : str or path-like, default=None
        A runs, sweep or run directory. None uses ``FHGBENCH_RUNS``. Of repeated runs, only the latest is loaded.
    experiment : str, default=None
        Load only the runs of this experiment.

    Returns
    -------
    results : DataFrame
        A row per run, subject and metric, with the columns ``run``, ``corpus``, ``method``, ``seed``, ``subject``,
        ``metric``, ``value`` (a fraction) and ``test``. Only rows with equal ``test`` are comparable.

    Examples
    --------
    >>> import json, pathlib, tempfile
    >>> from fhgbench import load_results
    >>> record = {
    ...     "format": 2, "task": "track", "description": "mine", "choices": {"dataset": "synthetic"}, "started": 0,
    ...     "config": {"seed": 0}, "metrics": {"aucdc": 0.6}, "subjects": {"aucdc": {"s01": 0.5, "s02": 0.7}},
    ... }
    >>> with tempfile.TemporaryDirectory() as directory:  # in practice, load_results("runs")
    ...     _ = pathlib.Path(directory, "result.json").write_text(json.dumps(record))
    ...     results = load_results(directory)
    >>> results[["method", "subject", "metric", "value"]]
      method subject metric  value
    0   mine     s01  aucdc    0.5
    1   mine     s02  aucdc    0.7
    """
    rows = []
    for leaderboard in build_leaderboards(select_runs(runs_directory, experiment)):
        title = leaderboard.display_title
        for method in leaderboard.ranked_methods:
            for run in method.runs:
                fields = run.key, leaderboard.corpus_name, method.name, run.settings["seed"]
                for metric, values in run.get_subject_metrics().items():
                    rows += [(*fields, subject, metric, value, title) for subject, value in values.items()]
    return pd.DataFrame(rows, columns=RESULT_COLUMNS)


def compare_methods(
    runs_directory: str | os.PathLike | None = None, baseline: str | None = None, experiment: str | None = None
) -> pd.DataFrame:
    """Rank the methods of each test and compare them with a baseline, as ``task=report`` does in leaderboard.csv.

    Parameters
    ----------
    runs_directory : str or path-like, default=None
        A runs, sweep or run directory. None uses ``FHGBENCH_RUNS``.
    baseline : str, default=None
        Words of a method's name, such as ``"minirocket"``. None selects each test's best method.
    experiment : str, default=None
        Compare only the runs of this experiment.

    Returns
    -------
    comparison : DataFrame
        A row per ``test`` and ``method``: the ranked ``metric``, its mean ``value`` over seeds, the 95% interval
        ``low`` to ``high``, ``std`` over seeds, ``seed_count``, and the Holm-adjusted ``p_value`` against ``baseline``.

    Examples
    --------
    >>> import json, pathlib, tempfile
    >>> from fhgbench import compare_methods
    >>> with tempfile.TemporaryDirectory() as directory:  # in practice, compare_methods("runs")
    ...     for name, value in [("mine", 0.7), ("frozen", 0.5)]:
    ...         record = {
    ...             "format": 2, "task": "track", "description": name, "choices": {"dataset": "synthetic"},
    ...             "started": 0, "config": {"seed": 0, "tracker": name}, "metrics": {"aucdc": value},
    ...             "subjects": {"aucdc": dict.fromkeys("abcdef", value)},
    ...         }
    ...         pathlib.Path(directory, name).mkdir()
    ...         _ = pathlib.Path(directory, name, "result.json").write_text(json.dumps(record))
    ...     comparison = compare_methods(directory, baseline="frozen")
    >>> comparison[["method", "value", "p_value"]]
       method  value  p_value
    0    mine    0.7  0.03125
    1  frozen    0.5      NaN
    """
    return tabulate_leaderboards(build_leaderboards(select_runs(runs_directory, experiment), baseline))


def tabulate_leaderboards(leaderboards: Sequence[Leaderboard]) -> pd.DataFrame:
    """Return the content of leaderboard.csv."""
    rows = []
    for leaderboard in leaderboards:
        title, metric = leaderboard.display_title, leaderboard.primary_metric
        baseline_name = leaderboard.baseline_method.name if leaderboard.runs else ""
        for method, p_value in zip(leaderboard.ranked_methods, leaderboard.p_values, strict=True):
            interval = method.confidence_interval or (np.nan, np.nan)
            seeds = np.nan if method.seed_std is None else method.seed_std, len(method.runs)
            rows.append((title, method.name, metric, method.mean_value, *interval, *seeds, p_value, baseline_name))
    return pd.DataFrame(rows, columns=LEADERBOARD_COLUMNS)


def select_runs(
    runs_directory: str | os.PathLike | None, experiment: str | None, excluded_tasks: Sequence[str] = ()
) -> list[Run]:
    """Return each config's latest result on each version of the data, and its latest attempt if that has no result."""
    if runs_directory is not None:
        check_type("runs_directory", runs_directory, str | os.PathLike, "a path")
    directory = Path(runs_directory or get_runs_directory()).expanduser()
    stored_runs = filter_readable(find_runs(directory, include_unfinished=True))
    runs = [run for run in stored_runs if run.record["task"] not in excluded_tasks]
    if not runs:
        raise InputError(f"{directory} has no runs to compare. Try make demo.")
    if experiment is not None:
        experiments = [str(run.record["config"].get("experiment")) for run in runs]
        if str(experiment) not in experiments:
            raise make_unknown_choice_error("experiment", str(experiment), sorted(set(experiments)))
        runs = [run for run, name in zip(runs, experiments, strict=True) if name == str(experiment)]
    latest_results, latest_attempts = {}, {}
    for run in sorted(runs, key=lambda run: run.record["started"]):
        settings = {key: value for key, value in run.record["config"].items() if key not in INCIDENTAL_KEYS}
        identity = json.dumps([settings or run.key, bool(run.record.get("selected_on_test_folds"))], sort_keys=True)
        latest_attempts[identity] = run
        if run.is_finished:
            latest_results[identity, run.record.get("folds")] = run
    return [*latest_results.values(), *(run for run in latest_attempts.values() if not run.is_finished)]
