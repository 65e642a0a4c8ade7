"""dlib's HOG face detector and 68-point shape predictor, an optional baseline."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from fhgbench.data import points as p
from fhgbench.detection.base import stack_faces
from fhgbench.errors import InputError, check_count


@dataclass
class Dlib:
    """A detector that wraps dlib.

    Parameters
    ----------
    path : str or Path
        The file shape_predictor_68_face_landmarks.dat.
    upsample : int, default=0
        Number of times that the image size is doubled. Each halves the minimum face size.
    """

    path: str | Path | None = None
    upsample: int = 0

    def __post_init__(self) -> None:
        check_count("upsample", self.upsample, minimum=0)
        _load_models(self.path)

    def detect(self, image: np.ndarray) -> np.ndarray:
        """Return the points (n_faces, 17, 2) in a uint8 RGB image, largest face first."""
        face_detector, predictor = _load_models(self.path)
        faces = []
        for box in sorted(face_detector(image, self.upsample), key=lambda box: -box.area()):
            shape = np.array([(point.x, point.y) for point in predictor(image, box).parts()])
            faces.append(p.select_points(shape, p.IBUG_68))
        return stack_faces(faces)


@cache
def _load_models(path: str | Path | None) -> tuple[Any, Any]:
    """Return dlib's face detector and the shape predictor at `path`."""
    if path is None:
        raise InputError(
            "dlib requires detector.path=shape_predictor_68_face_landmarks.dat. That model is for non-commercial "
            "use, so it is not shipped: download it from dlib.net, or install Debian's libdlib-data."
        )
    try:
        import dlib
    except ImportError:
        raise InputError("dlib is not installed. In fhgbench's directory, run: pip install '.[dlib]'") from None
    try:
        predictor = dlib.shape_predictor(str(Path(path).expanduser()))
    except RuntimeError:
        raise InputError(
            f"{path} is missing or is not a dlib shape predictor. Decompress it if it ends in .bz2."
        ) from None
    point_count = predictor(np.zeros((8, 8), np.uint8), dlib.rectangle(0, 0, 7, 7)).num_parts
    if point_count != 68:
        raise InputError(
            f"{path} must predict 68 points, got {point_count}. Use shape_predictor_68_face_landmarks.dat."
        )
    return dlib.get_frontal_face_detector(), predictor
