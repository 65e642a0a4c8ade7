"""Isolated execution of classifiers, extractors, detectors, trackers and spotters."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from fhgbench.errors import InputError
from fhgbench.runtime.import_graph import find_imported_libraries

Component = TypeVar("Component")


@contextmanager
def isolate_component(component: Component, seed: int) -> Iterator[Component]:
    """Yield a deep copy of `component`, with seeded global generators and one thread.

    The generators of Python, NumPy and PyTorch, and the thread counts of BLAS, OpenMP, OpenCV and PyTorch, are
    restored afterwards. One thread makes the order of summations independent of the number of cores.
    """
    try:
        component_copy = deepcopy(component)
    except TypeError as error:
        raise InputError(
            f"{type(component).__name__} cannot be copied: {error}. Create that object in a functools.cached_property."
        ) from error
    _import_torch_if_used(type(component).__module__)
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            stack.enter_context(torch.random.fork_rng(devices=[]))
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.manual_seed(seed)
            torch.set_num_threads(1)
        if cv2 := sys.modules.get("cv2"):
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        stack.enter_context(_get_threadpool_controller(len(sys.modules)).limit(limits=1))
        yield component_copy


def select_component_seed(component: Any, seed: int) -> int:
    """Return the seed for an extractor or tracker: 0 if it is built in, so that all seeds use the same cache entries.

    Built-in extractors and trackers draw no random numbers.
    """
    return 0 if type(component).__module__.startswith("fhgbench.") else seed


@cache
def _import_torch_if_used(module_name: str) -> None:
    """Import PyTorch in advance for a component that imports it inside a method, which would miss the seed."""
    file = getattr(sys.modules.get(module_name), "__file__", None)
    is_builtin = module_name.startswith("fhgbench.")
    if file and not is_builtin and "torch" in find_imported_libraries(Path(file).resolve()) and find_spec("torch"):
        import_module("torch")


@lru_cache(maxsize=1)
def _get_threadpool_controller(module_count: int) -> ThreadpoolController:
    """Scan the native libraries, which takes milliseconds, only after an import may have loaded another."""
    return ThreadpoolController()
