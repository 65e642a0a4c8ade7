"""The Face Mesh tracker's work on each frame: optical flow, and the mesh network when the flow may have drifted."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from fhgbench.data.points import LEFT_EYE_OUTER, MESH_ANCHORS, N_POINTS, RIGHT_EYE_OUTER, compute_iod
from fhgbench.data.video import Frame
from fhgbench.detection.blazeface import Box, find_faces
from fhgbench.detection.mesh import FALLBACK_ZOOM, Mesh, mesh_in, verify_boxes
from fhgbench.imaging.crop import Crop, fit_similarity, to_complex
from fhgbench.signals.mesh_arrays import EYE_ARRAY, FLOW_ARRAY, FLOW_VERTICES, OFFSETS_ARRAY
from fhgbench.signals.templates import MESH_TEMPLATE
from fhgbench.tracking.eyes import EyeSampler
from fhgbench.tracking.face_loop import FaceTracker
from fhgbench.tracking.facemesh import FaceMeshTracker

BOX_SIDE_IODS = 2.4  # side of a frontal face's box
FLOW_IOD = 32  # pixels, in the crop on which optical flow is computed
FLOW_CROP_SIDE = 76
FLOW_WINDOW = (9, 9)
FLOW_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)
MIN_STEP_LENGTH = 0.02  # crop pixels; the flow's drift per frame at a point that does not move
LOCAL_MOTION_RADIUS = 12.0  # millimetres over which an expression moves the vertices together
FLOW_NOISE_VARIANCE = 0.5  # relative to the variance of that local motion
MAX_MESH_ITERATIONS = 2  # if the box has not converged by then, the face is lost
BOX_TOLERANCE = 0.12  # change of the box, relative to its side, below which it has converged

_POINT_ROWS = np.array([FLOW_VERTICES.index(vertex) for vertex in MESH_ANCHORS])
_DTYPES = {"points": np.float64, OFFSETS_ARRAY: np.float16, FLOW_ARRAY: np.float16, EYE_ARRAY: np.float32}
_MISSING = complex(np.nan, np.nan)


def _compute_smoothing_matrix() -> np.ndarray:
    """Return the Gaussian process regression from the vertices' flow to the motion of the 17 points.

    The motion is the sum of an affine function of the 3D shape, which any head movement is, and a local term.
    """
    shape = MESH_TEMPLATE.shape[MESH_TEMPLATE.fit_mask]
    affine_basis = np.column_stack([(shape - shape.mean(axis=0)) / 20, np.full(len(shape), 10)])
    squared_distances = ((shape[:, None] - shape) ** 2).sum(axis=2)
    covariance = affine_basis @ affine_basis.T + np.exp(-squared_distances / (2 * LOCAL_MOTION_RADIUS**2))
    noise_covariance = FLOW_NOISE_VARIANCE * np.eye(len(shape))
    return np.linalg.solve(covariance + noise_covariance, covariance[:, _POINT_ROWS]).astype(complex)


_SMOOTHING_MATRIX = _compute_smoothing_matrix()


def find_new_faces(
    config: FaceMeshTracker, frame: Frame, tracked_faces: Sequence[np.ndarray], is_exhaustive: bool
) -> list[FaceTracker]:
    """Return a tracker for each face that is not among `tracked_faces`. See `face_loop.FaceFinder`."""
    tracked_boxes = [
        Box(complex(to_complex(points).mean()), BOX_SIDE_IODS * float(compute_iod(points))) for points in tracked_faces
    ]

    def find_new_meshes(zoom: int) -> list[Mesh]:
        boxes = find_faces(frame.image, zoom)
        return verify_boxes(frame.image, [box for box in boxes if not any(map(box.is_duplicate_of, tracked_boxes))])

    meshes = find_new_meshes(1)
    if is_exhaustive and not meshes:
        meshes = find_new_meshes(FALLBACK_ZOOM)
    return [_FlowFaceTracker(config, frame, mesh) for mesh in meshes]


def _compute_next_box(mesh: Mesh) -> Box:
    """Compute the next input box as MediaPipe does, because the network's output depends slightly on the box."""
    vertices = mesh.vertices[:, :2].T.copy()
    top_left, bottom_right = vertices.min(axis=1), vertices.max(axis=1)
    eye_axis = complex(*(vertices[:, MESH_ANCHORS[RIGHT_EYE_OUTER]] - vertices[:, MESH_ANCHORS[LEFT_EYE_OUTER]]))
    return Box(complex(*(top_left + bottom_right) / 2), eye_axis / abs(eye_axis) * (bottom_right - top_left).max())


class _FlowFaceTracker:
    """The state of one face. Flow is accumulated from frame to frame, and the next key frame corrects its drift.

    Points are complex numbers x + iy, and rows are stored in flat buffers, which keeps a long video small.
    """

    # Of the key frame, in image pixels:
    _crop: Crop
    _key_points: np.ndarray
    _key_offsets: np.ndarray  # its row of `OFFSETS_ARRAY`
    _anchor_offsets: np.ndarray  # from the 17 points to `MESH_ANCHORS`
    # Of the frames from the key frame on, for `FLOW_VERTICES` in crop pixels:
    _positions: list[np.ndarray]
    _step_lengths: list[np.ndarray]  # relative to the mean step

    def __init__(self, config: FaceMeshTracker, frame: Frame, mesh: Mesh) -> None:
        self.config = config
        self._buffers = {name: bytearray() for name in _DTYPES}
        self._velocity = 0j  # crop pixels per frame
        self._key_flow = np.full(len(FLOW_VERTICES), _MISSING)  # the key frame's row of `FLOW_ARRAY`
        self._eye_sampler = EyeSampler(config.max_eye_change)
        self._set_key_frame(frame, mesh, _compute_next_box(mesh))

    @property
    def latest_points(self) -> np.ndarray:
        return self._points.view(float).reshape(-1, 2)

    def collect_arrays(self) -> dict[str, np.ndarray]:
        self._store_segment()
        row_count = len(self._buffers["points"]) // self.latest_points.nbytes
        arrays = {
            name: np.frombuffer(self._buffers.pop(name), dtype).reshape(row_count, -1)
            for name, dtype in _DTYPES.items()
        }
        return arrays | {"points": arrays["points"].reshape(row_count, -1, 2)}

    def process_frame(self, frame: Frame) -> bool:
        config, face_image, previous = self.config, self._extract_greyscale(frame, self._crop), self._positions[-1]
        positions, residuals = _compute_flow(self._face_image, face_image, previous, previous + self._velocity)
        if not residuals.take(_POINT_ROWS).max() < config.max_residual * self._contrast:
            return self._process_key_frame(frame, self._points, None)
        steps = (positions - previous).take(_POINT_ROWS)
        self._velocity = complex(steps.sum()) / len(steps)
        step_lengths = np.abs(steps - self._velocity)
        self._translation += self._velocity
        self._path_length += float(step_lengths.sum()) / len(steps) + MIN_STEP_LENGTH
        flow = self._crop.step.real * (positions - self._positions[0])
        points = self._key_points + flow @ _SMOOTHING_MATRIX
        if (
            frame.time - self._key_time >= config.max_seconds
            or abs(self._translation) >= config.max_motion * FLOW_IOD
            or self._path_length >= config.max_change * FLOW_IOD
        ):
            return self._process_key_frame(frame, points, positions)
        self._positions.append(positions)
        self._step_lengths.append(step_lengths)
        self._set_latest_frame(frame, face_image, points)
        return True

    def _process_key_frame(self, frame: Frame, estimated_points: np.ndarray, positions: np.ndarray | None) -> bool:
        """Run the mesh network, and return whether it found the face. `positions` is None if the flow failed."""
        if (fit := self._fit_mesh(frame, estimated_points)) is None:
            return False
        mesh, box = fit
        mesh_points = to_complex(mesh.points)
        if positions is None:
            self._velocity = complex((mesh_points - self._points).sum()) / N_POINTS / self._crop.step.real
            positions = self._recover_flow(frame, mesh, box)
        self._store_segment(positions, mesh_points)
        self._key_flow = self._crop.step.real * (positions - self._positions[0])
        self._set_key_frame(frame, mesh, box)
        return True

    def _recover_flow(self, frame: Frame, mesh: Mesh, box: Box) -> np.ndarray:
        """Return the flow's positions, or NaN. The mesh provides the initial estimate that fast motion needs."""
        crop, vertices = _make_flow_crop(mesh, box)
        face_image = self._extract_greyscale(frame, crop)
        positions, residuals = _compute_flow(self._face_image, face_image, self._positions[-1], vertices)
        if np.median(residuals) > self.config.max_residual * self._contrast:
            return np.full(len(positions), _MISSING)
        return (crop.step * positions + crop.origin - self._crop.origin) / self._crop.step

    def _fit_mesh(self, frame: Frame, estimated_points: np.ndarray) -> tuple[Mesh, Box] | None:
        """Return the mesh near `estimated_points` and its box, or None if the face is lost."""
        source, target = (points.view(float).reshape(-1, 2) for points in (self._key_points, estimated_points))
        factor, shift = fit_similarity(source, target)
        box = Box(factor * self._key_box.centre + shift, factor * self._key_box.side)
        for _ in range(MAX_MESH_ITERATIONS):
            mesh = mesh_in(frame.lazy_image, box)
            if mesh.logit <= 0:
                break
            next_box = _compute_next_box(mesh)
            if abs(next_box.centre - box.centre) + abs(next_box.side - box.side) < BOX_TOLERANCE * abs(box.side):
                return mesh, next_box
            box = next_box
        return None

    def _set_key_frame(self, frame: Frame, mesh: Mesh, box: Box) -> None:
        self._key_time, self._key_box, self._key_points = frame.time, box, to_complex(mesh.points)
        self._key_offsets = to_complex(mesh.vertices[MESH_TEMPLATE.indices]) - self._key_points.sum() / N_POINTS
        self._anchor_offsets = to_complex(mesh.anchors) - self._key_points
        self._crop, vertices = _make_flow_crop(mesh, box)
        self._positions, self._step_lengths = [vertices], []
        self._translation, self._path_length = 0j, 0.0
        face_image = self._extract_greyscale(frame, self._crop)
        central_half = slice(FLOW_CROP_SIDE // 4, -FLOW_CROP_SIDE // 4)
        self._contrast = cv2.meanStdDev(face_image[central_half, central_half])[1].item()
        self._set_latest_frame(frame, face_image, self._key_points)

    def _set_latest_frame(self, frame: Frame, face_image: np.ndarray, points: np.ndarray) -> None:
        self._face_image, self._points = face_image, points
        eye = self._eye_sampler.sample_eye(frame, face_image, self._crop, points + self._anchor_offsets)
        self._buffers[EYE_ARRAY] += eye.astype(_DTYPES[EYE_ARRAY]).tobytes()

    def _store_segment(self, next_positions: np.ndarray | None = None, next_points: np.ndarray | None = None) -> None:
        """Store the rows from the key frame on, given the flow's and the mesh's result in the next key frame."""
        flows = self._crop.step.real * (np.array(self._positions) - self._positions[0])
        points = self._key_points + flows @ _SMOOTHING_MATRIX
        if next_positions is not None and self._step_lengths and np.isfinite(next_positions[0]):
            # The flow drifts while the face deforms, so its error is distributed by path length.
            next_flow = self._crop.step.real * (next_positions - self._positions[0])
            steps = (next_positions - self._positions[-1])[_POINT_ROWS]
            step_lengths = np.array([*self._step_lengths, np.abs(steps - steps.sum() / len(steps))])
            path_lengths = np.cumsum(step_lengths + MIN_STEP_LENGTH, axis=0)
            errors = next_points - self._key_points - next_flow @ _SMOOTHING_MATRIX
            points[1:] += path_lengths[:-1] / path_lengths[-1] * errors
        flows[0] = self._key_flow
        offsets = np.full((len(points), len(self._key_offsets)), _MISSING)
        offsets[0] = self._key_offsets
        for name, rows in (("points", points), (OFFSETS_ARRAY, offsets), (FLOW_ARRAY, flows)):
            self._buffers[name] += rows.view(rows.real.dtype).astype(_DTYPES[name]).tobytes()

    @staticmethod
    def _extract_greyscale(frame: Frame, crop: Crop) -> np.ndarray:
        return crop.extract_image(frame.luma, max_samples=2 ** int(math.log(crop.step.real + 1, 4)))


def _make_flow_crop(mesh: Mesh, box: Box) -> tuple[Crop, np.ndarray]:
    """Return the upright crop in which flow is computed, and `FLOW_VERTICES` in its coordinates."""
    vertices = to_complex(mesh.vertices[FLOW_VERTICES])
    side = abs(box.side) / BOX_SIDE_IODS * FLOW_CROP_SIDE / FLOW_IOD  # Unlike the IOD, it does not decrease with yaw.
    crop = Crop.from_centre(box.centre, float(side), FLOW_CROP_SIDE)
    return crop, ((vertices - crop.origin) / crop.step).astype(np.complex64)


def _compute_flow(
    source_image: np.ndarray, target_image: np.ndarray, points: np.ndarray, initial_points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of complex64 `points` in `target_image`, and their residuals (infinite if lost)."""
    positions, status, residuals = cv2.calcOpticalFlowPyrLK(
        source_image,
        target_image,
        points.view(np.float32).reshape(-1, 2),
        initial_points.astype(np.complex64).view(np.float32).reshape(-1, 2),
        winSize=FLOW_WINDOW,
        maxLevel=0,
        criteria=FLOW_CRITERIA,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return positions.view(np.complex64).ravel(), np.where(status, residuals, np.inf).ravel()
