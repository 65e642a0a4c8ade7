"""Compression of large feature values."""

import numpy as np


def compute_arcsinh(values: np.ndarray) -> np.ndarray:
    """Equivalent to `numpy.arcsinh`, which is several times slower on processors without AVX-512."""
    return np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values)
