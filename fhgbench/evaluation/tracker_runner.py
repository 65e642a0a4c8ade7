"""Evaluation of trackers against reference points (section 4.4)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from fhgbench.data.clip import Clip, Corpus
from fhgbench.data.track import Track
from fhgbench.errors import InputError, raise_input_errors
from fhgbench.evaluation.landmark_metrics import compute_iod_errors
from fhgbench.runtime.workspace import Workspace
from fhgbench.tracking.face_loop import Tracker
from fhgbench.tracking.tracked_video import track_corpus


@dataclass(frozen=True, eq=False)
class TrackingResult:
    """A clip's track, and its `reference_points` (n_frames, 17, 2), which are NaN in unlabelled frames."""

    clip: Clip
    track: Track
    reference_points: np.ndarray

    @property
    def errors(self) -> np.ndarray:
        """Errors (n_frames, 17) in IOD: infinite where the face was lost, NaN without a reference."""
        return compute_iod_errors(self.track.points, self.reference_points)


def track_clips(corpus: Corpus, tracker: Tracker, workspace: Workspace) -> list[TrackingResult]:
    """Track every clip that has a video and reference points, through the cache."""
    return track_clips_with_each(corpus, [tracker], workspace)[0]


def track_clips_with_each(
    corpus: Corpus, trackers: Sequence[Tracker], workspace: Workspace
) -> list[list[TrackingResult]]:
    """Return the results of `track_clips` for each of several trackers."""
    clips = [clip for clip in corpus.clips if clip.video and clip.reference]
    if not clips:
        raise InputError(
            f"{corpus.name} has no video with reference points. Use dataset=buhmap_reenacted or synthetic, or a "
            "manifest of videos with a reference column. For the tracks alone, use task=landmarks."
        )
    corpus = replace(corpus, clips=clips)
    clips_by_tracker = [track_corpus(corpus, tracker, workspace.cache, workspace.seed).clips for tracker in trackers]
    clips_by_video = defaultdict(list)  # all trackers in one call, so that a synthetic video is rendered once
    for clip in chain(*clips_by_tracker):
        clips_by_video[clip.video].append(clip)
    outputs = workspace.map_shared_calls(_read_tracks, [(group,) for group in clips_by_video.values()], "tracking")
    raise_input_errors(output for output in outputs if isinstance(output, str))
    track_pairs = chain(*(output for output in outputs if not isinstance(output, str)))
    pair_by_clip = dict(zip(chain(*clips_by_video.values()), track_pairs, strict=True))
    results = [[TrackingResult(clip, *pair_by_clip[clip]) for clip in group] for group in clips_by_tracker]
    if np.isnan(concatenate_errors(results[0])).all():
        raise InputError(f"No reference point of {corpus.name} falls on a frame of its video. Check the timestamps.")
    return results


def _read_tracks(clips: Sequence[Clip]) -> list[tuple[Track, np.ndarray]] | str:
    """Return each clip's track and reference points, or an error message."""
    pairs = []
    try:
        for clip in clips:
            assert clip.reference is not None
            track = clip.track()
            pairs.append((track, sample_reference_points(clip.reference.read(), track)))
    except InputError as error:
        return str(error)
    return pairs


def sample_reference_points(reference: Track, track: Track) -> np.ndarray:
    """Return the reference's points in each frame of `track`; NaN where it has no row within half a frame."""
    nearest_indices = np.searchsorted((reference.times[1:] + reference.times[:-1]) / 2, track.times)
    is_close = np.abs(reference.times[nearest_indices] - track.times) <= max(track.frame_interval / 2, 1e-3)
    return np.where(is_close[:, None, None], reference.points[nearest_indices], np.nan)


def concatenate_errors(results: Sequence[TrackingResult]) -> np.ndarray:
    """Return the errors of all clips, shape (n_frames, 17)."""
    return np.concatenate([result.errors for result in results])


def group_by_label(results: Sequence[TrackingResult], classes: Sequence[str]) -> dict[str, list[TrackingResult]]:
    """Group the results by class, in the order of `classes`, without empty groups. Rated clips form one group."""
    groups = {label: [result for result in results if result.clip.label == label] for label in classes}
    return {label: group for label, group in groups.items() if group} or {"clips": list(results)}
