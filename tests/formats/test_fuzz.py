"""Fuzz tests: on a randomly corrupted file, every parser returns a result or raises `InputError`."""

import contextlib
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fhgbench.corpora import manifest
from fhgbench.data.clip import Clip
from fhgbench.data.event import Event
from fhgbench.data.extraction import extract_features
from fhgbench.errors import InputError
from fhgbench.features.geometric import Geometric
from fhgbench.formats import cohn_kanade, elan, point_files
from fhgbench.formats.point_table import NATIVE_HEADER, PointTable
from fhgbench.formats.predictions import read_predictions
from fhgbench.formats.range_images import RangeScan
from fhgbench.runtime.workspace import Workspace
from fhgbench.spotting.model import SHIPPED_MODEL_PATH, GestureModel
from tests import samples
from tests.corpora.test_stills import write_image

TRACK = samples.make_gesture_track()[:4]
NATIVE_TABLE = samples.format_table(
    NATIVE_HEADER, [[i, i / 25, *samples.flatten_coordinates(points)] for i, points in enumerate(TRACK.points)]
)
LONG_FORMAT_ROWS = [
    [frame, i, *xy.round(1)] for frame, points in enumerate(TRACK.points[:2]) for i, xy in enumerate(points)
]
SCAN_PLANES = np.array([*[np.ones((2, 2))] * 3, *np.meshgrid([0.2, 0.8], [0.2, 0.8])], "<f8")
TIERS = {"head": [Event("nod", 1, 2.5)]}
TOKENS = [
    *',;\t"\n\r\0.-e:# ',
    "",
    "1e308",
    "1e999",
    "-1e12",
    "9" * 30,
    "nan",
    "inf",
    "\ufeff",
    "٣",
    "²",
    "=1+1",
    "x_0",
]


def read_features(path):
    (extracted_clip,) = extract_features(
        [Clip("clip", "subject", PointTable(path, fps=30))], [Geometric()], Workspace()
    )
    return extracted_clip


def read_scan(path):
    return RangeScan(path.with_name("photograph.png"), path).read()


def read_and_extend_eaf(path):
    return elan.read_document(path), elan.build_document(TIERS, None, path.parent, path)


FILES = {
    "notes.eaf": (elan.build_document(TIERS, Path("talk.mp4"), Path(), None), read_and_extend_eaf),
    "gestures.npz": (SHIPPED_MODEL_PATH.read_bytes(), GestureModel.load),
    "native.csv": (NATIVE_TABLE, read_features),
    "openface.csv": (samples.format_table(*samples.make_openface_table(TRACK[:2])), read_features),
    "long.csv": (samples.format_table(["frame", "landmark_id", "x", "y"], LONG_FORMAT_ROWS), read_features),
    "manifest.csv": ("path,subject,label,start,end,face,fps\ntrack.csv,a,nod,0,0:00.1,0,25\n", manifest.load),
    "predictions.csv": ("clip,label,start,score_a,score_b\nx,a,0,0.9,0.1\ny,b,1,0.2,0.8\n", read_predictions),
    "labels.csv": ("subject,sequence,label\nS005,001,fear\n10,2,7\n", cohn_kanade.read_label_list),
    "facs.txt": ("   1.2000000e+01   3.0000000e+00\n   2.5e+01   0.0e+00\n", cohn_kanade.read_action_units),
    "emotion.txt": ("   3.0000000e+00\n", cohn_kanade.read_emotion),
    "face.pts": ("version: 1\nn_points: 2\n{\n1.5 2\n3 4\n}\n", point_files.read_pts),
    "face.tem": ("2\n500.0\t630.0\n780.0\t628.0\n1\n0\n2\n0 1\n", point_files.read_tem),
    "face.asf": ("# points\n1\n0 4 0.25 0.5 0 0 1\nface.jpg\n", point_files.read_asf),
    "face.lm2": ("# 2D\n\n1 landmarks\n\nLabels:\nNose tip\n\n2D Image coordinates:\n5 6\n", point_files.read_lm2),
    "scan.abs": ("2 rows\n2 columns\npixels (flag X Y Z):\n0 1 1 1\n0 1 2 3\n0 4 5 6\n0 -15 -14 -13\n", read_scan),
    "scan.bnt": (struct.pack("<HHdH1sI", 2, 2, -1e9, 1, b"a", SCAN_PLANES.size) + SCAN_PLANES.tobytes(), read_scan),
}
EDITS = st.lists(
    st.tuples(
        st.floats(0, 1), st.sampled_from([0, 1, 2, 7, 40, 10_000]), st.sampled_from(TOKENS) | st.binary(max_size=3)
    ),
    min_size=1,
    max_size=3,
)


def to_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


@pytest.fixture
def input_directory(tmp_path):
    (tmp_path / "track.csv").write_text(NATIVE_TABLE)
    write_image(tmp_path / "photograph.png", (2, 2))
    return tmp_path


@pytest.mark.parametrize("name", FILES)
def test_the_valid_file_is_read(input_directory, name):
    content, read_file = FILES[name]
    (input_directory / name).write_bytes(to_bytes(content))
    assert read_file(input_directory / name) is not None


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", FILES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(edits=EDITS)
def test_a_corrupted_file_gives_a_result_or_an_input_error(input_directory, name, edits):
    content, read_file = FILES[name]
    corrupted = bytearray(to_bytes(content))
    for relative_offset, removed_count, inserted in edits:
        start = int(relative_offset * len(corrupted))
        corrupted[start : start + removed_count] = to_bytes(inserted)
    (input_directory / name).write_bytes(corrupted)
    with contextlib.suppress(InputError):
        read_file(input_directory / name)
