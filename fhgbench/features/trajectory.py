"""Landmark coordinates as features."""

from dataclasses import dataclass

import numpy as np

from fhgbench.data.points import compute_iod
from fhgbench.data.track import Track
from fhgbench.features.base import TrackFeatures


@dataclass(frozen=True, kw_only=True)
class Trajectory(TrackFeatures):
    """The matrix P (section 5.2.1): the displacement of each point from the first frame.

    Parameters
    ----------
    rate : float, default=30
        Resampling rate of the track, in frames per second.
    in_pixels : bool, default=False
        Whether the unit is pixels, as in the thesis, instead of the first frame's IOD.
    """

    in_pixels: bool = False

    def compute(self, track: Track) -> np.ndarray:
        """Return all x displacements then all y displacements, with shape (n_frames, 34)."""
        unit_length = 1 if self.in_pixels else compute_iod(track.points[0])
        displacements = (track.points - track.points[0]) / unit_length
        return displacements.transpose(0, 2, 1).reshape(len(track), -1)


@dataclass(frozen=True, kw_only=True)
class Points(TrackFeatures):
    """Point coordinates, for estimators that mirror or align faces themselves.

    The origin is the face's centroid in the first frame, and the unit is the clip's median IOD.

    Parameters
    ----------
    rate : float, default=30
        Resampling rate of the track, in frames per second.
    """

    def compute(self, track: Track) -> np.ndarray:
        """Return the coordinates x_0, y_0, x_1, ..., with shape (n_frames, 34)."""
        centred = track.points - track.points[0].mean(axis=0)
        return centred.reshape(len(track), -1) / np.median(compute_iod(track.points))
