"""The names that `fhgbench` exports: lazy loading, docstrings and examples."""

import doctest
import inspect
import subprocess
import sys

import numpy as np
import pytest

import fhgbench
from fhgbench.classifiers.minirocket import MiniRocketClassifier
from fhgbench.corpora import synthetic
from fhgbench.features.geometric import Geometric
from tests.samples import remove_videos

PUBLIC_NAMES = [
    "Cache", "Clip", "Corpus", "Ensemble", "Event", "Frame", "InputError", "LeaveOneSubjectOut", "Method",
    "PixelFeatures", "Scores", "SubjectKFold", "Track", "TrackFeatures", "Workspace", "analyze", "check_classifier",
    "compare_methods", "cross_validate", "load_ensemble", "load_recogniser", "load_results", "measure_frames",
    "save_recogniser", "summarise", "track_corpus",
]  # fmt: skip


def test_exported_names():
    assert fhgbench.__all__ == PUBLIC_NAMES
    assert set(PUBLIC_NAMES) <= set(dir(fhgbench))
    assert not hasattr(fhgbench, "unknown_name")


def test_import_loads_no_submodule_or_numerical_library():
    script = "import sys, fhgbench; print(*sys.modules)"
    module_names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in module_names if name.startswith(("fhgbench.", "numpy", "hydra", "mlflow"))] == []


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_docstring_has_numpydoc_sections(name):
    definition = getattr(fhgbench, name)
    assert definition.__name__ == name
    docstring = inspect.cleandoc(definition.__doc__)
    assert "\nExamples\n--------\n" in docstring
    if inspect.isfunction(definition) or "__init__" in vars(definition):
        has_parameters = bool(inspect.signature(definition).parameters)
        assert not has_parameters or "\nParameters\n----------\n" in docstring


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_docstring_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failure_reports = []
    for example in doctest.DocTestFinder().find(getattr(fhgbench, name), name, globs={}):
        runner.run(example, out=failure_reports.append)
    assert runner.tries > 0
    assert runner.failures == 0, "".join(failure_reports)


def test_numpy_integer_seed_gives_the_same_folds_and_scores():
    def compute_scores(seed):
        corpus = remove_videos(synthetic.load(n_subjects=4, repetitions=1, seed=seed))
        problems = fhgbench.SubjectKFold(n_folds=2).problems(corpus, seed)
        method = fhgbench.Method(Geometric(), MiniRocketClassifier(n_kernels=84))
        return fhgbench.cross_validate(problems, method, fhgbench.Workspace(seed=seed))

    expected, actual = compute_scores(3), compute_scores(np.int64(3))
    assert actual.rows.equals(expected.rows)
    np.testing.assert_array_equal(actual.values, expected.values)
