"""Vector drawings, which the report renders as SVG and as PDF. Matplotlib is too slow for hundreds of figures."""

import io
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

FONT_SIZE = 12
TEXT_COLOUR, MARKER_COLOUR, GRID_COLOUR = "#1b1f24", "#17508c", "#dde1e5"
_FONT_NAME = "DejaVuSans"
_PDF_SCALE = 0.66  # points per unit, which gives 8-point text

Point = tuple[float, float]


class Line(NamedTuple):
    """A polyline. `dashes` alternates the lengths of dashes and gaps."""

    points: list[Point]
    colour: str = TEXT_COLOUR
    width: float = 1
    dashes: tuple[int, ...] = ()


class Marker(NamedTuple):
    """A circle, with a tooltip in SVG."""

    x: float
    y: float
    is_filled: bool = True
    colour: str = MARKER_COLOUR
    tooltip: str = ""
    radius: float = 3.5


class Label(NamedTuple):
    """Text whose baseline has its ``start``, ``middle`` or ``end`` at a point."""

    x: float
    y: float
    text: str
    anchor: str = "start"
    is_vertical: bool = False


@dataclass
class Drawing:
    """A figure, in coordinates whose origin is at the top left."""

    title: str
    width: float
    height: float
    note: str = ""
    lines: list[Line] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def to_pdf(self) -> bytes:
        """Render the drawing with an embedded TrueType font. Equal drawings give equal bytes."""
        from reportlab.pdfgen.canvas import Canvas

        _register_font()
        buffer, size = io.BytesIO(), (self.width * _PDF_SCALE, self.height * _PDF_SCALE)
        canvas = Canvas(
            buffer, size, pageCompression=False, invariant=True, initialFontName=_FONT_NAME, initialFontSize=FONT_SIZE
        )
        canvas.setTitle(self.title)
        canvas.scale(_PDF_SCALE, _PDF_SCALE)
        for line in self.lines:
            canvas.setStrokeColor(line.colour)
            canvas.setLineWidth(line.width)
            canvas.setDash(list(line.dashes))
            path = canvas.beginPath()
            for index, (x, y) in enumerate(line.points):
                (path.lineTo if index else path.moveTo)(x, self.height - y)
            canvas.drawPath(path)
        canvas.setDash([])
        canvas.setLineWidth(1.2)
        for marker in self.markers:
            canvas.setStrokeColor(marker.colour)
            canvas.setFillColor(marker.colour if marker.is_filled else "#ffffff")
            canvas.circle(marker.x, self.height - marker.y, marker.radius, fill=True)
        canvas.setFillColor(TEXT_COLOUR)
        for label in self.labels:
            offset = -measure_text(label.text) * {"start": 0, "middle": 0.5, "end": 1}[label.anchor]
            canvas.saveState()
            canvas.translate(label.x, self.height - label.y)
            canvas.rotate(90 * label.is_vertical)
            canvas.drawString(offset, 0, label.text)
            canvas.restoreState()
        canvas.save()
        return buffer.getvalue()


@cache
def measure_text(text: str) -> float:
    """Return the width of `text` in the PDF's font, which is wider than browsers' default fonts."""
    from reportlab.pdfbase.pdfmetrics import stringWidth

    _register_font()
    return stringWidth(text, _FONT_NAME, FONT_SIZE)


@cache
def _register_font() -> None:
    from matplotlib import get_data_path
    from reportlab.pdfbase.pdfmetrics import registerFont
    from reportlab.pdfbase.ttfonts import TTFont

    registerFont(TTFont(_FONT_NAME, Path(get_data_path(), "fonts", "ttf", f"{_FONT_NAME}.ttf"), asciiReadable=False))
