"""Clustering of a recording's tracklets into people."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from fhgbench.tracking.appearance import compute_distances
from fhgbench.tracking.tracklet import Tracklet, compute_face_distance

# Appearance distances up to which two clusters are one person.
MAX_DISTANCE = 1.2
# A small cluster may be an unusual pose. Its limit is a fraction of the distance to other people in the recording.
OUTLIER_DISTANCE_RATIO, OUTLIER_DISTANCE_RANGE = 0.9, (1.2, 2.0)
MAX_SHORT_DISTANCE = 1.7  # if one is shorter than `SHORT_SECONDS`, so that its descriptor is noisy
MAX_CONTINUATION_DISTANCE = 2.2  # if one continues the other after a brief loss
MAX_OUTLIER_SIZE, MAX_OUTLIER_SECONDS = 2, 8.0  # tracklets, and their total duration
SHORT_SECONDS = 0.7
CONTINUATION_SECONDS, CONTINUATION_IODS = 2.0, 3.0  # the maximum gap and displacement of a continuation

_EXCLUDED = 1e12  # the distance between simultaneous tracklets, which exceeds every threshold even in an average


def group_tracklets(tracklets: Sequence[Tracklet]) -> list[list[Tracklet]]:
    """Return each person's tracklets, given all tracklets in order of their start. Simultaneous ones never merge."""
    starts, stops = np.array([(tracklet.start, tracklet.stop) for tracklet in tracklets], int).reshape(-1, 2).T
    is_simultaneous = (starts[:, None] < stops) & (starts < stops[:, None])
    if is_simultaneous.all():
        return [[tracklet] for tracklet in tracklets]
    from scipy.spatial.distance import squareform

    distances = squareform(compute_distances([tracklet.compute_descriptors() for tracklet in tracklets]))
    penalties = _EXCLUDED * is_simultaneous
    labels = _cluster_distances((distances + penalties) / MAX_DISTANCE, "average")

    membership = np.eye(labels.max() + 1)[labels]
    sizes = membership.sum(axis=0)
    durations = [tracklet.end_time - tracklet.start_time for tracklet in tracklets] @ membership
    mean_distances = (membership / sizes).T @ distances @ (membership / sizes)
    limits = np.full(mean_distances.shape, MAX_DISTANCE)
    for label in np.flatnonzero((sizes <= MAX_OUTLIER_SIZE) & (durations <= MAX_OUTLIER_SECONDS)):
        third_party_distances = np.minimum(mean_distances[label], mean_distances).max(axis=1)
        limits[label] = np.clip(OUTLIER_DISTANCE_RATIO * third_party_distances, *OUTLIER_DISTANCE_RANGE)
    limits[durations < SHORT_SECONDS] = limits[durations < SHORT_SECONDS].clip(min=MAX_SHORT_DISTANCE)
    for first, second in _list_continuations(tracklets):
        limits[labels[first], labels[second]] = MAX_CONTINUATION_DISTANCE
    mean_distances += membership.T @ penalties @ membership
    labels = _cluster_distances(mean_distances / np.maximum(limits, limits.T), "complete")[labels]
    return [list(compress(tracklets, labels == label)) for label in np.unique(labels)]


def _cluster_distances(distances: np.ndarray, method: str) -> np.ndarray:
    """Return labels from 0 for a square matrix, by agglomerative clustering up to a distance of 1."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(distances) == 1:
        return np.zeros(1, int)
    return np.asarray(fcluster(linkage(distances[np.triu_indices(len(distances), 1)], method), 1, "distance")) - 1


def _list_continuations(tracklets: Sequence[Tracklet]) -> list[tuple[int, int]]:
    """Return the index pairs in which the second tracklet starts soon after and near the first's end, without a cut."""
    start_times = np.array([tracklet.start_time for tracklet in tracklets])
    pairs = []
    for index, tracklet in enumerate(tracklets):
        bounds = start_times.searchsorted([tracklet.end_time, tracklet.end_time + CONTINUATION_SECONDS], "right")
        for next_index in range(*bounds):
            distance = compute_face_distance(tracklet.face_tracker.latest_points, tracklets[next_index].first_points)
            if tracklets[next_index].shot == tracklet.shot and distance < CONTINUATION_IODS:
                pairs.append((index, next_index))
    return pairs
