"""Validation of array parameters."""

import numpy as np

from fhgbench.errors import make_type_error


def to_numeric_array(name: str, value: object) -> np.ndarray:
    """Convert the parameter `name` to a real-valued array. A numeric array is returned without a copy."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value
    try:
        return np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        raise make_type_error(name, value, "a rectangular array of numbers") from None
