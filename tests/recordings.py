"""Synthetic tracks with gestures at known times, whose motions are not in the shipped model's training data."""

import numpy as np

from fhgbench.data.track import Track
from fhgbench.rendering.face import CHANNELS, Face, project_points
from fhgbench.spotting.channels import extract_segments
from fhgbench.spotting.model import GestureModel

GESTURE_SECONDS = 1.4
OSCILLATIONS = {"shake": ("yaw", 10), "nod": ("pitch", 7)}
APEX_LEVELS = {
    "smile": {"smile": 1.1},
    "head_up": {"pitch": -22, "brow_raise": 1},
    "head_forward": {"z": -70, "brow_raise": 1},
    "tilt": {"roll": 15},
    "left": {"yaw": 20},
    "right": {"yaw": -20},
}


def make_motion(script, seconds, fps=30):
    """Return the motion channels for a `script` of (label, start) pairs. Each gesture lasts `GESTURE_SECONDS`."""
    times = np.arange(round(seconds * fps)) / fps
    values = np.zeros((len(times), len(CHANNELS)))
    values[:, CHANNELS.index("z")] = 600
    for label, start in script:
        boundary_distance = np.minimum(times - start, start + GESTURE_SECONDS - times)
        envelope = np.sin(np.clip(boundary_distance / 0.35, 0, 1) * np.pi / 2) ** 2
        for channel, level in APEX_LEVELS.get(label, {}).items():
            values[:, CHANNELS.index(channel)] += level * envelope
        if label in OSCILLATIONS:
            channel, degrees = OSCILLATIONS[label]
            values[:, CHANNELS.index(channel)] += degrees * envelope * np.sin(2 * np.pi * 2.2 * (times - start))
    return values


def make_track(script, seconds=6, fps=30, seed=0, noise=0.4):
    """Return the track of a random face that follows `script`, with Gaussian `noise` in pixels."""
    rng = np.random.default_rng(seed)
    points = project_points(Face.sample_random(rng).compute_points(make_motion(script, seconds, fps)))
    return Track(points + rng.normal(0, noise, points.shape), np.arange(len(points)) / fps)


def spot_events(track, model=None):
    """Return the events above the thresholds of `model`, by default the shipped model."""
    model = model or GestureModel.load()
    return model.find_events(extract_segments(track))
