import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf
from PIL import Image

from fhgbench.config.paths import CONF
from fhgbench.corpora import synthetic_stills

PAGE = (Path(__file__).parents[2] / "docs" / "detection.md").read_text("utf-8")
SMALL_DATASET = "dataset.n_subjects=3", "n_jobs=1"


def test_a_directory_of_unusual_images(cli, inline, tmp_path):
    still = synthetic_stills.load(n_subjects=1, images_per_subject=1).stills[0]
    grey, directory = np.asarray(Image.fromarray(still.source.read().image).convert("L")), tmp_path / "yüz, 100%"
    directory.mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(grey).save(directory / "=grey.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(directory / "deep.png")
    Image.fromarray(np.rot90(np.dstack([grey] * 4))).save(directory / "turned.png", exif=exif)
    Image.fromarray(grey * 0).save(directory / "nobody.jpg")
    (directory / "damaged.png").write_bytes((directory / "deep.png").read_bytes()[:5000])
    command = "task=detect", "detector=dct", "dataset=pts", f"dataset.path={directory}"
    assert "found a face in 3 of 5 images" in inline(*command).stdout

    for image in list(directory.iterdir()):
        image.with_suffix(".pts").write_text(
            "n_points: 17\n{\n" + "".join(f"{x} {y}\n" for x, y in still.points + 1) + "}"
        )
    assert "damaged.png cannot be read" in inline(*command).stderr
    result = cli.load_results()[-1]
    points = pd.read_csv(result["directory"] / "points.csv", index_col="image")
    assert list(points) == [f"{axis}_{n}" for axis in "xy" for n in range(17)]
    assert points.loc[["damaged.png", "nobody.jpg"]].isna().all(axis=None)
    assert (points.loc[["deep.png", "turned.png"]] == points.loc["'=grey.png"]).all(axis=None)
    assert abs(points.loc["deep.png", "y_4"] - still.points[4, 1]) < 5
    assert [result["metrics"][name] for name in ("within_10", "images_without_face", "images_unreadable")] == [
        0.6,
        2,
        1,
    ]
    assert all((result["directory"] / name).exists() for name in ("errors.png", "worst.png", "landmarks.csv"))


@pytest.mark.slow
def test_the_manuals_custom_detector_joins_a_sweep_and_the_report(cli, inline, tmp_path):
    for name, text in re.findall(r"^```(?:python|yaml)\n# (mine/\S+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    sweep = "task=detect", "detector=mean_shape,dct,lades", "train.n_folds=3", "dataset.images_per_subject=3"
    stdout = inline("--config-dir", "mine", *sweep, *SMALL_DATASET).stdout
    assert stdout.index("dct") < stdout.index("mean_shape") < stdout.index("around the true positions")
    assert [result["model"] for result in cli.load_results()] == ["3 subject folds", "shipped", "3 subject folds"]
    assert "mean_shape" in inline("task=report").stdout


@pytest.mark.slow
def test_every_table_and_figure_runs_on_the_synthetic_corpus(cli, inline):
    specs = {file.stem: OmegaConf.load(file).table for file in (CONF / "table").glob("[tf]3_*.yaml")}
    assert len(specs) == 13
    inline(
        "task=table", f"table={','.join(specs)}", "dataset=synthetic", "+dataset.images_per_subject=2", *SMALL_DATASET
    )
    for name, spec in specs.items():
        directory = cli.runs_directory / ("tables" if name[0] == "t" else "figures")
        cells = pd.read_csv(directory / f"{spec.number}.csv", index_col=0)
        assert "synthetic_stills" in cells.pop("about").iloc[0] and cells.notna().all(axis=None), name
        assert (directory / f"{spec.number}.png").exists() == (name[0] == "f")


@pytest.mark.parametrize("name", ["dct", "facemesh"])
def test_the_configs_defaults_are_those_of_python(name):
    configured = instantiate(OmegaConf.load(CONF / "detector" / f"{name}.yaml"))
    assert configured == type(configured)() and configured.has_model()
    assert not replace(configured, warps=0).has_model()


def test_clips_and_stills_are_not_mixed_up(inline):
    assert "requires still images" in inline("task=detect", "dataset=synthetic", status=1).stderr
    assert (
        "3 images of 1 subjects, with depth"
        in inline(
            "task=fetch", "dataset=synthetic_stills", "dataset.n_subjects=1", "dataset.images_per_subject=3"
        ).stdout
    )
