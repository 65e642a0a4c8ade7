"""One evaluation of the HCRF's objective and gradient on a BUHMAP training fold, compared with pyhcrf."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from fhgbench.classifiers.hcrf import BinaryHCRF, Observations
from fhgbench.classifiers.steps import ChannelScaler
from fhgbench.corpora import buhmap_tracks
from fhgbench.data.extraction import extract_features
from fhgbench.features.geometric import Geometric
from fhgbench.runtime.workspace import Workspace
from tests.benchmarks.timing import PEERS, Comparison, measure_median_seconds

N_STATES = 5
N_CLIPS = 350


def run_benchmark():
    clips = buhmap_tracks.load().clips[:N_CLIPS]
    extracted_clips = extract_features(clips, [Geometric()], Workspace())
    X = ChannelScaler().fit_transform([clip.features[0] for clip in extracted_clips])
    positive = np.array([clip.label == "nod" for clip in clips])
    for window in (0, 1):
        observations = Observations(X, window, np.float32)
        model = BinaryHCRF(observations, N_STATES)
        parameters = np.random.default_rng(0).normal(0, 0.1, model.n_parameters)
        seconds = measure_median_seconds(lambda: model.compute_objective(parameters, positive, 0), 200)  # noqa: B023
        loss, gradient = model.compute_objective(parameters, positive, 0)

        frames = observations.frames.T[np.argsort(observations.packing.frame_order)].astype(float)
        weights = dict(zip(("observation", "label", "edge"), model.split_parameters(parameters), strict=True))
        peer = _run_pyhcrf(frames=frames, lengths=list(map(len, X)), positive=positive, **weights)
        loss_error = abs(peer["loss"] / loss - 1)
        gradient_error = np.abs(peer["gradient"] - gradient).max() / np.abs(gradient).max()
        check = f"loss and gradient agree to {max(loss_error, gradient_error):.0e}"
        workload = f"HCRF: one objective, {N_CLIPS} clips, w = {window}"
        yield Comparison(workload, seconds, "pyhcrf", peer["seconds"], check)


def _run_pyhcrf(**arrays):
    with tempfile.TemporaryDirectory() as directory:
        np.savez(Path(directory, "problem.npz"), **arrays)
        command = [
            PEERS / "pyhcrf/bin/python",
            Path(__file__).with_name("peer_pyhcrf.py"),
            Path(directory, "problem.npz"),
        ]
        return json.loads(subprocess.check_output(command))
