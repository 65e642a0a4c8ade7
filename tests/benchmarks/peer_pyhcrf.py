"""Run in pyhcrf's environment: time its objective, and evaluate fhgbench's model with it."""

import json
import sys
import timeit

import numpy as np
from pyhcrf._algorithms import log_likelihood  # noqa: PLC2701 (pyhcrf has no public objective)

problem = np.load(sys.argv[1])
sequences = np.split(problem["frames"], np.cumsum(problem["lengths"])[:-1])
labels = problem["positive"].astype(int)
observation, label, edge = problem["observation"], problem["label"], problem["edge"]
n = len(observation)


def compute_objective(sequences, states, weights, transitions):
    results = [log_likelihood(x, y, states, weights, transitions) for x, y in zip(sequences, labels, strict=True)]
    return [-sum(terms) for terms in zip(*results, strict=True)]


# The timed model has as many states, inputs and edges as fhgbench's.
inner_transitions = np.argwhere(np.ones((2, n, n)))
states = np.repeat(observation.T[..., None], 2, axis=2)
seconds = np.median(
    timeit.repeat(
        lambda: compute_objective(sequences, states, edge.ravel(), inner_transitions.copy()), number=1, repeat=20
    )
)

# pyhcrf starts in its first state and ends in its last. Two more states and a zero frame make the models equivalent.
initial_transitions = np.array([(y, 0, s + 1) for y in (0, 1) for s in range(n)])
final_transitions = np.array([(y, s + 1, n + 1) for y in (0, 1) for s in range(n)])
loss, d_states, d_weights = compute_objective(
    [np.pad(x, ((0, 1), (0, 0))) for x in sequences],
    np.pad(states, ((0, 0), (1, 1), (0, 0))),
    np.concatenate([label, edge + label[:, None], np.zeros(2 * n)], axis=None),
    np.vstack([initial_transitions, inner_transitions + np.array([0, 1, 1]), final_transitions]),
)
d_edge = d_weights[2 * n : -2 * n].reshape(2, n, n)
d_label = d_weights[: 2 * n].reshape(2, n) + d_edge.sum(axis=1)
gradient = np.concatenate([d_states[:, 1:-1].sum(axis=2).T, d_label, d_edge], axis=None)
print(json.dumps({"seconds": seconds, "loss": loss, "gradient": gradient.tolist()}))
