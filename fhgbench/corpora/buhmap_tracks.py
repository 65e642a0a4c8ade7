"""BUHMAP (section 4.4.1), as the OpenFace tracks published by Porta-Lorenzo et al. (2022)."""

import re
from pathlib import Path

from fhgbench.corpora.published import fetch_published_files, read_checksums
from fhgbench.corpora.still_files import get_corpus_directory
from fhgbench.data.clip import Clip, Corpus
from fhgbench.errors import InputError
from fhgbench.formats.point_table import PointTable

URL = (
    "https://raw.githubusercontent.com/mporta-gtm/GrammaticalFacialExpressions/"
    "1974b11c665357d0d4496736ed1a1067def2c915/data/BUHMAP_Features/"
)

LABELS = ("neutral", "shake", "head_up", "head_forward", "sad", "nod", "smile", "smile_nod")
"""In the order of the 1-based class numbers in the file names. The thesis's G1 is `shake`."""

CLIP_NAME_PATTERN = re.compile(r"(?P<subject>[^.].*)_(?P<class_number>[1-8])_\d+")


def get_classes(neutral: bool) -> list[str]:
    """Return the labels of G1 to G7, followed by "neutral" if `neutral` is true."""
    neutral_label, *gesture_labels = LABELS
    return [*gesture_labels, neutral_label] if neutral else gesture_labels


def load(path: str | Path | None = None, neutral: bool = False, url: str = URL) -> Corpus:
    """Load the tracks of the seven gestures.

    Parameters
    ----------
    path : str or Path, optional
        A directory of tracks, which are not verified. By default, the published files are downloaded if missing,
        and their checksums are verified.
    neutral : bool
        Include the eighth class.
    url : str
        The base URL of the published files.
    """
    directory = get_corpus_directory(path, "buhmap_tracks")
    if path is None:
        track_paths = fetch_published_files(url, read_checksums("buhmap_tracks"), directory)
    else:
        track_paths = sorted(directory.glob("*.csv"))
    clips = []
    for track_path in track_paths:
        if match := CLIP_NAME_PATTERN.fullmatch(track_path.stem):
            label = LABELS[int(match["class_number"]) - 1]
            clips.append(Clip(track_path.stem, match["subject"], PointTable(track_path), label))
    if not clips:
        raise InputError(
            f"{path} has no tracks named <subject>_<class>_<repetition>.csv. "
            "Omit dataset.path to download the published ones."
        )
    classes = get_classes(neutral)
    return Corpus("buhmap_tracks", [clip for clip in clips if clip.label in classes], classes)
