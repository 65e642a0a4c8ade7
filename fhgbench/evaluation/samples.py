"""A problem's rows, which are clips or their windows, with their features."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fhgbench.data.clip import Clip
from fhgbench.data.extraction import ExtractedClip, Extractor, extract_features
from fhgbench.evaluation.protocols import Problem
from fhgbench.runtime.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Samples:
    """`rows` has clip, subject and label. ``features[extractor_index][row_index]`` is None without a face."""

    problem: Problem
    rows: pd.DataFrame
    clip_index: np.ndarray
    features: list[list[np.ndarray | None]]

    def get_row_indices(self, clip_indices: np.ndarray) -> np.ndarray:
        """Return the rows of these clips, so that a clip's windows are never split."""
        return np.flatnonzero(np.isin(self.clip_index, clip_indices))


def extract_samples(problem: Problem, extractors: Sequence[Extractor], workspace: Workspace) -> Samples:
    """Validate every clip, divide it into the problem's windows if there are any, and extract the features."""
    clips = problem.clips
    extracted_clips = extract_features(clips, [] if problem.windows else extractors, workspace)
    _warn_of_missing_faces(clips, extracted_clips)
    clip_index = np.arange(len(clips))
    if problem.windows:
        clip_spans = [problem.windows.compute_spans(extracted.start, extracted.end) for extracted in extracted_clips]
        clip_index = np.repeat(clip_index, [len(spans) for spans in clip_spans])
        clips = [
            replace(clip, start=start, end=end)
            for clip, spans in zip(clips, clip_spans, strict=True)
            for start, end in spans
        ]
        extracted_clips = extract_features(clips, extractors, workspace)

    rows = pd.DataFrame([(clip.id, clip.subject, clip.label) for clip in clips], columns=["clip", "subject", "label"])
    if problem.target is not None:
        starts, ends = [clip.start for clip in clips], [clip.end for clip in clips]
        rows = rows.assign(target=problem.target, start=starts, end=ends)
    features = [[extracted.features[index] for extracted in extracted_clips] for index in range(len(extractors))]
    return Samples(problem, rows, clip_index, features)


def _warn_of_missing_faces(clips: Sequence[Clip], extracted_clips: Sequence[ExtractedClip]) -> None:
    frame_count = sum(extracted.frame_count for extracted in extracted_clips)
    missing_count = frame_count - sum(extracted.face_frame_count for extracted in extracted_clips)
    if missing_count:
        percentage = 100 * missing_count / frame_count
        log.warning(
            "%d of %d frames (%.2f%%) have no face. Short gaps are bridged.", missing_count, frame_count, percentage
        )
    pairs = zip(clips, extracted_clips, strict=True)
    if faceless_ids := [clip.id for clip, extracted in pairs if not extracted.face_frame_count]:
        log.warning("These clips have no face in any frame, and count as errors: %s", ", ".join(faceless_ids))
