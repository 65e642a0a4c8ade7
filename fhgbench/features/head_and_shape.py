"""The features of `ensemble=modern`: head motion separated from facial shape, and their statistics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from fhgbench.data import points as p
from fhgbench.data.track import Track, interpolate_rows
from fhgbench.features.base import BatchedFeatures, TrackFeatures, compute_views
from fhgbench.features.geometric import FEATURE_NAMES, compute_geometric_features
from fhgbench.features.timing import resample_linear, smooth_rows

# Gaussian sigmas, in seconds. Consecutive pairs bound a high-frequency band (nods, speech) and a low-frequency band.
BAND_SIGMAS = (0.023, 0.067, 0.167)
NOISE_SIGMA = 0.033
NOISE_FLOOR = 1e-3  # IOD; smaller movement is tracker noise, so this offset bounds the logarithms
QUANTILES = np.array([0.05, 0.5, 0.95])
N_PHASES = 5
SAMPLES_PER_PHASE = 10
# The rows of `Statistics`, each with a value per channel. The time course follows them.
LEVEL_ROWS, MOVEMENT_ROWS = slice(0, 4), slice(4, 7)

# The channels of `HeadAndShape`.
HEAD_CHANNELS, SHAPE_CHANNELS, GEOMETRIC_CHANNELS = np.split(np.arange(57), [6, 40])
PEAK_CHANNELS = GEOMETRIC_CHANNELS[[FEATURE_NAMES.index("peaks of y"), FEATURE_NAMES.index("peaks of x")]]
GESTURE_CHANNELS = np.setdiff1d(np.r_[HEAD_CHANNELS, GEOMETRIC_CHANNELS], PEAK_CHANNELS)
CHANNEL_UNITS = np.r_[
    [0.07, 0.07, 0.02, 0.02, 0.04, 0.04],
    np.full(len(SHAPE_CHANNELS), 0.025),
    [0.07, 0.07, 1, 1, 0.05, 0.02, 0.05, 0.02, 0.02, 0.1, 0.1, 0.05, 0.02, 0.03, 0.03, 0.1, 0.06],
]
"""Each channel's typical standard deviation within a clip, rounded from the synthetic corpus."""


@dataclass(frozen=True, kw_only=True)
class HeadAndShape(BatchedFeatures):
    """Head motion (6 channels), facial shape (34) and the absolute geometric features (17).

    Head motion is the change since the first frame in x, y, log scale, roll, and the nose tip's position relative
    to the eyes, which indicates yaw and pitch. Shape is the points aligned so that the eye centres are at ±0.5.
    It is absolute, because a clip from a conversation may have one expression throughout.

    Parameters
    ----------
    rate : float, default=30
        Resampling rate of the track, in frames per second.
    """

    def compute_views(self, tracks: Sequence[Track]) -> np.ndarray:
        """Return the features, with shape (n_frames, n_views, 57)."""
        points = np.stack([track.points for track in tracks], axis=1, dtype=float)
        return _compute_channels(points.tobytes(), len(tracks), self.rate).copy()


@lru_cache(maxsize=1)  # the extractors of an ensemble request the same clip in turn
def _compute_channels(point_bytes: bytes, view_count: int, rate: float) -> np.ndarray:
    points = np.frombuffer(point_bytes, float).reshape(-1, view_count, p.N_POINTS, 2)
    coordinates, axis = points.view(complex)[..., 0], p.compute_eye_axis(points).view(complex)
    centre = coordinates[..., : p.RIGHT_EYE_OUTER + 1].mean(axis=-1, keepdims=True)
    shape = (coordinates - centre) / axis
    translation = (centre - centre[0]) / np.median(np.abs(axis), axis=0)
    nose_motion = (shape - shape[0])[..., p.NOSE_TIP, None]
    channels = np.concatenate([translation, np.log(axis / axis[0]), nose_motion, shape], axis=-1).view(float)
    return np.concatenate([channels, compute_geometric_features(points, rate)], axis=-1)


@dataclass(frozen=True, kw_only=True)
class Statistics(BatchedFeatures):
    """Per-clip statistics: each channel's levels and its movement in three frequency bands, then the log duration.

    Parameters
    ----------
    rate : float, default=30
        Resampling rate of the track, in frames per second.
    extractor : TrackFeatures
        Computes the channels to summarise.
    time_course : bool, default=False
        Whether to add the levels relative to the first frame, and each channel's mean in five phases of the clip.
    """

    extractor: TrackFeatures
    time_course: bool = False

    def compute_views(self, tracks: Sequence[Track]) -> np.ndarray:
        """Return the statistics, with shape (1, n_views, n_statistics)."""
        views = compute_views(self.extractor, tracks)
        channels = views.reshape(len(views), -1)
        smoothed = smooth_rows(channels, NOISE_SIGMA * self.rate)
        quantiles = interpolate_rows(np.sort(smoothed, axis=0), QUANTILES * (len(channels) - 1))
        levels = np.vstack([quantiles, smoothed.mean(axis=0)])
        bands = np.diff([smooth_rows(channels, sigma_seconds * self.rate) for sigma_seconds in BAND_SIGMAS], axis=0)
        statistics = [levels, np.log(smoothed.std(axis=0) + 2 * NOISE_FLOOR), np.log(bands.std(axis=1) + NOISE_FLOOR)]
        if self.time_course:
            resampled = resample_linear(smoothed - levels[-1], SAMPLES_PER_PHASE * N_PHASES)
            statistics += [levels - smoothed[0], resampled.reshape(N_PHASES, SAMPLES_PER_PHASE, -1).mean(axis=1)]
        rows = np.vstack(statistics).reshape(-1, *views.shape[1:]).swapaxes(0, 1).reshape(len(tracks), -1)
        log_durations = np.full((len(tracks), 1), np.log(len(tracks[0]) / self.rate))
        return np.hstack([rows, log_durations])[None]


@dataclass(frozen=True, kw_only=True)
class Mirrored(TrackFeatures):
    """The channels of an extractor, followed by the same channels for the mirrored face.

    Parameters
    ----------
    rate : float, default=30
        Resampling rate of the track, in frames per second.
    extractor : TrackFeatures
        Computes the channels of each view.
    """

    extractor: TrackFeatures

    def compute(self, track: Track) -> np.ndarray:
        """Return both views, with shape (n_rows, 2 * n_channels)."""
        mirrored_track = replace(track, points=p.mirror_points(track.points))
        views = compute_views(self.extractor, [track, mirrored_track])
        return views.reshape(len(views), -1)
