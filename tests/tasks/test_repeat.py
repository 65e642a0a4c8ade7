import sys

import pytest

from fhgbench.records.differences import compare_tables
from tests import videos
from tests.samples import write_study

UNSTABLE_CLASSIFIER_SOURCE = """
import os
from fhgbench.classifiers.hmm import HMMClassifier

class UnstableClassifier(HMMClassifier):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, :: -1 if os.path.exists("flip") else 1]
"""


def test_a_run_is_repeated_from_its_directory_alone_and_without_the_cache(cli, inline, tmp_path, monkeypatch):
    write_study(tmp_path / "study", repetitions=1)
    (tmp_path / "mine" / "classifier").mkdir(parents=True)
    (tmp_path / "mine" / "unstable.py").write_text(UNSTABLE_CLASSIFIER_SOURCE)
    (config := tmp_path / "mine" / "classifier" / "unstable.yaml").write_text(
        "_target_: unstable.UnstableClassifier\nn_iter: 1\n"
    )
    inline("--config-dir", "mine", "classifier=unstable", "dataset=manifest", "dataset.path=study/clips.csv", "seed=3")
    (original,) = cli.load_results()

    config.unlink()
    del sys.modules["unstable"]
    sys.path.remove(str(tmp_path / "mine"))
    monkeypatch.chdir(original["directory"])
    stdout = inline("task=repeat", "input=.").stdout
    assert "all 9 rows are identical" in stdout and "The predictions match" in stdout
    assert cli.load_results()[-1]["metrics"]["fits_made"] == 3

    (tmp_path / "flip").touch()
    stdout = inline("task=repeat", "input=result.json", status=1).stdout
    assert "in the predicted label" in stdout and "DIFFER" in stdout
    assert "holds 3 runs" in inline("task=repeat", f"input={cli.runs_directory}", status=1).stderr


def test_a_repeat_does_not_overwrite_the_output(cli, inline, tmp_path):
    videos.write_video(tmp_path / "a.mp4", videos.render_gesture()[0][:3])
    inline("task=landmarks", "tracker=frozen", "input=a.mp4", "output=tracks")
    (original,) = cli.load_results()
    assert "The predictions match" in inline("task=repeat", f"input={original['directory']}").stdout
    (tmp_path / "tracks" / "a.csv").write_text("frame\n0\n")
    assert "rows differ" in inline("task=repeat", f"input={original['directory']}", status=1).stdout
    assert (tmp_path / "tracks" / "a.csv").read_text() == "frame\n0\n"


@pytest.mark.parametrize(
    ("second", "differing_row_count", "predicted"),
    [("a,7,0.5000000001", 0, 0), ("a,7,0.51", 1, 0), ("a,007,0.5", 1, 1), ("a,7,", 1, 0), ("a,7,0.5\nb,7,1", 1, 1)],
)
def test_tables_agree_up_to_rounding_and_labels_are_text(tmp_path, second, differing_row_count, predicted):
    for name, rows in (("first", "a,7,0.5"), ("second", second)):
        (tmp_path / name).write_text(f"clip,predicted,score_7\n{rows}\n")
    difference = compare_tables(tmp_path / "first", tmp_path / "second")
    assert (difference.differing_row_count, difference.differing_label_count) == (differing_row_count, predicted)
