"""Entry point of ``python -m fhgbench``."""

import gc
import io
import sys
from contextlib import nullcontext

from fhgbench.errors import InputError
from fhgbench.records.logging_process import LoggingProcess


def main() -> None:
    """Run the command in ``sys.argv`` and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the console's encoding may not cover users' labels
    gc.set_threshold(50_000)  # by default, garbage collection during imports takes a fifth of the start-up
    try:
        with LoggingProcess() if _may_log_in_parallel(sys.argv[1:]) else nullcontext() as logging_process:
            sys.exit(_dispatch_command(sys.argv[1:], logging_process))
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("Interrupted. Finished fits are cached, and the same command resumes from them.", file=sys.stderr)
        sys.exit(130)


def _may_log_in_parallel(arguments: list[str]) -> bool:
    """Predict, before the slow parsing, whether a logging process is of use. The sweep stops one that is not."""
    return "mlflow" not in sys.modules and {
        "--help",
        "-h",
        "--cfg",
        "n_jobs=1",
        "task=report",
        "task=fetch",
    }.isdisjoint(arguments)


def _dispatch_command(arguments: list[str], logging_process: LoggingProcess | None) -> int:
    # Imported after the logging process has started, so that both processes import at the same time.
    from fhgbench.cli.command import Command
    from fhgbench.cli.usage import print_flag_output

    command = Command.parse_arguments(arguments)
    if command.flags:
        print_flag_output(command)
        return 0
    from fhgbench.cli.sweep import run_sweep  # slow to import, and not needed for --help

    return run_sweep(command, logging_process)


if __name__ == "__main__":
    main()
