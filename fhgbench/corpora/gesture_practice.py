"""The shipped gesture model's training corpus: BUHMAP's gestures and synthetic ones, in synthetic conversation.

BUHMAP's gestures are large and slow, and start from rest. This corpus adds the head movements of conversation,
simultaneous sway and speech, other frame rates, and the errors of other trackers.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from fhgbench.corpora import buhmap_joined, conversation
from fhgbench.corpora.buhmap_joined import NEUTRAL_LABEL, get_event_labels, load_tracks_by_subject
from fhgbench.corpora.conversation import (
    BROW_LOWER,
    BROW_RAISE,
    JAW_DROP,
    LIPS_DOWN,
    PITCH,
    POSE_INDICES,
    PUCKER,
    SMILE,
    Z,
    compute_pulse,
    compute_ramp,
    sample_log_uniform,
)
from fhgbench.corpora.head_movements import MOVEMENTS, sample_movement
from fhgbench.data.clip import Clip, Corpus, InMemoryRecording
from fhgbench.data.event import Event
from fhgbench.data.points import MIRRORED, N_POINTS, compute_eye_axis
from fhgbench.data.track import Track, interpolate_rows
from fhgbench.errors import check_count, check_positive
from fhgbench.imaging.crop import to_complex, to_points
from fhgbench.rendering.face import Face, project_points
from fhgbench.runtime.fingerprint import make_rng

FRAME_RATES = (15, 24, 25, 30, 30, 30, 50, 60)
LABELS = (*buhmap_joined.LABELS, "tilt", "turn")
# Relative rates. Acted gestures are BUHMAP's clips, except for their SYNTHETIC_FRACTIONS.
HEAD_GESTURE_RATES = {name: movement.rate for name, movement in MOVEMENTS.items()} | {
    "acted shake": 0.6,
    "acted nod": 1.2,
    "acted head_up": 0.6,
    "acted head_forward": 0.6,
    "acted smile_nod": 0.4,
}
EXPRESSION_RATES = {"smile": 0.6, "sad": 0.4}
HEAD_PAUSE_RANGE = (0.3, 1.5)  # of a recording's mean pause, in seconds
OCCLUSION_RATE = 0.2  # per second
OCCLUDED_GESTURE_PROBABILITY = 0.4  # that an occlusion during a gesture is kept
POSE_RETURN_SECONDS = 5.0
EVENT_MARGIN = 0.05  # seconds before the first stroke and after the last
OSCILLATING_LABELS = ("shake", "nod")
# Factors on the displacements of a real clip.
AMPLITUDE_RANGES = {"shake": (0.2, 1.2), "nod": (0.22, 1.0), "smile_nod": (0.55, 1.2), "sad": (0.85, 1.3)}
DEFAULT_AMPLITUDE_RANGE = (0.65, 1.25)
SYNTHETIC_FRACTIONS = {"smile": 0.3, "sad": 0.1, "head_up": 0.15, "head_forward": 0.15}
ACTIVITY_THRESHOLD = 0.15  # the fraction of a clip's largest displacement that delimits its event


def load(
    path: str | Path | None = None, recordings_per_subject: int = 60, seconds: float = 40, seed: int = 0
) -> Corpus:
    """Generate recordings for each BUHMAP subject, using no other subject's face or gestures.

    Parameters
    ----------
    path : str or Path, optional
        As for `buhmap_tracks.load`.
    recordings_per_subject : int
        The number of recordings per subject.
    seconds : float
        The duration of each recording.
    seed : int
        The seed of all recordings.
    """
    check_count("recordings_per_subject", recordings_per_subject)
    check_positive("seconds", seconds)
    clips = []
    for subject, labelled_tracks in load_tracks_by_subject(path).items():
        for recording_index in range(recordings_per_subject):
            generator = _RecordingGenerator(labelled_tracks, seconds, make_rng(seed, subject, recording_index))
            recording = InMemoryRecording(generator.sample_track())
            for event in generator.events:
                clip_id = f"{subject}_{recording_index}@{event.start:.2f} {event.label}"
                clips.append(Clip(clip_id, subject, recording, event.label, start=event.start, end=event.end))
    return Corpus("gesture_practice (BUHMAP with synthetic motion)", clips, LABELS)


def _normalise_points(points: np.ndarray) -> np.ndarray:
    """Convert points (n_frames, 17, 2) to complex IOD units, relative to the first frame's eye centre and axis."""
    return (to_complex(points) - to_complex(points[0, :4]).mean()) / to_complex(compute_eye_axis(points[0]))


def interpolate_displacements(track: Track, times: np.ndarray) -> np.ndarray:
    """Return a track's complex displacements (n_times, 17) in IOD, at `times` after its start."""
    points = _normalise_points(track.points)
    elapsed_times = track.times - track.times[0]
    frame_positions = np.interp(times, elapsed_times, np.arange(len(track)))
    fade_out = 1 - compute_ramp(times, elapsed_times[-1], 0.5)  # clips end close to rest
    return interpolate_rows(points - points[0], frame_positions) * fade_out[:, None]


class _RecordingGenerator:
    """One recording: a motion of the synthetic face, plus landmark displacements from real clips and errors."""

    def __init__(self, labelled_tracks: Sequence[tuple[str, Track]], duration: float, rng: np.random.Generator) -> None:
        self.labelled_tracks, self.rng = labelled_tracks, rng
        fps = rng.choice(FRAME_RATES)
        self.times = np.arange(max(2, round(duration * fps))) / fps
        self.motion = conversation.sample_background_motion(self.times, rng)
        self.displacements = np.zeros((len(self.times), N_POINTS), complex)
        self.events: list[Event] = []
        self.conversational_poses = np.zeros((len(self.times), len(POSE_INDICES)))
        self._add_gestures(HEAD_GESTURE_RATES, mean_pause=rng.uniform(*HEAD_PAUSE_RANGE))
        self._add_gestures(EXPRESSION_RATES, mean_pause=7.0)
        # The head drifts back to rest after a movement.
        retention = np.exp(-1 / (fps * POSE_RETURN_SECONDS))
        self.motion[:, POSE_INDICES] += lfilter([1, -1], [1, -retention], self.conversational_poses, axis=0)

    def sample_track(self) -> Track:
        """Apply the motion to a random face, and add distractors, tracker errors and occlusions."""
        rng, times = self.rng, self.times
        face = Face.sample_random(rng)
        frontal_motion = np.zeros_like(self.motion[:1])
        frontal_motion[:, Z] = 800
        synthetic_shape = _normalise_points(project_points(face.compute_points(frontal_motion)))[0]
        subject_shape = _normalise_points(self._choose_track(NEUTRAL_LABEL).points)[0]
        identity_offsets = (subject_shape - synthetic_shape) * rng.uniform(0, 1.1)
        displacements = self.displacements + identity_offsets
        displacements += conversation.sample_distractor_expressions(times, rng)
        displacements += conversation.sample_tracker_errors(times, rng)
        for start in conversation.sample_poisson_times(times, OCCLUSION_RATE, rng):
            duration = sample_log_uniform(rng, 0.25, 1.6)
            padded_occlusion = Event("", start - 0.2, start + duration + 0.2)
            overlaps_event = any(event.compute_overlap(padded_occlusion) for event in self.events)
            if overlaps_event and rng.random() >= OCCLUDED_GESTURE_PROBABILITY:
                continue
            displacements += conversation.sample_occlusion_errors(times, start, duration, synthetic_shape, rng)
            if rng.random() < 0.4:  # the tracker loses the face
                displacements[np.abs(times - start - duration / 2) < duration * rng.uniform(0, 0.35)] = np.nan
        points = project_points(face.compute_points(conversation.add_pose_errors(self.motion, times, rng)))
        return Track(points + to_points(displacements * to_complex(compute_eye_axis(points))[:, None]), times)

    def _add_gestures(self, rates: dict[str, float], mean_pause: float) -> None:
        """Add gestures until the end of the recording, separated by exponentially distributed pauses."""
        start, last_time = self.rng.exponential(mean_pause), self.times[-1]
        while start < last_time - 1:
            name = str(self.rng.choice(list(rates), p=np.array(list(rates.values())) / sum(rates.values())))
            if name in EXPRESSION_RATES and self._is_near_smile(start):
                start += 1  # avoid overlapping the smile of a `smile_nod`
                continue
            if movement := MOVEMENTS.get(name):
                poses, end = sample_movement(movement, self.times, start, self.rng)
                self.conversational_poses += poses
                if name == "negation":
                    self._add_negative_expression(start, end)
                label, event_start, event_end = movement.label, start - EVENT_MARGIN, end + EVENT_MARGIN
            else:
                label = name.removeprefix("acted ")
                is_synthetic = self.rng.random() < SYNTHETIC_FRACTIONS.get(label, 0)
                event_start, event_end = (self._add_pulse if is_synthetic else self._add_real_gesture)(label, start)
            if label and event_start < last_time:
                for event_label in get_event_labels(label):
                    self.events.append(Event(event_label, max(event_start, 0), min(event_end, last_time)))
            min_pause = 0.1 if movement and not label else 0.4
            start = event_end + min_pause + self.rng.exponential(mean_pause)

    def _add_negative_expression(self, start: float, end: float) -> None:
        """Add the mouth and brow actions that distinguish a single shake from a glance."""
        lead_time, lag_time = self.rng.uniform(0.05, 0.4, 2)
        envelope = compute_pulse(self.times, start - lead_time, 0.2, end - start + lead_time + lag_time - 0.3, 0.25)
        levels = self.rng.uniform((0.3, 0, 0, -4), (1.2, 1.2, 1, 12))
        self.motion[:, [LIPS_DOWN, BROW_LOWER, PUCKER, PITCH]] += envelope[:, None] * levels

    def _is_near_smile(self, time: float) -> bool:
        return any(event.label == "smile" and event.start - 7 < time < event.end + 0.5 for event in self.events)

    def _choose_track(self, label: str) -> Track:
        tracks = [track for track_label, track in self.labelled_tracks if track_label == label]
        return tracks[self.rng.integers(len(tracks))]

    def _add_real_gesture(self, label: str, start: float) -> tuple[float, float]:
        """Add one of the subject's clips, and return the event's start and end."""
        rng, track = self.rng, self._choose_track(label)
        amplitude = sample_log_uniform(rng, *AMPLITUDE_RANGES.get(label, DEFAULT_AMPLITUDE_RANGE))
        speed = sample_log_uniform(rng, 0.8, 1.9 if label in OSCILLATING_LABELS else 1.4)
        clip_times = (self.times - start) * speed
        if label == "smile" and rng.random() < 0.4:  # hold the middle frame
            middle_time = (track.times[-1] - track.times[0]) / 2
            clip_times -= np.clip(clip_times - middle_time, 0, rng.uniform(0, 3.5))
        displacements = amplitude * interpolate_displacements(track, clip_times)
        is_mirrored = rng.random() < 0.5
        self.displacements += -displacements[:, MIRRORED].conj() if is_mirrored else displacements

        if label in EXPRESSION_RATES:  # an expression's extent ignores the head's translation
            displacements = displacements - displacements.mean(axis=1, keepdims=True)
        magnitudes = np.abs(displacements).mean(axis=1)
        active_times = self.times[(magnitudes >= ACTIVITY_THRESHOLD * magnitudes.max()) & (clip_times >= 0)]
        clip_end = self.times[clip_times <= np.ptp(track.times)][-1]
        return float(active_times[0]), float(min(active_times[-1], clip_end) + 0.01)

    def _add_pulse(self, label: str, start: float) -> tuple[float, float]:
        """Add a synthetic gesture that holds its apex, and return the event's start and end."""
        rng = self.rng
        apex_levels = {
            "smile": {SMILE: rng.uniform(0.7, 1.4), JAW_DROP: rng.uniform(0, 0.4)},
            "sad": {LIPS_DOWN: rng.uniform(0.8, 1.4), BROW_LOWER: rng.uniform(0, 1), PITCH: rng.uniform(0, 5)},
            "head_up": {PITCH: -rng.uniform(14, 28), BROW_RAISE: rng.uniform(0.3, 1.3)},
            "head_forward": {Z: -rng.uniform(55, 110), BROW_RAISE: rng.uniform(0.3, 1.3)},
        }[label]
        rise_time, hold_time, fall_time = rng.uniform((0.25, 0.1, 0.3), (0.5, 0.6, 0.6))
        if label == "smile":
            hold_time += rng.uniform(0.4, 4.5)
        elif label == "sad":
            hold_time += 0.6
        envelope = compute_pulse(self.times, start, rise_time, hold_time, fall_time)
        self.motion[:, list(apex_levels)] += envelope[:, None] * list(apex_levels.values())
        return start + rise_time / 4, start + rise_time + hold_time + 3 * fall_time / 4
