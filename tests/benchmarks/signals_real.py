"""`python -m tests.benchmarks.signals_real`: agreement with model-labelled references on real recordings.

The references are OpenFace's pose and action units on BUHMAP, and the eye network on every Javanese frame.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import find_objects, label
from scipy.spatial.transform import Rotation
from sklearn.metrics import cohen_kappa_score

from fhgbench.corpora import buhmap_tracks, manifest
from fhgbench.data.event import Event
from fhgbench.data.points import compute_iod
from fhgbench.data.track import Track
from fhgbench.formats.point_table import PointTable
from fhgbench.runtime.files import get_datasets_directory
from fhgbench.signals.facial_events import detect_facial_events
from fhgbench.signals.measurement import ANGLES, DENSE_POINTS, POSE_COLUMNS, compute_signals
from fhgbench.signals.pose import EULER_ORDER, Camera, fit_pose
from fhgbench.signals.templates import IBUG_TEMPLATE, IOD_MILLIMETRES
from fhgbench.tracking.facemesh import FaceMeshTracker

DEVELOPMENT_SUBJECT_COUNT = 5  # The event rules were chosen on the first subjects in alphabetical order.
ACTION_UNITS = {"blink": "AU45_c", "brow_raise": "AU0[12]_c"}


def load_buhmap():
    """Return the tracks by subject, with OpenFace's pose, 3D points and action units."""
    buhmap_tracks.load()
    tracks, columns = {}, (POSE_COLUMNS, "X_*", "Y_*", "Z_*", *ACTION_UNITS.values())
    for path in sorted((get_datasets_directory() / "buhmap_tracks").glob("*.csv")):
        tracks.setdefault(path.name.split("_")[0], []).extend(
            PointTable(path).read_all_faces(columns, (), DENSE_POINTS)
        )
    return tracks


def compute_mean_shape(tracks):
    """Derive the template of 68 points, as it was derived from all subjects."""
    points = np.concatenate([np.stack([track.arrays[f"{axis}_*"] for axis in "XYZ"], axis=-1) for track in tracks])
    rotations = Rotation.from_euler(EULER_ORDER, np.concatenate([track.arrays[POSE_COLUMNS] for track in tracks]))
    shape = ((points - points.mean(axis=1, keepdims=True)) @ rotations.as_matrix()).mean(axis=0)
    shape *= IOD_MILLIMETRES / (shape[[42, 45], 0].mean() - shape[[36, 39], 0].mean())
    shape = shape[IBUG_TEMPLATE.indices]
    return (shape + shape[IBUG_TEMPLATE.mirrored_rows] * (-1, 1, 1)) / 2


def print_pose_agreement(tracks_by_subject):
    errors = {"68 points, template from the other subjects": [], "17 points": []}
    for subject, tracks in tracks_by_subject.items():
        other_tracks = [track for other in tracks_by_subject.keys() - {subject} for track in tracks_by_subject[other]]
        template = replace(IBUG_TEMPLATE, shape=compute_mean_shape(other_tracks))
        for track in tracks:
            camera = Camera.from_face(track.points.mean(axis=1), compute_iod(track.points))
            estimates = (
                fit_pose(track.arrays["ibug_points"], template, camera).compute_angles(),
                compute_signals(Track(track.points, track.times)).values[:, ANGLES],
            )
            for clip_errors, angles in zip(errors.values(), estimates, strict=True):
                clip_errors.append(angles - np.degrees(track.arrays[POSE_COLUMNS]))
    for name, clip_errors in errors.items():
        centred = np.abs(np.vstack([values - values.mean(axis=0) for values in clip_errors])).mean(axis=0)
        offsets = np.vstack(clip_errors).mean(axis=0)
        print(
            f"{name}: pitch, yaw, roll error less each clip's offset {centred.round(2)}, mean offset {offsets.round(1)}"
        )


def format_event_agreement(pairs):
    """Summarise (detected, reference) event lists. An event agrees if it overlaps any event of the other list."""

    def list_matches(events, others):
        return [any(event.compute_overlap(other) > 0 for other in others) for event in events]

    precisions = [match for detected, reference in pairs for match in list_matches(detected, reference)]
    recalls = [match for detected, reference in pairs for match in list_matches(reference, detected)]
    return f"precision {np.mean(precisions):.1%} of {len(precisions)}, recall {np.mean(recalls):.1%} of {len(recalls)}"


def format_action_unit_agreement(tracks, signals, label_name, rule=None):
    pairs, detected_masks, reference_masks = [], [], []
    for track, face_signals in zip(tracks, signals, strict=True):
        events, times = detect_facial_events(face_signals, label_name, rule), track.times
        reference_masks.append(track.arrays[ACTION_UNITS[label_name]].any(axis=1))
        spans = [span for (span,) in find_objects(label(reference_masks[-1])[0])]
        pairs.append((events, [Event("", times[span][0], times[span][-1] + track.frame_interval) for span in spans]))
        detected_masks.append([any(event.start <= time < event.end - 0.01 for event in events) for time in times])
    kappa = cohen_kappa_score(np.concatenate(detected_masks), np.concatenate(reference_masks))
    return f"{label_name} against {ACTION_UNITS[label_name]}: {format_event_agreement(pairs)}; frame kappa {kappa:.2f}"


def print_blink_recall():
    trackers, pairs = (FaceMeshTracker(), FaceMeshTracker(max_eye_change=1e-9)), []
    for clip in manifest.load(get_datasets_directory() / "javanese").clips[::3]:
        tracks = [tracker.track(clip.video.frames())[0] for tracker in trackers]
        pairs.append([detect_facial_events(compute_signals(track), "blink") for track in tracks])
    print(
        "Blinks in every third Javanese video, against the eye network on every frame:", format_event_agreement(pairs)
    )
    deep_pairs = [(detected, [event for event in reference if event.score >= 0.8]) for detected, reference in pairs]
    print("Of those that close the eye by at least 32%:", format_event_agreement(deep_pairs).partition(", ")[2])


def print_buhmap_agreement():
    tracks_by_subject = load_buhmap()
    print_pose_agreement(tracks_by_subject)
    test_tracks = [track for tracks in list(tracks_by_subject.values())[DEVELOPMENT_SUBJECT_COUNT:] for track in tracks]
    signals = list(map(compute_signals, test_tracks))
    for label_name in ACTION_UNITS:
        print(format_action_unit_agreement(test_tracks, signals, label_name))


if __name__ == "__main__":
    print_buhmap_agreement()
    print_blink_recall()
