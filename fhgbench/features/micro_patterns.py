"""Micro-patterns fitted by a Markov random field (Yang, Gong and Tang, AMFG 2005)."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import rfft2
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from fhgbench.errors import InputError, make_unknown_choice_error
from fhgbench.features import markov
from fhgbench.features.regions import BLOCK_SIZE, extract_blocks
from fhgbench.features.textures import Texture, compute_gabor_magnitudes

MODELS = ("smooth", "ising")
ATTRIBUTES = ("intensity", "gabor")
# (y, x) in cycles per block. With their conjugates, these are all the frequencies of magnitude up to 2.
FREQUENCIES = np.array([(0, 0), (0, 1), (1, 0), (1, 1), (-1, 1), (0, 2), (2, 0)])
LOCAL_MEAN_SIGMA = 2.0  # pixels; an Ising site is +1 where it exceeds its Gaussian-weighted local mean


@dataclass(frozen=True, kw_only=True)
class MicroPatterns(Texture):
    """The 7 lowest Fourier magnitudes of the fitness of each of 35 blocks to its Markov random field.

    A block's field is fitted jointly on the frames of one clip only. Sites of equal energy are one micro-pattern
    (equation 2). Its fitness is its Gibbs weight in the smooth model, and its probability given the neighbours in
    the Ising model.

    Parameters
    ----------
    rate : float, default=3
        Approximate sampling rate, in frames per second.
    model : {"smooth", "ising"}, default="smooth"
        Type of Markov random field.
    attribute : {"intensity", "gabor"}, default="intensity"
        Value at each site: the intensity, or the mean Gabor magnitude over four orientations.
    order : {1, 2}, default=1
        Neighbourhood radius: 1 gives 4 neighbours, and 2 gives 12.
    """

    model: str = "smooth"
    attribute: str = "intensity"
    order: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model not in MODELS:
            raise make_unknown_choice_error("model", self.model, MODELS)
        if self.attribute not in ATTRIBUTES:
            raise make_unknown_choice_error("attribute", self.attribute, ATTRIBUTES)
        if self.order not in (1, 2):
            raise InputError(f"order must be 1 (4 neighbours) or 2 (12 neighbours), got {self.order!r}.")

    def compute_descriptors(self, images: np.ndarray) -> np.ndarray:
        """Return the Fourier magnitudes, with shape (n_frames, 35, 7)."""
        spectra = rfft2(self.compute_fitness(images), norm="forward")
        return np.abs(spectra[..., FREQUENCIES[:, 0], FREQUENCIES[:, 1]]).swapaxes(0, 1)

    def compute_fitness(self, images: np.ndarray) -> np.ndarray:
        """Return the fitness index of every site, from 0 to 1, with shape (n_blocks, n_frames, 16, 16)."""
        if self.attribute == "gabor":
            images = compute_gabor_magnitudes(images, range(1)).mean(axis=1)
        if self.model == "ising":
            images = np.where(images > gaussian_filter(images, LOCAL_MEAN_SIGMA, axes=(1, 2)), 1, -1).astype("f4")
        sites = _group_by_block(images)
        neighbours = _group_by_block(markov.extract_neighbours(images, int(self.order)))
        if self.model == "ising":
            parameters = markov.fit_ising(sites, neighbours)
            fitness = expit(-2 * markov.compute_ising_energy(sites, neighbours, parameters))
        else:
            weights = markov.fit_smooth(sites, neighbours)
            fitness = np.exp(-markov.compute_smooth_energy(sites, neighbours, weights))
        return fitness.reshape(-1, len(images), BLOCK_SIZE, BLOCK_SIZE)


def _group_by_block(images: np.ndarray) -> np.ndarray:
    """Rearrange (..., n_frames, height, width) to (..., n_blocks, n_frames * 16 * 16)."""
    *batch_shape, n_frames, _, _ = images.shape
    return np.moveaxis(extract_blocks(images), -5, -3).reshape(*batch_shape, -1, n_frames * BLOCK_SIZE**2)
