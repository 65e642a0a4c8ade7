"""DCT coefficients of patches of the face (section 5.2.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fhgbench.data import points as p
from fhgbench.data.faces import IOD, Faces
from fhgbench.errors import InputError, check_count, make_unknown_choice_error
from fhgbench.features.base import PixelFeatures
from fhgbench.features.regions import BLOCK_SIZE, compute_eye_mouth_distance, compute_mean_intensity
from fhgbench.imaging.dct import compute_low_frequencies


@dataclass(frozen=True)
class Patch:
    """A facial patch that moves with the mean of its anchor points (Table 5.3).

    Parameters
    ----------
    anchors : sequence of int
        Indices of the anchor points.
    width : float
        Width, in IOD.
    top, bottom : float
        Vertical offsets from the anchors, in eye-to-mouth distances.
    block_offsets : sequence of int
        First pixel column of each block.
    """

    anchors: Sequence[int]
    width: float
    top: float
    bottom: float
    block_offsets: Sequence[int]

    def extract_blocks(self, faces: Faces) -> np.ndarray:
        """Return the patch's blocks, with shape (n_frames, n_blocks, 16, 16)."""
        half_width = self.width * IOD / 2
        height = compute_eye_mouth_distance(faces)
        centres = np.tile(faces.points[:, self.anchors].mean(axis=1), 2)
        boxes = centres + (-half_width, self.top * height, half_width, self.bottom * height)
        pixels = faces.crop_boxes(boxes, (max(self.block_offsets) + BLOCK_SIZE, BLOCK_SIZE))
        return np.stack([pixels[..., offset : offset + BLOCK_SIZE] for offset in self.block_offsets], axis=1)


_EYE_CORNERS = [p.LEFT_EYE_OUTER, p.LEFT_EYE_INNER, p.RIGHT_EYE_INNER, p.RIGHT_EYE_OUTER]
PATCHES = {
    "eyes": Patch(_EYE_CORNERS, 1.9, -0.5, 0.2, (0, 16, 32, 48, 24)),  # the fifth block lies between the brows
    "nose": Patch([p.NOSE_TIP, p.NOSE_LEFT, p.NOSE_RIGHT], 1.0, -0.35, 0.15, (0, 16)),
    "mouth": Patch([p.MOUTH_LEFT, p.MOUTH_RIGHT, p.UPPER_LIP, p.LOWER_LIP], 1.4, -0.3, 0.35, (0, 16, 32, 48)),
    "forehead": Patch(_EYE_CORNERS, 1.5, -0.85, -0.45, (0, 16, 32, 48)),
}


@dataclass(frozen=True, kw_only=True)
class Appearance(PixelFeatures):
    """The matrix A: the lowest DCT coefficients of each of 15 blocks, 75 channels by default.

    Parameters
    ----------
    rate : float, default=30
        Approximate sampling rate, in frames per second.
    patches : sequence of str, default=("eyes", "nose", "mouth", "forehead")
        Names of the patches to use.
    per_block : int, default=5
        Number of coefficients per block, after the DC term.
    even_light : bool, default=True
        Whether to divide the pixels by the face's mean intensity; the thesis does not.
    relative : bool, default=True
        Whether to subtract the first frame; the thesis does not.
    """

    patches: Sequence[str] = tuple(PATCHES)
    per_block: int = 5
    even_light: bool = True
    relative: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("per_block", self.per_block)
        if self.per_block >= BLOCK_SIZE**2:
            raise InputError(f"per_block can be up to {BLOCK_SIZE**2 - 1}, got {self.per_block}. Decrease per_block.")
        if isinstance(self.patches, str) or not self.patches:
            raise InputError(
                f"patches must be a non-empty list, got {self.patches!r}. "
                "Give the patches as a list, such as features.patches='[nose,mouth]'."
            )
        for name in self.patches:
            if name not in PATCHES:
                raise make_unknown_choice_error("patch", name, PATCHES)

    def compute(self, faces: Faces) -> np.ndarray:
        """Return the coefficients, with shape (n_frames, n_blocks * per_block)."""
        blocks = np.hstack([PATCHES[name].extract_blocks(faces) for name in self.patches])
        coefficients = compute_low_frequencies(blocks, 2, self.per_block)
        if self.even_light:
            coefficients = coefficients / compute_mean_intensity(faces)
        coefficients = coefficients.reshape(len(faces), -1)
        return coefficients - coefficients[0] if self.relative else coefficients
