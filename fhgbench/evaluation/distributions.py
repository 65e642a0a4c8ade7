"""Distributions of parameters, and their sampling by Optuna."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any, Self

from fhgbench.errors import InputError

N_STARTUP_TRIALS = 10  # random trials before TPE models the metric


@dataclass(frozen=True)
class Distribution:
    """A uniform distribution from `low` to `high`, both included, optionally of the logarithm or of integers."""

    low: float
    high: float
    is_logarithmic: bool
    is_integer: bool

    @classmethod
    def parse_text(cls, name: str, text: str) -> Self:
        """Parse ``uniform(a,b)``, ``loguniform(a,b)``, ``randint(a,b)`` or ``lograndint(a,b)``."""
        match = re.fullmatch(r"(log)?(uniform|randint)\((.+),(.+)\)", text.strip())
        if not match:
            raise InputError(
                f"{name} must be a list of values in square brackets, such as [2,4], or one of uniform(a,b), "
                f"loguniform(a,b), randint(a,b) and lograndint(a,b), got {text!r}."
            )
        is_logarithmic, is_integer = bool(match[1]), match[2] == "randint"
        try:
            low, high = map(int if is_integer else float, match.group(3, 4))
        except ValueError:
            raise InputError(
                f"The bounds of {name}={text} must be {'integers' if is_integer else 'numbers'}."
            ) from None
        if not (isfinite(high - low) and low < high) or (is_logarithmic and low <= 0):
            raise InputError(f"The bounds of {name}={text} must increase, and be above 0 on a log scale.")
        return cls(low, high, is_logarithmic, is_integer)


def create_study(seed: int, direction: Any = "maximize") -> Any:
    """Create an in-memory Optuna study with a seeded TPE sampler."""
    import optuna  # slow to import, and needed only for distributions

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=N_STARTUP_TRIALS)
    return optuna.create_study(direction=direction, sampler=sampler)


def suggest_parameters(trial: Any, space: Mapping[str, Distribution | Sequence[Any]]) -> dict[str, Any]:
    """Sample each parameter of `space` for an Optuna trial."""
    parameters = {}
    for name, values in space.items():
        if isinstance(values, Distribution):
            suggest = trial.suggest_int if values.is_integer else trial.suggest_float
            parameters[name] = suggest(name, values.low, values.high, log=values.is_logarithmic)
        else:  # by index, because Optuna's categories must be scalars
            parameters[name] = values[trial.suggest_categorical(name, range(len(values)))]
    return parameters
