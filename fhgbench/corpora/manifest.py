"""A user's corpus: a table that lists videos or landmark tables with their subjects and labels or ratings."""

import os
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fhgbench.corpora.clip_ids import append_labels_to_shared_ids, format_clip_id
from fhgbench.data.clip import Clip, Corpus, Recording
from fhgbench.data.conflicts import find_name_conflicts, find_shared_recordings
from fhgbench.data.extraction import extract_features
from fhgbench.data.points import PointMap
from fhgbench.data.video import UntrackedRecording
from fhgbench.errors import InputError
from fhgbench.formats.manifest_rows import RATING_PREFIX, REQUIRED_COLUMNS_DESCRIPTION, ManifestRow, read_manifest_rows
from fhgbench.formats.point_table import PointTable, is_table_file
from fhgbench.formats.video import open_video
from fhgbench.runtime.workspace import Workspace


def load(
    path: str | Path | None = None,
    fps: float | None = None,
    width: float | None = None,
    height: float | None = None,
    face: int | None = None,
    point_map: PointMap | None = None,
    name: str | None = None,
) -> Corpus:
    """Load the clips that a manifest lists.

    A row's fps, width, height and face columns override the arguments of the same name.

    Parameters
    ----------
    path : str or Path
        A CSV or .xlsx file, or a directory that contains manifest.csv or manifest.xlsx.
    fps : float, optional
        The frame rate of tables without timestamps, and of directories of frames.
    width, height : float, optional
        The frame size in pixels, for tables whose coordinates are fractions of it.
    face : int, optional
        The face index, for recordings of several people.
    point_map : sequence, optional
        The source indices of each of the 17 landmarks, for unknown landmark schemes.
    name : str, optional
        The corpus's name in tables and reports. Defaults to the manifest's directory and file name.

    Returns
    -------
    corpus : Corpus
        The clips, sorted by id.

    Raises
    ------
    InputError
        With one message for each error in the manifest.
    """
    if path is None:
        raise InputError(
            f"dataset.path is required. Set dataset.path= to a CSV file with {REQUIRED_COLUMNS_DESCRIPTION}."
        )
    path = Path(path).expanduser().absolute()
    if path.is_dir():
        path = next(filter(Path.exists, [path / "manifest.csv", path / "manifest.xlsx"]), path / "manifest.csv")
    default_options = PointTable(path, fps, width, height, face, point_map).validate_options()
    name = f"{path.parent.name}/{path.name}" if name is None else str(name)
    return build_corpus(name, default_options, partial(_resolve_path, path.parent))


def build_corpus(name: str, default_options: PointTable, resolve_path: Callable[[str], Path]) -> Corpus:
    """Load the manifest at `default_options.path`. `resolve_path` converts a listed path to the file's path."""
    path = default_options.path
    clips_by_line: dict[int, Clip] = {}
    messages = []
    for row in read_manifest_rows(path):
        try:
            clips_by_line[row.line_number] = _parse_clip(row, default_options, resolve_path)
        except InputError as error:
            has_location = str(error).startswith(str(path))
            messages.append(str(error) if has_location else f"{path}, line {row.line_number}: {error}")
    line_numbers, clips = list(clips_by_line), append_labels_to_shared_ids(list(clips_by_line.values()))
    if not messages:
        if not clips:
            raise InputError(f"{path} lists no clips.")
        with suppress(InputError):  # The conflicts are reported below, with line numbers.
            # Sort so that results do not depend on the row order.
            return Corpus(name, sorted(clips, key=lambda clip: clip.id), sorted({clip.label for clip in clips} - {""}))

    conflicts = [*find_name_conflicts(clips), *find_shared_recordings(clips)]
    messages += [f"{path}: lines {line_numbers[i]} and {line_numbers[j]} {message}" for i, j, message in conflicts]
    # Report the tables' errors too. For a valid manifest, feature extraction does so later.
    tracked_clips = [replace(clip, subject="") for clip in clips if not isinstance(clip.recording, UntrackedRecording)]
    try:
        extract_features(tracked_clips, [], Workspace())
    except InputError as error:
        messages += error.messages
    raise InputError(*dict.fromkeys(messages))


def _parse_clip(row: ManifestRow, default_options: PointTable, resolve_path: Callable[[str], Path]) -> Clip:
    rating_columns = [column for column in row.cells if column.startswith(RATING_PREFIX)]
    non_empty_columns = ["path", "subject", "fold"] if rating_columns else ["path", "subject", "fold", "label"]
    for column in non_empty_columns:
        if row.cells.get(column) == "":
            raise InputError(f"the {column} is empty.")
    start, end = row.parse_span()

    face = row.parse_number("face")
    overrides: dict[str, Any] = {
        column: value for column in ("fps", "width", "height") if (value := row.parse_number(column)) is not None
    }
    if face is not None:
        overrides["face"] = int(face) if face.is_integer() else face
    options = replace(default_options, **overrides).validate_options()

    relative_path = row.cells["path"].replace("\\", "/")
    path, video, reference = resolve_path(relative_path), None, None
    if row.get_text("reference"):
        reference = replace(options, path=resolve_path(row.cells["reference"].replace("\\", "/")))
    if is_table_file(path):
        recording: Recording = replace(options, path=path)
    else:
        video = open_video(path, options.fps)
        recording = reference or UntrackedRecording(relative_path, video, options.face)

    ratings = {
        column.removeprefix(RATING_PREFIX): value
        for column in rating_columns
        if (value := row.parse_number(column)) is not None
    }
    recording_name = unicodedata.normalize("NFC", Path(relative_path).as_posix())
    clip_id = format_clip_id(recording_name if face is None else f"{recording_name}#{face:g}", start, end)
    subject, label, fold = map(row.get_text, ("subject", "label", "fold"))
    return Clip(clip_id, subject, recording, label, ratings, start, end, fold, video, reference)


def _resolve_path(directory: Path, relative_path: str) -> Path:
    # macOS and Linux store accented letters in different Unicode normalisation forms.
    variants = [relative_path, unicodedata.normalize("NFC", relative_path), unicodedata.normalize("NFD", relative_path)]
    candidates = [Path(os.path.normpath(directory / variant)) for variant in variants]
    path = next(filter(os.path.exists, candidates), None)
    if path is None:
        raise InputError(f"{candidates[0]} does not exist. Paths are relative to the manifest.")
    return path
