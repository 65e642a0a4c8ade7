"""Evaluation of a detector on still images, after training it on other subjects if it is trainable."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fhgbench.data.contracts import check_interface, validate_detections
from fhgbench.data.points import N_POINTS, compute_iod
from fhgbench.data.still import ImageCorpus, Still
from fhgbench.detection.base import TrainableDetector
from fhgbench.errors import InputError, check_count
from fhgbench.evaluation.landmark_metrics import compute_iod_errors
from fhgbench.evaluation.protocols import assign_subject_folds, make_splits
from fhgbench.runtime.isolation import isolate_component
from fhgbench.runtime.workspace import Workspace

log = logging.getLogger(__name__)

BATCH_SIZE = 32  # stills sent to a worker with one copy of the detector's model


@dataclass(frozen=True)
class TrainingPlan:
    """The training data of a trainable detector: `n_folds` folds of the test corpus, or else `load_corpus()`.

    With `prefer_pretrained`, the detector's existing model is used unless it was trained on a test subject.
    """

    n_folds: int | None = None
    load_corpus: Callable[[], ImageCorpus] | None = None
    prefer_pretrained: bool = False


@dataclass(frozen=True, eq=False)
class FittedDetector:
    """A detector, the origin of its model, and the indices of the stills that it may be tested on."""

    detector: Any
    origin: str
    test_indices: np.ndarray


@dataclass(frozen=True, eq=False)
class Detections:
    """Each still's points (n_stills, 17, 2), NaN without a face, and its `seconds`, NaN if it was unreadable."""

    corpus: ImageCorpus
    points: np.ndarray
    seconds: np.ndarray
    origin: str

    @cached_property
    def errors(self) -> np.ndarray:
        """Errors of shape (n_stills, 17); see `compute_iod_errors`."""
        return compute_iod_errors(self.points, np.array([still.points for still in self.corpus.stills]))

    @property
    def missed_mask(self) -> np.ndarray:
        """Whether no face was detected in each still."""
        return np.isnan(self.points).all(axis=(1, 2))


def fit_detectors(
    detector: Any, corpus: ImageCorpus, plan: TrainingPlan, workspace: Workspace
) -> Iterator[FittedDetector]:
    """Yield copies of the detector that together test every still once, never on a training subject."""
    stills, all_indices = corpus.stills, np.arange(len(corpus.stills))
    check_interface("detector", detector)
    _check_depth(detector, corpus)
    if not hasattr(detector, "fit"):
        yield FittedDetector(detector, "as it came", all_indices)
    elif isinstance(detector, TrainableDetector) and _uses_pretrained_model(detector, corpus, plan):
        yield FittedDetector(detector, str(detector.path or "shipped"), all_indices)
    elif plan.n_folds is not None:
        check_count("train.n_folds", plan.n_folds, minimum=2)
        subjects = [still.subject for still in stills]
        if len(set(subjects)) < plan.n_folds:
            raise InputError(
                f"train.n_folds={plan.n_folds} requires at least {plan.n_folds} subjects, and {corpus.name} has "
                f"{len(set(subjects))}. Decrease train.n_folds."
            )
        for split in make_splits(assign_subject_folds(subjects, plan.n_folds, workspace.seed)):
            fitted = _fit_copy(detector, [stills[index] for index in split.train], workspace)
            yield FittedDetector(fitted, f"{plan.n_folds} subject folds", split.test)
    elif plan.load_corpus is not None:
        training_corpus = plan.load_corpus()
        _check_depth(detector, training_corpus)
        _check_disjoint(training_corpus, corpus)
        yield FittedDetector(_fit_copy(detector, training_corpus.stills, workspace), training_corpus.name, all_indices)
    else:
        raise InputError("This detector requires training. Set train.n_folds, or name a corpus, as in train=london.")


def _uses_pretrained_model(detector: TrainableDetector, corpus: ImageCorpus, plan: TrainingPlan) -> bool:
    is_valid = plan.prefer_pretrained and detector.has_model() and not any(map(detector.was_trained_on, corpus.stills))
    if detector.path and not is_valid:
        cause = f"was trained on subjects of {corpus.name}" if plan.prefer_pretrained else "would be retrained"
        raise InputError(f"The model {detector.path} {cause}. Omit detector.path, or change dataset or train.")
    return is_valid


def _fit_copy(detector: Any, stills: Sequence[Still], workspace: Workspace) -> Any:
    with isolate_component(detector, workspace.seed) as fitted:
        fitted.fit(stills, workspace)
        return fitted


def _check_depth(detector: Any, corpus: ImageCorpus) -> None:
    if lacks_depth(detector, corpus):
        raise InputError(f"{corpus.name} has no range images. Use frgc, bosphorus or synthetic_stills.")


def lacks_depth(detector: Any, corpus: ImageCorpus) -> bool:
    """Return whether the detector requires range images that the corpus does not have."""
    return "depth" in getattr(detector, "needs", ()) and not corpus.has_depth


def _check_disjoint(train: ImageCorpus, test: ImageCorpus) -> None:
    training_identities = {identity for still in train.stills for identity in still.get_identities()}
    common_ids = [still.id for still in test.stills if not training_identities.isdisjoint(still.get_identities())]
    if common_ids:
        raise InputError(
            f"{len(common_ids)} images of {test.name}, such as {common_ids[0]}, show subjects who are also in the "
            f"training corpus {train.name}. Use train=folds, or another corpus."
        )


def run_detectors(detectors: Iterable[FittedDetector], corpus: ImageCorpus, workspace: Workspace) -> Detections:
    """Run each detector on its test stills. An unreadable image is named in a warning and counts as a missed face."""
    points = np.full((len(corpus.stills), N_POINTS, 2), np.nan)
    seconds = np.full(len(corpus.stills), np.nan)
    for fitted in detectors:
        stills = [corpus.stills[index] for index in fitted.test_indices]
        batches = [stills[start : start + BATCH_SIZE] for start in range(0, len(stills), BATCH_SIZE)]
        calls = [(fitted.detector, batch, workspace.seed) for batch in batches]
        results = [result for batch in workspace.map_calls(_detect_batch, calls, "detecting") for result in batch]
        for index, result in zip(fitted.test_indices, results, strict=True):
            if isinstance(result, InputError):
                log.warning("%s", result)
            else:
                points[index], seconds[index] = result
    if np.isnan(seconds).all():
        raise InputError(f"No image of {corpus.name} can be read; the first is {corpus.stills[0].id}. Check the files.")
    return Detections(corpus, points, seconds, fitted.origin)


def _detect_batch(detector: Any, stills: Sequence[Still], seed: int) -> list[tuple[np.ndarray, float] | InputError]:
    with isolate_component(detector, seed) as isolated:
        return [_detect_still(isolated, still) for still in stills]


def _detect_still(detector: Any, still: Still) -> tuple[np.ndarray, float] | InputError:
    try:
        image_data = still.source.read()
    except InputError as error:
        return error
    optional_inputs = {"depth": image_data.depth, "truth": still.points}
    keywords = {name: optional_inputs[name] for name in getattr(detector, "needs", ())}
    start_time = time.perf_counter()
    detections = detector.detect(image_data.image, **keywords)
    seconds = time.perf_counter() - start_time
    faces = validate_detections(detector, detections)
    return _select_labelled_face(faces, still.points), seconds


def _select_labelled_face(faces: np.ndarray, reference_points: np.ndarray) -> np.ndarray:
    """Return the first face whose eyes are within one IOD of the labelled ones, or else the first face."""
    iod = compute_iod(reference_points)
    nearby_faces = [face for face in faces if np.linalg.norm((face - reference_points)[:4].mean(axis=0)) < iod]
    return next(iter([*nearby_faces, *faces]), np.full(reference_points.shape, np.nan))
