"""Videos of acted emotions by Javanese actors (2black0/video-emotion-recognition-javanese; MIT licence)."""

import re
from pathlib import Path

from fhgbench.corpora.published import fetch_published_files, read_checksums
from fhgbench.corpora.still_files import find_files, get_corpus_directory
from fhgbench.data.clip import Clip, Corpus
from fhgbench.data.video import UntrackedRecording
from fhgbench.errors import InputError
from fhgbench.formats.point_table import PointTable
from fhgbench.formats.video import VideoFile

URL = (
    "https://raw.githubusercontent.com/2black0/video-emotion-recognition-javanese/"
    "70501335ad99f927cbf7e06eda918941d38ede41/dataset-resize/"
)
LABELS = ("neutral", "sad", "happy", "surprise", "fear", "anger")
"""In the order of the 1-based emotion numbers in the file names."""

_NAME_PATTERN = re.compile(r"(?P<actor>[0-9]+)-[0-9]+-0(?P<emotion>[1-6])_[0-9]+")


def load(path: str | Path | None = None, url: str = URL) -> Corpus:
    """Load the 192 videos of 8 actors and 6 emotions.

    A table ``reference/<video stem>.csv`` in the corpus directory becomes that video's reference points.

    Parameters
    ----------
    path : str or Path, optional
        A local copy, which is searched recursively and not verified. By default, the published videos are downloaded
        if missing, and their checksums are verified.
    url : str
        The base URL of the published files.
    """
    directory = get_corpus_directory(path, "javanese")
    if path is None:
        video_paths = fetch_published_files(url, read_checksums("javanese"), directory / "videos")
    else:
        video_paths = find_files(directory, (".mp4",), "Omit dataset.path to download the published ones.")
    clips = []
    for video_path in video_paths:
        match = _NAME_PATTERN.fullmatch(video_path.stem)
        if not match:
            raise InputError(f"{video_path} is not named <actor>-<take>-<emotion>_01.mp4. Rename or remove it.")
        clip_id, video = f"videos/{video_path.name}", VideoFile(video_path)
        reference_path = directory / "reference" / f"{video_path.stem}.csv"
        reference = PointTable(reference_path) if reference_path.is_file() else None
        recording = reference or UntrackedRecording(clip_id, video)
        label = LABELS[int(match["emotion"]) - 1]
        clips.append(Clip(clip_id, f"actor{match['actor']}", recording, label, video=video, reference=reference))
    return Corpus("javanese", clips, sorted({clip.label for clip in clips}))
