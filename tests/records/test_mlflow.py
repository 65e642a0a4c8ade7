import json
import shutil
import socket

import pytest

from fhgbench.cli import ui
from fhgbench.errors import InputError
from fhgbench.records import mlflow_logging, store
from tests.sweeps import SMALL_DATASET, get_logged_runs

FAST_OVERRIDES = "classifier=dct_mnn", *SMALL_DATASET


def get_statuses():
    client, experiment_id = store.connect_experiment(store.get_tracking_uri(), "fhgbench")
    return sorted(run.info.status for run in client.search_runs([experiment_id]))


def test_a_run_that_is_stopped_while_it_is_logged_does_not_stay_running(inline, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(get_logged_runs()[0], "log_artifacts", raise_interrupt)
        inline(*FAST_OVERRIDES, status=130)
    assert get_statuses() == ["RUNNING"]
    inline(*FAST_OVERRIDES)
    assert get_statuses() == ["FINISHED", "FINISHED"]


def test_a_moved_runs_directory_opens_and_a_lost_store_is_rebuilt(cli, inline, empty_store, tmp_path, monkeypatch):
    inline(*FAST_OVERRIDES, "seed=0,1")
    before = {name: run.data.metrics for name, run in get_logged_runs()[1].items()}
    client, logged = get_logged_runs()
    client.set_tag(logged["seed=1"].info.run_id, "mlflow.note.content", "the user's note")
    monkeypatch.setenv("FHGBENCH_RUNS", str(shutil.move(cli.runs_directory, tmp_path / "moved é 50%")))

    def check_store():
        ui.prepare_store("http://127.0.0.1")
        client, logged = get_logged_runs()
        assert get_statuses() == ["FINISHED"] * 2 and {name: run.data.metrics for name, run in logged.items()} == before
        for run in logged.values():
            assert "confusion.png" in [file.path for file in client.list_artifacts(run.info.run_id)]

    check_store()
    assert get_logged_runs()[1]["seed=1"].data.tags["mlflow.note.content"] == "the user's note"
    shutil.copytree(cli.runs_directory, tmp_path / "bare", ignore=shutil.ignore_patterns("mlflow", "cache"))
    monkeypatch.setenv("FHGBENCH_RUNS", str(tmp_path / "bare"))
    check_store()
    assert not (tmp_path / "runs").exists()


def test_the_link_opens_the_latest_sweep_with_what_it_varies(cli, inline):
    inline(*FAST_OVERRIDES)
    inline(*FAST_OVERRIDES, "classifier.rule=nn,mnn")
    link = ui.prepare_store("http://127.0.0.1:5000")
    client, experiment_id = store.connect_experiment(store.get_tracking_uri(), "fhgbench")
    assert link.startswith(f"http://127.0.0.1:5000/#/experiments/{experiment_id}/runs?workflowType=machine_learning")
    view = json.loads(client.get_experiment(experiment_id).tags[f"mlflow.sharedViewState.{link.split('=')[-1]}"])
    visible_runs = client.search_runs([experiment_id], view["searchFilter"])
    assert sorted(run.info.run_name for run in visible_runs) == ["classifier.rule=mnn", "classifier.rule=nn"]
    assert {"metrics.`accuracy`", "params.`classifier.rule`", "params.`features`"} <= set(view["selectedColumns"])

    client.delete_run(visible_runs[0].info.run_id)  # what the user deletes in MLflow does not come back
    ui.prepare_store("")
    assert len(get_statuses()) == 2 and mlflow_logging.log_pending_runs() is None


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(InputError, match="is in use"):
        ui.serve_ui(listener.getsockname()[1])
