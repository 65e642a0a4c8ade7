"""Synthetic sequences from neutral to the apex of six expressions, with action units, as in Cohn-Kanade."""

import numpy as np

from fhgbench.corpora.synthetic import SyntheticVideo, sample_people
from fhgbench.data.clip import Clip, Corpus, InMemoryRecording
from fhgbench.data.track import Track
from fhgbench.errors import check_count
from fhgbench.rendering.action_units import UNIT_DISPLACEMENTS, UNIT_PROBABILITIES
from fhgbench.rendering.motions import TRACKER_NOISE_STD, Person
from fhgbench.rendering.rendered_video import compute_exact_track
from fhgbench.runtime.fingerprint import make_rng

FPS = 30
DEFAULT_UNIT_PROBABILITY = 0.05  # of an action unit that is not typical of the emotion


def load(n_subjects: int = 20, repetitions: int = 1, seed: int = 0) -> Corpus:
    """Generate clips with an emotion label, a rating of 0 or 1 per action unit, and tracker noise."""
    check_count("repetitions", repetitions)
    clips = [
        _generate_clip(subject, person, label, repetition, seed)
        for subject, person in sample_people(n_subjects, seed).items()
        for label in UNIT_PROBABILITIES
        for repetition in range(1, repetitions + 1)
    ]
    return Corpus("synthetic_expressions", clips, list(UNIT_PROBABILITIES))


def _generate_clip(subject: str, person: Person, label: str, repetition: int, seed: int) -> Clip:
    clip_id = f"{subject}_{label}_{repetition}"
    rng = make_rng(seed, clip_id)
    probabilities = [UNIT_PROBABILITIES[label].get(unit, DEFAULT_UNIT_PROBABILITY) for unit in UNIT_DISPLACEMENTS]
    unit_mask = rng.random(len(probabilities)) < probabilities
    apex_intensities = unit_mask * rng.uniform(0.4, 1.1, len(probabilities))
    ramp = np.linspace(-0.2, 1.1, rng.integers(10, 21)).clip(0, 1)
    intensities = np.outer(ramp * ramp * (3 - 2 * ramp), apex_intensities)

    unit_displacements = np.array(list(UNIT_DISPLACEMENTS.values()))
    subject_factors = make_rng(seed, subject, "units").normal(1, 0.25, unit_displacements.shape)
    displacement = np.tensordot(intensities, unit_displacements * subject_factors, axes=1)
    motion = person.sample_gesture("neutral", FPS, rng)[: len(intensities)]
    exact_track = compute_exact_track(person.face, motion, FPS, displacement)
    noisy_points = exact_track.points + rng.normal(0, TRACKER_NOISE_STD, exact_track.points.shape)
    recording = InMemoryRecording(Track(noisy_points, exact_track.times))
    video = SyntheticVideo(
        subject=subject,
        seed=seed,
        name=f"{seed}/{clip_id}",
        motion=motion,
        fps=FPS,
        displacement=displacement,
        action_units=intensities,
    )
    ratings = {f"AU{unit:02d}": float(is_active) for unit, is_active in zip(UNIT_DISPLACEMENTS, unit_mask, strict=True)}
    return Clip(clip_id, subject, recording, label, ratings, video=video, reference=InMemoryRecording(exact_track))
