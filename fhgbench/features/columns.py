"""Columns of a landmark table as features."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fhgbench.data.track import Track
from fhgbench.errors import InputError
from fhgbench.features.base import TrackFeatures


@dataclass(frozen=True, kw_only=True)
class Columns(TrackFeatures):
    """The table columns that match the given patterns.

    Parameters
    ----------
    rate : float, default=30
        Resampling rate of the track, in frames per second.
    columns : sequence of str
        Glob patterns of column names, such as ``"pose_R*"``; at least one.
    relative : bool, default=True
        Whether to subtract the first frame's values.
    """

    relative: bool = True
    needs_points: ClassVar[bool] = False

    def compute(self, track: Track) -> np.ndarray:
        """Return the matching columns, with shape (n_frames, n_columns)."""
        if not self.columns:
            raise InputError(
                "columns must have at least 1 pattern, got none. Set features.columns='[pose_R*,AU*_r]', for example."
            )
        values = np.hstack([track.arrays[pattern] for pattern in self.columns])
        return values - values[0] if self.relative else values
