"""Corpora as whole recordings with events: from manifests, from ELAN files, and from concatenated clips."""

from itertools import pairwise

import numpy as np
import pytest
from pympi import Eaf

import fhgbench
from fhgbench.corpora import elan, manifest, synthetic
from fhgbench.corpora.annotated import load_annotated_recordings
from fhgbench.data.points import compute_iod
from fhgbench.errors import InputError
from fhgbench.formats.point_table import write_track
from fhgbench.runtime.workspace import Workspace
from tests.recordings import make_track


def get_event_spans(recording):
    return [(event.label, event.start, event.end) for event in recording.events]


def test_a_manifests_rows_become_their_recordings_events(tmp_path):
    for seed, name in enumerate("ab"):
        write_track(tmp_path / f"{name}.csv", make_track([], seed=seed))
    rows = ["a.csv,ann,nod,1,2", "a.csv,ann,nod,1.5,2.5", "a.csv,ann,wink,3,4", "b.csv,ben,neutral,,"]
    (tmp_path / "manifest.csv").write_text("\n".join(["path,subject,label,start,end", *rows]))
    first, second = load_annotated_recordings(manifest.load(tmp_path), Workspace(), background=["neutral"])
    assert (first.name, len(first.track)) == ("a.csv", 180)
    assert (get_event_spans(first), get_event_spans(second)) == ([("nod", 1, 2.5), ("wink", 3, 4)], [])
    assert get_event_spans(load_annotated_recordings(manifest.load(tmp_path), Workspace(), ["wink"])[0]) == [
        ("wink", 3, 4)
    ]
    with pytest.raises(InputError, match="Did you mean 'wink'"):
        load_annotated_recordings(manifest.load(tmp_path), Workspace(), ["winc"])


@pytest.mark.parametrize("neutral", [True, False])
def test_presegmented_clips_are_concatenated_without_discontinuities(neutral):
    corpus = synthetic.load(2, 1, neutral)
    first, _ = load_annotated_recordings(corpus, Workspace(), background=["neutral"])
    durations = {clip.label: len(clip.track()) / 30 for clip in corpus.clips if clip.subject == first.subject}
    durations.pop("neutral", None)
    assert {event.label: event.duration for event in first.events} == pytest.approx(durations)
    pauses = [later.start - earlier.end for earlier, later in pairwise(first.events)]
    assert min(pauses) >= 0.49 and np.ptp(pauses) > 1
    step_sizes = np.abs(np.diff(first.track.points, axis=0)).mean(axis=(1, 2)) / compute_iod(first.track.points[0])
    assert max(step_sizes[round(30 * time) - 1] for event in first.events for time in (event.start, event.end)) < 0.01


def write_elan_file(path, seed=0, **tiers):
    """Write a table and an ELAN file. Each tier is (participant, label), with one annotation from 1 s to 2 s."""
    write_track(path.with_suffix(".csv"), make_track([], seed=seed))
    eaf = Eaf()
    eaf.add_linked_file(f"file:///gone/{path.stem}.mp4", time_origin=500)
    for name, (participant, label) in tiers.items():
        eaf.add_tier(name, part=participant)
        eaf.add_annotation(name, 1000, 2000, label)
    eaf.to_file(path)


def test_elan_files_find_their_tables_and_name_their_subjects(tmp_path):
    write_elan_file(tmp_path / "a.eaf", head=("ann", "nod"), speech=("ann", "hello"))
    write_elan_file(tmp_path / "s" / "b.eaf", seed=1, head=(None, ""))
    first, second = load_annotated_recordings(elan.load(tmp_path, ["h*"]), Workspace())
    assert (first.subject, get_event_spans(first)) == ("ann", [("nod", 1.5, 2.5)])
    assert (second.subject, get_event_spans(second)) == ("s/b.eaf", [("head", 1.5, 2.5)])


def test_the_elan_export_of_analyze_loads_as_a_corpus(tmp_path):
    write_track(tmp_path / "a.csv", make_track([("nod", 2)]))
    (event,) = fhgbench.analyze(tmp_path / "a.csv", tmp_path).itertuples()
    assert get_event_spans(*load_annotated_recordings(elan.load(tmp_path, allow_unedited=True), Workspace())) == [
        ("nod", event.start, event.end)
    ]


def test_all_errors_in_elan_files_are_raised_together(tmp_path):
    write_elan_file(tmp_path / "pair.eaf", head=("ann", "nod"), head2=("ben", "nod"))
    for name in ("copy1", "copy2", "lost"):
        write_elan_file(tmp_path / f"{name}.eaf", seed=1, head=("cem", "nod"))
    (tmp_path / "lost.csv").unlink()
    with pytest.raises(InputError) as raised:
        elan.load(tmp_path, ["head*", "hands"])
    causes = ["lost.eaf was not found", "tiers of ann and ben", "is called 'hands'", "annotate the same recording"]
    assert all(cause in message for cause, message in zip(causes, raised.value.messages, strict=True))
