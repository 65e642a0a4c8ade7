"""The graphical models of section 3.2, which select one position per fiducial from its candidate peaks.

Candidates have shape (7, n_peaks, 2), and their rewards, which are weighted SVM scores, (7, n_peaks).
Training shapes have shape (n_shapes, 7, 2), in the same coordinates.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from fhgbench.data import points as p
from fhgbench.imaging.crop import fit_similarity, to_complex, to_points

MIN_SEPARATION = 1.5  # macropixels between two peaks

_SUPPRESSION_PENALTY = 1e6  # finite, because a small region may have fewer separate peaks than requested
_DIAGONAL_VARIANCE = 0.3  # squared macropixels, added to the shape prior's covariance
_POLYGON_ORDER = (*range(4), p.MOUTH_RIGHT, p.MOUTH_LEFT, p.NOSE_TIP)
_QUADRILATERALS = (
    (p.LEFT_EYE_OUTER, p.LEFT_EYE_INNER, p.NOSE_TIP, p.MOUTH_LEFT),
    (p.LEFT_EYE_INNER, p.RIGHT_EYE_INNER, p.NOSE_TIP, p.LEFT_EYE_OUTER),
    (p.RIGHT_EYE_INNER, p.LEFT_EYE_INNER, p.NOSE_TIP, p.RIGHT_EYE_OUTER),
    (p.RIGHT_EYE_OUTER, p.RIGHT_EYE_INNER, p.NOSE_TIP, p.MOUTH_RIGHT),
    (p.MOUTH_LEFT, p.MOUTH_RIGHT, p.NOSE_TIP, p.LEFT_EYE_OUTER),
    (p.MOUTH_RIGHT, p.MOUTH_LEFT, p.NOSE_TIP, p.RIGHT_EYE_OUTER),
)
"""Each eye or mouth corner, followed by its support set."""


def find_peaks(positions: np.ndarray, scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the best `count` of `positions` (n, 2) after non-maximum suppression, and their scores."""
    remaining_scores, complex_positions = scores.copy(), to_complex(positions)
    peak_indices = []
    for _ in range(count):
        peak_index = remaining_scores.argmax()
        peak_indices.append(peak_index)
        distances = np.abs(complex_positions - complex_positions[peak_index])
        remaining_scores[distances <= MIN_SEPARATION] -= _SUPPRESSION_PENALTY
    return positions[peak_indices], scores[peak_indices]


class PolygonModel:
    """Gaussian models of the edge lengths and the angles of landmark polygons (equations 3.14 and 3.15).

    Parameters
    ----------
    shapes : ndarray of shape (n_shapes, 7, 2)
        Training shapes.
    polygons : array-like of shape (n_polygons, n_vertices)
        Landmark indices of each polygon, in order.
    edges : sequence of (int, int)
        Pairs of vertex indices whose distances are modelled.
    """

    def __init__(self, shapes: np.ndarray, polygons: Sequence[Sequence[int]], edges: Sequence[tuple[int, int]]) -> None:
        self.polygons = np.array(polygons)
        self.edge_starts, self.edge_ends = np.transpose(edges)
        lengths, rotations = self._measure_polygons(to_complex(shapes)[:, self.polygons])
        self.mean_length, self.length_variance = lengths.mean(axis=0), lengths.var(axis=0) + 1e-2
        self.inverse_mean_rotation = np.exp(1j * np.angle(rotations)).mean(axis=0).conj()
        self.angle_variance = np.mean(np.angle(rotations * self.inverse_mean_rotation) ** 2, axis=0) + 1e-4

    def _measure_polygons(self, vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the edge lengths, and for each vertex a complex number whose argument is its exterior angle."""
        sides = np.roll(vertices, -1, axis=-1) - vertices
        lengths = np.abs(vertices[..., self.edge_starts] - vertices[..., self.edge_ends])
        return lengths, sides * np.roll(sides, 1, axis=-1).conj()

    def minimise_energy(self, candidates: np.ndarray, rewards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Search all combinations of candidates for each polygon's minimum of energy minus rewards.

        Returns
        -------
        vertices : ndarray of shape (n_polygons, n_vertices, 2)
            The selected candidates.
        energies : ndarray of shape (n_polygons,)
            The minima.
        """
        n_polygons, n_vertices = self.polygons.shape
        peak_indices = np.indices([candidates.shape[1]] * n_vertices).reshape(n_vertices, -1).T[:, None]
        vertices = to_complex(candidates)[self.polygons, peak_indices]
        lengths, rotations = self._measure_polygons(vertices)
        energies = ((lengths - self.mean_length) ** 2 / self.length_variance).sum(axis=-1)
        energies += (np.angle(rotations * self.inverse_mean_rotation) ** 2 / self.angle_variance).sum(axis=-1)
        energies -= rewards[self.polygons, peak_indices].sum(axis=-1)
        return to_points(vertices[energies.argmin(axis=0), np.arange(n_polygons)]), energies.min(axis=0)


class PGM1:
    """Select the `n_anchor_points` most reliable landmarks, and estimate the others from them (section 3.2.3)."""

    def __init__(self, shapes: np.ndarray, n_anchor_points: int) -> None:
        subsets = list(combinations(_POLYGON_ORDER, n_anchor_points))
        edges = [(index, (index + 1) % n_anchor_points) for index in range(n_anchor_points)]
        self.polygon_model = PolygonModel(shapes, subsets, edges)
        self.mean_shapes = [align_to_anchors(shapes, subset).mean(axis=0) for subset in subsets]

    def select_candidates(self, candidates: np.ndarray, rewards: np.ndarray) -> np.ndarray:
        """Return the fiducials (7, 2), back-projected from the anchor polygon with the lowest energy."""
        vertices, energies = self.polygon_model.minimise_energy(candidates, rewards)
        best_index = energies.argmin()
        return back_project(self.mean_shapes[best_index], self.polygon_model.polygons[best_index], vertices[best_index])


class PGM2:
    """Select for each landmark the peak that is most consistent with its support set (section 3.2.4)."""

    def __init__(self, shapes: np.ndarray) -> None:
        self.polygon_model = PolygonModel(shapes, _QUADRILATERALS, [(0, 1), (0, 2), (0, 3)])

    def select_candidates(self, candidates: np.ndarray, rewards: np.ndarray) -> np.ndarray:
        """Return the fiducials (7, 2). The nose tip comes from the quadrilateral with the lowest energy."""
        vertices, energies = self.polygon_model.minimise_energy(candidates, rewards)
        return np.vstack([vertices[:, 0], vertices[energies.argmin(), 2]])


class ShapePrior:
    """A joint Gaussian over the seven fiducials, which corrects the outliers of a graph. It is not in the thesis."""

    def __init__(self, shapes: np.ndarray) -> None:
        vectors = shapes.reshape(len(shapes), -1).astype(float)
        self.mean = vectors.mean(axis=0).reshape(-1, 2)
        self.precision = np.linalg.inv(np.cov(vectors.T, bias=True) + _DIAGONAL_VARIANCE * np.eye(vectors.shape[1]))

    def correct_outliers(
        self, shape: np.ndarray, positions: np.ndarray, rewards: np.ndarray, n_moves: int
    ) -> np.ndarray:
        """Minimise the energy minus the rewards by greedy coordinate descent, moving one landmark at a time.

        Parameters
        ----------
        shape : ndarray of shape (7, 2)
            Initial fiducials.
        positions : ndarray of shape (n_positions, 2)
            Positions to which a landmark can move.
        rewards : ndarray of shape (7, n_positions)
            Reward of each landmark at each position, and -inf where that position is excluded.
        n_moves : int
            Maximum number of moves.

        Returns
        -------
        shape : ndarray of shape (7, 2)
            Corrected fiducials.
        """
        shape, all_points = shape.copy(), np.arange(len(shape))
        diagonal_blocks = self.precision.reshape(len(shape), 2, len(shape), 2)[all_points, :, all_points]
        nearest_indices = np.abs(to_complex(positions) - to_complex(shape)[:, None]).argmin(axis=1)
        current_rewards = rewards[all_points, nearest_indices]
        point_indices, position_indices = np.isfinite(rewards).nonzero()
        for _ in range(n_moves):
            gradients = 2 * (self.precision @ (shape - self.mean).ravel()).reshape(-1, 2)
            moves = positions[position_indices] - shape[point_indices]
            curvature_terms = np.einsum("nij,nj->ni", diagonal_blocks[point_indices], moves)
            energy_changes = np.einsum("ni,ni->n", moves, gradients[point_indices] + curvature_terms)
            energy_changes += current_rewards[point_indices] - rewards[point_indices, position_indices]
            best_move = energy_changes.argmin()
            if energy_changes[best_move] >= 0:
                break
            point_index, position_index = point_indices[best_move], position_indices[best_move]
            shape[point_index] = positions[position_index]
            current_rewards[point_index] = rewards[point_index, position_index]
        return shape


def align_to_anchors(shapes: np.ndarray, anchors: Sequence[int]) -> np.ndarray:
    """Transform each of `shapes` (n, n_points, 2) so that its `anchors` are centred, of norm 1 and upright."""
    points = to_complex(shapes)
    points = points - points[:, anchors].mean(axis=1, keepdims=True)
    anchor_points = points[:, anchors]
    rotations = np.exp(-1j * np.angle(anchor_points @ anchor_points.mean(axis=0).conj()))
    return to_points(points * (rotations / np.linalg.norm(anchor_points, axis=1))[:, None])


def back_project(mean_shape: np.ndarray, anchors: Sequence[int], anchor_positions: np.ndarray) -> np.ndarray:
    """Fit `mean_shape` (n_points, 2) to `anchor_positions` by a similarity. The `anchors` keep those positions."""
    factor, shift = fit_similarity(mean_shape[anchors], anchor_positions)
    shape = to_points(factor * to_complex(mean_shape) + shift)
    shape[anchors] = anchor_positions
    return shape
