"""Any directory of images, with .pts files for those that are labelled."""

import re
from pathlib import Path

import numpy as np

from fhgbench.corpora.still_files import find_files, get_corpus_directory, read_stills
from fhgbench.data import points as p
from fhgbench.data.still import ImageCorpus, Still
from fhgbench.errors import InputError
from fhgbench.formats.image import SUFFIXES, ImageFile
from fhgbench.formats.point_files import read_pts
from fhgbench.runtime.fingerprint import compute_file_digest

_MAP_BY_POINT_COUNT: dict[int, p.PointMap] = p.MAP_BY_POINT_COUNT | {
    p.N_FIDUCIALS: [*range(p.N_FIDUCIALS), *[()] * (p.N_POINTS - p.N_FIDUCIALS)],
    20: p.BIOID_20,
    58: p.IMM_58,
    189: p.WEBMORPH_189,
}


def load(
    path: str | Path | None = None,
    origin: float = 1,
    subject_pattern: str | None = None,
    point_map: p.PointMap | None = None,
) -> ImageCorpus:
    """Load the images of a directory with their landmarks.

    Parameters
    ----------
    path : str or Path, optional
        The directory, which is searched recursively.
    origin : float
        The coordinate of the first pixel in the .pts files.
    subject_pattern : str, optional
        A regular expression whose first match in an image's relative path is the subject. By default, each distinct
        image is its own subject.
    point_map : sequence, optional
        The source indices of each of the 17 landmarks, for schemes that the point count does not identify.
    """
    directory = get_corpus_directory(path, "pts")
    image_paths = find_files(directory, SUFFIXES, "Set dataset.path to a directory of images and .pts files.")
    point_files = PointFileIndex(directory, origin, point_map)

    def read_still(image_path: Path) -> Still:
        name = image_path.relative_to(directory).as_posix()
        subject = _match_subject(name, subject_pattern) if subject_pattern else compute_file_digest(image_path)[:16]
        return Still(name, f"pts/{subject}", ImageFile(image_path), point_files.read_points(image_path))

    return ImageCorpus(f"pts ({directory.resolve().name})", read_stills(image_paths, read_still))


def _match_subject(name: str, pattern: str) -> str:
    try:
        match = re.search(pattern, name)
    except re.error as error:
        raise InputError(f"subject_pattern '{pattern}' is not a regular expression: {error}.") from None
    if not match:
        raise InputError(f"subject_pattern '{pattern}' does not match {name}. Change it, or rename the image.")
    return match[0]


class PointFileIndex:
    """The .pts files of a directory tree, indexed by case-insensitive stem."""

    def __init__(self, directory: Path, origin: float, point_map: p.PointMap | None = None) -> None:
        self.origin, self.point_map = origin, point_map
        self._paths_by_stem: dict[str, list[Path]] = {}
        self._image_directories = set()
        for path in sorted(directory.rglob("*")):
            if path.suffix.lower() == ".pts":
                self._paths_by_stem.setdefault(path.stem.lower(), []).append(path)
            elif path.suffix.lower() in SUFFIXES:
                self._image_directories.add(path.parent)

    def read_points(self, image_path: Path) -> np.ndarray:
        """Read an image's landmarks (17, 2), which are NaN if it has no .pts file.

        The file has the image's stem, and is in the image's directory or else in a directory without images.
        """
        candidates = self._paths_by_stem.get(image_path.stem.lower(), [])
        sibling_paths = [path for path in candidates if path.parent == image_path.parent]
        paths = sibling_paths or [path for path in candidates if path.parent not in self._image_directories]
        if len(paths) > 1:
            raise InputError(
                f"{image_path} matches both {paths[0]} and {paths[1]}. Move the correct file to the image's directory."
            )
        return self._read_file(paths[0]) if paths else np.full((p.N_POINTS, 2), np.nan)

    def _read_file(self, path: Path) -> np.ndarray:
        file_points = read_pts(path) - self.origin
        point_map = self.point_map or _MAP_BY_POINT_COUNT.get(len(file_points), ())
        indices = [index for entry in point_map for index in np.ravel(entry)]
        if len(point_map) != p.N_POINTS or not all(0 <= index < len(file_points) for index in indices):
            raise InputError(
                f"{path} has {len(file_points)} points. Set dataset.point_map to the 0-based index of each of the 17 "
                "points, or [] for one that is not labelled."
            )
        points = p.select_points(file_points, point_map)
        if p.compute_iod(points) == 0:
            raise InputError(f"{path} has an inter-ocular distance of 0. Correct or remove it.")
        return points
