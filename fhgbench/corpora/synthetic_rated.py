"""Synthetic conversation with ratings, in the structure of LILiR TwoTalk (section 7.2)."""

import numpy as np
from scipy.special import expit

from fhgbench.corpora.synthetic import sample_people
from fhgbench.data.clip import Clip, Corpus, InMemoryRecording
from fhgbench.errors import check_count
from fhgbench.rendering.motions import SIGNALS, Person
from fhgbench.runtime.fingerprint import make_rng

FPS = 25
RATING_NOISE_STD = 0.8  # on the scale from 1 to 10
# One common factor: agreeing and understanding correlate, and questioning and thinking correlate negatively with them.
FACTOR_LOADINGS = np.array([0.7, -0.4, -0.35, 0.75])


def load(n_subjects: int = 8, clips_per_subject: int = 30, seed: int = 0) -> Corpus:
    """Generate clips of 0.6 to 10 s that start during a movement, each rated from 1 to 10 for four signals."""
    check_count("clips_per_subject", clips_per_subject)
    clips = [
        _generate_clip(subject, person, clip_number, seed)
        for subject, person in sample_people(n_subjects, seed).items()
        for clip_number in range(1, clips_per_subject + 1)
    ]
    return Corpus("synthetic_rated", clips)


def _generate_clip(subject: str, person: Person, clip_number: int, seed: int) -> Clip:
    clip_id = f"{subject}_{clip_number:03d}"
    rng = make_rng(seed, clip_id)
    latent_values = FACTOR_LOADINGS * rng.normal() + np.sqrt(1 - FACTOR_LOADINGS**2) * rng.normal(size=len(SIGNALS))
    intensities = expit(2 * latent_values - 1)
    duration = float(np.clip(rng.gamma(2.8, 1.5), 0.6, 10))
    motion = person.sample_conversation(dict(zip(SIGNALS, intensities, strict=True)), duration, FPS, rng)
    ratings = np.clip(1 + 9 * intensities + rng.normal(0, RATING_NOISE_STD, len(SIGNALS)), 1, 10).round(2)
    recording = InMemoryRecording(person.simulate_track(motion, FPS, rng))
    return Clip(clip_id, subject, recording, ratings=dict(zip(SIGNALS, ratings.tolist(), strict=True)))
