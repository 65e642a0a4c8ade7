"""Helpers for the tests of sweeps."""

import socket
import time

from fhgbench.records import store

SMALL_DATASET = "dataset.n_subjects=3", "dataset.repetitions=1"

FAULTY_CLASSIFIER_SOURCE = """
import os, pathlib, time
from fhgbench.classifiers.hmm import HMMClassifier

class FaultyClassifier(HMMClassifier):
    def fit(self, X, y, groups):
        if self.n_iter > 1 and os.path.exists("crash"):
            raise RuntimeError(f"injected failure {self.n_iter}")
        if "s03" not in groups and os.path.exists("hang"):
            time.sleep(300)
        if "s03" not in groups and self.random_state == 1 and os.path.exists("die"):
            os.remove("die")
            os._exit(9)
        return super().fit(X, y)
"""


def write_faulty_classifier(directory):
    """Write a user classifier and return its arguments. A file named "crash", "hang" or "die" triggers that fault."""
    (directory / "mine" / "classifier").mkdir(parents=True)
    (directory / "mine" / "classifier" / "faulty.yaml").write_text("_target_: faulty.FaultyClassifier\nn_iter: 1\n")
    (directory / "mine" / "faulty.py").write_text(FAULTY_CLASSIFIER_SOURCE)
    return "--config-dir", "mine", "classifier=faulty", *SMALL_DATASET


def get_logged_runs():
    """Return an MLflow client and its runs by name."""
    client, experiment_id = store.connect_experiment(store.get_tracking_uri(), "fhgbench")
    return client, {run.info.run_name: run for run in client.search_runs([experiment_id])}


def wait_until(condition, timeout=200):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"The condition was still false after timeout={timeout} s."
        time.sleep(0.1)


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
