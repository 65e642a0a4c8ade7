"""Leaderboards. Only runs with the same data, labels and protocol are ranked together."""

import json
import logging
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from fhgbench.errors import make_unknown_choice_error
from fhgbench.evaluation.statistics import adjust_p_values, compute_p_value, compute_swapped_differences
from fhgbench.records.run_directory import Run, flatten_config
from fhgbench.reports.methods import TEST_KEYS, MethodResult, find_varying_keys, group_seeds, match_baseline

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Leaderboard:
    """Rank the methods of one test.

    Attributes
    ----------
    runs : list of Run
        The finished runs.
    failed_runs : list of Run
        Failed or interrupted runs that were configured for the same test.
    baseline_name : str or None
        The name of the method that the others are tested against. None selects the best.
    qualifier : str
        What distinguishes the test from others with the same corpus, protocol and conditions.
    """

    runs: list[Run]
    failed_runs: list[Run] = field(default_factory=list)
    baseline_name: str | None = None
    qualifier: str = ""

    @cached_property
    def ranked_methods(self) -> list[MethodResult]:
        """The rows, in descending order of the primary metric."""
        return group_seeds(self.runs)

    @property
    def first_run(self) -> Run:
        """A run that represents the test; a failed one only if none finished."""
        return (self.runs or self.failed_runs)[0]

    @property
    def primary_metric(self) -> str:
        """The name of the ranking metric; empty if no run finished."""
        return self.first_run.primary_metric or ""

    @property
    def corpus_name(self) -> str:
        """The corpus, or both corpora of a transfer."""
        return self.first_run.record.get("corpus") or self.first_run.record["choices"]["dataset"]

    @property
    def train_subject_count(self) -> int | None:
        """The value of ``protocol.train_subjects``."""
        return self.first_run.settings.get("protocol.train_subjects")

    @property
    def display_title(self) -> str:
        """The corpus, protocol and experimental conditions, which identify the test."""
        count = self.train_subject_count
        return self.format_title(f"trained on {count} of the subjects" if count else "")

    def format_title(self, training_label: str) -> str:
        """Format the title with a description of the training set."""
        record = self.first_run.record
        event_label = "events" if self.primary_metric == "event_f1" else None
        point_label = {"track": "all 17 points", "detect": "six corners"}.get(record["task"])
        protocol = None if is_transfer(self.first_run) else record["choices"].get("protocol", point_label)
        conditions = describe_conditions(self.first_run)
        return ", ".join(
            filter(None, [self.corpus_name, event_label, protocol, conditions, training_label, self.qualifier])
        )

    @property
    def baseline_method(self) -> MethodResult:
        """The method that the others are tested against."""
        return next(
            (method for method in self.ranked_methods if method.name == self.baseline_name), self.ranked_methods[0]
        )

    @cached_property
    def p_values(self) -> list[float]:
        """Each method's Holm-adjusted p-value against the baseline; NaN for the baseline and without a test."""
        return compare_with_baseline(self.ranked_methods, self.baseline_method) if self.runs else []


def compute_differences(method: MethodResult, baseline: MethodResult) -> np.ndarray | None:
    """Return the permutation distribution of the difference; None without statistics of at least two subjects."""
    if method is baseline or not (method.seed_statistics and baseline.seed_statistics):
        return None
    differences = compute_swapped_differences(method.seed_statistics, baseline.seed_statistics)
    return differences if len(differences) > 1 else None


def compare_with_baseline(methods: Sequence[MethodResult], baseline: MethodResult) -> list[float]:
    """Test each method against `baseline`, and adjust the p-values as one family."""
    distributions = (compute_differences(method, baseline) for method in methods)
    return adjust_p_values([np.nan if values is None else compute_p_value(values) for values in distributions])


def is_ranked(run: Run) -> bool:
    """Return whether a finished or failed run belongs on a leaderboard."""
    is_evaluation = run.primary_metric is not None if run.is_finished else "dataset" in run.record["config"]
    return is_evaluation and run.record["task"] != "table"


def is_transfer(run: Run) -> bool:
    """Return whether a run trains on one corpus and tests on another."""
    return bool(run.record["choices"].get("test_dataset"))


def describe_conditions(run: Run) -> str:
    """Describe the information from the test set that a run used, for which it is ranked apart."""
    conditions = {
        "centred on each test subject's own clips": run.settings.get("centre_subjects"),
        "members chosen on the test folds": run.settings.get("subset") == "test_folds",
        "selected on the test folds": run.record.get("selected_on_test_folds"),
        "searching around the true positions": run.record.get("given_truth"),
    }
    return ", ".join(description for description, applies in conditions.items() if applies)


def get_data_key(run: Run) -> str:
    """Return a key that is equal for runs on the same data and labels, whatever their seed."""
    record = run.record
    if "data" in record:
        return record["data"]
    if "folds" not in record:  # without any digest, a run is ranked only within its sweep
        return json.dumps([run.sweep_name, _make_setup_key(run)])
    if record["task"] == "spot":  # format 1 has only the digest that includes the folds
        selection = [record["config"].get(key) for key in ("dataset", "labels", "background")]
        return json.dumps([selection, sorted(run.get_subject_metrics().get("event_f1", {}))], sort_keys=True)
    return record["folds"]


def build_leaderboards(runs: Iterable[Run], baseline: str | None = None) -> list[Leaderboard]:
    """Group runs into one leaderboard per test, primary metric and experimental condition.

    Parameters
    ----------
    runs : iterable of Run
        Finished and failed runs. Those for which `is_ranked` is false are ignored.
    baseline : str, optional
        Words of the name of the method that the others are tested against. By default, each test's best method.

    Returns
    -------
    leaderboards : list of Leaderboard
        In order of first occurrence, followed by those that have only failed runs.
    """
    ranked_runs = list(filter(is_ranked, runs))
    leaderboards = list(map(Leaderboard, _group_by_test([run for run in ranked_runs if run.is_finished])))
    if baseline is not None:
        _assign_baseline(str(baseline), leaderboards)
    if failed_runs := [run for run in ranked_runs if not run.is_finished]:
        _assign_failed_runs(failed_runs, leaderboards)
    _assign_qualifiers(leaderboards)
    return leaderboards


def _group_by_test(runs: Sequence[Run]) -> list[list[Run]]:
    """Join runs with equal folds, and runs whose folds differ only because of their seeds."""
    tests = DisjointSet()
    fold_keys: dict[Run, Hashable] = {}
    fold_versions: dict[Hashable, list[str | None]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: -run.record["started"]):
        config, folds = run.record["config"], run.record.get("folds")
        transfer = [config.get(key) for key in ("dataset", "label_map")] if is_transfer(run) else None
        conditions = [run.primary_metric, describe_conditions(run), run.settings.get("protocol.train_subjects")]
        scope = json.dumps([conditions, transfer], sort_keys=True)
        design = scope, get_data_key(run), json.dumps(config.get("protocol"), sort_keys=True)
        # One seed has several folds digests if a fold column or a protocol's code changed.
        versions = fold_versions[design, config["seed"]]
        if folds not in versions:
            versions.append(folds)
        design_key = design, versions.index(folds)
        fold_keys[run] = (scope, folds) if folds else design_key
        tests.add(design_key)
        tests.add(fold_keys[run])
        tests.merge(design_key, fold_keys[run])
    groups = defaultdict(list)
    for run in runs:
        groups[tests[fold_keys[run]]].append(run)
    return list(groups.values())


def _assign_baseline(baseline: str, leaderboards: Sequence[Leaderboard]) -> None:
    for leaderboard in leaderboards:
        leaderboard.baseline_name = match_baseline(baseline, [method.name for method in leaderboard.ranked_methods])
    if not any(leaderboard.baseline_name for leaderboard in leaderboards):
        names = {method.name for leaderboard in leaderboards for method in leaderboard.ranked_methods}
        raise make_unknown_choice_error("baseline", baseline, sorted(names))
    for leaderboard in leaderboards:
        if not leaderboard.baseline_name and len(leaderboard.ranked_methods) > 1:
            log.warning(
                "%s has no baseline=%s, so its best method is the baseline.", leaderboard.display_title, baseline
            )


def _assign_failed_runs(failed_runs: Sequence[Run], leaderboards: list[Leaderboard]) -> None:
    """Match failed runs, which have no data digest, by config; append a leaderboard if none matches."""
    by_setup = {_make_setup_key(run): leaderboard for leaderboard in leaderboards for run in leaderboard.runs}
    for run in failed_runs:
        setup_key = _make_setup_key(run)
        if setup_key not in by_setup:
            by_setup[setup_key] = Leaderboard([])
            leaderboards.append(by_setup[setup_key])
        by_setup[setup_key].failed_runs.append(run)


def _assign_qualifiers(leaderboards: Sequence[Leaderboard]) -> None:
    """Make titles unique, by the options that differ or else by the folds digest."""
    for namesakes in _find_namesakes(leaderboards):
        configs = [leaderboard.first_run.record["config"] for leaderboard in namesakes]
        settings = [dict(flatten_config({key: config.get(key) for key in TEST_KEYS})) for config in configs]
        varying_keys = find_varying_keys(settings)
        for leaderboard, values in zip(namesakes, settings, strict=True):
            leaderboard.qualifier = " ".join(f"{key}={values[key]}" for key in varying_keys if key in values)
    for namesakes in _find_namesakes(leaderboards):
        for leaderboard in namesakes:
            run = leaderboard.first_run
            label = f"folds {run.record['folds'][:8]}" if "folds" in run.record else run.key
            leaderboard.qualifier = f"{leaderboard.qualifier} {label}".strip()


def _find_namesakes(leaderboards: Sequence[Leaderboard]) -> list[list[Leaderboard]]:
    by_title = defaultdict(list)
    for leaderboard in leaderboards:
        by_title[leaderboard.display_title].append(leaderboard)
    return [namesakes for namesakes in by_title.values() if len(namesakes) > 1]


def _make_setup_key(run: Run) -> str:
    config, task = run.record["config"], run.record["task"]
    task_type = "recognize" if task == "fuse" else task
    return json.dumps([task_type, *map(config.get, TEST_KEYS), describe_conditions(run)], sort_keys=True)
