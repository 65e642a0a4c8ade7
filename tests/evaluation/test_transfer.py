from dataclasses import replace

import pandas as pd
import pytest

from fhgbench import InputError
from fhgbench.corpora import synthetic
from fhgbench.evaluation.transfer import make_transfer_problem
from tests.samples import remove_videos, write_study

TRAIN, OTHER = (remove_videos(synthetic.load(n_subjects=2, repetitions=1, seed=seed)) for seed in (0, 1))


def rename_subjects(corpus, **names):
    return replace(
        corpus, clips=[replace(clip, subject=names.get(clip.subject, clip.subject)) for clip in corpus.clips]
    )


def test_unmapped_clips_are_omitted_and_a_common_subject_is_never_trained_on():
    _, problem = make_transfer_problem(TRAIN, rename_subjects(OTHER, s02="new"), {"sad": "nod", "smile": "smile"})
    assert list(problem.classes) == ["nod", "smile"] and len(problem.clips) == 8
    subjects = [
        tuple({problem.clips[index].subject for index in indices} for indices in (split.train, split.test))
        for split in problem.splits
    ]
    assert subjects == [({"s01", "s02"}, {"new"}), ({"s02"}, {"s01"})]


@pytest.mark.parametrize(
    ("test", "label_map", "message"),
    [
        (OTHER, {"smil": "smile", "sad": "sad"}, "Unknown label of synthetic 'smil'. Did you mean 'smile'"),
        (OTHER, {"smile": "happy", "sad": "sad"}, "'happy'"),
        (OTHER, {"smile": "sad", "sad": "sad"}, "at least two shared labels, got 1"),
        (OTHER, ["smile"], "must map test labels"),
        (rename_subjects(TRAIN, s01="a", s02="b"), None, "same recording"),
    ],
)
def test_invalid_transfers_are_rejected(test, label_map, message):
    with pytest.raises(InputError, match=message):
        make_transfer_problem(TRAIN, test, label_map)


def test_a_transfer_run_predicts_the_test_corpus(cli, inline, tmp_path):
    manifest = write_study(tmp_path / "study", repetitions=1)
    manifest.write_text(manifest.read_text().replace(",s0", ",t0").replace(",smile", ",happy"))
    test = "test_dataset=manifest", f"test_dataset.path={manifest}", "dataset.seed=1", "classifier=pooled_ridge"
    inline(*test, "label_map={happy:smile,shake:shake}")
    (result,) = cli.load_results()
    predictions = pd.read_csv(result["directory"] / "predictions.csv")
    assert list(predictions["label"]) == list(predictions["predicted"]) == ["shake", "smile"] * 3
    assert set(predictions["subject"]) == {"t01", "t02", "t03"} and result["corpus"].startswith("synthetic → ")
    assert "The predictions match" in inline("task=repeat", f"input={result['directory']}").stdout
    assert "protocol=one_subject has no effect" in inline(*test, "protocol=one_subject", status=1).stderr
