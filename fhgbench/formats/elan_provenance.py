"""Records of the analyses that generated an ELAN document's tiers, stored as header properties, which ELAN keeps."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from fhgbench.formats.elan_media import Media, list_candidate_paths, make_urls

FORMAT = 1
_PROPERTY_PREFIX = "fhgbench.analysis."


@dataclass(frozen=True)
class Analysis:
    """One analysis of one recording.

    Attributes
    ----------
    tier_names : sequence of str
        The generated tiers.
    source_urls : sequence of str
        Absolute and relative URL of the analysed recording; empty if unknown.
    media_url : str
        URL of the link whose clock the tiers follow; empty if there is none.
    origin : float
        Time in the recording, in seconds, of document time 0.
    digest : str
        Digest of the document's annotations as generated.
    """

    tier_names: Sequence[str]
    source_urls: Sequence[str]
    media_url: str
    origin: float
    digest: str = ""

    def list_source_paths(self, document_path: Path) -> tuple[Path, ...]:
        """Return the possible locations of the analysed recording, the relative one first."""
        return list_candidate_paths(self.source_urls[::-1], document_path)

    def relocate_source(self, document_path: Path, output_directory: Path) -> "Analysis":
        """Return the record for a copy of the document in `output_directory`."""
        source_path = next(filter(os.path.exists, self.list_source_paths(document_path)), None)
        return replace(self, source_urls=make_urls(source_path, output_directory)) if source_path else self

    def find_link(self, media: Sequence[Media]) -> int | None:
        """Return the index of this analysis's link. ELAN rewrites the URL of a moved file, but keeps its name."""
        file_name = self.media_url.rpartition("/")[2]
        for indices in (
            [index for index, link in enumerate(media) if link.url == self.media_url],
            [index for index, link in enumerate(media) if link.url.rpartition("/")[2] == file_name],
            range(len(media)),
        ):
            if len(indices) == 1:
                return indices[0]
        return None


def read_analyses(root: Element) -> list[Analysis]:
    """Return the recorded analyses. A damaged record raises ValueError, KeyError or TypeError."""
    analyses = []
    for element in _list_properties(root):
        record = json.loads(element.text or "")
        if record["format"] != FORMAT:
            raise ValueError(f"{element.get('NAME')}: expected format {FORMAT}, got {record['format']!r}")
        tier_names, source_urls = list(map(str, record["tiers"])), list(map(str, record["source"]))
        analyses.append(
            Analysis(tier_names, source_urls, str(record["media"]), float(record["origin"]), record["digest"])
        )
    return analyses


def write_analyses(root: Element, analyses: Sequence[Analysis]) -> None:
    """Replace the document's records."""
    header = root.findall("HEADER")[0]
    for element in _list_properties(root):
        header.remove(element)
    for number, analysis in enumerate(analyses, 1):
        record = {
            "format": FORMAT,
            "tiers": list(analysis.tier_names),
            "source": list(analysis.source_urls),
            "media": analysis.media_url,
            "origin": analysis.origin,
            "digest": analysis.digest,
        }
        SubElement(header, "PROPERTY", NAME=f"{_PROPERTY_PREFIX}{number}").text = json.dumps(record)


def _list_properties(root: Element) -> list[Element]:
    properties = root.findall("HEADER")[0].findall("PROPERTY")
    return [element for element in properties if element.get("NAME", "").startswith(_PROPERTY_PREFIX)]
