import json
import os
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import FunctionTransformer

from fhgbench import Ensemble, InputError, Method, load_ensemble, load_recogniser, save_recogniser, track_corpus
from fhgbench.classifiers.fusion import Rule
from fhgbench.corpora import manifest, synthetic
from fhgbench.evaluation.recogniser import Recogniser
from fhgbench.features.geometric import Geometric
from fhgbench.formats.point_table import write_track
from fhgbench.records.store import import_mlflow
from fhgbench.tracking.thesis import ThesisTracker
from tests.classifiers.test_conformance import CLASSIFIER_NAMES, FaultInjector, build_classifier
from tests.samples import make_gesture_track, remove_videos, write_study
from tests.sweeps import get_logged_runs
from tests.videos import render_gesture, write_video

CORPUS = remove_videos(synthetic.load(n_subjects=2, repetitions=1))


def fit_recogniser(classifier, corpus=CORPUS):
    return Ensemble({"only": Method(Geometric(), classifier)}, Rule()).fit(corpus)


@pytest.mark.parametrize("name", CLASSIFIER_NAMES)
def test_every_configured_classifier_survives_saving(tmp_path, name):
    recogniser = fit_recogniser(build_classifier(name))
    save_recogniser(recogniser, tmp_path / "model.skops")
    actual = load_recogniser(tmp_path / "model.skops").predict_proba(CORPUS.clips[:3])
    np.testing.assert_array_equal(actual, recogniser.predict_proba(CORPUS.clips[:3]))


@pytest.mark.slow
def test_a_saved_ensemble_gives_the_same_scores_in_a_fresh_process_and_in_mlflow(cli, inline, tmp_path):
    manifest_path = write_study(tmp_path / "study", repetitions=1)
    inline("task=fuse", "dataset=manifest", f"dataset.path={manifest_path}", "output=model.skops")
    corpus = manifest.load(manifest_path)
    expected = pd.DataFrame(
        load_ensemble("modern").fit(corpus).predict_proba(corpus.clips),
        [f"tracks/{clip.subject}_{clip.label}_1.csv" for clip in corpus.clips],
        [f"score_{label}" for label in corpus.classes],
    ).sort_index()

    client, logged = get_logged_runs()
    (run,) = logged.values()
    model_directory = client.download_artifacts(run.info.run_id, "model", str(tmp_path))
    mlflow_table = import_mlflow().pyfunc.load_model(model_directory).predict(pd.DataFrame({"path": ["study"]}))
    cli("task=predict", "model=model.skops", "input=study", "output=labels.csv", "n_jobs=1")
    for table in (pd.read_csv("labels.csv"), mlflow_table):
        assert list(table) == ["file", "predicted", *expected] and list(table["file"]) == list(expected.index)
        assert all(f"_{label}_" in file for file, label in zip(table["file"], table["predicted"], strict=True))
        np.testing.assert_allclose(table[expected.columns], expected, atol=1e-9)


def test_videos_are_tracked_by_the_saved_tracker(tmp_path):
    paths = [write_video(tmp_path / f"{label}.mp4", render_gesture(label)[0][:12]) for label in ("nod", "shake")]
    (tmp_path / "clips.csv").write_text("path,subject,label\nnod.mp4,a,nod\nshake.mp4,a,shake\n")
    untracked = manifest.load(tmp_path / "clips.csv")
    corpus = track_corpus(untracked, ThesisTracker(window=3))
    recogniser = fit_recogniser(build_classifier("pooled_ridge"), corpus)
    save_recogniser(recogniser, tmp_path / "model.skops")
    loaded = load_recogniser(tmp_path / "model.skops")
    for inputs in (paths, untracked.clips):
        np.testing.assert_array_equal(loaded.predict_proba(inputs), recogniser.predict_proba(corpus.clips))


def test_a_bad_file_stops_no_other_and_edited_labels_are_kept(inline, tmp_path):
    manifest_path = write_study(tmp_path / "study", repetitions=1)
    features = "features=columns", "features.columns=[pose_R*]", "classifier=pooled_ridge"
    inline(*features, "dataset=manifest", f"dataset.path={manifest_path}", "output=model.skops")
    write_track(tmp_path / "study" / "tracks" / "no_pose.csv", make_gesture_track())
    command = "task=predict", "model=model.skops", "input=study/tracks", "output=labels.csv"
    (line,) = inline(*command, status=1).stderr.splitlines()
    assert "no_pose.csv" in line and "pose_R*" in line and len(pd.read_csv("labels.csv")) == 9

    (tmp_path / "study" / "tracks" / "no_pose.csv").unlink()
    (tmp_path / "labels.csv").write_text("corrected")
    inline(*command)
    inline(*command)
    assert [path.read_text() for path in tmp_path.glob("labels.*.csv")] == ["corrected"]
    shutil.copy("labels.csv", "notes.skops")
    assert "so it was kept" in inline("classifier=hmm", "output=notes.skops", status=1).stderr


def test_other_types_load_only_if_trusted(tmp_path):
    path = tmp_path / "model.skops"
    save_recogniser(fit_recogniser(FaultInjector()), path)
    with pytest.raises(InputError, match=r"trusted=\[tests.classifiers.test_conformance.FaultInjector\]"):
        load_recogniser(path)
    assert load_recogniser(path, trusted=["tests.classifiers"]).classes == list(CORPUS.classes)
    for function in (os.getcwd, np.load):  # a function of a dependency can run code too
        save_recogniser(Recogniser([], [(Geometric(), FunctionTransformer(function))], Rule()), path)
        with pytest.raises(InputError, match=function.__name__):
            load_recogniser(path)


def test_a_damaged_or_newer_file_is_rejected(tmp_path):
    path = tmp_path / "model.skops"
    save_recogniser(fit_recogniser(build_classifier("dtw")), path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged"):
        load_recogniser(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("fhgbench.json", json.dumps({"format": 3}))
    with pytest.raises(InputError, match="format 3 of a newer"):
        load_recogniser(path)
    with pytest.raises(InputError, match="cannot be read"):
        load_recogniser(tmp_path / "absent.skops")
