"""Still images with annotated landmarks, and corpora of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True, eq=False)
class ImageData:
    """An upright uint8 RGB `image` (height, width, 3), with an optional depth map.

    `depth` (height, width) is in millimetres, increases away from the camera, and is NaN where it was not measured.
    """

    image: np.ndarray
    depth: np.ndarray | None = None


class ImageSource(Protocol):
    """The source of a still image."""

    def read(self) -> ImageData:
        """Return the image. A corrupt file raises `InputError`."""

    def compute_digest(self) -> str:
        """Return a digest of all inputs of `read`, excluding the file path."""


@dataclass(frozen=True, eq=False)
class Still:
    """An image, read on demand, and its `points` (17, 2), which are NaN where not annotated.

    `subject` identifies one person across all corpora. `is_portrait` marks a frontal, neutral face with all
    17 points, from which the renderer can synthesise other poses and expressions.
    """

    id: str
    subject: str
    source: ImageSource
    points: np.ndarray
    is_portrait: bool = False

    def get_identities(self) -> tuple[str, str]:
        """Return the subject and the image digest. Training and test sets must have neither in common."""
        return self.subject, self.source.compute_digest()


@dataclass(frozen=True)
class ImageCorpus:
    """A corpus of still images."""

    name: str
    stills: Sequence[Still]
    has_depth: bool = False
