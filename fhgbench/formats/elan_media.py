"""Media links of ELAN documents: their paths, their offsets, and the recordings that they refer to."""

import filecmp
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from fhgbench.errors import InputError

_AUDIO_SUFFIXES = (".wav", ".mp3", ".flac", ".m4a", ".aiff")


@dataclass(frozen=True)
class Media:
    """Linked media file.

    Attributes
    ----------
    url : str
        The link's absolute URL.
    candidate_paths : tuple of Path
        Possible locations of the file, in search order.
    origin : float
        Media time in seconds of document time 0.
    source_paths : tuple of Path
        Possible locations of the recording that fhgbench analysed for this link, such as a table of the video.
    """

    url: str
    candidate_paths: tuple[Path, ...]
    origin: float
    source_paths: tuple[Path, ...] = ()

    @property
    def path(self) -> Path:
        """The path that the link states."""
        return next(iter(self.candidate_paths or self.source_paths), Path())


def read_media(root: Element, document_path: Path) -> list[Media]:
    """Return the links that are not audio. A location that several links could refer to is a candidate of none."""
    links = [
        link
        for link in root.iter("MEDIA_DESCRIPTOR")
        if not link.get("MIME_TYPE", "").startswith("audio")
        and not link.get("MEDIA_URL", "").lower().endswith(_AUDIO_SUFFIXES)
    ]
    path_lists = [list_candidate_paths(_get_urls(link), document_path) for link in links]
    link_counts = Counter(path for paths in set(path_lists) for path in paths)
    try:
        return [
            Media(
                link.get("MEDIA_URL", ""),
                tuple(path for path in paths if link_counts[path] == 1) or paths[:1],
                int(link.get("TIME_ORIGIN") or 0) / 1000,
            )
            for link, paths in zip(links, path_lists, strict=True)
        ]
    except ValueError:
        raise InputError(
            f"{document_path} has a media offset (TIME_ORIGIN) that is not an integer. Set it again in ELAN."
        ) from None


def _get_urls(link: Element) -> list[str]:
    return [link.get("RELATIVE_MEDIA_URL", ""), link.get("MEDIA_URL", "")]


def list_candidate_paths(urls: Sequence[str], document_path: Path) -> tuple[Path, ...]:
    """Return the paths of `urls`, followed by those file names in the document's directory."""
    directory = document_path.parent
    linked_paths = []
    for url in filter(None, urls):
        url_path = re.sub(r"^file:(/*(?=[A-Za-z]:|\.)|//)?", "", url.replace("\\", "/"))
        linked_paths += [directory / url_path, directory / unquote(url_path)]
    sibling_paths = [directory / path.name for path in linked_paths]
    return tuple(dict.fromkeys(Path(os.path.normpath(path)) for path in linked_paths + sibling_paths))


def find_matching_media(media: Sequence[Media], recording: Path, is_video: bool) -> list[Media]:
    """Return the links that best match the path of a video, or of a table or frame directory derived from one."""
    scores = [_score_link(link, recording, is_video) for link in media]
    return [link for link, score in zip(media, scores, strict=True) if score == max(scores) > 0]


def _score_link(link: Media, recording: Path, is_video: bool) -> float:
    """Return the number of equal trailing path components, ignoring the suffix, or infinity for the same file."""
    linked_file = next(filter(os.path.isfile, link.candidate_paths), None)
    if is_video and linked_file:
        if recording.is_file() and filecmp.cmp(linked_file, recording, shallow=False):
            return float("inf")
        if linked_file.resolve().parent != recording.resolve().parent:
            return 0  # Another file, even if it has the same name.

    def reverse_components(path: Path) -> list[str]:
        return [path.stem, *reversed(path.absolute().parent.parts)]

    def count_equal_components(path: Path) -> int:
        pairs = zip(reverse_components(recording), reverse_components(path), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    return max(map(count_equal_components, link.candidate_paths), default=0)


def make_urls(media_path: Path, directory: Path) -> tuple[str, str]:
    """Return the absolute and the relative URL, without percent-encoding, as ELAN writes them."""
    media_path, directory = media_path.resolve(), directory.resolve()
    is_same_drive = media_path.drive == directory.drive
    relative_url = Path(os.path.relpath(media_path, directory)).as_posix() if is_same_drive else media_path.name
    if not relative_url.startswith("../"):
        relative_url = f"./{relative_url}"
    return unquote(media_path.as_uri()), relative_url


def update_relative_links(root: Element, document_path: Path, output_directory: Path) -> None:
    """Make the relative URLs of the document relative to `output_directory`."""
    relative_attributes = {"MEDIA_DESCRIPTOR": "RELATIVE_MEDIA_URL", "LINKED_FILE_DESCRIPTOR": "RELATIVE_LINK_URL"}
    for tag, attribute in relative_attributes.items():
        for link in root.iter(tag):
            relative_url = link.get(attribute, "")
            candidate_paths = list_candidate_paths(_get_urls(link), document_path) or [
                document_path.parent / relative_url
            ]
            fallback_path = candidate_paths[0] if relative_url else None
            if target_path := next(filter(os.path.isfile, candidate_paths), fallback_path):
                link.set(attribute, make_urls(target_path, output_directory)[1])
