"""ELAN files as a corpus: pairing of tiers and media, subdivisions, and output of `analyze`."""

import hashlib
import shutil
from xml.etree import ElementTree

import pytest
from pympi import Eaf

from fhgbench.corpora import elan
from fhgbench.data.event import Event
from fhgbench.errors import InputError
from fhgbench.formats.elan import build_document, read_document
from fhgbench.formats.point_table import write_track
from tests.recordings import make_track

GENERATED_TIERS = {"face 0: nod": [Event("nod", 2, 3)]}


def write_dialogue(directory, stems, participants=("s1", "s10"), name="dialogue.eaf"):
    """Write a table per stem, and a document that links their absent videos with offsets of 0 and 0.5 s."""
    eaf = Eaf()
    for index, stem in enumerate(stems):
        write_track(directory / f"{stem}.csv", make_track([], seed=index))
        eaf.add_linked_file(f"file:///absent/{stem}.mp4", f"./{stem}.mp4", "video/mp4", 500 * index)
    eaf.add_linked_file("file:///absent/s1.wav")
    for tier, participant in zip(("head_A", "head_B"), participants, strict=False):
        eaf.add_tier(tier, part=participant)
        eaf.add_annotation(tier, 1000, 2000, "nod")
    eaf.to_file(directory / name)
    return directory / name


def describe_clips(corpus, directory):
    return [(clip.subject, clip.recording.path.relative_to(directory).as_posix(), clip.start) for clip in corpus.clips]


def correct_document(path):
    eaf = Eaf(path)
    eaf.add_annotation("face 0: nod", 3000, 3500, "nod")
    path.unlink()
    eaf.to_file(path)


@pytest.mark.parametrize("stems", [("s1", "s10"), ("take2_S1_front", "take2_S10_front"), ("s1/cam", "s10/cam")])
def test_each_tier_gets_its_participants_recording_and_offset(tmp_path, stems):
    path = write_dialogue(tmp_path, stems)
    expected = [("s1", f"{stems[0]}.csv", 1), ("s10", f"{stems[1]}.csv", 1.5)]
    assert describe_clips(elan.load(path), tmp_path) == expected
    assert describe_clips(elan.load(path, "head_B"), tmp_path) == expected[1:]


@pytest.mark.parametrize("stems", [("left", "right"), ("s1_s10_left", "right")])
@pytest.mark.parametrize("media", ["right.mp4", "r*", 1, {"s10": "right"}, {"head_B": "*ght.mp4"}])
def test_links_that_name_no_participant_require_a_choice(tmp_path, stems, media):
    path = write_dialogue(tmp_path, stems)
    with pytest.raises(InputError, match=r"left\.mp4, right\.mp4.*head_B.*dataset\.media"):
        elan.load(path, "head_B")
    assert describe_clips(elan.load(path, "head_B", media=media), tmp_path) == [("s10", "right.csv", 1.5)]


def test_a_choice_must_select_one_link_per_participant(tmp_path):
    path = write_dialogue(tmp_path, ("left", "right"))
    with pytest.raises(InputError, match="'top' does not select one"):
        elan.load(path, media="top")
    with pytest.raises(InputError, match="tiers of s1 and s10 for one recording"):
        elan.load(path, media="left")


def test_a_missing_recording_is_not_replaced_by_a_file_with_the_same_stem(tmp_path):
    path = write_dialogue(tmp_path, ("s1/cam", "s10/cam"))
    (tmp_path / "s10/cam.csv").rename(tmp_path / "cam.csv")
    shutil.copy(tmp_path / "cam.csv", tmp_path / "dialogue.csv")
    with pytest.raises(InputError, match="was not found"):
        elan.load(path, "head_B")


def test_spellings_of_one_participant_are_rejected(tmp_path):
    write_dialogue(tmp_path, ("a", "b"), ["Asli"], "1.eaf")
    write_dialogue(tmp_path, ("b", "a"), ["asli"], "2.eaf")
    write_track(tmp_path / "a.csv", make_track([], seed=5))
    with pytest.raises(InputError, match="subjects 'Asli' and 'asli'"):
        elan.load(tmp_path, media=0)


def format_annotation(annotation_id, **attributes):
    tag = "REF_ANNOTATION" if "ANNOTATION_REF" in attributes else "ALIGNABLE_ANNOTATION"
    attribute_text = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    value = f"<ANNOTATION_VALUE>{annotation_id}</ANNOTATION_VALUE>"
    return f'<ANNOTATION><{tag} ANNOTATION_ID="{annotation_id}" {attribute_text}>{value}</{tag}></ANNOTATION>'


def test_subdivisions_are_interpolated_inside_their_parent(tmp_path, caplog):
    def format_aligned(*slot_pairs):
        return "".join(format_annotation(pair, TIME_SLOT_REF1=pair[0], TIME_SLOT_REF2=pair[1]) for pair in slot_pairs)

    slots = '<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="z" TIME_VALUE="3000"/>'
    slots += "".join(f'<TIME_SLOT TIME_SLOT_ID="{name}"/>' for name in "bcdq")
    symbolic = format_annotation("s2", ANNOTATION_REF="cz", PREVIOUS_ANNOTATION="s1")
    symbolic += format_annotation("s1", ANNOTATION_REF="cz")
    (tmp_path / "a.eaf").write_text(
        f"<ANNOTATION_DOCUMENT><HEADER/><TIME_ORDER>{slots}</TIME_ORDER>"
        f'<TIER TIER_ID="symbolic" PARENT_REF="head">{symbolic}</TIER>'
        f'<TIER TIER_ID="nested" PARENT_REF="head">{format_aligned("bd", "dc")}</TIER>'
        f'<TIER TIER_ID="head" PARENT_REF="unit">{format_aligned("cz", "ab", "bc")}</TIER>'
        f'<TIER TIER_ID="unit" PARTICIPANT="p">{format_aligned("az", "zq")}</TIER></ANNOTATION_DOCUMENT>'
    )
    write_track(tmp_path / "a.csv", make_track([]))
    clips = elan.load(tmp_path).clips
    assert {clip.label: (clip.start, clip.end) for clip in clips} == {
        **{"az": (0, 3), "ab": (0, 1), "bc": (1, 2), "cz": (2, 3)},
        **{"bd": (1, 1.5), "dc": (1.5, 2), "s1": (2, 2.5), "s2": (2.5, 3)},
    }
    assert "1 annotations of tier 'unit' have no time" in caplog.text
    assert {clip.subject for clip in elan.load(tmp_path, "symbolic").clips} == {"p"}


@pytest.mark.parametrize(("video", "expected_start"), [("s1/cam.mp4", 2), ("s10/cam.mp4", 1.5), ("other/cam.mp4", 2)])
def test_generated_tiers_follow_the_link_with_the_videos_path(tmp_path, video, expected_start):
    base = write_dialogue(tmp_path, ("s1/cam", "s10/cam"))
    for directory in ("s1", "s10", "other"):
        (tmp_path / directory).mkdir(exist_ok=True)
        (tmp_path / directory / "cam.mp4").write_text(directory)
    (tmp_path / "out.eaf").write_bytes(build_document(GENERATED_TIERS, tmp_path / video, tmp_path, base))
    tiers, media = read_document(tmp_path / "out.eaf")
    assert (tiers[-1].events[0].start, len(media)) == (expected_start, 2 + video.startswith("other"))
    (clip,) = elan.load(tmp_path / "out.eaf", "face*", allow_unedited=True).clips
    assert (clip.video.path, clip.start) == (tmp_path / video, 2)


@pytest.mark.parametrize("has_base", [False, True])
def test_corrected_output_reads_back_against_the_analysed_table_after_a_move(tmp_path, has_base):
    study = tmp_path / "study"
    base = write_dialogue(study, ("s1", "s10"))
    (study / "out").mkdir()
    write_track(study / "out/result.csv", make_track([], seed=7))
    document = build_document(GENERATED_TIERS, None, study / "out", base if has_base else None, study / "s10.csv")
    (study / "out/result.eaf").write_bytes(document)
    correct_document(study / "out/result.eaf")
    study = study.rename(tmp_path / "moved")
    first_clip, _ = elan.load(study / "out", "face*").clips
    assert (first_clip.recording.path, first_clip.start) == (study / "s10.csv", 2)


def test_unedited_output_is_not_ground_truth_even_after_saving_or_a_second_analysis(tmp_path, caplog):
    for seed, name in enumerate("ab"):
        write_track(tmp_path / f"{name}.csv", make_track([], seed=seed))
        (tmp_path / f"{name}.eaf").write_bytes(build_document(GENERATED_TIERS, None, tmp_path, None))
    Eaf(tmp_path / "a.eaf").to_file(tmp_path / "a.eaf")
    (tmp_path / "a.eaf").write_bytes(build_document(GENERATED_TIERS, None, tmp_path, tmp_path / "a.eaf"))
    with pytest.raises(InputError, match=r"a\.eaf, b\.eaf are unedited.*allow_unedited"):
        elan.load(tmp_path)
    correct_document(tmp_path / "b.eaf")
    assert [clip.id for clip in elan.load(tmp_path).clips] == ["b.eaf@2-3", "b.eaf@3-3.5"]
    assert "a.eaf are unedited" in caplog.text


def test_unedited_output_without_a_record_is_recognised_by_its_marker(tmp_path, caplog):
    write_track(tmp_path / "a.csv", make_track([]))
    root = ElementTree.fromstring(build_document(GENERATED_TIERS, None, tmp_path, None))
    root.find("HEADER").clear()
    (tmp_path / "a.eaf").write_bytes(content := ElementTree.tostring(root))
    assert len(elan.load(tmp_path).clips) == 1 and "assumed to be corrected" in caplog.text
    (tmp_path / ".fhgbench/written").mkdir(parents=True)
    (tmp_path / ".fhgbench/written" / hashlib.sha256(content).hexdigest()).touch()
    with pytest.raises(InputError, match="unedited"):
        elan.load(tmp_path)


def test_speakers_assign_the_participants_of_one_recording_to_faces(tmp_path):
    path = write_dialogue(tmp_path, ["both"])
    clips = elan.load(path, speakers=["s10", "s1"]).clips
    assert {clip.subject: clip.recording.face for clip in clips} == {"s1": 1, "s10": 0}
    for speakers in (None, ["s1"], ["s1", "s10", "s1"], "s1"):
        with pytest.raises(InputError, match=r"dataset\.speakers"):
            elan.load(path, speakers=speakers)
