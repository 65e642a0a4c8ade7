"""``task=detect``: one detector on still images."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fhgbench.config.instantiation import Config, instantiate_node
from fhgbench.config.unused import discard_unused
from fhgbench.data.contracts import check_interface
from fhgbench.data.points import N_CORNERS
from fhgbench.data.still import ImageCorpus
from fhgbench.detection.base import TrainableDetector
from fhgbench.errors import InputError
from fhgbench.evaluation.detector_runner import Detections, FittedDetector, TrainingPlan, fit_detectors, run_detectors
from fhgbench.evaluation.landmark_metrics import collect_landmark_statistics, compute_landmark_metrics, summarise_errors
from fhgbench.formats.detected_points import write_points
from fhgbench.records.run_directory import SUMMARY_FILE
from fhgbench.reports.detection_errors import (
    SINGLE_LANDMARK_GROUPS,
    compute_landmark_table,
    plot_error_curves,
    plot_worst_cases,
)
from fhgbench.reports.plots import save_figure
from fhgbench.reports.table import Table
from fhgbench.runtime.files import write_text
from fhgbench.runtime.fingerprint import compute_digest
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks.inputs import load_corpus
from fhgbench.tasks.outcome import compute_error_curve, record_statistics

POINTS_FILE = "points.csv"


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Train the detector if necessary, run it on every image, and score it on the labelled ones."""
    detector = build_detector(config["detector"])
    if not hasattr(detector, "fit"):
        discard_unused(config, "train", f"{type(detector).__name__} is not trainable")
    plan = build_training_plan(config)
    corpus = load_image_corpus(config["dataset"])
    trains_one_model = isinstance(detector, TrainableDetector) and not plan.prefer_pretrained and plan.n_folds is None
    if config["output"] and not trains_one_model:
        raise InputError("output= requires a built-in detector and a training corpus, as in train=london.")
    fitted_detectors: Iterable[FittedDetector] = fit_detectors(detector, corpus, plan, workspace)
    if config["output"]:
        (fitted,) = fitted_detectors = list(fitted_detectors)
        fitted.detector.save_model(Path(config["output"]).expanduser() / f"{config['choices']['detector']}.npz")
    detections = run_detectors(fitted_detectors, corpus, workspace)

    write_points(run_directory / POINTS_FILE, [still.id for still in corpus.stills], detections.points)
    metrics = {
        "images_without_face": int(detections.missed_mask.sum()),
        "images_unreadable": int(np.isnan(detections.seconds).sum()),
        "milliseconds_per_image": 1000 * float(np.nanmedian(detections.seconds)),
    }
    uses_reference = "truth" in getattr(detector, "needs", ())
    outcome = {"corpus": corpus.name, "model": detections.origin, "given_truth": uses_reference}
    if np.isnan(detections.errors[:, :N_CORNERS]).all():
        write_text(
            run_directory / SUMMARY_FILE,
            f"{config['name']} found a face in {(~detections.missed_mask).sum()} of {len(corpus.stills)} images. "
            f"None is labelled. The points are in {run_directory / POINTS_FILE}",
        )
        return outcome | {"metrics": metrics}
    error_fields = _record_errors(detections, f"{config['name']} on {corpus.name}", run_directory)
    return outcome | error_fields | {"metrics": error_fields["metrics"] | metrics}


def _record_errors(detections: Detections, title: str, run_directory: Path) -> dict[str, Any]:
    """Write the per-landmark metrics and the figures. ``folds`` is equal for comparable runs."""
    errors, stills = detections.errors, detections.corpus.stills
    write_text(run_directory / "landmarks.csv", Table(title, compute_landmark_table(errors)).to_csv())
    save_figure(plot_error_curves({"": errors}, SINGLE_LANDMARK_GROUPS), run_directory / "errors.png", title)
    save_figure(plot_worst_cases(detections), run_directory / "worst.png", f"{title}: the worst cases")
    corner_errors, subjects = errors[:, :N_CORNERS], [still.subject for still in stills]
    all_point_metrics = {f"{name}_all_points": value for name, value in compute_landmark_metrics(errors).items()}
    return {
        "folds": compute_digest([still.get_identities() for still in stills], *(still.points for still in stills)),
        "metrics": summarise_errors(corner_errors, subjects) | all_point_metrics,
        "error_curve": compute_error_curve(corner_errors),
        **record_statistics(collect_landmark_statistics(corner_errors, subjects)),
    }


def build_detector(node: Config) -> Any:
    """Instantiate a detector's config node."""
    detector = instantiate_node(node)
    check_interface("detector", detector)
    return detector


def load_image_corpus(node: Config) -> ImageCorpus:
    """Load the corpus of a dataset node, which must hold still images."""
    corpus = load_corpus(node)
    if not isinstance(corpus, ImageCorpus):
        raise InputError(f"{corpus.name} has clips, and detection requires still images. Try dataset=synthetic_stills.")
    return corpus


def build_training_plan(config: Config) -> TrainingPlan:
    """Convert the ``train`` group to a training plan."""
    node = config.get("train", {})
    load_training_corpus = partial(load_image_corpus, node["corpus"]) if "corpus" in node else None
    return TrainingPlan(node.get("n_folds"), load_training_corpus, node.get("prefer_pretrained", False))
