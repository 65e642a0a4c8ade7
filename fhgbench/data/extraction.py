"""Cached feature extraction, with validation of every clip."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from fhgbench.data.clip import Clip, FaceCropSource, Recording
from fhgbench.data.conflicts import describe_shared_recording
from fhgbench.data.contracts import validate_features
from fhgbench.data.track import Track
from fhgbench.data.video import Video
from fhgbench.errors import InputError, raise_input_errors
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.fingerprint import compute_digest, compute_fingerprint
from fhgbench.runtime.isolation import isolate_component, select_component_seed
from fhgbench.runtime.workspace import Workspace


class Extractor(Protocol):
    """The feature extractor interface. An extractor has no fitted state and never reads the label.

    An extractor that calls `Clip.faces` declares ``needs_pixels = True``.
    """

    def extract(self, clip: Clip) -> np.ndarray:
        """Return finite values (n_frames, n_channels) at a fixed frame rate, for a clip with at least one face."""


@dataclass(frozen=True)
class ExtractedClip:
    """One clip's limits in seconds, frame counts, and features per extractor (None if no frame has a face).

    `checksum` identifies the clip's points, and is 0 if they have no motion.
    """

    start: float
    end: float
    frame_count: int
    face_frame_count: int
    features: list[np.ndarray | None]
    checksum: int = 0


def extract_features(
    clips: Sequence[Clip], extractors: Sequence[Extractor], workspace: Workspace
) -> list[ExtractedClip]:
    """Apply every extractor to every clip, using the workspace's cache and processes.

    Parameters
    ----------
    clips : sequence of Clip
        Clips of the same recording are processed together, so that it is read once.
    extractors : sequence of Extractor
        If empty, the clips are only validated.
    workspace : Workspace
        Cache and parallelism.

    Returns
    -------
    extracted_clips : list of ExtractedClip
        In the order of `clips`.

    Raises
    ------
    InputError
        With the messages of all invalid clips.
    """
    requested_fingerprints = [
        compute_fingerprint([item, select_component_seed(item, workspace.seed)]) for item in extractors
    ]
    distinct_extractors = dict(zip(requested_fingerprints, extractors, strict=True))  # equal ones are applied once
    output_indices = [list(distinct_extractors).index(fingerprint) for fingerprint in requested_fingerprints]
    # Each clip has one cache entry for its coverage, followed by one per distinct extractor.
    fingerprints = [compute_fingerprint([Clip, ExtractedClip]), *distinct_extractors]
    indices_by_source: dict[tuple[Recording, Video | None], list[int]] = defaultdict(list)
    for index, clip in enumerate(clips):
        indices_by_source[clip.recording, clip.video].append(index)

    results_by_index: dict[int, ExtractedClip | str] = {}
    uncached_indices, calls = [], []
    for sources, indices in indices_by_source.items():
        source_clips = [clips[index] for index in indices]
        source_ids = [(source.compute_digest(), compute_fingerprint(type(source))) for source in sources if source]
        keys = [_compute_cache_keys(clip, source_ids, fingerprints) for clip in source_clips]
        cached_clips = [_load_cached_clip(clip_keys, workspace.cache) for clip_keys in keys]
        if all(cached_clips):
            results_by_index.update(zip(indices, filter(None, cached_clips), strict=True))
        else:
            uncached_indices.append(indices)
            calls.append((source_clips, keys, list(distinct_extractors.values()), workspace.cache, workspace.seed))
    computed_results = workspace.map_shared_calls(_extract_recording_clips, calls, "reading clips")
    for indices, source_results in zip(uncached_indices, computed_results, strict=True):
        results_by_index.update(zip(indices, source_results, strict=True))

    results = [results_by_index[index] for index in range(len(clips))]
    raise_input_errors(result for result in results if isinstance(result, str))
    extracted_clips = [result for result in results if isinstance(result, ExtractedClip)]
    raise_input_errors(_find_shared_tracks(clips, extracted_clips))
    return [replace(item, features=[item.features[index] for index in output_indices]) for item in extracted_clips]


def share_equal_extractors(extractors: Sequence[Extractor]) -> list[Extractor]:
    """Replace each extractor by the first one with the same fingerprint, so that it is applied once per clip."""
    first_by_fingerprint: dict[str, Extractor] = {}
    return [first_by_fingerprint.setdefault(compute_fingerprint(item), item) for item in extractors]


def _find_shared_tracks(clips: Sequence[Clip], extracted_clips: Sequence[ExtractedClip]) -> Iterator[str]:
    """Report copies that only complete decoding reveals, such as a video in another container or a sorted table."""
    first_clips: dict[int, Clip] = {}
    for clip, extracted in zip(clips, extracted_clips, strict=True):
        first_clip = first_clips.setdefault(extracted.checksum, clip)
        if extracted.checksum and first_clip.subject != clip.subject:
            yield f"Clips {first_clip.id} and {clip.id} {describe_shared_recording(first_clip.subject, clip.subject)}"


def _compute_cache_keys(clip: Clip, source_ids: list[tuple[str, str]], fingerprints: list[str]) -> list[str]:
    return [compute_digest(source_ids, clip.start, clip.end, fingerprint) for fingerprint in fingerprints]


def _load_cached_clip(keys: list[str], cache: Cache) -> ExtractedClip | None:
    """Return the clip's results, or None if any of its cache entries is missing."""
    arrays = [entry["values"] for entry in map(cache.load_entry, keys) if entry]
    return _to_extracted_clip(arrays) if len(arrays) == len(keys) else None


def _extract_recording_clips(
    clips: list[Clip], keys: list[list[str]], extractors: Sequence[Extractor], cache: Cache, seed: int
) -> list[ExtractedClip | str]:
    """Process the clips of one recording. The result for an invalid clip is its error message."""
    try:
        clips[0].recording.read()
    except InputError as error:
        return [str(error)] * len(clips)
    if video := clips[0].video:
        spans = tuple((clip.start, clip.end) for clip in clips)
        crop_source = FaceCropSource(video, clips[0].recording, spans, cache)
        clips = [replace(clip, crop_source=crop_source) for clip in clips]
    results: list[ExtractedClip | str] = []
    for clip, clip_keys in zip(clips, keys, strict=True):
        try:
            results.append(_extract_clip(clip, clip_keys, extractors, cache, seed))
        except InputError as error:
            results.append(str(error))
    return results


def _extract_clip(
    clip: Clip, keys: list[str], extractors: Sequence[Extractor], cache: Cache, seed: int
) -> ExtractedClip:
    coverage = _compute_coverage(clip)
    cache.store_entry(keys[0], {"values": coverage})
    has_face = _to_extracted_clip([coverage]).face_frame_count > 0
    arrays = [coverage]
    for key, extractor in zip(keys[1:], extractors, strict=True):
        entry = cache.load_entry(key)
        if entry is None:
            entry = {"values": apply_extractor(extractor, clip, seed) if has_face else np.empty(0)}
            cache.store_entry(key, entry)
        arrays.append(entry["values"])
    return _to_extracted_clip(arrays)


def _compute_coverage(clip: Clip) -> np.ndarray:
    """Return (start, end, frame_count, face_frame_count, checksum). Rows that a table omits count as frames."""
    track = clip.track()
    if not len(track):
        return np.array([clip.start or 0, clip.end or 0, 1, 0, 0])
    frame_interval = track.frame_interval or 1
    frame_count = 1 + np.maximum(1, np.round(np.diff(track.times) / frame_interval)).sum()
    return np.array([track.times[0], track.times[-1], frame_count, track.face_mask.sum(), _compute_checksum(track)])


def _compute_checksum(track: Track) -> int:
    """Return 52 bits of the digest of the points, which a float holds exactly, or 0 if they have no motion."""
    points = track.points[track.face_mask].astype(float)
    return int(compute_digest(points)[:13], 16) if track.has_points and (points != points[:1]).any() else 0


def apply_extractor(extractor: Extractor, clip: Clip, seed: int) -> np.ndarray:
    """Return the validated features of one clip, from a copy of the extractor that has processed no other clip."""
    with isolate_component(extractor, select_component_seed(extractor, seed)) as isolated:
        return validate_features(extractor, isolated.extract(clip), clip.id)


def _to_extracted_clip(arrays: list[np.ndarray]) -> ExtractedClip:
    (start, end, frame_count, face_frame_count, checksum), *feature_arrays = arrays
    features = [values if face_frame_count else None for values in feature_arrays]
    return ExtractedClip(float(start), float(end), int(frame_count), int(face_frame_count), features, int(checksum))
