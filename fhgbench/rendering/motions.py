"""Motions of the synthetic face: the thesis's seven gestures (Table 4.2) and conversational signals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fhgbench.data.track import Track
from fhgbench.rendering.face import ACTIONS, CHANNELS, Face, project_points

TRACKER_NOISE_STD = 0.5  # pixels
CAMERA_DISTANCE = 600.0  # millimetres, at rest


@dataclass(frozen=True)
class Gesture:
    """A gesture's constant level at the apex and its oscillation amplitude, by channel (section 5.1)."""

    apex_levels: Mapping[str, float]
    oscillation_amplitudes: Mapping[str, float]


GESTURES = {
    "shake": Gesture({}, {"yaw": 11, "roll": 1}),
    "head_up": Gesture({"pitch": -13, "brow_raise": 0.8}, {}),
    "head_forward": Gesture({"z": -45, "pitch": -3, "brow_raise": 0.8}, {}),
    "sad": Gesture({"lips_down": 0.7, "brow_lower": 0.6, "pucker": 0.2, "pitch": 3}, {}),
    "nod": Gesture({"pitch": 3}, {"pitch": 5}),
    "smile": Gesture({"smile": 0.9, "jaw_drop": 0.1}, {}),
    "smile_nod": Gesture({"smile": 0.6, "pitch": 3}, {"pitch": 4}),
}

SIGNALS = {
    "agreeing": Gesture({"smile": 0.4}, {"pitch": 4}),
    "questioning": Gesture({"brow_raise": 0.5, "z": -15, "roll": 3}, {}),
    "thinking": Gesture({"yaw": 9, "pitch": -5, "pucker": 0.4, "brow_lower": 0.3}, {}),
    "understanding": Gesture({"brow_raise": 0.3, "pitch": 4}, {"pitch": 2}),
}
"""The conversational signals of Table 7.2."""


def make_channel_vector(levels: Mapping[str, float]) -> np.ndarray:
    """Convert levels by channel name to a vector (n_channels,); unlisted channels are 0."""
    return np.array([levels.get(channel, 0.0) for channel in CHANNELS])


_IDLE_MOTION_STD = make_channel_vector(
    {"pitch": 1, "yaw": 1, "roll": 0.7, "x": 2, "y": 1.5, "z": 4} | dict.fromkeys(ACTIONS, 0.06)
)


@dataclass(frozen=True)
class Person:
    """A synthetic subject.

    Attributes
    ----------
    face : Face
        The subject's shape and actions.
    speed : float
        A factor on the speed of every gesture.
    amplitudes : ndarray of shape (n_channels,)
        Factors on the amplitude of every gesture.
    gesture_offsets : mapping of str to ndarray of shape (n_channels,)
        The subject-specific movement that is added to each gesture.
    """

    face: Face
    speed: float
    amplitudes: np.ndarray
    gesture_offsets: Mapping[str, np.ndarray]

    @classmethod
    def sample_random(cls, rng: np.random.Generator) -> "Person":
        """Sample a subject."""
        face = Face.sample_random(rng)
        speed = rng.lognormal(0, 0.18)
        amplitudes = rng.lognormal(0, 0.35, len(CHANNELS))
        gesture_offsets = {name: rng.normal(0, 2 * _IDLE_MOTION_STD) for name in GESTURES | SIGNALS}
        return cls(face, speed, amplitudes, gesture_offsets)

    def sample_gesture(self, name: str, fps: float, rng: np.random.Generator) -> np.ndarray:
        """Sample a motion (n_frames, n_channels) that starts and ends at rest; "neutral" is idle motion only."""
        duration = 1.8 * rng.lognormal(0, 0.12) / self.speed
        times = np.arange(round(duration * fps)) / fps
        motion = _sample_idle_motion(len(times), fps, rng)
        if name != "neutral":
            span = duration * rng.uniform(0.02, 0.2), duration * rng.uniform(0.8, 0.98)
            motion += self._sample_trajectory(name, times, span, rng)
        return motion

    def sample_conversation(
        self, intensities: Mapping[str, float], duration: float, fps: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Sample `duration` seconds of talking or listening, with each signal at an intensity from 0 to 1."""
        times = np.arange(round(duration * fps)) / fps
        motion = _sample_idle_motion(len(times), fps, rng, noise_scale=2.5)
        articulation = np.abs(_sample_smooth_noise(len(times), 2, 0.06 * fps, rng))
        speech_channels = [CHANNELS.index("jaw_drop"), CHANNELS.index("pucker")]
        motion[:, speech_channels] += rng.choice([0.0, 0.3]) * articulation
        for name, intensity in intensities.items():
            span = duration * rng.uniform(-0.3, 0.3), duration * rng.uniform(0.7, 1.3)
            motion += intensity * self._sample_trajectory(name, times, span, rng)
        return motion

    def simulate_track(self, motion: np.ndarray, fps: float, rng: np.random.Generator) -> Track:
        """Project the landmarks of a motion and add Gaussian tracker noise."""
        points = project_points(self.face.compute_points(motion))
        return Track(points + rng.normal(0, TRACKER_NOISE_STD, points.shape), np.arange(len(motion)) / fps)

    def _sample_trajectory(
        self, name: str, times: np.ndarray, span: tuple[float, float], rng: np.random.Generator
    ) -> np.ndarray:
        """Sample one gesture's additive motion (n_frames, n_channels), which is 0 outside `span`."""
        gesture = (GESTURES | SIGNALS)[name]
        start, end = span
        onset_duration, offset_duration = rng.uniform(0.2, 0.4, 2) * (end - start)
        ramp = np.clip(np.minimum((times - start) / onset_duration, (end - times) / offset_duration), 0, 1)
        envelope = (ramp * ramp * (3 - 2 * ramp))[:, None]
        frequency = 1.8 * self.speed * rng.lognormal(0, 0.12)
        oscillation = np.sin(2 * np.pi * frequency * (times - start) + rng.choice([0, np.pi]))[:, None]
        amplitudes = self.amplitudes * rng.lognormal(0, 0.25, len(CHANNELS))
        oscillating_levels = oscillation * make_channel_vector(gesture.oscillation_amplitudes)
        levels = make_channel_vector(gesture.apex_levels) + oscillating_levels
        return envelope * (amplitudes * levels + self.gesture_offsets[name])


def _sample_idle_motion(n_frames: int, fps: float, rng: np.random.Generator, noise_scale: float = 1) -> np.ndarray:
    """Sample a constant pose with smooth noise around it."""
    pose = make_channel_vector({"y": -30, "z": CAMERA_DISTANCE})
    pose += rng.normal(0, make_channel_vector({"pitch": 4, "yaw": 4, "roll": 2, "x": 20, "y": 15, "z": 40}))
    return pose + noise_scale * _IDLE_MOTION_STD * _sample_smooth_noise(n_frames, len(CHANNELS), 0.25 * fps, rng)


def _sample_smooth_noise(n_frames: int, n_channels: int, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """Sample Gaussian-filtered noise of about unit variance; `sigma` is in frames."""
    noise = gaussian_filter1d(rng.normal(size=(n_frames, n_channels)), sigma, axis=0)
    return noise * np.sqrt(2 * np.sqrt(np.pi) * sigma)
