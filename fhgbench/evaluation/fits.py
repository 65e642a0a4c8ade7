"""One fit of one estimator, its cache key, and the parallel execution of many fits."""

import time
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fhgbench.classifiers.base import compute_class_scores, fit_clone
from fhgbench.errors import InputError
from fhgbench.runtime.cache import Arrays, Cache
from fhgbench.runtime.fingerprint import compute_digest, compute_fingerprint
from fhgbench.runtime.isolation import isolate_component
from fhgbench.runtime.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Fit:
    """An estimator with its training and test sequences. `key` covers all that the scores depend on."""

    key: str
    estimator: Any
    train_sequences: list[np.ndarray]
    labels: np.ndarray
    subjects: np.ndarray
    test_sequences: list[np.ndarray]
    classes: Sequence[str]
    seed: int

    def fit_model(self) -> Any:
        """Return a fitted clone of the estimator."""
        with isolate_component(self.estimator, self.seed) as estimator:
            return self._fit_estimator(estimator)

    def _fit_estimator(self, estimator: Any) -> Any:
        return fit_clone(estimator, self.train_sequences, self.labels, self.subjects, self.seed)

    def compute_result(self) -> Arrays:
        """Return the test scores as ``values``, and the elapsed ``seconds``."""
        start_time = time.perf_counter()
        if len(set(self.labels)) == 1 or not self.test_sequences:  # many estimators reject these cases
            values = np.tile([float(name == self.labels[0]) for name in self.classes], (len(self.test_sequences), 1))
        else:
            with isolate_component(self.estimator, self.seed) as estimator:
                model = self._fit_estimator(estimator)
                values = compute_class_scores(model, self.test_sequences, self.classes)
        return {"values": values.reshape(-1, len(self.classes)), "seconds": np.array(time.perf_counter() - start_time)}


class FitFactory:
    """Creates the fits of one estimator on one set of rows. Rows without a face are neither trained on nor scored."""

    def __init__(
        self,
        estimator: Any,
        sequences: Sequence[np.ndarray | None],
        labels: Sequence[str],
        subjects: Sequence[str],
        classes: Sequence[str],
        seed: int,
    ) -> None:
        self.estimator, self.classes, self.seed = estimator, list(classes), seed
        self.sequences = {row: sequence for row, sequence in enumerate(sequences) if sequence is not None}
        self.labels, self.subjects = np.array(labels, dtype=str), np.array(subjects, dtype=str)
        self._sequence_digests = {row: compute_digest(sequence) for row, sequence in self.sequences.items()}
        self._config_digest = self._compute_config_digest()

    def with_estimator(self, estimator: Any) -> "FitFactory":
        """Return a factory for another estimator on the same rows."""
        factory = copy(self)
        factory.estimator = estimator
        factory._config_digest = factory._compute_config_digest()
        return factory

    def _compute_config_digest(self) -> str:
        return compute_fingerprint([self.estimator, Fit, self.classes, self.seed])

    def select_rows_with_face(self, rows: np.ndarray) -> list[int]:
        """Return those of `rows` that have features."""
        return [row for row in rows.tolist() if row in self.sequences]

    def make_fit(self, train_rows: np.ndarray, test_rows: np.ndarray) -> Fit:
        """Create the fit that trains on `train_rows` and scores `test_rows`."""
        train, test = self.select_rows_with_face(train_rows), self.select_rows_with_face(test_rows)
        if not train:
            raise InputError("A fold has no training clip with a face. Add clips, or use fewer folds.")
        labels, subjects = self.labels[train], self.subjects[train]
        digests = [[self._sequence_digests[row] for row in rows] for rows in (train, test)]
        key = compute_digest(self._config_digest, digests, labels.tolist(), subjects.tolist())
        train_sequences, test_sequences = [self.sequences[row] for row in train], [self.sequences[row] for row in test]
        return Fit(key, self.estimator, train_sequences, labels, subjects, test_sequences, self.classes, self.seed)


class FitTask(Protocol):
    """A fit of a classifier or of a spotter."""

    @property
    def key(self) -> str:
        """The cache key."""

    @property
    def estimator(self) -> Any:
        """The unfitted estimator."""

    def compute_result(self) -> Arrays:
        """Return the predictions as ``values``, and the elapsed ``seconds``."""


def run_fits(fits: Sequence[FitTask], workspace: Workspace) -> dict[str, np.ndarray]:
    """Return each fit's values by key. Equal fits run once, and each is cached as soon as it is complete."""
    fits_by_key = {fit.key: fit for fit in fits}
    entries = {key: entry for key in fits_by_key if (entry := workspace.cache.load_entry(key)) is not None}
    computed_count = 0
    # The first pass skips fits that another job has locked, so that jobs divide the work instead of blocking.
    for wait in (False, True):
        pending_fits = [fit for key, fit in fits_by_key.items() if key not in entries]
        results = workspace.map_calls(_run_fit, [(fit, workspace.cache, wait) for fit in pending_fits], "fitting")
        for fit, (entry, was_computed) in zip(pending_fits, results, strict=True):
            computed_count += was_computed
            if entry is not None:
                entries[fit.key] = entry
    workspace.fit_counts.update(
        fits_made=computed_count,
        fits_cached=len(entries) - computed_count,
        fit_milliseconds=round(1000 * _estimate_fit_seconds(fits_by_key, entries)),
    )
    return {key: entry["values"] for key, entry in entries.items()}


def _estimate_fit_seconds(fits: dict[str, FitTask], entries: dict[str, Arrays]) -> float:
    """Count each fit as its estimator's median, since the first fit of a process also imports and compiles."""
    seconds_by_estimator = defaultdict(list)
    for key, entry in entries.items():
        seconds_by_estimator[id(fits[key].estimator)].append(entry["seconds"])
    return float(sum(len(seconds) * np.median(seconds) for seconds in seconds_by_estimator.values()))


def _run_fit(fit: FitTask, cache: Cache, wait: bool) -> tuple[Arrays | None, bool]:
    return cache.get_or_compute(fit.key, fit.compute_result, wait)
