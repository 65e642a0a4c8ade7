"""A baseline tracker without motion."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fhgbench.data.points import N_POINTS
from fhgbench.data.track import Track
from fhgbench.data.video import Frame
from fhgbench.detection.base import Detector


@dataclass(frozen=True)
class Frozen:
    """Repeat the first complete detection of `detector` in all later frames."""

    detector: Detector

    def track(self, frames: Iterable[Frame]) -> list[Track]:
        """Return one track, which is NaN before the first detection."""
        points, rows, times = np.full((N_POINTS, 2), np.nan), [], []
        for frame in frames:
            if np.isnan(points).any():
                points = next(iter(self.detector.detect(frame.image)), points)
            rows.append(points)
            times.append(frame.time)
        return [Track(np.array(rows), np.array(times))]
