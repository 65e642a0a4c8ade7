import pandas as pd
import pytest
from omegaconf import OmegaConf

from fhgbench.config.paths import CONF
from tests.samples import write_study

SPECS = {path.stem: OmegaConf.load(path).table for path in sorted((CONF / "table").glob("*.yaml"))}
SMALL_CORPUS_OVERRIDES = "dataset=synthetic", "dataset.n_subjects=3", "n_jobs=1"


def read_table(cli, number):
    (path,) = cli.runs_directory.glob(f"*s/{number}.csv")
    return pd.read_csv(path, index_col=0)


def check_outputs_written(cli, names):
    for name in names:
        table = read_table(cli, SPECS[name].number)
        assert "synthetic" in table["about"].iloc[0] and table.drop(columns="about").notna().any(axis=1).all()
        assert "thesis" not in SPECS[name] or any("(thesis)" in column for column in table), name
        assert not name.startswith("f") or (cli.runs_directory / "figures" / f"{SPECS[name].number}.png").exists()


def find_table_names(module_prefix):
    target_prefix = f"fhgbench.thesis.{module_prefix}"
    names = [name for name, spec in SPECS.items() if spec.build._target_.startswith(target_prefix)]
    assert names, f"no table has a _target_ that starts with {target_prefix}"
    return names


@pytest.mark.slow
def test_every_table_of_gestures_runs_on_the_synthetic_corpus(cli, inline):
    names = [name for name in find_table_names("recognition_") if name != "patches"]  # see test_switches.py
    inline("task=table", f"table={','.join(names)}", *SMALL_CORPUS_OVERRIDES, "dataset.repetitions=1", "dataset.fps=6")
    check_outputs_written(cli, names)
    assert {"All - C5", "All - C7"} < set(read_table(cli, "7.17").index)
    assert "C5 sees the nose and mouth" in read_table(cli, "7.18")["about"].iloc[0]
    assert read_table(cli, "6.1").loc["A", ["length of q", "NMF"]].tolist() == [4500, 50]
    assert read_table(cli, "6.1").loc["P", ["length of q", "NMF", "DCT"]].tolist() == [2040, 272, 238]
    assert read_table(cli, "7.17").loc["Best fusion"].filter(regex="[a-z]$").drop("about").max() == pytest.approx(
        read_table(cli, "7.18").loc["average (ARA)", "right (%)"]
    )


@pytest.mark.slow
def test_every_table_of_ratings_runs_on_its_synthetic_corpus(cli, inline):
    names = find_table_names("rating_")
    inline(
        "task=table", f"table={','.join(names)}", *SMALL_CORPUS_OVERRIDES, "protocol.n_extremes=5", "protocol.step=32"
    )
    check_outputs_written(cli, names)
    assert "synthetic_rated" in read_table(cli, "7.25")["about"].iloc[0]
    assert read_table(cli, "7.25").loc["average, subject-independent", "fusion by clip"] > 0


@pytest.mark.slow
def test_every_table_of_expressions_runs_on_its_synthetic_corpus(cli, inline):
    names = find_table_names("expression_")
    inline("task=table", f"table={','.join(names)}", *SMALL_CORPUS_OVERRIDES, "dataset.repetitions=1")
    check_outputs_written(cli, [name for name in names if name != "action_units"])
    caption = read_table(cli, "7.27")["about"].iloc[0]
    assert "synthetic_expressions" in caption and "in 3 folds" in caption and "V 11." in caption
    assert read_table(cli, "7.28").loc["total", "right (%)"] == read_table(cli, "7.29").loc["total", "fusion"] > 100 / 6
    assert (read_table(cli, "action-units").loc["average", ["motion", "appearance"]] > 60).all()


def test_tables_report_skipped_members_or_fail_without_video(inline, tmp_path):
    overrides = "dataset=manifest", f"dataset.path={write_study(tmp_path / 'study', repetitions=1)}"
    assert "no video: A_ICA, A_NMF" in inline("task=table", "table=t6_1", *overrides).stdout.replace("\\", "")
    assert "need pixels" in inline("task=table", "table=t7_8", *overrides, status=1).stderr
    assert "DATASET=buhmap_reenacted" in inline("task=table", "table=t7_8", status=1).stderr


@pytest.mark.slow
def test_motion_agrees_with_openfaces_action_units(cli, inline, real_corpus):
    real_corpus("buhmap_tracks")
    inline("task=table", "table=action_units", "dataset=buhmap_tracks", "protocol.n_folds=3")
    table = read_table(cli, "action-units")
    assert "model-labelled" in table["about"].iloc[0] and (table.loc[["AU04", "AU12"], "motion"] > 80).all()


@pytest.mark.slow
def test_buhmap_recalls_match_published_values_within_tolerance(cli, inline, real_corpus):
    real_corpus("buhmap_tracks")
    inline("task=table", "table=t7_4,t7_6,t7_10,t7_11")
    for number in ("7.4", "7.6", "7.10", "7.11"):
        average = read_table(cli, number).loc["average (ARA)"]
        assert average["right (%)"] >= average["right (%) (thesis)"] - 2
