"""Image files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from fhgbench.data.still import ImageData
from fhgbench.errors import InputError
from fhgbench.runtime.fingerprint import compute_file_digest

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
MAX_PIXELS = 80_000_000


def read_image(path: Path) -> np.ndarray:
    """Read an RGB uint8 array of shape (height, width, 3). The EXIF orientation is applied and alpha is dropped."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(image, in_place=True)
            is_high_bit_depth = image.mode[0] in "IF"
            return np.asarray((_to_uint8(image) if is_high_bit_depth else image).convert("RGB"))
    except Image.DecompressionBombError:
        raise InputError(f"{path} exceeds the limit of {MAX_PIXELS // 10**6} megapixels. Downscale it.") from None
    except (OSError, ValueError, SyntaxError) as error:
        cause = "unknown format" if isinstance(error, Image.UnidentifiedImageError) else error
        raise InputError(f"{path} cannot be read as an image ({cause}). Replace or remove it.") from None


def _to_uint8(image: Image.Image) -> Image.Image:
    """Keep the 8 most significant bits in use, because cameras store 10 or 12 bits in 16."""
    values = np.maximum(np.nan_to_num(np.asarray(image, np.float32)), 0)
    full_scale = 2 ** np.ceil(np.log2(values.max() or 1))
    return Image.fromarray(np.minimum(values * (256 / full_scale), 255).astype(np.uint8))


@dataclass(frozen=True)
class ImageFile:
    """Image source backed by one file."""

    path: Path

    def read(self) -> ImageData:
        """Read the image."""
        return ImageData(read_image(self.path))

    def compute_digest(self) -> str:
        """Return the digest of the file content."""
        return compute_file_digest(self.path)
