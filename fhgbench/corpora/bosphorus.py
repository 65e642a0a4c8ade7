"""The Bosphorus 3D face database (section 3.3.2)."""

import re
from pathlib import Path

import numpy as np

from fhgbench.corpora.still_files import find_files, get_corpus_directory, read_stills, require_companion_file
from fhgbench.data.still import ImageCorpus, Still
from fhgbench.errors import InputError
from fhgbench.formats.point_files import read_lm2
from fhgbench.formats.range_images import RangeScan

LANDMARK_NAMES = (
    "Outer left eye corner", "Inner left eye corner", "Inner right eye corner", "Outer right eye corner",
    "Left mouth corner", "Right mouth corner", "Nose tip",
    "Outer left eyebrow", "Middle left eyebrow", "Inner left eyebrow",
    "Inner right eyebrow", "Middle right eyebrow", "Outer right eyebrow",
    "Left nose peak", "Right nose peak", "Upper lip outer middle", "Lower lip outer middle",
)  # fmt: skip

_EXCLUDED_SCAN_PATTERN = re.compile(r"_(IGN|YR_[LR]90)_")
_MISSING_CORPUS_HINT = (
    "Request the Bosphorus database from Boğaziçi University and unpack it there, or set dataset.path. "
    "For range images without it, use dataset=synthetic_stills."
)


def load(path: str | Path | None = None) -> ImageCorpus:
    """Load the scans ``bs<subject>_<class>_<code>_<repetition>.bnt`` with their .png and .lm2 files.

    As in the thesis, the yaw is at most 45°.
    """
    directory = get_corpus_directory(path, "bosphorus")
    all_scan_paths = find_files(directory, (".bnt",), _MISSING_CORPUS_HINT)
    scan_paths = [scan_path for scan_path in all_scan_paths if not _EXCLUDED_SCAN_PATTERN.search(scan_path.name)]
    if not scan_paths:
        raise InputError(f"{directory} has only profiles and ignored scans. Unpack the rest of the corpus there.")
    return ImageCorpus("bosphorus", read_stills(scan_paths, _read_still), has_depth=True)


def _read_still(scan_path: Path) -> Still:
    image_path = require_companion_file(scan_path.with_suffix(".png"), scan_path)
    points_by_name = read_lm2(require_companion_file(scan_path.with_suffix(".lm2"), scan_path))
    points = np.array([points_by_name.get(name, (np.nan, np.nan)) for name in LANDMARK_NAMES])
    subject = f"bosphorus/{scan_path.stem.partition('_')[0]}"
    return Still(image_path.name, subject, RangeScan(image_path, scan_path), points)
