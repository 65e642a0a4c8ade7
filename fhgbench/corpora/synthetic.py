"""Synthetic subjects who perform the thesis's seven gestures. No download is required."""

from dataclasses import dataclass
from functools import lru_cache

from fhgbench.data.clip import Clip, Corpus, InMemoryRecording
from fhgbench.errors import check_count, check_positive
from fhgbench.rendering.head import Head
from fhgbench.rendering.motions import GESTURES, Person
from fhgbench.rendering.rendered_video import RenderedVideo, compute_exact_track
from fhgbench.runtime.fingerprint import compute_digest, make_rng


def sample_people(n_subjects: int, seed: int) -> dict[str, Person]:
    """Return the first `n_subjects` people of the population that `seed` defines, by subject name."""
    check_count("n_subjects", n_subjects)
    subjects = [f"s{number:02d}" for number in range(1, n_subjects + 1)]
    return {subject: Person.sample_random(make_rng(seed, subject)) for subject in subjects}


@lru_cache(maxsize=16)
def build_head(subject: str, seed: int) -> Head:
    """Build the textured head of a subject of `sample_people`."""
    face = Person.sample_random(make_rng(seed, subject)).face
    return Head.painted(face, make_rng(seed, subject, "looks"))


@dataclass(frozen=True, eq=False, kw_only=True)
class SyntheticVideo(RenderedVideo):
    """A rendered video of a `subject` of the population that `seed` defines."""

    subject: str
    seed: int

    def build_head(self) -> Head:
        """Build the subject's head."""
        return build_head(self.subject, self.seed)

    def compute_head_digest(self) -> str:
        """Hash the subject and the seed."""
        return compute_digest("synthetic", self.subject, self.seed)


def load(n_subjects: int = 8, repetitions: int = 3, neutral: bool = False, fps: float = 30, seed: int = 0) -> Corpus:
    """Generate clips with noisy tracks, exact reference tracks and lazily rendered videos.

    Parameters
    ----------
    n_subjects : int
        The number of subjects.
    repetitions : int
        The number of clips per subject and class.
    neutral : bool
        Add a class without a gesture.
    fps : float
        The frame rate.
    seed : int
        The seed of the subjects and their motions.
    """
    check_count("repetitions", repetitions)
    check_positive("fps", fps)
    classes = [*GESTURES, "neutral"] if neutral else list(GESTURES)
    clips = [
        _generate_clip(subject, person, label, repetition, fps, seed)
        for subject, person in sample_people(n_subjects, seed).items()
        for label in classes
        for repetition in range(1, repetitions + 1)
    ]
    return Corpus("synthetic", clips, classes)


def _generate_clip(subject: str, person: Person, label: str, repetition: int, fps: float, seed: int) -> Clip:
    clip_id = f"{subject}_{label}_{repetition}"
    rng = make_rng(seed, clip_id)
    motion = person.sample_gesture(label, fps, rng)
    recording = InMemoryRecording(person.simulate_track(motion, fps, rng))
    reference = InMemoryRecording(compute_exact_track(person.face, motion, fps))
    video = SyntheticVideo(subject=subject, seed=seed, name=f"{seed}/{clip_id}", motion=motion, fps=fps)
    return Clip(clip_id, subject, recording, label, video=video, reference=reference)
