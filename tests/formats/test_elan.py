"""Reading and writing of ELAN files."""

from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pympi import Eaf

from fhgbench.data.event import Event
from fhgbench.errors import InputError
from fhgbench.formats import elan

# pympi would reject or drop parts of this: it has no schema location, a vocabulary reference and an unaligned slot.
BASE_DOCUMENT = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT AUTHOR="Ayşe" DATE="2020-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0">
<HEADER TIME_UNITS="milliseconds">
  <MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/old/talk.mp4" RELATIVE_MEDIA_URL="./talk.mp4" MIME_TYPE="video/mp4"
    TIME_ORIGIN="500"/>
  <PROPERTY NAME="lastUsedAnnotationId">9</PROPERTY>
</HEADER>
<TIME_ORDER>
  <TIME_SLOT TIME_SLOT_ID="ts2" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="ts3" TIME_VALUE="1200"/>
  <TIME_SLOT TIME_SLOT_ID="ts4"/>
</TIME_ORDER>
<TIER TIER_ID="head" LINGUISTIC_TYPE_REF="gesture" PARTICIPANT="ayşe">
  <ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a2" TIME_SLOT_REF1="ts2" TIME_SLOT_REF2="ts3" CVE_REF="c1">
    <ANNOTATION_VALUE> nod </ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
  <ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a3" TIME_SLOT_REF1="ts3" TIME_SLOT_REF2="ts4">
    <ANNOTATION_VALUE>loose</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
</TIER>
<TIER TIER_ID="agrees" LINGUISTIC_TYPE_REF="gesture" PARENT_REF="head">
  <ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a4" ANNOTATION_REF="a2"><ANNOTATION_VALUE/></REF_ANNOTATION></ANNOTATION>
</TIER>
<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="gesture" TIME_ALIGNABLE="true"/>
<CONTROLLED_VOCABULARY CV_ID="v"/>
</ANNOTATION_DOCUMENT>"""


@pytest.fixture
def base_eaf(tmp_path):
    (tmp_path / "talk.eaf").write_text(BASE_DOCUMENT, "utf-8")
    return tmp_path / "talk.eaf"


def test_aligned_and_dependent_annotations_are_read(base_eaf):
    (head, agrees), (media,) = elan.read_document(base_eaf)
    assert (head.participant, head.events, agrees.events) == ("ayşe", [Event("nod", 0, 1.2)], [Event("agrees", 0, 1.2)])
    assert (media.candidate_paths[0], media.origin) == (base_eaf.with_suffix(".mp4"), 0.5)


def test_merging_preserves_the_base_document_and_applies_its_media_offset(base_eaf, tmp_path):
    tiers = {"head": [Event("shake", 2, 3), Event("shake", 4, 5)]}
    root = ElementTree.fromstring(elan.build_document(tiers, base_eaf.with_suffix(".mp4"), tmp_path / "out", base_eaf))
    assert root.find(".//*[@ANNOTATION_ID='a2']").get("CVE_REF") == "c1"
    assert [link.get("RELATIVE_MEDIA_URL") for link in root.iter("MEDIA_DESCRIPTOR")] == ["../talk.mp4"]
    expected_tags = ["HEADER", "TIME_ORDER", *["TIER"] * 3, *["LINGUISTIC_TYPE"] * 2, "CONTROLLED_VOCABULARY"]
    assert [child.tag for child in root] == expected_tags
    ids = [name for element in root.iter() if (name := element.get("TIME_SLOT_ID") or element.get("ANNOTATION_ID"))]
    assert len(set(ids)) == len(ids) == 12
    assert f"a{root.findtext('HEADER/PROPERTY')}" == ids[-1]

    ElementTree.ElementTree(root).write(tmp_path / "copy.eaf")
    *base_tiers, new_tier = elan.read_document(tmp_path / "copy.eaf")[0]
    assert base_tiers == elan.read_document(base_eaf)[0] and new_tier.is_unedited
    assert (new_tier.name, new_tier.events) == ("head (2)", [Event("shake", 1.5, 2.5), Event("shake", 3.5, 4.5)])


@given(st.sampled_from(["=1+1", "<b>", "a_b & c", "Şüphe", "NA"]), st.integers(0, 10**7), st.integers(1, 10**4))
def test_labels_and_times_round_trip_exactly(tmp_path_factory, label, start, duration):
    path = tmp_path_factory.getbasetemp() / "any.eaf"
    event = Event(label, start / 1000, (start + duration) / 1000)
    path.write_bytes(elan.build_document({elan.format_tier_name(1, label): [event]}, None, path.parent, None))
    assert Eaf(path).get_annotation_data_for_tier(f"face 1: {label}") == [(start, start + duration, label)]
    assert [(tier.face, tier.events) for tier in elan.read_document(path)[0]] == [(1, [event])]


@pytest.mark.parametrize(
    "text", ["", BASE_DOCUMENT[:700], "<html/>", BASE_DOCUMENT.replace('REF2="ts3"', 'REF2="missing"')]
)
def test_the_error_for_a_damaged_file_names_it(base_eaf, text):
    base_eaf.write_text(text, "utf-8")
    with pytest.raises(InputError, match=r"talk\.eaf"):
        elan.read_document(base_eaf)
