"""BUHMAP's motion rendered on the 11 held-out London faces: videos with exactly known landmarks."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import cast

import numpy as np
from scipy.spatial.transform import Rotation

from fhgbench.corpora import buhmap_tracks, webmorph
from fhgbench.data import points as p
from fhgbench.data.clip import Clip, Corpus, InMemoryRecording
from fhgbench.data.still import ImageSource, Still
from fhgbench.errors import check_count
from fhgbench.rendering.face import CHANNELS, FOCAL_LENGTH, MEAN_FACE, NECK
from fhgbench.rendering.head import Head
from fhgbench.rendering.rendered_video import RenderedVideo, compute_exact_track
from fhgbench.rendering.surface import MOUTH_DEPTH
from fhgbench.runtime.fingerprint import compute_digest

FPS = 30
IOD_PIXELS = 80  # as in BUHMAP's videos (section 4.4.2)
RIGID_POINTS = [0, 1, 15, 16, 27, 28, 29, 30, 36, 39, 42, 45]  # OpenFace landmarks that expressions hardly move
_MEAN_IOD = float(p.compute_iod(MEAN_FACE[:, :2]))


@dataclass(frozen=True, eq=False, kw_only=True)
class ReenactedVideo(RenderedVideo):
    """A rendered video of the head in a frontal `portrait`."""

    portrait: Still

    def build_head(self) -> Head:
        """Build the head from the portrait."""
        coordinates = tuple(self.portrait.points.ravel().tolist())
        return _build_portrait_head(cast(Hashable, self.portrait.source), coordinates)

    def compute_head_digest(self) -> str:
        """Hash the portrait's content and landmarks."""
        return compute_digest("portrait", self.portrait.source.compute_digest(), self.portrait.points)


def load(repetitions: int = 2, neutral: bool = False) -> Corpus:
    """Re-enact the first `repetitions` of each subject's five repetitions of each gesture."""
    check_count("repetitions", repetitions)
    source_corpus = buhmap_tracks.load(neutral=neutral)
    subjects = sorted({clip.subject for clip in source_corpus.clips})
    portraits = dict(zip(subjects, webmorph.load_london(part="held_back").stills, strict=True))
    selected_clips = [clip for clip in source_corpus.clips if int(clip.id.rpartition("_")[2]) <= repetitions]
    clips = [_reenact_clip(clip, portraits[clip.subject]) for clip in selected_clips]
    return Corpus("buhmap_reenacted", clips, source_corpus.classes)


def _reenact_clip(clip: Clip, portrait: Still) -> Clip:
    coordinates = clip.track("X_*", "Y_*", "Z_*").resample_frames(FPS).arrays
    motion, displacement = decompose_motion(np.stack(list(coordinates.values()), axis=-1))
    video = ReenactedVideo(portrait=portrait, name=clip.id, motion=motion, fps=FPS, displacement=displacement)
    reference = InMemoryRecording(compute_exact_track(video.build_head().face, motion, FPS, displacement))
    return replace(clip, recording=reference, reference=reference, video=video)


def decompose_motion(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split 3D shapes into rigid motion and non-rigid displacements.

    Both are relative to the first frame, which becomes a neutral frontal face of the mean size.

    Parameters
    ----------
    shapes : ndarray of shape (n_frames, 68, 3)
        OpenFace's 3D landmarks.

    Returns
    -------
    motion : ndarray of shape (n_frames, n_channels)
        The pose. The action channels are 0.
    displacement : ndarray of shape (n_frames, 17, 3)
        In millimetres.
    """
    shapes = shapes * _MEAN_IOD / p.compute_iod(shapes[0, p.IBUG_68])
    centres = shapes[:, RIGID_POINTS].mean(axis=1, keepdims=True)
    centred_shapes = shapes - centres
    first_shape = centred_shapes[0]
    rotations = Rotation.concatenate(
        [Rotation.align_vectors(shape[RIGID_POINTS], first_shape[RIGID_POINTS])[0] for shape in centred_shapes]
    )
    displacement = (centred_shapes @ rotations.as_matrix() - first_shape)[:, p.IBUG_68]
    displacement[..., 2] = displacement[..., 2].clip(max=MOUTH_DEPTH / 3)  # keep the skin in front of the teeth

    # The renderer rotates the head about the neck, which also moves the face's centre. Subtract that movement.
    neck_to_centre = centres[0, 0] - shapes[0, p.IBUG_68[:4]].mean(axis=0) - NECK
    translations = (centres - centres[0])[:, 0] - (rotations.apply(neck_to_centre) - neck_to_centre)
    translations += (0, -30, FOCAL_LENGTH * _MEAN_IOD / IOD_PIXELS)
    pose = np.hstack([rotations.as_euler("xyz", degrees=True), translations])
    return np.pad(pose, ((0, 0), (0, len(CHANNELS) - pose.shape[1]))), displacement


@lru_cache(maxsize=16)
def _build_portrait_head(source: ImageSource, coordinates: tuple[float, ...]) -> Head:
    return Head.from_photograph(source.read().image, np.reshape(coordinates, (-1, 2)))
