"""Random convolutions after MiniRocket (Dempster et al., 2021), with kernels and biases that depend on no data.

MiniRocket samples its biases from the training clips, so each fold transforms every clip again. These features are
computed once per clip, and cached.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from fhgbench.data.track import Track
from fhgbench.errors import check_count
from fhgbench.features.base import BatchedFeatures
from fhgbench.features.head_and_shape import CHANNEL_UNITS, GESTURE_CHANNELS, HeadAndShape
from fhgbench.features.timing import resample_linear

FRAME_COUNT = 48
DILATIONS = np.array([1, 2, 3, 5])
KERNEL_LENGTH = 9
POSITIVE_TAP_COUNT = 3  # these taps have the weight 2, and the others -1
MAX_CHANNEL_COUNT = 9  # per kernel
BIAS_COUNT = 4  # per kernel
MEDIAN_BIAS = 3.0  # in `CHANNEL_UNITS`
PADDING = KERNEL_LENGTH // 2 * DILATIONS.max()
# The padded frame under each tap, with shape (n_dilations, n_frames, 9).
TAP_INDICES = (
    PADDING
    + np.arange(FRAME_COUNT)[:, None]
    + DILATIONS[:, None, None] * (np.arange(KERNEL_LENGTH) - KERNEL_LENGTH // 2)
)


@dataclass(frozen=True, kw_only=True)
class Convolutions(BatchedFeatures):
    """The proportion of frames at which each random convolution of head motion and expression exceeds each bias.

    The input is the change since the first frame in 21 channels of `HeadAndShape`, resampled to 48 frames.

    Parameters
    ----------
    rate : float, default=30
        Resampling rate of the track, in frames per second.
    kernels_per_dilation : int, default=84
        Number of kernels for each of the 4 dilations. Each kernel has 4 biases.
    seed : int, default=0
        Seed for the kernels and biases.
    """

    kernels_per_dilation: int = 84
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("kernels_per_dilation", self.kernels_per_dilation)
        check_count("seed", self.seed, minimum=0, maximum=2**32 - 1)

    def compute_views(self, tracks: Sequence[Track]) -> np.ndarray:
        """Return the proportions, with shape (1, n_views, 16 * kernels_per_dilation)."""
        weights, biases = sample_kernels(self.kernels_per_dilation, self.seed)
        channels = HeadAndShape(rate=self.rate).compute_views(tracks)[..., GESTURE_CHANNELS]
        changes = resample_linear(channels - channels[0], FRAME_COUNT) / CHANNEL_UNITS[GESTURE_CHANNELS]
        padded = np.zeros((len(tracks), FRAME_COUNT + 2 * PADDING, len(GESTURE_CHANNELS)), np.float32)
        padded[:, PADDING:-PADDING] = changes.swapaxes(0, 1)
        windows = padded.take(TAP_INDICES, axis=1).reshape(len(tracks), len(DILATIONS), FRAME_COUNT, -1)
        # With the frames first, the comparison and the count run over long contiguous rows.
        responses = np.moveaxis(windows @ weights, 2, 0).reshape(FRAME_COUNT, len(tracks), 1, -1)
        counts = (responses > biases.reshape(BIAS_COUNT, -1)).view(np.uint8).sum(axis=0, dtype=np.uint8)
        return counts.reshape(1, len(tracks), -1) / FRAME_COUNT


@cache
def sample_kernels(kernel_count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return weights (n_dilations, 9 * n_channels, kernel_count) and biases (4, n_dilations, kernel_count)."""
    rng = np.random.RandomState(seed)  # its stream is the same in every NumPy version, as saved recognisers require
    total_count = len(DILATIONS) * kernel_count
    taps = np.where(rng.rand(total_count, KERNEL_LENGTH).argsort(axis=1) < POSITIVE_TAP_COUNT, 2, -1)
    channel_counts = (2 ** rng.uniform(0, np.log2(MAX_CHANNEL_COUNT + 1), total_count)).astype(int)
    channel_mask = rng.rand(total_count, len(GESTURE_CHANNELS)).argsort(axis=1) < channel_counts[:, None]
    weights = (taps[:, :, None] * channel_mask[:, None]).reshape(len(DILATIONS), kernel_count, -1)
    shape = BIAS_COUNT, len(DILATIONS), kernel_count
    biases = MEDIAN_BIAS * rng.choice([-1, 1], shape) * rng.lognormal(size=shape)
    return np.ascontiguousarray(weights.transpose(0, 2, 1), np.float32), biases.astype(np.float32)
