"""The time of analysis, agreement and prediction on synthetic inputs, and on inputs of ten times the size."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from fhgbench import analyze, load_ensemble, load_recogniser, measure_frames, save_recogniser
from fhgbench.corpora import synthetic
from fhgbench.formats.point_table import write_track
from fhgbench.formats.sheet import to_csv
from tests.benchmarks.bench_sweeps import time_command
from tests.benchmarks.timing import Comparison, time_call
from tests.inference.tables import write_gesture_table
from tests.samples import remove_videos


def write_events(path, count, seed):
    starts = 3 * np.arange(count) + np.random.default_rng(seed).random(count)
    rows = [["talk.mp4", 0, "nod", start, start + 1, 1] for start in starts]
    path.write_text(to_csv([["file", "face", "label", "start", "end", "score"], *rows]), "utf-8", newline="")
    return path


def make_workloads(directory, scale, model_path):
    """Write the inputs of a `scale`, and return the function of each workload by its name at a scale of 10."""
    table_path = write_gesture_table(directory / "talk.csv", *["nod", "shake", "smile"] * 15 * scale)
    first_path, second_path = (write_events(directory / f"{seed}.csv", 1000 * scale, seed) for seed in (0, 1))
    (clip_directory := directory / "clips").mkdir()
    for clip in synthetic.load(scale, 10).clips:
        write_track(clip_directory / f"{clip.id}.csv", clip.track())
    run_command = partial(time_command, directory.parent / "runs", "n_jobs=1")
    return {
        "measure_frames, a 30-minute table": lambda: measure_frames(table_path),
        "analyze, that table": lambda: analyze(table_path, directory / "api"),
        "task=analyze, that table": lambda: run_command(
            "task=analyze", f"input={table_path}", f"output={directory}/cli"
        ),
        "task=agreement, 10,000 events": lambda: run_command(
            "task=agreement", f"input={first_path}", f"reference={second_path}", f"output={directory}/agreement"
        ),
        "predict_files, 700 tables": lambda: load_recogniser(model_path).predict_files(clip_directory),
        "task=predict, 700 tables": lambda: run_command(
            "task=predict", f"model={model_path}", f"input={clip_directory}", f"output={directory}/labels.csv"
        ),
    }


def run_benchmark():
    with tempfile.TemporaryDirectory() as name:
        model_path = Path(name, "model.skops")
        save_recogniser(load_ensemble("modern").fit(remove_videos(synthetic.load(seed=1))), model_path)
        timings = []
        for index, scale in enumerate((1, 1, 10)):  # the first pass imports libraries and creates MLflow's database
            (directory := Path(name, str(index))).mkdir()
            workloads = make_workloads(directory, scale, model_path)
            timings.append({workload: time_call(function)[1] for workload, function in workloads.items()})
    _, small_timings, large_timings = timings
    for workload, seconds in large_timings.items():
        small_seconds = small_timings[workload]
        check = f"{seconds / small_seconds:.1f} times the time"
        yield Comparison(workload, seconds, "10 × a tenth of it", 10 * small_seconds, check)
