from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fhgbench.classifiers.fusion import Rule
from fhgbench.classifiers.steps import Summary
from fhgbench.corpora import synthetic
from fhgbench.errors import InputError
from fhgbench.evaluation.ensembles import Ensemble
from fhgbench.evaluation.protocols import LeaveOneSubjectOut
from fhgbench.evaluation.runner import Method, run_folds
from fhgbench.features.geometric import Geometric
from fhgbench.runtime.workspace import Workspace
from tests.sweeps import SMALL_DATASET, get_logged_runs

CORPUS = synthetic.load(n_subjects=4, repetitions=1)
PROBLEMS = LeaveOneSubjectOut().problems(CORPUS, seed=0)


class LabelExtractor:
    def extract(self, clip):
        return np.array([[int(clip.subject[1:]), CORPUS.classes.index(clip.label)]])


class OracleClassifier(BaseEstimator):
    """Correct for the `known_subjects`, and wrong for the others."""

    def __init__(self, known_subjects=()):
        self.known_subjects = known_subjects

    def fit(self, X, y):
        self.classes_ = CORPUS.classes
        return self

    def predict_proba(self, X):
        return np.eye(7)[[int(label + (subject not in self.known_subjects)) % 7 for ((subject, label),) in X]]


def test_the_test_subject_does_not_affect_the_selection():
    workspace = Workspace()
    folds = run_folds(
        PROBLEMS, [Method(LabelExtractor(), OracleClassifier(), {"known_subjects": [[1], [2]]})], workspace
    )
    assert [fold.searches[0].best_parameters for fold in folds] == [
        {"known_subjects": [2]},
        *[{"known_subjects": [1]}] * 3,
    ]
    assert [fold.searches[0].metric_values for fold in folds] == [
        [0, 1 / 3],
        [1 / 3, 0],
        [1 / 3, 1 / 3],
        [1 / 3, 1 / 3],
    ]
    # A choice that had seen the test subject would get s01 and s02 right.
    assert not any(
        (scores.y_pred == scores.y_true).any() for scores in (fold.to_scores(fold.values[0]) for fold in folds)
    )
    assert workspace.fit_counts["fits_made"] == 2 * 6 + 4


def test_a_tuned_member_scores_as_its_choice_would_and_leaves_the_others_alone():
    plain = Method(Geometric(), make_pipeline(Summary(), StandardScaler(), SVC()))
    searched = replace(plain, grid={"svc.gamma": [1000.0, "scale"]})  # so narrow a kernel learns nothing
    for fold in run_folds(PROBLEMS, [plain, searched], Workspace(), nested=True):
        assert list(fold.searches) == [1] and fold.searches[1].best_parameters == {"svc.gamma": "scale"}
        assert_array_equal(*fold.values)
        assert_array_equal(*fold.inner.values)


def test_a_model_for_new_clips_is_tuned_too():
    member = Method(LabelExtractor(), OracleClassifier(), {"known_subjects": [[1], [2, 3], [4]]})
    ((_, model),) = Ensemble({"only": member}, Rule()).fit(CORPUS).members
    assert model.known_subjects == [2, 3]


def test_a_run_records_what_each_fold_chose(cli, inline):
    inline("classifier=dct_mnn", "tune.subspace.per_channel=[1,5]", "tune.rule=[nn,mnn]", *SMALL_DATASET)
    dropped = [f"~ensemble.members.{name}" for name in ("C1", "C2", "C3", "C5", "C7", "C8")]
    inline("task=fuse", "ensemble=thesis", *dropped, "ensemble.members.C6.tune.rule=[nn,mnn]", *SMALL_DATASET)
    single, fused = cli.load_results()
    candidates = pd.read_csv(single["directory"] / "tuning.csv")
    assert len(candidates) == 3 * 4
    for fold, fold_rows in candidates.groupby("fold"):
        best, chosen = fold_rows.loc[fold_rows["inner_rate"].idxmax()], single["tuned"][fold]
        assert best["chosen"] == fold_rows["chosen"].sum() == 1
        assert best["settings"] == f'subspace.per_channel={chosen["subspace.per_channel"]} rule="{chosen["rule"]}"'
    assert [list(chosen) for chosen in fused["tuned"].values()] == [["C6.rule"]] * 3
    assert "C6.rule" in get_logged_runs()[1][fused["name"]].data.params["tuned/s02"]


class ThresholdClassifier(OracleClassifier):
    """Correct for the subjects whose number is below `threshold`."""

    def __init__(self, threshold=0.0, unused=0):
        self.threshold, self.unused = threshold, unused

    @property
    def known_subjects(self):
        return [number for number in range(1, 5) if number < self.threshold]


def test_a_distribution_is_searched_on_inner_folds_reproducibly():
    grid = {"threshold": "loguniform(0.5,8)", "unused": [[1], [2]]}
    method = Method(LabelExtractor(), ThresholdClassifier(), grid, n_trials=12)
    first, second = ([fold.searches[0] for fold in run_folds(PROBLEMS, [method], Workspace())] for _ in range(2))
    assert first == second
    for test_number, search in enumerate(first, 1):
        thresholds = np.array([candidate["threshold"] for candidate in search.candidates])
        assert len(set(thresholds)) == 12 and thresholds.min() >= 0.5 and thresholds.max() <= 8
        training_numbers = np.setdiff1d([1, 2, 3, 4], test_number)
        np.testing.assert_allclose(search.metric_values, (training_numbers < thresholds[:, None]).mean(axis=1))


@pytest.mark.parametrize("text", ["loguniform(0,1)", "uniform(2,1)", "randint(1,2.5)", "normal(0,1)", "uniform(0,inf)"])
def test_an_invalid_distribution_is_rejected(text):
    with pytest.raises(InputError, match=r"tune\.threshold"):
        Method(LabelExtractor(), ThresholdClassifier(), {"threshold": text})


def test_the_command_line_takes_distributions(cli, inline):
    inline("classifier=pooled_ridge", "tune.alpha=loguniform(1e-3,10)", "search.n_trials=4", *SMALL_DATASET)
    (result,) = cli.load_results()
    assert len(pd.read_csv(result["directory"] / "tuning.csv")) == 3 * 4
    assert all(1e-3 <= parameters["alpha"] <= 10 for parameters in result["tuned"].values())
