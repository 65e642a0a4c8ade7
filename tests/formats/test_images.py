"""Reading of image files."""

import numpy as np
import pytest
from PIL import Image

from fhgbench.errors import InputError
from fhgbench.formats.image import MAX_PIXELS, read_image

RGB = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)
GREY = RGB[..., 0]


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("grey.png", GREY),
        ("grey and alpha.png", np.dstack([GREY, GREY // 2])),
        ("16 bits.png", GREY.astype(np.uint16) * 257),
        ("16 bits.pgm", GREY.astype(np.uint16) * 257),
        ("12 bits ğ.tif", GREY.astype(np.uint16) * 16),
        ("fractions.tif", (GREY + np.float32(0.5)) / 256),
    ],
)
def test_all_greyscale_encodings_give_the_same_image(tmp_path, name, pixels):
    Image.fromarray(pixels).save(tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name), np.dstack([GREY] * 3))


def test_alpha_is_dropped_and_the_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # Orientation: rotate 90 degrees clockwise.
    Image.fromarray(np.rot90(np.dstack([RGB, GREY]))).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), RGB)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".ppm"])
@pytest.mark.parametrize("size_fraction", [0, 0.01, 0.8])
def test_the_error_for_a_truncated_image_names_it(tmp_path, suffix, size_fraction):
    path = tmp_path / f"truncated{suffix}"
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: int(size_fraction * path.stat().st_size)])
    with pytest.raises(InputError, match=f"truncated{suffix} cannot be read"):
        read_image(path)


def test_an_image_over_the_limit_is_rejected_from_its_header(tmp_path):
    (tmp_path / "large.pgm").write_bytes(b"P5 9000 9000 255 ")
    assert MAX_PIXELS < 9000**2
    with pytest.raises(InputError, match="megapixels"):
        read_image(tmp_path / "large.pgm")
