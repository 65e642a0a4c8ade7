"""Data that commit 498a47b stored opens unchanged. generate.sh describes the fixtures."""

import json
import re
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from hydra.utils import get_object

from fhgbench import analyze
from fhgbench.cli import ui
from fhgbench.config.composition import compose_config, resolve_config
from fhgbench.records.migrations import FORMAT, migrate_record
from fhgbench.records.run_directory import find_runs, flatten_config
from fhgbench.reports.leaderboard import build_leaderboards
from fhgbench.tasks.parts import build_ensemble
from tests.sweeps import get_logged_runs

ARCHIVE = Path(__file__).with_name("fixtures.tar.xz")
TASKS = ("recognize", "fuse", "landmarks", "train", "spot", "analyze", "table")
SLOW_TASKS = ("detect", "track")


def read_files(directory):
    files = (path for path in directory.rglob("*") if path.is_file() and "mlflow" not in path.parts)
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def stored_files(inline, tmp_path):
    """Extract the fixtures into the working directory, and check afterwards that no listed file has changed."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    contents = read_files(tmp_path)
    yield contents
    assert [path for path, content in contents.items() if path.read_bytes() != content] == []


def find_stored_runs(directory, task):
    return [run for run in find_runs(directory / "runs") if run.is_finished and run.record["task"] == task]


@pytest.mark.parametrize("task", [*TASKS, *(pytest.param(task, marks=pytest.mark.slow) for task in SLOW_TASKS)])
def test_run_repeats_with_equal_results(inline, stored_files, tmp_path, task, request, monkeypatch):
    if task == "detect":
        monkeypatch.setenv("FHGBENCH_DATASETS", str(request.getfixturevalue("face_mesh")))
    runs = find_stored_runs(tmp_path, task)
    assert runs
    for run in runs:
        assert json.loads(stored_files[run.directory / "result.json"])["format"] == 1
        stdout = inline("task=repeat", f"input={run.directory}").stdout
        assert "The predictions match" in stdout or task == "train"
        if task in ("recognize", "fuse", "track", "spot", "table"):
            assert "folds have changed" not in stdout


def test_report_lists_old_runs_and_a_new_run_replaces_its_old_duplicate(inline, stored_files, tmp_path):
    old_run, old_fusion = (find_stored_runs(tmp_path, task)[0] for task in ("recognize", "fuse"))
    inline(*old_run.record["overrides"])
    inline(*old_fusion.record["overrides"])
    leaderboards = build_leaderboards(find_runs(tmp_path / "runs"))
    (leaderboard,) = [leaderboard for leaderboard in leaderboards if old_run in leaderboard.runs]
    assert len(leaderboard.runs) == 6 and sum(old_run in method.runs for method in leaderboard.ranked_methods) == 0

    # The ensemble's members have changed, so both its versions are listed.
    assert (
        len([method for method in leaderboard.ranked_methods if re.fullmatch(r"modern .* config=[\w-]+", method.name)])
        == 2
    )
    assert f"{100 * old_fusion.metrics['accuracy']:.1f}" in inline("task=report").stdout
    page = (tmp_path / "runs" / "report.html").read_text("utf-8")
    for text in ("detector.n_anchor_points=3", "augmentation.log_amplitude_std=0.3", "fit_transform", "7.10"):
        assert text in page


def test_mlflow_store_opens_in_another_directory(stored_files):
    ui.prepare_store("")
    client, _ = get_logged_runs()
    logged_runs = client.search_runs([client.get_experiment_by_name("fhgbench").experiment_id])
    assert len(logged_runs) == sum(path.name in ("result.json", "failure.json") for path in stored_files)


@pytest.mark.slow
def test_every_stored_config_migrates_to_current_keys_and_targets(stored_files, tmp_path):
    configs = json.loads((tmp_path / "configs.json").read_text("utf-8"))
    assert len(configs) > 150
    targets = set()
    for overrides, config in configs.items():
        record = migrate_record({"format": 1, "config": config})
        assert record["format"] == FORMAT
        current = dict(
            flatten_config(
                resolve_config(
                    compose_config(overrides.replace("spotter=shipped", "spotter=practice").split()),
                    list(record["config"]),
                )
            )
        )
        migrated = dict(flatten_config(record["config"]))
        # The published values of a table are data, not parameters.
        removed_keys = [key for key in migrated if key not in current and not key.startswith("table.thesis.")]
        if "rocket" in record["config"].get("ensemble", {}).get("members", {}):  # modern has other members now
            build_ensemble(record["config"])
            removed_keys = [key for key in removed_keys if not key.startswith("ensemble.members.")]
        assert removed_keys == [], overrides
        targets |= {value for key, value in migrated.items() if key.endswith("_target_")}
    assert all(callable(get_object(target)) for target in targets)


@pytest.mark.parametrize("name", ["dct", "facemesh"])
def test_detector_model_gives_its_points(cli, inline, stored_files, tmp_path, face_mesh, monkeypatch, name):
    monkeypatch.setenv("FHGBENCH_DATASETS", str(face_mesh))
    (run,) = [run for run in find_stored_runs(tmp_path, "detect") if run.record["choices"]["detector"] == name]
    inline(
        *[line for line in run.record["overrides"] if not line.startswith(("train", "output"))],
        f"detector.path=models/{name}.npz",
    )
    result = cli.load_results()[-1]
    assert result["model"] == f"models/{name}.npz" and result["metrics"]["fits_made"] == 0
    assert (result["directory"] / "points.csv").read_bytes() == stored_files[run.directory / "points.csv"]


def test_gesture_model_gives_its_events(stored_files):
    expected = pd.read_csv("analysis/events.csv")
    events = analyze("tables", model="models/gestures.npz")
    assert len(expected) == 2
    pd.testing.assert_frame_equal(events[expected.columns], expected, check_dtype=False)


def test_analysis_directory_keeps_its_recordings_and_protects_edited_files(stored_files, tmp_path):
    expected = pd.read_csv("analysis/events.csv")
    edited_path = tmp_path / "analysis" / "events.csv"
    edited_path.write_bytes(stored_files.pop(edited_path) + b"shake.csv,0,mine,0,1,1\r\n")
    shutil.copy("tracks/shake.csv", "new.csv")
    analyze("new.csv", "analysis", model="models/gestures.npz")
    events = pd.read_csv("analysis/events.csv")
    previous_events = events[events["file"] != "new.csv"].reset_index(drop=True)
    pd.testing.assert_frame_equal(previous_events[expected.columns], expected)
    assert "mine" in Path("analysis/events.edited.csv").read_text("utf-8")
