"""The thesis's tracker (chapter 4): Kalman prediction, templates, shape models, and SVM refinement."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from fhgbench.data import points as p
from fhgbench.data.track import Track
from fhgbench.data.video import Frame
from fhgbench.detection.base import Detector
from fhgbench.detection.search import get_window_offsets, make_fine_crop
from fhgbench.detection.stage import Stage
from fhgbench.detection.thesis import ThesisDetector
from fhgbench.errors import InputError, check_count, check_positive, make_unknown_choice_error
from fhgbench.tracking import shapes
from fhgbench.tracking.face_loop import FaceTracker, track_faces
from fhgbench.tracking.kalman import KalmanFilter
from fhgbench.tracking.templates import TemplateLibrary

STEPS = ("kalman", "templates", "shape", "refinement")
TEMPLATE_SIDE = 0.25  # IOD
MIN_SEARCH_RADIUS, MAX_SEARCH_RADIUS = 0.12, 0.3  # of template matching, in IOD
MIN_CORRELATION = 0.5  # a face whose median template correlation is lower is lost
MIN_SCORE = -0.7  # a face whose mean SVM score is lower is lost; the margin on the background's side is at -1


@dataclass(frozen=True, kw_only=True)
class ThesisTracker:
    """The four-step tracker. The array "template" of its tracks contains each landmark's template index.

    conf/tracker/thesis.yaml describes the parameters that are not listed here.

    Parameters
    ----------
    detector : Detector
        Initialises each face.
    svm_detector : ThesisDetector, default=ThesisDetector()
        Provides the fine SVMs, and the training shapes of the shape models.
    record_steps : bool, default=False
        Whether tracks have an array for each of `STEPS`, with the points after that step.
    """

    detector: Detector = field(default_factory=ThesisDetector)
    svm_detector: ThesisDetector = field(default_factory=ThesisDetector)
    without: str | None = None
    n_poses: int = 3
    limits: str = "thesis"
    stretch: float = 0.15
    window: int = 5
    spacing: int = 2
    chequered: bool = True
    softness: float = 0.55
    n_components: int | None = 48
    detect_loss: bool = True
    max_faces: int = 1
    search_seconds: float = 2.0
    record_steps: bool = False

    def __post_init__(self) -> None:
        for name, choices in (("without", (None, *STEPS)), ("n_poses", (1, 3)), ("limits", (*shapes.LIMITS,))):
            if getattr(self, name) not in choices:
                raise make_unknown_choice_error(name, getattr(self, name), map(str, choices))
        for name in ("window", "spacing", "max_faces"):
            check_count(name, getattr(self, name))
        if self.softness != 0:
            check_positive("softness", self.softness)
        if self.n_components is not None:
            check_count("n_components", self.n_components)
        if required_inputs := getattr(self.detector, "needs", ()):
            raise InputError(
                f"This detector needs the {required_inputs[0]}, which a video does not provide. Use detector=dct."
            )

    @cached_property
    def shape_models(self) -> list[shapes.ShapeModel]:
        """One shape model per pose."""
        return shapes.fit_pose_models(self.svm_detector.model["shapes"], self.n_poses, self.stretch)

    @cached_property
    def refinement_stage(self) -> Stage:
        """The descriptor and the SVMs of the refinement."""
        stage = self.svm_detector.fine_stage
        return stage if self.n_components is None else stage.reduce_features(self.n_components)

    @cached_property
    def refinement_offsets(self) -> np.ndarray:
        """The offsets (n, 2) from a point at which its SVM is evaluated."""
        offsets = get_window_offsets(self.window)
        if self.chequered:
            offsets = offsets[offsets.sum(axis=1) % 2 == 0]
        return self.spacing * offsets

    def track(self, frames: Iterable[Frame]) -> list[Track]:
        """Return one track per person, in order of first appearance."""
        return track_faces(frames, self._find_faces, self.max_faces, self.search_seconds)

    def _find_faces(self, frame: Frame, tracked_faces: Sequence[np.ndarray], is_exhaustive: bool) -> list[FaceTracker]:
        faces = self.detector.detect(frame.image)
        face_trackers = [_TemplateFaceTracker(self, frame, points) for points in faces if np.isfinite(points).all()]
        return [
            face_tracker for face_tracker in face_trackers if not self.detect_loss or face_tracker.score > MIN_SCORE
        ]


class _TemplateFaceTracker:
    """The state of one face. It works in an upright crop at the SVMs' scale, for invariance to size and roll."""

    def __init__(self, config: ThesisTracker, frame: Frame, points: np.ndarray) -> None:
        self.config, self.time, self.iod = config, frame.time, config.svm_detector.fine_iod
        self.kalman_filter = KalmanFilter(points, float(p.compute_iod(points)))
        crop = make_fine_crop(points, self.iod)
        face_image, crop_points = _convert_to_greyscale(crop.extract_image(frame.image)), crop.from_image(points)
        odd_template_side = round(TEMPLATE_SIDE * self.iod) | 1
        self.library = TemplateLibrary(face_image, crop_points, odd_template_side)
        _, self.score = self._refine_points(face_image, crop_points)
        self.rows: list[dict[str, np.ndarray]] = []
        self._add_row(points, dict.fromkeys(STEPS, points) if config.record_steps else {})

    @property
    def latest_points(self) -> np.ndarray:
        return self.rows[-1]["points"]

    def collect_arrays(self) -> dict[str, np.ndarray]:
        return {name: np.array([row[name] for row in self.rows], float) for name in self.rows[0]}

    def process_frame(self, frame: Frame) -> bool:
        config, skipped_step = self.config, self.config.without
        elapsed_seconds, self.time = frame.time - self.time, frame.time
        points = self.rows[-1]["points"] if skipped_step == "kalman" else self.kalman_filter.predict(elapsed_seconds)
        crop = make_fine_crop(points, self.iod)
        face_image = _convert_to_greyscale(crop.extract_image(frame.lazy_image, max_samples=3))
        crop_points = crop.from_image(points)
        step_points = {"kalman": crop_points}

        if skipped_step != "templates":
            radius = self._compute_search_radius(abs(crop.step))
            crop_points, correlations = self.library.match_templates(face_image, crop_points, radius)
            if config.detect_loss and np.sort(correlations)[p.N_POINTS // 2] < MIN_CORRELATION:
                return False
        step_points["templates"] = crop_points
        if skipped_step != "shape":
            crop_points = shapes.regularise_shape(crop_points, config.shape_models, shapes.LIMITS[config.limits])
        step_points["shape"] = crop_points
        if skipped_step != "refinement":
            crop_points, self.score = self._refine_points(face_image, crop_points)
            if config.detect_loss and self.score < MIN_SCORE:
                return False
        step_points["refinement"] = crop_points

        points = crop.to_image(crop_points)
        if skipped_step != "templates":
            self.library.update_templates(face_image, crop_points)
        if skipped_step != "kalman":
            self.kalman_filter.update_state(points)
        self._add_row(points, {step: crop.to_image(step_points[step]) for step in STEPS} if config.record_steps else {})
        return True

    def _compute_search_radius(self, crop_scale: float) -> int:
        """Return a radius in crop pixels that increases with the displacement between the last two frames."""
        latest_points, previous_points = self.rows[-1]["points"], self.rows[max(len(self.rows) - 2, 0)]["points"]
        displacement = np.abs(latest_points - previous_points).mean(axis=0).max() / crop_scale
        return round(min(displacement + MIN_SEARCH_RADIUS * self.iod, MAX_SEARCH_RADIUS * self.iod))

    def _refine_points(self, face_image: np.ndarray, crop_points: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the (soft) argmax of each landmark's SVM scores, and the mean of their maxima."""
        stage = self.config.refinement_stage
        positions = stage.snap_to_grid(crop_points)[:, None] + self.config.refinement_offsets
        scores = stage.compute_scores(stage.descriptor.compute_channels(face_image), range(p.N_POINTS), positions)
        max_scores = scores.max(axis=1, keepdims=True)
        if self.config.softness:
            weights = np.exp(scores / self.config.softness - max_scores / self.config.softness)
            refined_points = np.einsum("pw,pwc->pc", weights / weights.sum(axis=1, keepdims=True), positions)
        else:
            refined_points = positions[np.arange(p.N_POINTS), scores.argmax(axis=1)].astype(float)
        return refined_points, float(max_scores.sum()) / p.N_POINTS

    def _add_row(self, points: np.ndarray, step_points: dict[str, np.ndarray]) -> None:
        self.rows.append({"points": points, "template": self.library.selected_indices} | step_points)


def _convert_to_greyscale(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
