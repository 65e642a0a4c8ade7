import json
import logging
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]
DATASETS = Path(os.environ.get("FHGBENCH_DATASETS") or ROOT / "datasets").absolute()

# Tests run in parallel processes, so the libraries' thread pools would oversubscribe the cores.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

settings.register_profile("deterministic", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("deterministic")


@pytest.fixture(autouse=True)
def isolate_environment(tmp_path, monkeypatch):
    """Isolate every test from the user's runs, corpora and MLflow server."""
    monkeypatch.setenv("FHGBENCH_RUNS", str(tmp_path / "runs"))
    monkeypatch.setenv("FHGBENCH_DATASETS", str(tmp_path / "datasets"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture
def real_corpus(monkeypatch):
    """Return a function that gives the directory of a named corpus, or skips the test if it is missing."""

    def find_corpus(name):
        if not any((DATASETS / name).glob("[!.]*")):
            pytest.skip(f"the corpus {name} is not in FHGBENCH_DATASETS")
        monkeypatch.setenv("FHGBENCH_DATASETS", str(DATASETS))
        return DATASETS / name

    return find_corpus


@pytest.fixture
def serve_directory():
    """Return a function that serves a directory on loopback, and gives its URL and the list of requested files."""
    requested_files, servers = [], []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requested_files.append(self.path[1:])

    def start_server(directory):
        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=directory)))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}/", requested_files

    yield start_server
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def face_mesh(tmp_path_factory):
    """Download and load the Face Mesh networks once, and return the datasets directory that contains them."""
    from fhgbench.detection import networks

    datasets_directory = tmp_path_factory.mktemp("datasets")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FHGBENCH_DATASETS", str(datasets_directory))
        for name in networks.CHECKSUMS:
            networks.load_network(name)
    return datasets_directory


@dataclass
class CommandLine:
    """Runs `python -m fhgbench` as a subprocess in a temporary directory."""

    directory: Path

    @property
    def runs_directory(self):
        return Path(os.environ["FHGBENCH_RUNS"])

    def start_process(self, *arguments):
        command = [sys.executable, "-m", "fhgbench", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.directory, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def __call__(self, *arguments, status=0):
        process = self.start_process(*arguments)
        stdout, stderr = process.communicate(timeout=600)
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    def load_results(self):
        """Return the result.json of each finished run, with its `directory`, sorted by start time."""
        files = self.runs_directory.glob("*/*/result.json")
        records = [json.loads(file.read_text("utf-8")) | {"directory": file.parent} for file in files]
        return sorted(records, key=lambda record: record["started"])


@pytest.fixture
def cli(tmp_path):
    return CommandLine(tmp_path)


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    from fhgbench.records import store

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FHGBENCH_RUNS", str(tmp_path_factory.mktemp("store")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        store.connect_experiment(store.get_tracking_uri(), "fhgbench")
        return store.get_store_directory()


@pytest.fixture
def inline(cli, empty_store, monkeypatch, capsys):
    """Return an in-process, single-core equivalent of `cli`. Its initialised MLflow database saves seconds per call."""
    from fhgbench.__main__ import main

    shutil.copytree(empty_store, cli.runs_directory / "mlflow")
    monkeypatch.chdir(cli.directory)
    monkeypatch.setattr(sys, "path", list(sys.path))
    root_logger = logging.getLogger()

    def run_main(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["fhgbench", "n_jobs=1", *map(str, arguments)])
        handlers, level = list(root_logger.handlers), root_logger.level
        with pytest.raises(SystemExit) as exit_info:
            main()
        for handler in set(root_logger.handlers) - set(handlers):
            handler.close()
        root_logger.handlers, root_logger.level = handlers, level
        stdout, stderr = capsys.readouterr()
        exit_code = exit_info.value.code
        if isinstance(exit_code, str):  # the interpreter would print the message and exit with 1
            stderr, exit_code = f"{stderr}{exit_code}\n", 1
        assert exit_code == status, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    return run_main
