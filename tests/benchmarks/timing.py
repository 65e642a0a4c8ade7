"""Timing helpers for the benchmarks."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).parents[2] / ".peers"
"""The directory in which `make bench` creates a virtual environment for each peer that needs one."""


@dataclass
class Comparison:
    """The run times of one workload with fhgbench and with a peer. `check` compares their results."""

    workload: str
    fhgbench_seconds: float
    peer: str
    peer_seconds: float
    check: str

    def format_cells(self):
        fhgbench_time, peer_time = format_duration(self.fhgbench_seconds), format_duration(self.peer_seconds)
        speedup = f"{self.peer_seconds / self.fhgbench_seconds:.1f}×"
        return self.workload, fhgbench_time, self.peer, peer_time, speedup, self.check


def format_duration(seconds):
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.2f} ms"


def time_call(function):
    """Return the result of one call and its duration in seconds."""
    start_time = time.perf_counter()
    result = function()
    return result, time.perf_counter() - start_time


def measure_median_seconds(function, repeats):
    """Return the median duration of `repeats` calls, after one warm-up call."""
    function()
    return statistics.median(time_call(function)[1] for _ in range(repeats))
