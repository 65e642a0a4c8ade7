"""task=train, task=analyze and task=spot from the command line."""

import pandas as pd
import pytest
from pympi.Elan import Eaf

from fhgbench.formats.point_table import write_track
from fhgbench.spotting.model import GestureModel
from tests.recordings import GESTURE_SECONDS, make_track

FAST_OVERRIDES = ("spotter.n_networks=1", "spotter.n_steps=120", "spotter.calibrate=false", "n_jobs=1")
NAMES = {"nod": "=evet", "shake": "hayır & no"}


@pytest.fixture
def study_overrides(tmp_path):
    rows = ["path,subject,label,start,end"]
    for seed in (1, 2):
        script = [(label, 2 + 4 * index + seed) for index, label in enumerate(["nod", "shake", "shake", "nod"])]
        write_track(tmp_path / f"{seed}.csv", make_track(script, 20, seed=seed))
        rows += [f"{seed}.csv,s{seed},{NAMES[label]},{start},{start + GESTURE_SECONDS}" for label, start in script]
    (tmp_path / "study.csv").write_text("\n".join(rows), "utf-8")
    return "dataset=manifest", "dataset.path=study.csv"


def test_a_trained_model_analyses_a_new_recording(inline, study_overrides, tmp_path):
    inline("task=train", *study_overrides, *FAST_OVERRIDES, "output=my model,1.npz")
    write_track(tmp_path / "yeni kayıt.csv", make_track([("shake", 2), ("nod", 6)], 10, seed=3))
    stdout = inline("task=analyze", "input=yeni kayıt.csv", "output=out", "model=my model,1.npz").stdout
    assert list(pd.read_csv(tmp_path / "out" / "events.csv").label) == ["hayır & no", "'=evet"]
    assert stdout.splitlines()[1].split()[:2] == ["=evet", "1"]


def test_spotting_is_scored_on_unseen_subjects(cli, inline, study_overrides):
    stdout = inline("task=spot", *study_overrides, *FAST_OVERRIDES).stdout
    (result,) = cli.load_results()
    assert result["subjects"]["event_f1"] == {"s1": 1, "s2": 1} and "event F1" in stdout
    assert len(pd.read_csv(result["directory"] / "events.csv")) == 8


def test_training_reports_held_out_results_and_names_rare_labels(inline, study_overrides):
    result = inline("task=train", *study_overrides, "spotter.n_networks=1", "spotter.n_steps=60", "threshold=0.3")
    assert "=evet: 4 events, threshold 0.30, precision 1.00, recall 1.00 (too few events)" in result.stdout
    assert "too few events to be calibrated" in result.stderr


def test_an_existing_model_is_scored_on_the_labels_that_it_has(cli, inline, tmp_path):
    write_track(tmp_path / "a.csv", make_track([("nod", 2), ("shake", 6)], 14))
    rows = ["path,subject,label,start,end", "a.csv,s,nod,2,3.4", "a.csv,s,nod,10,11", "a.csv,s,wink,6,7"]
    (tmp_path / "study.csv").write_text("\n".join(rows))
    stderr = inline("task=spot", "model=shipped", "dataset=manifest", "dataset.path=study.csv").stderr
    metrics = cli.load_results()[0]["metrics"]
    assert (metrics["event_precision"], metrics["event_recall"], metrics["event_average_precision"]) == (1, 0.5, 0.5)
    assert "not scored: wink" in stderr


def test_corrected_output_is_compared_and_adapts_the_shipped_model(inline, tmp_path):
    write_track(tmp_path / "a.csv", make_track([("nod", 2), ("tilt", 6), ("shake", 12)], 16))
    inline("task=analyze", "input=a.csv", "output=out")
    document = Eaf(str(tmp_path / "out" / "a.eaf"))
    document.remove_all_annotations_from_tier("face 0: tilt")
    document.add_annotation("face 0: tilt", 6000, 7400, "lean")
    document.add_tier("checked", document.tiers["face 0: nod"][2]["LINGUISTIC_TYPE_REF"])
    document.add_annotation("checked", 0, 10000, "")
    document.to_file(str(tmp_path / "out" / "mine.eaf"))

    inline("task=agreement", "input=out/a.eaf", "reference=out/mine.eaf", "checked_tier=checked", "output=agreement")
    table = pd.read_csv(tmp_path / "agreement" / "agreement.csv", index_col="label")
    assert table["f1"].to_dict() == {"lean": 0, "nod": 1, "tilt": 0}

    overrides = "dataset=elan", "dataset.path=out/mine.eaf", "dataset.checked_tier=checked", "spotter.n_networks=1"
    stdout = inline("task=train", "model=shipped", *overrides, "spotter.n_steps=2", "output=mine.npz").stdout
    assert "nod has too few events to be fine-tuned" in stdout and "shake: " not in stdout
    assert GestureModel.load(tmp_path / "mine.npz").vocabulary.labels == [
        *GestureModel.load().vocabulary.labels,
        "lean",
    ]
