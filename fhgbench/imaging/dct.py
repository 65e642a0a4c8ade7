"""Low-frequency coefficients of the discrete cosine transform (DCT), in any number of dimensions."""

from functools import lru_cache

import numpy as np
from scipy.fft import dct


@lru_cache(maxsize=16)
def get_zigzag_indices(*shape: int) -> np.ndarray:
    """Return an array's indices (n_elements, n_axes) in zigzag order, which for a matrix is JPEG's.

    Indices are sorted by their sum, and the direction alternates between consecutive diagonals.
    """
    indices = np.indices(shape).reshape(len(shape), -1)
    diagonals = indices.sum(axis=0)
    directed_indices = indices * np.where(diagonals % 2, 1, -1)
    return indices.T[np.lexsort([*directed_indices[::-1], diagonals])]


def compute_low_frequencies(values: np.ndarray, n_axes: int, count: int) -> np.ndarray:
    """Compute the first DCT coefficients after the DC term, in zigzag order.

    Parameters
    ----------
    values : ndarray
        Floating-point signal.
    n_axes : int
        Number of trailing axes to transform.
    count : int
        Number of coefficients.

    Returns
    -------
    coefficients : ndarray of shape (*values.shape[:-n_axes], count)
    """
    shape = values.shape[-n_axes:]
    selected_indices = get_zigzag_indices(*shape)[1 : count + 1].T
    for length, frequencies in zip(shape[::-1], selected_indices[::-1], strict=True):
        # Project only onto the basis functions that the selected coefficients need.
        basis = dct(np.eye(length, dtype=values.dtype), norm="ortho")[:, : frequencies.max() + 1]
        values = np.moveaxis(np.tensordot(values, basis, axes=1), -1, -n_axes)
    return values[..., *selected_indices]
