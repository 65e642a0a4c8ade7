"""The exception for invalid input, and parameter validation."""

import difflib
import math
import reprlib
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from types import UnionType


class InputError(ValueError):
    """Invalid input that the user can correct.

    Parameters
    ----------
    *messages : str
        One message per problem. Each names the file or parameter, the cause and the correction.

    Attributes
    ----------
    messages : tuple of str
        The individual messages. ``str(error)`` lists all of them.

    Examples
    --------
    >>> from fhgbench import InputError, Workspace
    >>> try:
    ...     Workspace(seed=-1)
    ... except InputError as error:
    ...     print(error)
    seed must be a whole number of at least 0, got -1.
    """

    def __init__(self, *messages: str) -> None:
        super().__init__(*messages)
        self.messages = messages

    def __str__(self) -> str:
        heading = [f"{len(self.messages)} problems:"] if len(self.messages) > 1 else []
        return "\n  ".join([*heading, *self.messages])


def raise_input_errors(messages: Iterable[str]) -> None:
    """Raise one `InputError` with all distinct `messages`, unless there are none."""
    if distinct_messages := dict.fromkeys(messages):
        raise InputError(*distinct_messages)


def make_unknown_choice_error(kind: str, value: object, choices: Iterable[str]) -> InputError:
    """Build the error for a `value` that is not in `choices`, suggesting the closest match."""
    choices = list(choices)
    closest_matches = difflib.get_close_matches(str(value), choices, n=1)
    suggestion = f" Did you mean '{closest_matches[0]}'?" if closest_matches else ""
    return InputError(f"Unknown {kind} '{value}'.{suggestion} The choices are: {', '.join(choices)}.")


def make_type_error(name: str, value: object, expected: str) -> InputError:
    """Build the error for a parameter of the wrong type. `expected` completes "`name` must be ..."."""
    return InputError(f"{name} must be {expected}, got {reprlib.repr(value)} ({type(value).__name__}).")


def check_type(name: str, value: object, types: type | UnionType, expected: str) -> None:
    """Raise `InputError` unless `value` is an instance of `types`, which `expected` describes."""
    if not isinstance(value, types):
        raise make_type_error(name, value, expected)


def check_count(name: str, value: object, minimum: int = 1, maximum: float = math.inf) -> None:
    """Raise `InputError` unless `value` is an integer from `minimum` to `maximum`, inclusive."""
    if not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, got {value!r}.")
    if int(value) > maximum:
        raise InputError(f"{name} must be at most {maximum}, got {value}.")


def check_positive(name: str, value: object, maximum: float = math.inf) -> None:
    """Raise `InputError` unless `value` is a finite number above 0 and at most `maximum`."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number above 0, got {value!r}.")
    if float(value) > maximum:
        raise InputError(f"{name} must be at most {maximum:g}, got {float(value):g}.")


def check_finite(name: str, value: object) -> None:
    """Raise `InputError` unless `value` is a finite real number."""
    if not isinstance(value, Real) or not math.isfinite(value):
        raise make_type_error(name, value, "a finite number")


def check_class_names(name: str, value: object) -> None:
    """Raise `InputError` unless `value` is a collection of strings."""
    if not isinstance(value, Collection) or not all(isinstance(class_name, str) for class_name in value):
        raise make_type_error(name, value, "a sequence of class names")
