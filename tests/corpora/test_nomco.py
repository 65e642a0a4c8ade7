"""The NOMCO reader, on generated tables."""

import numpy as np
import pytest

from fhgbench.corpora import nomco
from fhgbench.corpora.annotated import load_annotated_recordings
from fhgbench.data.points import NOSE_TIP
from fhgbench.data.track import KEYPOINT_KEY
from fhgbench.errors import InputError
from fhgbench.runtime.workspace import Workspace

FILE_NAME = "F1_M1-all_primary_F1.T-Tilt.tab"


def write_table(directory, labels):
    rows = ["start\tend\tF1:HeadMovement\tM1:pitch\tF1:x-pos\tF1:y-pos\tF1:weight"]
    for index, label in enumerate(labels):
        rows.append(f"{6000 + 4 * index}\t0\t{label}\t1\t{200 + index}\t90\t{0.9 if index else 0.1}")
    (directory / FILE_NAME).write_text("\n".join(rows))


def test_runs_of_frame_labels_are_events_on_the_clock_of_the_file(tmp_path):
    write_table(tmp_path, ["", "Nod", "Nod", "Jerk", "", "SideTurn"])
    (recording,) = load_annotated_recordings(nomco.load(tmp_path), Workspace())
    assert (recording.name, recording.subject) == (FILE_NAME, "F1")
    spans = [(event.label, event.start, event.end) for event in recording.events]
    assert spans == [("nod", 60.04, 60.12), ("up_nod", 60.12, 60.16), ("turn", 60.2, 60.24)]
    assert recording.track.face_mask.tolist() == [False] + [True] * 5
    assert recording.track.arrays[KEYPOINT_KEY][1] == pytest.approx((201, 90, 0.9), abs=0.02)


def test_an_unknown_movement_is_refused(tmp_path):
    write_table(tmp_path, ["", "Nodd"])
    with pytest.raises(InputError, match="Did you mean 'Nod'"):
        nomco.load(tmp_path)


def test_subpixel_positions_are_restored_only_on_a_grid():
    cells = 200 + 9 * np.sin(np.arange(2000) / 37)
    published = 0.978 * (cells.round() + (cells - cells.round()) / nomco.SUBPIXEL_GAIN + 0.4)
    assert np.abs(published - 0.978 * (cells + 0.4)).max() > 0.4
    np.testing.assert_allclose(nomco.restore_subpixel_positions(published), 0.978 * (cells + 0.4), atol=0.07)
    np.testing.assert_array_equal(nomco.restore_subpixel_positions(cells), cells)


def test_the_nose_of_the_proxy_follows_the_keypoint(tmp_path):
    write_table(tmp_path, ["Nod"] * 6)
    noses = nomco.load(tmp_path, subpixel=False, proxy=True).clips[0].recording.read().points[:, NOSE_TIP]
    np.testing.assert_allclose(np.diff(noses, axis=0), [(nomco.PROXY_MILLIMETRES_PER_PIXEL, 0)] * 4, atol=0.01)
