"""The IMM face database (Nordstrøm et al., 2004): 40 subjects under six conditions of pose, expression and light."""

from functools import partial
from pathlib import Path

from fhgbench.corpora.still_files import find_files, get_corpus_directory, read_stills, require_companion_file
from fhgbench.data import points as p
from fhgbench.data.still import ImageCorpus, Still
from fhgbench.errors import InputError
from fhgbench.formats.image import ImageFile
from fhgbench.formats.point_files import read_asf

IMAGE_SIZE = (640, 480)
N_FILE_POINTS = 58
_MISSING_CORPUS_HINT = (
    "Get the IMM face database from the Technical University of Denmark and unpack it there, or set dataset.path."
)


def load(path: str | Path | None = None, mend_eyes: bool = False) -> ImageCorpus:
    """Load the pairs ``<subject>-<type><m|f>.asf`` and ``.jpg``. The nose tip is not labelled.

    Nine files start one eye's outline at its inner corner, which swaps its two corners. `mend_eyes` corrects this.
    """
    point_paths = find_files(get_corpus_directory(path, "imm"), (".asf",), _MISSING_CORPUS_HINT)
    stills = read_stills(point_paths, partial(_read_still, sort_eye_corners=mend_eyes))
    return ImageCorpus("imm (eyes mended)" if mend_eyes else "imm", stills)


def _read_still(point_path: Path, sort_eye_corners: bool) -> Still:
    image_path = require_companion_file(point_path.with_suffix(".jpg"), point_path)
    relative_points = read_asf(point_path)
    if len(relative_points) != N_FILE_POINTS:
        raise InputError(f"{point_path} has {len(relative_points)} points, expected {N_FILE_POINTS}. Remove it.")
    points = p.select_points(relative_points * IMAGE_SIZE, p.IMM_58)
    if sort_eye_corners:
        points[:4] = points[points[:4, 0].argsort()]
    return Still(image_path.name, f"imm/{point_path.stem.partition('-')[0]}", ImageFile(image_path), points)
