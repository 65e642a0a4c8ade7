"""The axes and colours of signals, which the timeline, the review page and ELAN share."""

from collections.abc import Mapping, Sequence
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from fhgbench.signals import measurement
from fhgbench.signals.measurement import SIGNAL_NAMES, FaceSignals


class SignalGroup(NamedTuple):
    """Signals on one axis: their `colours` by column, and the axis's minimum extent and rounding step."""

    unit: str
    colours: Mapping[int, str]
    min_limits: tuple[float, float]
    step: float


SIGNAL_GROUPS = (
    SignalGroup(
        "degrees",
        {measurement.PITCH: "#d55e00", measurement.YAW: "#0072b2", measurement.ROLL: "#009e73"},
        (-10, 10),
        5,
    ),
    SignalGroup(
        "IOD",
        {
            measurement.EYE_OPENNESS: "#0072b2",
            measurement.BROW_HEIGHT: "#d55e00",
            measurement.MOUTH_WIDTH: "#777777",
            measurement.MOUTH_OPENING: "#cc79a7",
        },
        (0, 1),
        0.2,
    ),
)


def compute_axis_limits(signals: Sequence[FaceSignals], group: SignalGroup) -> tuple[float, float]:
    """Return one range for a group's signals in all faces, excluding the most extreme 0.1% at each end."""
    values = np.concatenate([face.values[:, list(group.colours)].ravel() for face in signals])
    values = values[np.isfinite(values)]
    low, high = np.quantile(values, [0.001, 0.999]) if len(values) else group.min_limits
    low, high = min(low, group.min_limits[0]), max(high, group.min_limits[1])
    return round(group.step * floor(low / group.step), 6), round(group.step * ceil(high / group.step), 6)


def get_short_name(column: int) -> str:
    """Return a signal's name for a legend."""
    return SIGNAL_NAMES[column].removesuffix("_degrees").replace("_", " ")
