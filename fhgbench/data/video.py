"""Video frames, and the interface of their sources."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from fhgbench.data.track import Track
from fhgbench.errors import InputError, check_finite, check_type
from fhgbench.imaging.crop import SliceableImage


@dataclass(frozen=True, eq=False)
class Frame:
    """One frame of a video.

    Parameters
    ----------
    time : float
        Timestamp in seconds.
    image : uint8 ndarray of shape (height, width, 3)
        Upright RGB image.

    Examples
    --------
    >>> import numpy as np
    >>> from fhgbench import Frame
    >>> frame = Frame(0.04, np.zeros((480, 640, 3), np.uint8))
    >>> frame.time, frame.image.shape
    (0.04, (480, 640, 3))
    """

    time: float
    image: np.ndarray

    def __post_init__(self) -> None:
        check_finite("Frame.time", self.time)
        check_type("Frame.image", self.image, np.ndarray, "a NumPy array")
        if self.image.shape[2:] != (3,) or self.image.dtype != np.uint8:
            raise InputError(
                "Frame.image must be a uint8 RGB array of shape (height, width, 3), "
                f"got {self.image.dtype} of shape {self.image.shape}."
            )

    @cached_property
    def luma(self) -> np.ndarray:
        """The greyscale image, uint8 of shape (height, width). It must not be modified."""
        import cv2

        return cv2.cvtColor(self.image, cv2.COLOR_RGB2GRAY)

    @cached_property
    def lazy_image(self) -> SliceableImage:
        """`image` for `Crop.extract_image`. A decoder may provide one that converts only the sliced region to RGB."""
        return self.image


class LazyFrame(Frame):
    """A frame that is converted to RGB on first access, because a tracker needs only `luma` on most frames."""

    _load_image: Callable[[], np.ndarray]
    _load_luma: Callable[[], np.ndarray] | None = None

    @classmethod
    def from_loaders(
        cls,
        time: float,
        load_image: Callable[[], np.ndarray],
        load_luma: Callable[[], np.ndarray] | None,
        lazy_image: SliceableImage | None = None,
    ) -> Self:
        """Create a frame from functions that return its arrays. Without `load_luma`, `luma` derives from `image`."""
        frame = cls.__new__(cls)  # The inherited constructor remains available to `dataclasses.replace`.
        vars(frame).update(time=time, _load_image=load_image, _load_luma=load_luma)
        if lazy_image is not None:
            vars(frame)["lazy_image"] = lazy_image
        return frame

    @cached_property
    def image(self) -> np.ndarray:
        """The upright RGB image."""
        return self._load_image()

    @cached_property
    def luma(self) -> np.ndarray:
        """The decoder's luma plane, whose range may be limited to 16-235."""
        return self._load_luma() if self._load_luma else super().luma

    def __reduce__(self) -> tuple[Any, ...]:
        return Frame, (self.time, self.image)


class Video(Protocol):
    """A source of frames. Equal videos have equal hashes, so that it is tracked once for all their clips."""

    def frames(self) -> Iterator[Frame]:
        """Yield frames with increasing times. A corrupt file raises `InputError` before the iteration ends."""

    def compute_digest(self) -> str:
        """Return a digest of all inputs of `frames`, excluding the file path."""

    def __hash__(self) -> int: ...


@dataclass(frozen=True)
class UntrackedRecording:
    """The placeholder recording of a video without landmarks, which `track_corpus` replaces."""

    name: str
    video: Video
    face: int | None = None

    def read(self, columns: Sequence[str] = ()) -> Track:
        """Raise `InputError`, because the video has not been tracked."""
        raise InputError(
            f"{self.name} has no reference points. Track it with tracker=facemesh (in Python, track_corpus), "
            "or list its table."
        )

    def compute_digest(self) -> str:
        """Return the video's digest with the face index."""
        return f"{self.video.compute_digest()}#{self.face}"
