"""Text rendering with Pillow, and the colour palette of event timelines."""

from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777")  # Okabe-Ito palette


@cache
def _load_font(font_size: int) -> ImageFont.FreeTypeFont:
    """Load Matplotlib's font, which covers most alphabets, without the 0.5 s that importing Matplotlib takes."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", font_size)


@lru_cache(maxsize=512)
def render_text_mask(text: str, font_size: int) -> Image.Image:
    """Render one line of text as an 8-bit mask. Results are cached, because rendering is slow and labels recur."""
    line, font = " ".join(text.splitlines()), _load_font(font_size)
    mask = Image.new("L", (round(font.getlength(line)) + 1, sum(font.getmetrics())))
    ImageDraw.Draw(mask).text((0, 0), line, 255, font)
    return mask
