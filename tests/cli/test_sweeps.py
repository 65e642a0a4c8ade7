import json
import shutil
import signal
import socket
import sys

import pandas as pd
import pytest

from fhgbench.runtime import files
from tests.samples import write_study
from tests.sweeps import FAULTY_CLASSIFIER_SOURCE, SMALL_DATASET, get_logged_runs, wait_until, write_faulty_classifier


@pytest.fixture
def faulty_arguments(tmp_path):
    yield write_faulty_classifier(tmp_path)
    sys.modules.pop("faulty", None)


def test_a_sweep_leaves_run_directories_mlflow_runs_and_a_comparison(cli, inline):
    stdout = cli("-m", "features=trajectory,geometric", "classifier=hmm,dct_mnn", *SMALL_DATASET, "n_jobs=2").stdout
    results, (client, logged) = cli.load_results(), get_logged_runs()
    assert len(results) == len(logged) == 4
    for result in results:
        assert {"format", "task", "config", "metrics", "seconds", "versions"} <= result.keys()
        assert "ensemble" not in result["config"]
        predictions = pd.read_csv(result["directory"] / "predictions.csv")
        accuracy = (predictions["label"] == predictions["predicted"]).mean()
        assert result["metrics"]["accuracy"] == pytest.approx(accuracy)
        assert [result["name"], f"{100 * accuracy:.1f}"] in [
            [" ".join(line.split()[:2]), *line.split()[2:3]] for line in stdout.splitlines()
        ]
        run = logged[result["name"]]
        assert run.info.status == "FINISHED" and run.data.tags["sweep"] == result["directory"].parent.name
        assert result["name"] == f"{run.data.params['features']} {run.data.params['classifier']}"
        assert run.data.metrics["accuracy"] == pytest.approx(accuracy) and "subject_accuracy/s02" in run.data.metrics
        artifacts = {file.path for file in client.list_artifacts(run.info.run_id)}
        assert {"predictions.csv", "confusion.png", "result.json"} <= artifacts
        (used,) = run.inputs.dataset_inputs
        assert (used.dataset.name, used.dataset.digest) == ("synthetic", result["data"][:8])

    inline("classifier=hmm", *SMALL_DATASET, "cache=false")
    parallel_result = next(result for result in results if result["name"] == "geometric hmm")
    assert (
        len({(run["directory"] / "predictions.csv").read_bytes() for run in (parallel_result, cli.load_results()[-1])})
        == 1
    )


def test_failed_jobs_are_all_reported_and_only_they_are_repeated(cli, inline, faulty_arguments, tmp_path):
    (tmp_path / "crash").touch()
    errors = inline(*faulty_arguments, "classifier.n_iter=2,1,3", status=1).stderr
    assert "injected failure 2" in errors and "injected failure 3" in errors and errors.count("run.log") == 2
    assert sorted(run.info.status for run in get_logged_runs()[1].values()) == ["FAILED", "FAILED", "FINISHED"]
    (tmp_path / "crash").unlink()
    inline(*faulty_arguments, "classifier.n_iter=2,1,3")
    assert [result["metrics"]["fits_made"] for result in cli.load_results()] == [3, 3, 0, 3]

    (tmp_path / "mine" / "faulty.py").write_text(FAULTY_CLASSIFIER_SOURCE + "\nEDITED = True\n")
    cli(*faulty_arguments, "n_jobs=1")
    assert cli.load_results()[-1]["metrics"]["fits_made"] == 3


@pytest.mark.parametrize("termination", ["kill", "interrupt"])
def test_a_killed_sweep_resumes_without_losing_a_fold(cli, inline, faulty_arguments, tmp_path, termination):
    if termination == "interrupt" and sys.platform == "win32":
        pytest.skip("Windows cannot send Ctrl-C to one process")
    (tmp_path / "hang").touch()
    process = cli.start_process(*faulty_arguments, "seed=0,1", "n_jobs=2")

    def count_blocked_jobs():
        files = cli.runs_directory.glob("*/*/.progress.json")
        return sum(file.read_text().endswith('fitting", 2, 3]') for file in files)

    try:
        wait_until(lambda: count_blocked_jobs() == 2 or process.poll() is not None)
    finally:
        process.kill() if termination == "kill" else process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=60)  # returns only once the workers, which hold the pipes, are gone too
    assert termination == "kill" or (
        process.returncode == 130 and "same command" in errors and "Traceback" not in errors
    )
    assert not cli.load_results() and len(list(cli.runs_directory.glob("*/*/unfinished.json"))) == 2

    (tmp_path / "hang").unlink()
    inline(*faulty_arguments, "seed=0,1")
    assert [(r["metrics"]["fits_cached"], r["metrics"]["fits_made"]) for r in cli.load_results()] == [(2, 1), (2, 1)]
    assert [run.info.status for run in get_logged_runs()[1].values()] == ["FINISHED"] * 2


@pytest.mark.parametrize("also_failure", [False, True])
def test_a_full_disk_fails_only_the_affected_job(cli, inline, monkeypatch, also_failure):
    def write_or_raise(path, text, **options):
        if path.parent.name.startswith("1-") and ("accuracy" in text or (also_failure and "No space" in text)):
            write(path, text[:20], **options)
            raise OSError(28, "No space left on device")
        write(path, text, **options)

    write, sweep = files.Path.write_text, ("classifier=dct_mnn", *SMALL_DATASET, "seed=0,1,2")
    with monkeypatch.context() as patch:
        patch.setattr(files.Path, "write_text", write_or_raise)
        assert ("disk full" if also_failure else "No space left") in inline(*sweep, status=1).stderr
    assert [result["name"] for result in cli.load_results()] == ["seed=0", "seed=2"]
    inline(*sweep)
    assert [result["metrics"]["fits_made"] for result in cli.load_results()] == [3, 3, 0, 0, 0]


def test_an_edited_table_is_another_dataset_and_is_fitted_again(cli, inline, tmp_path):
    manifest = write_study(tmp_path / "study", repetitions=1)
    sweep = "classifier=dct_mnn", "dataset=manifest", f"dataset.path={manifest}"
    inline(*sweep)
    inline(*sweep)
    table = manifest.parent / "tracks" / "s01_nod_1.csv"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:-9]))
    inline(*sweep)
    first, again, edited = cli.load_results()
    assert [result["metrics"]["fits_made"] for result in (first, again, edited)] == [3, 0, 3]
    assert first["data"] == again["data"] != edited["data"]
    assert len({(result["directory"] / "confusion.png").read_bytes() for result in (first, again)}) == 1


@pytest.mark.slow
def test_four_first_runs_started_together_use_one_experiment(cli):
    processes = [
        cli.start_process("classifier=dct_mnn", *SMALL_DATASET, "n_jobs=1", f"seed={seed}") for seed in range(4)
    ]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 4
    assert [run.info.status for run in get_logged_runs()[1].values()] == ["FINISHED"] * 4


def test_results_survive_a_server_outage_and_are_logged_later(inline, monkeypatch):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{closed_socket.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        assert "MLflow could not be written to" in inline("classifier=dct_mnn", *SMALL_DATASET).stderr
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert not inline("classifier=dct_mnn", *SMALL_DATASET, "seed=1").stderr
    logged = get_logged_runs()[1].values()
    assert sorted((run.data.params["seed"], run.info.status) for run in logged) == [
        ("0", "FINISHED"),
        ("1", "FINISHED"),
    ]


def test_special_characters_in_paths_and_labels_are_preserved(cli, inline, tmp_path, monkeypatch):
    directory = tmp_path / "Çalışma, v=2 (50%20) $x 'a'"
    manifest = write_study(directory, repetitions=1)
    labels = {",nod": ",=1+1", ",smile": ",<b>$a_b & c$[/b]", ",s01,": ",../a+b@c,"}
    for plain, special in labels.items():
        manifest.write_text(manifest.read_text("utf-8").replace(plain, special), "utf-8")
    monkeypatch.setenv("FHGBENCH_RUNS", str(tmp_path / "sonuç, a=1 50%20?"))
    stdout = inline("task=table", "table=t7_10", "dataset=manifest", f"dataset.path={manifest}")
    assert not stdout.stderr and r"\<b\>\$a_b \& c\$" in stdout.stdout
    (result,), (run,) = cli.load_results(), get_logged_runs()[1].values()
    assert result["config"]["dataset"]["path"] == run.data.params["dataset.path"] == str(manifest)
    assert "../a+b@c" in result["subjects"]["accuracy"]
    assert sum(key.startswith("subject_accuracy") for key in run.data.metrics) == 3
    assert "'=1+1" in (result["directory"] / "predictions.csv").read_text("utf-8")
    assert r"a\_b \& c" in (result["directory"] / "7.10.tex").read_text("utf-8")

    assert "The predictions match" in inline("task=repeat", f"input={result['directory']}").stdout
    inline("task=report", f"output={directory}")
    page = (directory / "report.html").read_text("utf-8")
    assert "&lt;b&gt;$a_b &amp; c$[/b]" in page and "<b>$" not in page


def test_subsets_are_chosen_per_fold_or_once_on_the_test_folds(cli, inline):
    dropped = [f"~ensemble.members.{name}" for name in ("C2", "C3", "C5", "C7", "C8")]
    stdout = inline(
        "task=fuse", "ensemble=thesis", *dropped, "subset=all,nested,test_folds", *SMALL_DATASET, "n_jobs=1"
    )
    all_members, nested, test_selected = cli.load_results()
    assert [result["metrics"]["fits_made"] for result in (all_members, nested, test_selected)] == [9, 9, 0]
    assert len({json.dumps(weights) for weights in test_selected["weights"].values()}) == 1
    assert test_selected["metrics"]["accuracy"] >= all_members["metrics"]["accuracy"] and "optimistic" in stdout.stderr
    assert "members chosen on the test folds" in stdout.stdout  # and so in a table of its own


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("classifier=hmm,hcfr", "Did you mean 'hcrf'? The choices are: dct_mnn"),
        ("clasifier=hmm", "Did you mean 'classifier'?"),
        ("classifier=hmm classifier.states=3", "Did you mean 'classifier.n_states'?"),
        ("classifier=hmm classifier.n_states=many", "n_states must be a whole number"),
        ("task=fuse classifier=hmm", "task=fuse does not use classifier"),
        ("dataset=lilir seed=0,1", "does not exist"),
        ("dataset=buhmap_tracks dataset.path=nowhere", "has no tracks"),
        ("n_jobs=1,2", "n_jobs takes one value"),
        ("experiment=", "must be a name"),
        ("seed=5000000000", "at most 4294967295"),
        ("seed=(", "Cannot parse"),
        ("seed=interval(0,1)", "is not a list of values"),
        ("classifier=hmm,dtw classifier.n_states=3", "of classifier=dtw"),
        ("classifier=hmm tune.states=[2,3]", "Did you mean 'n_states'?"),
        ("classifier=hmm tune.n_states=2", "in square brackets"),
        ("task=fuse tune.n_states=[2,3]", "task=fuse does not use tune"),
        ("cluster=local,dask", "takes one value"),
        ("task=repeat input=nowhere", "holds no finished run"),
        ("task=report", "has no runs"),
    ],
)
def test_invalid_arguments_print_one_error_and_write_nothing(cli, inline, arguments, message):
    (line,) = inline(*arguments.split(), status=1).stderr.splitlines()
    assert line.startswith("error: ") and message in line
    assert not list(cli.runs_directory.glob("2*"))


def test_a_config_that_hydra_would_ignore_is_refused(inline, faulty_arguments, tmp_path):
    shutil.copy(tmp_path / "mine/classifier/faulty.yaml", tmp_path / "mine/classifier/hmm.yaml")
    assert "Rename it" in inline(*faulty_arguments, status=1).stderr


def test_help_shows_examples_and_choices(cli):
    stdout = cli("--help").stdout
    assert "python -m fhgbench -m" in stdout and "classifier: dct_mnn" in stdout
    assert not any(cli.directory.iterdir())
