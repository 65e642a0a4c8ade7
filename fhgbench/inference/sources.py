"""Discovery of input recordings, and reading of their tracks."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fhgbench.data.points import PointMap
from fhgbench.data.track import ROTATION_KEYS, TRANSLATION_KEYS, Track
from fhgbench.data.video import Video
from fhgbench.errors import InputError
from fhgbench.formats import image, point_table, video
from fhgbench.formats.point_table import PointTable, is_point_table
from fhgbench.inference.overlay import OVERLAY_SUFFIX
from fhgbench.inference.timeline import TIMELINE_SUFFIX
from fhgbench.runtime.files import list_visible_files
from fhgbench.runtime.fingerprint import compute_digest, compute_file_digest
from fhgbench.signals.measurement import DENSE_POINTS, GAZE_COLUMNS, POSE_COLUMNS, FaceSignals, compute_signals
from fhgbench.tracking.tracked_video import CachedTracker

logger = logging.getLogger(__name__)

MAX_LISTED_IMAGES = 20  # per directory; more are reported as a count
REVIEW_VIDEO_SUFFIX = ".review.mp4"
_GENERATED_SUFFIXES = (OVERLAY_SUFFIX, TIMELINE_SUFFIX, REVIEW_VIDEO_SUFFIX)
_THUMBNAIL_PATTERN = "*.face[0-9]*.jpg"
_NEW_TAG_PATTERN = re.compile(r"\.new(-\d+)?$")
_FACE_TAG_PATTERN = re.compile(r"\.face\d+$")


def is_table(path: Path) -> bool:
    """Return whether a file has the suffix of a table, or else an unknown suffix and the header of a landmark table."""
    return path.suffix.lower() not in (*video.SUFFIXES, *image.SUFFIXES) and point_table.is_table_file(path)


def get_video_stem(table_path: Path) -> Path:
    """Return the path, without a suffix, of a table's video: a for a.csv, a.face1.csv and a.new.csv."""
    return table_path.with_name(_FACE_TAG_PATTERN.sub("", _NEW_TAG_PATTERN.sub("", table_path.stem)) or table_path.stem)


def find_sources(
    input_path: Path,
    with_frames: bool,
    generated_paths: Collection[Path] = (),
    with_videos: bool = True,
    with_tables: bool = True,
) -> list[Path]:
    """Return `input_path` if it is a file, otherwise the recordings below it. A warning names the skipped files.

    Parameters
    ----------
    input_path : Path
        A file, or a directory that is searched recursively.
    with_frames : bool
        Whether directories of images are videos.
    generated_paths : collection of Path, optional
        Output of previous runs, which is excluded without a warning.
    with_videos : bool, default=True
        Whether a video is preferred to its own tables. If False, the tables are preferred.
    with_tables : bool, default=True
        Whether landmark tables are recordings.

    Returns
    -------
    sources : list of Path
        Sorted paths, with each recording once.
    """
    if not input_path.exists():
        raise InputError(f"{input_path} does not exist.")
    if not input_path.is_dir():
        return [input_path]
    files = [path for path in list_visible_files(input_path) if path not in generated_paths]
    candidates = [
        path for path in files if not (path.name.endswith(_GENERATED_SUFFIXES) or path.match(_THUMBNAIL_PATTERN))
    ]
    table_files = set(filter(is_table, candidates))
    tables = [path for path in candidates if with_tables and path in table_files and is_point_table(path)]
    videos = [path for path in candidates if path not in table_files and video.is_video_file(path)]
    frame_directories = set(video.find_frame_directories(candidates) if with_frames else ())
    recognised_paths = {*tables, *videos}
    recognised_paths |= {path for path in files if path.parent in frame_directories and _is_image(path)}
    expected = "videos or landmark tables" if with_tables else "videos"
    _warn_skipped(f"are not {expected}", [path for path in files if path not in recognised_paths], input_path)
    links = [path for path in input_path.rglob("[!.]*") if path.is_symlink() and not path.is_file()]
    _warn_skipped("are broken links or links to directories", sorted(links), input_path)

    duplicates = _find_duplicates(tables, videos, with_videos)
    _warn_skipped("duplicate a video or table with the same name", duplicates, input_path)
    sources = sorted({*tables, *videos, *frame_directories} - set(duplicates))
    if not sources:
        raise InputError(f"{input_path} has no {expected}. For directories of frames, specify fps=30 or their rate.")
    return sources


def _find_duplicates(tables: Sequence[Path], videos: Sequence[Path], prefer_videos: bool) -> list[Path]:
    """Return the tables of videos (or the videos of tables), and each a.new.csv next to a corrected a.csv."""
    table_set, video_stems = set(tables), {path.with_suffix("") for path in videos}
    duplicates = {
        path
        for path in tables
        if _NEW_TAG_PATTERN.search(path.stem)
        and path.with_name(_NEW_TAG_PATTERN.sub("", path.stem) + path.suffix) in table_set
    }
    if prefer_videos:
        duplicates |= {path for path in tables if {path.with_suffix(""), get_video_stem(path)} & video_stems}
    else:
        table_stems = {path.with_suffix("") for path in tables}
        duplicates |= {path for path in videos if path.with_suffix("") in table_stems}
    return sorted(duplicates)


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in image.SUFFIXES


def _warn_skipped(reason: str, paths: Sequence[Path], input_path: Path) -> None:
    names = [str(path.relative_to(input_path)) for path in paths if not _is_image(path)]
    images_by_directory = defaultdict(list)
    for path in filter(_is_image, paths):
        images_by_directory[path.parent].append(str(path.relative_to(input_path)))
    for directory, images in images_by_directory.items():
        names += images if len(images) <= MAX_LISTED_IMAGES else [f"{len(images)} images in {directory}"]
    if names:
        logger.warning("These files %s, and were skipped: %s", reason, ", ".join(names))


def find_linked_video(path: Path) -> Path | None:
    """Return `path` for a video file, the video with the same stem for a table, and otherwise None."""
    if is_table(path):
        stem = get_video_stem(path)
        videos = video.find_videos_with_stem(path) or video.find_videos_with_stem(stem.with_name(stem.name + ".csv"))
        return next(iter(videos), None)
    return path if path.is_file() else None


def compute_content_digest(path: Path) -> str:
    """Return the digest of a recording, independent of its path, the tracker and the table options."""
    if path.is_dir():
        return compute_digest(*map(compute_file_digest, video.list_frame_files(path)))
    digest = compute_file_digest(path)
    return compute_digest(digest, *[None] * 5) if is_table(path) else digest  # as stored since format 1


@dataclass(frozen=True)
class RecordingReader:
    """Source of tracks: runs `tracker` on videos and reads landmark tables.

    The other parameters are those of `PointTable`. `fps` is also the frame rate of frame directories.
    `thread_count` is the number of decoder threads.
    """

    tracker: CachedTracker | None
    fps: float | None = None
    width: float | None = None
    height: float | None = None
    point_map: PointMap | None = None
    thread_count: int = 1

    def __post_init__(self) -> None:
        self._make_table(Path()).validate_options()

    def open_video(self, path: Path) -> Video | None:
        """Return the video at `path`, or None for a table."""
        return None if is_table(path) else video.open_video(path, self.fps, self.thread_count)

    def compute_track_key(self, path: Path) -> str:
        """Return the digest of everything that the tracks depend on."""
        if source_video := self.open_video(path):
            return self._require_tracker(path).compute_key(source_video)
        return self._make_table(path).compute_digest()

    def read_tracks(self, path: Path) -> list[Track]:
        """Return one track per face."""
        if source_video := self.open_video(path):
            return self._require_tracker(path).get_tracks(source_video)
        try:
            return self._make_table(path).read_all_faces(
                (), (POSE_COLUMNS, GAZE_COLUMNS, *ROTATION_KEYS, *TRANSLATION_KEYS), DENSE_POINTS
            )
        except InputError as error:
            # For analysis, the table options are top-level keys: fps, not dataset.fps.
            raise InputError(str(error).replace(" dataset.", " ")) from None

    def measure_tracks(self, path: Path, tracks: Sequence[Track]) -> list[FaceSignals]:
        """Return the signals of the tracks that `read_tracks` gives for `path`."""
        frame_size = (self.width, self.height) if self.width and self.height else None
        if source_video := self.open_video(path):
            frame_size = next(source_video.frames()).luma.shape[::-1]
        return [compute_signals(track, frame_size) for track in tracks]

    def allocate_threads(self, core_count: int, recording_count: int) -> "RecordingReader":
        """Return a copy whose decoder uses the cores that the other recordings' processes do not."""
        return replace(self, thread_count=max(1, core_count // recording_count))

    def _make_table(self, path: Path) -> PointTable:
        return PointTable(path, self.fps, self.width, self.height, None, self.point_map)

    def _require_tracker(self, path: Path) -> CachedTracker:
        if self.tracker is None:
            raise InputError(f"{path} is a video, and tracker=reference cannot track one. Use tracker=facemesh.")
        return self.tracker
