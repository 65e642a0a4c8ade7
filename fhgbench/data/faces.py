"""Aligned crops of a tracked face. They are the input of every appearance feature, so a video is decoded once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from fhgbench.data.points import RIGHT_EYE_OUTER, compute_eye_axis
from fhgbench.data.track import TIME_TOLERANCE, Track, interpolate_rows
from fhgbench.data.video import Video
from fhgbench.imaging.crop import Crop, to_complex, to_points
from fhgbench.runtime.cache import Arrays

IOD = 32  # inter-ocular distance in a crop, in pixels
SIZE = 80, 112  # width and height; tall, because horizontally compressed videos have elongated faces
EYE_MIDPOINT = complex(39.5, 39.5)
IMAGES = "images"

Span = tuple[float | None, float | None]


@dataclass(frozen=True, eq=False)
class Faces:
    """Greyscale crops of the frames that contain the face, with the eyes horizontal and at fixed coordinates.

    The points of `track` are in crop coordinates.
    """

    track: Track

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Faces":
        """Create an instance from the result of `crop_faces`."""
        return cls(Track(arrays["points"], arrays["times"], arrays={IMAGES: arrays[IMAGES]}))

    def __len__(self) -> int:
        return len(self.track)

    @property
    def images(self) -> np.ndarray:
        """The crops, as uint8 of shape (n_frames, 112, 80)."""
        return self.track.arrays[IMAGES]

    @property
    def points(self) -> np.ndarray:
        """The landmarks in crop coordinates, of shape (n_frames, 17, 2)."""
        return self.track.points

    def sample_frames(self, rate: float, max_count: int | None = None) -> "Faces":
        """Select evenly spaced frames, including the first and the last. Long gaps are skipped.

        Parameters
        ----------
        rate : float
            Approximate number of frames per second.
        max_count : int, optional
            Upper limit of the number of frames.

        Returns
        -------
        faces : Faces
            The nearest frame to each sample time, with timestamps ``index / rate``.
        """
        track = self.track
        source_rate = 1 / (track.frame_interval or 1)
        bridged_times = replace(track, arrays={}).resample_frames(source_rate).times
        count = np.clip(round((len(bridged_times) - 1) * rate / source_rate) + 1, min(len(track), 2), max_count)
        sample_times = interpolate_rows(bridged_times, np.linspace(0, len(bridged_times) - 1, count))
        nearest_indices = np.interp(sample_times, track.times, np.arange(len(track))).round().astype(int)
        selects_all = np.array_equal(nearest_indices, np.arange(len(track)))
        selection = slice(None) if selects_all else nearest_indices  # a slice avoids copying the images
        return Faces(Track(self.points[selection], np.arange(count) / rate, arrays={IMAGES: self.images[selection]}))

    def crop_boxes(self, boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Extract a box from each image and scale it to `size`.

        Parameters
        ----------
        boxes : ndarray of shape (n_frames, 4) or (4,)
            Left, top, right and bottom in crop coordinates, per frame or for all frames.
        size : tuple of int
            Width and height of the result.

        Returns
        -------
        patches : float32 ndarray of shape (n_frames, height, width)
        """
        import cv2  # slow to import, and landmark tables do not need it

        top_left, bottom_right = np.hsplit(np.broadcast_to(boxes, (len(self), 4)), 2)
        step = (bottom_right - top_left) / size
        matrices = np.concatenate([step[:, :, None] * np.eye(2), (top_left + step / 2)[:, :, None]], axis=2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patches = [
            cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for image, matrix in zip(self.images, matrices, strict=True)
        ]
        return np.array(patches, np.float32)


def crop_faces(video: Video, track: Track, spans: Sequence[Span]) -> Arrays:
    """Return the arrays of `Faces` for the frames of `video` that are in one of `spans` and have points in `track`."""
    import cv2

    starts, ends = np.array([(start or 0, np.inf if end is None else end) for start, end in spans]).T
    starts, ends = starts - TIME_TOLERANCE, ends + TIME_TOLERANCE
    face_track = track[track.face_mask]
    max_time_offset = track.frame_interval / 2 + TIME_TOLERANCE
    coordinates = to_complex(face_track.points)
    steps = to_complex(compute_eye_axis(face_track.points)) / IOD
    steps[steps == 0] = 1
    origins = coordinates[:, : RIGHT_EYE_OUTER + 1].mean(axis=1) - steps * EYE_MIDPOINT

    times, images = [], []
    for frame in takewhile(lambda frame: frame.time <= ends.max(), video.frames()):
        first_row, stop_row = face_track.times.searchsorted(
            [frame.time - max_time_offset, frame.time + max_time_offset]
        )
        if first_row < stop_row and ((starts <= frame.time) & (frame.time <= ends)).any():
            step, origin = (complex(np.interp(frame.time, face_track.times, values)) for values in (steps, origins))
            image = Crop(step, origin, SIZE).extract_image(frame.image, max_samples=4)
            images.append(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
            times.append(frame.time)
    row_indices = np.interp(times, face_track.times, np.arange(len(face_track))) if times else np.empty(0)
    crop_coordinates = (coordinates - origins[:, None]) / steps[:, None]
    return {
        "times": np.array(times),
        "points": to_points(interpolate_rows(crop_coordinates, row_indices)),
        IMAGES: np.array(images, np.uint8).reshape(-1, *SIZE[::-1]),
    }
