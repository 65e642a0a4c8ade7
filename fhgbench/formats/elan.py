"""ELAN annotation files.

pympi-ling builds new documents. Existing documents are read and extended as XML, because pympi rejects some valid
files and drops unknown content on saving, such as references to controlled vocabularies.
"""

import mimetypes
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pympi.Elan import Eaf, to_adocument

from fhgbench.data.event import Event
from fhgbench.errors import InputError
from fhgbench.formats.elan_media import Media, find_matching_media, make_urls, read_media, update_relative_links
from fhgbench.formats.elan_provenance import Analysis, read_analyses, write_analyses
from fhgbench.formats.elan_timing import list_ancestors, read_time_spans
from fhgbench.runtime.fingerprint import compute_digest

SUFFIX = ".eaf"
NO_FACE = "no face"
MAX_BYTES = 200 << 20
_LINGUISTIC_TYPE = _ANNOTATOR = "fhgbench"
_GENERATED_TIER_PATTERN = re.compile(r"face (\d+): (.+?)(?: \(\d+\))?")
_INVALID_XML_PATTERN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LAST_ID_XPATH = "HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"
_ID_ATTRIBUTES = {"TIME_SLOT_ID", "TIME_SLOT_REF1", "TIME_SLOT_REF2", "ANNOTATION_ID"}


@dataclass(frozen=True)
class Tier:
    """Annotations of one tier.

    Attributes
    ----------
    name : str
        The tier's ID.
    participant : str
        That of the tier, or else of its nearest ancestor that has one.
    face : int or None
        The face index in a generated tier's name.
    events : list of Event
        In seconds of document time.
    skipped_count : int
        Number of annotations that have no time or no duration.
    is_unedited : bool or None
        Whether fhgbench generated the tier, and no annotation of the document has changed since. None for a
        generated tier without a record of its analysis.
    media_index : int or None
        The link of the analysis that generated the tier.
    """

    name: str
    participant: str
    face: int | None
    events: list[Event]
    skipped_count: int = 0
    is_unedited: bool | None = False
    media_index: int | None = None


def format_tier_name(face: int, label: str) -> str:
    """Return the name of the generated tier for one face and label."""
    return f"face {face}: {label}"


def build_document(
    tiers: Mapping[str, Sequence[Event]],
    video: Path | None,
    output_directory: Path,
    base: Path | None,
    source: Path | None = None,
    participants: Mapping[str, str] | None = None,
    linked_paths: Sequence[Path] = (),
) -> bytes:
    """Serialise tiers as an ELAN document.

    Parameters
    ----------
    tiers : mapping of str to sequence of Event
        Events by tier name, in seconds of media time.
    video : Path or None
        Media file to link, unless `base` already links it.
    output_directory : Path
        Directory in which the document will be saved. Relative links start there.
    base : Path or None
        Existing ELAN file whose content is copied. The offset of its link to the recording is applied to the events.
    source : Path, optional
        The analysed recording, by default `video`. Corrected annotations are read back against it.
    participants : mapping of str to str, optional
        Participant by tier name.
    linked_paths : sequence of Path, optional
        Secondary files in media time, such as a time series and its configuration.

    Returns
    -------
    content : bytes
        UTF-8 encoded XML.
    """
    source = source or video
    base_root, link, analyses, base_digest = None, None, [], ""
    if base:
        base_root = _parse_xml(base)
        link = _find_link(read_media(base_root, base), video, source, base)
        with _translate_damage_errors(base):
            analyses = [analysis.relocate_source(base, output_directory) for analysis in read_analyses(base_root)]
            base_digest = _compute_annotation_digest(_read_tiers(base_root))
    origin = link.origin if link else 0.0

    eaf = Eaf(author="")
    eaf.adocument["DATE"] = "2000-01-01T00:00:00Z"  # Constant, so that equal events give identical bytes.
    eaf.header["TIME_UNITS"] = "milliseconds"
    eaf.properties.clear()
    eaf.remove_tier("default")
    eaf.add_linguistic_type(_LINGUISTIC_TYPE)
    if video and not link:
        mime_type = mimetypes.guess_type(video.name)[0]
        if mime_type not in ("video/mp4", "video/mpeg"):
            mime_type = "video/*"
        eaf.add_linked_file(*make_urls(video, output_directory), mime_type)
    base_urls = [] if base_root is None else [item.get("LINK_URL") for item in base_root.iter("LINKED_FILE_DESCRIPTOR")]
    for path in linked_paths:
        if (urls := make_urls(path, output_directory))[0] not in base_urls:
            mime_type = "text/xml" if path.suffix == ".xml" else "text/plain"
            eaf.add_secondary_linked_file(*urls, mime_type, round(1000 * origin) or None)
    for name, events in tiers.items():
        tier_name = _sanitise_text(name)
        participant = _sanitise_text((participants or {}).get(name, "")) or None
        eaf.add_tier(tier_name, _LINGUISTIC_TYPE, part=participant, ann=_ANNOTATOR)
        for event in events:
            start_ms = max(0, round(1000 * (event.start - origin)))
            end_ms = round(1000 * (event.end - origin))
            if end_ms > start_ms:
                eaf.add_annotation(tier_name, start_ms, end_ms, _sanitise_text(event.label))
    root = to_adocument(eaf, pretty=False)
    generated_tiers = root.findall("TIER")
    if base and base_root is not None:
        update_relative_links(base_root, base, output_directory)
        root = _merge_documents(base_root, root)

    # Adding these tiers is not an edit of an earlier analysis.
    digest = _compute_annotation_digest(_read_tiers(root))
    analyses = [
        replace(analysis, digest=digest) if analysis.digest == base_digest else analysis for analysis in analyses
    ]
    tier_names = [tier.attrib["TIER_ID"] for tier in generated_tiers]
    source_urls = make_urls(source, output_directory) if source else ()
    media_url = link.url if link else make_urls(video, output_directory)[0] if video else ""
    write_analyses(root, [*analyses, Analysis(tier_names, source_urls, media_url, origin, digest)])
    ElementTree.indent(root, "    ")
    return ElementTree.tostring(root, "UTF-8", xml_declaration=True)


def read_document(path: Path) -> tuple[list[Tier], list[Media]]:
    """Read the tiers and the linked non-audio media. An annotation without text takes its tier's name as label."""
    root = _parse_xml(path)
    media = read_media(root, path)
    with _translate_damage_errors(path):
        tiers, analyses = _read_tiers(root), read_analyses(root)
    digest, links = _compute_annotation_digest(tiers), list(media)
    for analysis in analyses:
        source_paths, media_index = analysis.list_source_paths(path), analysis.find_link(links)
        if media_index is not None and not media[media_index].source_paths:
            media[media_index] = replace(links[media_index], source_paths=source_paths)
        elif source_paths and (media_index is None or media[media_index].source_paths != source_paths):
            link = Media("", (), analysis.origin) if media_index is None else links[media_index]
            if (source_link := replace(link, source_paths=source_paths)) not in media:
                media.append(source_link)
            media_index = media.index(source_link)
        tiers = [
            replace(tier, is_unedited=analysis.digest == digest, media_index=media_index)
            if tier.name in analysis.tier_names
            else tier
            for tier in tiers
        ]
    return tiers, media


@contextmanager
def _translate_damage_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{path} is damaged at {error}. Open it in ELAN and save it again.") from None


def _find_link(media: Sequence[Media], video: Path | None, source: Path | None, base: Path) -> Media | None:
    """Return the link of `base` whose clock the recording follows, or None if it does not link the recording."""
    recording = video or source
    links = find_matching_media(media, recording, video is not None) if recording else []
    if not links and not video:  # A table cannot be linked, so it is on the clock of one of the videos.
        links = list(media)
    if len({link.origin for link in links}) > 1:
        raise InputError(
            f"{base} links {', '.join(link.url for link in links)} with different offsets, and "
            f"{recording or 'the table'} is not identifiable as one of them. Link the video in ELAN, or give the "
            "table its video's stem."
        )
    return Media("", (), links[0].origin) if len(links) > 1 and not video else next(iter(links), None)


def _compute_annotation_digest(tiers: Sequence[Tier]) -> str:
    """Hash what a correction changes, and not the IDs, the order or the formatting, which saving changes."""
    annotations = [(str(tier.face), event.label, event.start, event.end) for tier in tiers for event in tier.events]
    return compute_digest(sorted(annotations))


def _sanitise_text(text: str) -> str:
    return _INVALID_XML_PATTERN.sub("\ufffd", text)


def _parse_xml(path: Path) -> Element:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} exceeds the limit of {MAX_BYTES >> 20} MB for an ELAN file. Pass an .eaf file.")
        root = ElementTree.parse(path).getroot()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is damaged or not an ELAN file ({error}). Save it again from ELAN.") from None
    if root.tag != "ANNOTATION_DOCUMENT" or root.find("HEADER") is None or root.find("TIME_ORDER") is None:
        raise InputError(
            f"{path} is XML, but not an ELAN file: expected ANNOTATION_DOCUMENT with HEADER and TIME_ORDER. "
            "Pass an .eaf file saved by ELAN."
        )
    return root


def _read_tiers(root: Element) -> list[Tier]:
    time_spans = read_time_spans(root)
    elements_by_name = {element.attrib["TIER_ID"]: element for element in root.iter("TIER")}
    tiers = []
    for element in root.iter("TIER"):
        name = element.attrib["TIER_ID"]
        match = _GENERATED_TIER_PATTERN.fullmatch(name)
        face, default_label = (int(match[1]), match[2]) if match else (None, name)
        annotations, events = element.findall("ANNOTATION/*"), []
        for annotation in annotations:
            time_span = time_spans[annotation.attrib["ANNOTATION_ID"]]
            if time_span and time_span[1] > time_span[0]:
                label = " ".join((annotation.findtext("ANNOTATION_VALUE") or "").split())
                events.append(Event(label or default_label, *time_span))
        lineage = [element, *list_ancestors(element, elements_by_name)]
        participant = next(filter(None, (tier.get("PARTICIPANT", "").strip() for tier in lineage)), "")
        is_unedited = None if element.get("ANNOTATOR") == _ANNOTATOR else False
        tiers.append(Tier(name, participant, face, events, len(annotations) - len(events), is_unedited))
    return tiers


def _merge_documents(base_root: Element, new_root: Element) -> Element:
    """Add the media, time slots and tiers of `new_root` to `base_root`, under unused IDs and tier names."""
    _offset_ids(base_root, new_root)
    base_tier_names = {tier.get("TIER_ID") for tier in base_root.iter("TIER")}
    for tier in new_root.iter("TIER"):
        name = tier.attrib["TIER_ID"]
        candidate_names = (f"{name} ({number})" if number > 1 else name for number in count(1))
        tier.set("TIER_ID", next(candidate for candidate in candidate_names if candidate not in base_tier_names))

    header, link_tags = base_root.findall("HEADER")[0], ["MEDIA_DESCRIPTOR", "LINKED_FILE_DESCRIPTOR"]
    _insert_after(header, new_root.findall("HEADER/MEDIA_DESCRIPTOR"), link_tags[:1])
    _insert_after(header, new_root.findall("HEADER/LINKED_FILE_DESCRIPTOR"), link_tags)
    _insert_after(base_root.findall("TIME_ORDER")[0], new_root.findall("TIME_ORDER/TIME_SLOT"), ["TIME_SLOT"])
    _insert_after(base_root, new_root.findall("TIER"), ["TIME_ORDER", "TIER"])
    type_xpath = f"LINGUISTIC_TYPE[@LINGUISTIC_TYPE_ID='{_LINGUISTIC_TYPE}']"
    if base_root.find(type_xpath) is None:
        _insert_after(base_root, new_root.findall(type_xpath), ["TIME_ORDER", "TIER", "LINGUISTIC_TYPE"])
    return base_root


def _offset_ids(base_root: Element, new_root: Element) -> None:
    """Renumber the time slots and annotations of `new_root` above the highest ID in `base_root`."""
    base_ids = [element.get(name, "") for element in base_root.iter() for name in ("TIME_SLOT_ID", "ANNOTATION_ID")]
    base_ids.append(base_root.findtext(_LAST_ID_XPATH, ""))
    offset = max(map(int, re.findall(r"[0-9]{1,9}", " ".join(base_ids))), default=0)
    last_id_property = base_root.find(_LAST_ID_XPATH)
    for element in new_root.iter():
        for attribute in _ID_ATTRIBUTES & element.attrib.keys():
            new_id = re.sub(r"\d+", lambda match: str(int(match[0]) + offset), element.attrib[attribute])
            element.set(attribute, new_id)
            # ELAN numbers further annotations from this property.
            if attribute == "ANNOTATION_ID" and last_id_property is not None:
                last_id_property.text = new_id.removeprefix("a")


def _insert_after(parent: Element, elements: list[Element], preceding_tags: Sequence[str]) -> None:
    """Insert `elements` after the last child with one of `preceding_tags`, or else at index 0."""
    insert_index = max((index + 1 for index, child in enumerate(parent) if child.tag in preceding_tags), default=0)
    parent[insert_index:insert_index] = elements
