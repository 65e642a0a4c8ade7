"""Progress reporting: a loop emits counts, and its caller installs the listener that displays them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listen_to_progress(listener: Listener) -> Iterator[None]:
    """Call ``listener(label, completed_count, total)`` as the loops inside this context advance."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report_progress(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield `items`, and report each one to the current listener."""
    listener = _listener.get()
    if listener and total:
        listener(label, 0, total)
    for completed_count, item in enumerate(items, 1):
        if listener:
            listener(label, completed_count, total)
        yield item
