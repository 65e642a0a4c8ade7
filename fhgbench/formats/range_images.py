"""Range scans: FRGC .abs and Bosphorus .bnt files."""

import gzip
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import griddata

from fhgbench.data.still import ImageData
from fhgbench.errors import InputError
from fhgbench.formats.image import read_image
from fhgbench.runtime.fingerprint import compute_digest, compute_file_digest

MAX_ABS_BYTES = 1 << 27  # Uncompressed; a 640 × 480 scan has about 14 million bytes.
_BNT_HEADER = struct.Struct("<HHdH")


def read_abs(path: Path, image_size: tuple[int, int]) -> np.ndarray:
    """Read a depth map of shape (height, width). The scan size must equal `image_size`, which is (width, height)."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        content = file.read(MAX_ABS_BYTES + 1)
    if len(content) > MAX_ABS_BYTES:
        raise ValueError(f"it exceeds {MAX_ABS_BYTES:,} bytes")
    height_line, width_line, _, body = content.split(b"\n", 3)
    height, width = int(height_line.split()[0]), int(width_line.split()[0])
    if (width, height) != image_size:
        raise ValueError(f"it is {width} × {height}, and its photograph is {image_size[0]} × {image_size[1]}")
    valid_flags, _, _, z = np.fromstring(body, np.float32, sep=" ").reshape(4, height, width)
    return np.where(valid_flags == 1, -z, np.nan)


def read_bnt(path: Path, image_size: tuple[int, int]) -> np.ndarray:
    """Read a depth map and resample it to `image_size` (width, height), using the scan's texture coordinates."""
    content = path.read_bytes()
    row_count, column_count, background_z, name_length = _BNT_HEADER.unpack_from(content)
    data_offset = _BNT_HEADER.size + name_length + 4
    _, _, z, u, v = np.frombuffer(content, "<f8", offset=data_offset).reshape(5, row_count * column_count)
    # The scan is several times coarser than the photograph, so it is first resampled at its native resolution.
    grid = np.meshgrid((np.arange(column_count) + 0.5) / column_count, (np.arange(row_count) + 0.5) / row_count)
    depth = griddata((u, v), np.where(z == background_z, np.nan, -z), tuple(grid), method="nearest")
    return cv2.resize(depth.astype(np.float32), image_size, interpolation=cv2.INTER_LINEAR)


@dataclass(frozen=True)
class RangeScan:
    """Image source backed by a photograph and a registered range scan."""

    photograph: Path
    scan: Path

    def read(self) -> ImageData:
        """Read the image and its depth map."""
        image = read_image(self.photograph)
        read_scan = read_bnt if self.scan.suffix == ".bnt" else read_abs
        try:
            return ImageData(image, read_scan(self.scan, (image.shape[1], image.shape[0])))
        except (OSError, EOFError, ValueError, IndexError, struct.error, zlib.error) as error:
            raise InputError(f"{self.scan} cannot be read as a range scan ({error}). Replace or remove it.") from None

    def compute_digest(self) -> str:
        """Return the digest of both file contents."""
        return compute_digest(compute_file_digest(self.photograph), compute_file_digest(self.scan))
