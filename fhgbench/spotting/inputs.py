"""Conversion of channels to the network's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fhgbench.features.compression import compute_arcsinh
from fhgbench.spotting.channels import MIRROR, N_POSE, ROLL

STRIDE = 2  # frames per network step; the network runs once on the even frames and once on the odd ones
POOLING_RADIUS = 4  # steps on each side, over which means and energies are computed
MIN_STEP_STD, MIN_STD = 2e-3, 0.03  # so that a channel that is nearly constant in training is not amplified


@dataclass(frozen=True, eq=False)
class InputScaler:
    """Each channel's `mean`, its `std`, and the `step_std` of its change in one step; (n_channels,) each.

    If `has_band_inputs`, the inputs include `_compute_band_inputs`.
    """

    mean: np.ndarray
    std: np.ndarray
    step_std: np.ndarray
    has_band_inputs: bool

    @classmethod
    def from_segments(cls, segments: Sequence[np.ndarray], has_band_inputs: bool) -> Self:
        """Estimate the statistics from the channels of the training segments."""
        values = np.concatenate(segments)
        step_std = np.concatenate([segment[STRIDE:] - segment[:-STRIDE] for segment in segments]).std(axis=0)
        mean = np.where(MIRROR[: len(step_std)] > 0, values.mean(axis=0), 0)
        return cls(mean, np.maximum(values.std(axis=0), MIN_STD), np.maximum(step_std, MIN_STEP_STD), has_band_inputs)

    @property
    def n_channels(self) -> int:
        """The number of leading channels that the inputs require."""
        return len(self.mean)

    @property
    def n_inputs(self) -> int:
        """The number of inputs per step."""
        return self.compute_inputs(np.zeros((2 * POOLING_RADIUS + 2, 1, self.n_channels), np.float32)).shape[2]

    def adjust_channels(self, channels: np.ndarray) -> np.ndarray:
        """Drop surplus channels from the last axis, and fill absent ones with their constant mean."""
        absent_means = self.mean[channels.shape[-1] :]
        absent_channels = np.broadcast_to(absent_means, (*channels.shape[:-1], len(absent_means)))
        return np.concatenate([channels[..., : self.n_channels], absent_channels], axis=-1)

    def compute_inputs(self, channels: np.ndarray) -> np.ndarray:
        """Convert (n_steps, batch, n_channels) to (n_steps - 2 × POOLING_RADIUS - 1, batch, n_inputs).

        The inputs are each channel's velocity, its offset from the local mean, its local energy and its standardised
        value. Position and size have no standardised value, which would say nothing about a gesture. Large movements
        are compressed, so that small ones contribute.
        """
        scaled = (channels - channels[0]) / self.step_std
        velocity, valid_steps = np.diff(scaled, axis=0), slice(POOLING_RADIUS + 1, -POOLING_RADIUS)
        is_pose = np.arange(self.n_channels) < N_POSE
        gain = np.where(is_pose, 0.6, 0.2).astype(np.float32)  # expression is noisier than pose
        features = [
            gain * compute_arcsinh(3 * velocity[POOLING_RADIUS:-POOLING_RADIUS]),
            compute_arcsinh((scaled[valid_steps] - _compute_moving_mean(scaled[1:])) / 2),
            np.log(2 * _compute_moving_mean(np.abs(velocity)) + 0.2),
            ((channels[valid_steps] - self.mean) / (2 * self.std))[..., ROLL:],
        ]
        if self.has_band_inputs:
            features += _compute_band_inputs(velocity[..., :N_POSE])
        return np.concatenate(features, axis=2)


def _compute_band_inputs(velocity: np.ndarray) -> list[np.ndarray]:
    """Describe oscillation: the speed, the drift, the acceleration, its energy, and the reversed part of the path."""
    velocity, valid_steps = velocity.copy(), slice(POOLING_RADIUS, -POOLING_RADIUS)  # contiguous arrays are faster
    speed, acceleration = np.abs(velocity), np.diff(velocity, axis=0, prepend=velocity[:1])
    reversed_speeds = [
        _compute_moving_mean(speed, radius) - np.abs(_compute_moving_mean(velocity, radius))
        for radius in (POOLING_RADIUS, POOLING_RADIUS // 2)
    ]
    return [
        np.log(3 * speed[valid_steps] + 0.2),
        compute_arcsinh(2 * _compute_moving_mean(velocity)),
        0.6 * compute_arcsinh(3 * acceleration[valid_steps]),
        np.log(3 * _compute_moving_mean(np.abs(acceleration)) + 0.2),
        *(np.log(6 * values + 0.2) for values in reversed_speeds),
    ]


def _compute_moving_mean(values: np.ndarray, radius: int = POOLING_RADIUS) -> np.ndarray:
    """Average over `radius` steps on each side. The result lacks `POOLING_RADIUS` steps at each end."""
    step_count, first = len(values) - 2 * POOLING_RADIUS, POOLING_RADIUS - radius
    total = values[first : first + step_count].copy()
    for start in range(first + 1, POOLING_RADIUS + radius + 1):
        total += values[start : start + step_count]
    return total / (2 * radius + 1)
