"""The execution context: cache, worker processes and seed."""

import multiprocessing
import os
import random
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config

from fhgbench.errors import InputError, check_count, check_type, make_type_error
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.progress import report_progress

Result = TypeVar("Result")
Calls = Sequence[tuple[Any, ...]]

MAX_SEED = 2**32 - 1  # the limit of NumPy's global generator
MIN_PARALLEL_SECONDS = 3.0  # remaining work that justifies a process pool, whose start takes about half as long

# joblib replaces a worker that is idle or has a high memory use, and warns although no result is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)


@dataclass(frozen=True)
class Workspace:
    """The cache, parallelism and seed of a computation. Of these, only `seed` affects results.

    Parameters
    ----------
    cache : Cache, default=Cache()
        Storage for tracks, features and fit results. The default stores nothing.
    n_jobs : int, default=1
        Maximum number of processes. 1 runs in the calling process, and -1 uses all cores.
    seed : int, default=0
        Seed of all random draws, from 0 to 2**32 - 1.
    fit_counts : Counter, optional
        Incremented with the number of fits that were computed and that were loaded from the cache.
    scheduler : str, optional
        Address of a Dask scheduler, whose workers replace the local processes.
    get_available_cores : callable, optional
        Returns the current core allocation, which increases as the other jobs of a sweep finish.

    Examples
    --------
    >>> from fhgbench import Cache, Workspace
    >>> workspace = Workspace(Cache("cache"), n_jobs=-1, seed=7)
    >>> workspace.seed
    7
    >>> Workspace().map_calls(pow, [(2, 3), (3, 2)], "powers")
    [8, 9]
    """

    cache: Cache = field(default_factory=Cache)
    n_jobs: int = 1
    seed: int = 0
    fit_counts: Counter[str] = field(default_factory=Counter)
    scheduler: str | None = None
    get_available_cores: Callable[[], int] = lambda: 1

    def __post_init__(self) -> None:
        check_type("cache", self.cache, Cache, "a Cache, such as Cache('cache'), or Cache() to store nothing")
        check_type("scheduler", self.scheduler, str | None, "an address, such as 'tcp://127.0.0.1:8786'")
        for name in ("n_jobs", "seed"):
            if isinstance(value := getattr(self, name), bool):
                raise make_type_error(name, value, "a whole number")
        if not isinstance(self.n_jobs, Integral) or (self.n_jobs < 1 and self.n_jobs != -1):
            raise InputError(f"n_jobs must be a whole number of at least 1, or -1 for all cores, got {self.n_jobs!r}.")
        check_count("seed", self.seed, minimum=0, maximum=MAX_SEED)
        object.__setattr__(self, "n_jobs", cpu_count() if self.n_jobs == -1 else int(self.n_jobs))
        object.__setattr__(self, "seed", int(self.seed))

    def map_calls(self, function: Callable[..., Result], calls: Calls, label: str) -> list[Result]:
        """Return ``function(*arguments)`` for each element of `calls`, in order, using up to `n_jobs` processes.

        Progress is reported under `label`.
        """
        results: Iterator[Result]
        if self.scheduler and calls:
            from fhgbench.runtime.cluster import map_on_dask  # Dask is an optional dependency

            results = map_on_dask(self.scheduler, function, calls)
        elif self.n_jobs == 1 or len(calls) < 2:
            results = self._map_in_process(function, calls)
        else:
            results = _map_on_processes(max(self.n_jobs, self.get_available_cores()), function, calls)
        return list(report_progress(results, label, len(calls)))

    def map_shared_calls(self, function: Callable[..., Result], calls: Calls, label: str) -> list[Result]:
        """Return the same results as `map_calls`, but execute the calls in random order.

        Concurrent jobs that need the same cache entries then divide the work. In a common order they would
        block on each other's locks.
        """
        order = random.Random().sample(range(len(calls)), len(calls))
        shuffled_results = self.map_calls(function, [calls[index] for index in order], label)
        results_by_index = dict(zip(order, shuffled_results, strict=True))
        return [results_by_index[index] for index in range(len(calls))]

    def _map_in_process(self, function: Callable[..., Result], calls: Calls) -> Iterator[Result]:
        """Run the calls serially, switching to a process pool if cores become available and enough work remains."""
        min_call_seconds = float("inf")
        for completed_count, arguments in enumerate(calls, 1):
            start_time = time.perf_counter()
            yield function(*arguments)
            min_call_seconds = min(min_call_seconds, time.perf_counter() - start_time)
            remaining_count = len(calls) - completed_count
            justifies_pool = remaining_count > 1 and min_call_seconds * remaining_count > MIN_PARALLEL_SECONDS
            if justifies_pool and (core_count := self.get_available_cores()) > 1:
                yield from _map_on_processes(core_count, function, calls[completed_count:])
                return


def _map_on_processes(n_jobs: int, function: Callable[..., Result], calls: Calls) -> Iterator[Result]:
    # The backend is explicit because joblib falls back to threads inside a launched job.
    with parallel_config("loky", inner_max_num_threads=1, initializer=exit_with_parent):
        pool = Parallel(n_jobs, return_as="generator", max_nbytes=None)
    return pool(delayed(function)(*arguments) for arguments in calls)


@cache
def exit_with_parent() -> None:
    """Terminate this worker process when its parent is killed, so that it does not run as an orphan."""
    parent = multiprocessing.parent_process()
    if parent is None or os.getppid() != parent.pid:
        return

    def poll_parent() -> None:
        while os.getppid() == parent.pid:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=poll_parent, daemon=True).start()
