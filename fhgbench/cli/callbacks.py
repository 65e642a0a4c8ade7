"""Notification of the callbacks in ``hydra.callbacks``."""

import warnings
from typing import Any

from omegaconf import DictConfig, OmegaConf

from fhgbench.config.instantiation import instantiate_node


class CallbackGroup:
    """Forwards each event to every callback, in reverse order for the events that end something."""

    def __init__(self, config: DictConfig) -> None:
        nodes: Any = OmegaConf.to_container(config.hydra.callbacks, resolve=True)
        self.callbacks = [instantiate_node(node) for node in nodes.values()]

    def notify_all(self, event: str, **arguments: Any) -> None:
        """Call the method `event` of each callback. As in Hydra, a failure is a warning."""
        for callback in reversed(self.callbacks) if event.endswith("_end") else self.callbacks:
            try:
                getattr(callback, event)(**arguments)
            except Exception as error:
                warnings.warn(f"Callback {type(callback).__name__}.{event} raised {error!r}", stacklevel=1)

    def on_job_start(self, **arguments: Any) -> None:
        """Forward the launcher's notification."""
        self.notify_all("on_job_start", **arguments)

    def on_job_end(self, **arguments: Any) -> None:
        """Forward the launcher's notification."""
        self.notify_all("on_job_end", **arguments)
