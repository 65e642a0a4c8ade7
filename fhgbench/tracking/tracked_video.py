"""Recordings whose points come from a tracker. Tracks are cached, so each video is tracked once."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from fhgbench.data.clip import Corpus
from fhgbench.data.contracts import check_interface, validate_tracks
from fhgbench.data.track import Track
from fhgbench.data.video import Frame, Video
from fhgbench.errors import InputError, check_type
from fhgbench.runtime.cache import Arrays, Cache
from fhgbench.runtime.fingerprint import compute_digest, compute_fingerprint
from fhgbench.runtime.isolation import isolate_component, select_component_seed
from fhgbench.tracking.face_loop import Tracker
from fhgbench.tracking.face_order import select_main_face

SECONDS_ARRAY = "seconds"  # key of `Track.arrays` for the tracker's time per frame, excluding decoding

_PREFIX = "arrays/"  # of the keys of `Track.arrays` in a cache entry


@dataclass(frozen=True, eq=False)
class CachedTracker:
    """A tracker whose results are stored in `cache`."""

    tracker: Tracker
    cache: Cache
    seed: int = 0

    def __post_init__(self) -> None:
        check_interface("tracker", self.tracker)
        check_type("cache", self.cache, Cache, "a Cache, such as Cache('cache')")

    @cached_property
    def _config_digest(self) -> str:
        return compute_fingerprint([self.tracker, CachedTracker, select_component_seed(self.tracker, self.seed)])

    def compute_key(self, video: Video) -> str:
        """Return the cache key of a video's tracks. It includes the code that decodes or renders the video."""
        return compute_digest(self._config_digest, video.compute_digest(), compute_fingerprint(type(video)))

    def get_tracks(self, video: Video) -> list[Track]:
        """Return one track per face, running the tracker on a cache miss."""
        return _get_memoised_tracks(self, video, self.compute_key(video))


@lru_cache(maxsize=2)
def _get_memoised_tracks(cached_tracker: CachedTracker, video: Video, key: str) -> list[Track]:
    cache = cached_tracker.cache
    entry = (
        cache.load_entry(key)
        or cache.get_or_compute(key, lambda: _run_tracker(cached_tracker.tracker, video, cached_tracker.seed))[0]
    )
    assert entry is not None
    arrays = {name.removeprefix(_PREFIX): array for name, array in entry.items() if name.startswith(_PREFIX)}
    tracks = []
    for face, points in enumerate(entry["points"]):
        face_arrays = {name: array[face] for name, array in arrays.items()}
        tracks.append(Track(points, entry["times"], face, face_arrays))
    return tracks


def _run_tracker(tracker: Tracker, video: Video, seed: int) -> Arrays:
    """Track with an isolated copy of the tracker, and stack the tracks into a cache entry."""
    durations: list[float] = []
    frames = _time_frames(video.frames(), durations)
    with isolate_component(tracker, select_component_seed(tracker, seed)) as isolated:
        tracks = isolated.track(frames)
    for _ in frames:  # a tracker that stops early would hide a damaged end
        pass
    tracks = validate_tracks(tracker, tracks, len(durations))
    entry = {}
    for name in tracks[0].arrays:
        entry[_PREFIX + name] = _stack_arrays([track.arrays[name] for track in tracks])
    entry[_PREFIX + SECONDS_ARRAY] = np.tile(durations, (len(tracks), 1))
    return entry | {"times": tracks[0].times, "points": _stack_arrays([track.points for track in tracks])}


def _stack_arrays(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Stack the faces' arrays, without a copy if there is one face."""
    return np.asarray(arrays[0])[None] if len(arrays) == 1 else np.stack(arrays)


def _time_frames(frames: Iterator[Frame], durations: list[float]) -> Iterator[Frame]:
    """Yield `frames`, and append the consumer's processing time for each to `durations`."""
    for frame in frames:
        start_time = time.perf_counter()
        yield frame
        durations.append(time.perf_counter() - start_time)


@dataclass(frozen=True)
class TrackedRecording:
    """The track of one face of a video. With ``face=None``, that face must be the only one or the dominant one."""

    name: str
    video: Video
    cached_tracker: CachedTracker
    face: int | None = None

    def compute_digest(self) -> str:
        """Return a digest of the video, the tracker and the face index."""
        return compute_digest(self.cached_tracker.compute_key(self.video), self.face)

    def read(self, columns: Sequence[str] = ()) -> Track:
        """Return the face's track, whose arrays must contain every pattern in `columns`."""
        tracks = self.cached_tracker.get_tracks(self.video)
        if missing_patterns := [pattern for pattern in columns if pattern not in tracks[0].arrays]:
            raise InputError(f"The tracker gives no columns '{missing_patterns[0]}'. Choose other features.")
        if self.face is None:
            if (main_track := select_main_face(tracks)) is None:
                raise self._make_face_error("several faces", tracks)
            return main_track
        if self.face >= len(tracks):
            raise self._make_face_error(f"no face {self.face}", tracks)
        return tracks[self.face]

    def _make_face_error(self, cause: str, tracks: Sequence[Track]) -> InputError:
        choices = [
            f"{track.face} (near x = {np.nanmean(track.points[..., 0]):.0f})"
            for track in tracks
            if track.face_mask.any()
        ]
        return InputError(
            f"{self.name} has {cause}. Choose with a face column in the manifest, or dataset.face=, "
            f"among: {', '.join(choices)}."
        )


def track_corpus(corpus: Corpus, tracker: Tracker, cache: Cache | None = None, seed: int = 0) -> Corpus:
    """Return a copy of a corpus in which the landmarks of each video come from a tracker.

    Tracking is lazy: a video is tracked when one of its clips is first read.

    Parameters
    ----------
    corpus : Corpus
        Clips without a video are left unchanged.
    tracker : Tracker
        An object with a method ``track(frames)``, such as ``fhgbench.tracking.facemesh.FaceMeshTracker()``.
    cache : Cache, optional
        Persistent storage for the tracks. Without it, only those of the two most recent videos stay in memory.
    seed : int, default=0
        The seed of the global random generators while your own tracker runs.

    Returns
    -------
    corpus : Corpus
        The same clips, in the same order, with their `recording` replaced.

    Examples
    --------
    >>> import numpy as np
    >>> from fhgbench import Track, track_corpus
    >>> from fhgbench.corpora import synthetic
    >>> class ConstantTracker:
    ...     def track(self, frames):
    ...         times = np.array([frame.time for frame in frames])
    ...         return [Track(np.ones((len(times), 17, 2)), times)]
    >>> corpus = track_corpus(synthetic.load(n_subjects=2), ConstantTracker())
    >>> corpus.clips[0].track().points[0, 0].tolist()
    [1.0, 1.0]
    """
    check_type("corpus", corpus, Corpus, "a Corpus, such as the result of fhgbench.corpora.manifest.load")
    cached_tracker = CachedTracker(tracker, Cache() if cache is None else cache, seed)
    recordings: dict[tuple[Video, int | None], TrackedRecording] = {}
    clips = list(corpus.clips)
    for index, clip in enumerate(clips):
        if clip.video is not None:
            face = getattr(clip.recording, "face", None)
            new_recording = TrackedRecording(clip.id, clip.video, cached_tracker, face)
            clips[index] = replace(clip, recording=recordings.setdefault((clip.video, face), new_recording))
    return replace(corpus, clips=clips)
