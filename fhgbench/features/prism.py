"""The spatiotemporal face prism and its 3D DCT (section 5.3)."""

from dataclasses import dataclass

import numpy as np

from fhgbench.data.faces import Faces
from fhgbench.errors import InputError, check_count
from fhgbench.features.base import PixelFeatures
from fhgbench.features.regions import BLOCK_SIZE, crop_face_region, extract_blocks
from fhgbench.features.timing import normalise_time
from fhgbench.imaging.dct import compute_low_frequencies

HEIGHT, DEPTH = 64, 16  # pixels, frames
MAX_WIDTH = 128


@dataclass(frozen=True, kw_only=True)
class Prism(PixelFeatures):
    """The lowest 3D DCT coefficients of the face as a volume of 64 × `width` pixels × 16 frames.

    Parameters
    ----------
    rate : float, default=30
        Approximate sampling rate, in frames per second.
    width : int, default=48
        Width of the volume in pixels, from 16 to 128.
    in_blocks : bool, default=False
        Whether to transform each overlapping 16 × 16 × 16 cube instead of the whole volume.
    n_coefficients : int, default=280
        Number of coefficients per transform, after the DC term.
    even_light : bool, default=True
        Whether to divide the pixels by the face's mean intensity; the thesis does not.
    relative : bool, default=True
        Whether to subtract the first frame; the thesis does not.
    max_frames : int or None, default=128
        A longer clip is subsampled to this length before it is resampled, which bounds the memory. None, as in the
        thesis, uses every frame.
    """

    width: int = 48
    in_blocks: bool = False
    n_coefficients: int = 280
    even_light: bool = True
    relative: bool = True
    max_frames: int | None = 8 * DEPTH

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("width", self.width, minimum=BLOCK_SIZE)
        check_count("n_coefficients", self.n_coefficients)
        if self.max_frames is not None:
            check_count("max_frames", self.max_frames)
        if self.width > MAX_WIDTH or self.n_coefficients >= BLOCK_SIZE**3:
            raise InputError(
                f"width can be up to {MAX_WIDTH}, and n_coefficients up to {BLOCK_SIZE**3 - 1}, "
                f"got width={self.width} and n_coefficients={self.n_coefficients}. Decrease the value over its limit."
            )

    def compute_volume(self, faces: Faces) -> np.ndarray:
        """Return the time-normalised face region, with shape (16, 64, width)."""
        faces = faces.sample_frames(self.rate, max_count=self.max_frames)
        region = crop_face_region(faces, (self.width, HEIGHT), self.even_light)
        if self.relative:
            region = region - region[0]
        # Resampling is linear, so one weight matrix serves all pixels.
        (weights,) = normalise_time([np.eye(len(faces))], DEPTH)
        return np.tensordot(weights.astype("f4"), region, axes=1)

    def compute(self, faces: Faces) -> np.ndarray:
        """Return the coefficients, with shape (1, n_transforms * n_coefficients)."""
        volume = self.compute_volume(faces)
        cubes = np.moveaxis(extract_blocks(volume), 0, 2) if self.in_blocks else volume
        return compute_low_frequencies(cubes, 3, self.n_coefficients).reshape(1, -1)
