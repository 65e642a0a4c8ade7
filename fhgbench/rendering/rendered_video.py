"""Rendered video with exact landmarks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from fhgbench.data.track import Track
from fhgbench.data.video import Frame
from fhgbench.rendering.action_units import compute_wrinkle_maps
from fhgbench.rendering.face import POSE_CHANNELS, Face, apply_pose, project_points
from fhgbench.rendering.head import Head
from fhgbench.rendering.random_scenes import sample_scene
from fhgbench.rendering.renderer import RENDERER_VERSION, render
from fhgbench.runtime.fingerprint import compute_digest, make_rng

AZIMUTH_AMPLITUDE = 25  # degrees by which the light's azimuth oscillates
GAIN_AMPLITUDE = 0.12
MIN_AMBIENT = 0.5


def compute_exact_track(face: Face, motion: np.ndarray, fps: float, displacement: np.ndarray | float = 0) -> Track:
    """Compute the landmarks of a `RenderedVideo` without rendering it."""
    shapes = face.shape + np.tensordot(motion[:, len(POSE_CHANNELS) :], face.actions, axes=1) + displacement
    return Track(project_points(apply_pose(shapes, motion)), np.arange(len(motion)) / fps)


@dataclass(frozen=True, eq=False, kw_only=True)
class RenderedVideo(ABC):
    """A video of a moving head, with noise, blur and time-varying light.

    The digest covers parameter values only. Cache keys add the fingerprint of the video's type, so a subclass must
    be defined in a module that imports all the code that builds its head.

    Attributes
    ----------
    name : str
        The seed of the scene and the noise.
    motion : ndarray of shape (n_frames, n_channels)
        The pose and actions in each frame.
    fps : float
        The frame rate.
    displacement : ndarray of shape (n_frames, 17, 3), optional
        Additional landmark displacements in millimetres.
    action_units : ndarray of shape (n_frames, n_units), optional
        The intensities of the action units' wrinkles.
    """

    name: str
    motion: np.ndarray
    fps: float
    displacement: np.ndarray | None = None
    action_units: np.ndarray | None = None

    @abstractmethod
    def build_head(self) -> Head:
        """Build the head. This is called only when frames are rendered."""

    @abstractmethod
    def compute_head_digest(self) -> str:
        """Hash the values that determine the head."""

    def compute_digest(self) -> str:
        """Hash the renderer version and the parameter values."""
        head_digest = self.compute_head_digest()
        arrays = self.motion, self.displacement, self.action_units
        return compute_digest("rendered_video", RENDERER_VERSION, head_digest, self.name, float(self.fps), *arrays)

    def frames(self) -> Iterator[Frame]:
        """Yield copies of the frames, which are cached for the most recent video."""
        return (Frame(frame.time, frame.image.copy()) for frame in _render_cached(self))

    def render_frames(self) -> Iterator[Frame]:
        """Render the frames without caching them."""
        head, rng = self.build_head(), make_rng(self.name, "scene")
        scene, phase = sample_scene(rng), rng.uniform(0, 2 * np.pi)
        wrinkle_maps = np.empty(0) if self.action_units is None else compute_wrinkle_maps(head.face.shape)
        for frame_index, motion_row in enumerate(self.motion):
            oscillation = np.sin(phase + frame_index / self.fps * 2)
            frame_scene = replace(
                scene,
                azimuth=scene.azimuth + AZIMUTH_AMPLITUDE * oscillation,
                gain=scene.gain * (1 + GAIN_AMPLITUDE * oscillation),
                ambient=max(scene.ambient, MIN_AMBIENT),
            )
            frame_head = head
            if self.action_units is not None:
                intensities = self.action_units[frame_index].astype(np.float32)
                frame_head = head.apply_shading(np.tensordot(intensities, wrinkle_maps, axes=1))
            displacement = 0.0 if self.displacement is None else self.displacement[frame_index]
            image_data, _ = render(frame_head, motion_row, frame_scene, rng, displacement)
            yield Frame(frame_index / self.fps, image_data.image)


@lru_cache(maxsize=1)
def _render_cached(video: RenderedVideo) -> list[Frame]:
    """Keep the most recent video in memory, because it is short and rendering costs more than tracking."""
    return list(video.render_frames())
