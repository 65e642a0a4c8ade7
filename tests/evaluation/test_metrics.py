import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import accuracy_score, f1_score, log_loss, roc_auc_score

from fhgbench.data.scores import Scores
from fhgbench.evaluation import metrics
from fhgbench.evaluation.statistics import summarise


def make_random_scores(seed, classes, n=120):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"clip": np.arange(n).astype(str), "fold": "0", "label": rng.choice(classes, n)})
    values = rng.integers(1, 5, (n, len(classes)))  # with many ties
    return Scores(rows.assign(subject=rng.choice(list("uvwxy"), n)), classes, values / values.sum(axis=1)[:, None])


def make_rated_scores(seed):
    scores = make_random_scores(seed, ["low", "high"])
    return Scores(scores.rows.assign(target=["a", "b"] * 60), scores.classes, scores.values)


@pytest.mark.parametrize("seed", range(5))
def test_metrics_are_scikit_learns_and_no_face_is_an_error(seed):
    scores = make_random_scores(seed, list("abc"))
    assert_allclose(summarise(scores)["log_loss_nats"], log_loss(scores.y_true, scores.values))
    scores.values[:7] = np.nan
    summary, y_true, y_pred = summarise(scores), scores.y_true, scores.y_pred
    assert (y_pred[:7] == -1).all() and summary["clips_without_face"] == 7
    assert_allclose(summary["accuracy"], accuracy_score(y_true, y_pred))
    assert_allclose(summary["macro_f1"], f1_score(y_true, y_pred, labels=[0, 1, 2], average="macro"))
    assert_allclose(
        list(metrics.collect_score_statistics(scores)["accuracy"].compute_by_subject().values()),
        (scores.rows.assign(ok=y_true == y_pred)).groupby("subject").ok.mean(),
    )


@pytest.mark.parametrize("seed", range(5))
def test_auc_is_scikit_learns_under_any_weighting_of_subjects(seed):
    scores, weights = make_rated_scores(seed), dict(zip("uvwxy", [2, 0, 1, 3, 1], strict=True))

    def compute_expected(weight):
        subsets = scores.split_by_target().values()
        return np.mean(
            [roc_auc_score(s.y_true, s.values[:, 1], sample_weight=s.rows.subject.map(weight)) for s in subsets]
        )

    assert_allclose(summarise(scores)["auc"], compute_expected(lambda _: 1))
    assert_allclose(
        metrics.compute_weighted_metrics(scores, np.array([[*weights.values()]]))["auc"], compute_expected(weights)
    )


@pytest.mark.parametrize(("pooling", "high"), [("min", 1 / 3), ("mean", 0.4), ("max", 0.8 / 1.7), ("median", 0.3)])
def test_windows_pool_per_class(pooling, high):
    rows = pd.DataFrame({"clip": ["c"] * 3, "subject": "s", "fold": "0", "label": "high", "target": "t"})
    scores = Scores(rows, ["low", "high"], np.array([[0.9, 0.1], [0.7, 0.3], [0.2, 0.8]]))
    assert_allclose(metrics.pool_windows(scores, pooling).values, [[1 - high, high]])


def test_the_interval_widens_with_differences_between_subjects_not_with_clips():
    def get_interval(is_correct):
        rows = pd.DataFrame({"clip": "c", "subject": np.repeat(list("uvwxyz"), 100), "fold": "0", "label": "a"})
        summary = summarise(Scores(rows, ["a", "b"], np.c_[is_correct, ~is_correct] * 1.0))
        return summary["accuracy_low"], summary["accuracy_high"]

    assert_allclose(get_interval(np.arange(600) % 2 == 0), (0.45, 0.55), atol=0.01)
    assert_allclose(get_interval(np.arange(600) < 300), (0.03, 0.97), atol=0.02)
