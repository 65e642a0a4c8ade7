"""DeBruine and Jones's (2017) neutral frontal portraits: the London and Canada sets. CC BY 4.0."""

from pathlib import Path

from fhgbench.corpora.published import fetch_published_files, read_checksums
from fhgbench.corpora.still_files import find_files, get_corpus_directory, read_stills, require_companion_file
from fhgbench.data import points as p
from fhgbench.data.still import ImageCorpus, Still
from fhgbench.errors import InputError, make_unknown_choice_error
from fhgbench.formats.image import ImageFile
from fhgbench.formats.point_files import read_tem

URL = "https://raw.githubusercontent.com/debruine/webmorphR.stim/fa8b78fda2d659bb74ce62fcd99c4407551d2a77/inst/"
N_FILE_POINTS = 189
LONDON_SUBSETS = ("all", "training", "held_back")

HELD_OUT_SUBJECTS = tuple(
    f"london/{number}" for number in ("009", "019", "030", "041", "066", "087", "101", "114", "124", "134", "143")
)
"""Every ninth London subject. No shipped model is trained on them, so their images and re-enactments can test it."""


def load_london(path: str | Path | None = None, part: str = "all", url: str = URL + "neutral_front/") -> ImageCorpus:
    """Load the London set of 102 subjects.

    Parameters
    ----------
    path : str or Path, optional
        A local copy. By default, the published files are downloaded if missing, and their checksums are verified.
    part : {"all", "training", "held_back"}
        "held_back" selects the 11 `HELD_OUT_SUBJECTS`, and "training" the others.
    url : str
        The base URL of the published files.
    """
    if part not in LONDON_SUBSETS:
        raise make_unknown_choice_error("part", part, LONDON_SUBSETS)
    corpus = _load_portraits("london", path, url)
    if part == "all":
        return corpus
    select_held_out = part == "held_back"
    stills = [still for still in corpus.stills if (still.subject in HELD_OUT_SUBJECTS) == select_held_out]
    if not stills:
        raise InputError(f"{path} has none of the subjects of part={part}. Use part=all.")
    return ImageCorpus(f"london ({part})", stills)


def load_canada(path: str | Path | None = None, url: str = URL + "canada/") -> ImageCorpus:
    """Load the Canada set of 40 subjects. `path` and `url` are as for `load_london`."""
    return _load_portraits("canada", path, url)


def _load_portraits(name: str, path: str | Path | None, url: str) -> ImageCorpus:
    directory = get_corpus_directory(path, name)
    if path is None:
        published_paths = fetch_published_files(url, read_checksums(name), directory)
        template_paths = [file_path for file_path in published_paths if file_path.suffix == ".tem"]
    else:
        template_paths = find_files(directory, (".tem",), "Omit dataset.path to download the published ones.")

    def read_still(template_path: Path) -> Still:
        image_path = require_companion_file(template_path.with_suffix(".jpg"), template_path)
        file_points = read_tem(template_path)
        if len(file_points) != N_FILE_POINTS:
            raise InputError(
                f"{template_path} has {len(file_points)} points. Only the {N_FILE_POINTS}-point template is supported."
            )
        subject = f"{name}/{template_path.stem.partition('_')[0]}"
        points = p.select_points(file_points, p.WEBMORPH_189)
        return Still(image_path.name, subject, ImageFile(image_path), points, is_portrait=True)

    return ImageCorpus(name, read_stills(template_paths, read_still))
