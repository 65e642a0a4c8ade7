"""Validation and conversion of the arguments of `fhgbench.analyze`."""

import numpy as np
import pandas as pd
import pytest

import fhgbench
from fhgbench.config.composition import compose_config, resolve_config
from fhgbench.config.instantiation import instantiate_node
from fhgbench.errors import InputError
from fhgbench.inference.arguments import TRACKER_NAMES, resolve_tracker
from fhgbench.inference.output_directory import OutputDirectory
from fhgbench.runtime.fingerprint import compute_fingerprint
from tests import videos
from tests.inference.tables import write_gesture_table


def instantiate_configured_tracker(*overrides):
    config = resolve_config(compose_config(["task=analyze", *overrides]), ["tracker"])
    return instantiate_node(config["tracker"])


@pytest.mark.parametrize("name", TRACKER_NAMES)
def test_a_tracker_name_selects_the_command_line_defaults(name):
    expected_tracker = instantiate_configured_tracker(f"tracker={name}")
    assert compute_fingerprint(resolve_tracker(name)) == compute_fingerprint(expected_tracker)


def test_the_default_tracker_is_that_of_the_command_line():
    assert compute_fingerprint(resolve_tracker(None)) == compute_fingerprint(instantiate_configured_tracker())


def test_a_video_is_analysed_with_a_tracker_name(tmp_path):
    images, _ = videos.render_gesture("shake")
    video_path = videos.write_video(tmp_path / "a.mp4", images)
    assert list(fhgbench.analyze(video_path, tracker="thesis", labels=["nod", "shake"]).label) == ["shake"]


@pytest.mark.parametrize("name", ["input", "output"])
@pytest.mark.parametrize("value", [3, "", ["a.csv"], b"a.csv"])
def test_a_non_path_is_rejected(tmp_path, name, value):
    arguments = {"input": tmp_path / "a.csv", "output": tmp_path / "out", name: value}
    with pytest.raises(InputError, match=f"{name} must be a path"):
        fhgbench.analyze(**arguments)


def test_numpy_values_and_string_paths_give_the_same_result_and_key(tmp_path):
    source, output = write_gesture_table(tmp_path / "a.csv", "nod"), tmp_path / "out"
    options = {"fps": 30, "width": 640, "height": 480, "n_jobs": 1, "threshold": 0.5, "point_map": list(range(17))}
    expected_events = fhgbench.analyze(source, output, **options)
    expected_records = OutputDirectory(output).read_records()

    numpy_options = {name: np.array(value)[()] for name, value in options.items()}
    events = fhgbench.analyze(str(source), str(output), overlay=np.False_, **numpy_options)
    pd.testing.assert_frame_equal(events, expected_events)
    assert OutputDirectory(output).read_records() == expected_records
