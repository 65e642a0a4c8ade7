from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator

from fhgbench.classifiers.fusion import Rule, Stacking
from fhgbench.classifiers.hcrf import HCRFClassifier
from fhgbench.classifiers.hmm import HMMClassifier
from fhgbench.classifiers.neighbours import SubspaceClassifier
from fhgbench.classifiers.subspaces import DCTSubspace, NMFSubspace
from fhgbench.corpora import synthetic, synthetic_rated
from fhgbench.data.clip import InMemoryRecording
from fhgbench.errors import InputError
from fhgbench.evaluation.ensembles import Ensemble, centre_subjects
from fhgbench.evaluation.imported import ImportedPredictions
from fhgbench.evaluation.protocols import LeaveOneSubjectOut
from fhgbench.evaluation.rating_protocols import RatedExtremes
from fhgbench.evaluation.runner import Method, cross_validate, run_folds
from fhgbench.evaluation.statistics import summarise
from fhgbench.features.geometric import Geometric
from fhgbench.formats.predictions import write_predictions
from fhgbench.rendering.motions import GESTURES, Gesture
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks.parts import load_ensemble
from tests.samples import remove_videos

CORPUS = remove_videos(synthetic.load(n_subjects=4, repetitions=1))
FAST_METHOD = Method(Geometric(), SubspaceClassifier(DCTSubspace()))


def make_loso_problems(clips=CORPUS.clips):
    return LeaveOneSubjectOut().problems(replace(CORPUS, clips=clips), seed=0)


def transform_points(clip, change):
    track = clip.track()
    return replace(clip, recording=InMemoryRecording(replace(track, points=change(track.points))))


class SpyClassifier(BaseEstimator):
    """Its scores are the set of subjects that it was trained on, one per column."""

    def fit(self, X, y, groups):
        self.classes_ = CORPUS.classes
        self.trained_on_ = np.isin([f"s0{number}" for number in range(1, 8)], groups)
        return self

    def predict_proba(self, X):
        return np.tile(self.trained_on_, (len(X), 1))


def test_no_model_sees_the_subject_that_it_scores_or_the_outer_one():
    workspace = Workspace()
    for fold in run_folds(make_loso_problems(), [Method(Geometric(), SpyClassifier())], workspace, nested=True):
        outer = int(fold.rows["subject"][0][1:]) - 1
        assert (np.flatnonzero(fold.values[0, 0]) == np.delete(range(4), outer)).all()
        for subject, trained_on in zip(fold.inner.rows["subject"], fold.inner.values[0], strict=True):
            assert set(np.flatnonzero(trained_on)) == {0, 1, 2, 3} - {outer, int(subject[1:]) - 1}
    assert workspace.fit_counts["fits_made"] == 4 + 6  # the 12 inner models are 6 distinct ones


def test_scores_do_not_depend_on_processes_or_the_cache(tmp_path):
    classifiers = HMMClassifier(), HCRFClassifier(n_iter=10), SubspaceClassifier(NMFSubspace(2))
    methods = [Method(Geometric(), classifier) for classifier in classifiers]
    workspaces = Workspace(), Workspace(Cache(tmp_path), n_jobs=2), Workspace(Cache(tmp_path))
    plain, parallel, cached = (
        [fold.values for fold in run_folds(make_loso_problems(), methods, workspace)] for workspace in workspaces
    )
    assert_array_equal(plain, parallel)
    assert_array_equal(plain, cached)
    assert [workspace.fit_counts["fits_made"] for workspace in workspaces] == [12, 12, 0]


def test_the_cache_refits_what_changed_and_only_that(tmp_path):
    def count_fits(clips=CORPUS.clips, method=FAST_METHOD, seed=0):
        workspace = Workspace(Cache(tmp_path), seed=seed)
        cross_validate(make_loso_problems(clips), method, workspace)
        return workspace.fit_counts["fits_made"]

    first, *rest = CORPUS.clips
    assert (count_fits(), count_fits()) == (4, 0)
    assert count_fits([replace(first, id="renamed"), *rest]) == 0
    assert count_fits([replace(first, label="nod"), *rest]) == 3  # its test_clips fold never trains on it
    assert count_fits([transform_points(first, lambda points: points[::-1]), *rest]) == 4
    assert count_fits(seed=1) == 4
    assert count_fits(method=replace(FAST_METHOD, features=Geometric(relative=False))) == 4
    assert count_fits(method=replace(FAST_METHOD, classifier=SubspaceClassifier(DCTSubspace(3)))) == 4


def test_a_clip_with_no_face_is_named_and_counted(caplog):
    first, *rest = CORPUS.clips
    problems = make_loso_problems([transform_points(first, lambda points: points * np.nan), *rest])
    scores = Ensemble({"a": FAST_METHOD}, Stacking()).cross_validate(problems)
    assert len(scores) == len(CORPUS.clips) and scores.y_pred[0] == -1 and (scores.y_pred[1:] >= 0).all()
    assert first.id in caplog.text


def test_a_class_of_one_subject_keeps_its_column(caplog):
    clips = [clip for clip in CORPUS.clips if clip.label != "sad" or clip.subject == "s01"]
    scores = cross_validate(make_loso_problems(clips), FAST_METHOD)
    sad = scores.values[:, CORPUS.classes.index("sad")]
    assert ((sad == 0) == (scores.rows["subject"] == "s01")).all() and summarise(scores)["accuracy"] > 0.5
    assert "Only one subject has sad" in caplog.text


def test_no_clip_has_windows_in_both_folds():
    problems = RatedExtremes(n_extremes=8).problems(synthetic_rated.load(3, 10), seed=0)
    rows = cross_validate(problems, FAST_METHOD).rows
    per_clip = rows.groupby(["target", "clip"])["fold"]
    assert per_clip.size().max() > 5 and per_clip.nunique().max() == 1 and len(per_clip) == 4 * 16
    assert_allclose((rows["end"] - rows["start"]).max(), 63 / 25)


def test_a_modern_prediction_does_not_depend_on_the_other_test_clips():
    modern = load_ensemble("modern")
    test_clips = [clip for clip in CORPUS.clips if clip.subject == "s01"]
    others = CORPUS.clips[len(test_clips) :]
    together = modern.cross_validate(make_loso_problems()).values[: len(test_clips)]
    alone = modern.cross_validate(make_loso_problems([test_clips[2], *others])).values[0]
    assert_allclose(alone, together[2], atol=1e-6)

    recogniser = modern.fit(replace(CORPUS, clips=others))
    assert_allclose([recogniser.predict_proba([clip])[0] for clip in test_clips], together, atol=1e-6)
    assert recogniser.predict([transform_points(test_clips[0], lambda points: points * np.nan), test_clips[0]]) == [
        None,
        "shake",
    ]


def test_modern_tells_left_from_right(monkeypatch):
    for side, yaw in (("left", 12), ("right", -12)):
        monkeypatch.setitem(GESTURES, side, Gesture({"yaw": yaw}, {}))
    corpus = remove_videos(synthetic.load(4, 2))
    modern = load_ensemble("modern")
    scores = modern.cross_validate(LeaveOneSubjectOut().problems(corpus, seed=0))
    lateral = scores[scores.y_true >= 7]
    assert (7 + lateral.values[:, 7:].argmax(axis=1) == lateral.y_true).mean() > 0.85


def test_the_same_gesture_at_15_30_and_60_fps_gets_the_same_label():
    recogniser = load_ensemble("modern", "fusion=sum").fit(remove_videos(synthetic.load(6, 2, seed=1)))
    fast = synthetic.load(1, 1, fps=60).clips
    labels = [
        recogniser.predict([replace(clip, recording=InMemoryRecording(clip.track()[::step])) for clip in fast])
        for step in (1, 2, 4)
    ]
    assert labels[0] == labels[1] == labels[2] and len(set(labels[0])) >= 5


def test_centring_removes_a_subjects_bias():
    fold = run_folds(make_loso_problems(), [FAST_METHOD], Workspace())[0]
    biased = replace(fold, values=fold.values * np.arange(1, 8) ** 3)
    assert_allclose(centre_subjects(biased).values, centre_subjects(fold).values)


class TestImported:
    def test_exported_predictions_are_imported_and_fused(self, tmp_path):
        fitted_scores = cross_validate(make_loso_problems(), FAST_METHOD)
        write_predictions(tmp_path / "p.csv", fitted_scores)
        members = {"fitted": FAST_METHOD, "imported": Method(None, ImportedPredictions(tmp_path / "p.csv"))}
        assert_allclose(
            Ensemble(members, Rule("sum")).cross_validate(make_loso_problems()).values, fitted_scores.values
        )
        with pytest.raises(InputError, match="no scores for inner folds"):
            Ensemble(members, Stacking()).cross_validate(make_loso_problems())

    def import_scores(self, tmp_path, lines):
        (tmp_path / "p.csv").write_text("\n".join(lines))
        return cross_validate(make_loso_problems(), Method(None, ImportedPredictions(tmp_path / "p.csv")))

    def test_bare_labels_in_any_order_are_accepted(self, tmp_path):
        lines = ["Clip;Predicted", *(f"{clip.id};{clip.label}" for clip in CORPUS.clips[::-1])]
        assert summarise(self.import_scores(tmp_path, lines))["accuracy"] == 1
        with pytest.raises(InputError, match="lacks 1 of the corpus's clips, such as 's01_shake_1'"):
            self.import_scores(tmp_path, lines[:-1])
        with pytest.raises(InputError, match="the class 'wink'"):
            self.import_scores(tmp_path, [*lines[:-1], "s01_shake_1;wink"])

    def test_negative_scores_are_logits(self, tmp_path):
        scores = self.import_scores(tmp_path, ["clip,score_nod,score_shake", *(f"{c.id},-1,-2" for c in CORPUS.clips)])
        assert_allclose(scores.values[0, CORPUS.classes.index("nod")], 1 / (1 + np.exp(-1)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Method(HMMClassifier(), Geometric()), "swapped"),
        (lambda: Method(Geometric, HMMClassifier()), r"Pass Geometric\(\)"),
        (lambda: Method(Geometric(), "hmm"), "classifier is invalid: str has no method 'fit'"),
        (lambda: Method(Geometric(), HMMClassifier(), {"n_states": 2}), "must be a list"),
        (lambda: Ensemble([FAST_METHOD], Rule()), "members must be"),
        (lambda: Ensemble({"a": FAST_METHOD}, "sum"), "fusion must be"),
        (lambda: cross_validate(CORPUS, FAST_METHOD), "problems must come from"),
        (lambda: cross_validate(make_loso_problems(), HMMClassifier()), "method must be a Method"),
        (lambda: LeaveOneSubjectOut(train_subjects=0), "train_subjects"),
    ],
)
def test_invalid_arguments_raise_an_input_error(call, message):
    with pytest.raises(InputError, match=message):
        call()
