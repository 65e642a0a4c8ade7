"""Camera motion, on a synthetic face in front of generated backgrounds."""

import cv2
import numpy as np
import pytest

from fhgbench.data.camera_motion import CAMERA_ARRAY, remove_camera_motion
from fhgbench.data.points import compute_iod
from fhgbench.data.video import Frame
from fhgbench.spotting.channels import extract_segments
from fhgbench.tracking.facemesh import FaceMeshTracker
from tests.videos import CAMERA_MOTIONS, generate_camera_images, render_gesture

pytestmark = pytest.mark.usefixtures("face_mesh")

FRAME_COUNT = 44


def make_background(contrast):
    texture = np.random.default_rng(0).uniform(-contrast, contrast, (24, 32, 1)).repeat(3, axis=2)
    return (128 + cv2.resize(texture, (320, 240), interpolation=cv2.INTER_CUBIC)).clip(0, 255).astype(np.uint8)


def paste_head(background, frame_index=0, shift=0):
    """Return the background with a frame of a nod at its centre, `shift` pixels lower."""
    images, points = render_gesture()
    scale = 30 / compute_iod(points[0])
    matrix = np.column_stack([scale * np.eye(2), (160, 120 + shift) - scale * points[0].mean(axis=0)])
    mask = cv2.ellipse(np.zeros((240, 320, 1), np.uint8), (160, 120 + shift), (45, 60), 0, 0, 360, 1, -1)
    return np.where(mask, cv2.warpAffine(images[frame_index], matrix, (320, 240)), background)


def track_images(images):
    (track,) = FaceMeshTracker().track(Frame(index / 30, image) for index, image in enumerate(images))
    return track


def compute_max_displacement(points):
    return np.linalg.norm(points - points[0], axis=2).mean(axis=1).max() / compute_iod(points[0])


@pytest.mark.parametrize("motion_name", CAMERA_MOTIONS)
def test_camera_motion_is_in_the_points_but_not_in_the_spotter_channels(motion_name):
    image = paste_head(make_background(60))
    track = track_images(generate_camera_images(image, motion_name, np.random.default_rng(0), FRAME_COUNT))
    assert compute_max_displacement(track.points) > 0.15
    assert compute_max_displacement(remove_camera_motion(track).points) < 0.04
    (segment,) = extract_segments(track)
    assert np.ptp(segment.values[:, :3], axis=0).max() < 0.05  # x, y and log size


def test_a_nod_is_preserved_while_the_camera_moves():
    images = [paste_head(make_background(60), index) for index in range(FRAME_COUNT)]
    shifted_images = [np.roll(image, round(8 * np.sin(index / 4)), axis=0) for index, image in enumerate(images)]
    errors = remove_camera_motion(track_images(shifted_images)).points - track_images(images).points
    assert np.linalg.norm(errors, axis=2).mean() < 0.6  # pixels, at an IOD of 30


@pytest.mark.parametrize("contrast", [0, 2, 60])
def test_a_moving_head_a_passing_object_and_exposure_are_not_camera_motion(contrast):
    images = []
    for index in range(FRAME_COUNT):
        background = make_background(contrast)
        background[40 + index : 160 + index, 10:70] = make_background(100)[:120, :60]
        image = paste_head(background, index, round(8 * np.sin(index / 4)))
        images.append(cv2.convertScaleAbs(image, alpha=1 - index / 300))
    track = track_images(images)
    assert CAMERA_ARRAY not in track.arrays and remove_camera_motion(track) is track
