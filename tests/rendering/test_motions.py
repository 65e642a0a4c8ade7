import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from fhgbench.corpora import synthetic
from fhgbench.data import points as p
from fhgbench.features.geometric import FEATURE_NAMES, Geometric
from fhgbench.rendering.face import ACTIONS, CHANNELS, MEAN_FACE, Face, project_points


def project_mean_face(**levels):
    motion = np.array([[({"z": 600} | levels).get(channel, 0) for channel in CHANNELS]], dtype=float)
    return project_points(Face(MEAN_FACE, np.array(list(ACTIONS.values()))).compute_points(motion))[0]


def test_opposite_yaw_angles_give_mirror_images():
    centre = (319.5, 0)
    assert_allclose(
        p.mirror_points(project_mean_face(yaw=20, smile=1) - centre),
        project_mean_face(yaw=-20, smile=1) - centre,
        atol=1e-9,
    )


def test_positive_pitch_lowers_the_nose():
    assert project_mean_face(pitch=10)[p.NOSE_TIP, 1] > project_mean_face()[p.NOSE_TIP, 1]


def test_a_clip_depends_on_the_seed_and_not_on_the_corpus_size():
    small, large, other = synthetic.load(1, 1), synthetic.load(2, 2), synthetic.load(1, 1, seed=1)
    clips_by_id = {clip.id: clip for clip in large.clips}
    for clip in small.clips:
        assert_array_equal(clip.track().points, clips_by_id[clip.id].track().points)
    assert small.clips[0].recording.compute_digest() != other.clips[0].recording.compute_digest()


def test_each_gesture_has_the_largest_range_of_its_feature():
    corpus = synthetic.load(4, 2)
    ranges = np.array([np.ptp(Geometric().extract(clip), axis=0) for clip in corpus.clips])
    labels = np.array([clip.label for clip in corpus.clips])

    def find_label_with_largest_range(feature):
        return max(corpus.classes, key=lambda label: ranges[labels == label, FEATURE_NAMES.index(feature)].mean())

    expected = {"nose x": "shake", "mouth width": "smile", "inner eye distance": "head_forward"}
    assert {feature: find_label_with_largest_range(feature) for feature in expected} == expected
