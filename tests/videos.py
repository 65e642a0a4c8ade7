"""Videos of the synthetic face, encoded with PyAV so that the reader is tested against an independent writer."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

from fhgbench.corpora import synthetic
from fhgbench.data.points import compute_iod
from fhgbench.data.video import Frame


@cache
def render_gesture(label="nod", subject="s01"):
    """Return a gesture's RGB images and its exact points."""
    clips = synthetic.load(2, 1).clips
    clip = next(clip for clip in clips if (clip.label, clip.subject) == (label, subject))
    return [frame.image for frame in clip.video.frames()], clip.reference.read().points


def write_video(
    path,
    images,
    times=None,
    codec="mpeg4",
    pixel_format="yuv420p",
    rotation=0,
    options=None,
    *,
    container_format=None,
    codec_options=None,
    pixel_aspect_ratio=None,
    is_mirrored=False,
    audio_span=None,
    audio_codec="aac",
    fps=30,
):
    """Encode `images` at `times` in seconds, by default at `fps`. `rotation` is an anticlockwise display tag.

    `audio_span` is the (start, end) of an audio stream, which is silent except for a tone in its second half.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    time_base = 1 / Fraction(fps) if times is None or codec == "mpeg2video" else Fraction(1, 3000)
    times = np.arange(len(images)) / fps if times is None else times
    with av.open(str(path), "w", container_format, options=options or {}) as container:
        height, width = images[0].shape[:2]
        stream = container.add_stream(codec, fps, codec_options or {})
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = width, height, pixel_format
        context.bit_rate, context.time_base = 8_000_000, time_base
        if rotation or is_mirrored:
            stream.set_display_rotation(rotation, hflip=is_mirrored)
        if pixel_aspect_ratio:
            context.sample_aspect_ratio = pixel_aspect_ratio
        packets = _encode_tone(container.add_stream(audio_codec, 48_000), *audio_span) if audio_span else []
        for time, image in zip(times, images, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts, frame.time_base = round(time / time_base), time_base
            packets += stream.encode(frame)
        packets += stream.encode()
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def _encode_tone(stream, start, end):
    samples = 0.5 * np.sin(np.arange(round(48_000 * (end - start)), dtype=np.float32) / 10)
    samples[: len(samples) // 2] = 0
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.sample_rate, frame.time_base, frame.pts = 48_000, Fraction(1, 48_000), round(48_000 * start)
    return [*stream.encode(frame), *stream.encode()]


def generate_occluded_frames(image, points, seconds, direction, brightness=1.1, lateral_offset=0.0):
    """Yield 4 s of a still image, in which a synthetic hand crosses the face along the complex `direction`."""
    iod, centre = float(compute_iod(points)), complex(*points.mean(axis=0))
    cheek = centre + iod * (0.55 + 0.1j)
    colour = np.clip(brightness * image[int(cheek.imag), int(cheek.real)], 0, 255).tolist()

    def to_pixel(position):
        return round(position.real), round(position.imag)

    for time in np.arange(120) / 30:
        occluded, progress = image.copy(), (time - 1.3) / seconds - 0.5
        if abs(progress) < 0.7:
            palm = centre + iod * direction * (6 * progress + 1j * lateral_offset)
            cv2.ellipse(occluded, to_pixel(palm), to_pixel(iod * (0.7 + 0.8j)), 0, 0, 360, colour, -1, cv2.LINE_AA)
            for finger in (-0.5, -0.17, 0.17, 0.5):
                root, tip = palm + iod * finger, palm + iod * (1.3 * finger - 1.7j)
                cv2.line(occluded, to_pixel(root), to_pixel(tip), colour, round(0.27 * iod), cv2.LINE_AA)
        yield Frame(time, occluded)


CAMERA_MOTIONS = {
    "bump": lambda progress: (1, 10j * np.sin(np.pi * np.clip(2 * progress - 0.5, 0, 1)) ** 2),
    "zoom": lambda progress: (1 + 0.25 * np.sin(np.pi * progress / 2) ** 2, 0),
    "pan": lambda progress: (np.exp(0.02j * np.sin(2 * np.pi * progress)), 15 * np.sin(4 * np.pi * progress)),
}
"""The (factor, shift) about the image's centre, as complex numbers, for a progress from 0 to 1."""


def generate_camera_images(image, motion_name, rng, frame_count=75):
    """Yield noisy views of a still image from a camera that moves in the 30 middle frames."""
    height, width = image.shape[:2]
    noise = rng.integers(0, 5, (height + frame_count, width, 3), np.uint8)
    for index in range(frame_count):
        factor, shift = CAMERA_MOTIONS[motion_name](np.clip((index - frame_count / 2) / 30 + 0.5, 0, 1))
        shift += (1 - factor) * complex(width, height) / 2
        matrix = np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])
        view = cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
        yield cv2.add(view, noise[rng.integers(frame_count) :][:height])
