"""Study files, Hydra's sweepers and callbacks, and the repetition of sweeps."""

import sys
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from fhgbench.cli.command import Command
from fhgbench.cli.launch import plan_sweep
from fhgbench.config.composition import compose_job
from tests.sweeps import SMALL_DATASET, get_logged_runs, write_faulty_classifier

STUDY = """# @package _global_
dataset: {n_subjects: 3, repetitions: 1}
hydra:
  sweeper:
    params:
      classifier: dct_mnn,pooled_ridge
      seed: 0,1
  callbacks:
    log: {_target_: event_log.EventLog}
"""
CALLBACK_SOURCE = """
from hydra.experimental.callback import Callback

def append_line(text):
    with open("events.txt", "a") as file:
        print(text, file=file)

class EventLog(Callback):
    def on_multirun_start(self, config, **kwargs): append_line("start")
    def on_job_end(self, config, job_return, **kwargs): append_line("job")
    def on_multirun_end(self, config, **kwargs): append_line("end")
"""


def write_config(directory, name, text):
    (path := directory / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def plan_command(tmp_path, *arguments):
    return plan_sweep(Command.parse_arguments(arguments), tmp_path / "sweep")


def test_a_study_file_runs_its_sweep_with_callbacks_and_can_be_repeated(cli, inline, tmp_path):
    write_config(tmp_path, "study/paper.yaml", STUDY)
    write_config(tmp_path, "event_log.py", CALLBACK_SOURCE)
    inline("-m", "--config-dir", "mine", "+study=paper", "seed=3")
    results = cli.load_results()
    assert [(result["description"], result["config"]["seed"]) for result in results] == [
        ("geometric dct_mnn", 3),
        ("geometric pooled_ridge", 3),
    ]
    assert Path("events.txt").read_text().split() == ["start", "job", "job", "end"]
    assert inline("task=repeat", f"input={results[0]['directory'].parent}").stdout.count("The predictions match") == 2


def test_a_study_file_without_the_global_package_is_rejected(inline, tmp_path):
    write_config(tmp_path, "study/paper.yaml", STUDY.partition("\n")[2])
    assert "@package _global_" in inline("--config-dir", "mine", "+study=paper", status=1).stderr


def test_the_leaderboard_study_composes():
    command = Command.parse_arguments(["+study=leaderboard", "dataset=lse_gfe", "seed=1"])
    jobs = list(map(compose_job, command.list_jobs(command.list_search_spaces())))
    assert {job.config["experiment"] for job in jobs} == {"leaderboard"}
    assert {job.choices.get("ensemble") or job.choices["classifier"] for job in jobs} >= {
        "modern",
        "minirocket",
        "hcrf",
    }


def test_the_command_line_overrides_a_group_that_a_study_appends():
    command = Command.parse_arguments(["+study=leaderboard", "+method=dtw,hcrf", "dataset=lse_gfe", "seed=1"])
    jobs = command.list_jobs(command.list_search_spaces())
    assert [line for job in jobs for line in job if line.startswith("+method")] == ["+method=dtw", "+method=hcrf"]


def test_n_jobs_in_a_config_file_is_obeyed(tmp_path):
    write_config(tmp_path, "machine/small.yaml", "# @package _global_\nn_jobs: 6")
    plan = plan_command(tmp_path, "--config-dir", str(tmp_path / "mine"), "+machine=small", "seed=0,1")
    assert (plan.config.hydra.launcher.n_jobs, plan.job.n_jobs) == (2, 3)


def test_slurm_arrays_have_at_most_1000_jobs(tmp_path, monkeypatch):
    pytest.importorskip("submitit")
    monkeypatch.setattr("shutil.which", lambda name: name)
    sweeper, batches = plan_command(tmp_path, "cluster=slurm", "seed=range(2500)").sweeper, []
    monkeypatch.setattr(sweeper, "launch_batch", lambda jobs, start: batches.append((start, len(jobs))))
    sweeper.sweep([])
    assert batches == [(0, 1000), (1000, 1000), (2000, 500)]


@pytest.mark.parametrize(
    ("argument", "expected_experiment", "expected_rule"),
    [
        ("+experiment=paper", "fhgbench", "nn"),
        ("experiment=paper", "fhgbench", "nn"),
        ("experiment=other", "other", "mnn"),
    ],
)
def test_a_config_group_may_be_named_experiment(cli, inline, tmp_path, argument, expected_experiment, expected_rule):
    write_config(tmp_path, "experiment/paper.yaml", "# @package _global_\nclassifier: {rule: nn}")
    inline("--config-dir", "mine", argument, "classifier=dct_mnn", *SMALL_DATASET)
    config = cli.load_results()[0]["config"]
    assert (config["experiment"], config["classifier"]["rule"]) == (expected_experiment, expected_rule)


def test_optuna_runs_are_marked_as_selected_on_the_test_folds(cli, inline):
    space = "classifier.alpha=tag(log,interval(0.01,10.0))", "features=geometric,trajectory"
    inline("hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "classifier=pooled_ridge", *space, *SMALL_DATASET)
    results = cli.load_results()
    alphas = {result["config"]["classifier"]["alpha"] for result in results}
    assert len(alphas) == 3 and all(0.01 <= alpha <= 10 for alpha in alphas)
    assert all(result["selected_on_test_folds"] for result in results)


def test_a_run_keeps_the_users_source_and_the_versions_of_its_libraries(cli, inline, tmp_path):
    arguments = write_faulty_classifier(tmp_path)
    source_path = tmp_path / "mine" / "faulty.py"
    source_path.write_text(source_path.read_text() + "\nimport omegaconf\n")
    inline(*arguments)
    (result,) = cli.load_results()
    assert (result["directory"] / "source" / "faulty.py").read_text() == source_path.read_text()
    assert result["versions"]["omegaconf"] == sys.modules[OmegaConf.__module__.partition(".")[0]].__version__
    source_path.unlink()
    del sys.modules["faulty"]
    assert "The predictions match" in inline("task=repeat", f"input={result['directory']}").stdout
    del sys.modules["faulty"]


def test_a_failure_is_reported_before_later_jobs_end(inline, tmp_path, monkeypatch):
    monkeypatch.setattr("fhgbench.cli.progress_bars.REFRESH_SECONDS", 0.01)
    lines = inline("classifier=hmm", "classifier.n_states=0,2", *SMALL_DATASET, status=1).stderr.splitlines()
    assert "n_states must be" in lines[0] and lines[1].startswith("[2/2]")


def test_deleted_mlflow_runs_stay_deleted_and_default_stays_in_the_runs_directory(cli, inline, monkeypatch):
    from fhgbench.records import store

    inline("classifier=dct_mnn", *SMALL_DATASET)
    client, logged = get_logged_runs()
    client.delete_experiment(next(iter(logged.values())).info.experiment_id)
    store.connect_experiment.cache_clear()
    inline("classifier=dct_mnn", *SMALL_DATASET, "seed=1")
    assert [run.data.params["seed"] for run in get_logged_runs()[1].values()] == ["1"]

    inline("classifier=dct_mnn", *SMALL_DATASET, "experiment=Default")
    (run,) = client.search_runs([client.get_experiment_by_name("Default").experiment_id])
    assert run.info.artifact_uri.startswith(cli.runs_directory.as_uri())

    def reject_batch(*arguments):
        raise RuntimeError("quota exceeded")

    monkeypatch.setattr(type(client), "log_batch", reject_batch)
    assert "quota exceeded" in inline("classifier=dct_mnn", *SMALL_DATASET).stderr
