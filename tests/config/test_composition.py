"""A job's config depends only on its own overrides, wherever it is composed."""

from dataclasses import replace

import pytest
import yaml
from hydra import compose, initialize_config_dir

from fhgbench import InputError, load_ensemble
from fhgbench.classifiers.fusion import SubsetSearch
from fhgbench.cli.command import Command
from fhgbench.config.composition import compose_job
from fhgbench.corpora import synthetic
from tests.samples import remove_videos, write_study
from tests.sweeps import SMALL_DATASET


def list_jobs(*arguments):
    command = Command.parse_arguments(arguments)
    return command.list_jobs(command.list_search_spaces())


def test_each_job_of_a_sweep_has_its_own_default_tracker(inline):
    jobs = list_jobs("task=track,spot", "dataset=synthetic,buhmap_reenacted")
    assert [compose_job(job).choices["tracker"] for job in jobs] == ["thesis", "facemesh", "reference", "facemesh"]
    printed = yaml.safe_load(inline("task=track", "tracker.without=kalman", "--cfg", "job").stdout)
    assert printed == compose_job(["n_jobs=1", "task=track", "tracker.without=kalman"]).config


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tracker=thesis", "tracker=thesis has no effect, because"),
        ("tracker.max_faces=2", "no video"),
        ("search.n_trials=3", "tune has no distribution"),
        ("label_map={a:b}", "there is no test_dataset"),
        ("test_dataset.path=a.csv", "requires test_dataset="),
        ("classifier=imported classifier.path=a.csv features=trajectory", "need no features"),
    ],
)
def test_an_option_that_applies_to_nothing_is_rejected(inline, tmp_path, arguments, message):
    manifest = write_study(tmp_path / "study", repetitions=1)
    assert message in inline("dataset=manifest", f"dataset.path={manifest}", *arguments.split(), status=1).stderr


def test_only_what_ran_is_recorded_and_interpolation_syntax_in_a_path_is_text(cli, inline, tmp_path):
    manifest = write_study(tmp_path / "${x} \\${oc.env:HOME}", repetitions=1)
    inline("dataset=manifest", f"dataset.path={manifest}", "classifier=dct_mnn")
    (result,) = cli.load_results()
    assert result["config"]["dataset"]["path"] == str(manifest)
    assert result["choices"]["tracker"] == "reference" and result["config"]["tracker"] == {}
    assert not {"search", "test_dataset", "label_map", "output"} & result["config"].keys()
    assert "The predictions match" in inline("task=repeat", f"input={result['directory']}").stdout


def test_load_ensemble_works_inside_a_hydra_application(tmp_path):
    (tmp_path / "app.yaml").write_text("value: 1")
    with initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert "C1" in load_ensemble("thesis").members
        assert compose("app").value == 1


def test_load_ensemble_obeys_subset_and_rejects_unused_options():
    assert load_ensemble("thesis", "subset=nested").fusion == SubsetSearch(["sum"])
    with pytest.raises(InputError, match="does not use classifier"):
        load_ensemble("thesis", "classifier=hmm")
    with pytest.raises(InputError, match="Did you mean 'modern'"):
        load_ensemble("moden")


@pytest.mark.parametrize(("corpus_name", "expected_states"), [("buhmap_tracks", 3), ("synthetic", 4)])
def test_load_ensemble_uses_the_state_counts_of_the_corpus(corpus_name, expected_states):
    others = [f"~ensemble.members.C{number}" for number in range(2, 9)]
    corpus = replace(remove_videos(synthetic.load(n_subjects=2, repetitions=1)), name=corpus_name)
    ((_, model),) = load_ensemble("thesis", *others).fit(corpus).members
    assert model.models_[list(model.classes_).index("sad")].n_components == expected_states


@pytest.mark.parametrize(
    "test",
    [
        *(
            f"protocol={name} dataset.n_subjects=5"
            for name in ("loso", "subject_kfold", "ten_fold", "listed", "one_subject")
        ),
        "protocol=presence protocol.n_folds=2 dataset=synthetic_expressions dataset.n_subjects=4",
        "dataset=synthetic_rated dataset.n_subjects=2 dataset.clips_per_subject=6 protocol.n_extremes=4",
    ],
)
def test_predictions_of_every_protocol_can_be_imported(cli, inline, test):
    arguments = [*SMALL_DATASET, *test.split()] if "dataset=" not in test else test.split()
    inline(*arguments, "classifier=pooled_ridge")
    inline(
        *arguments, "classifier=imported", f"classifier.path={cli.load_results()[0]['directory'] / 'predictions.csv'}"
    )
    original, imported = cli.load_results()
    assert imported["folds"] == original["folds"]
    assert imported["metrics"]["accuracy"] == original["metrics"]["accuracy"]
