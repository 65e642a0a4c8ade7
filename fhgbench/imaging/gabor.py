"""The Gabor wavelets of the thesis's equations 3.1-3.4."""

from functools import lru_cache

import numpy as np
from scipy import fft

_PADDING = 12  # pixels of reflected border, against the wrap-around of circular convolution


def compute_wavelet(x: np.ndarray, y: np.ndarray, scale: int, orientation: int, sigma: float) -> np.ndarray:
    """Evaluate a complex wavelet at pixel offsets (`x`, `y`). `orientation` is in units of π/8."""
    wavenumber, angle = 2 ** (-(scale + 2) / 2) * np.pi, orientation * np.pi / 8
    envelope = wavenumber**2 / sigma**2 * np.exp(-(wavenumber**2) * (x**2 + y**2) / (2 * sigma**2))
    carrier = np.exp(1j * wavenumber * (x * np.cos(angle) + y * np.sin(angle)))
    return envelope * (carrier - np.exp(-(sigma**2) / 2))


def compute_responses(image: np.ndarray, scales: range, orientations: range, sigma: float) -> np.ndarray:
    """Convolve a greyscale image with each wavelet, giving a complex (n_scales × n_orientations, height, width)."""
    height, width = image.shape
    padding = [(_PADDING, fft.next_fast_len(length + 2 * _PADDING) - length - _PADDING) for length in image.shape]
    padded = np.pad(image.astype(np.float32), padding, "reflect")
    spectra = _compute_spectra(padded.shape, scales, orientations, sigma)
    filtered = fft.ifft2(fft.fft2(padded) * spectra, overwrite_x=True)
    return filtered[:, _PADDING : _PADDING + height, _PADDING : _PADDING + width]


@lru_cache(maxsize=8)
def _compute_spectra(shape: tuple[int, int], scales: range, orientations: range, sigma: float) -> np.ndarray:
    y, x = np.meshgrid(*(fft.fftfreq(length, 1 / length) for length in shape), indexing="ij")
    wavelets = [compute_wavelet(x, y, scale, orientation, sigma) for scale in scales for orientation in orientations]
    return fft.fft2(wavelets).astype(np.complex64)
