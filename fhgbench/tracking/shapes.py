"""Point distribution models, which regularise a tracked shape (section 4.3)."""

from dataclasses import dataclass

import numpy as np

from fhgbench.data import points as p
from fhgbench.errors import InputError
from fhgbench.imaging.crop import to_complex, to_points
from fhgbench.rendering.face import MEAN_FACE

N_MODES = 20
YAW_BOUNDARY = 20  # degrees; the frontal model covers the yaws between minus and plus this
LIMITS = {"thesis": 2 / (1 + 0.2 * np.arange(1, N_MODES + 1)), "3sigma": np.full(N_MODES, 3.0)}
"""The maximum magnitude of each mode's coefficient, in standard deviations."""

_N_PROCRUSTES_ITERATIONS = 4
_MEAN_FACE_PSEUDOINVERSE = np.linalg.pinv(MEAN_FACE - MEAN_FACE.mean(axis=0))


def estimate_yaw_degrees(shapes: np.ndarray) -> np.ndarray:
    """Estimate the yaw (...) of `shapes` (..., 17, 2), from the least-squares affine camera for the mean face."""
    x_axis, _, z_axis = np.moveaxis(to_complex(_MEAN_FACE_PSEUDOINVERSE @ shapes), -1, 0)
    return np.degrees(np.arctan((z_axis / x_axis).real))


def _align_shapes(shapes: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Align complex `shapes` (..., 17) to a unit-norm `mean`. Also return the factors and centres of the inverse."""
    centres = shapes.sum(axis=-1, keepdims=True) / p.N_POINTS
    factors = (shapes @ mean.conj())[..., None]
    return (shapes - centres) / factors, factors, centres


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """A linear model of aligned shapes.

    Attributes
    ----------
    mean : complex ndarray of shape (17,)
        Mean shape, with unit norm.
    modes : ndarray of shape (20, 34)
        Principal components, whose columns are x_0, y_0, x_1, and so on.
    deviations : ndarray of shape (20,)
        Standard deviation along each mode.
    """

    mean: np.ndarray
    modes: np.ndarray
    deviations: np.ndarray

    @classmethod
    def fit(cls, shapes: np.ndarray) -> "ShapeModel":
        """Fit a model to `shapes` (n, 17, 2) by generalised Procrustes alignment and PCA."""
        if len(shapes) <= N_MODES:
            raise InputError(
                f"A shape model requires more than {N_MODES} faces with all 17 points in its range of yaw, "
                f"got {len(shapes)}. Train the detector on more faces, or use tracker.n_poses=1."
            )
        complex_shapes, mean = to_complex(shapes.astype(float)), to_complex(MEAN_FACE[:, :2])
        for _ in range(_N_PROCRUSTES_ITERATIONS):
            reference_shape = (mean - mean.mean()) / np.linalg.norm(mean - mean.mean())
            aligned_shapes, _, _ = _align_shapes(complex_shapes, reference_shape)
            mean = aligned_shapes.mean(axis=0)
        _, singular_values, modes = np.linalg.svd((aligned_shapes - reference_shape).view(float), full_matrices=False)
        return cls(reference_shape, modes[:N_MODES], singular_values[:N_MODES] / np.sqrt(len(shapes)))

    def generate_shape(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the shape (17, 2) for mode `coefficients` (20,), in standard deviations."""
        return to_points(self.mean) + ((coefficients * self.deviations) @ self.modes).reshape(-1, 2)

    def regularise_shape(self, points: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """Return the nearest shape within `limits`, with the position, scale and roll of `points` (17, 2)."""
        return to_points(self.regularise_complex_shape(to_complex(points), limits))

    def regularise_complex_shape(self, shape: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """Do the same for a `shape` (17,) of x + iy."""
        aligned_shape, factor, centre = _align_shapes(shape, self.mean)
        bounds = limits * self.deviations
        coefficients = np.maximum(np.minimum(self.modes @ (aligned_shape - self.mean).view(float), bounds), -bounds)
        return factor * (self.mean + (coefficients @ self.modes).view(complex)) + centre


def fit_pose_models(shapes: np.ndarray, n_poses: int, log_width_std: float = 0) -> list[ShapeModel]:
    """Fit a shape model for each range of yaw.

    Parameters
    ----------
    shapes : ndarray of shape (n_shapes, 17, 2)
        Training shapes. Incomplete ones are ignored, and mirror images are added.
    n_poses : {1, 3}
        One model for all yaws, or three for negative, frontal and positive yaw.
    log_width_std : float, default=0
        Standard deviation of the logarithm of a random horizontal scale factor for each shape. It generalises
        the models to faces and videos with other aspect ratios than the training set's.

    Returns
    -------
    models : list of ShapeModel
        In ascending order of yaw.
    """
    complete_shapes = shapes[np.isfinite(shapes).all(axis=(1, 2))]
    shapes = np.concatenate([complete_shapes, p.mirror_points(complete_shapes)])
    if n_poses == 3:
        pose_indices = np.digitize(estimate_yaw_degrees(shapes), [-YAW_BOUNDARY, YAW_BOUNDARY])
    else:
        pose_indices = np.zeros(len(shapes), int)
    log_widths = np.random.default_rng(0).normal(0, log_width_std, (len(shapes), 1, 1))
    shapes = shapes * np.exp(log_widths * (1, 0))
    return [ShapeModel.fit(shapes[pose_indices == pose_index]) for pose_index in range(n_poses)]


def regularise_shape(points: np.ndarray, models: list[ShapeModel], limits: np.ndarray) -> np.ndarray:
    """Regularise `points` (17, 2) with each model, and return the result with the lowest squared error."""
    shape = to_complex(points)
    candidates = [model.regularise_complex_shape(shape, limits) for model in models]
    return to_points(min(candidates, key=lambda candidate: np.vdot(candidate - shape, candidate - shape).real))
