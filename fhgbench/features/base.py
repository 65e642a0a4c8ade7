"""Base classes of feature extractors on landmark tracks and on pixels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, final

import numpy as np

from fhgbench.data.clip import Clip
from fhgbench.data.faces import Faces
from fhgbench.data.track import Track
from fhgbench.errors import InputError, check_positive

MAX_RATE = 1000  # frames per second


def _validate_rate(rate: float) -> float:
    """Validate `rate` and return it as a Python number, so that a NumPy scalar gives the same cache key."""
    rate = rate.item() if isinstance(rate, np.generic) else rate
    check_positive("rate", rate, MAX_RATE)
    return rate


@dataclass(frozen=True, kw_only=True)
class TrackFeatures(ABC):
    """Base class of feature extractors on landmark tracks.

    A subclass implements `compute`, which receives a resampled track with a face in every frame.

    Parameters
    ----------
    rate : float, default=30
        Frame rate to which the track is resampled, in frames per second; at most 1000.
    columns : sequence of str, default=()
        Glob patterns, such as ``"pose_R*"``, of additional columns to read into ``track.arrays[pattern]``.

    Attributes
    ----------
    needs_points : bool
        Whether `compute` reads ``track.points``. A subclass that sets it to False accepts tables without landmarks.

    Examples
    --------
    >>> import numpy as np
    >>> from fhgbench import Track, TrackFeatures
    >>> class CentroidVelocity(TrackFeatures):
    ...     def compute(self, track):
    ...         return np.gradient(track.points.mean(axis=1), axis=0) * self.rate
    >>> track = Track(np.zeros((10, 17, 2)), np.arange(10) / 25)
    >>> CentroidVelocity(rate=25).compute(track).shape
    (10, 2)
    """

    rate: float = 30
    columns: Sequence[str] = ()
    needs_points: ClassVar[bool] = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "rate", _validate_rate(self.rate))
        is_sequence = isinstance(self.columns, Sequence) and not isinstance(self.columns, str)
        if not is_sequence or not all(isinstance(pattern, str) for pattern in self.columns):
            raise InputError(
                f"columns must be a list of str, got {self.columns!r}. Pass a list such as ['pose_R*', 'AU*_r']."
            )

    def extract(self, clip: Clip) -> np.ndarray:
        """Read and resample a clip's track, and compute its features.

        Parameters
        ----------
        clip : Clip
            A clip with a face in at least one frame.

        Returns
        -------
        features : ndarray of shape (n_rows, n_channels)
            The result of `compute`.
        """
        track = clip.track(*self.columns)
        if self.needs_points:
            track.check_points(f"Clip {clip.id}", type(self).__name__)
        return self.compute(track.resample_frames(self.rate))

    @abstractmethod
    def compute(self, track: Track) -> np.ndarray:
        """Compute the features of a resampled track.

        Parameters
        ----------
        track : Track
            Sampled at `rate`; ``track.points`` has shape (n_frames, 17, 2), in pixels, without NaN.

        Returns
        -------
        features : ndarray of shape (n_rows, n_channels)
            Finite values, with one row per frame or one row for the clip.
        """


@dataclass(frozen=True, kw_only=True)
class BatchedFeatures(TrackFeatures):
    """Base class of extractors that process several views of a clip at once, in little more time than one view."""

    @final
    def compute(self, track: Track) -> np.ndarray:
        """Return the features of one view, with shape (n_rows, n_channels)."""
        return self.compute_views([track])[:, 0]

    @abstractmethod
    def compute_views(self, tracks: Sequence[Track]) -> np.ndarray:
        """Return the features of tracks of equal length, with shape (n_rows, n_views, n_channels)."""


def compute_views(extractor: TrackFeatures, tracks: Sequence[Track]) -> np.ndarray:
    """Apply any extractor to tracks of equal length, and return shape (n_rows, n_views, n_channels)."""
    if isinstance(extractor, BatchedFeatures):
        return extractor.compute_views(tracks)
    return np.stack([extractor.compute(track) for track in tracks], axis=1)


@dataclass(frozen=True, kw_only=True)
class PixelFeatures(ABC):
    """Base class of feature extractors on aligned face crops.

    A subclass implements `compute`, which receives greyscale crops with the eyes level and at a fixed position.

    Parameters
    ----------
    rate : float, default=30
        Approximate sampling rate in frames per second; at most 1000. The first and last frames are always included.

    Attributes
    ----------
    needs_pixels : bool
        Always True: the clips must have video.

    Examples
    --------
    >>> from fhgbench import PixelFeatures
    >>> class MeanIntensity(PixelFeatures):
    ...     def compute(self, faces):
    ...         return faces.images.mean(axis=(1, 2))[:, None]
    >>> MeanIntensity(rate=5)
    MeanIntensity(rate=5)
    """

    rate: float = 30
    needs_pixels: ClassVar[bool] = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "rate", _validate_rate(self.rate))

    def extract(self, clip: Clip) -> np.ndarray:
        """Crop and sample a clip's faces, and compute their features.

        Parameters
        ----------
        clip : Clip
            A clip with video and a face in at least one frame.

        Returns
        -------
        features : ndarray of shape (n_rows, n_channels)
            The result of `compute`.
        """
        return self.compute(clip.faces().sample_frames(self.rate))

    @abstractmethod
    def compute(self, faces: Faces) -> np.ndarray:
        """Compute the features of sampled face crops.

        Parameters
        ----------
        faces : Faces
            ``faces.images`` is uint8 with shape (n_frames, 112, 80), and ``faces.points`` has shape
            (n_frames, 17, 2), in the pixels of those images.

        Returns
        -------
        features : ndarray of shape (n_rows, n_channels)
            Finite values, with one row per frame or one row for the clip.
        """
