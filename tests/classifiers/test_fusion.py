import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from fhgbench.classifiers.fusion import RULES, Rule, Stacking, SubsetSearch

# Three members, one clip, three classes. The rows have unit norm, up to each member's own scale.
SCORES = np.array([[[2, 3, 6]], [[8, 4, 1]], [[7, 6, 6]]], dtype=float)
UNIT_SCORES = SCORES[:, 0] / [[7], [9], [11]]
EXPECTED = {
    "plurality": [2, 0, 1],
    "borda": [4, 2.5, 2.5],
    "weighted_borda": [1 / 3 + 2, 1 + 0.4, 1 + 1 / 3 + 0.4],
    "min": [2 / 7, 3 / 7, 1 / 9],
    "max": [8 / 9, 6 / 11, 6 / 7],
    "median": [7 / 11, 4 / 9, 6 / 11],
    "sum": UNIT_SCORES.sum(axis=0),
    "wsum": (UNIT_SCORES / [[3, 2, 1], [1, 2, 3], [1, 2.5, 2.5]]).sum(axis=0),
    "product": np.cbrt(UNIT_SCORES.prod(axis=0)),
}


@pytest.mark.parametrize("name", RULES)
def test_each_rule_on_a_worked_example(name):
    assert_allclose(Rule(name)(SCORES)[0], np.divide(EXPECTED[name], sum(EXPECTED[name])), atol=1e-5)


@pytest.mark.parametrize("name", RULES)
def test_nan_scores_propagate_only_to_their_clip(name):
    fused = Rule(name)(np.concatenate([SCORES, SCORES * [[[1]], [[np.nan]], [[1]]]], axis=1))
    assert np.isfinite(fused[0]).all() and np.isnan(fused[1]).all()


def test_tied_votes_go_to_the_higher_scores():
    assert Rule("plurality")(np.array([[[0.6, 0.4]], [[0.1, 0.9]]])).argmax() == 1


def make_noisy_problem(n_clips=3000):
    """Return the generator, the true class logits and labels sampled from them."""
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (n_clips, 4))
    return rng, logits, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def test_subset_search_drops_a_harmful_member():
    _, logits, y_true = make_noisy_problem()
    scores = softmax([logits, -5 * logits, logits], axis=2)
    assert SubsetSearch().fit(scores, y_true).subset == (0, 2)


def test_stacking_corrects_overconfidence_and_ignores_noise():
    rng, logits, y_true = make_noisy_problem()
    scores = softmax([2 * logits, rng.normal(0, 2, logits.shape)], axis=2)
    assert_allclose(Stacking().fit(scores, y_true).weights, [0.5, 0], atol=0.04)


def test_stacking_limits_confidence_on_a_small_separable_sample():
    y_true = np.arange(6) % 2
    scores = softmax(np.eye(2)[y_true], axis=1)[None]
    assert 0.8 < Stacking().fit(scores, y_true)(scores).max() < 0.97


def test_an_optional_member_is_weighted_only_if_it_decreases_the_loss():
    rng = np.random.default_rng(0)
    y_true = rng.integers(4, size=200)

    def sample_scores(signal_strength):
        scores = np.exp(signal_strength * np.eye(4)[y_true] + rng.normal(size=(200, 4)))
        return scores / scores.sum(axis=1, keepdims=True)

    required_scores = [sample_scores(1), sample_scores(1)]
    stacking = Stacking(optional_member_indices=[2])
    weights_with_noise = stacking.fit(np.stack([*required_scores, sample_scores(0)]), y_true).weights
    weights_with_signal = stacking.fit(np.stack([*required_scores, sample_scores(1)]), y_true).weights
    assert weights_with_noise[2] == 0 < weights_with_noise[:2].min() and weights_with_signal[2] > 0.5


def test_stacking_has_equal_weights_with_too_few_subjects():
    rng = np.random.default_rng(0)
    y_true = rng.integers(3, size=100)
    scores = rng.dirichlet(np.ones(3), (2, 100))
    scores[0] = (scores[0] + np.eye(3)[y_true]) / 2
    few, many = (Stacking().adapt_to_subjects(count).fit(scores, y_true).weights for count in (2, 3))
    assert_allclose(few[0], few[1], rtol=0.02)
    assert many[0] > 10 * many[1]
