"""task=agreement, frame-level metrics, and partly reviewed recordings."""

import numpy as np
import pandas as pd
import pytest
from pympi.Elan import Eaf
from sklearn.metrics import cohen_kappa_score, f1_score

from fhgbench.corpora import elan as elan_corpus
from fhgbench.corpora.annotated import load_annotated_recordings
from fhgbench.data.event import AnnotatedRecording, Event
from fhgbench.errors import InputError
from fhgbench.evaluation.agreement import compute_agreement, pair_annotations
from fhgbench.evaluation.frame_metrics import collect_frame_statistics
from fhgbench.formats import elan
from fhgbench.formats.annotations import read_annotations
from fhgbench.formats.point_table import write_track
from fhgbench.runtime.workspace import Workspace
from tests.recordings import make_track

FIRST = [("nod", 1, 2), ("nod", 4, 5), ("shake", 7, 9)]
SECOND = [("nod", 1.2, 2.1), ("shake", 4, 5), ("shake", 7, 10)]


def write_elan(path, tiers, participants=None):
    document = Eaf()
    for name, rows in tiers.items():
        document.add_tier(name, part=(participants or {}).get(name))
        for label, start, end in rows:
            document.add_annotation(name, round(1000 * start), round(1000 * end), label)
    document.to_file(str(path))
    return path


def label_frames(rows, times):
    return np.select([(times >= start) & (times < end) for _, start, end in rows], [row[0] for row in rows], "")


def compare_files(input_path, reference_path, **options):
    comparisons = pair_annotations(read_annotations(input_path, **options), read_annotations(reference_path, **options))
    return compute_agreement(comparisons, ["nod", "shake"]).set_index("label")


def test_two_annotators_give_the_known_table_and_their_disagreements(inline, tmp_path):
    write_elan(tmp_path / "mine.eaf", {"head": FIRST})
    lines = [f"a.mp4;0;{label};{start};{end}".replace("1.2;2.1", "1,2;2,1") for label, start, end in SECOND]
    (tmp_path / "events.csv").write_text("\n".join(["File;Face;Label;Start;End", *lines]))
    inline("task=agreement", "input=events.csv", "reference=mine.eaf", "output=out")

    table = pd.read_csv(tmp_path / "out" / "agreement.csv", index_col="label")
    assert table[["precision", "recall", "f1"]].round(2).to_numpy().tolist() == [[1, 0.5, 0.67], [0.5, 1, 0.67]]
    first, second = (label_frames(rows, np.arange(0.005, 10, 0.01)) for rows in (FIRST, SECOND))
    expected = [cohen_kappa_score(first == label, second == label) for label in table.index]
    assert table["kappa"].tolist() == pytest.approx(expected, abs=1e-4)
    tiers = {tier.name: tier.events for tier in elan.read_document(tmp_path / "out" / "mine.disagreements.eaf")[0]}
    assert tiers["disagreements"] == [Event("reference only: nod; input only: shake", 4, 5)] and len(tiers["head"]) == 3


def test_people_are_paired_by_name_and_never_pooled(tmp_path):
    reference_path = write_elan(tmp_path / "a.eaf", {"1": FIRST, "2": SECOND}, {"1": "Ayu", "2": "Sari"})
    rows = [f"a.csv,{name},{label},{start},{end}" for name in ("Ayu", "Sari") for label, start, end in FIRST]
    (tmp_path / "list.csv").write_text("\n".join(["path,subject,label,start,end", *rows]))
    assert compare_files(tmp_path / "list.csv", reference_path)["match_count"].tolist() == [3, 2]
    with pytest.raises(InputError, match="several people"):
        compare_files(write_elan(tmp_path / "b.eaf", {"head": FIRST}), reference_path)


def test_only_checked_spans_are_compared(tmp_path):
    paths = (
        write_elan(tmp_path / "a.eaf", {"head": SECOND}),
        write_elan(tmp_path / "b.eaf", {"head": FIRST, "ok": [("", 0, 3)]}),
    )
    assert compare_files(*paths, checked_tier="ok")["reference_count"].tolist() == [1, 0]
    assert compare_files(*paths, checked_tier="ok").loc["nod", "f1"] == 1


def test_only_checked_spans_are_trained_on(tmp_path):
    for seed, name in enumerate("ab"):
        write_track(tmp_path / f"{name}.csv", make_track([], 12, seed=seed))
    write_elan(tmp_path / "a.eaf", {"head": FIRST, "checked": [("", 0, 2), ("", 2, 3), ("yes", 8, 11)]})
    write_elan(tmp_path / "b.eaf", {"head": SECOND})
    first, second = load_annotated_recordings(elan_corpus.load(tmp_path, checked_tier="checked"), Workspace())
    assert [*first.track.times[[0, -1]], *second.track.times[[0, -1]]] == pytest.approx([0, 3, 8, 11])
    events = [(event.label, event.start, event.end) for event in [*first.events, *second.events]]
    assert events == [("nod", 1, 2), ("shake", 8, 9)]
    with pytest.raises(InputError, match=r"No tier .* is called 'chekced'"):
        elan_corpus.load(tmp_path, checked_tier="chekced")


def test_frame_macro_f1_equals_that_of_the_frame_labels():
    track = make_track([], 12, fps=10)
    recording = AnnotatedRecording("a", "ann", track, [Event(*row) for row in FIRST])
    statistics = collect_frame_statistics(
        [recording], [Event(*row, recording="a") for row in SECOND], [["nod"], ["shake"]]
    )
    first, second = (label_frames(rows, track.times + 0.05) for rows in (FIRST, SECOND))
    expected = [f1_score(first, second, average="macro"), f1_score(first != "", second != "", average="macro")]
    assert [values.compute_estimate() for values in statistics.values()] == pytest.approx(expected)
