"""Per-frame signals of landmarks with a known pose and expression."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import fhgbench
from fhgbench.data.track import Track
from fhgbench.rendering.face import ACTIONS, CHANNELS, FRAME_SIZE, MEAN_FACE, Face, project_points
from fhgbench.signals import measurement
from fhgbench.signals.measurement import ANGLES, compute_signals
from fhgbench.signals.templates import IBUG_TEMPLATE, MESH_TEMPLATE

MEAN_HEAD = Face(MEAN_FACE, np.array(list(ACTIONS.values())))
ANGLE_COLUMNS = ["pitch_degrees", "yaw_degrees", "roll_degrees"]


def project_shape(shape, angles, position=(0, 0, 600)):
    """Project a shape under OpenFace's rotation, R = Rx Ry Rz."""
    return project_points(shape @ Rotation.from_euler("XYZ", angles, degrees=True).as_matrix().mT + position)


def measure_points(points, frame_size=FRAME_SIZE):
    return compute_signals(Track(points, np.arange(len(points)) / 30), frame_size).values


@pytest.mark.parametrize("position", [(0, 0, 600), (150, -80, 450), (-300, 100, 1500)])
def test_combined_rotations_are_recovered_anywhere_in_the_frame(position):
    angles = np.random.default_rng(0).uniform(-45, 45, (60, 3))
    values = measure_points(project_shape(MEAN_FACE, angles, position))
    assert_allclose(values[:, ANGLES], angles, atol=0.5)
    assert_allclose(values[:, measurement.MOUTH_WIDTH], 50 / 63, atol=0.01)


def test_positive_angles_turn_the_nose_down_and_left_and_roll_clockwise():
    frontal, down, left, clockwise = points = project_shape(MEAN_FACE, 20 * np.eye(4, 3, -1))
    assert down[6, 1] > frontal[6, 1] and left[6, 0] < frontal[6, 0] and clockwise[3, 1] > clockwise[0, 1]
    assert_allclose(measure_points(points)[:, ANGLES], 20 * np.eye(4, 3, -1), atol=0.3)


def test_the_template_adapts_to_a_person():
    rng = np.random.default_rng(0)
    angles = rng.uniform(-40, 40, (100, 3))
    errors = measure_points(project_shape(MEAN_FACE * (1, 1.05, 1.25), angles))[:, ANGLES] - angles
    assert np.abs(errors - errors.mean(axis=0)).mean() < 0.5


@pytest.mark.parametrize(
    ("action", "column", "millimetres"),
    [
        ("brow_raise", measurement.BROW_HEIGHT, 17 / 3),
        ("jaw_drop", measurement.MOUTH_OPENING, 16),
        ("smile", measurement.MOUTH_WIDTH, 14),
    ],
)
def test_an_expression_changes_its_length_but_not_the_pose(action, column, millimetres):
    motion = np.zeros((40, len(CHANNELS)))
    motion[:, CHANNELS.index("z")], motion[:, 1], motion[-5:, CHANNELS.index(action)] = 600, 10, 1
    values = measure_points(project_points(MEAN_HEAD.compute_points(motion)))
    assert values[-1, column] - values[0, column] == pytest.approx(millimetres / 63, rel=0.15)
    assert_allclose(values[-1, ANGLES], values[0, ANGLES], atol=1.5)


def test_missing_and_degenerate_frames_do_not_affect_the_others():
    points = project_shape(MEAN_FACE, np.tile([5, 10, 0], (30, 1)))
    points[1], points[2], points[3] = np.nan, 7, np.random.default_rng(0).uniform(0, 400, (17, 2))
    values = measure_points(points)
    assert np.isnan(values[1:3]).all() and np.isnan(values[:, measurement.EYE_OPENNESS]).all()
    assert_allclose(values[4:, ANGLES], np.tile([5, 10, 0], (26, 1)), atol=0.3)


@pytest.mark.parametrize(("point_count", "is_long_format"), [(68, False), (468, False), (478, False), (478, True)])
def test_dense_tables_give_eyelids_blinks_and_gaze(tmp_path, point_count, is_long_format):
    template = IBUG_TEMPLATE if point_count == 68 else MESH_TEMPLATE
    shapes = np.zeros((20, point_count, 3))
    shapes[:, template.indices] = template.shape
    open_eye = (shapes[0, template.lower_lids, 1] - shapes[0, template.upper_lids, 1]).mean() / 63
    shapes[10:13, template.upper_lids] = shapes[10:13, template.lower_lids]
    if point_count == 478:
        shapes[:, [468, 473]] = (
            shapes[0, template.eye_corners].reshape(2, 2, 3).mean(axis=1) + measurement.EYEBALL_CENTRE
        )
        shapes[:, [468, 473]] += measurement.EYEBALL_RADIUS * np.array([np.sin(0.3), 0, -np.cos(0.3)])
    points = project_shape(shapes, np.tile([0, 15, 0], (20, 1)))
    if is_long_format:
        frames, point_ids = np.indices(points.shape[:2]).reshape(2, -1)
        table = {"frame": frames, "landmark_id": point_ids, "x": points[..., 0].ravel(), "y": points[..., 1].ravel()}
    else:
        table = {f"{axis}_{index}": points[:, index, "xy".index(axis)] for axis in "xy" for index in range(point_count)}
    pd.DataFrame(table).to_csv(tmp_path / "a.csv", index=False)

    frames = fhgbench.measure_frames(tmp_path / "a.csv", fps=20, width=640, height=480)
    assert_allclose(frames[ANGLE_COLUMNS], np.tile([0, 15, 0], (20, 1)), atol=0.3)
    assert_allclose(frames.eye_openness[[0, 11]], [open_eye, 0], atol=0.005)
    expected_gaze = [np.degrees(0.3) - 15 if point_count == 478 else np.nan, np.nan]
    assert_allclose(frames.gaze_x_degrees[[0, 11]], expected_gaze, atol=2)
    events = fhgbench.analyze(tmp_path / "a.csv", fps=20, labels=["blink"])
    assert events[["start", "end"]].to_numpy().tolist() == [[0.5, 0.65]]


def test_openfaces_pose_and_gaze_are_used_without_landmarks(tmp_path):
    columns = {"pose_Rx": 0.1, "pose_Ry": -0.2, "pose_Rz": 0.3, "gaze_angle_x": 0.4, "gaze_angle_y": 0.5}
    pd.DataFrame({"frame": [1, 2, 3], "timestamp": [0, 0.04, 0.08], "success": [1, 0, 1], **columns}).to_csv(
        tmp_path / "a.csv"
    )
    frames = fhgbench.measure_frames(tmp_path)
    assert list(frames.file) == ["a.csv"] * 3 and frames.iloc[1, 3:].isna().all()
    assert_allclose(frames.filter(like="degrees").iloc[2], np.degrees(list(columns.values())), atol=0.01)


def test_dense_points_with_another_layout_are_not_used():
    rng, points = np.random.default_rng(0), project_shape(MEAN_FACE, np.tile([5, 10, 0], (9, 1)))
    arrays = {"ibug_points": rng.permutation(project_shape(IBUG_TEMPLATE.shape, np.zeros((9, 3))), axis=1)}
    values = compute_signals(Track(points, np.arange(9) / 30, arrays=arrays), FRAME_SIZE).values
    np.testing.assert_array_equal(values, measure_points(points))
