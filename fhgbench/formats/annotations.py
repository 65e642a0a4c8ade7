"""Timed annotations from ELAN files, event tables and manifests, without their recordings."""

import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from fhgbench.data.event import CHECKED_LABEL, Event
from fhgbench.errors import InputError, make_unknown_choice_error
from fhgbench.formats import elan
from fhgbench.formats.manifest_rows import ManifestRow, read_manifest_rows
from fhgbench.formats.numbers import NumberReader
from fhgbench.formats.sheet import NoHeaderError, open_sheet, unescape_formula
from fhgbench.runtime.files import list_visible_files

log = logging.getLogger(__name__)

_EVENT_COLUMNS = ("file", "face", "speaker", "label", "start", "end")
_EXPECTED_HEADER = "the columns label, start and end (events), or path, subject, label, start and end (a manifest)"


@dataclass(frozen=True)
class AnnotationGroup:
    """The events of one ELAN tier, or of one person in a table, in seconds of media time.

    Attributes
    ----------
    path : Path
        The file that lists the events.
    recording : str
        The recording's relative path, without a suffix.
    speaker : str
        Empty if unknown.
    face : int or None
    events : list of Event
    tier : str
        The name of the ELAN tier.
    is_generated : bool
        Whether ``task=analyze`` created the tier.
    """

    path: Path = field(compare=False)
    recording: str = field(compare=False)
    speaker: str
    face: int | None
    events: list[Event]
    tier: str = ""
    is_generated: bool = False


def read_annotations(path: Path, tiers: Sequence[str] = (), checked_tier: str | None = None) -> list[AnnotationGroup]:
    """Read an ELAN file, a directory of them, an events table or a manifest.

    Parameters
    ----------
    path : Path
    tiers : sequence of str
        Names or glob patterns of the ELAN tiers to read. Defaults to all.
    checked_tier : str, optional
        A tier whose events get `CHECKED_LABEL`.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist. Give an ELAN file, a directory of them, or a CSV file of events.")
    if path.is_file() and path.suffix.lower() != elan.SUFFIX:
        if tiers:
            raise InputError(f"{path} is a table, which has no tiers. Select its events with labels=.")
        return _read_table(path)
    root_directory, paths = (path, list_visible_files(path)) if path.is_dir() else (path.parent, [path])
    elan_paths = [elan_path for elan_path in paths if elan_path.suffix.lower() == elan.SUFFIX]
    if not elan_paths:
        raise InputError(f"{path} has no {elan.SUFFIX} files. To compare a table, give its file name.")
    groups = [group for elan_path in elan_paths for group in _read_elan(elan_path, root_directory)]
    tier_names = sorted({group.tier for group in groups})
    selected_names = set() if tiers else set(tier_names)
    for pattern in tiers:
        if not (matches := [name for name in tier_names if name == pattern or fnmatchcase(name, pattern)]):
            raise make_unknown_choice_error("tier", pattern, tier_names)
        selected_names.update(matches)
    return [
        replace(group, events=[replace(event, label=CHECKED_LABEL) for event in group.events])
        if group.tier == checked_tier
        else group
        for group in groups
        if group.tier in selected_names or group.tier == checked_tier
    ]


def _read_elan(path: Path, root_directory: Path) -> list[AnnotationGroup]:
    tiers, links = elan.read_document(path)
    recording, groups = _remove_suffix(path.relative_to(root_directory).as_posix()), []
    for tier in tiers:
        if tier.skipped_count:
            log.warning(
                "%s: skipped %d annotations of tier '%s' that have no duration.", path, tier.skipped_count, tier.name
            )
        link_index = tier.media_index or 0  # ELAN's clock is that of its first link
        origin = links[link_index].origin if links else 0.0
        events = [
            Event(unicodedata.normalize("NFC", event.label), event.start + origin, event.end + origin)
            for event in tier.events
            if event.label != elan.NO_FACE
        ]
        speaker, is_generated = unicodedata.normalize("NFC", tier.participant), tier.face is not None
        groups.append(AnnotationGroup(path, recording, speaker, tier.face, events, tier.name, is_generated))
    return groups


def _read_table(path: Path) -> list[AnnotationGroup]:
    try:
        rows, file_column, speaker_column = read_manifest_rows(path), "path", "subject"
    except NoHeaderError:
        rows, file_column, speaker_column = _read_event_rows(path), "file", "speaker"
    groups: dict[tuple[str, str, int | None], AnnotationGroup] = {}
    for row in rows:
        try:
            (start, end), face, label = row.parse_span(), row.parse_number("face"), row.get_text("label")
            if start is None or end is None or not label:
                raise InputError("the label, start and end are required. Fill them in.")
        except InputError as error:
            message = str(error) if str(error).startswith(str(path)) else f"{path}, line {row.line_number}: {error}"
            raise InputError(message) from None
        recording = _remove_suffix(row.get_text(file_column) or path.name)
        key = recording, row.get_text(speaker_column), None if face is None else int(face)
        groups.setdefault(key, AnnotationGroup(path, *key, [])).events.append(Event(label, start, end))
    return list(groups.values())


def _read_event_rows(path: Path) -> list[ManifestRow]:
    number_reader, rows = NumberReader(path), []
    with open_sheet(path, {"label", "start", "end"}.issubset, _EXPECTED_HEADER) as sheet:
        indices = {name: index for name in _EVENT_COLUMNS if (index := sheet.find_column(name)) is not None}
        for line_number, fields in sheet.rows:
            cells = {name: unescape_formula(fields[i].strip()) for name, i in indices.items() if i < len(fields)}
            rows.append(ManifestRow(line_number, cells, {"start": 1, "end": 1}, number_reader))
    return rows


def _remove_suffix(name: str) -> str:
    name = unicodedata.normalize("NFC", name).replace("\\", "/")
    return name.removesuffix(Path(name).suffix)
