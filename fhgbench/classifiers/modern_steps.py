"""The embeddings of `ensemble=modern`. Three members select from one row of statistics, which is extracted once."""

from typing import Self

import numpy as np

from fhgbench.classifiers.base import Sequences
from fhgbench.classifiers.steps import Step
from fhgbench.errors import InputError
from fhgbench.features.compression import compute_arcsinh
from fhgbench.features.head_and_shape import (
    CHANNEL_UNITS,
    LEVEL_ROWS,
    MOVEMENT_ROWS,
    N_PHASES,
    PEAK_CHANNELS,
    SHAPE_CHANNELS,
)

COURSE_ROW_COUNT = LEVEL_ROWS.stop + N_PHASES
CHANNEL_COUNT = len(CHANNEL_UNITS)
STATISTIC_COUNT = (MOVEMENT_ROWS.stop + COURSE_ROW_COUNT) * CHANNEL_COUNT + 1
CHANNEL_WEIGHTS = np.ones(CHANNEL_COUNT, np.float32)
CHANNEL_WEIGHTS[SHAPE_CHANNELS] = 3**-0.5  # they are many, and correlated
CHANNEL_WEIGHTS[PEAK_CHANNELS] = 0


class Row(Step):
    """The single row of each sequence, in single precision."""

    def fit(self, X: Sequences, y: object = None) -> Self:
        """Store the number of channels. `RidgeOnEmbedding` has validated the sequences `X`; `y` is ignored."""
        self.n_features_in_ = X[0].shape[1]
        return self

    def transform(self, X: Sequences) -> np.ndarray:
        """Return the rows, with shape (n_clips, n_channels)."""
        rows = np.concatenate(X, dtype=np.float32)
        if len(rows) != len(X):
            raise InputError(
                f"{type(self).__name__} requires one row per clip, got {len(rows)} for {len(X)} clips. Use Flatten."
            )
        return rows


class Levels(Row):
    """The levels, movement and duration in a row of `Statistics`, without the time course."""

    def transform(self, X: Sequences) -> np.ndarray:
        """Return the selected statistics, with shape (n_clips, 400)."""
        rows = _check_statistics(super().transform(X))
        return np.hstack([rows[:, : MOVEMENT_ROWS.stop * CHANNEL_COUNT], rows[:, -1:]])


class Course(Row):
    """The movement, time course and duration in a row of `Statistics`, without the levels, which identify the face.

    The time course is in `CHANNEL_UNITS` and is compressed, so that a gesture's form matters more than its size.
    """

    def transform(self, X: Sequences) -> np.ndarray:
        """Return the selected statistics, with shape (n_clips, 685)."""
        rows = _check_statistics(super().transform(X))
        statistics = rows[:, :-1].reshape(len(rows), -1, CHANNEL_COUNT)
        course = compute_arcsinh(statistics[:, MOVEMENT_ROWS.stop :] * (2 / CHANNEL_UNITS).astype(np.float32)) / 2
        weighted = np.hstack([statistics[:, MOVEMENT_ROWS], course]) * CHANNEL_WEIGHTS
        return np.hstack([weighted.reshape(len(rows), -1), rows[:, -1:]])


def _check_statistics(rows: np.ndarray) -> np.ndarray:
    if rows.shape[1] != STATISTIC_COUNT:
        raise InputError(
            f"The embedding requires the {STATISTIC_COUNT} Statistics of HeadAndShape with time_course=true, "
            f"got {rows.shape[1]} values per clip."
        )
    return rows
