"""One sweep under each launcher. The servers are started here, on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from fhgbench.errors import InputError
from fhgbench.runtime.workspace import Workspace
from tests.sweeps import FAULTY_CLASSIFIER_SOURCE, find_free_port, get_logged_runs, wait_until, write_faulty_classifier

distributed = pytest.importorskip("distributed", reason="the extra dask is not installed")
pytest.importorskip("submitit", reason="the extra slurm is not installed")

pytestmark = pytest.mark.cluster
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="submitit does not run on Windows")

# Mocks of SLURM's commands, for one job. They keep a copy of its script.
SLURM = {
    "sbatch": """cp "$1" submitted.sh
        export SLURM_JOB_ID=7 SLURM_NTASKS=1 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NODEID=0
        (sh submitted.sh; touch over) >job.log 2>&1 &
        echo Submitted batch job 7""",
    "srun": 'shift 5; exec "$@"',
    "sacct": "echo 'JobID|State'; test -e over && echo '7|COMPLETED' || echo '7|RUNNING'",
}


@pytest.fixture(scope="module")
def scheduler_address():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    with distributed.LocalCluster(
        n_workers=2, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
    ) as cluster:
        yield cluster.scheduler_address


@contextmanager
def run_mlflow_server(directory, monkeypatch):
    port = find_free_port()
    options = f"--backend-store-uri=sqlite:///{directory / 'mlflow.db'}", "--host=127.0.0.1", f"--port={port}"
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
    command = [sys.executable, "-m", "mlflow", "server", *options, "--workers=1"]
    server = psutil.Popen(command, cwd=directory, env=os.environ | quiet, stderr=subprocess.DEVNULL)

    def is_listening():
        assert server.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(is_listening)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        yield
    finally:
        processes = [*server.children(recursive=True), server]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def read_last_predictions(cli, count):
    results = sorted(cli.load_results()[-count:], key=lambda result: result["name"])
    return [(result["directory"] / "predictions.csv").read_bytes() for result in results]


@pytest.fixture
def reference_sweep(cli, inline, tmp_path):
    """Yield a sweep's arguments and its predictions under joblib, with an empty cache."""
    arguments = *write_faulty_classifier(tmp_path), "seed=0,1"
    inline(*arguments, "cache=false")
    yield arguments, read_last_predictions(cli, 2)
    del sys.modules["faulty"]


def test_dask_survives_losing_a_worker_and_the_mlflow_server(
    cli, inline, reference_sweep, scheduler_address, empty_store, monkeypatch
):
    (arguments, expected), on_dask = reference_sweep, ("cluster=dask", f"cluster.address={scheduler_address}")
    (cli.directory / "die").touch()
    with run_mlflow_server(shutil.copytree(empty_store, cli.directory / "server"), monkeypatch):
        inline(*arguments, *on_dask, "experiment=served")
        client, _ = get_logged_runs()
        served = client.search_runs([client.get_experiment_by_name("served").experiment_id])
        assert [run.info.status for run in served] == ["FINISHED"] * 2
        assert "predictions.csv" in [file.path for file in client.list_artifacts(served[0].info.run_id)]
    assert not (cli.directory / "die").exists() and read_last_predictions(cli, 2) == expected

    assert "MLflow could not be written to" in inline(*arguments, *on_dask, "experiment=served").stderr
    assert read_last_predictions(cli, 2) == expected and cli.load_results()[-1]["metrics"]["fits_made"] == 0

    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    inline(*arguments, "seed=2,3,4", *on_dask)  # each worker has now met the user's module
    (cli.directory / "mine" / "faulty.py").write_text(FAULTY_CLASSIFIER_SOURCE + "\nEDITED = True\n")
    assert "another version of faulty" in cli(*arguments, "seed=5", *on_dask, "n_jobs=1", status=1).stderr


def test_a_task_that_kills_every_worker_fails_and_does_not_hang():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    limits = {"allowed_failures": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, scheduler_kwargs=limits, **options) as cluster:
        workspace = Workspace(scheduler=cluster.scheduler_address)
        assert os.getpid() not in workspace.map_calls(os.getpid, [()], "")
        with pytest.raises(RuntimeError, match="killed several Dask workers"):
            workspace.map_calls(os._exit, [(9,)], "")


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("fhgbench.runtime.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as closed_socket, pytest.raises(InputError, match=r"correct cluster\.address"):
        closed_socket.bind(("127.0.0.1", 0))
        Workspace(scheduler=f"tcp://127.0.0.1:{closed_socket.getsockname()[1]}").map_calls(abs, [(1,)], "")


@posix_only
def test_submitit_resumes_after_a_job_dies(cli, inline, reference_sweep):
    (arguments, expected), on_submitit = reference_sweep, "hydra/launcher=submitit_local"
    (cli.directory / "die").touch()
    assert "1 of 2 jobs did not finish" in inline(*arguments, on_submitit, status=1).stderr
    assert read_last_predictions(cli, 1) == expected[:1]
    inline(*arguments, on_submitit, "n_jobs=2")
    assert read_last_predictions(cli, 2) == expected
    assert sorted(result["metrics"]["fits_made"] for result in cli.load_results()[-2:]) == [0, 1]
    client, logged = get_logged_runs()
    assert len(client.search_runs([logged["seed=0"].info.experiment_id])) == len(cli.load_results()) == 2 + 1 + 2


@posix_only
def test_slurm_receives_the_requested_resources(cli, inline, reference_sweep, monkeypatch):
    for name, script in SLURM.items():
        (cli.directory / name).write_text(f"#!/bin/sh\n{script}\n")
        (cli.directory / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{cli.directory}{os.pathsep}{os.environ['PATH']}")
    arguments, expected = reference_sweep
    inline(*arguments, "seed=1", "cluster=slurm", "cluster.partition=short", "cluster.minutes=5")
    sbatch_options = (cli.directory / "submitted.sh").read_text().split()
    assert {"--partition=short", "--time=5", "--cpus-per-task=1", "--mem=8GB"} <= set(sbatch_options)
    assert read_last_predictions(cli, 1) == expected[1:]
