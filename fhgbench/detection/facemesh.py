"""The default detector: Face Mesh, corrected towards the annotation convention of the training set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from fhgbench.data import points as p
from fhgbench.data.still import ImageData, Still
from fhgbench.detection import refinement
from fhgbench.detection.base import TrainableDetector, stack_faces
from fhgbench.detection.mesh import Mesh, find_meshes, find_near_meshes, refine_eye_corners
from fhgbench.detection.networks import fetch_networks
from fhgbench.detection.search import make_fine_crop
from fhgbench.detection.training_data import collect_examples, fit_with_cache
from fhgbench.errors import check_count, make_unknown_choice_error
from fhgbench.imaging.crop import Crop
from fhgbench.runtime.cache import Arrays
from fhgbench.runtime.fingerprint import make_rng
from fhgbench.runtime.workspace import Workspace

CORRECTIONS = ("none", "offsets", "polish")
REFINEMENT_WEIGHT = 0.75  # below 1, because the mesh was trained on far more varied faces than the regressors
MAX_TRAINING_IMAGES = 4000
MAX_MATCH_ERROR = 0.25  # mean fiducial error in IOD, below which a mesh belongs to the annotated face
_ANCHOR_OFFSETS = "anchor_offsets"  # the model's offsets without the eye network


@dataclass(kw_only=True)
class FaceMeshDetector(TrainableDetector):
    """MediaPipe's Face Mesh with a trained correction.

    Parameters
    ----------
    correction : {"none", "offsets", "polish"}, default="polish"
        "none" returns `MESH_ANCHORS`. "offsets" adds a trained offset to each point. "polish" also applies
        cascaded regression.
    thorough : bool, default=True
        Whether to search for small faces beside a large one, run the mesh network twice and the eye network, and
        correct all 17 points instead of the six corners. A model from version 0.1 is always used in this way.
    zoom : int, default=1
        Factor by which the minimum face size decreases. The cost is quadratic in it.
    path, warps
        See `TrainableDetector`.
    """

    SHIPPED = "facemesh.npz"

    correction: str = "polish"
    thorough: bool = True
    zoom: int = 1

    def __post_init__(self) -> None:
        check_count("zoom", self.zoom)
        if self.correction not in CORRECTIONS:
            raise make_unknown_choice_error("correction", self.correction, CORRECTIONS)

    def get_training_parameters(self) -> dict[str, Any]:
        """Return the crop scale and the patch sizes of the regressors."""
        return {"refinement_iod": refinement.IOD, "refinement_patch_sides": list(refinement.PATCH_SIDES)}

    def detect(self, image: np.ndarray) -> np.ndarray:
        """Return the points (n_faces, 17, 2) in a uint8 RGB image, largest face first."""
        meshes = [] if self._is_thorough or self.zoom > 1 else find_near_meshes(image)
        return stack_faces([self.correct_mesh(image, mesh) for mesh in meshes or find_meshes(image, self.zoom)])

    def correct_mesh(self, image: np.ndarray, mesh: Mesh) -> np.ndarray:
        """Return the corrected points (17, 2) of a `mesh` that was detected in `image`."""
        if self.correction == "none":
            return mesh.anchors
        if self._is_thorough:
            crop, points = _initialise_points(image, mesh)
            return self._polish_points(image, crop, points + self.model["offsets"], p.N_POINTS)
        crop = make_fine_crop(mesh.anchors, refinement.IOD)
        points = crop.from_image(mesh.anchors) + self.model[_ANCHOR_OFFSETS]
        return np.vstack([self._polish_points(image, crop, points, p.N_CORNERS), mesh.points[p.N_CORNERS :]])

    @property
    def _is_thorough(self) -> bool:
        return self.thorough or (self.correction != "none" and _ANCHOR_OFFSETS not in self.model)

    def _polish_points(self, image: np.ndarray, crop: Crop, points: np.ndarray, point_count: int) -> np.ndarray:
        """Return the first `point_count` points in image coordinates, given all of them in those of `crop`."""
        if self.correction == "polish":
            weights = self.model["steps"][:, :point_count]
            refined_points = refinement.refine_points(_extract_greyscale(image, crop), points, weights)
            points = points + REFINEMENT_WEIGHT * (refined_points - points)
        return crop.to_image(points[:point_count])

    def _fit_arrays(self, stills: Sequence[Still], workspace: Workspace) -> Arrays:
        fetch_networks()  # first, so that a missing network is not reported as an error of each image
        examples = collect_examples(stills, _extract_example, self.warps, workspace)
        arrays = examples["images"], examples["initial_points"], examples["reference_points"]
        anchor_offsets = _compute_median_offsets(examples["anchors"], examples["reference_points"])
        return fit_with_cache(workspace, _fit_correction, *arrays, workspace.seed) | {_ANCHOR_OFFSETS: anchor_offsets}


def _initialise_points(image: np.ndarray, mesh: Mesh) -> tuple[Crop, np.ndarray]:
    """Return the crop in which a face is corrected, and the networks' points in its coordinates."""
    crop = make_fine_crop(mesh.anchors, refinement.IOD)
    return crop, crop.from_image(refine_eye_corners(image, mesh.anchors))


def _extract_greyscale(image: np.ndarray, crop: Crop) -> np.ndarray:
    return cv2.cvtColor(crop.extract_image(image), cv2.COLOR_RGB2GRAY)


def _extract_example(image_data: ImageData, points: np.ndarray, rng: np.random.Generator) -> Arrays:
    """Return one training example for the first mesh that matches `points`, or no arrays if none does."""
    for mesh in find_meshes(image_data.image):
        fiducial_errors = np.linalg.norm(mesh.anchors - points, axis=1)[: p.N_FIDUCIALS]
        if fiducial_errors.mean() < MAX_MATCH_ERROR * p.compute_iod(points):
            crop, initial_points = _initialise_points(image_data.image, mesh)
            return {
                "images": _extract_greyscale(image_data.image, crop)[None],
                "initial_points": initial_points[None],
                "anchors": crop.from_image(mesh.anchors)[None],
                "reference_points": crop.from_image(points)[None],
            }
    return {}


def _compute_median_offsets(points: np.ndarray, reference_points: np.ndarray) -> np.ndarray:
    return np.asarray(np.ma.median(np.ma.masked_invalid(reference_points - points), axis=0).filled(0))


def _fit_correction(images: np.ndarray, initial_points: np.ndarray, reference_points: np.ndarray, seed: int) -> Arrays:
    rng = make_rng(seed, "polish")
    offsets = _compute_median_offsets(initial_points, reference_points)
    indices = rng.permutation(len(images))[:MAX_TRAINING_IMAGES]
    weights = refinement.fit_cascade(images[indices], initial_points[indices] + offsets, reference_points[indices], rng)
    return {"offsets": offsets, "steps": weights}
