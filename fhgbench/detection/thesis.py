"""The thesis's detector (chapter 3): Viola-Jones, a coarse search, a graph, a fine search, and the 17-point mesh."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import cv2
import numpy as np

from fhgbench.data import points as p
from fhgbench.data.still import ImageData, Still
from fhgbench.detection.base import TrainableDetector, get_section, merge_sections, stack_faces
from fhgbench.detection.descriptors import DCT, Descriptor
from fhgbench.detection.graphs import PGM1, PGM2, ShapePrior, align_to_anchors, back_project
from fhgbench.detection.search import COARSE_IOD, COARSE_SIZE, CoarseSearch, FineSearch, coarse_crop, make_fine_crop
from fhgbench.detection.stage import Stage, StageConfig, train_stage
from fhgbench.detection.training_data import collect_examples, fit_with_cache
from fhgbench.detection.viola_jones import GAMMA, convert_depth_to_greyscale, find_faces
from fhgbench.errors import InputError, check_count, check_positive, make_unknown_choice_error
from fhgbench.imaging.crop import to_complex
from fhgbench.runtime.cache import Arrays
from fhgbench.runtime.workspace import Workspace

FIDUCIALS = list(range(p.N_FIDUCIALS))
MAX_FUSION_DISTANCE = 2  # macropixels within which the estimates from intensity and depth are averaged
MAX_ROLL = np.radians(10)  # above this roll relative to the face box, the box is rotated and searched again
PRIOR_SCORE_WEIGHT = 12  # weight of the SVM scores relative to the shape prior's energy
ANCILLARY_PENALTY_FACTOR = 0.4  # scales the distance penalty, because ancillary points have worse initial estimates

_COARSE_DCT, _FINE_DCT = DCT(8, 42), DCT(16, 177)
_PARAMETER_CHOICES: dict[str, Sequence[object]] = {
    "graph": ("none", "pgm1", "pgm2"),
    "n_anchor_points": (3, 4, 5),
    "n_peaks": range(1, 7),
    "coarse_on": ("intensity", "depth", "both"),
    "fine_on": ("intensity", "depth"),
}

ModalityImages = dict[str, np.ndarray]
"""Greyscale images of one scene, by modality: "intensity" and "depth"."""


@dataclass(kw_only=True)
class ThesisDetector(TrainableDetector):
    """The coarse-to-fine SVM detector. conf/detector/dct.yaml describes each parameter."""

    SHIPPED = "dct.npz"

    coarse: Descriptor = _COARSE_DCT
    fine: Descriptor = _FINE_DCT
    fine_iod: int = 48
    normalise: bool = True
    cost: float = 0.03
    max_vectors: int | None = 400
    coarse_on: str = "intensity"
    fine_on: str = "intensity"
    subregions: bool = True
    n_peaks: int = 4
    graph: str = "pgm2"
    n_anchor_points: int = 4
    evidence: float = 12
    mends: int = 8
    refine: bool = True
    window: int = 17
    stride: int = 2
    softness: float = 0.4
    pull: float = 0.4
    box_gamma: float = GAMMA
    correct_roll: bool = True
    refine_ancillary: bool = True

    def __post_init__(self) -> None:
        for name, choices in _PARAMETER_CHOICES.items():
            if getattr(self, name) not in choices:
                raise make_unknown_choice_error(name, getattr(self, name), map(str, choices))
        check_positive("cost", self.cost)
        check_positive("box_gamma", self.box_gamma)
        check_count("fine_iod", self.fine_iod, minimum=COARSE_IOD)
        if self.max_vectors is not None:
            check_count("max_vectors", self.max_vectors)
        check_count("mends", self.mends, minimum=0)
        check_count("stride", self.stride)
        check_count("window", self.window)
        for name in ("evidence", "softness", "pull"):
            if getattr(self, name) != 0:
                check_positive(name, getattr(self, name))
        if self.window % 2 == 0:
            raise InputError(f"window must be odd, so that it has a centre pixel, got {self.window}.")

    @property
    def needs(self) -> tuple[str, ...]:
        """The keyword arguments that `detect` requires."""
        return () if self.coarse_on == self.fine_on == "intensity" else ("depth",)

    def get_training_parameters(self) -> dict[str, Any]:
        """Return the parameters that affect training. The other parameters affect only the search."""
        return {
            **{f"coarse.{key}": value for key, value in self.coarse.get_parameters().items()},
            **{f"fine.{key}": value for key, value in self.fine.get_parameters().items()},
            "fine_iod": int(self.fine_iod),
            "normalise": bool(self.normalise),
            "cost": float(self.cost),
            "max_vectors": None if self.max_vectors is None else int(self.max_vectors),
            "coarse_on": self.coarse_on,
            "fine_on": self.fine_on,
        }

    def detect(self, image: np.ndarray, depth: np.ndarray | None = None) -> np.ndarray:
        """Detect the landmarks of every face.

        Parameters
        ----------
        image : uint8 ndarray of shape (height, width, 3) or (height, width)
            RGB or greyscale image.
        depth : ndarray of shape (height, width), optional
            Depth in millimetres. Required unless `coarse_on` and `fine_on` are both "intensity".

        Returns
        -------
        points : ndarray of shape (n_faces, 17, 2)
            Largest face first. Points that the training set did not annotate are NaN.
        """
        if self.needs and depth is None:
            raise InputError(
                f"A detector with coarse_on={self.coarse_on} and fine_on={self.fine_on} searches range images, "
                "got depth=None. Pass the depth map."
            )
        images = _make_modality_images(image, depth if self.needs else None)
        return stack_faces([self._locate_landmarks(images, *box) for box in _find_face_boxes(images, self.box_gamma)])

    def compute_score_maps(self, image: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return for each face its coarse intensity crop, and the fiducials' score maps (7, side, side)."""
        images, search = _make_modality_images(image, None), self._coarse_searches["intensity"]
        results = []
        for box in _find_face_boxes(images, self.box_gamma):
            face_image = coarse_crop(*box).extract_image(images["intensity"])
            results.append((face_image, search.compute_score_maps(face_image).reshape(-1, search.side, search.side)))
        return results

    def _run_coarse_search(self, images: ModalityImages, centre: complex, side: complex) -> np.ndarray:
        """Return the fiducials (n_modalities, 7, 2) in a face box, averaged where the modalities agree."""
        crop = coarse_crop(centre, side)
        estimates = np.array(
            [
                self._select_fiducials(search, crop.extract_image(images[modality]))
                for modality, search in self._coarse_searches.items()
            ]
        )
        is_consistent = np.linalg.norm(estimates[0] - estimates[-1], axis=1) <= MAX_FUSION_DISTANCE
        estimates[:, is_consistent] = estimates[:, is_consistent].mean(axis=0)
        return crop.to_image(estimates)

    def _locate_landmarks(self, images: ModalityImages, centre: complex, side: complex) -> np.ndarray:
        """Return the points (17, 2) of the face in one box."""
        estimates = self._run_coarse_search(images, centre, side)
        roll = np.angle(to_complex(p.compute_eye_axis(estimates.mean(axis=0))) / side)
        if self.correct_roll and self._graph_model and abs(roll) > MAX_ROLL:
            estimates = self._run_coarse_search(images, centre, side * np.exp(1j * roll))
        if not self.refine:
            return back_project(self.mean_shape, FIDUCIALS, estimates.mean(axis=0))

        if self._graph_model:
            alignment_points = estimates.mean(axis=0)
        else:  # one false peak would rotate and scale the crop for all landmarks
            alignment_points = coarse_crop(centre, side).to_image(self._shape_prior.mean)
        crop = make_fine_crop(alignment_points, self.fine_iod)
        channels = self.fine.compute_channels(crop.extract_image(images[self.fine_on]))
        return crop.to_image(self._run_fine_search(channels, crop.from_image(estimates)))

    def _run_fine_search(self, channels: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        """Return the points (17, 2) in the fine crop, from the fiducials' `estimates` (n_modalities, 7, 2)."""
        penalty = self.pull / (0.1 * self.fine_iod) ** 2
        search = FineSearch(self.fine_stage, self.window, self.stride, self.softness, penalty)
        positions, scores = zip(*(search(channels, FIDUCIALS, estimate) for estimate in estimates), strict=True)
        fiducials = np.array(positions)[np.argmax(scores, axis=0), FIDUCIALS]
        points = back_project(self.mean_shape, FIDUCIALS, fiducials)
        ancillary_indices = [index for index in self.fine_stage.svms if index not in FIDUCIALS]
        if self.refine_ancillary and ancillary_indices:
            ancillary_search = replace(search, distance_penalty=ANCILLARY_PENALTY_FACTOR * penalty)
            points[ancillary_indices], _ = ancillary_search(channels, ancillary_indices, points[ancillary_indices])
        return points

    def _select_fiducials(self, search: CoarseSearch, face_image: np.ndarray) -> np.ndarray:
        score_maps = search.compute_score_maps(face_image)
        candidates, scores = search.find_candidates(score_maps, self.n_peaks)
        if self._graph_model is None:
            return candidates[:, 0]
        shape = self._graph_model.select_candidates(candidates, self.evidence * scores)
        return self._shape_prior.correct_outliers(shape, search.positions, PRIOR_SCORE_WEIGHT * score_maps, self.mends)

    @property
    def _coarse_modalities(self) -> list[str]:
        return ["intensity", "depth"] if self.coarse_on == "both" else [self.coarse_on]

    @cached_property
    def _coarse_searches(self) -> dict[str, CoarseSearch]:
        shapes = self.model["shapes"] if self.subregions else None
        return {
            modality: CoarseSearch(Stage(self.coarse, get_section(self.model, f"coarse_{modality}")), shapes)
            for modality in self._coarse_modalities
        }

    @cached_property
    def mean_shape(self) -> np.ndarray:
        """The mean training shape (17, 2), aligned on the fiducials (section 3.3.2)."""
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # points without any annotation
            return np.nanmean(align_to_anchors(self.model["shapes"], FIDUCIALS), axis=0)

    @cached_property
    def fine_stage(self) -> Stage:
        """The descriptor and the SVMs of the fine search."""
        return Stage(self.fine, get_section(self.model, "fine"))

    @cached_property
    def _shape_prior(self) -> ShapePrior:
        return ShapePrior(self.model["shapes"][:, FIDUCIALS])

    @cached_property
    def _graph_model(self) -> PGM1 | PGM2 | None:
        if self.graph == "none":
            return None
        shapes = self.model["shapes"][:, FIDUCIALS]
        return PGM2(shapes) if self.graph == "pgm2" else PGM1(shapes, self.n_anchor_points)

    def _fit_arrays(self, stills: Sequence[Still], workspace: Workspace) -> Arrays:
        examples = collect_examples(stills, partial(_extract_example, fine_iod=self.fine_iod), self.warps, workspace)
        if "shapes" not in examples:
            raise InputError(
                "Viola-Jones found no labelled face in the training images. Check the origin of their coordinates."
            )
        make_config = partial(
            StageConfig, normalise=self.normalise, cost=self.cost, max_vectors=self.max_vectors, seed=workspace.seed
        )
        coarse_config = make_config(self.coarse, min_distance=2, max_distance=2.5 * COARSE_IOD, n_negatives=160)
        fine_config = make_config(
            self.fine, min_distance=0.07 * self.fine_iod, max_distance=0.3 * self.fine_iod, n_negatives=12
        )
        fit_stage = partial(fit_with_cache, workspace, train_stage)
        stages = {}
        for modality in self._coarse_modalities:
            name = f"coarse_{modality}"
            stages[name] = fit_stage(coarse_config, examples[name], examples["shapes"][:, FIDUCIALS])
        stages["fine"] = fit_stage(fine_config, examples[f"fine_{self.fine_on}"], examples["fine_points"])
        return merge_sections(**stages) | {"shapes": examples["shapes"]}


def _make_modality_images(image: np.ndarray, depth: np.ndarray | None) -> ModalityImages:
    images = {"intensity": cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image}
    if depth is not None:
        images["depth"] = convert_depth_to_greyscale(depth)
    return images


def _find_face_boxes(images: ModalityImages, gamma: float) -> list[tuple[complex, complex]]:
    """Return the face boxes. With depth, return only the box that is nearest to the scanner."""
    boxes = find_faces(images["intensity"], gamma)
    if "depth" not in images:
        return boxes
    return sorted(boxes, key=lambda box: -coarse_crop(*box).extract_image(images["depth"]).mean())[:1]


def _extract_example(image_data: ImageData, points: np.ndarray, rng: np.random.Generator, fine_iod: float) -> Arrays:
    """Return the crops of both searches, and `points` in each. Without a face box, the coarse arrays are omitted."""
    images = _make_modality_images(image_data.image, image_data.depth)
    perturbed_points = points + rng.normal(0, 0.05 * p.compute_iod(points), points.shape)
    crop = make_fine_crop(perturbed_points, fine_iod)
    example = {f"fine_{modality}": crop.extract_image(image) for modality, image in images.items()}
    example["fine_points"] = crop.from_image(points)
    for box in find_faces(images["intensity"]):
        crop = coarse_crop(*box)
        shape = crop.from_image(points).astype(np.float32)
        if _matches_coarse_crop(shape):
            example |= {f"coarse_{modality}": crop.extract_image(image) for modality, image in images.items()}
            example["shapes"] = shape
    return {name: array[None] for name, array in example.items()}


def _matches_coarse_crop(shape: np.ndarray) -> bool:
    """Return whether `shape`, in crop coordinates, has the position and the scale of the cropped face."""
    max_centre_offset = np.abs(shape[FIDUCIALS] - COARSE_SIZE / 2).max()
    return bool(max_centre_offset < 1.4 * COARSE_IOD and p.compute_iod(shape) > 0.6 * COARSE_IOD)
