"""Detection of clips that would leak between folds, count twice, or split one subject or class in two."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from fhgbench.errors import InputError

if TYPE_CHECKING:
    from fhgbench.data.clip import Clip

KEY_ROW_COUNT = 2  # Only recordings that agree in their first rows are decoded completely.
MAX_DECIMALS = 3  # Values are compared to this precision, or to the coarser one at which they were saved.
MAX_BLANK_FRAMES = 300

Source = tuple[Any, int]
"""A video or else a recording, and a face index."""


def normalise_name(name: str) -> str:
    """Return a key that ignores Unicode form, invisible characters, spacing, letter case and the dot of a Turkish i."""
    visible_name = "".join(character for character in name if unicodedata.category(character) != "Cf")
    folded_name = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", visible_name).casefold())
    return " ".join(re.sub("i\N{COMBINING DOT ABOVE}|\N{LATIN SMALL LETTER DOTLESS I}", "i", folded_name).split())


def get_source(clip: "Clip") -> Source:
    """Return the source that identifies the clip's recording, whichever tracker is applied to it."""
    return clip.video or clip.recording, getattr(clip.recording, "face", None) or 0


def find_name_conflicts(clips: Sequence["Clip"]) -> Iterator[tuple[int, int, str]]:
    """Yield two clip indices and a message that completes "A and B ...", for each repeated ID or variant spelling."""
    for first, second in _pair_differing_values([clip.id for clip in clips], range(len(clips))):
        yield first, second, f"both list {clips[first].id}. Keep one."
    for field_name in ("subject", "label"):
        names = [getattr(clip, field_name) for clip in clips]
        for first, second in _pair_differing_values(map(cache(normalise_name), names), names):
            is_same_text = unicodedata.normalize("NFC", names[first]) == unicodedata.normalize("NFC", names[second])
            spellings = " and ".join(map(ascii if is_same_text else repr, (names[first], names[second])))
            remedy = "Use one spelling, or make them differ by more than letter case and spacing."
            yield first, second, f"have the {field_name}s {spellings}. {remedy}"


def find_shared_recordings(clips: Sequence["Clip"]) -> Iterator[tuple[int, int, str]]:
    """Yield the same values as `find_name_conflicts`, for each recording that occurs under two subjects.

    Tracks and tables are compared by their decoded values, and videos by their digests. Unreadable sources are
    omitted, because feature extraction reports them.
    """
    first_indices: dict[tuple[Source, str], int] = {}
    for index, clip in enumerate(clips):
        first_indices.setdefault((get_source(clip), clip.subject), index)
    sources = {index: source for (source, _), index in first_indices.items()}
    subjects = {index: clips[index].subject for index in sources}
    if len(set(subjects.values())) < 2:
        return
    decodable_sources = {index: source for index, source in sources.items() if hasattr(source[0], "read_content")}
    other_sources = {index: source for index, source in sources.items() if index not in decodable_sources}
    for first, second in sorted(
        [*_pair_by_content(decodable_sources, subjects), *_pair_by_digest(other_sources, subjects)]
    ):
        yield first, second, describe_shared_recording(subjects[first], subjects[second])


def describe_shared_recording(first_subject: str, second_subject: str) -> str:
    """Return the message that completes "A and B ..." for one recording under two subjects."""
    return (
        f"have the same recording under subjects '{first_subject}' and '{second_subject}', which would leak between "
        "folds. Remove one, or, for two people in one recording, specify each one's face."
    )


def _pair_differing_values(keys: Iterable[Hashable], values: Iterable[Hashable]) -> list[list[int]]:
    """Return, for each key that has several values, the first two indices whose values differ."""
    first_indices: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)
    for index, (key, value) in enumerate(zip(keys, values, strict=True)):
        first_indices[key].setdefault(value, index)
    return [list(indices.values())[:2] for indices in first_indices.values() if len(indices) > 1]


def _pair_by_digest(sources: dict[int, Source], subjects: dict[int, str]) -> Iterator[tuple[int, int]]:
    keys = {}
    for index, (source, face) in sources.items():
        try:
            keys[index] = source.compute_digest(), face
        except (InputError, OSError):
            continue
    indices = list(keys)
    for first, second in _pair_differing_values(keys.values(), map(subjects.get, indices)):
        if not _is_blank_video(sources[indices[first]][0]):
            yield indices[first], indices[second]


def _is_blank_video(source: Any) -> bool:
    if not hasattr(source, "frames"):
        return False
    try:
        return not any(np.ptp(frame.image, axis=(0, 1)).any() for frame in islice(source.frames(), MAX_BLANK_FRAMES))
    except InputError:
        return False


def _pair_by_content(sources: dict[int, Source], subjects: dict[int, str]) -> Iterator[tuple[int, int]]:
    """Yield each index that repeats the content of another subject's source, after the index of that source."""

    @cache
    def read_content(index: int, max_rows: int | None = None) -> np.ndarray:
        try:
            return np.nan_to_num(sources[index][0].read_content(max_rows))
        except InputError:
            return np.empty((0, 0))

    @cache
    def get_tolerance(index: int) -> float:
        return _compute_rounding_error(read_content(index))

    keys_by_layout: dict[tuple[int, int], dict[int, np.ndarray]] = defaultdict(dict)
    for index, (_, face) in sources.items():
        leading_rows = read_content(index, KEY_ROW_COUNT)
        for row in (leading_rows if len(leading_rows) else read_content(index))[:1]:
            keys_by_layout[face, len(row)][index] = row
    reported_indices = set()
    for keys in keys_by_layout.values():
        for first, second in _pair_similar_keys(keys):
            if subjects[first] == subjects[second] or second in reported_indices:
                continue
            first_rows, second_rows = read_content(first), read_content(second)
            # A track without motion identifies no recording, unless it is the same source.
            is_comparable = first_rows.shape == second_rows.shape and (first_rows != first_rows[:1]).any()
            if sources[first] == sources[second] or (
                is_comparable and np.abs(first_rows - second_rows).max() <= max(map(get_tolerance, (first, second)))
            ):
                reported_indices.add(second)
                yield first, second


def _pair_similar_keys(keys: dict[int, np.ndarray]) -> Iterator[tuple[int, int]]:
    """Yield the increasing index pairs whose keys are equal up to rounding, by a sweep over their sorted means."""
    indices, vectors = np.array(list(keys)), np.array(list(keys.values()))
    tolerances = _compute_rounding_error(vectors, axis=1)
    order = np.argsort(vectors.mean(axis=1), kind="stable")
    indices, vectors, tolerances = indices[order], vectors[order], tolerances[order]
    means = vectors.mean(axis=1)
    stops = np.searchsorted(means, means + tolerances.max(), side="right")
    for start, stop in enumerate(stops):
        distances = np.abs(vectors[start + 1 : stop] - vectors[start]).max(axis=1)
        similar_mask = distances <= np.maximum(tolerances[start + 1 : stop], tolerances[start])
        for other_index in indices[start + 1 : stop][similar_mask].tolist():
            first, second = sorted((int(indices[start]), other_index))
            yield first, second


def _compute_rounding_error(values: np.ndarray, axis: int | None = None) -> Any:
    """Return half the unit of the last decimal that `values` use, over all of them or along `axis`."""
    error = np.array(0.5 * 10.0**-MAX_DECIMALS)
    for decimals in reversed(range(MAX_DECIMALS)):
        is_rounded = (np.abs(values - values.round(decimals)) < 1e-9).all(axis=axis)
        error = np.where(is_rounded, 0.5 * 10.0**-decimals, error)
    return error + 1e-9
