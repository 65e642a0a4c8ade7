"""``task=track``: one tracker against a corpus's reference points."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fhgbench.config.instantiation import Config
from fhgbench.data.points import N_CORNERS
from fhgbench.errors import InputError
from fhgbench.evaluation.landmark_metrics import collect_landmark_statistics, compute_landmark_metrics, summarise_errors
from fhgbench.evaluation.tracker_runner import concatenate_errors, group_by_label, track_clips
from fhgbench.formats.sheet import to_csv
from fhgbench.reports.plots import save_figure
from fhgbench.reports.tracking_errors import plot_region_curves
from fhgbench.runtime.files import write_text
from fhgbench.runtime.fingerprint import compute_digest
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks.inputs import build_tracker, load_tracked_corpus
from fhgbench.tasks.outcome import compute_error_curve, record_statistics
from fhgbench.tracking.thesis import ThesisTracker
from fhgbench.tracking.tracked_video import SECONDS_ARRAY


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Track every clip that has reference points, and record the errors."""
    tracker, corpus = build_tracker(config), load_tracked_corpus(config, workspace)
    if tracker is None:
        raise InputError("task=track scores a tracker against the reference. Choose tracker=thesis or facemesh.")
    results = track_clips(corpus, tracker, workspace)
    errors = concatenate_errors(results)
    subjects = [result.clip.subject for result in results for _ in range(len(result.track))]

    metrics = summarise_errors(errors, subjects)
    corner_errors = errors[:, :N_CORNERS]
    if not np.isnan(corner_errors).all():
        metrics |= {f"{name}_corners": value for name, value in compute_landmark_metrics(corner_errors).items()}
    metrics["frames_lost"] = int(np.isinf(errors).any(axis=1).sum())
    frame_seconds = np.concatenate([result.track.arrays[SECONDS_ARRAY] for result in results])
    metrics["milliseconds_per_frame"] = 1000 * frame_seconds.mean()
    if isinstance(tracker, ThesisTracker):  # equation 4.7
        full_results = track_clips(corpus, replace(tracker, without=None), workspace) if tracker.without else results
        full_aucdc = compute_landmark_metrics(concatenate_errors(full_results))["aucdc"]
        metrics["delta_aucdc"] = full_aucdc - compute_landmark_metrics(errors)["aucdc"]

    rows = [
        {"clip": result.clip.id, "subject": result.clip.subject, "label": result.clip.label}
        | compute_landmark_metrics(result.errors)
        for result in results
    ]
    write_text(run_directory / "clips.csv", to_csv([rows[0].keys(), *(row.values() for row in rows)]))
    figure = plot_region_curves(group_by_label(results, corpus.classes))
    save_figure(figure, run_directory / "errors.png", f"{config['name']} on {corpus.name}")
    return {
        "corpus": corpus.name,
        "folds": compute_digest(subjects, *(result.reference_points for result in results)),
        "metrics": metrics,
        "error_curve": compute_error_curve(errors),
        **record_statistics(collect_landmark_statistics(errors, subjects)),
    }
