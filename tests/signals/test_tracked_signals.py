"""Signals through the Face Mesh tracker, on a rendered synthetic head."""

import cv2
import numpy as np
import pytest

from fhgbench.data.points import compute_iod
from fhgbench.data.video import Frame
from fhgbench.rendering.face import CHANNELS, FRAME_SIZE, Face
from fhgbench.rendering.head import Head
from fhgbench.rendering.renderer import render
from fhgbench.signals.facial_events import detect_facial_events
from fhgbench.signals.measurement import ANGLES, YAW, compute_signals
from fhgbench.signals.mesh_arrays import EYE_ARRAY, OFFSETS_ARRAY
from fhgbench.tracking.facemesh import FaceMeshTracker


@pytest.fixture(scope="module")
def render_pose():
    rng = np.random.default_rng(0)
    head = Head.painted(Face.sample_random(rng), rng)

    def render_angles(angles):
        image_data, points = render(head, np.r_[angles, 0, 0, 600, np.zeros(len(CHANNELS) - 6)])
        return image_data.image, points

    return render_angles


def track_images(images):
    (track,) = FaceMeshTracker().track(Frame(index / 30, image) for index, image in enumerate(images))
    return track, compute_signals(track, FRAME_SIZE)


def test_large_rotations_are_measured_on_each_axis(face_mesh, render_pose):
    ramp = 25 * np.sin(np.linspace(0, np.pi, 9))
    angles = np.kron(np.eye(3), ramp[:, None])
    _, signals = track_images(render_pose(row)[0] for row in angles)
    errors = signals.values[:, ANGLES] - angles
    assert (np.abs(errors - errors.mean(axis=0)).mean(axis=0) < 2).all()


def test_a_small_shake_between_key_frames_is_measured(face_mesh, render_pose):
    yaw = np.sin(np.arange(6) * np.pi / 3)
    track, signals = track_images([render_pose((0, angle, 0))[0] for angle in yaw] * 4)
    assert np.isfinite(track.arrays[OFFSETS_ARRAY][:, 0]).sum() <= 4
    assert np.polyfit(np.tile(yaw, 4), signals.values[:, YAW], 1)[0] == pytest.approx(1, abs=0.25)


def test_a_blink_of_two_frames_is_detected_at_any_offset_from_a_key_frame(face_mesh, render_pose):
    open_image, points = render_pose((0, 0, 0))
    closed_image, iod = open_image.copy(), float(compute_iod(points))
    for x, y in points[:4].reshape(2, 2, 2).mean(axis=1).round().astype(int).tolist():
        skin_colour = open_image[y + round(0.3 * iod), x].tolist()
        cv2.ellipse(closed_image, (x, y), (round(0.25 * iod), round(0.13 * iod)), 0, 0, 360, skin_colour, -1)
        cv2.ellipse(closed_image, (x, y), (round(0.23 * iod), round(0.06 * iod)), 0, 0, 180, (40, 30, 30), 2)
    blink_indices = [12, 37, 64, 93]
    images = [closed_image if {index, index - 1} & set(blink_indices) else open_image for index in range(110)]
    track, signals = track_images(images)
    assert np.isfinite(track.arrays[EYE_ARRAY]).all()
    blinks = detect_facial_events(signals, "blink")
    assert [(round(30 * blink.start), round(30 * blink.duration)) for blink in blinks] == [
        (index, 2) for index in blink_indices
    ]
