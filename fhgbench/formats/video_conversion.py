"""Conversion of decoded frames to the geometry that a player shows, and to RGB only where pixels are read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter

from fhgbench.data.video import Frame, LazyFrame

MIN_REGION_FRAME_PIXELS = 400_000  # A smaller frame is converted whole, which is faster than copying a region.
_LUMA_PLANE_FORMATS = {"gray", "nv12", "yuv411p", "yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p"}


class DisplayConverter:
    """Conversion of decoded frames to upright, progressive images with square pixels and the first frame's size."""

    def __init__(self, first_frame: av.VideoFrame, pixel_aspect_ratio: float) -> None:
        self._reformatter = VideoReformatter()
        self._stored_size = first_frame.width, first_frame.height
        self._pixel_aspect_ratio = pixel_aspect_ratio if 0.25 <= pixel_aspect_ratio <= 4 else 1.0
        self._size = round(first_frame.width * self._pixel_aspect_ratio), first_frame.height
        # The display matrix maps (x, y) to (a x + c y, b x + d y). Unlike a rotation angle, it includes reflections.
        matrix = first_frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        self._is_transposed = abs(b) > abs(a)
        self._flips = (c < 0, b < 0) if self._is_transposed else (a < 0, d < 0)
        self._flip_code = {(True, False): 1, (False, True): 0, (True, True): -1}.get(self._flips)

    def make_frame(self, time: float, decoded: av.VideoFrame) -> Frame:
        """Return a frame whose arrays are computed on first access, if the pixel format has a luma plane."""
        if decoded.format.name not in _LUMA_PLANE_FORMATS or decoded.planes[0].line_size < 0:
            return Frame(time, self._convert_to_rgb(decoded))
        loaders = partial(self._convert_to_rgb, decoded), partial(self._get_luma, decoded)
        if not self._supports_regions(decoded):
            return LazyFrame.from_loaders(time, *loaders)
        height, width = self._size if self._is_transposed else self._size[::-1]
        lazy_image = _LazyImage((height, width, 3), partial(self._convert_region, decoded))
        return LazyFrame.from_loaders(time, *loaders, lazy_image)

    def _supports_regions(self, decoded: av.VideoFrame) -> bool:
        width, height = self._size
        return (
            width * height >= MIN_REGION_FRAME_PIXELS
            and (decoded.width, decoded.height) == self._stored_size == self._size
            and width % 2 == height % 2 == 0
            and decoded.format.name in ("yuv420p", "yuvj420p")
            and not decoded.interlaced_frame
        )

    def _convert_region(self, decoded: av.VideoFrame, rows: slice, columns: slice) -> np.ndarray:
        """Return the pixels that `_convert_to_rgb` gives in these `rows` and `columns`."""
        lengths = self._size[::-1] if self._is_transposed else self._size
        spans = [
            (length - span.stop, length - span.start) if is_flipped else (span.start, span.stop)
            for span, length, is_flipped in zip((columns, rows), lengths, self._flips, strict=True)
        ]
        (left, right), (top, bottom) = spans[::-1] if self._is_transposed else spans
        # A chroma sample covers 2 × 2 pixels.
        x, y = left - left % 2, top - top % 2
        region = av.VideoFrame(right + right % 2 - x, bottom + bottom % 2 - y, decoded.format.name)
        region.colorspace, region.color_range = decoded.colorspace, decoded.color_range
        for source, target, scale in zip(decoded.planes, region.planes, (1, 2, 2), strict=True):
            _view_plane(target)[:] = _view_plane(source)[y // scale :, x // scale :][: target.height, : target.width]
        pixels = self._reformatter.reformat(region, format="rgb24", threads=1).to_ndarray()
        return self._correct_orientation(pixels[top - y : bottom - y, left - x : right - x])

    def _convert_to_rgb(self, decoded: av.VideoFrame) -> np.ndarray:
        pixels = self._reformatter.reformat(decoded, format="rgb24", threads=1).to_ndarray()
        if decoded.format.name == "rgb24":
            pixels = pixels.copy()  # Otherwise it is the decoder's reference frame.
        return np.ascontiguousarray(self._correct_geometry(pixels, decoded.interlaced_frame))

    def _get_luma(self, decoded: av.VideoFrame) -> np.ndarray:
        pixels = _view_plane(decoded.planes[0])
        pixels.flags.writeable = False
        return self._correct_geometry(pixels, decoded.interlaced_frame)

    def _correct_geometry(self, pixels: np.ndarray, is_interlaced: bool) -> np.ndarray:
        if is_interlaced:
            pixels = cv2.GaussianBlur(pixels, (1, 3), 0)  # The kernel (1, 2, 1) weights both fields equally.
        height, width = pixels.shape[:2]
        if (width, height) != self._stored_size:
            pixels = _fit_to_size(pixels, self._stored_size)
        if self._size != self._stored_size:
            pixels = cv2.resize(pixels, self._size)
        return self._correct_orientation(pixels)

    def _correct_orientation(self, pixels: np.ndarray) -> np.ndarray:
        if self._is_transposed:
            pixels = cv2.transpose(pixels)
        return pixels if self._flip_code is None else cv2.flip(pixels, self._flip_code)


@dataclass(frozen=True)
class _LazyImage:
    shape: tuple[int, ...]
    convert_region: Callable[[slice, slice], np.ndarray]

    def __getitem__(self, region: tuple[slice, slice]) -> np.ndarray:
        return self.convert_region(*region)


def _view_plane(plane: VideoPlane) -> np.ndarray:
    return np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))


def _fit_to_size(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Scale and letterbox a frame of a stream that changes its resolution, as recorded video calls do."""
    scale = min(size[0] / pixels.shape[1], size[1] / pixels.shape[0])
    width, height = max(1, round(scale * pixels.shape[1])), max(1, round(scale * pixels.shape[0]))
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    resized = cv2.resize(pixels, (width, height))
    return cv2.copyMakeBorder(resized, top, size[1] - height - top, left, size[0] - width - left, cv2.BORDER_CONSTANT)
