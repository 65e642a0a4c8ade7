import os

import joblib
import numpy as np
import pytest

from fhgbench.errors import InputError
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.workspace import Workspace


def test_calls_move_to_newly_available_cores_and_keep_their_order(monkeypatch):
    monkeypatch.setattr("fhgbench.runtime.workspace.MIN_PARALLEL_SECONDS", -1)
    core_counts = iter([1, 2])
    workspace = Workspace(get_available_cores=lambda: next(core_counts))
    results = workspace.map_calls(lambda number: (number, os.getpid()), [(number,) for number in range(5)], "")
    assert [(number, pid == os.getpid()) for number, pid in results] == [(number, number < 2) for number in range(5)]


def test_shared_calls_run_shuffled_and_return_in_order():
    execution_order = []

    def negate_number(number):
        execution_order.append(number)
        return -number

    results = Workspace().map_shared_calls(negate_number, [(number,) for number in range(50)], "")
    assert results == [-number for number in range(50)]
    assert execution_order != sorted(execution_order) == list(range(50))


def test_negative_one_selects_all_cores():
    assert Workspace(n_jobs=-1).n_jobs == joblib.cpu_count()


def test_numpy_integers_are_converted():
    workspace = Workspace(Cache(), np.int32(2), np.uint32(2**32 - 1))
    assert repr((workspace.n_jobs, workspace.seed)) == "(2, 4294967295)"


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"cache": "cache"}, "cache must be a Cache.*got 'cache'"),
        ({"n_jobs": 0}, "n_jobs must be .* got 0"),
        ({"n_jobs": -2}, "n_jobs must be .* got -2"),
        ({"n_jobs": "2"}, "n_jobs must be .* got '2'"),
        ({"seed": -1}, "seed must be .* got -1"),
        ({"seed": 0.5}, "seed must be .* got 0.5"),
        ({"seed": True}, "seed must be .* got True"),
        ({"seed": 2**32}, "seed must be at most 4294967295, got 4294967296"),
        ({"scheduler": 8786}, "scheduler must be .* got 8786"),
    ],
)
def test_invalid_parameter_is_rejected(parameters, message):
    with pytest.raises(InputError, match=message):
        Workspace(**parameters)
