"""Reading of video files and frame directories."""

import pickle
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from fhgbench.errors import InputError
from fhgbench.formats.video import is_video_file, open_video
from fhgbench.formats.video_encoder import write_video
from fhgbench.imaging.crop import Crop
from tests import videos


def make_frames(frame_count=12, size=(96, 64)):
    """Return frames with a pink top-left quadrant, and a grey level elsewhere that increases with the frame index."""
    grey_levels = np.arange(frame_count, dtype=np.uint8)
    images = np.zeros((frame_count, *size[::-1], 3), np.uint8) + grey_levels[:, None, None, None]
    images[:, : size[1] // 2, : size[0] // 2] = (250, 120, 120)
    return images


def make_noise():
    return np.random.default_rng(0).integers(256, size=(100, 64, 96, 3), dtype=np.uint8)


def read_times(path):
    return np.array([frame.time for frame in open_video(path).frames()])


def assert_frames_close(video, images, times=None):
    frames = list(video.frames())
    assert_allclose(
        [frame.time for frame in frames], np.arange(len(images)) / 30 if times is None else times, atol=2e-3
    )
    for frame, expected_image in zip(frames, images, strict=True):
        assert cv2.absdiff(frame.image, np.ascontiguousarray(expected_image)).mean() < 4
        assert np.corrcoef(frame.luma.ravel(), cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY).ravel())[0, 1] > 0.9


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.avi", "mpeg4"), ("a.flv", "flv"), ("a.mkv", "mpeg4"), ("Çağrı, 50%=a.MOV", "mpeg4")],
)
def test_common_formats_give_rgb_frames_with_timestamps(tmp_path, name, codec):
    assert_frames_close(open_video(videos.write_video(tmp_path / name, make_frames(), codec=codec)), make_frames())


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_a_rotation_tag_is_applied(tmp_path, quarter_turns):
    stored = np.rot90(make_frames(), -quarter_turns, axes=(1, 2))
    assert_frames_close(
        open_video(videos.write_video(tmp_path / "a.mp4", stored, rotation=90 * quarter_turns)), make_frames()
    )


def test_greyscale_video_is_converted_to_rgb(tmp_path):
    grey = make_frames()[..., :1].repeat(3, axis=3)
    assert_frames_close(
        open_video(videos.write_video(tmp_path / "a.mkv", grey, codec="ffv1", pixel_format="gray")), grey
    )


def test_4k_video_is_read(tmp_path):
    images = make_frames(2, (3840, 2160))
    assert_frames_close(open_video(videos.write_video(tmp_path / "a.mp4", images)), images)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_variable_frame_rate_preserves_timestamps(tmp_path, name):
    times = np.r_[np.arange(20) / 30, 1 + np.arange(20) / 5]
    assert_frames_close(
        open_video(
            videos.write_video(tmp_path / name, make_frames(40), times, "mpeg4" if "avi" in name else "libx264")
        ),
        make_frames(40),
        times,
    )


@pytest.mark.parametrize(("name", "options"), [("a.avi", {}), ("a.mkv", {}), ("a.mp4", {"movflags": "faststart"})])
def test_a_truncated_file_is_rejected_with_both_frame_counts(tmp_path, name, options):
    path = videos.write_video(tmp_path / name, make_noise(), options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"expected 100 frames, got [45]\d\."):
        list(open_video(path).frames())


@pytest.mark.parametrize("content", [b"", b"frame,timestamp\n" * 500])
def test_a_non_video_file_is_rejected_without_stderr_output(tmp_path, capfd, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.mp4 cannot be opened"):
        list(open_video(tmp_path / "a.mp4").frames())
    assert not capfd.readouterr().err


def test_a_frame_directory_is_read_in_numeric_order_without_hidden_files(tmp_path):
    for frame_index, image in enumerate(make_frames()):
        cv2.imwrite(str(tmp_path / f"frame{frame_index}.png"), image[..., ::-1])
    (tmp_path / "._frame1.png").write_bytes(b"\0")
    assert_frames_close(open_video(tmp_path, fps=30), make_frames())
    with pytest.raises(InputError, match="fps=30"):
        open_video(tmp_path)


@pytest.mark.parametrize(
    ("name", "codec", "size", "fps"),
    [("a.mts", "libx264", (96, 64), 30), ("a.mpg", "mpeg2video", (96, 64), 30), ("a.dv", "dvvideo", (720, 576), 25)],
)
def test_interlaced_fields_are_blended(tmp_path, name, codec, size, fps):
    images = np.full((6, *size[::-1], 3), 60, np.uint8)
    images[:, ::2] = 180
    options = {"flags": "+ildct+ilme"}
    path = videos.write_video(tmp_path / name, images, codec=codec, codec_options=options, fps=fps)
    frames = list(open_video(path).frames())
    assert_allclose([frame.time for frame in frames], np.arange(6) / fps, atol=1e-3)
    assert_allclose([frame.image for frame in frames], 120, atol=8)
    assert np.ptp(frames[0].luma) < 8


@pytest.mark.parametrize(("name", "rotation"), [("a.mp4", 0), ("a.mkv", 0), ("a.ts", 0), ("a.mov", 90)])
def test_non_square_pixels_are_stretched_before_the_rotation(tmp_path, name, rotation):
    displayed = make_frames()
    path = videos.write_video(
        tmp_path / name, displayed[:, :, ::2], codec="libx264", rotation=rotation, pixel_aspect_ratio=Fraction(2)
    )
    assert_frames_close(open_video(path), np.rot90(displayed, rotation // 90, axes=(1, 2)))


def test_a_mirroring_tag_is_applied(tmp_path):
    path = videos.write_video(tmp_path / "a.mp4", make_frames()[:, :, ::-1], is_mirrored=True)
    assert_frames_close(open_video(path), make_frames())


@pytest.mark.parametrize("pixel_format", ["yuv420p10le", "yuv444p", "yuvj420p"])
def test_other_pixel_formats_are_read(tmp_path, pixel_format):
    path = videos.write_video(tmp_path / "a.mp4", make_frames(), codec="libx264", pixel_format=pixel_format)
    assert_frames_close(open_video(path), make_frames())


def test_an_edit_list_hides_frames(tmp_path):
    path = videos.write_video(tmp_path / "a.mp4", make_frames(60), np.arange(-45, 15) / 30, "libx264")
    with av.open(path) as container:
        assert container.streams.video[0].frames == 60
    assert_frames_close(open_video(path), make_frames(60)[45:])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
@pytest.mark.parametrize(("video_start", "audio_span"), [(0, (0, 3)), (1.5, (0, 2)), (11.5, (10, 12)), (10, None)])
def test_times_start_at_the_earliest_stream(tmp_path, name, video_start, audio_span):
    times = video_start + np.arange(12) / 30
    path = videos.write_video(tmp_path / name, make_frames(), times, "libx264", audio_span=audio_span)
    # AAC starts 21 ms early.
    assert_allclose(read_times(path), times - (audio_span[0] if audio_span else video_start), atol=0.025)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_long_pause_in_the_video_stream_is_not_its_end(tmp_path, name):
    times = np.r_[np.arange(6), 3600 + np.arange(6)] / 30
    path = videos.write_video(tmp_path / name, make_frames(), times, audio_span=(0, 121), audio_codec="ac3")
    assert_allclose(read_times(path), times, atol=0.01)


@pytest.mark.parametrize("name", ["a.avi", "a.h264"])
def test_reordered_frames_without_presentation_timestamps_get_regular_times(tmp_path, name):
    assert_frames_close(open_video(videos.write_video(tmp_path / name, make_frames(), codec="libx264")), make_frames())


def test_concatenated_transport_streams_continue_in_time_and_size(tmp_path):
    segments = [make_frames(30), make_frames(30, (48, 32))]
    contents = [videos.write_video(tmp_path / "a.ts", images, codec="libx264").read_bytes() for images in segments]
    (tmp_path / "a.ts").write_bytes(b"".join(contents))
    assert_frames_close(open_video(tmp_path / "a.ts"), [*segments[0], *segments[0]])


def test_a_capture_that_starts_between_key_frames_is_read_from_the_next(tmp_path):
    path = videos.write_video(
        tmp_path / "a.ts", make_noise(), codec="libx264", codec_options={"g": "50", "sc_threshold": "0"}
    )
    path.write_bytes(path.read_bytes()[path.stat().st_size // 4 // 188 * 188 :])
    assert len(read_times(path)) == 50


@pytest.mark.parametrize("thread_count", [1, 2])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts", "a.flv"])
def test_damage_inside_a_file_is_an_error(tmp_path, capfd, name, thread_count):
    path = videos.write_video(tmp_path / name, make_noise()[:40], codec="libx264")
    assert len(list(open_video(path, thread_count=thread_count).frames())) == 40
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) * 3 // 4] = bytes(len(content) * 3 // 4 - len(content) // 2)
    path.write_bytes(content)
    with pytest.raises(InputError, match="truncated or damaged"):
        list(open_video(path, thread_count=thread_count).frames())
    assert not capfd.readouterr().err


def test_videos_are_recognised_by_content_and_playlists_are_not_followed(tmp_path):
    videos.write_video(tmp_path / "a.mp4", make_frames())
    videos.write_video(tmp_path / "take.001", make_frames(), container_format="mpegts")
    (tmp_path / "list.dat").write_text("ffconcat version 1.0\nfile a.mp4\n")
    (tmp_path / "notes.nfo").write_text("text " * 1000)
    (tmp_path / "photo.raw").write_bytes(cv2.imencode(".jpg", make_frames()[0])[1].tobytes())
    assert sorted(path.name for path in tmp_path.iterdir() if is_video_file(path)) == ["a.mp4", "take.001"]


def test_decoded_frames_can_be_copied_and_pickled(tmp_path):
    frame = next(open_video(videos.write_video(tmp_path / "a.mp4", make_frames())).frames())
    assert (pickle.loads(pickle.dumps(frame)).image == frame.image).all()
    assert not replace(frame, image=np.zeros_like(frame.image)).luma.any()


@pytest.mark.parametrize(
    ("name", "audio_codec", "start"), [("a.mp4", "aac", 0), ("a.mts", "ac3", 5), ("a.mkv", "flac", 0)]
)
def test_a_written_video_is_h264_with_the_sources_times_and_audio(tmp_path, name, audio_codec, start):
    times = 0.5 + np.r_[np.arange(6) / 30, 0.5 + np.arange(6) / 10]
    source = videos.write_video(
        tmp_path / name, make_frames(), start + times, "libx264", audio_span=(start, start + 2), audio_codec=audio_codec
    )
    odd_frames = (replace(frame, image=frame.image[:-1, :-1]) for frame in open_video(source).frames())
    write_video(tmp_path / "out.mp4", odd_frames, 30, source)
    assert_frames_close(open_video(tmp_path / "out.mp4"), make_frames(), read_times(source))
    with av.open(tmp_path / "out.mp4") as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    assert (np.flatnonzero(abs(samples) > 0.1)[[0, -1]] / 48_000).tolist() == pytest.approx([1, 2], abs=0.03)


@pytest.mark.parametrize(("rotation", "is_mirrored"), [(0, False), (90, False), (180, False), (270, False), (90, True)])
def test_crops_from_converted_regions_equal_those_from_the_whole_frame(tmp_path, rotation, is_mirrored):
    rng = np.random.default_rng(0)
    image = cv2.resize(rng.integers(0, 256, (60, 80, 3), np.uint8), (800, 600))
    path = videos.write_video(tmp_path / "a.mp4", [image], rotation=rotation, is_mirrored=is_mirrored)
    (frame,) = open_video(path).frames()
    assert not isinstance(frame.lazy_image, np.ndarray) and frame.lazy_image.shape == frame.image.shape
    for centre, side in rng.uniform((-100, -100, 10, -60), (900, 900, 200, 60), (30, 4)).view(complex):
        crop = Crop.from_centre(centre, side, 32)  # Some are partly or wholly outside the frame.
        assert_allclose(crop.extract_image(frame.lazy_image), crop.extract_image(frame.image).astype(int), atol=2)
