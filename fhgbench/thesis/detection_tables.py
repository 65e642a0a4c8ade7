"""The tables and error curves of chapter 3."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fhgbench.data import points as p
from fhgbench.errors import InputError
from fhgbench.evaluation.detector_runner import Detections
from fhgbench.evaluation.landmark_metrics import compute_landmark_metrics
from fhgbench.reports.detection_errors import LandmarkGroups, plot_error_curves
from fhgbench.thesis.study import StillStudy, TableOutput

FIDUCIAL_GROUPS: LandmarkGroups = {"outer eye": [0, 3], "inner eye": [1, 2], "nose tip": [6], "mouth": [4, 5]}
"""The fiducial indices, pooled as in the thesis's figures."""

_UNIT_NOTE = "Errors are means over the fiducials of the faces that were found, in pixels at an IOD of 100."


def make_missing_depth_error(study: StillStudy) -> InputError:
    """Create the error for a table that requires range images."""
    return InputError(
        f"This table requires depth data, but {study.corpus.name} has no range images. "
        "Set dataset=frgc, bosphorus or synthetic_stills."
    )


def run_all_detectors(study: StillStudy) -> tuple[dict[str, Detections], list[str]]:
    """Run each detector that supports the corpus; return the detections by name, and notes for the table."""
    results = {name: study.run_detector(detector) for name, detector in study.select_detectors().items()}
    if not results:
        raise make_missing_depth_error(study)
    if np.isnan(next(iter(results.values())).errors).all():
        raise InputError(f"{study.corpus.name} has no labelled points to compute errors from. Add .pts files.")
    origins = dict.fromkeys(detections.origin for detections in results.values())
    notes = [f"Training: {', '.join(origins)}."]
    if skipped := [name for name in study.detectors if name not in results]:
        notes.append(f"Not run, for want of range images (frgc, bosphorus, synthetic_stills): {', '.join(skipped)}.")
    return results, notes


def compute_mean_error(detections: Detections) -> float:
    """Return the mean fiducial error over the detected faces, in per cent of the IOD."""
    fiducial_errors = detections.errors[:, : p.N_FIDUCIALS]
    return 100 * float(pd.Series(fiducial_errors[np.isfinite(fiducial_errors)]).mean())


def build_error_curves(study: StillStudy) -> TableOutput:
    """Build Figures 3.8-3.10, 3.16, 3.17 and 3.19: the cumulative errors of each detector."""
    results, notes = run_all_detectors(study)
    errors_by_detector = {name: detections.errors for name, detections in results.items()}
    rows = {}
    for name, errors in errors_by_detector.items():
        rows[name] = {
            group: compute_landmark_metrics(errors[:, indices])["within_10"]
            for group, indices in FIDUCIAL_GROUPS.items()
        }
        rows[name]["AUCDC"] = compute_landmark_metrics(errors[:, : p.N_FIDUCIALS])["aucdc"]
    notes.append("Per cent within 0.1 IOD, and the AUCDC of all seven fiducials. A missed face counts as wrong.")
    cells = 100 * pd.DataFrame.from_dict(rows, orient="index").reindex(list(study.detectors))
    return TableOutput(cells, notes, figure=plot_error_curves(errors_by_detector, FIDUCIAL_GROUPS))


def build_coarse_fine_table(study: StillStudy) -> TableOutput:
    """Build Table 3.1: the mean errors after the coarse and the fine search."""
    results, notes = run_all_detectors(study)
    rows = {}
    for name, fine_detections in results.items():
        coarse_detections = study.run_detector(replace(study.detectors[name], refine=False))
        rows[name] = {
            "coarse": compute_mean_error(coarse_detections),
            "fine": compute_mean_error(fine_detections),
            "missed": fine_detections.missed_mask.sum(),
        }
    cells = pd.DataFrame.from_dict(rows, orient="index").reindex(list(study.detectors))
    return TableOutput(cells, [*notes, _UNIT_NOTE], decimals=2)


def build_time_table(study: StillStudy) -> TableOutput:
    """Build the timings of section 3.3.2: the fiducials with each graph, and the ancillary points with the last."""
    detectors = {name: replace(detector, refine_ancillary=False) for name, detector in study.detectors.items()}
    results, notes = run_all_detectors(replace(study, detectors=detectors))
    seconds = pd.DataFrame(
        {name: np.where(detections.missed_mask, np.nan, detections.seconds) for name, detections in results.items()}
    )
    last_name = seconds.columns[-1]
    complete_detections = study.run_detector(replace(detectors[last_name], refine_ancillary=True))
    seconds["ancillary points"] = complete_detections.seconds - seconds[last_name]
    notes.append(
        "Median wall time on one thread, over the images with a detected face. A graph's row includes face detection "
        f"and both searches for the seven fiducials. The last row is what the ten other points add to {last_name}."
    )
    return TableOutput((1000 * seconds.median()).to_frame("milliseconds"), notes)


def build_mean_error_table(study: StillStudy) -> TableOutput:
    """Build Table 3.2: the mean error of each detector."""
    results, notes = run_all_detectors(study)
    mean_errors = {name: compute_mean_error(detections) for name, detections in results.items()}
    return TableOutput(pd.DataFrame({"error": mean_errors}), [*notes, _UNIT_NOTE], decimals=2)
