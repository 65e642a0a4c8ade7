"""Function calls on a Dask cluster whose workers mount the same file system as the client."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import chdir
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import cloudpickle
import dask
from distributed import Client, Future, KilledWorker, as_completed

from fhgbench.errors import InputError
from fhgbench.runtime.files import get_datasets_directory
from fhgbench.runtime.fingerprint import compute_file_digest
from fhgbench.runtime.import_graph import is_library_path

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 600  # workers may be pending in a batch queue
PENDING_TASKS_PER_THREAD = 2

_initial_digests: dict[str, str] = {}
_worker_lock = threading.Lock()  # seeds and thread limits are process-wide, so a worker runs one task at a time


def map_on_dask(scheduler: str, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
    """Yield ``function(*arguments)`` for each element of `calls`, in order. Dask retries a call if its worker dies."""
    environment = _WorkerEnvironment(Path.cwd(), get_datasets_directory(), list(sys.path), _collect_module_sources())
    # Each task embeds its arguments, because scattered data cannot be recovered when its worker dies.
    payloads = (cloudpickle.dumps((function, arguments)) for arguments in calls)
    large_graphs = {"distributed.admin.large-graph-warning-threshold": "2GB"}
    with dask.config.set(large_graphs), _connect_client(scheduler) as client:
        try:
            thread_count = _wait_for_worker_threads(client, scheduler)
            yield from _map_payloads(client, environment.run_payload, payloads, PENDING_TASKS_PER_THREAD * thread_count)
        except KilledWorker as error:
            raise RuntimeError("One task killed several Dask workers in a row. Increase their memory.") from error
        except CancelledError as error:
            raise ConnectionError(
                f"The connection to the Dask scheduler at {scheduler} was lost. Completed fits remain in the cache."
            ) from error


def _connect_client(scheduler: str) -> Client:
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot connect to a Dask scheduler at {scheduler}. Start one, or correct cluster.address."
        ) from error


def _wait_for_worker_threads(client: Client, scheduler: str) -> int:
    """Return the cluster's thread count, once it has a worker."""
    if not client.nthreads():
        try:
            # A pending task, unlike Client.wait_for_workers, makes an adaptive cluster scale up.
            client.submit(os.getpid, pure=False).result(timeout=WORKER_WAIT_SECONDS)
        except TimeoutError as error:
            raise TimeoutError(
                f"The Dask scheduler at {scheduler} has no worker after {WORKER_WAIT_SECONDS} s. Start a worker."
            ) from error
    return max(1, sum(client.nthreads().values()))


def _map_payloads(
    client: Client, function: Callable[[bytes], Any], payloads: Iterable[bytes], max_pending: int
) -> Iterator[Any]:
    """Yield the result for each payload in order. Only `max_pending` payloads are in memory at a time."""
    unsubmitted = enumerate(payloads)
    completed_futures = as_completed(loop=client.loop)
    pending_indices: dict[Future, int] = {}

    def submit_payloads() -> None:
        for index, payload in islice(unsubmitted, max_pending - len(pending_indices)):
            future = client.submit(function, payload, pure=False)
            pending_indices[future] = index
            completed_futures.add(future)

    buffered_results: dict[int, Any] = {}
    next_index = 0
    submit_payloads()
    for future in completed_futures:
        buffered_results[pending_indices.pop(future)] = future.result()
        submit_payloads()
        while next_index in buffered_results:
            yield buffered_results.pop(next_index)
            next_index += 1


@dataclass(frozen=True)
class _WorkerEnvironment:
    """The state that a child process would inherit, and the path and digest of each fhgbench or user module."""

    working_directory: Path
    datasets_directory: Path
    import_paths: list[str]
    module_sources: dict[str, tuple[Path, str]]

    def run_payload(self, payload: bytes) -> Any:
        """Apply this environment to the worker, then call a pickled (function, arguments) pair."""
        with _worker_lock, chdir(self.working_directory):
            os.environ["FHGBENCH_DATASETS"] = str(self.datasets_directory)
            sys.path += [path for path in self.import_paths if path not in sys.path]
            # A worker keeps its modules after an edit. Results of stale code must not be cached under the new key.
            stale_modules = [
                name
                for name, (path, client_digest) in self.module_sources.items()
                if _get_initial_digest(name, path) != client_digest
            ]
            if stale_modules:
                raise InputError(f"A Dask worker has another version of {stale_modules[0]}. Restart the workers.")
            function, arguments = cloudpickle.loads(payload)
            return function(*arguments)


def _collect_module_sources() -> dict[str, tuple[Path, str]]:
    """Return the source path and digest of each imported module that is not part of a library."""
    names = [name for name in list(sys.modules) if not name.startswith("__")]
    paths = {name: _resolve_non_library_path(_get_module_file(name)) for name in names}
    return {name: (path, _get_initial_digest(name, path)) for name, path in paths.items() if path and path.is_file()}


def _get_module_file(module_name: str) -> str | None:
    return getattr(sys.modules.get(module_name), "__dict__", {}).get("__file__")


@cache
def _resolve_non_library_path(file: str | None) -> Path | None:
    if not file:
        return None
    path = Path(file).resolve()
    return None if is_library_path(path) else path


def _get_initial_digest(module_name: str, path: Path) -> str:
    """Return the digest that a module's source had when this process first hashed it."""
    if module_name not in _initial_digests:
        _initial_digests[module_name] = compute_file_digest(Path(_get_module_file(module_name) or path))
    return _initial_digests[module_name]
