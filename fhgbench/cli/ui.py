"""Synchronise MLflow with the run directories, and serve its UI on the loopback interface (``make ui``)."""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from itertools import count

from fhgbench.errors import InputError
from fhgbench.records.mlflow_logging import synchronise_runs
from fhgbench.records.run_directory import Run, filter_readable, find_runs
from fhgbench.records.store import connect_experiment, get_store_directory, get_tracking_uri, has_server
from fhgbench.runtime.files import get_runs_directory

HOST = "127.0.0.1"
DEFAULT_PORT = 5000
SECONDARY_METRICS = ("macro_f1", "delta_aucdc", "within_10", "fit_seconds")
VIEW_NAME = "latest"


def make_sweep_url(server_url: str, runs: list[Run]) -> str:
    """Return the URL of a view of a sweep's runs, best first, with the main metrics and varied keys as columns."""
    client, experiment_id = connect_experiment(get_tracking_uri(), str(runs[0].record["config"]["experiment"]))
    primary_metrics = [run.primary_metric for run in runs if run.primary_metric] or ["seconds"]
    secondary_metrics = [name for name in SECONDARY_METRICS if any(run.metrics.get(name) for run in runs)]
    metric_columns = [f"metrics.`{name}`" for name in dict.fromkeys([*primary_metrics, *secondary_metrics])]
    groups = [group for run in runs for group in run.record["choices"] if group not in ("task", "dataset")]
    override_keys = [line.partition("=")[0].lstrip("+") for line in runs[0].record.get("overrides", [])]
    varied_keys = [key for key in override_keys if len({repr(run.settings.get(key)) for run in runs}) > 1]
    parameter_columns = [f"params.`{name}`" for name in dict.fromkeys([*varied_keys, *groups])]
    view = {
        "searchFilter": f"tags.sweep = '{runs[0].sweep_name}'",
        "selectedColumns": ["attributes.`Dataset`", *metric_columns, *parameter_columns],
        "orderByKey": metric_columns[0],
        "orderByAsc": False,
    }
    # The UI reads columns only from a saved view, which is a tag of the experiment.
    client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{VIEW_NAME}", json.dumps(view))
    query = f"workflowType=machine_learning&viewStateShareKey={VIEW_NAME}"
    return f"{server_url.rstrip('/')}/#/experiments/{experiment_id}/runs?{query}"


def prepare_store(server_url: str) -> str:
    """Log the runs that MLflow lacks, and return the URL of the latest sweep."""
    runs = [run for run in filter_readable(find_runs(get_runs_directory())) if not run.record.get("refused")]
    if not runs:
        raise InputError(f"{get_runs_directory()} has no runs yet. Try make demo.")
    latest_run = max(runs, key=lambda run: (run.is_finished, run.record["started"]))
    try:
        synchronise_runs(runs)
        return make_sweep_url(server_url, [run for run in runs if run.sweep_name == latest_run.sweep_name])
    except Exception as error:
        remedy = f"Delete {get_store_directory()} to rebuild it from the run directories."
        if "MLFLOW_TRACKING_URI" in os.environ:
            remedy = "Check the store that MLFLOW_TRACKING_URI names, or unset the variable."
        raise InputError(f"MLflow cannot be written to ({str(error).splitlines()[0][:200]}). {remedy}") from error


def serve_ui(port: int | None) -> int:
    """Serve the UI on `port`, by default the first free one, and return the server's exit status."""
    if has_server():
        print(f"The latest sweep: {prepare_store(get_tracking_uri())}")
        return 0
    if port is None:  # macOS uses the default port for AirPlay
        port = next(candidate for candidate in count(DEFAULT_PORT) if not _is_port_open(candidate))
    elif _is_port_open(port):
        raise InputError(f"Port {port} is in use. Choose another: make ui ARGS='--port {port + 1}'")
    sweep_url = prepare_store(f"http://{HOST}:{port}")
    options = {"backend-store-uri": get_tracking_uri(), "host": HOST, "port": port, "workers": 1}
    command = [sys.executable, "-m", "mlflow", "server", *(f"--{name}={value}" for name, value in options.items())]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    log_path = get_store_directory() / "server.log"
    print("Starting MLflow ...", flush=True)
    with log_path.open("wb") as file, subprocess.Popen(command, env=environment, stdout=file, stderr=file) as server:
        while not _is_port_open(port):  # the URL fails until the server listens
            if server.poll() is not None:
                raise InputError(f"MLflow's server did not start. See {log_path}")
            time.sleep(0.2)
        print(f"The latest sweep: {sweep_url}\nCtrl-C stops the server.", flush=True)
        return server.wait()


def _is_port_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, help=f"by default the first free port from {DEFAULT_PORT}")
    try:
        sys.exit(serve_ui(parser.parse_args().port))
    except (InputError, OSError, OverflowError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        pass
