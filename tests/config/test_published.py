"""The configs that ``published=true`` and the member switches produce."""

from inspect import signature

import pytest
from hydra.utils import get_object

from fhgbench import load_ensemble
from fhgbench.config.composition import compose_job
from fhgbench.config.published import PUBLISHED_VALUES
from fhgbench.errors import InputError
from fhgbench.records.migrations import migrate_record
from fhgbench.records.run_directory import flatten_config


def compose_settings(command):
    return dict(flatten_config(compose_job(command.split()).config))


def select_values(settings, suffix):
    return [value for key, value in settings.items() if key.endswith(suffix)]


@pytest.mark.parametrize("target", PUBLISHED_VALUES)
def test_each_published_value_is_a_parameter_that_differs_from_its_default(target):
    parameters = signature(get_object(target)).parameters
    for name, value in PUBLISHED_VALUES[target].items():
        assert parameters[name.partition(".")[0]].default != value


def test_load_ensemble_switches_off_the_departures_of_every_member():
    members = load_ensemble("thesis", "published=true").adapt_to_corpus("buhmap_tracks").members
    assert (members["C1"].features.relative, members["C1"].features.in_pixels) == (False, True)
    assert members["C1"].classifier.states_by_class["sad"] == 3
    assert members["C2"].features.in_pixels and members["C2"].classifier.subspace.shift_per_clip
    assert not members["C4"].classifier.subspace.centre and not members["C5"].features.even_light
    assert not any(members[name].classifier.standardise for name in ("C2", "C3", "C4", "C6", "C7", "C8"))


@pytest.mark.parametrize(
    ("overrides", "key", "expected"),
    [
        ("features.relative=true published=true", "features.relative", True),
        ("published=true features={relative:true}", "features.relative", True),
        ("published=true features={relative:true}", "features.in_pixels", True),
        (
            "task=fuse ensemble=thesis published=true features.relative=true",
            "ensemble.members.C3.features.relative",
            True,
        ),
        ("task=table table=t3_1 published=true detector.window=17", "table.variants.IGF.window", 17),
        ("task=track published=true detector.pull=0.2", "tracker.detector.pull", 0.2),
        ("task=table table=f4_14 published=true table.build.labels=null", "table.build.labels", None),
    ],
)
def test_an_explicit_override_takes_precedence(overrides, key, expected):
    assert compose_settings(overrides)[key] == expected


def test_member_switches_apply_to_every_member_that_has_them():
    settings = compose_settings(
        "task=table table=t7_17 features.in_pixels=true classifier.standardise=false classifier.subspace.centre=false "
        "ensemble.members.C8.classifier.standardise=true"
    )
    assert select_values(settings, ".in_pixels") == [True] * 6
    assert select_values(settings, ".standardise") == [False] * 5 + [True]
    assert select_values(settings, ".centre") == [False] * 2
    assert select_values(compose_settings("task=table table=t6_2 classifier.shrinkage=0"), ".shrinkage") == [0]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("features=head_and_shape classifier=minirocket published=true", "no method of the thesis"),
        ("classifier=imported published=true", "no method of the thesis"),
        ("task=detect detector=facemesh published=true", "detector=facemesh"),
        ("task=fuse published=true", "ensemble=modern"),
        ("task=report published=true", "does not use published"),
        ("published=maybe", "true or false"),
        ("task=table table=t6_2 features.even_light=false", "no member with that parameter"),
        ("task=table table=t3_1 features.relative=false", "does not use features"),
        ("features.even_light=false", "Unknown option"),
    ],
)
def test_a_switch_that_applies_to_nothing_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        compose_job(overrides.split())


@pytest.mark.parametrize("table", ["t3_1", "f3_10"])
@pytest.mark.parametrize("override", ["published=true", "detector=dct_published", "published=false"])
def test_igf_differs_from_dct_only_in_its_descriptors(table, override):
    config = compose_job(["task=table", f"table={table}", override]).config
    igf = config["table"]["variants"]["IGF"]
    assert {key for key in igf if igf[key] != config["detector"][key]} == {"coarse", "fine"}
    assert igf["normalise"] == (override == "published=false")


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [("task=table table=f3_9", (19, 42)), ("task=table table=f3_16", (21, 35)), ("task=detect detector=dct", (21, 35))],
)
def test_window_and_coefficients_follow_the_section(overrides, expected):
    settings = compose_settings(f"{overrides} published=true")
    assert (settings["detector.window"], settings["detector.coarse.n_coefficients"]) == expected


def test_the_tracker_of_a_test_dataset_is_published_too():
    settings = compose_settings("tracker=thesis test_dataset=synthetic published=true")
    assert settings["tracker.spacing"] == settings["test_tracker.spacing"] == 1


def test_stored_configs_get_the_defaults_of_the_added_parameters():
    added_names = [
        "centre",
        "shift_per_clip",
        "normalise_basis",
        "box_gamma",
        "correct_roll",
        "refine_ancillary",
        "detect_loss",
    ]

    def remove_added_keys(node):
        if not isinstance(node, dict):
            return node
        return {key: remove_added_keys(value) for key, value in node.items() if key not in added_names}

    config = compose_job(["task=fuse", "ensemble=thesis", "tracker=thesis"]).config
    assert remove_added_keys(config) != config
    assert migrate_record({"format": 2, "config": remove_added_keys(config)})["config"] == config
    assert migrate_record({"format": 1, "task": "fuse", "config": {}})["config"] == {"published": False}
