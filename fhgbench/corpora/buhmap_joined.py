"""Each BUHMAP subject's clips concatenated into one recording, for spotting."""

from pathlib import Path

import numpy as np

from fhgbench.corpora import buhmap_tracks
from fhgbench.corpora.concatenation import FPS, concatenate_clips
from fhgbench.data.clip import Clip, Corpus, InMemoryRecording
from fhgbench.data.track import Track
from fhgbench.runtime.fingerprint import make_rng

LABELS = ("shake", "nod", "head_up", "head_forward", "smile", "sad")
NEUTRAL_LABEL = "neutral"


def get_event_labels(clip_label: str) -> list[str]:
    """Return the event labels of a clip label; `smile_nod` is two simultaneous events."""
    return ["smile", "nod"] if clip_label == "smile_nod" else [clip_label]


def load_tracks_by_subject(path: str | Path | None) -> dict[str, list[tuple[str, Track]]]:
    """Load each subject's (label, track) pairs at `FPS`, including the neutral clips."""
    tracks_by_subject: dict[str, list[tuple[str, Track]]] = {}
    for clip in buhmap_tracks.load(path, neutral=True).clips:
        track = clip.track()
        if track.face_mask.any():
            tracks_by_subject.setdefault(clip.subject, []).append((clip.label, track.resample_frames(FPS)))
    return tracks_by_subject


def load(path: str | Path | None = None, blank: bool = False, seed: int = 0) -> Corpus:
    """Concatenate each subject's gestures in random order, separated by pauses from their neutral clips.

    Parameters
    ----------
    path : str or Path, optional
        As for `buhmap_tracks.load`.
    blank : bool
        Build the negative control: the same boundaries and labels, but each gesture is replaced by its first frame
        plus a neutral clip's noise. Any event that a spotter then detects is leaked by the boundaries.
    seed : int
        The seed of the order and the pauses.
    """
    clips = []
    for subject, labelled_tracks in load_tracks_by_subject(path).items():
        neutral_tracks = [track for label, track in labelled_tracks if label == NEUTRAL_LABEL]
        gestures = [(label, track) for label, track in labelled_tracks if label != NEUTRAL_LABEL]
        if blank:
            gestures = [
                (label, _remove_motion(track, neutral_tracks[index % len(neutral_tracks)]))
                for index, (label, track) in enumerate(gestures)
            ]
        track, events = concatenate_clips(gestures, neutral_tracks, make_rng(seed, subject))
        recording = InMemoryRecording(track)
        for event in events:
            for label in get_event_labels(event.label):
                clip_id = f"{subject}@{event.start:.2f} {label}"
                clips.append(Clip(clip_id, subject, recording, label, start=event.start, end=event.end))
    return Corpus("buhmap_joined with the gestures blanked" if blank else "buhmap_joined", clips, LABELS)


def _remove_motion(gesture_track: Track, neutral_track: Track) -> Track:
    """Repeat the gesture's first frame, and add the neutral track's displacements."""
    displacements = neutral_track.points - neutral_track.points[0]
    noise = np.pad(displacements, ((0, len(gesture_track)), (0, 0), (0, 0)), mode="reflect")
    return Track(gesture_track.points[0] + noise[: len(gesture_track)], gesture_track.times)
