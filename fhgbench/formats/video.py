"""Discovery and streaming of video files and frame directories. PyAV is imported on first use."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fhgbench.data.video import Frame, Video
from fhgbench.errors import InputError, check_positive
from fhgbench.formats import image
from fhgbench.runtime.fingerprint import compute_digest, compute_file_digest

SUFFIXES = (
    ".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".flv", ".wmv", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".ogv",
    ".dv", ".mxf", ".3gp", ".vob",
)  # fmt: skip


def open_video(path: Path, fps: float | None = None, thread_count: int = 1) -> Video:
    """Open a video file with `thread_count` decoder threads, or a directory of frames with the frame rate `fps`."""
    if path.is_dir():
        if fps is None:
            raise InputError(
                f"{path} is a directory of frames, which have no timestamps. Specify the frame rate, such as fps=30."
            )
        check_positive("fps", fps)
        return FrameDirectory(path, fps)
    return VideoFile(path, thread_count)


def find_frame_directories(files: Iterable[Path]) -> list[Path]:
    """Return the parent directories of the images among `files`."""
    return sorted({path.parent for path in files if path.suffix.lower() in image.SUFFIXES})


def find_videos_with_stem(path: Path) -> list[Path]:
    """Return the video files that differ from `path` only in their suffix."""
    candidate_paths = (path.with_suffix(variant) for suffix in SUFFIXES for variant in (suffix, suffix.upper()))
    return list(filter(Path.is_file, candidate_paths))


def is_video_file(path: Path) -> bool:
    """Return whether a file has the suffix of a video, or else the content of one."""
    if path.suffix.lower() in (*SUFFIXES, *image.SUFFIXES):
        return path.suffix.lower() in SUFFIXES
    from fhgbench.formats.video_container import has_video_content

    return has_video_content(path)


@dataclass(frozen=True)
class VideoFile:
    """Video backed by one file. `thread_count` is the number of decoder threads, and does not affect the frames."""

    path: Path
    thread_count: int = field(default=1, compare=False, repr=False)

    def compute_digest(self) -> str:
        """Return the digest of the file content."""
        return compute_file_digest(self.path)

    def frames(self) -> Iterator[Frame]:
        """Yield the frames as a player shows them: upright, deinterlaced, with square pixels, at the player's times."""
        from fhgbench.formats.video_decoder import decode_frames

        return decode_frames(self.path, self.thread_count)


def list_frame_files(directory: Path) -> list[Path]:
    """Return the images of a directory in natural order: 9.png precedes 10.png."""
    files = (file for file in directory.glob("[!.]*") if file.suffix.lower() in image.SUFFIXES)
    return sorted(files, key=_get_natural_sort_key)


def _get_natural_sort_key(file: Path) -> list[int | str]:
    tokens = re.split(r"([0-9]+)", file.name)
    return [int(token) if index % 2 else token for index, token in enumerate(tokens)]


@dataclass(frozen=True)
class FrameDirectory:
    """Video backed by a directory of images at a constant frame rate."""

    path: Path
    fps: float

    def compute_digest(self) -> str:
        """Return the digest of the frame rate and the file contents."""
        return compute_digest(float(self.fps), *map(compute_file_digest, list_frame_files(self.path)))

    def frames(self) -> Iterator[Frame]:
        """Yield RGB frames in the natural order of the file names."""
        files = list_frame_files(self.path)
        if not files:
            raise InputError(f"{self.path} has no images ({', '.join(image.SUFFIXES)}).")
        expected_shape = None
        for frame_index, file in enumerate(files):
            pixels = image.read_image(file)
            expected_shape = expected_shape or pixels.shape
            if pixels.shape != expected_shape:
                raise InputError(
                    f"{file} is {pixels.shape[1]} × {pixels.shape[0]}, expected the size of {files[0].name}, "
                    f"{expected_shape[1]} × {expected_shape[0]}. Resize or remove it."
                )
            yield Frame(frame_index / self.fps, pixels)
