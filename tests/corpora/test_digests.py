"""The digests that identify rendered sources depend on parameter values only; their cache keys also cover code."""

import importlib
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fhgbench
from fhgbench.corpora import synthetic, synthetic_expressions, synthetic_stills
from fhgbench.corpora.buhmap_reenacted import ReenactedVideo
from fhgbench.corpora.synthetic import SyntheticVideo
from fhgbench.corpora.synthetic_stills import RenderedImage
from fhgbench.data.still import Still
from fhgbench.formats.image import ImageFile

# Exactly representable values, so that the pinned digests hold on every platform.
VIDEO_PARAMETERS = {
    "name": "clip",
    "motion": np.arange(24.0).reshape(2, 12),
    "fps": 30,
    "displacement": np.zeros((2, 17, 3)),
    "action_units": np.zeros((2, 12)),
}
VIDEO = SyntheticVideo(subject="s01", seed=0, **VIDEO_PARAMETERS)
IMAGE = RenderedImage("s01", 1, 0)


def make_reenacted_video(path, content=b"portrait", point_offset=0):
    path.write_bytes(content)
    portrait = Still(path.name, "subject", ImageFile(path), np.arange(34.0).reshape(17, 2) + point_offset)
    return ReenactedVideo(portrait=portrait, **VIDEO_PARAMETERS)


def test_digests_are_pinned(tmp_path):
    (still,) = synthetic_stills.load(n_subjects=1, images_per_subject=1).stills
    reenacted_video = make_reenacted_video(tmp_path / "a.jpg")
    assert still.get_identities() == (
        "synthetic0/s01",
        "7ff30e90fbb225d5ccc89ae20201e2887ddabcb9b0cbf5d5a269dd2618b2dbf2",
    )
    assert VIDEO.compute_digest() == "f2ce8cdc63b0d21a8796855a7a554a6a3d85e87c01b4641a2c06093361e6763c"
    assert reenacted_video.compute_digest() == "3d66570c6c9e773dae5740b41f9a987dd1012ff57deb7c879cff5a5830f235a5"


@pytest.mark.parametrize(
    ("source", "parameter", "value"),
    [
        (IMAGE, "subject", "s02"),
        (IMAGE, "image_number", 2),
        (IMAGE, "seed", 1),
        (VIDEO, "subject", "s02"),
        (VIDEO, "seed", 1),
        (VIDEO, "name", "other"),
        (VIDEO, "motion", np.zeros((2, 12))),
        (VIDEO, "fps", 25),
        (VIDEO, "displacement", np.ones((2, 17, 3))),
        (VIDEO, "displacement", None),
        (VIDEO, "action_units", np.ones((2, 12))),
        (VIDEO, "action_units", None),
    ],
)
def test_each_parameter_changes_the_digest(source, parameter, value):
    assert replace(source, **{parameter: value}).compute_digest() != source.compute_digest()


def test_numeric_types_do_not_change_the_digest():
    assert replace(VIDEO, fps=30.0, seed=np.int64(0)).compute_digest() == VIDEO.compute_digest()
    assert RenderedImage("s01", np.int32(1), np.int64(0)).compute_digest() == IMAGE.compute_digest()


def test_a_reenacted_video_depends_on_the_portraits_content_and_points_but_not_its_path(tmp_path):
    digest = make_reenacted_video(tmp_path / "a.jpg").compute_digest()
    assert make_reenacted_video(tmp_path / "b.jpg").compute_digest() == digest
    assert make_reenacted_video(tmp_path / "c.jpg", content=b"other").compute_digest() != digest
    assert make_reenacted_video(tmp_path / "d.jpg", point_offset=1).compute_digest() != digest


@pytest.mark.parametrize(
    ("source", "module_name"), [(IMAGE, "corpora.synthetic_stills"), (VIDEO, "rendering.rendered_video")]
)
def test_the_renderer_version_changes_the_digest(monkeypatch, source, module_name):
    digest = source.compute_digest()
    module = importlib.import_module(f"fhgbench.{module_name}")
    monkeypatch.setattr(module, "RENDERER_VERSION", module.RENDERER_VERSION + 1)
    assert source.compute_digest() != digest


@pytest.mark.parametrize("corpus_module", [synthetic, synthetic_expressions])
def test_generated_videos_have_distinct_and_reproducible_digests(corpus_module):
    def list_digests(seed):
        return [clip.video.compute_digest() for clip in corpus_module.load(2, 2, seed=seed).clips]

    assert list_digests(0) == list_digests(0)
    all_digests = list_digests(0) + list_digests(1)
    assert len(set(all_digests)) == len(all_digests)


PRINT_HASHES = """
from fhgbench.corpora import synthetic, synthetic_stills
from fhgbench.runtime.fingerprint import compute_fingerprint

for source in synthetic.load(1, 1).clips[0].video, synthetic_stills.load(1, 1).stills[0].source:
    print(source.compute_digest(), compute_fingerprint(type(source)))
"""


def test_a_source_code_edit_changes_the_type_fingerprints_but_not_the_digests(tmp_path):
    package_directory = tmp_path / "fhgbench"
    ignore = shutil.ignore_patterns("__pycache__", "*.npz")
    shutil.copytree(Path(fhgbench.__file__).parent, package_directory, ignore=ignore)

    def compute_hashes():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        output = subprocess.check_output([sys.executable, "-c", PRINT_HASHES], cwd=tmp_path, env=environment, text=True)
        return np.array(output.split()).reshape(2, 2).T

    digests, fingerprints = compute_hashes()
    for module_path in ("rendering/raster.py", "corpora/synthetic.py"):
        with (package_directory / module_path).open("a") as file:
            file.write("EDITED = True\n")
        new_digests, new_fingerprints = compute_hashes()
        assert (new_digests == digests).all()
        assert (new_fingerprints != fingerprints).all()
        fingerprints = new_fingerprints
