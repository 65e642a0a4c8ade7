"""Clips, their recordings, and corpora of clips."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import numpy as np

from fhgbench.data.conflicts import Source, find_name_conflicts, find_shared_recordings, get_source
from fhgbench.data.faces import Faces, Span, crop_faces
from fhgbench.data.track import Track
from fhgbench.data.video import Video
from fhgbench.errors import InputError, check_class_names, check_finite, check_type, make_type_error, raise_input_errors
from fhgbench.runtime.cache import Arrays, Cache
from fhgbench.runtime.fingerprint import compute_digest, compute_fingerprint

MAX_END_OVERRUN = 0.5  # seconds by which a clip may end after its recording, as annotations often do


class Recording(Protocol):
    """The source of a track. Equal recordings have equal hashes, so that it is read once for all their clips."""

    def read(self, columns: Sequence[str] = ()) -> Track:
        """Return the complete track. `Track.arrays` maps each pattern in `columns` to the matching columns."""

    def compute_digest(self) -> str:
        """Return a digest of all inputs of `read`, excluding the file path."""

    def __hash__(self) -> int: ...


@dataclass(frozen=True, eq=False)
class InMemoryRecording:
    """A recording that wraps an existing `Track`."""

    track: Track

    def read(self, columns: Sequence[str] = ()) -> Track:
        """Return the track, which must already contain every pattern in `columns`."""
        for pattern in columns:
            if pattern not in self.track.arrays:
                raise InputError(f"This corpus has no columns '{pattern}'. Choose other features.")
        return self.track

    def read_content(self, max_rows: int | None = None) -> np.ndarray:
        """Return the values (n_rows, n_values) of the frames with a face, among the first `max_rows`."""
        track = self.track[:max_rows]
        blocks = [track.points] if track.has_points else track.arrays.values()
        return np.hstack([block.reshape(len(track), math.prod(block.shape[1:])) for block in blocks])[track.face_mask]

    def compute_digest(self) -> str:
        """Return a digest of the track's arrays."""
        track = self.track
        presence = [] if track.has_points else [track.presence]
        return compute_digest(track.points, track.times, *track.arrays, *track.arrays.values(), *presence)


@dataclass(frozen=True)
class FaceCropSource:
    """The time spans of all clips of one video, whose face crops are extracted in one pass and cached."""

    video: Video
    recording: Recording
    spans: tuple[Span, ...]
    cache: Cache = field(default_factory=Cache)

    def load_faces(self) -> Faces:
        """Return the face crops of all spans."""
        sources = self.video, self.recording
        code_fingerprint = compute_fingerprint([crop_faces, *map(type, sources)])
        source_digests = [source.compute_digest() for source in sources]
        return _load_memoised_faces(self, compute_digest(code_fingerprint, *source_digests, self.spans))


@lru_cache(maxsize=1)
def _load_memoised_faces(source: FaceCropSource, key: str) -> Faces:
    def compute_arrays() -> Arrays:
        track = source.recording.read()
        track.check_points("The video's reference table", "cropping faces")
        return crop_faces(source.video, track, source.spans)

    arrays, _ = source.cache.get_or_compute(key, compute_arrays)
    assert arrays is not None
    return Faces.from_arrays(arrays)


@dataclass(frozen=True, eq=False)
class Clip:
    """A time span of a recording, with its label or ratings. The recording is read on demand.

    Parameters
    ----------
    id : str
        Identifier, unique within the corpus.
    subject : str
        Identifier of the person, by which protocols group clips.
    recording : Recording or Track
        Source of the landmarks.
    label : str, default=""
        Class name. Empty for a clip that has only ratings.
    ratings : mapping of str to float, optional
        Rating by category.
    start, end : float, optional
        Inclusive limits in seconds. None is the recording's first or last frame.
    fold : str, default=""
        Test fold, for protocols with predefined folds.
    video : Video, optional
        Source of the frames, which pixel features and trackers require.
    reference : Recording or Track, optional
        Reference landmarks, against which a tracker is evaluated.
    crop_source : FaceCropSource, optional
        Face crops of all clips of the same video. Feature extraction sets it.

    Examples
    --------
    >>> import numpy as np
    >>> from fhgbench import Clip, Track
    >>> track = Track(np.zeros((90, 17, 2)), np.arange(90) / 30)
    >>> clip = Clip("anna_nod_1", "anna", track, label="nod", start=1.0, end=2.0)
    >>> len(clip.track())
    31
    """

    id: str
    subject: str
    recording: Recording
    label: str = ""
    ratings: Mapping[str, float] = field(default_factory=dict)
    start: float | None = None
    end: float | None = None
    fold: str = ""
    video: Video | None = None
    reference: Recording | None = None
    crop_source: FaceCropSource | None = None

    def __post_init__(self) -> None:
        for name in ("id", "subject", "label", "fold"):
            check_type(f"Clip.{name}", getattr(self, name), str, "a string")
        check_type("Clip.ratings", self.ratings, Mapping, "a mapping from category to rating")
        for name in ("start", "end"):
            if (seconds := getattr(self, name)) is not None:
                check_finite(f"Clip.{name}", seconds)
        if self.start is not None and self.end is not None and self.end < self.start:
            raise InputError(f"Clip {self.id} must have start <= end, got start={self.start} and end={self.end}.")
        if self.video is not None and not hasattr(self.video, "frames"):
            raise make_type_error("Clip.video", self.video, "None or an object with a frames() method")
        object.__setattr__(self, "recording", _to_recording("Clip.recording", self.recording))
        if self.reference is not None:
            object.__setattr__(self, "reference", _to_recording("Clip.reference", self.reference))

    def track(self, *columns: str) -> Track:
        """Return the clip's frames. Each pattern in `columns`, such as "AU*_r", becomes a key of `Track.arrays`."""
        full_track = self.recording.read(columns)
        last_time = full_track.times[-1]
        max_end = last_time + full_track.frame_interval + MAX_END_OVERRUN
        if (self.start or 0) > last_time or (self.end or 0) > max_end:
            raise InputError(
                f"Clip {self.id} lies beyond its recording, which ends at {last_time:g} s. "
                f"Give start and end in seconds, got start={self.start} and end={self.end}."
            )
        return full_track.slice_time(self.start, self.end)

    def faces(self) -> Faces:
        """Return an aligned face crop for each of the clip's frames that contains the face."""
        if self.video is None:
            raise InputError(
                "These features need pixels, and the corpus has landmark tables without video. List the videos in "
                "a manifest, or try dataset=buhmap_reenacted (for a table, DATASET=buhmap_reenacted)."
            )
        crop_source = self.crop_source or FaceCropSource(self.video, self.recording, ((self.start, self.end),))
        crop_track = crop_source.load_faces().track.slice_time(self.start, self.end)
        if not len(crop_track):
            raise InputError(
                f"Clip {self.id} has no points at the times of its video's frames. Check its table's timestamps."
            )
        return Faces(crop_track)


def _to_recording(name: str, source: Recording | Track) -> Recording:
    """Wrap a `Track` as a recording, and validate any other value of the parameter `name`."""
    if isinstance(source, Track):
        return InMemoryRecording(source)
    if not hasattr(source, "read"):
        raise make_type_error(name, source, "a Track or a recording (corpora.manifest.load reads files)")
    return source


@dataclass(frozen=True)
class Corpus:
    """A named collection of clips.

    Parameters
    ----------
    name : str
        Name in tables and reports.
    clips : sequence of Clip
        The clips of all subjects.
    classes : sequence of str, default=()
        Class names in the order of table rows and score columns. Empty for a rated corpus.

    Raises
    ------
    InputError
        If two clips have the same ID, a recording occurs under two subjects, or two subjects or labels differ only
        in letter case, spacing or Unicode form.

    Examples
    --------
    >>> import numpy as np
    >>> from fhgbench import Clip, Corpus, Track
    >>> track = Track(np.zeros((30, 17, 2)), np.arange(30) / 30)
    >>> clips = [Clip("1", "anna", track, "nod"), Clip("2", "ben", track, "shake")]
    >>> corpus = Corpus("study", clips, classes=["nod", "shake"])
    >>> [clip.subject for clip in corpus.clips]
    ['anna', 'ben']
    """

    name: str
    clips: Sequence[Clip]
    classes: Sequence[str] = ()
    # `dataclasses.replace` passes this on, so that a derived corpus does not read the recordings again.
    _validated_sources: frozenset[tuple[Source, str]] = field(
        default=frozenset(), repr=False, compare=False, kw_only=True
    )

    def __post_init__(self) -> None:
        check_type("Corpus.name", self.name, str, "a string")
        check_type("Corpus.clips", self.clips, Sequence, "a list of Clip objects")
        for clip in self.clips:
            check_type("Each element of Corpus.clips", clip, Clip, "a Clip")
        check_class_names("Corpus.classes", self.classes)
        conflicts = list(find_name_conflicts(self.clips))
        sources = frozenset((get_source(clip), clip.subject) for clip in self.clips)
        if not sources <= self._validated_sources:
            conflicts += find_shared_recordings(self.clips)
        raise_input_errors(
            f"{self.name}: clips {self.clips[first].id} and {self.clips[second].id} {message}"
            for first, second, message in conflicts
        )
        object.__setattr__(self, "_validated_sources", sources)
