"""Pairing of ELAN tiers with the recordings that they annotate."""

import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from fhgbench.data.conflicts import normalise_name
from fhgbench.errors import InputError
from fhgbench.formats import point_table
from fhgbench.formats.elan import Tier
from fhgbench.formats.elan_media import Media
from fhgbench.formats.video import find_videos_with_stem

log = logging.getLogger(__name__)

MediaChoice = str | int | Mapping[str, str | int] | None
"""A link's file name, glob pattern or index, or one for each participant or tier."""


def matches_pattern(name: str, pattern: str) -> bool:
    """Return whether `name` equals `pattern` or matches it as a glob pattern."""
    return name == pattern or fnmatchcase(name, pattern)


@dataclass(frozen=True)
class MediaSelector:
    """The links of the document at `elan_path`, all its `participants`, and the user's `choice`."""

    elan_path: Path
    media: Sequence[Media]
    participants: frozenset[str]
    choice: MediaChoice

    def select_link(self, tier: Tier) -> Media:
        """Return the link that `tier` annotates, or raise `InputError` with the names of all links."""
        if tier.media_index is not None:
            return self.media[tier.media_index]
        pattern = self._get_pattern(tier)
        if pattern is not None:
            links, cause = self._match_pattern(str(pattern)), f"dataset.media '{pattern}' does not select one"
        elif len(self.media) < 2:
            return self.media[0] if self.media else Media("", (), 0.0)
        else:
            links = self._match_names(tier)
            cause = (
                f"its participant, '{tier.participant}', does not identify one"
                if tier.participant
                else "it has no participant"
            )
        if len(links) == 1:
            return links[0]
        names = ", ".join(map(self.get_link_name, self.media)) or "no video"
        raise InputError(
            f"{self.elan_path} links {names}. Tier '{tier.name}' cannot be paired with a link: {cause}. "
            "Choose with dataset.media=<file name or pattern>, or 'dataset.media={<participant or tier>:<pattern>}'."
        )

    def get_link_name(self, link: Media) -> str:
        """Return the shortest trailing part of the link's path that distinguishes it from the other links."""
        other_paths = [other.path for other in self.media if other.path != link.path]
        depth = 1
        while any(path.parts[-depth:] == link.path.parts[-depth:] for path in other_paths):
            depth += 1
        return "/".join(link.path.parts[-depth:])

    def find_recording(self, link: Media) -> Path:
        """Return the analysed recording, the linked file, or a table or video with its stem."""
        if source_path := next(filter(os.path.exists, link.source_paths), None):
            return source_path
        candidates = list(filter(os.path.isfile, link.candidate_paths))
        # With several links, a file named after the document could be any participant's.
        for path in [*link.candidate_paths, *([self.elan_path] if len(self.media) < 2 else [])]:
            if path.name:
                table_paths = filter(os.path.isfile, map(path.with_suffix, point_table.SUFFIXES))
                candidates += [*filter(point_table.is_point_table, table_paths), *find_videos_with_stem(path)]
        if not candidates:
            stem = link.path.stem or self.elan_path.stem
            raise InputError(
                f"The recording of {self.elan_path} was not found. Link the video in ELAN, or put it or its landmark "
                f"table in the same directory, as {stem}.mp4 or {stem}.csv."
            )
        if link.source_paths:
            log.warning("%s: %s was not found, so %s is used.", self.elan_path, link.source_paths[0], candidates[0])
        return candidates[0]

    def _get_pattern(self, tier: Tier) -> str | int | None:
        if not isinstance(self.choice, Mapping):
            return self.choice
        patterns = (
            pattern
            for name in (tier.name, tier.participant)
            for key, pattern in self.choice.items()
            if matches_pattern(name, str(key))
        )
        return next(patterns, None)

    def _match_pattern(self, pattern: str) -> list[Media]:
        links = [
            link
            for link in self.media
            if any(
                matches_pattern(name, pattern) for name in (link.path.name, link.path.stem, self.get_link_name(link))
            )
        ]
        return links or (list(self.media[int(pattern) :][:1]) if pattern.isdecimal() else [])

    def _match_names(self, tier: Tier) -> list[Media]:
        """Return the links that the first applicable naming rule selects."""
        participant = tier.participant
        other_participants = [name for name in self.participants if _split_words(name) != _split_words(participant)]

        def names_only_participant(text: str) -> bool:
            return _contains_words(text, participant) and not any(
                _contains_words(text, name) for name in other_participants
            )

        rules: list[Callable[[Media], bool]] = [
            lambda link: _split_words(link.path.stem) == _split_words(participant),
            lambda link: names_only_participant(link.path.stem),
            lambda link: names_only_participant(link.path.parent.name),
            lambda link: _contains_words(tier.name, link.path.stem),
        ]
        return next(filter(None, (list(filter(rule, self.media)) for rule in rules)), [])


def _split_words(text: str) -> list[str]:
    return re.findall(r"(?:[^\W_]|[\u0300-\u036f])+", normalise_name(text))


def _contains_words(text: str, name: str) -> bool:
    """Return whether `name` occurs in `text` as whole words, so that s1 does not match s10."""
    return bool(_split_words(name)) and f" {' '.join(_split_words(name))} " in f" {' '.join(_split_words(text))} "
