"""Validation of the options that ``analyze``, ``train`` and ``spot`` have in common."""

from collections.abc import Iterable
from numbers import Real

from fhgbench.errors import InputError


def validate_threshold(threshold: object) -> float:
    """Return `threshold` as a float, or raise an `InputError` unless it is a number from 0 to 1."""
    if not isinstance(threshold, Real) or isinstance(threshold, bool) or not 0 <= float(threshold) <= 1:
        raise InputError(f"threshold must be a number from 0 to 1, got {threshold!r}.")
    return float(threshold)


def parse_threshold(threshold: object) -> float | None:
    """Validate a threshold that is optional. None selects each label's own."""
    return None if threshold is None else validate_threshold(threshold)


def parse_labels(value: object) -> list[str]:
    """Convert one label, several or None to a list of strings. The command line parses the label 1 as a number."""
    if value is None:
        return []
    labels = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [str(label) for label in labels]
