"""The Cohn-Kanade sequences (section 7.4), as CK+ or the original release. Users obtain them from their owners."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from fhgbench.corpora.still_files import find_files, get_corpus_directory
from fhgbench.data.clip import Clip, Corpus
from fhgbench.data.video import UntrackedRecording
from fhgbench.errors import InputError, raise_input_errors
from fhgbench.formats import cohn_kanade
from fhgbench.formats.cohn_kanade import SequenceKey
from fhgbench.formats.video import FrameDirectory, list_frame_files

CLASSES = ("surprise", "happiness", "sadness", "fear", "disgust", "anger")
"""In the order of Table 7.27."""

_MISSING_CORPUS_HINT = (
    "Request CK+ from the Affect Analysis Group of the University of Pittsburgh, and unpack it there. Without it, "
    "dataset=synthetic_expressions (for a table, DATASET=synthetic_expressions) has the same classes."
)
_FILE_NAME_PATTERN = re.compile(
    r"S(?P<subject>[0-9]+)_(?P<sequence>[0-9]+)_[0-9]+(?:_(?P<kind>landmarks|facs|emotion)\.txt|\.png)", re.IGNORECASE
)

Label = TypeVar("Label")


def load(path: str | Path | None = None, label_file: str | Path | None = None, contempt: bool = False) -> Corpus:
    """Load the sequences that have an emotion label or action units.

    Action units become ratings of 0 or 1, such as AU12. A sequence with action units but none of the classes has an
    empty label.

    Parameters
    ----------
    path : str or Path, optional
        The corpus directory. It is searched recursively by file name, so subdirectories may be renamed.
    label_file : str or Path, optional
        A CSV file with subject, sequence and label columns, which replaces CK+'s emotion files.
    contempt : bool
        Include the seventh class.
    """
    directory = get_corpus_directory(path, "cohn_kanade")
    classes = [*CLASSES, "contempt"] if contempt else list(CLASSES)
    paths_by_kind: dict[str, dict[SequenceKey, list[Path]]] = defaultdict(lambda: defaultdict(list))
    action_units: dict[SequenceKey, set[int]] = {}
    for file_path in find_files(directory, (".png", ".txt", ".xls", ".xlsx"), _MISSING_CORPUS_HINT):
        if match := _FILE_NAME_PATTERN.fullmatch(file_path.name):
            kind = (match["kind"] or "frames").lower()
            paths_by_kind[kind][_get_sequence_key(file_path, match)].append(file_path)
        elif file_path.suffix.lower() in (".xls", ".xlsx") and "facs" in file_path.name.lower():
            action_units |= cohn_kanade.read_action_unit_sheet(file_path)
    frame_paths = paths_by_kind["frames"]
    if not frame_paths:
        raise InputError(f"{directory} has no frames named like S005_001_00000001.png. {_MISSING_CORPUS_HINT}")

    action_units |= _read_label_files(paths_by_kind["facs"], cohn_kanade.read_action_units)
    if label_file is None:
        labels = _read_label_files(paths_by_kind["emotion"], cohn_kanade.read_emotion)
    else:
        labels = cohn_kanade.read_label_list(Path(label_file).expanduser())
    raise_input_errors(
        f"{_format_clip_id(key)} has a label but no frames in {directory}." for key in labels if key not in frame_paths
    )
    labels = {key: label for key, label in labels.items() if label in classes}

    coded_units = sorted(set().union(*action_units.values()))
    clips = []
    for key in sorted(frame_paths):
        ratings = {}
        if key in action_units:
            ratings = {f"AU{unit:02d}": float(unit in action_units[key]) for unit in coded_units}
        if key in labels or key in action_units:
            landmark_paths = paths_by_kind["landmarks"][key]
            clips.append(_make_clip(key, frame_paths[key], landmark_paths, labels.get(key, ""), ratings))
    if not clips:
        raise InputError(
            f"{directory} has no emotion labels. Unpack CK+'s Emotion directory there, or set dataset.label_file= to "
            "a CSV file with subject, sequence and label columns."
        )
    return Corpus("cohn_kanade", clips, [label for label in classes if label in labels.values()])


def _get_sequence_key(path: Path, name_match: re.Match[str]) -> SequenceKey:
    """Return the sequence of the file's directory, or else of its name. One FACS file of CK+ is misnamed."""
    directory_pattern = r"S(?P<subject>[0-9]+)/(?P<sequence>[0-9]+)"
    match = re.fullmatch(directory_pattern, "/".join(path.parts[-3:-1]), re.IGNORECASE) or name_match
    return int(match["subject"]), int(match["sequence"])


def _get_frame_number(path: Path) -> int:
    return int(path.stem.split("_")[2])


def _read_label_files(
    paths_by_key: dict[SequenceKey, list[Path]], read_file: Callable[[Path], Label]
) -> dict[SequenceKey, Label]:
    """Read each sequence's label, and reject files of one sequence that disagree."""
    labels = {}
    for key, (first_path, *other_paths) in paths_by_key.items():
        labels[key] = read_file(first_path)
        for path in other_paths:
            if read_file(path) != labels[key]:
                raise InputError(f"{first_path} and {path} give {_format_clip_id(key)} different labels. Keep one.")
    return labels


def _format_clip_id(key: SequenceKey) -> str:
    subject_number, sequence_number = key
    return f"S{subject_number:03d}_{sequence_number:03d}"


def _make_clip(
    key: SequenceKey, frame_paths: list[Path], landmark_paths: list[Path], label: str, ratings: dict[str, float]
) -> Clip:
    clip_id, directory = _format_clip_id(key), frame_paths[0].parent
    ordered_frame_paths = list_frame_files(directory)
    if set(frame_paths) != set(ordered_frame_paths):
        raise InputError(
            f"{directory} must contain all the frames of {clip_id} and no other images. Keep one copy of each frame."
        )
    video = FrameDirectory(directory, cohn_kanade.FPS)
    reference = None
    if landmark_paths:
        paths_by_number = {_get_frame_number(path): path for path in landmark_paths}
        reference = cohn_kanade.LandmarkFiles(
            tuple(paths_by_number.get(_get_frame_number(path)) for path in ordered_frame_paths)
        )
    recording = reference or UntrackedRecording(clip_id, video)
    return Clip(clip_id, clip_id.partition("_")[0], recording, label, ratings, video=video, reference=reference)
