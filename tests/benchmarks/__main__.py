"""`make bench`: compare fhgbench with its peers, each on one core, and measure the overhead of a sweep.

Arguments, such as `hmm`, select benchmarks by name.
Every module bench_<name>.py here has a function `run_benchmark` that yields `Comparison`s.
"""

import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"  # read when the libraries are imported, here and in the peers' processes


def main():
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from fhgbench.errors import InputError

    table = Table("work", "fhgbench", "peer", "peer's time", "ratio", "check", box=box.MARKDOWN)
    has_failure = False
    for module in pkgutil.iter_modules([Path(__file__).parent]):
        name = module.name.removeprefix("bench_")
        if name == module.name or (sys.argv[1:] and name not in sys.argv[1:]):
            continue
        print(f"measuring {name} ...", file=sys.stderr)
        try:
            for comparison in import_module(f"tests.benchmarks.{module.name}").run_benchmark():
                table.add_row(*comparison.format_cells())
        except InputError as error:
            print(f"{name} was not measured: {error}", file=sys.stderr)
            has_failure = True
    Console(width=200, markup=False).print(table)
    return has_failure


if __name__ == "__main__":
    sys.exit(main())
