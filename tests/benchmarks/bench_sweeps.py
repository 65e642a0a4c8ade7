"""The overhead of the harness, measured on complete commands. Requires two idle cores and BUHMAP's tracks."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from fhgbench.corpora import buhmap_tracks
from tests.benchmarks.timing import PEERS, Comparison, time_call

SWEEP = "dataset=buhmap_tracks", "features=trajectory,geometric", "classifier=hmm,hcrf,nmf_mnn"
N_CACHED = 40
FIRST_FIT = """
from fhgbench.classifiers.conformance import make_toy_clips
from fhgbench.classifiers.minirocket import MiniRocketClassifier
X, y, _ = make_toy_clips(0)
MiniRocketClassifier().fit(X, y).predict(X)
"""


@dataclass
class CommandTime:
    """Wall-clock and CPU time in seconds."""

    wall: float
    cpu: float


def time_command(runs_directory, *arguments):
    return time_process(runs_directory, [sys.executable, "-m", "fhgbench", *arguments])


def time_process(runs_directory, command, **variables):
    environment = os.environ | {"FHGBENCH_RUNS": str(runs_directory)} | variables
    environment.pop("MLFLOW_TRACKING_URI", None)
    before = os.times()
    _, wall = time_call(lambda: subprocess.run(command, env=environment, check=True, capture_output=True))
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return CommandTime(wall, cpu)


def measure_help(runs_directory):
    fastest = min((time_command(runs_directory, "--help") for _ in range(5)), key=lambda timing: timing.wall)
    return Comparison("--help", fastest.wall, "the limit", 1, f"CPU {fastest.cpu:.2f} s")


def measure_single_commands(runs_directory):
    """Measure the median of five commands, after one that fills the cache and creates MLflow's database."""
    table_path = min(buhmap_tracks.load().clips, key=lambda clip: clip.id).recording.path
    for workload, limit, make_arguments in (
        ("a command of one cached job", 2.15, lambda _: ["dataset=synthetic"]),
        (
            "analyze, a short table",
            1.75,
            lambda index: ["task=analyze", f"input={table_path}", f"output={runs_directory / str(index)}"],
        ),
    ):
        timings = [time_command(runs_directory, *make_arguments(index)) for index in range(6)][1:]
        median = sorted(timings, key=lambda timing: timing.wall)[2]
        yield Comparison(workload, median.wall, "the limit", limit, f"CPU {median.cpu:.1f} s")


def measure_first_use(runs_directory):
    """Measure MiniRocket's first fit and the demo, each with an empty cache of compiled code."""
    timing = time_process(
        runs_directory, [sys.executable, "-c", FIRST_FIT], NUMBA_CACHE_DIR=str(runs_directory / "fit")
    )
    yield Comparison("minirocket: first use, imports included", timing.wall, "the limit", 10, f"CPU {timing.cpu:.1f} s")
    timing = time_process(
        runs_directory, ["make", "-C", PEERS.parent, "demo", "ARGS="], NUMBA_CACHE_DIR=str(runs_directory / "demo")
    )
    yield Comparison("make demo, after installation", timing.wall, "the limit", 30, f"CPU {timing.cpu:.0f} s")


def measure_cached_job(runs_directory, dataset):
    """Measure the marginal time of a cached job in a sweep on one core. Each job is a separate MLflow run."""

    def time_sweep(job_count):
        seeds = ",".join("0" * job_count)
        return time_command(runs_directory, f"dataset={dataset}", "classifier=dct_mnn", "n_jobs=1", f"seed={seeds}")

    time_sweep(1)  # fills the cache
    single, multiple = time_sweep(1), time_sweep(1 + N_CACHED)
    check = f"CPU {(multiple.cpu - single.cpu) / N_CACHED:.2f} s"
    seconds_per_job = (multiple.wall - single.wall) / N_CACHED
    return Comparison(f"each further cached job on {dataset}, with MLflow", seconds_per_job, "the limit", 0.3, check)


def measure_report(runs_directory, source_directory, n_runs, n_leaderboards):
    """Measure a report over copies of the runs in `source_directory`, each as a distinct method."""
    originals = [file.parent for file in source_directory.glob("*/*/result.json")]
    for index in range(n_runs):
        run_directory = runs_directory / f"sweep{index // 50}" / str(index)
        shutil.copytree(originals[index % len(originals)], run_directory)
        record = json.loads((run_directory / "result.json").read_text("utf-8"))
        record["data"] = record["folds"] = f"{index * n_leaderboards // n_runs:08d}"
        record["config"]["classifier"]["copy"] = index % (n_runs // n_leaderboards)
        record["description"] = f"method{record['config']['classifier']['copy']}"
        (run_directory / "result.json").write_text(json.dumps(record), "utf-8")
    timing = time_command(runs_directory, "task=report")
    check = f"CPU {timing.cpu:.1f} s; {(runs_directory / 'report.html').stat().st_size / 1e6:.1f} MB"
    workload = f"a report over {n_runs} runs in {n_leaderboards} leaderboards"
    return Comparison(workload, timing.wall, "the limit", 15, check)


def read_predictions(runs_directory):
    return [file.read_bytes() for file in sorted(runs_directory.glob("*/*/predictions.csv"))]


def measure_parallel_sweep(serial_directory, parallel_directory):
    """Compare one core with two. Both runs directories are empty, so the time includes creating MLflow's database."""
    serial = time_command(serial_directory, *SWEEP, "n_jobs=1")
    parallel = time_command(parallel_directory, *SWEEP, "n_jobs=2")
    is_identical = read_predictions(serial_directory) == read_predictions(parallel_directory)
    check = f"CPU {parallel.cpu:.0f} s against {serial.cpu:.0f} s; predictions identical: {is_identical}"
    return Comparison("a sweep of six jobs on two cores", parallel.wall, "one core", serial.wall, check)


def run_benchmark():
    buhmap_tracks.load()  # excludes the download from the timings
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        yield measure_help(directory)
        yield from measure_single_commands(directory / "single")
        yield from measure_first_use(directory / "first")
        for dataset in ("synthetic", "buhmap_tracks"):
            yield measure_cached_job(directory / "cached", dataset)
        yield measure_parallel_sweep(directory / "serial", directory / "parallel")
        for n_runs, n_leaderboards in ((100, 1), (1000, 1), (1000, 100)):
            runs_directory = directory / f"report-{n_runs}-{n_leaderboards}"
            yield measure_report(runs_directory, directory / "serial", n_runs, n_leaderboards)
