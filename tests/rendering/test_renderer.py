import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fhgbench.corpora import synthetic, synthetic_stills
from fhgbench.data import points as p
from fhgbench.imaging.crop import Crop, fit_similarity, to_complex, to_points
from fhgbench.rendering import textures
from fhgbench.rendering.face import CHANNELS, project_points
from fhgbench.rendering.head import Head
from fhgbench.rendering.raster import rasterise_triangles
from fhgbench.rendering.renderer import Scene, render

AMBIENT_SCENE = Scene(ambient=1)


def make_motion(**levels):
    return np.array([({"z": 550, "y": -25} | levels).get(channel, 0.0) for channel in CHANNELS])


def get_pixels(image, points):
    x, y = np.round(points).astype(int).T
    return image[y, x]


@pytest.fixture
def head():
    return synthetic.build_head("s01", 0)


def test_the_nearer_triangle_hides_the_farther_and_values_are_interpolated():
    far, near = [(0, 0, 5), (20, 0, 5), (0, 20, 5)], [(0, 0, 1), (4, 0, 1), (0, 4, 1)]
    vertices = np.array([*near, *far], float)
    for triangles in ([[0, 1, 2], [3, 4, 5]], [[5, 4, 3], [0, 1, 2]]):
        depth, (x,) = rasterise_triangles(vertices, vertices[:, :1].copy(), np.array(triangles), 16, 12)
        rows, columns = np.indices(depth.shape)
        assert (depth == np.select([rows + columns <= 4, rows + columns <= 20], [1, 5], np.inf)).all()
        np.testing.assert_allclose(x[depth < 9], columns[depth < 9], atol=1e-5)


@pytest.mark.parametrize("levels", [{}, {"yaw": 20, "smile": 1}, {"pitch": -15, "roll": 20, "jaw_drop": 1}])
def test_points_and_depth_are_those_of_the_3d_face(head, levels):
    image_data, points = render(head, make_motion(**levels))
    camera_points = head.face.compute_points(make_motion(**levels)[None])[0]
    np.testing.assert_allclose(points, project_points(camera_points), atol=1e-6)
    visible_indices = [0, 1, 2, 3, p.NOSE_TIP, p.UPPER_LIP, p.LOWER_LIP]
    np.testing.assert_allclose(
        get_pixels(image_data.depth, points[visible_indices]), camera_points[visible_indices, 2], atol=1.5
    )
    assert np.isnan(image_data.depth[0, 0])


def test_marks_on_a_photograph_follow_its_points_to_a_new_pose(head):
    image_data, points = render(head, make_motion(z=420, roll=8), AMBIENT_SCENE)
    marked_image, visible_indices = np.full_like(image_data.image, 100), [0, 1, 2, 3, 6, 8, 11, 15, 16]
    for x, y in points[visible_indices]:
        cv2.circle(marked_image, (round(16 * x), round(16 * y)), 40, (255, 255, 255), -1, cv2.LINE_AA, 4)
    warped, warped_points = render(
        Head.from_photograph(marked_image, points), make_motion(yaw=15, pitch=8, brow_raise=1), AMBIENT_SCENE
    )
    *_, centres = cv2.connectedComponentsWithStats((warped.image[..., 0] > 180).astype(np.uint8))
    assert np.linalg.norm(warped_points[visible_indices, None] - centres[1:], axis=2).min(axis=1).max() < 0.7
    assert np.linalg.norm(warped_points - points, axis=1).min() > 5


def test_parted_lips_show_the_mouth_and_leave_no_hole(head):
    scene = Scene(ambient=1, background=np.array([[[0, 255, 0]]], np.uint8))
    image_data, points = render(head, make_motion(jaw_drop=1.2, yaw=15), scene)
    lip_segment = np.linspace(points[p.UPPER_LIP], points[p.LOWER_LIP], 30)
    assert np.ptp(get_pixels(image_data.depth, lip_segment)) > 8
    assert not (get_pixels(image_data.image, lip_segment)[:, 1] == 255).any()


def test_a_displacement_is_equivalent_to_an_action(head):
    expected_image = render(head, make_motion(smile=1))[0].image
    assert (render(head, make_motion(), displacement=head.face.actions[0])[0].image == expected_image).all()


def test_the_side_facing_the_light_is_brighter(head):
    def measure_brightness(offsets, **light_parameters):
        image_data, points = render(head, make_motion(), Scene(ambient=0.2, **light_parameters))
        coordinates = points[p.NOSE_TIP] + offsets
        return get_pixels(image_data.image[..., 0], coordinates) / get_pixels(
            render(head, make_motion(), AMBIENT_SCENE)[0].image[..., 0], coordinates
        )

    left, right = measure_brightness([(-65, 5), (65, 5)], azimuth=60)
    forehead, chin = measure_brightness([(0, -160), (0, 110)], elevation=60)
    assert right > 1.5 * left and forehead > 1.2 * chin


def test_a_head_outside_the_frame_leaves_the_background_unchanged(head):
    assert (render(head, make_motion(x=2000))[0].image == 128).all()


def test_a_synthetic_still_matches_its_points():
    for still in synthetic_stills.load(n_subjects=1, images_per_subject=4).stills:
        image_data = still.source.read()
        assert (image_data.image == still.source.read().image).all()
        assert get_pixels(image_data.depth, still.points[[p.NOSE_TIP]]) < np.nanmin(image_data.depth) + 12


def test_the_painted_eye_is_brighter_than_the_brow(head):
    coordinates = head.face.shape[[p.LEFT_EYE_OUTER, p.LEFT_BROW_MIDDLE], :2] + [(5, 0), (0, 2)]
    corner, brow = textures.to_texture_coordinates(coordinates)
    assert get_pixels(head.texture, corner).mean() > get_pixels(head.texture, brow).mean() + 40


@given(st.floats(0.4, 6), st.floats(-3, 3))
def test_a_crop_matches_its_coordinate_mapping(scale, angle):
    ramps = np.dstack(np.indices((200, 200), np.float32)[::-1])
    crop = Crop.from_centre(100 + 95j, 16 * scale * np.exp(1j * angle), 16)
    pixels = np.dstack(np.indices((16, 16))[::-1])
    np.testing.assert_allclose(crop.extract_image(ramps), crop.to_image(pixels), atol=0.05)
    np.testing.assert_allclose(crop.from_image(crop.to_image(pixels)), pixels, atol=1e-9)


def test_similarity_recovers_a_known_transform():
    points = np.random.default_rng(0).normal(size=(7, 2))
    assert fit_similarity(points, to_points((2 - 1j) * to_complex(points) + 5j)) == pytest.approx((2 - 1j, 5j))
