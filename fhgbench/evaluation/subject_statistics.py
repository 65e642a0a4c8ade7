"""Per-subject sufficient statistics, the one definition from which a metric's estimate, interval and test derive.

A formula maps statistics to the metric under several weightings of the subjects at once. A row of ones gives the
estimate, omitting each subject gives the jackknife, and selecting subjects of two methods gives the permutation test.
To add a metric, return its `SubjectStatistics` from the task's ``collect_*_statistics``; if it is not a ratio of
sums, also add its formula to `FORMULAS`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Formula = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Maps values (n_rows, n_columns), each row's unit index and weights (n_weightings, n_units) to (n_weightings,)."""


def divide_or_nan(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide elementwise, with NaN where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def _sum_by_unit(values: np.ndarray, unit_indices: np.ndarray, unit_count: int) -> np.ndarray:
    return np.column_stack([np.bincount(unit_indices, column, unit_count) for column in values.T])


def _compute_ratio(values: np.ndarray, unit_indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Divide the sums of two columns: the numerator and the denominator."""
    totals = weights @ _sum_by_unit(values, unit_indices, weights.shape[1])
    return divide_or_nan(totals[:, 0], totals[:, 1])


def _compute_macro_ratio(values: np.ndarray, unit_indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Average the defined ratios of the classes, from a numerator column per class and then a denominator column."""
    numerators, denominators = np.hsplit(weights @ _sum_by_unit(values, unit_indices, weights.shape[1]), 2)
    return divide_or_nan(np.nansum(divide_or_nan(numerators, denominators), axis=1), (denominators > 0).sum(axis=1))


def _compute_mean_auc(values: np.ndarray, unit_indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Average the AUC over targets, from three columns: the target's index, 1 for a positive row, and the margin."""
    targets, is_positive, margins = values[:, 0], values[:, 1] > 0, values[:, 2]
    aucs = []
    for target in np.unique(targets):
        positive, negative = (targets == target) & is_positive, (targets == target) & ~is_positive
        positive_units, positive_indices = np.unique(unit_indices[positive], return_inverse=True)
        positive_margins, unit_count = margins[positive], weights.shape[1]
        concordant_counts = np.zeros((unit_count, len(positive_units)))
        for unit in np.unique(unit_indices[negative]):
            negative_margins = np.sort(margins[negative & (unit_indices == unit)])
            below, not_above = (np.searchsorted(negative_margins, positive_margins, side) for side in ("left", "right"))
            concordant_counts[unit] = np.bincount(positive_indices, (below + not_above) / 2, len(positive_units))
        positive_count = weights @ np.bincount(unit_indices[positive], minlength=unit_count)
        negative_count = weights @ np.bincount(unit_indices[negative], minlength=unit_count)
        concordant_count = np.einsum("ij,ij->i", weights @ concordant_counts, weights[:, positive_units])
        aucs.append(divide_or_nan(concordant_count, positive_count * negative_count))
    return np.mean(aucs, axis=0)


FORMULAS: dict[str, Formula] = {  # the keys are stored in run records
    "ratio": _compute_ratio,
    "macro_ratio": _compute_macro_ratio,
    "mean_auc": _compute_mean_auc,
}


@dataclass(frozen=True, eq=False)
class SubjectStatistics:
    """The sufficient statistics of one metric in one run.

    Attributes
    ----------
    formula : str
        A key of `FORMULAS`.
    subjects : list of str
        The distinct subjects, sorted.
    subject_indices : ndarray of shape (n_rows,)
        Each row's index into `subjects`.
    values : ndarray of shape (n_rows, n_columns)
        The columns that the formula expects.
    sample_count : float or None
        The number of observations, which bounds the effective sample size. None if the statistics are approximate.
    """

    formula: str
    subjects: list[str]
    subject_indices: np.ndarray
    values: np.ndarray
    sample_count: float | None

    @classmethod
    def from_rows(
        cls, formula: str, subjects: ArrayLike, values: ArrayLike, sample_count: float | None
    ) -> "SubjectStatistics":
        """Create statistics from each row's subject and values."""
        row_subjects = np.asarray(subjects, object).tolist()
        indices = {subject: index for index, subject in enumerate(sorted(set(row_subjects)))}
        subject_indices = np.array([indices[subject] for subject in row_subjects], int)
        return cls(formula, list(indices), subject_indices, np.asarray(values, float), sample_count)

    @classmethod
    def from_ratio(cls, subjects: ArrayLike, numerators: ArrayLike, denominators: ArrayLike = 1) -> "SubjectStatistics":
        """Create the statistics of ``sum(numerators) / sum(denominators)``, with one row per subject."""
        columns = np.column_stack(np.broadcast_arrays(np.asarray(numerators, float), denominators))
        rows = cls.from_rows("ratio", subjects, columns, None)
        totals = _sum_by_unit(rows.values, rows.subject_indices, len(rows.subjects))
        return cls("ratio", rows.subjects, np.arange(len(totals)), totals, float(totals[:, 1].sum()))

    @classmethod
    def from_record(cls, fields: Mapping[str, Any]) -> "SubjectStatistics":
        """Create statistics from the result of `to_record`."""
        return cls.from_rows(fields["formula"], fields["subjects"], fields["values"], fields["sample_count"])

    def to_record(self) -> dict[str, Any]:
        """Return the fields that result.json stores."""
        return {
            "formula": self.formula,
            "subjects": [self.subjects[index] for index in self.subject_indices],
            "values": self.values.tolist(),
            "sample_count": self.sample_count,
        }

    def compute_weighted(self, weights: np.ndarray) -> np.ndarray:
        """Compute the metric under each row of `weights` (n_weightings, n_subjects); NaN if undefined."""
        return FORMULAS[self.formula](self.values, self.subject_indices, weights)

    def compute_estimate(self) -> float:
        """Compute the metric, pooled over all subjects."""
        return self._compute_pooled(self.values)

    def compute_by_subject(self) -> dict[str, float]:
        """Compute the metric of each subject for whom it is defined."""
        values = [self._compute_pooled(self.values[self.subject_indices == i]) for i in range(len(self.subjects))]
        return {subject: value for subject, value in zip(self.subjects, values, strict=True) if not np.isnan(value)}

    def _compute_pooled(self, rows: np.ndarray) -> float:
        return float(FORMULAS[self.formula](rows, np.zeros(len(rows), int), np.ones((1, 1)))[0])
