"""The MiniRocket transform (Dempster et al., 2021).

For a given seed it has the kernels and features of aeon's, which takes a minute to compile.
"""

from itertools import combinations
from typing import Self

import numpy as np
from numba import njit
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state

from fhgbench.features.convolutions import KERNEL_LENGTH, MAX_CHANNEL_COUNT, POSITIVE_TAP_COUNT

MAX_DILATION_COUNT = 32
GOLDEN_RATIO = (np.sqrt(5) + 1) / 2
# A kernel has the weight 2 at three taps, and -1 at the others.
POSITIVE_TAPS = np.array(list(combinations(range(KERNEL_LENGTH), POSITIVE_TAP_COUNT)))
PATTERN_COUNT = len(POSITIVE_TAPS)
CENTRE_TAP = KERNEL_LENGTH // 2
_UNUSED_CHANNEL = -1


class MiniRocketTransform(TransformerMixin, BaseEstimator):
    """The proportion of frames at which each dilated convolution exceeds a bias.

    Parameters
    ----------
    n_kernels : int, default=10000
        Number of features, rounded down to a positive multiple of 84.
    random_state : int, optional
        Seed for the kernels' channels, and for the clips from which the biases are taken.

    Attributes
    ----------
    dilations_ : ndarray of shape (n_dilations,)
        Distance between taps, in frames.
    channels_ : ndarray of shape (n_dilations, 84, 9)
        The channels that each kernel sums, padded with -1.
    biases_ : list of ndarray of shape (n_biases, 84)
        The thresholds of each dilation.
    """

    def __init__(self, n_kernels: int = 10_000, random_state: int | None = None) -> None:
        self.n_kernels = n_kernels
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        """Sample the kernels for `X` of shape (n_clips, n_channels, n_frames); `y` is ignored."""
        clips = np.ascontiguousarray(X, dtype=np.float32)
        clip_count, channel_count, frame_count = clips.shape
        self.dilations_, bias_counts = _allocate_dilations(frame_count, max(1, self.n_kernels // PATTERN_COUNT))
        self.channels_ = _sample_channels(len(self.dilations_), channel_count, check_random_state(self.random_state))
        clip_indices = check_random_state(self.random_state).randint(clip_count, size=self.channels_.shape[:2])
        # A low-discrepancy sequence spreads each kernel's quantiles evenly.
        quantiles = (np.arange(1, PATTERN_COUNT * bias_counts.sum() + 1) * GOLDEN_RATIO % 1).astype(np.float32)
        positions = np.split(quantiles.astype(float) * (frame_count - 1), PATTERN_COUNT * bias_counts.cumsum()[:-1])
        self.biases_ = []
        for index, dilation in enumerate(self.dilations_):
            biases = np.empty((bias_counts[index], PATTERN_COUNT), np.float32)
            for pattern, pattern_positions in enumerate(positions[index].reshape(PATTERN_COUNT, -1)):
                kernel = slice(pattern, pattern + 1)
                clip = clips[clip_indices[index, pattern]]
                (response,) = _convolve_clip(clip, dilation, POSITIVE_TAPS[kernel], self.channels_[index, kernel])
                biases[:, pattern] = np.interp(pattern_positions, np.arange(frame_count), np.sort(response))
            self.biases_.append(biases)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return float32 features of shape (n_clips, n_features), for `X` of shape (n_clips, n_channels, n_frames)."""
        clips = np.ascontiguousarray(X, dtype=np.float32)
        if self.channels_.max() >= clips.shape[1]:  # the compiled loops do not check bounds
            raise ValueError(f"X has {clips.shape[1]} channels, but the kernels use channel {self.channels_.max()}.")
        features = np.empty((len(clips), sum(biases.size for biases in self.biases_)), np.float32)
        start = 0
        for index, (dilation, biases) in enumerate(zip(self.dilations_, self.biases_, strict=True)):
            # Every second kernel ignores the frames at which it overlaps the zero padding.
            margins = (index + np.arange(PATTERN_COUNT)) % 2 * CENTRE_TAP * dilation
            _pool_responses(clips, dilation, POSITIVE_TAPS, self.channels_[index], margins, biases, features, start)
            start += biases.size
        return features


def _allocate_dilations(frame_count: int, bias_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return exponentially spaced dilations, and each one's share of the `bias_count` biases of a pattern."""
    step_count = min(bias_count, MAX_DILATION_COUNT)
    max_exponent = np.log2((frame_count - 1) / (KERNEL_LENGTH - 1))
    dilations, step_counts = np.unique(np.logspace(0, max_exponent, step_count, base=2).astype(int), return_counts=True)
    bias_counts = (step_counts * (bias_count / step_count)).astype(int)
    np.add.at(bias_counts, np.arange(bias_count - bias_counts.sum()) % len(dilations), 1)
    return dilations, bias_counts


def _sample_channels(dilation_count: int, channel_count: int, rng: np.random.RandomState) -> np.ndarray:
    """Sample a log-uniform number of distinct channels for each kernel."""
    max_exponent = np.log2(min(channel_count, MAX_CHANNEL_COUNT) + 1)
    sizes = (2 ** rng.uniform(0, max_exponent, dilation_count * PATTERN_COUNT)).astype(int)
    channels = np.full((len(sizes), MAX_CHANNEL_COUNT), _UNUSED_CHANNEL)
    for row, size in zip(channels, sizes, strict=True):
        row[:size] = rng.permutation(channel_count)[:size]
    return channels.reshape(dilation_count, PATTERN_COUNT, MAX_CHANNEL_COUNT)


@njit(cache=True)
def _convolve_clip(clip: np.ndarray, dilation: int, taps: np.ndarray, channels: np.ndarray) -> np.ndarray:
    """Return the response of each kernel, of shape (n_kernels, n_frames).

    A response is three times the sum at the positive taps, less the sum at all taps, which the kernels share.
    """
    channel_count, frame_count = clip.shape
    padding = CENTRE_TAP * dilation
    tripled = np.zeros((channel_count, frame_count + 2 * padding), np.float32)
    negated_sums = np.empty((channel_count, frame_count), np.float32)
    padded = np.zeros(frame_count + 2 * padding, np.float32)
    is_prepared = np.zeros(channel_count, np.bool_)
    responses = np.zeros((len(taps), frame_count), np.float32)
    for kernel in range(len(taps)):
        response = responses[kernel]
        for channel in channels[kernel]:
            if channel == _UNUSED_CHANNEL:
                break
            negated_sum = negated_sums[channel]
            if not is_prepared[channel]:
                is_prepared[channel] = True
                values, padded_values, tripled_values = clip[channel], padded[padding:], tripled[channel, padding:]
                for frame in range(frame_count):
                    padded_values[frame] = values[frame]
                    tripled_values[frame] = np.float32(3) * values[frame]
                    negated_sum[frame] = -values[frame]
                for tap in range(KERNEL_LENGTH):
                    if tap != CENTRE_TAP:
                        shifted = padded[tap * dilation :]
                        for frame in range(frame_count):
                            negated_sum[frame] -= shifted[frame]
            first = tripled[channel, taps[kernel, 0] * dilation :]
            second = tripled[channel, taps[kernel, 1] * dilation :]
            third = tripled[channel, taps[kernel, 2] * dilation :]
            for frame in range(frame_count):
                response[frame] += negated_sum[frame] + first[frame] + second[frame] + third[frame]
    return responses


@njit(cache=True)
def _pool_responses(
    clips: np.ndarray,
    dilation: int,
    taps: np.ndarray,
    channels: np.ndarray,
    margins: np.ndarray,
    biases: np.ndarray,
    features: np.ndarray,
    start: int,
) -> None:
    """Write the features of one dilation from column `start`. The inner loop is over kernels, and vectorises."""
    frame_count, bias_count = clips.shape[2], len(biases)
    transposed = np.full((frame_count, PATTERN_COUNT), -np.inf, np.float32)
    counts = np.empty(PATTERN_COUNT, np.int32)
    for clip_index in range(len(clips)):
        responses = _convolve_clip(clips[clip_index], dilation, taps, channels)
        for kernel in range(PATTERN_COUNT):
            for frame in range(margins[kernel], frame_count - margins[kernel]):
                transposed[frame, kernel] = responses[kernel, frame]
        for bias_index in range(bias_count):
            thresholds = biases[bias_index]
            for kernel in range(PATTERN_COUNT):
                counts[kernel] = 0
            for frame in range(frame_count):
                for kernel in range(PATTERN_COUNT):
                    counts[kernel] += np.int32(transposed[frame, kernel] > thresholds[kernel])
            for kernel in range(PATTERN_COUNT):
                proportion = counts[kernel] / (frame_count - 2 * margins[kernel])
                features[clip_index, start + kernel * bias_count + bias_index] = proportion
