"""Rotated and scaled image crops, and the transforms between crop and image coordinates."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np


class SliceableImage(Protocol):
    """An array, or an object that computes only the requested pixels of one."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The height and the width, and for a colour image the number of channels."""

    def __getitem__(self, region: tuple[slice, slice], /) -> np.ndarray:
        """Return the pixels in the rows and columns of `region`, whose bounds are inside the image."""


def to_complex(points: np.ndarray) -> np.ndarray:
    """Convert points (..., 2) to x + iy, for which rotation and scaling are one multiplication."""
    return points[..., 0] + 1j * points[..., 1]


def to_points(numbers: np.ndarray) -> np.ndarray:
    """Convert complex numbers x + iy to points (..., 2)."""
    return np.array(numbers, order="C")[..., None].view(numbers.real.dtype)


def fit_similarity(source: np.ndarray, target: np.ndarray) -> tuple[complex, complex]:
    """Return the least-squares (factor, shift) of target ≈ factor × source + shift, for points (n_points, 2)."""
    complex_source, complex_target = to_complex(source), to_complex(target)
    source_centre, target_centre = complex_source.sum() / len(source), complex_target.sum() / len(target)
    centred_source = complex_source - source_centre
    factor = np.vdot(centred_source, complex_target) / np.vdot(centred_source, centred_source)
    return factor, target_centre - factor * source_centre


@dataclass(frozen=True)
class Crop:
    """A crop of `size` (width, height), whose pixel z = x + iy is at `step` × z + `origin` in the image."""

    step: complex
    origin: complex
    size: tuple[int, int]

    @classmethod
    def from_centre(cls, centre: complex, side: complex, pixels: int) -> "Crop":
        """Create a square crop of `pixels` × `pixels` whose top edge is the image vector `side`."""
        step = side / pixels
        return cls(step, centre - step * (1 + 1j) * (pixels - 1) / 2, (pixels, pixels))

    def to_image(self, points: np.ndarray) -> np.ndarray:
        """Transform points (..., 2) from crop to image coordinates."""
        return to_points(self.step * to_complex(points) + self.origin)

    def from_image(self, points: np.ndarray) -> np.ndarray:
        """Transform points (..., 2) from image to crop coordinates."""
        return to_points((to_complex(points) - self.origin) / self.step)

    def extract_image(self, image: SliceableImage, max_samples: int = 8, replicate_border: bool = True) -> np.ndarray:
        """Resample the crop from `image`. When downscaling, each pixel averages up to `max_samples`² samples."""
        import cv2  # Signals from tables use this module without images.

        samples_per_axis = min(max(round(abs(self.step)), 1), max_samples)
        step = self.step / samples_per_axis
        origin = self.origin - step * (1 + 1j) * (samples_per_axis - 1) / 2
        if not isinstance(image, np.ndarray):
            rows, columns = self._compute_bounds(*image.shape[:2])
            image, origin = image[rows, columns], origin - complex(columns.start, rows.start)
        matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
        size = self.size[0] * samples_per_axis, self.size[1] * samples_per_axis
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        border = cv2.BORDER_REPLICATE if replicate_border else cv2.BORDER_CONSTANT
        samples = cv2.warpAffine(image, matrix, size, flags=flags, borderMode=border)
        return samples if samples_per_axis == 1 else cv2.resize(samples, self.size, interpolation=cv2.INTER_AREA)

    def _compute_bounds(self, height: int, width: int) -> tuple[slice, slice]:
        """Return the non-empty rows and columns of an image that contain every pixel that the crop reads."""
        corners = [self.origin + self.step * complex(x, y) for x in (-1, self.size[0]) for y in (-1, self.size[1])]

        def compute_span(coordinates: list[float], length: int) -> slice:
            start = min(max(math.floor(min(coordinates)), 0), length - 1)
            return slice(start, min(max(math.ceil(max(coordinates)), start) + 1, length))

        return compute_span([z.imag for z in corners], height), compute_span([z.real for z in corners], width)
