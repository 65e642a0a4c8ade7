"""Writer of points.csv, which lists the detected landmarks of each image."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fhgbench.data.points import N_POINTS
from fhgbench.formats.sheet import to_csv
from fhgbench.runtime.files import write_text


def write_points(path: Path, image_names: Sequence[str], points: np.ndarray) -> None:
    """Write `points` of shape (n_images, 17, 2) as image, x_0..x_16, y_0..y_16. NaN becomes an empty cell."""
    header = ["image", *(f"{axis}_{index}" for axis in "xy" for index in range(N_POINTS))]
    coordinates = points.round(2).transpose(0, 2, 1).reshape(len(points), -1).tolist()
    rows = [[name, *values] for name, values in zip(image_names, coordinates, strict=True)]
    write_text(path, to_csv([header, *rows]))
