"""Identity by appearance, on dialogues between the synthetic faces."""

import cv2
import numpy as np
import pytest

from fhgbench.data.track import Track
from fhgbench.data.video import Frame
from fhgbench.tracking.face_order import select_main_face
from fhgbench.tracking.facemesh import FaceMeshTracker
from tests.videos import render_gesture

pytestmark = pytest.mark.usefixtures("face_mesh")

PANEL_SIDE = 200
SHOT_LENGTH = 24


def render_panel(subject, frame_index, scale=0.5, gain=1.0, side=PANEL_SIDE):
    """Return a frame of a subject's head shake, centred on the face. Without a subject, the panel is grey."""
    if subject is None:
        return np.full((side, side, 3), 128, np.uint8)
    images, points = render_gesture("shake", subject)
    matrix = np.column_stack([scale * np.eye(2), side / 2 - scale * points[0].mean(axis=0)])
    panel = cv2.warpAffine(images[frame_index], matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return cv2.convertScaleAbs(panel, alpha=gain)


def track_shots(shots):
    """Track shots of (subjects from left to right, scale, gain). Return the panel by track and frame, -1 if absent."""
    images = [
        np.hstack([render_panel(subject, 8 + index, scale, gain) for subject in subjects])
        for subjects, scale, gain in shots
        for index in range(SHOT_LENGTH)
    ]
    tracks = FaceMeshTracker().track(Frame(index / 30, image) for index, image in enumerate(images))
    assert [track.face for track in tracks] == list(range(len(tracks)))
    assert tracks[0].arrays.keys() <= {"mesh_offsets", "mesh_flow", "eye", "camera_motion"}
    return np.array([np.nan_to_num(track.points[:, :, 0].mean(axis=1) // PANEL_SIDE, nan=-1) for track in tracks])


@pytest.mark.parametrize(
    ("layouts", "expected_panels"),
    [
        ([("s01", "s02"), ("s02", "s01"), ("s01", "s02")], [[0, 1, 0], [1, 0, 1]]),
        ([("s02", None), ("s01", None), ("s02", None)], [[0, -1, 0], [-1, 0, -1]]),
        ([(None, "s01"), ("s02", "s01"), ("s01", None)], [[1, 1, 0], [-1, 0, -1]]),
        ([("s01", None), (None, None), (None, "s01")], [[0, -1, 1]]),
    ],
    ids=["swap", "same position", "late entry", "absence"],
)
def test_each_person_has_one_track_from_the_first_frame_of_each_shot(layouts, expected_panels):
    panels = track_shots(zip(layouts, (0.5, 0.5, 0.6), (1, 1, 0.7), strict=True))
    np.testing.assert_array_equal(panels, np.repeat(expected_panels, SHOT_LENGTH, axis=1))


def test_simultaneous_identical_faces_have_separate_tracks():
    panels = track_shots([(("s01", "s01"), 0.5, 1), (("s01", "s01"), 0.6, 0.7)])
    assert np.sort(panels, axis=0).tolist() == [[0] * 2 * SHOT_LENGTH, [1] * 2 * SHOT_LENGTH]


def test_a_large_still_face_neither_hides_a_small_moving_one_nor_is_first():
    scene = np.full((540, 960, 3), 128, np.uint8)
    scene[:, :540] = render_panel("s01", 0, scale=1.5, side=540)

    def generate_frames():
        for index in range(36):
            image = scene.copy()
            image[200:280, 800:880] = render_panel("s02", 6 + index, scale=0.2, side=80)
            yield Frame(index / 30, image)

    tracks = FaceMeshTracker().track(generate_frames())
    assert [track.points[0, :, 0].mean() > 540 for track in tracks] == [True, False]
    assert tracks[0].face_mask.all() and select_main_face(tracks) is tracks[0]


@pytest.mark.parametrize(("scales", "expected_index"), [((1, 3), 1), ((3, 1), 0), ((1, 1.5), None)])
def test_main_face_must_dominate_whatever_its_number(scales, expected_index):
    points = render_gesture("shake", "s01")[1]
    tracks = [Track(scale * points, np.arange(len(points)) / 30, face) for face, scale in enumerate(scales)]
    assert select_main_face(tracks) is (None if expected_index is None else tracks[expected_index])


def test_a_small_face_that_enters_a_static_scene_is_found_at_the_next_search():
    still_panel, empty_panel = render_panel("s01", 0), render_panel(None, 0)
    entered_panel = empty_panel.copy()
    entered_panel[60:140, 60:140] = render_panel("s02", 0, scale=0.2, side=80)
    images = [np.hstack([still_panel, empty_panel])] * 14 + [np.hstack([still_panel, entered_panel])] * 4
    tracks = FaceMeshTracker(search_seconds=0.3).track(Frame(index / 30, image) for index, image in enumerate(images))
    assert sorted(track.face_mask.sum() for track in tracks) == [4, 18]
