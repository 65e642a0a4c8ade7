from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier

from fhgbench.classifiers import minirocket
from fhgbench.classifiers.conformance import check_classifier, make_toy_clips
from fhgbench.classifiers.modern_steps import Course, Levels, Row
from fhgbench.classifiers.ridge import RidgeOnEmbedding
from fhgbench.classifiers.ridge_solvers import RBFKernel, solve_kernel_ridge, solve_ridge
from fhgbench.classifiers.steps import Flatten
from fhgbench.errors import InputError
from fhgbench.features.head_and_shape import HeadAndShape, Statistics
from fhgbench.tasks.parts import load_ensemble
from tests import samples


def make_unbalanced_rows(row_count, feature_count):
    rng = np.random.default_rng(0)
    y = rng.choice(3, row_count, p=[0.6, 0.3, 0.1])
    return rng.normal(size=(row_count, feature_count)) + y[:, None] / 2, y


@pytest.mark.parametrize("feature_count", [5, 200])
def test_the_linear_solution_matches_scikit_learn(feature_count):
    X, y = make_unbalanced_rows(60, feature_count)
    expected = RidgeClassifier(7.0, class_weight="balanced").fit(X, y)
    coefficients, intercepts = solve_ridge(X, y, 7.0)
    assert_allclose(coefficients, expected.coef_, atol=1e-10)
    assert_allclose(intercepts, expected.intercept_, atol=1e-10)


@pytest.mark.parametrize("landmark_count", [60, 25])
def test_the_kernel_solution_matches_ridge_on_nystroem_features(landmark_count):
    X, y = make_unbalanced_rows(70, 8)
    train, test, labels = X[:60], X[60:], y[:60]
    nystroem = Nystroem(gamma=0.1, n_components=landmark_count).fit(train[:landmark_count])
    penalty = 0.5 * nystroem.transform(train[:landmark_count]).var(axis=0).sum()
    expected = RidgeClassifier(penalty, class_weight="balanced").fit(nystroem.transform(train), labels)
    kernel = RBFKernel(train[:landmark_count], 0.1)
    coefficients, intercepts = solve_kernel_ridge(kernel, train, labels, 0.5)
    margins = kernel.transform(test) @ coefficients.T + intercepts
    assert_allclose(margins, expected.decision_function(nystroem.transform(test)), atol=2e-3)


def test_the_modern_members_conform_on_any_embedding():
    for member in load_ensemble("modern").members.values():
        check_classifier(member.classifier.set_params(embedding=Flatten(12), use_asymmetry=True))


@pytest.mark.parametrize("gamma", [None, 0.5])
def test_mirror_image_classes_are_distinguished_only_with_asymmetry(gamma):
    rng = np.random.default_rng(0)
    signs = np.tile([-1, 1], 20)
    views = rng.normal(0, 0.1, (40, 3)) + signs[:, None]
    X = list(np.hstack([views, -views])[:, None])
    model = RidgeOnEmbedding(Row(), gamma=gamma, mirrored=True)
    assert model.fit(X[:30], signs[:30]).score(X[30:], signs[30:]) == 1
    assert_allclose(model.set_params(use_asymmetry=False).fit(X[:30], signs[:30]).predict_proba(X[30:]), 0.5, atol=1e-4)


def test_duplicated_landmarks_give_finite_scores():
    X, y = make_unbalanced_rows(20, 4)
    model = RidgeOnEmbedding(Row(), gamma=0.5, max_landmarks=50, random_state=0)
    assert np.isfinite(model.fit(list(X[:, None]) * 4, np.tile(y, 4)).predict_proba(X[:, None])).all()


def test_levels_are_the_statistics_without_a_time_course():
    track = samples.make_gesture_track()
    statistics = Statistics(extractor=HeadAndShape(), time_course=True)
    expected = replace(statistics, time_course=False).compute(track)
    assert_allclose(Levels().transform([statistics.compute(track)]), expected, rtol=1e-6)
    with pytest.raises(InputError, match="time_course=true"):
        Levels().transform([expected])


def test_the_course_ignores_a_constant_change_of_shape():
    class ShiftedChannels(HeadAndShape):
        def compute_views(self, tracks):
            return super().compute_views(tracks) + 0.3

    track = samples.make_gesture_track()
    rows = [Statistics(extractor=item, time_course=True).compute(track) for item in (HeadAndShape(), ShiftedChannels())]
    assert_allclose(*Course().transform(rows), atol=1e-4)
    assert not np.allclose(*Levels().transform(rows), atol=0.1)


def test_minirocket_trains_on_all_clips_if_its_penalty_is_selected_on_a_sample(monkeypatch):
    X, y = make_toy_clips(0)[:2]
    monkeypatch.setattr(minirocket, "RIDGE_PENALTIES", [10.0])
    model = minirocket.MiniRocketClassifier(n_kernels=168, n_frames=12, random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    monkeypatch.setattr(minirocket, "MAX_SEARCH_CLIPS", len(y) // 2)
    assert_allclose(model.fit(X, y).predict_proba(X), expected, atol=1e-3)
