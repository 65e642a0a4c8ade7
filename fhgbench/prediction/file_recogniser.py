"""Application of a recogniser to videos and landmark tables that have no labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fhgbench.data.clip import Clip
from fhgbench.data.video import UntrackedRecording
from fhgbench.errors import InputError, make_unknown_choice_error, raise_input_errors
from fhgbench.evaluation.recogniser import Recogniser
from fhgbench.formats.point_table import PointTable
from fhgbench.formats.predictions import SCORE_PREFIX
from fhgbench.formats.video import open_video
from fhgbench.inference.sources import find_sources, is_table
from fhgbench.runtime.workspace import Workspace
from fhgbench.tracking.facemesh import FaceMeshTracker
from fhgbench.tracking.tracked_video import CachedTracker, TrackedRecording

READER_OPTIONS = ("fps", "width", "height", "face", "point_map")


@dataclass(frozen=True)
class FileRecogniser(Recogniser):
    """A recogniser that also reads files, and tracks videos. Without a tracker of its own it uses Face Mesh."""

    def predict_proba(self, clips: Sequence[Clip | str | Path]) -> np.ndarray:
        """Return scores of shape (n_clips, n_classes) for clips, or for paths of videos and tables."""
        if isinstance(clips, str | Path):
            clips = [clips]
        tracker = self._make_tracker(Workspace())
        return super().predict_proba([_prepare_clip(clip, tracker, self.reader_options) for clip in clips])

    def predict_files(self, input: str | Path, workspace: Workspace | None = None, **options: Any) -> pd.DataFrame:
        """Label a video, a landmark table, or each of those in a directory.

        `options` are ``fps``, ``width``, ``height``, ``face`` and ``point_map``. The columns are ``file``, relative
        to `input`, ``predicted`` and ``score_<class>``.
        """
        table, error_messages = self.score_files(input, workspace or Workspace(), options)
        raise_input_errors(error_messages)
        return table

    def score_files(
        self, input: str | Path, workspace: Workspace, options: Mapping[str, Any]
    ) -> tuple[pd.DataFrame, list[str]]:
        """Return the table of `predict_files` for the valid files, and the error messages of the others."""
        for name in options.keys() - READER_OPTIONS:
            raise make_unknown_choice_error("option", name, READER_OPTIONS)
        options = {**self.reader_options, **{name: value for name, value in options.items() if value is not None}}
        PointTable(Path(), **options).validate_options()
        source = Path(input).expanduser()
        paths = find_sources(source, options.get("fps") is not None)
        # Workers need only the extractors, which are far smaller than the fitted models.
        unfitted = replace(self, members=[(extractor, None) for extractor, _ in self.members])
        tracker = self._make_tracker(workspace)
        results = workspace.map_calls(_extract_file, [(unfitted, path, tracker, options) for path in paths], "reading")
        features = {path: result for path, result in zip(paths, results, strict=True) if not isinstance(result, str)}

        values = self.score_features(list(features.values()))
        names = [path.name if path == source else path.relative_to(source).as_posix() for path in features]
        table = pd.DataFrame(values, columns=[SCORE_PREFIX + name for name in self.classes])
        table.insert(0, "predicted", self.get_labels(values))
        table.insert(0, "file", names)
        return table, [result for result in results if isinstance(result, str)]

    def _make_tracker(self, workspace: Workspace) -> CachedTracker:
        return CachedTracker(self.tracker or FaceMeshTracker(), workspace.cache, self.seed)


def _prepare_clip(source: Clip | str | Path, tracker: CachedTracker, options: Mapping[str, Any]) -> Clip:
    """Convert a path to a clip, and attach the tracker to a video without points."""
    if isinstance(source, Clip):
        clip = source
    elif is_table(path := Path(source).expanduser()):
        return Clip(str(path), "", PointTable(path, **options))
    else:
        video = open_video(path, options.get("fps"))
        clip = Clip(str(path), "", UntrackedRecording(str(path), video, options.get("face")), video=video)
    if not isinstance(recording := clip.recording, UntrackedRecording):
        return clip
    return replace(clip, recording=TrackedRecording(clip.id, recording.video, tracker, recording.face))


def _extract_file(
    recogniser: Recogniser, path: Path, tracker: CachedTracker, options: Mapping[str, Any]
) -> list[np.ndarray] | str | None:
    """Return a file's features, None without a face, or an error message."""
    try:
        return recogniser.extract_features(_prepare_clip(path, tracker, options))
    except InputError as error:
        message = str(error).replace(" dataset.", " ")  # here the options are top-level keys
        return message if str(path) in message else f"{path}: {message}"
