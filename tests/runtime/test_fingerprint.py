import functools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import fhgbench
from fhgbench.features.geometric import Geometric
from fhgbench.runtime import libraries
from fhgbench.runtime.fingerprint import compute_fingerprint, make_rng
from fhgbench.runtime.import_graph import find_imported_libraries, find_source_dependencies


def test_fingerprint_depends_on_nested_parameters():
    def build_pipeline(c=1.0, function=np.sin, table=np.zeros(5000)):  # noqa: B008
        return make_pipeline(FunctionTransformer(function, kw_args={"table": table}), SVC(C=c))

    variants = build_pipeline(c=2.0), build_pipeline(function=np.cos), build_pipeline(table=np.eye(1, 5000, 2500)[0])
    assert compute_fingerprint(build_pipeline()) == compute_fingerprint(build_pipeline())
    assert len({compute_fingerprint(build_pipeline()), *map(compute_fingerprint, variants)}) == 4


def test_fingerprint_depends_on_closure_variables():
    def make_scaler(factor):
        return lambda x: factor * x

    assert compute_fingerprint(make_scaler(1)) != compute_fingerprint(make_scaler(2))


@pytest.mark.parametrize("edited_file", ["mine/model.py", "mine/sibling.py", "helper.py", "loose/deep/constants.py"])
def test_fingerprint_depends_on_transitively_imported_source(tmp_path, edited_file):
    sources = {
        "mine/__init__.py": "",
        "mine/model.py": "from .sibling import SIZE\nclass Model:\n    def fit(self):\n        import helper\n",
        "mine/sibling.py": "SIZE = 1\n",
        "helper.py": "from loose.deep import constants\n",
        "loose/deep/constants.py": "RATE = 1\n",
        "unrelated.py": "",
    }
    for name, source in sources.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)

    def fingerprint_after_edit(name):
        (tmp_path / name).write_text(sources[name] + "EDITED = 1\n")
        script = (
            "import mine.model, fhgbench.runtime.fingerprint as f; print(f.compute_fingerprint(mine.model.Model()))"
        )
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path)

    initial_fingerprint = fingerprint_after_edit("unrelated.py")
    assert fingerprint_after_edit("unrelated.py") == initial_fingerprint != fingerprint_after_edit(edited_file)


@pytest.mark.parametrize(
    ("source", "expected_modules"),
    [
        ("import fhgbench", set()),
        ("from fhgbench import __version__", set()),
        ("from fhgbench import TrackFeatures", {"features/base.py"}),
        ("from fhgbench import TrackFeatures as Base, Event", {"features/base.py", "data/event.py"}),
        ("import fhgbench\nclass Custom(fhgbench.TrackFeatures): ...", {"features/base.py"}),
        ("import fhgbench as fb\ndef make_event(): return fb.Event('nod', 0, 1)", {"data/event.py"}),
        ("import fhgbench.errors\nfhgbench.Event", {"data/event.py"}),
        ("from fhgbench import *", {"features/base.py", "data/event.py", "inference/batch.py"}),
        ("import fhgbench\ngetattr(fhgbench, name)", {"features/base.py", "data/event.py", "inference/batch.py"}),
    ],
)
def test_lazy_names_add_only_their_source(tmp_path, source, expected_modules):
    (tmp_path / "custom.py").write_text(source)
    dependencies = find_source_dependencies(tmp_path / "custom.py")
    package_directory = Path(fhgbench.__file__).resolve().parent
    candidates = "features/base.py", "data/event.py", "inference/batch.py"
    assert {name for name in candidates if package_directory / name in dependencies} == expected_modules


def test_numpy_integer_seeds_equal_python_integers():
    assert make_rng(np.int64(3), "name", np.uint8(1)).random() == make_rng(3, "name", 1).random()
    assert make_rng(3).random() != make_rng(4).random()


class CustomFeatures(Geometric):
    def __init__(self, value):
        super().__init__()
        object.__setattr__(self, "value", value)

    @functools.cached_property
    def memoised_value(self):
        return self.value


class SlottedComponent:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value


def make_estimator(value):
    estimator = SVC()
    estimator.value = value  # not a parameter
    return estimator


def make_decorated_function(value):
    @functools.wraps(make_estimator)
    def call_wrapped():
        return value

    return call_wrapped


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3)
VALUES = st.recursive(SCALARS, lambda items: st.lists(items, max_size=3) | st.dictionaries(st.text(max_size=1), items))


@given(st.sampled_from([CustomFeatures, SlottedComponent, make_estimator, make_decorated_function]), VALUES, VALUES)
def test_any_changed_attribute_changes_the_fingerprint(make_component, first, second):
    fingerprints = {compute_fingerprint(make_component(value)) for value in (first, second)}
    assert len(fingerprints) == len({repr(first), repr(second)})


def test_fingerprint_covers_fitted_transformers_and_cycles_but_not_memoised_values():
    first, second, repeat = (CustomFeatures(StandardScaler().fit([[0], [value]])) for value in (1, 2, 1))
    assert first.memoised_value is first.value
    assert compute_fingerprint(first) == compute_fingerprint(repeat) != compute_fingerprint(second)
    expected = compute_fingerprint(first)
    first.value.owner = first
    assert compute_fingerprint(first) != expected


def test_the_trackers_key_covers_its_libraries_and_no_others():
    path = Path(fhgbench.__file__).resolve().parent / "tracking" / "facemesh.py"
    versions = libraries.find_library_versions(find_imported_libraries(path))
    assert versions["numpy"] == np.__version__ and {"opencv-python-headless", "ai-edge-litert"} <= versions.keys()
    assert not {"pytest", "mlflow", "dask", "hydra-core"} & versions.keys()
