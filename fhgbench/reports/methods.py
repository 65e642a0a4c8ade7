"""The rows of a leaderboard: a method's runs that differ only in ``seed``."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from statistics import fmean, stdev
from typing import Any

from fhgbench.errors import InputError
from fhgbench.evaluation.statistics import compute_interval
from fhgbench.evaluation.subject_statistics import SubjectStatistics
from fhgbench.records.run_directory import INCIDENTAL_KEYS, Run
from fhgbench.reports.prediction_counts import PredictionCounts, read_prediction_counts
from fhgbench.reports.run_statistics import load_statistics
from fhgbench.runtime.fingerprint import compute_digest
from fhgbench.runtime.override_keys import get_root_key

MAX_NAMED_DIFFERENCES = 6
TEST_KEYS = ("dataset", "protocol", "test_dataset", "label_map")
NON_METHOD_KEYS = (*INCIDENTAL_KEYS, *TEST_KEYS, "task", "seed", "output")


@dataclass(eq=False)
class MethodResult:
    """One method on one test.

    Attributes
    ----------
    name : str
        The choices and options, unique within the leaderboard.
    runs : list of Run
        The latest run of each seed, in order of seed.
    settings : dict
        The config values that define the method, by dotted key.
    """

    name: str
    runs: list[Run]
    settings: dict[str, Any]

    @cached_property
    def mean_value(self) -> float:
        """The primary metric's mean over the seeds."""
        return fmean(run.metrics[run.primary_metric or ""] for run in self.runs)

    @property
    def seed_std(self) -> float | None:
        """The primary metric's sample standard deviation over the seeds; None for one seed."""
        return stdev(run.metrics[run.primary_metric or ""] for run in self.runs) if len(self.runs) > 1 else None

    @cached_property
    def seed_predictions(self) -> list[PredictionCounts | None]:
        """Each seed's predictions; None for a run without them."""
        return list(map(read_prediction_counts, self.runs))

    @cached_property
    def seed_statistics(self) -> list[SubjectStatistics]:
        """Each seed's statistics of the primary metric; empty unless every seed has them."""
        seeds = list(filter(None, map(load_statistics, self.runs, self.seed_predictions)))
        return seeds if len(seeds) == len(self.runs) else []

    @cached_property
    def confidence_interval(self) -> tuple[float, float] | None:
        """The 95% interval of `mean_value` over subjects."""
        return compute_interval(self.seed_statistics) if self.seed_statistics else None

    def compute_mean(self, metric: str) -> float | None:
        """Average a recorded metric over the seeds that have it."""
        values = [run.metrics[metric] for run in self.runs if metric in run.metrics]
        return fmean(values) if values else None

    def compute_subject_means(self, metric: str) -> dict[str, float]:
        """Average each subject's value of a metric over the seeds."""
        values = defaultdict(list)
        for run in self.runs:
            for subject, value in run.get_subject_metrics().get(metric, {}).items():
                values[subject].append(value)
        return {subject: fmean(seed_values) for subject, seed_values in values.items()}


def remove_overrides(text: str, run: Run, root_keys: Sequence[str]) -> str:
    """Remove the ``key=value`` words of `root_keys` from a run's name or description."""
    text = f" {text} "
    for override in run.record.get("overrides", []):
        if get_root_key(override) in root_keys:
            key, _, value = override.lstrip("+").partition("=")
            unquoted_value = value.strip("'")
            text = text.replace(f" {key}={unquoted_value} ", " ")
    return text.strip()


def get_method_name(run: Run) -> str:
    """Return a run's description without the seed and without the options that define the test."""
    return remove_overrides(run.record["description"], run, NON_METHOD_KEYS) or run.record["task"]


def group_seeds(runs: Sequence[Run]) -> list[MethodResult]:
    """Group the runs of one test by method, in descending order of the primary metric."""
    runs_by_name = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.record["started"]):
        runs_by_name[get_method_name(run)].append(run)
    methods: dict[str, MethodResult] = {}
    for name, namesakes in sorted(runs_by_name.items(), key=lambda item: len(item[0])):
        for run, settings in zip(namesakes, _get_method_settings(namesakes), strict=True):
            identity = json.dumps(settings, sort_keys=True)
            methods.setdefault(identity, MethodResult(name, [], settings)).runs.append(run)
    methods_by_name = defaultdict(list)
    for method in methods.values():
        latest_runs = {run.settings["seed"]: run for run in sorted(method.runs, key=lambda run: run.record["started"])}
        method.runs = [latest_runs[seed] for seed in sorted(latest_runs)]
        methods_by_name[method.name].append(method)
    for namesake_methods in methods_by_name.values():
        varying_keys = find_varying_keys([method.settings for method in namesake_methods])
        for method in namesake_methods:  # the config files were edited between the runs
            method.name += _format_differences(method, varying_keys)
    return sorted(methods.values(), key=lambda method: (-method.mean_value, method.name))


def _format_differences(method: MethodResult, varying_keys: Sequence[str]) -> str:
    """Distinguish a method from its namesakes by the values that differ, or if they are many by a date and a digest."""
    if len(varying_keys) <= MAX_NAMED_DIFFERENCES:
        return "".join(f" {key}={method.settings[key]}" for key in varying_keys if key in method.settings)
    first_date = date.fromtimestamp(min(run.record["started"] for run in method.runs))
    return f" config={first_date}-{compute_digest(json.dumps(method.settings, sort_keys=True))[:6]}"


def find_varying_keys(settings: Sequence[dict[str, Any]]) -> list[str]:
    """Return the keys that do not have the same value in all of `settings`, sorted."""
    if len(settings) < 2:
        return []
    return sorted(key for key in set().union(*settings) if len({repr(values.get(key)) for values in settings}) > 1)


def _get_method_settings(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Return each run's method settings, without those that follow the seed, as ``random_state: ${seed}`` does."""
    settings = [
        {key: value for key, value in run.settings.items() if key.partition(".")[0] not in NON_METHOD_KEYS}
        for run in runs
    ]
    seed_keys = {
        key for key in find_varying_keys(settings) if all(run.settings.get(key) == run.settings["seed"] for run in runs)
    }
    return [
        {key: value for key, value in values.items() if value is not None and key not in seed_keys}
        for values in settings
    ]


def match_baseline(baseline: str, names: Sequence[str]) -> str | None:
    """Return the name that contains all words of `baseline` and the fewest others; None if no name contains them."""
    matches = [name for name in names if set(baseline.split()) <= set(name.split())]
    matches = [name for name in matches if len(name.split()) == min(len(other.split()) for other in matches)]
    if len(matches) > 1:
        raise InputError(
            f"baseline={baseline} matches {len(matches)} methods: {', '.join(sorted(matches)[:10])}. "
            f"Give one in full, as in \"baseline='{min(matches)}'\"."
        )
    return matches[0] if matches else None
