"""Opening of video containers with PyAV, and detection of truncated or damaged ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from fhgbench.errors import InputError

# Playlist formats are excluded, because they make FFmpeg open other files and URLs.
_DEMUXERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,dv,mxf,wtv,rm,nut,ivf,h264,hevc,mpegvideo,m4v,yuv4mpegpipe,gif"
_BROWSER_CODECS = {".mp4": (("h264",), ("aac",)), ".webm": (("vp8", "vp9"), ("opus", "vorbis"))}
MAX_DURATION_SHORTFALL = 1.0  # seconds; a header's duration may include padding that no packet covers


@contextmanager
def open_container(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Yield the container and its main video stream, or raise `InputError` if the file has none."""
    try:
        container = av.open(str(path.absolute()), container_options={"format_whitelist": _DEMUXERS})
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from None
    except av.FFmpegError:
        raise InputError(
            f"{path} cannot be opened as a video, so 0 frames were found. It is empty, truncated or not a video. "
            "Copy or export it again."
        ) from None
    with container:
        streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
        if not streams:
            raise InputError(f"{path} has no video stream. Pass the video file.")
        best_stream = container.streams.best("video")
        stream = next((stream for stream in streams if stream is best_stream), streams[0])
        if stream.codec_context is None:
            raise InputError(f"{path} has a video codec that FFmpeg cannot decode. Export it as H.264.")
        yield container, stream


def has_video_content(path: Path) -> bool:
    """Return whether a file is a video. Audio with cover art, GIF files and HEIF photographs are not."""
    try:
        with open_container(path) as (container, stream):
            return stream.frames != 1 and stream.codec_context.width > 0 and container.format.name != "gif"
    except InputError:
        return False


def is_browser_playable(path: Path) -> bool:
    """Return whether web browsers play a video, with its sound and at the times that `decode_frames` gives."""
    with open_container(path) as (container, stream):
        video_codecs, audio_codecs = _BROWSER_CODECS.get(path.suffix.lower(), ((), ()))
        return (
            container.format.name.startswith("matroska" if path.suffix.lower() == ".webm" else "mov")
            and stream.codec_context.name in video_codecs
            and stream.codec_context.pix_fmt in ("yuv420p", "yuvj420p")
            and all(
                audio.codec_context and audio.codec_context.name in audio_codecs for audio in container.streams.audio
            )
            and abs(get_start_time(container)) < 0.03
        )


def get_start_time(container: InputContainer) -> float:
    """Return the timestamp in seconds that a player shows as 0: the start of the earliest stream."""
    return (container.start_time or 0) / av.time_base


def get_frame_interval(stream: av.VideoStream) -> float:
    """Return the nominal time between frames, in seconds."""
    return 1 / float(stream.guessed_rate or 30)


def make_damage_error(path: Path, cause: str) -> InputError:
    """Build the error for a file that cannot be decoded completely."""
    return InputError(f"{path} is truncated or damaged: {cause}. Copy or export it again.")


def check_file_size(path: Path, container: InputContainer, stream: av.VideoStream) -> None:
    """Raise `InputError` if an MP4 or AVI file is shorter than its header states. Nothing is decoded."""
    expected_count = frame_count = 0
    if container.format.name.startswith("mov"):
        # The index is exact, unlike the header's frame count, which ignores edit lists.
        entries, file_size = stream.index_entries, path.stat().st_size
        if len(entries) and entries[-1].pos + entries[-1].size > file_size:
            expected_count, frame_count = len(entries), sum(entry.pos + entry.size <= file_size for entry in entries)
    elif container.format.name == "avi" and stream.duration:
        # FFmpeg reduces the duration in proportion to the missing bytes.
        expected_count, frame_count = stream.frames, stream.duration
    if frame_count < expected_count:
        raise make_damage_error(path, f"expected {expected_count} frames, got {frame_count}")


def get_declared_duration(container: InputContainer) -> float:
    """Return the header's duration in seconds, or 0 if it is an estimate or `check_file_size` supersedes it."""
    is_declared = container.duration_estimation_method == "stream"
    if not is_declared or container.format.name.startswith(("mov", "avi")):
        return 0.0
    return (container.duration or 0) / av.time_base


def is_demuxed_completely(path: Path) -> bool:
    """Return whether all streams demux without errors, and one of them reaches the declared duration.

    This distinguishes a pause or an early end of the video stream from lost data. Demuxers report the latter only
    in FFmpeg's log, which is captured in this separate pass because it is unsafe while decoder threads run.
    """
    with open_container(path) as (container, _):
        end_time, previous_level = 0.0, av.logging.get_level()
        was_skipping_repeated = av.logging.get_skip_repeated()
        av.logging.set_level(av.logging.ERROR)
        av.logging.set_skip_repeated(False)
        try:
            with av.logging.Capture() as messages:
                for packet in container.demux():
                    if packet.pts is not None:
                        end_time = max(end_time, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        except av.FFmpegError:
            return False
        finally:
            av.logging.set_level(previous_level)
            av.logging.set_skip_repeated(was_skipping_repeated)
        has_errors = any(source == container.format.name for _, source, _ in messages)
        return not has_errors and end_time + MAX_DURATION_SHORTFALL >= get_declared_duration(container)
