"""Resampling of sequences to a common length (section 6.2), and smoothing in time."""

from collections.abc import Sequence
from functools import lru_cache
from math import gcd

import numpy as np
from scipy.ndimage import correlate1d

from fhgbench.data.track import interpolate_rows
from fhgbench.errors import check_count


def normalise_time(sequences: Sequence[np.ndarray], n_frames: int, polyphase: bool = True) -> np.ndarray:
    """Resample sequences to a common length.

    Parameters
    ----------
    sequences : sequence of ndarray of shape (length, n_channels)
        One array per clip; the lengths may differ.
    n_frames : int
        Output length.
    polyphase : bool, default=True
        Whether to use the thesis's polyphase resampling instead of linear interpolation.

    Returns
    -------
    resampled : ndarray of shape (n_clips, n_frames, n_channels)
    """
    check_count("n_frames", n_frames)
    resample = _resample_polyphase if polyphase else resample_linear
    return np.stack([resample(sequence, n_frames) for sequence in sequences])


def get_frame_count(sequences: Sequence[np.ndarray], n_frames: int, minimum: int = 1) -> int:
    """Return `n_frames`, or `minimum` if every sequence has one row, which resampling would only repeat."""
    check_count("n_frames", n_frames, minimum)
    return n_frames if any(len(sequence) > 1 for sequence in sequences) else minimum


def to_aeon_collection(sequences: Sequence[np.ndarray], n_frames: int) -> np.ndarray:
    """Resample linearly to aeon's layout, (n_clips, n_channels, n_frames)."""
    return np.ascontiguousarray(normalise_time(sequences, n_frames, polyphase=False).transpose(0, 2, 1))


def resample_linear(sequence: np.ndarray, n_frames: int) -> np.ndarray:
    """Interpolate the rows of `sequence` at `n_frames` evenly spaced positions, from the first to the last."""
    return interpolate_rows(sequence, np.linspace(0, len(sequence) - 1, n_frames))


def smooth_rows(values: np.ndarray, sigma: float) -> np.ndarray:
    """Apply a Gaussian filter of `sigma` rows along the first axis, repeating the first and last rows."""
    return correlate1d(values, _design_gaussian(sigma), axis=0, mode="nearest")


@lru_cache(maxsize=64)
def _design_gaussian(sigma: float) -> np.ndarray:
    """Design the filter of SciPy's ``gaussian_filter1d``; cached, because for a clip it costs more than filtering."""
    radius = int(4 * sigma + 0.5)
    weights = np.exp(-0.5 / (sigma * sigma) * np.arange(-radius, radius + 1) ** 2)
    return weights / weights.sum()


def _resample_polyphase(sequence: np.ndarray, n_frames: int) -> np.ndarray:
    from scipy.signal import resample_poly  # slow to import, and cached features do not need it

    divisor = gcd(n_frames, len(sequence))
    up, down = n_frames // divisor, len(sequence) // divisor
    if up == down:
        return sequence
    offset = sequence.mean(axis=0)  # subtracted, so that the filter's ripple does not modulate it
    return offset + resample_poly(sequence - offset, up, down, window=_design_low_pass(max(up, down)), padtype="edge")


@lru_cache(maxsize=512)
def _design_low_pass(factor: int) -> np.ndarray:
    """Design the default filter of SciPy and MATLAB; cached, because the design costs more than the filtering."""
    from scipy.signal import firwin

    return firwin(20 * factor + 1, 1 / factor, window=("kaiser", 5.0))
