"""The FRGC range images of the University of Notre Dame (section 3.1.4)."""

import re
from pathlib import Path

from fhgbench.corpora.pts import PointFileIndex
from fhgbench.corpora.still_files import find_files, get_corpus_directory, read_stills, require_companion_file
from fhgbench.data.still import ImageCorpus, Still
from fhgbench.errors import InputError
from fhgbench.formats.range_images import RangeScan

_SCAN_NAME_PATTERN = re.compile(r"(?P<subject>\d+)d(?P<number>\d+)\.abs(\.gz)?")
_MISSING_CORPUS_HINT = (
    "Request FRGC 2.0 from the University of Notre Dame and unpack it there, or set dataset.path. "
    "For range images without it, use dataset=synthetic_stills."
)


def load(path: str | Path | None = None, origin: float = 1) -> ImageCorpus:
    """Load the scans ``<subject>d<n>.abs`` or ``.abs.gz`` with their photographs ``<subject>d<n + 1>.ppm``.

    The thesis's landmarks are not public, so they are read from .pts files with the photographs' stems. `origin` is
    the coordinate of the first pixel in those files.
    """
    directory = get_corpus_directory(path, "frgc")
    scan_paths = find_files(directory, (".abs", ".abs.gz"), _MISSING_CORPUS_HINT)
    # A scan may be present both compressed and uncompressed.
    unique_scan_paths = {scan.with_name(scan.name.removesuffix(".gz")): scan for scan in scan_paths}.values()
    point_files = PointFileIndex(directory, origin)

    def read_still(scan_path: Path) -> Still:
        match = _SCAN_NAME_PATTERN.fullmatch(scan_path.name)
        if not match:
            raise InputError(f"{scan_path} is not named <subject>d<number>.abs. Rename or remove it.")
        image_name = f"{match['subject']}d{int(match['number']) + 1}.ppm"
        image_path = require_companion_file(scan_path.with_name(image_name), scan_path)
        points = point_files.read_points(image_path)
        return Still(image_name, f"frgc/{match['subject']}", RangeScan(image_path, scan_path), points)

    return ImageCorpus("frgc", read_stills(unique_scan_paths, read_still), has_depth=True)
