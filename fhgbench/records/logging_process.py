"""A process that imports MLflow while a command starts, and logs its runs as they end.

The import takes as long as a cached job, so neither the command nor its workers should wait for it.
"""

import gc
import os
import subprocess
import sys
import threading
from contextlib import AbstractContextManager

POLL_SECONDS = 1.0


class LoggingProcess(AbstractContextManager["LoggingProcess"]):
    """The process, which starts on construction and is killed on exit. It creates nothing until a run has ended."""

    def __init__(self) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )

    def log_pending_runs(self) -> str | None:
        """Wait until all pending runs are logged, and return a message if MLflow fails. This ends the process."""
        from fhgbench.records.mlflow_logging import format_logging_failure

        message, _ = self._process.communicate(b"\n")
        if self._process.returncode:
            return format_logging_failure(f"its process exited with status {self._process.returncode}")
        return message.decode() or None

    def stop_process(self) -> None:
        """Kill the process. Runs that it has not logged remain pending."""
        with self._process:
            self._process.kill()

    def __exit__(self, *exception_info: object) -> None:
        self.stop_process()


def _serve_request() -> None:
    gc.disable()
    from fhgbench.records.mlflow_logging import log_pending_runs
    from fhgbench.records.store import preload_client

    preload_client()
    gc.freeze()
    gc.enable()
    request_event = threading.Event()

    def wait_for_request() -> None:
        if not os.read(sys.stdin.fileno(), 1):  # the parent has been killed
            os._exit(0)
        request_event.set()

    threading.Thread(target=wait_for_request, daemon=True).start()
    while not request_event.wait(POLL_SECONDS):
        if log_pending_runs():  # an unreachable server is tried once more, at the end
            request_event.wait()
    sys.stdout.buffer.write((log_pending_runs() or "").encode())
    sys.stdout.flush()
    os._exit(0)  # skips unloading the libraries


if __name__ == "__main__":
    _serve_request()
