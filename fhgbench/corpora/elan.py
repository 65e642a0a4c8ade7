"""ELAN files and their recordings, as a corpus for training or spotting."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fhgbench.corpora.clip_ids import append_labels_to_shared_ids, format_clip_id
from fhgbench.corpora.elan_pairing import MediaChoice, MediaSelector, matches_pattern
from fhgbench.data.clip import Clip, Corpus, Recording
from fhgbench.data.conflicts import get_source
from fhgbench.data.event import CHECKED_LABEL
from fhgbench.data.points import PointMap
from fhgbench.data.video import UntrackedRecording
from fhgbench.errors import InputError, check_type, raise_input_errors
from fhgbench.formats import elan
from fhgbench.formats.elan_media import Media
from fhgbench.formats.point_table import PointTable, is_table_file
from fhgbench.formats.video import open_video
from fhgbench.runtime.files import list_visible_files
from fhgbench.runtime.fingerprint import compute_file_digest

log = logging.getLogger(__name__)


def load(
    path: str | Path | None = None,
    tiers: Sequence[str] | str | None = None,
    fps: float | None = None,
    width: float | None = None,
    height: float | None = None,
    face: int | None = None,
    point_map: PointMap | None = None,
    media: MediaChoice = None,
    allow_unedited: bool = False,
    checked_tier: str | None = None,
    speakers: Sequence[str] | None = None,
) -> Corpus:
    """Load one clip per annotation. The subject is the tier's participant, or else the file name.

    Parameters
    ----------
    path : str or Path
        An .eaf file, or a directory that is searched recursively.
    tiers : str or sequence of str, optional
        Tier names or glob patterns. Defaults to all tiers.
    fps, width, height, face, point_map : optional
        Passed to `PointTable`.
    media : str, int or mapping, optional
        The file name, glob pattern or 0-based index of the linked video, or one for each participant or tier. By
        default, a tier is paired with the only link, or with the link that is named after its participant.
    allow_unedited : bool
        Use the tiers that `analyze` generated even if no annotation of their file has been changed since.
    checked_tier : str, optional
        The name or glob pattern of the tier whose annotations mark the reviewed time spans. Training and spotting
        ignore all other time, and files without such a span.
    speakers : sequence of str, optional
        The participants of a recording with several faces, in order of their face numbers.

    Raises
    ------
    InputError
        With one message for each error in the files.
    """
    if path is None:
        raise InputError("dataset.path is required. Set dataset.path= to an ELAN file or a directory of them.")
    path = Path(path).expanduser().absolute()
    if path.is_dir():
        root_directory = path
        elan_paths = [file_path for file_path in list_visible_files(path) if file_path.suffix.lower() == elan.SUFFIX]
    else:
        root_directory, elan_paths = path.parent, [path]
    check_type("dataset.media", media, str | int | Mapping | None, "a file name, a pattern, or a mapping to them")
    check_type("dataset.speakers", speakers, list | tuple | None, "a list of participants, such as [Ayu,Sari]")
    table_options = PointTable(path, fps, width, height, face, point_map).validate_options()
    patterns = list(map(str, tiers)) if isinstance(tiers, list | tuple) else [str(tiers or "*")]
    checked_patterns = [] if checked_tier is None else [str(checked_tier)]

    clips_by_file: dict[Path, list[Clip]] = {}
    messages, tier_names, unedited_names = [], set(), []
    for elan_path in elan_paths:
        try:
            file_tiers, links = elan.read_document(elan_path)
            file_tiers = _assign_faces(elan_path, file_tiers, speakers or ())
            tier_names |= {tier.name for tier in file_tiers}
            checked_tiers = [tier for tier in file_tiers if _matches_any(tier.name, checked_patterns) and tier.events]
            selected_tiers = [
                tier
                for tier in file_tiers
                if _matches_any(tier.name, patterns) and not _matches_any(tier.name, checked_patterns)
            ]
            if checked_patterns and not checked_tiers:
                clips_by_file[elan_path] = []
                continue
            file_name = elan_path.relative_to(root_directory).as_posix()
            if not allow_unedited and (unedited_tiers := _find_unedited_tiers(elan_path, selected_tiers)):
                unedited_names.append(file_name)
                selected_tiers = [tier for tier in selected_tiers if tier not in unedited_tiers]
                if not selected_tiers:
                    continue
            selector = MediaSelector(elan_path, links, frozenset(tier.participant for tier in file_tiers), media)
            clips_by_file[elan_path] = _make_clips(file_name, selected_tiers, checked_tiers, selector, table_options)
        except InputError as error:
            messages.append(str(error))
    for pattern in [*patterns, *checked_patterns]:
        if tier_names and not any(_matches_any(name, [pattern]) for name in tier_names):
            messages.append(f"No tier in {path} is called '{pattern}'. The tiers are: {', '.join(sorted(tier_names))}.")
    raise_input_errors([*messages, *_find_duplicate_recordings(clips_by_file)])

    clips = [clip for file_clips in clips_by_file.values() for clip in file_clips]
    if unedited_names:
        message = (
            f"The generated tiers of {', '.join(unedited_names)} are unedited output of task=analyze, and are not used "
            "as annotations. Correct them in ELAN, or set dataset.allow_unedited=true if you have checked them."
        )
        if not clips:
            raise InputError(message)
        log.warning("%s", message)
    if not clips:
        cause = f"on checked_tier '{checked_tier}'" if checked_patterns else "that are aligned with a recording"
        raise InputError(f"{path} has no ELAN annotations {cause}. Add at least one.")
    if empty_files := [elan_path.name for elan_path, file_clips in clips_by_file.items() if not file_clips]:
        log.warning(
            "These files have no annotations on the selected tiers, and were skipped: %s", ", ".join(empty_files)
        )
    if any(clip.id.startswith(clip.subject + "@") for clip in clips):
        log.warning("Tiers without a participant count as a new subject in each file. Set it if subjects recur.")
    return Corpus(path.name, clips, sorted({clip.label for clip in clips}))


def _matches_any(name: str, patterns: Sequence[str]) -> bool:
    return any(matches_pattern(name, pattern) for pattern in patterns)


def _assign_faces(elan_path: Path, tiers: Sequence[elan.Tier], speakers: Sequence[str]) -> list[elan.Tier]:
    """Give each tier without a face the index of its participant in `speakers`."""
    names = [unicodedata.normalize("NFC", str(name)) for name in speakers]
    participants = [unicodedata.normalize("NFC", tier.participant) for tier in tiers]
    if names and (len(set(names)) < len(names) or not set(participants) <= {"", *names}):
        raise InputError(
            f"dataset.speakers must name each participant of {elan_path} once "
            f"({', '.join(sorted(set(participants) - {''}))}), got {', '.join(names)}."
        )
    return [
        replace(tier, face=names.index(participant)) if tier.face is None and participant in names else tier
        for tier, participant in zip(tiers, participants, strict=True)
    ]


def _group_tiers_by_face(tiers: Sequence[elan.Tier], default_face: int | None) -> dict[int | None, list[elan.Tier]]:
    """Group tiers by face index."""
    tiers_by_face = defaultdict(list)
    for tier in tiers:
        tiers_by_face[default_face if tier.face is None else tier.face].append(tier)
    if None in tiers_by_face and len(tiers_by_face) == 2:  # the user added tiers to a file with one face
        unassigned_tiers = tiers_by_face.pop(None)
        (face_tiers,) = tiers_by_face.values()
        face_tiers.extend(unassigned_tiers)
    return tiers_by_face


def _find_unedited_tiers(elan_path: Path, tiers: Sequence[elan.Tier]) -> list[elan.Tier]:
    """Return the tiers whose annotations are a model's predictions that nobody has corrected."""
    if any(tier.is_unedited is None and tier.events for tier in tiers):
        # Without a record in the document, only the output directory's marker identifies unedited content.
        digest = compute_file_digest(elan_path)
        if any((directory / ".fhgbench" / "written" / digest).exists() for directory in elan_path.parents):
            return [tier for tier in tiers if tier.is_unedited is not False]
        log.warning("%s has generated tiers, which are assumed to be corrected.", elan_path)
    return [tier for tier in tiers if tier.is_unedited]


def _make_clips(
    file_name: str,
    tiers: Sequence[elan.Tier],
    checked_tiers: Sequence[elan.Tier],
    selector: MediaSelector,
    table_options: PointTable,
) -> list[Clip]:
    tiers_by_link: dict[Media, list[elan.Tier]] = defaultdict(list)
    for tier in tiers:
        if tier.skipped_count:
            log.warning(
                "%s: %d annotations of tier '%s' have no time or no duration, and were skipped.",
                selector.elan_path,
                tier.skipped_count,
                tier.name,
            )
        # In a reviewed span, a generated tier without annotations states that there are none.
        if any(event.label != elan.NO_FACE for event in tier.events) or (checked_tiers and tier.face is not None):
            tiers_by_link[selector.select_link(tier)].append(tier)
    clips = []
    for link, link_tiers in tiers_by_link.items():
        link_name = f"{file_name}:{selector.get_link_name(link)}" if len(selector.media) > 1 else file_name
        for face, face_tiers in _group_tiers_by_face(link_tiers, table_options.face).items():
            participants = sorted({unicodedata.normalize("NFC", tier.participant) for tier in face_tiers} - {""})
            if len(participants) > 1:
                raise InputError(
                    f"{selector.elan_path} has tiers of {' and '.join(participants)} for one recording, and does not "
                    "assign them to faces. List them in order of their face numbers, which is from left to right "
                    "at their first appearance, with dataset.speakers=[...]."
                )
            recording_path, video = selector.find_recording(link), None
            if is_table_file(recording_path):
                recording: Recording = replace(table_options, path=recording_path, face=face)
            else:
                video = open_video(recording_path, table_options.fps)
                recording = UntrackedRecording(str(recording_path), video, face)
            recording_name = f"{link_name}#{face}" if face else link_name
            subject = participants[0] if participants else recording_name
            annotations = {
                (unicodedata.normalize("NFC", event.label), event.start + link.origin, event.end + link.origin)
                for tier in face_tiers
                for event in tier.events
                if event.label != elan.NO_FACE
            }
            annotations |= {
                (CHECKED_LABEL, event.start + link.origin, event.end + link.origin)
                for tier in checked_tiers
                if _applies_to_person(tier, participants, face)
                for event in tier.events
            }
            for label, start, end in sorted(annotations):
                clip_id = format_clip_id(recording_name, start, end)
                clips.append(Clip(clip_id, subject, recording, label, start=start, end=end, video=video))
    return append_labels_to_shared_ids(clips)


def _applies_to_person(tier: elan.Tier, participants: Sequence[str], face: int | None) -> bool:
    """Return False if the tier names another participant or face."""
    is_other_participant = participants and unicodedata.normalize("NFC", tier.participant) not in ("", *participants)
    return not is_other_participant and (tier.face is None or face is None or tier.face == face)


def _find_duplicate_recordings(clips_by_file: dict[Path, list[Clip]]) -> list[str]:
    """Report files that annotate the same recording, which would leak between folds or contradict each other."""
    first_paths: dict[tuple[str, int], Path] = {}
    messages = []
    for elan_path, clips in clips_by_file.items():
        sources = set(map(get_source, clips))
        for source, face in sources:
            first_path = first_paths.setdefault((source.compute_digest(), face), elan_path)
            if first_path != elan_path:
                messages.append(f"{first_path} and {elan_path} annotate the same recording. Remove one of them.")
    return messages
