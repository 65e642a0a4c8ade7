import inspect
from dataclasses import replace

import numpy as np
import pytest
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from fhgbench.classifiers import conformance
from fhgbench.classifiers.base import fit_clone
from fhgbench.classifiers.conformance import CHECKS, check_classifier, make_toy_clips
from fhgbench.classifiers.steps import Flatten, Summary
from fhgbench.config.paths import CONF
from fhgbench.corpora import synthetic
from fhgbench.data.clip import Corpus
from fhgbench.errors import InputError
from fhgbench.evaluation.protocols import SubjectKFold
from fhgbench.evaluation.runner import Method, cross_validate
from fhgbench.features.geometric import Geometric

CLASSIFIER_NAMES = sorted(file.stem for file in (CONF / "classifier").glob("*.yaml") if file.stem != "imported")
FAST_OVERRIDES = {"sheerman_chase": ["classifier.n_rounds=15"]}


def build_classifier(name, *overrides):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        config = compose("config", [f"classifier={name}", *FAST_OVERRIDES.get(name, []), *overrides])
    return instantiate(config.classifier, _convert_="all")


@pytest.mark.parametrize("name", CLASSIFIER_NAMES)
def test_every_configured_classifier_conforms(name):
    check_classifier(build_classifier(name))


def test_a_subspace_per_class_conforms():
    check_classifier(build_classifier("dct_mnn", "classifier.per_class=true"))


@pytest.mark.parametrize("step", [Flatten(), Summary()])
def test_standard_estimators_conform_in_a_pipeline(step):
    check_classifier(make_pipeline(step, StandardScaler(), LinearSVC()))


def test_check_classifier_detects_dependence_on_other_test_clips():
    class BatchCentred(Summary):
        def transform(self, X):
            rows = super().transform(X)
            return rows - rows.mean(axis=0)

    with pytest.raises(AssertionError, match="check_batch_invariance"):
        check_classifier(make_pipeline(BatchCentred(), LogisticRegression()))


def test_a_search_inside_a_pipeline_gets_the_subjects():
    search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=GroupKFold(4))  # GroupKFold fails without groups
    assert fit_clone(make_pipeline(Summary(), search), *make_toy_clips(0), seed=0)[-1].n_splits_ == 4


@pytest.mark.parametrize("estimator", [LogisticRegression, "hmm", None])
def test_check_classifier_rejects_a_non_estimator(estimator):
    with pytest.raises(InputError, match="estimator must be an instance with a fit method"):
        check_classifier(estimator)


@pytest.mark.parametrize("invalid_clip", [np.full((5, 4), np.nan), np.ones((5, 3)), np.ones((0, 4)), np.ones(5)])
def test_the_error_names_the_invalid_clip(invalid_clip):
    X, y, _ = make_toy_clips(0)
    with pytest.raises(InputError, match="Clip 1 "):
        build_classifier("dct_mnn").fit(X, y).predict([X[0], invalid_clip])


@pytest.mark.parametrize("name", CLASSIFIER_NAMES)
def test_shuffled_labels_give_chance_accuracy(name):
    corpus = synthetic.load(n_subjects=6, repetitions=2)
    labels = np.random.default_rng(0).permutation([clip.label for clip in corpus.clips]).tolist()
    clips = [replace(clip, label=label) for clip, label in zip(corpus.clips, labels, strict=True)]

    def compute_accuracy(corpus):
        problems = SubjectKFold(n_folds=2).problems(corpus, seed=0)
        scores = cross_validate(problems, Method(Geometric(), build_classifier(name)))
        return (scores.y_pred == scores.y_true).mean()

    # Chance is 1/7, and its standard deviation over 84 clips is 0.04.
    assert compute_accuracy(Corpus("shuffled", clips, corpus.classes)) < 0.27 < 0.45 < compute_accuracy(corpus)


class FaultInjector(BaseEstimator):
    """A correct nearest-centroid classifier with the documented ``groups`` argument, plus one fault."""

    def __init__(self, fault="", scale=1):
        self.fault, self.scale = fault, scale

    def fit(self, X, y, groups):
        rows = self.summarise_clips(X)
        self.classes_ = np.unique(y)
        if self.fault == "check_small_binary_problem" and len(self.classes_) == 2:
            raise ValueError("two classes")
        if self.fault == "check_parameters_unchanged":
            self.scale += 1
        centroids = np.array([rows[y == label].mean(axis=0) for label in self.classes_])
        if self.fault == "check_refit_resets_state":
            centroids += 0.1 * getattr(self, "centroids_", 0)
        if self.fault == "check_seed_reproducibility":
            centroids += np.random.default_rng().normal(0, 0.01, centroids.shape)
        self.centroids_ = centroids[::-1] if self.fault == "check_toy_accuracy" else centroids
        self.weights_ = 1 / rows.std(axis=0) if self.fault == "check_constant_channels" else 1
        self.callback_ = (lambda: None) if self.fault == "check_pickle_round_trip" else None
        return self

    def summarise_clips(self, X):
        return np.array([np.r_[x.mean(axis=0), x[-2 if self.fault == "check_extreme_lengths" else -1]] for x in X])

    def predict_proba(self, X):
        rows = self.summarise_clips(X) + (0.01 * len(X) if self.fault == "check_batch_invariance" else 0)
        return 1 / (1 + (((rows[:, None] - self.centroids_) * self.weights_) ** 2).sum(axis=2))


def test_an_estimator_that_requires_groups_conforms():
    check_classifier(FaultInjector())


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("check", CHECKS)
def test_each_check_detects_its_fault(check):
    with pytest.raises(AssertionError, match=check.__name__):
        check_classifier(FaultInjector(check.__name__))


def test_checks_run_under_python_optimisation():
    namespace = {"__name__": conformance.__name__}
    exec(compile(inspect.getsource(conformance), conformance.__file__, "exec", optimize=1), namespace)
    with pytest.raises(AssertionError, match="check_toy_accuracy"):
        namespace["check_classifier"](FaultInjector("check_toy_accuracy"))
