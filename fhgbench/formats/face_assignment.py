"""Assignment of table rows to faces by position, because tools swap or omit face IDs."""

import numpy as np

MAX_DISPLACEMENT = 1.5  # IOD, between two detections of the same face
MAX_JUMP_SECONDS = 0.2  # A larger displacement within this interval implies a second face.
STATIONARY_DISPLACEMENT = 0.3  # IOD per frame; below it, the previous frame's assignment is reused
DUPLICATE_DISTANCE = 0.75  # IOD; closer detections in one frame are the same face
MAX_DETECTIONS_PER_FRAME = 50  # compared in the search for duplicates
MIN_APPEARANCE_SECONDS = 0.5  # A face without so long an appearance is an outlier, if it is also rare.
MAX_OUTLIER_FRACTION = 0.2  # of the detections of the most frequent face
SPIKE_DISPLACEMENT = 0.5  # IOD; the minimum distance of a single outlier row from both adjacent rows
SPIKE_CONTRAST = 4.0  # the minimum ratio of that distance to the distance between the adjacent rows
OUTLIER = -1


def find_duplicates(centres: np.ndarray, iods: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return the row index pairs (n_pairs, 2) that detect one face twice in one frame. Rows are sorted by time."""
    pairs = [np.empty((0, 2), int)]
    for shift in range(1, min(MAX_DETECTIONS_PER_FRAME, len(times))):
        rows = np.flatnonzero(times[shift:] == times[:-shift])
        if not len(rows):
            break
        distances = np.linalg.norm(centres[rows] - centres[rows + shift], axis=1)
        rows = rows[distances < DUPLICATE_DISTANCE * np.minimum(iods[rows], iods[rows + shift])]
        pairs.append(np.c_[rows, rows + shift])
    all_pairs = np.concatenate(pairs)
    return all_pairs[np.argsort(all_pairs[:, 0], kind="stable")]


def select_distinct_rows(centres: np.ndarray, times: np.ndarray, duplicate_pairs: np.ndarray) -> np.ndarray:
    """Return a row mask that retains, of each duplicate pair, the detection nearer to one in the previous frame."""
    row_mask = np.ones(len(times), bool)
    for pair in duplicate_pairs:
        if row_mask[pair].all():
            stop = np.searchsorted(times, times[pair[0]])
            start = np.searchsorted(times, times[stop - 1]) if stop else 0
            previous_centres = centres[start:stop][row_mask[start:stop]]
            distances = np.linalg.norm(centres[pair, None] - previous_centres, axis=2).min(axis=1, initial=np.inf)
            row_mask[pair[1 - distances.argmin()]] = False
    return row_mask


def assign_faces(centres: np.ndarray, iods: np.ndarray, times: np.ndarray, table_ids: np.ndarray | None) -> np.ndarray:
    """Return the face IDs of `link_faces`, with `OUTLIER` for the rows that belong to no face."""
    face_ids = link_faces(centres, iods, times, table_ids)
    inlier_mask = ~_find_outliers(centres, iods, times, face_ids)
    if not inlier_mask.all():  # Link again, so that no outlier occupies an ID.
        inlier_ids = None if table_ids is None else table_ids[inlier_mask]
        face_ids[inlier_mask] = link_faces(centres[inlier_mask], iods[inlier_mask], times[inlier_mask], inlier_ids)
    return np.where(inlier_mask, face_ids, OUTLIER)


def _find_outliers(centres: np.ndarray, iods: np.ndarray, times: np.ndarray, face_ids: np.ndarray) -> np.ndarray:
    """Return a mask of the rows of rare, brief faces, and of single rows that are far from both adjacent rows."""
    outlier_mask = np.zeros(len(times), bool)
    faces, row_counts = np.unique(face_ids, return_counts=True)
    frame_indices = np.unique(times, return_inverse=True)[1]
    for face, row_count in zip(faces, row_counts, strict=True):
        rows = np.flatnonzero(face_ids == face)
        if row_count <= MAX_OUTLIER_FRACTION * row_counts.max():
            appearances = np.split(times[rows], np.flatnonzero(np.diff(frame_indices[rows]) > 2) + 1)
            if max(map(np.ptp, appearances)) < MIN_APPEARANCE_SECONDS:
                outlier_mask[rows] = True
                continue
        step_lengths = np.linalg.norm(np.diff(centres[rows], axis=0), axis=1)
        spike_heights = np.minimum(step_lengths[1:], step_lengths[:-1])
        base_lengths = np.linalg.norm(centres[rows[2:]] - centres[rows[:-2]], axis=1)
        min_heights = np.maximum(SPIKE_DISPLACEMENT * iods[rows[:-2]], SPIKE_CONTRAST * base_lengths)
        outlier_mask[rows[1:-1]] = (spike_heights > min_heights) & (
            times[rows[2:]] - times[rows[:-2]] < MAX_JUMP_SECONDS
        )
    return outlier_mask


def link_faces(centres: np.ndarray, iods: np.ndarray, times: np.ndarray, table_ids: np.ndarray | None) -> np.ndarray:
    """Assign a consistent face ID to each detection.

    A face keeps its first ID from the table if that ID is unused. Otherwise faces are numbered in order of
    appearance, from left to right.

    Parameters
    ----------
    centres : ndarray of shape (n_rows, 2)
        Position of each detection, sorted by time.
    iods : ndarray of shape (n_rows,)
        Inter-ocular distances, in the unit of `centres`.
    times : ndarray of shape (n_rows,)
        Timestamps in seconds.
    table_ids : ndarray of shape (n_rows,) or None
        The table's face_id column, if it has one.

    Returns
    -------
    face_ids : ndarray of shape (n_rows,)
    """
    time_steps = np.diff(times)
    displacements = np.linalg.norm(np.diff(centres, axis=0), axis=1)
    jump_mask = displacements > MAX_DISPLACEMENT * np.maximum(iods[1:], iods[:-1])
    is_single_face = (time_steps > 0).all() and not (jump_mask & (time_steps < MAX_JUMP_SECONDS)).any()
    if is_single_face and (table_ids is None or not (jump_mask & (np.diff(table_ids) != 0)).any()):
        return np.full(len(times), 0 if table_ids is None or not len(table_ids) else int(table_ids[0]))
    from scipy.optimize import linear_sum_assignment  # Slow to import, and most tables have one face.

    face_ids = np.empty(len(times), dtype=int)
    last_row_by_face: dict[int, int] = {}
    for segment in _split_stationary_segments(centres, iods, time_steps):
        rows = segment[0]
        known_faces, last_rows = list(last_row_by_face), list(last_row_by_face.values())
        distances = np.linalg.norm(centres[rows, None] - centres[last_rows], axis=2)
        distances /= np.maximum(iods[rows, None], iods[last_rows])
        pairs = zip(*linear_sum_assignment(np.minimum(distances, MAX_DISPLACEMENT)), strict=True)
        face_by_row = {rows[i]: known_faces[j] for i, j in pairs if distances[i, j] < MAX_DISPLACEMENT}
        for row in rows[np.argsort(centres[rows, 0])]:
            face = face_by_row.get(row)
            if face is None:
                face = 0 if table_ids is None else int(table_ids[row])
                if face in last_row_by_face:
                    face = max(last_row_by_face) + 1
            face_ids[row], last_row_by_face[face] = face, row
        face_ids[segment] = face_ids[rows]
        last_row_by_face.update(zip(face_ids[rows].tolist(), segment[-1].tolist(), strict=True))
    return face_ids


def _split_stationary_segments(centres: np.ndarray, iods: np.ndarray, time_steps: np.ndarray) -> list[np.ndarray]:
    """Return row indices (n_frames, n_faces) for each segment of frames with the same faces in the same order."""
    first_rows = np.r_[0, np.flatnonzero(time_steps > 0) + 1]
    face_counts = np.diff(first_rows, append=len(centres))
    previous_rows = np.maximum(np.arange(len(centres)) - np.repeat(face_counts, face_counts), 0)
    stationary_rows = np.linalg.norm(centres - centres[previous_rows], axis=1) < STATIONARY_DISPLACEMENT * iods
    stationary_frames = np.logical_and.reduceat(stationary_rows, first_rows)
    start_frames = np.flatnonzero(~stationary_frames | (np.diff(face_counts, prepend=0) != 0))
    segments = np.split(np.arange(len(centres)), first_rows[start_frames[1:]])
    return [rows.reshape(-1, count) for rows, count in zip(segments, face_counts[start_frames], strict=True)]
