"""Encoding of frames as an H.264 MP4 file, with the audio of a source video."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.filter import Graph
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from fhgbench.data.video import Frame
from fhgbench.errors import InputError
from fhgbench.formats.video_container import get_start_time, open_container
from fhgbench.runtime.files import write_atomically

TIME_BASE = Fraction(1, 90_000)
SAMPLE_RATE = 48_000
_H264_OPTIONS = {"preset": "veryfast", "crf": "21"}


def write_video(path: Path, frames: Iterable[Frame], fps: float, audio_source: Path | None = None) -> None:
    """Write an MP4 file atomically, or raise `OSError`.

    Parameters
    ----------
    path : Path
        Output file.
    frames : iterable of Frame
        Frames of equal size, which keep their timestamps. An odd width or height is padded by one pixel.
    fps : float
        Nominal frame rate.
    audio_source : Path, optional
        Video file on the same timeline. Its main audio stream, if it has one, is encoded as AAC.
    """
    try:
        with write_atomically(path) as temporary_path, ExitStack() as stack:
            options = {"movflags": "+faststart"}
            output = stack.enter_context(av.open(str(temporary_path.absolute()), "w", "mp4", options=options))
            source = stack.enter_context(open_container(audio_source))[0] if audio_source else None
            _encode_streams(output, iter(frames), fps, source)
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _encode_streams(
    output: OutputContainer, frames: Iterator[Frame], fps: float, source: InputContainer | None
) -> None:
    first_frame = next(frames)
    height, width = first_frame.image.shape[:2]
    rate = Fraction(fps).limit_denominator(1001)
    stream = output.add_stream("libx264", rate, _H264_OPTIONS)
    codec = stream.codec_context
    codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
    codec.time_base, codec.thread_type = TIME_BASE, "FRAME"
    codec.colorspace, codec.color_range = 1, ColorRange.MPEG  # 1 is BT.709.
    # With B-frames, the muxer derives a wrong duration from variable frame intervals.
    codec.max_b_frames = 0
    audio_packets: Iterator[av.Packet] = iter(())
    if source and source.streams.audio:
        audio_packets = _encode_audio(source, output.add_stream("aac", SAMPLE_RATE, layout="stereo"))

    reformatter, audio_time = VideoReformatter(), -np.inf
    for frame in chain([first_frame], frames):
        # Interleave the streams, so that the muxer does not buffer one of them.
        while audio_time < frame.time and (packet := next(audio_packets, None)) is not None:
            audio_time = float((packet.pts or 0) * packet.time_base)
            output.mux(packet)
        pixels = frame.image
        if height % 2 or width % 2:
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        yuv_frame = reformatter.reformat(
            av.VideoFrame.from_ndarray(pixels, "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        yuv_frame.pts, yuv_frame.time_base = round(frame.time / TIME_BASE), TIME_BASE
        yuv_frame.duration = round(1 / (rate * TIME_BASE))
        output.mux(stream.encode(yuv_frame))
    output.mux(stream.encode())
    for packet in audio_packets:
        output.mux(packet)


def _encode_audio(source: InputContainer, stream: av.AudioStream) -> Iterator[av.Packet]:
    """Yield AAC packets that start at time 0 of the source's timeline, with silence in the gaps."""
    graph, start_time = None, get_start_time(source)
    end_time = 0.0
    for decoded in _decode_audio(source):
        time = end_time if decoded.time is None else decoded.time - start_time
        if time < end_time - 0.5:  # The clock restarts, as in concatenated files.
            start_time, time = start_time + time - end_time, end_time
        end_time = time + decoded.samples / decoded.sample_rate
        decoded.pts, decoded.time_base = round(time * decoded.sample_rate), Fraction(1, decoded.sample_rate)
        graph = graph or _build_audio_graph(decoded)
        graph.push(decoded)
        yield from _drain_graph(graph, stream)
    if graph:
        graph.push(None)
        yield from _drain_graph(graph, stream)
    yield from stream.encode()


def _decode_audio(source: InputContainer) -> Iterator[av.AudioFrame]:
    stream = source.streams.best("audio") or source.streams.audio[0]
    if stream.codec_context is None:
        raise InputError(f"{source.name} has an audio codec that FFmpeg cannot decode. Export it with AAC audio.")
    for packet_index, packet in enumerate(source.demux(stream)):
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            if packet_index:  # A capture can start inside a packet.
                raise InputError(f"{source.name} has damaged audio. Copy or export it again.") from None


def _build_audio_graph(template: av.AudioFrame) -> Graph:
    graph = Graph()
    graph.link_nodes(
        graph.add_abuffer(
            sample_rate=template.sample_rate,
            format=template.format,
            layout=template.layout,
            time_base=template.time_base,
        ),
        graph.add("aresample", f"{SAMPLE_RATE}:async=1:first_pts=0"),
        graph.add("aformat", "sample_fmts=fltp:channel_layouts=stereo"),
        graph.add("abuffersink"),
    ).configure()
    return graph


def _drain_graph(graph: Graph, stream: av.AudioStream) -> Iterator[av.Packet]:
    while True:
        try:
            resampled = graph.pull()
        except (av.BlockingIOError, av.EOFError):
            return
        assert isinstance(resampled, av.AudioFrame)
        yield from stream.encode(resampled)
