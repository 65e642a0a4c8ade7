"""The BUHMAP videos (section 4.4.1), which users obtain from Boğaziçi University."""

from pathlib import Path

from fhgbench.corpora.buhmap_tracks import CLIP_NAME_PATTERN, LABELS, get_classes
from fhgbench.corpora.still_files import find_files, get_corpus_directory
from fhgbench.data.clip import Clip, Corpus
from fhgbench.data.video import UntrackedRecording
from fhgbench.errors import InputError
from fhgbench.formats.video import SUFFIXES, VideoFile

_MISSING_CORPUS_HINT = (
    "Unpack videos.zip there, from cmpe.boun.edu.tr/pilab/pilabfiles/databases/buhmap. Without it, "
    "dataset=buhmap_reenacted (for a table, DATASET=buhmap_reenacted) has the same motion on other faces."
)


def load(path: str | Path | None = None, neutral: bool = False) -> Corpus:
    """Load the videos ``<subject>_<class>_<repetition>.avi``, searching `path` recursively."""
    directory, classes = get_corpus_directory(path, "buhmap"), get_classes(neutral)
    clips: dict[str, Clip] = {}
    for video_path in find_files(directory, SUFFIXES, _MISSING_CORPUS_HINT):
        name = video_path.stem.lower()
        if match := CLIP_NAME_PATTERN.fullmatch(name):
            if name in clips:
                raise InputError(f"{directory} has two videos named {name}. Keep one.")
            video, label = VideoFile(video_path), LABELS[int(match["class_number"]) - 1]
            clips[name] = Clip(name, match["subject"], UntrackedRecording(video_path.name, video), label, video=video)
    if not clips:
        raise InputError(f"{directory} has no videos named <subject>_<class>_<repetition>. {_MISSING_CORPUS_HINT}")
    return Corpus("buhmap", [clips[name] for name in sorted(clips) if clips[name].label in classes], classes)
