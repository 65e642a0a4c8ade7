"""The signals of a track in each frame, from the densest landmarks that it has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fhgbench.data.points import HOLISTIC_BODY_POINTS, LOWER_LIP, MESH_ANCHORS, UPPER_LIP, compute_iod
from fhgbench.data.track import Track
from fhgbench.signals.flow_fusion import fill_between_keys, fuse_angles
from fhgbench.signals.mesh_arrays import EYE_ARRAY, FLOW_ARRAY, FLOW_VERTICES, OFFSETS_ARRAY
from fhgbench.signals.pose import Camera, PoseFit, compute_shape_error, fit_pose
from fhgbench.signals.templates import IBUG_TEMPLATE, IOD_MILLIMETRES, MESH_TEMPLATE, NATIVE_TEMPLATE, FaceTemplate

SIGNAL_NAMES = (
    "pitch_degrees", "yaw_degrees", "roll_degrees", "eye_openness", "brow_height", "mouth_width", "mouth_opening",
    "gaze_x_degrees", "gaze_y_degrees",
)  # fmt: skip
PITCH, YAW, ROLL, EYE_OPENNESS, BROW_HEIGHT, MOUTH_WIDTH, MOUTH_OPENING, GAZE_X, GAZE_Y = range(len(SIGNAL_NAMES))
ANGLES, LENGTHS, GAZE = slice(PITCH, ROLL + 1), slice(EYE_OPENNESS, MOUTH_OPENING + 1), slice(GAZE_X, GAZE_Y + 1)

POSE_COLUMNS, GAZE_COLUMNS = "pose_R*", "gaze_angle_*"
"""Keys of `Track.arrays` for OpenFace's angles, in radians. The pose is used only if there are no landmarks."""

_IRIS_VERTICES = [468, 473]
DENSE_POINTS = {
    68: ("ibug_points", IBUG_TEMPLATE.indices),
    468: ("mesh_points", MESH_TEMPLATE.indices),
    478: ("mesh_points", [*MESH_TEMPLATE.indices, *_IRIS_VERTICES]),
    501: ("mesh_points", [index + HOLISTIC_BODY_POINTS for index in MESH_TEMPLATE.indices]),
}
"""By a table's number of points: the key in `Track.arrays`, and the points to read into it."""
_TEMPLATES = {"ibug_points": IBUG_TEMPLATE, "mesh_points": MESH_TEMPLATE}

EYEBALL_CENTRE = np.array([0.0, -2.0, 5.0])  # millimetres from the midpoint of the eye corners
EYEBALL_RADIUS = 11.0  # millimetres from the centre to the iris
MIN_GAZE_OPENNESS = 0.09  # IOD; below it, the lids hide the iris
MAX_SHAPE_ERROR = 10.0  # millimetres; real faces have 1 to 7
MAX_LIP_THICKNESS = 0.35  # IOD, of both lips


@dataclass(frozen=True, eq=False)
class FaceSignals:
    """One face's `values` (n_frames, len(SIGNAL_NAMES)) at `times`. Unknown values are NaN, and lengths are in IOD."""

    face: int
    times: np.ndarray
    values: np.ndarray


def compute_signals(track: Track, frame_size: tuple[float, float] | None = None) -> FaceSignals:
    """Measure the head and face in every frame of a track.

    Parameters
    ----------
    track : Track
        The 17 points, with any of the arrays of `mesh_arrays`, `DENSE_POINTS`, `POSE_COLUMNS` and `GAZE_COLUMNS`.
    frame_size : (float, float), optional
        Width and height in pixels. Without them, angles are relative to the direction of the face's median position.

    Returns
    -------
    signals : FaceSignals
    """
    values = np.full((len(track), len(SIGNAL_NAMES)), np.nan, np.float32)
    iods = compute_iod(track.points)
    if (mask := track.face_mask & (iods > 0)).any():
        centres = track.points.mean(axis=1)[mask]
        camera = Camera.from_frame_size(*frame_size) if frame_size else Camera.from_face(centres, iods[mask])
        if OFFSETS_ARRAY in track.arrays:
            values[mask] = _measure_tracked_mesh(track, mask, centres, camera)
        else:
            values[mask] = _measure_points(*_select_densest_points(track, mask, camera), camera)
    for pattern, columns in ((GAZE_COLUMNS, GAZE), (POSE_COLUMNS, ANGLES)):
        angles = track.arrays.get(pattern)
        if angles is not None and angles.shape == values[:, columns].shape and np.isnan(values[:, columns]).all():
            values[:, columns] = np.degrees(angles)
    return FaceSignals(track.face, track.times, values)


def _select_densest_points(track: Track, mask: np.ndarray, camera: Camera) -> tuple[np.ndarray, FaceTemplate]:
    """Return the points of the frames in `mask`, and their template.

    Dense points must be complete and have the scheme's layout, which a table's number of points does not prove.
    """
    for name, template in _TEMPLATES.items():
        if name in track.arrays:
            points = track.arrays[name][mask]
            landmarks = points[:, : len(template.indices)]
            if np.isfinite(landmarks).all() and compute_shape_error(landmarks, template, camera) < MAX_SHAPE_ERROR:
                return points, template
    return track.points[mask], NATIVE_TEMPLATE


def _measure_points(points: np.ndarray, template: FaceTemplate, camera: Camera) -> np.ndarray:
    """Return the signals of frames whose `points` are those of `template`, optionally followed by two irises."""
    points, irises = np.split(points, [len(template.indices)], axis=1)
    pose = fit_pose(points, template, camera)
    lengths, gaze = _measure_lengths(pose, template), np.full((len(points), 2), np.nan)
    if irises.size:
        iris_offsets = irises.mean(axis=1) - points[:, template.get_rows(template.eye_corners)].mean(axis=1)
        gaze = _compute_gaze(iris_offsets, pose, np.arange(len(points)), lengths[:, 0])
    return np.c_[pose.compute_angles(), lengths, gaze]


def _measure_tracked_mesh(track: Track, mask: np.ndarray, centres: np.ndarray, camera: Camera) -> np.ndarray:
    offsets, flows = (track.arrays[name][mask].reshape(len(centres), -1, 2) for name in (OFFSETS_ARRAY, FLOW_ARRAY))
    key_mask = np.isfinite(offsets[:, 0, 0])
    key_points = offsets[key_mask] + centres[key_mask, None]
    pose = fit_pose(key_points, MESH_TEMPLATE, camera)
    angles = fuse_angles(key_mask, pose, flows, key_points[:, MESH_TEMPLATE.fit_mask].mean(axis=1), camera)
    key_lengths = _measure_lengths(pose, MESH_TEMPLATE)[:, 1:]
    lengths = fill_between_keys(key_mask, key_lengths, _measure_length_changes(flows, key_mask, pose)).clip(min=0)

    eyes = track.arrays[EYE_ARRAY][mask]
    sample_mask = np.isfinite(eyes[:, 0])
    keys = (np.cumsum(key_mask) - 1)[sample_mask]
    foreshortening = np.linalg.norm(pose.rotations[keys].as_matrix()[:, :2, 1], axis=1).clip(min=0.5)
    openness = eyes[sample_mask, 0] / (IOD_MILLIMETRES * pose.scales[keys] * foreshortening)
    gaze = _compute_gaze(eyes[sample_mask, 1:], pose, keys, openness)
    latest_samples = np.cumsum(sample_mask) - 1
    return np.column_stack([angles, openness[latest_samples], lengths, gaze[latest_samples]])


def _measure_lengths(pose: PoseFit, template: FaceTemplate) -> np.ndarray:
    """Return the signals `LENGTHS` (n_frames, 4) of the face turned to the front."""

    def get_coordinates(indices: Sequence[int], axis: int) -> np.ndarray:
        return pose.frontal_points[:, template.get_rows(indices), axis]

    corner_x = pose.shape[template.get_rows(template.eye_corners), 0]
    iod = corner_x[2:].mean() - corner_x[:2].mean()
    eye_openness = np.full(len(pose.scales), np.nan)
    if template.upper_lids:
        eye_openness = (get_coordinates(template.lower_lids, 1) - get_coordinates(template.upper_lids, 1)).mean(axis=1)
    brow_height = get_coordinates(template.eye_corners, 1).mean(axis=1) - get_coordinates(template.brows, 1).mean(
        axis=1
    )
    mouth_width = np.diff(get_coordinates(template.mouth_corners, 0))
    mouth_opening = np.diff(get_coordinates(template.lips, 1))
    if not template.has_inner_lips:
        mouth_opening -= min(np.quantile(mouth_opening, 0.1), MAX_LIP_THICKNESS * iod)
    return np.c_[eye_openness, brow_height, mouth_width, mouth_opening].clip(min=0) / iod


def _measure_length_changes(flows: np.ndarray, key_mask: np.ndarray, pose: PoseFit) -> np.ndarray:
    """Return the changes (n_frames, 3) of brow height, mouth width and mouth opening since the previous key frame."""

    def average_flows(vertices: Sequence[int]) -> np.ndarray:
        return flows[:, [FLOW_VERTICES.index(vertex) for vertex in vertices]].mean(axis=1, dtype=float)

    left_corner, right_corner = MESH_TEMPLATE.mouth_corners
    vectors = [
        average_flows(MESH_TEMPLATE.eye_corners) - average_flows(MESH_TEMPLATE.brows),
        average_flows([right_corner]) - average_flows([left_corner]),
        average_flows([MESH_ANCHORS[LOWER_LIP]]) - average_flows([MESH_ANCHORS[UPPER_LIP]]),
    ]
    keys = np.maximum(np.cumsum(key_mask) - 1 - key_mask, 0)
    face_axes = pose.rotations.as_matrix()[:, :2, [1, 0, 1]] / (IOD_MILLIMETRES * pose.scales[:, None, None])
    return (np.stack(vectors, axis=-1) * face_axes[keys]).sum(axis=1)


def _compute_gaze(iris_offsets: np.ndarray, pose: PoseFit, rows: np.ndarray, openness: np.ndarray) -> np.ndarray:
    """Return gaze angles (n, 2) to the right and down, for pixel offsets from the eye corners at `rows` of `pose`."""
    planar_directions = iris_offsets / pose.scales[rows, None] - pose.rotations[rows].apply(EYEBALL_CENTRE)[:, :2]
    planar_directions /= EYEBALL_RADIUS
    depths = -np.sqrt(np.maximum(1 - (planar_directions**2).sum(axis=1), 0.1))
    directions = pose.view_rotations[rows].apply(np.c_[planar_directions, depths])
    angles = np.degrees(np.arctan2(directions[:, :2], -directions[:, 2:]))
    return np.where(openness[:, None] >= MIN_GAZE_OPENNESS, angles, np.nan)
