"""Small corpora and landmark tables for tests, generated from the synthetic face."""

from dataclasses import replace

import numpy as np

from fhgbench.corpora import synthetic
from fhgbench.data.points import IBUG_68


def make_gesture_track(label="nod", fps=30):
    corpus = synthetic.load(n_subjects=1, repetitions=1, fps=fps)
    return next(clip.track() for clip in corpus.clips if clip.label == label)


def remove_videos(corpus):
    """Return the corpus without its videos, which are slow to render."""
    return replace(corpus, clips=[replace(clip, video=None) for clip in corpus.clips])


def make_dense_points(points, point_map=IBUG_68, count=68):
    """Embed the 17 points in a scheme of `count` points, with the remaining points at their centroid."""
    dense_points = np.repeat(points.mean(axis=1, keepdims=True), count, axis=1)
    weights = np.array([np.bincount(np.ravel(group), minlength=count) / np.size(group) for group in point_map])
    dense_points += np.linalg.pinv(weights) @ (points - weights @ dense_points)
    return dense_points


def format_table(header, rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header, *rows])


def make_coordinate_names(count, axes="xy"):
    return [f"{axis}_{point}" for axis in axes for point in range(count)]


def flatten_coordinates(points):
    return points.T.ravel().round(3).tolist()


def make_openface_table(track, face_id=0):
    """Return the header and rows of an OpenFace table."""
    header = ["frame", "face_id", "timestamp", "confidence", "success", "pose_Rx", "pose_Ry", "pose_Rz"]
    pose = (track.points[:, 6] - track.points[:, :4].mean(axis=1)).round(1) / 100
    rows = [
        [frame + 1, face_id, f"{time:.3f}", 0.98, 1, *pose[frame, ::-1], 0.0, *flatten_coordinates(points)]
        for frame, (time, points) in enumerate(zip(track.times, make_dense_points(track.points), strict=True))
    ]
    return header + make_coordinate_names(68), rows


def write_study(directory, n_subjects=3, repetitions=2, labels=("shake", "nod", "smile")):
    """Write OpenFace tables named <subject>_<label>_<repetition>.csv, and return the path of their manifest."""
    (directory / "tracks").mkdir(parents=True)
    clips = [clip for clip in synthetic.load(n_subjects, repetitions).clips if clip.label in labels]
    for clip in clips:
        (directory / "tracks" / f"{clip.id}.csv").write_text(format_table(*make_openface_table(clip.track()), ", "))
    rows = [(f"tracks/{clip.id}.csv", clip.subject, clip.label) for clip in clips]
    (directory / "clips.csv").write_text(format_table(["path", "subject", "label"], rows))
    return directory / "clips.csv"
