"""The 17 geometric features of Tables 5.1 and 5.2."""

from dataclasses import dataclass

import numpy as np

from fhgbench.data import points as p
from fhgbench.data.track import Track
from fhgbench.features.base import TrackFeatures
from fhgbench.features.timing import smooth_rows

FEATURE_NAMES = (
    "mean x", "mean y", "peaks of y", "peaks of x", "mouth width", "lip corner speed", "brow height",
    "brow gap", "brow gap change", "nose x", "nose y", "eye width ratio", "inner eye distance",
    "brow raise", "mouth opening", "lip perimeter", "nose to lip corners",
)  # fmt: skip
PEAK_SMOOTHING_SIGMA = 0.04  # seconds
PEAK_PROMINENCE = 0.03  # IOD
MIN_EYE_WIDTH = 0.05  # IOD; keeps the eye width ratio finite in a profile view
DISTANCE_PAIRS = np.array([
    (p.LEFT_BROW_INNER, p.LEFT_EYE_INNER), (p.RIGHT_BROW_INNER, p.RIGHT_EYE_INNER),
    (p.LEFT_BROW_MIDDLE, p.LEFT_EYE_OUTER), (p.RIGHT_BROW_MIDDLE, p.RIGHT_EYE_OUTER),
    (p.MOUTH_LEFT, p.UPPER_LIP), (p.MOUTH_LEFT, p.LOWER_LIP),
    (p.MOUTH_RIGHT, p.UPPER_LIP), (p.MOUTH_RIGHT, p.LOWER_LIP),
    (p.NOSE_TIP, p.MOUTH_LEFT), (p.NOSE_TIP, p.MOUTH_RIGHT),
    (p.LEFT_BROW_INNER, p.RIGHT_BROW_INNER), (p.MOUTH_LEFT, p.MOUTH_RIGHT),
    (p.LEFT_EYE_OUTER, p.LEFT_EYE_INNER), (p.RIGHT_EYE_INNER, p.RIGHT_EYE_OUTER), (p.LEFT_EYE_INNER, p.RIGHT_EYE_INNER),
])  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Geometric(TrackFeatures):
    """The matrix G (section 5.2.2): 17 geometric features in the order of `FEATURE_NAMES`, with lengths in IOD.

    Parameters
    ----------
    rate : float, default=30
        Resampling rate of the track, in frames per second.
    relative : bool, default=True
        Whether to subtract the first frame's values. Absolute lengths depend more on the subject than on the gesture.
    in_pixels : bool, default=False
        Whether features 1, 2 and 13 are image coordinates and a length in pixels, as in the thesis. Otherwise they
        are in the first frame's IOD, and 1 and 2 are displacements from that frame.
    """

    relative: bool = True
    in_pixels: bool = False

    def compute(self, track: Track) -> np.ndarray:
        """Return the features, with shape (n_frames, 17)."""
        features = compute_geometric_features(track.points, self.rate)
        if self.in_pixels:
            features[:, :2] = track.points.mean(axis=1)
            features[:, FEATURE_NAMES.index("inner eye distance")] *= p.compute_iod(track.points[0])
        return features - features[0] if self.relative else features


def compute_geometric_features(points: np.ndarray, rate: float) -> np.ndarray:
    """Compute features (n_frames, ..., 17) from `points` (n_frames, ..., 17, 2) at `rate` frames per second."""
    iod = p.compute_iod(points)
    displacements = (points - points[0]) / iod[0][..., None, None]
    x, y = np.moveaxis(points / iod[..., None, None], (-1, -2), (0, 1))
    first, second = DISTANCE_PAIRS.T
    distances = np.hypot(x[first] - x[second], y[first] - y[second])
    brow_heights, lip_sides, nose_to_corners = distances[:4], distances[4:8], distances[8:10]
    brow_gap, mouth_width, left_eye_width, right_eye_width, inner_eye_distance = distances[10:]

    mean_position = displacements.mean(axis=-2)
    peak_counts = _count_peaks(mean_position, rate)
    corner_y = (displacements[..., p.MOUTH_LEFT, 1] + displacements[..., p.MOUTH_RIGHT, 1]) / 2
    features = [
        mean_position[..., 0],
        mean_position[..., 1],
        peak_counts[..., 1],
        peak_counts[..., 0],
        mouth_width,
        corner_y - np.concatenate([corner_y[:1], corner_y[:-1]]),
        brow_heights.sum(axis=0) / 2,
        np.abs(x[p.RIGHT_BROW_INNER] - x[p.LEFT_BROW_INNER]),
        brow_gap - brow_gap[0],
        displacements[..., p.NOSE_TIP, 0],
        displacements[..., p.NOSE_TIP, 1],
        right_eye_width / np.maximum(left_eye_width, MIN_EYE_WIDTH),
        inner_eye_distance * iod / iod[0],
        np.maximum(brow_heights[0], brow_heights[1]),
        np.abs(y[p.LOWER_LIP] - y[p.UPPER_LIP]),
        lip_sides.sum(axis=0),
        nose_to_corners.sum(axis=0),
    ]
    return np.stack(features, axis=-1)


def _count_peaks(positions: np.ndarray, rate: float) -> np.ndarray:
    """Return the cumulative count of prominent extrema along the first axis; the last is the thesis's count."""
    from scipy.signal import find_peaks  # slow to import, and cached features do not need it

    smoothed = smooth_rows(positions, PEAK_SMOOTHING_SIGMA * rate).reshape(len(positions), -1).T
    # One search covers all signals and their negatives. An infinite sample ends a peak's base as a signal's end does.
    signals = np.full((2, len(smoothed), len(positions) + 1), np.inf)
    signals[..., 1:] = smoothed, -smoothed
    peak_mask = np.zeros(signals.shape, bool)
    peak_mask.flat[find_peaks(signals.ravel(), prominence=PEAK_PROMINENCE)[0]] = True
    return peak_mask[..., 1:].any(axis=0).T.cumsum(axis=0).reshape(positions.shape)
