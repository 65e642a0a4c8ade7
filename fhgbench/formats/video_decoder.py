"""Decoding of a video file into frames with the geometry and the timestamps that a player shows."""

from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard

from fhgbench.data.track import MAX_BRIDGED_GAP
from fhgbench.data.video import Frame
from fhgbench.errors import InputError
from fhgbench.formats import video_container
from fhgbench.formats.video_container import make_damage_error
from fhgbench.formats.video_conversion import DisplayConverter

MAX_PIXELS = 8192 * 4320
MAX_THREADS = 4  # With more, the tracker is the bottleneck.
BATCH_PIXELS, MAX_BATCH_SIZE = 4_000_000, 8  # Frames are decoded in batches, while the decoder is in the CPU's cache.
MIN_DISCONTINUITY = 0.5  # seconds; a larger backward step is a restart of the clock, as in concatenated files


def decode_frames(path: Path, thread_count: int = 1) -> Iterator[Frame]:
    """Yield the frames of a video file, and raise `InputError` if any of them is missing or damaged."""
    with video_container.open_container(path) as (container, stream):
        video_container.check_file_size(path, container, stream)
        codec = stream.codec_context
        if codec.width * codec.height > MAX_PIXELS:
            raise InputError(f"{path} has frames larger than 8K ({codec.width} × {codec.height}). Downscale it.")
        codec.thread_count, codec.thread_type = min(thread_count, MAX_THREADS), "AUTO"
        for other_stream in container.streams:
            if other_stream is not stream:
                other_stream.discard = Discard.all

        clock, converter = _Clock(container, stream), None
        batch_size = min(max(BATCH_PIXELS // max(codec.width * codec.height, 1), 1), MAX_BATCH_SIZE)
        try:
            for decoded in _read_ahead(_decode_stream(container, stream), batch_size):
                time = clock.compute_time(decoded)
                if decoded.is_corrupt or decoded.decode_error_flags:
                    raise make_damage_error(path, f"the frame at {time:.2f} s has decoding errors")
                if converter is None:  # DV has its pixel aspect ratio only in the frames.
                    pixel_aspect_ratio = stream.sample_aspect_ratio or codec.sample_aspect_ratio or 1
                    converter = DisplayConverter(decoded, float(pixel_aspect_ratio))
                yield converter.make_frame(time, decoded)
        except av.FFmpegError as error:
            cause = f"decoding failed after {clock.frame_count} frames, at {clock.end_time:.2f} s ({error.strerror})"
            raise make_damage_error(path, cause) from None
        declared_duration = video_container.get_declared_duration(container)

    if not clock.frame_count:
        raise make_damage_error(path, "0 frames could be decoded")
    has_early_end = clock.end_time + 2 * clock.interval < declared_duration
    if (has_early_end or clock.pause_time is not None) and not video_container.is_demuxed_completely(path):
        if clock.pause_time is not None:
            raise make_damage_error(path, f"frames are missing after {clock.pause_time:.2f} s")
        expected_count = round(declared_duration / clock.interval)
        raise make_damage_error(path, f"expected {expected_count} frames, got {clock.frame_count}")


def _read_ahead(frames: Iterator[av.VideoFrame], batch_size: int) -> Iterator[av.VideoFrame]:
    """Yield `frames`, which are decoded in batches. The frames that precede an error are yielded before it."""
    batch: list[av.VideoFrame] = []
    try:
        for frame in frames:
            batch.append(frame)
            if len(batch) == batch_size:
                yield from batch
                batch.clear()
    except av.FFmpegError:
        yield from batch
        raise
    yield from batch


def _decode_stream(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """Yield decoded frames. Errors before the first key frame are ignored: a capture can start at any packet."""
    has_key_frame, expected_dts = False, None
    is_transport_stream = container.format.name == "mpegts"
    for packet in container.demux(stream):
        if not packet.size:  # It marks a repeated frame or the end, and would flush the decoder.
            continue
        has_key_frame = has_key_frame or packet.is_keyframe
        # Concatenated transport streams have a corrupt flag at each join, which is an error only if frames are lost.
        has_lost_frames = expected_dts is not None and packet.dts is not None and packet.dts > expected_dts
        if has_lost_frames or (packet.is_corrupt and not is_transport_stream):
            raise av.InvalidDataError(0, "incomplete packet")
        expected_dts = None
        if packet.is_corrupt and packet.dts is not None and packet.duration:
            expected_dts = packet.dts + 2.5 * packet.duration
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            if has_key_frame:
                raise
    yield from stream.decode(None)


class _Clock:
    """Conversion of a stream's timestamps to strictly increasing times on the container's timeline, in seconds."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self.interval = video_container.get_frame_interval(stream)
        self.frame_count = 0
        self.pause_time: float | None = None  # The start of the first long interval between frames.
        self._time = -self.interval
        self._origin = video_container.get_start_time(container)
        self._tick = float(stream.time_base)
        # AVI stores only decoding timestamps, which are late by the decoder's reordering delay.
        self._uses_dts = container.format.name == "avi"

    @property
    def end_time(self) -> float:
        return self._time + self.interval

    def compute_time(self, decoded: av.VideoFrame) -> float:
        timestamp = decoded.dts if self._uses_dts else decoded.best_effort_timestamp
        time = self.end_time if timestamp is None else timestamp * self._tick - self._origin
        if not self.frame_count:
            # The container's start time is rounded to microseconds.
            if time < 1e-6 or (self._uses_dts and decoded.dts != decoded.pts):
                self._origin, time = self._origin + time, 0.0
        elif time < self._time - MIN_DISCONTINUITY:
            self._origin, time = self._origin + time - self.end_time, self.end_time
        elif time < self._time + 1e-4:  # A duplicate timestamp.
            time = self._time + self.interval / 2
        elif time > self._time + MAX_BRIDGED_GAP and self.pause_time is None:
            self.pause_time = self._time
        self._time, self.frame_count = time, self.frame_count + 1
        return time
