"""Measurement of one eye in every frame, with the eye network on the frames in which its appearance is new.

The mesh network barely closes the eyelids, and a blink can fall between its key frames.
"""

from collections import deque

import cv2
import numpy as np

from fhgbench.data.video import Frame
from fhgbench.detection.mesh import EYE_CORNERS, locate_eye
from fhgbench.imaging.crop import Crop

PATCH_SIZE = (12, 10)  # pixels, for an IOD of 32
PATCH_SMOOTHING = 0.8  # pixels
MAX_SAMPLES = 24
MAX_SAMPLE_INTERVAL = 2.0  # seconds
NOISE_VARIANCE = 0.01  # of a sample, relative to the kernel's variance
MIN_WIDTH_RATIO = 0.75  # The other eye is selected if the current one is narrower than this fraction of it.
_LOWER_LID, _UPPER_LID = 4, 12
_OUTER_WEIGHT = 0.545  # position of the iris between the corners, in the London photographs


class EyeSampler:
    """Gaussian process regression from one eye's image to the eye network's result, fitted to its recent runs.

    The network runs when the predictive variance exceeds `max_variance`. After a single run, that variance is about
    1 minus the correlation with that run's image.
    """

    def __init__(self, max_variance: float) -> None:
        self.max_variance = max_variance
        self._side = 0
        self._sample_time = -np.inf
        self._samples: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=MAX_SAMPLES)  # patch, row in crop pixels

    def sample_eye(self, frame: Frame, face_image: np.ndarray, crop: Crop, points: np.ndarray) -> np.ndarray:
        """Return the row of `signals.mesh_arrays.EYE_ARRAY` for the next frame.

        `face_image` is the upright greyscale `crop` of the frame, and `points` are its 17 points as x + iy.
        """
        corner_list = points[:4].tolist()
        eyes = [(corner_list[outer], corner_list[inner]) for outer, inner in EYE_CORNERS]
        widths = [abs(outer - inner) for outer, inner in eyes]
        if widths[self._side] < MIN_WIDTH_RATIO * widths[1 - self._side]:
            self._side, self._sample_time = 1 - self._side, -np.inf
            self._samples.clear()
        outer, inner = eyes[self._side]
        patch = _extract_patch(face_image, ((outer + inner) / 2 - crop.origin) / crop.step)
        if frame.time - self._sample_time < MAX_SAMPLE_INTERVAL:
            covariances = _compute_kernel(self._patches @ patch)
            weights = self._precision @ covariances
            if 1 - weights @ covariances < self.max_variance:
                return crop.step.real * (self._mean_row + weights @ self._centred_rows)
        contour, iris = locate_eye(frame.lazy_image, outer, inner, bool(self._side), max_samples=2)
        iris_offset = iris - (_OUTER_WEIGHT * contour[0] + (1 - _OUTER_WEIGHT) * contour[8])
        row = np.array([np.hypot(*(contour[_UPPER_LID] - contour[_LOWER_LID])), *iris_offset])
        self._sample_time = frame.time
        self._add_sample(patch, row / crop.step.real)
        return row

    def _add_sample(self, patch: np.ndarray, row: np.ndarray) -> None:
        self._samples.append((patch, row))
        self._patches, rows = map(np.array, zip(*self._samples, strict=True))
        self._mean_row = rows.mean(axis=0)
        self._centred_rows = rows - self._mean_row
        covariance = _compute_kernel(self._patches @ self._patches.T)
        self._precision = np.linalg.inv(covariance + NOISE_VARIANCE * np.eye(len(rows)))


def _extract_patch(image: np.ndarray, centre: complex) -> np.ndarray:
    """Return the smoothed pixels around `centre` as a vector with zero mean and unit norm."""
    patch = cv2.getRectSubPix(image, PATCH_SIZE, (centre.real, centre.imag), patchType=cv2.CV_32F)
    patch = cv2.GaussianBlur(patch, (5, 5), PATCH_SMOOTHING)
    return cv2.normalize(patch - cv2.mean(patch)[0], patch).ravel()


def _compute_kernel(correlations: np.ndarray) -> np.ndarray:
    return np.exp(0.5 * correlations - 0.5)
