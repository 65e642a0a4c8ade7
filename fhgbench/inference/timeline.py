"""Timeline image of the signals and events of a recording.

It is drawn with OpenCV and Pillow, because Matplotlib would take longer than tracking a short video.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageColor

from fhgbench.data.event import Event
from fhgbench.data.track import MAX_BRIDGED_GAP
from fhgbench.inference.recording_record import RecordingRecord
from fhgbench.inference.signal_plots import SIGNAL_GROUPS, SignalGroup, compute_axis_limits, get_short_name
from fhgbench.inference.text_style import COLOURS, render_text_mask
from fhgbench.signals.measurement import FaceSignals

TIMELINE_SUFFIX = ".timeline.png"

# Sizes in pixels.
IMAGE_WIDTH, LEFT_MARGIN, RIGHT_MARGIN, TOP_MARGIN = 1130, 145, 25, 34
TITLE_HEIGHT, GROUP_HEIGHT, GROUP_SPACING, LABEL_ROW_HEIGHT, AXIS_HEIGHT = 24, 150, 18, 16, 34
EVENTS_TOP = TITLE_HEIGHT + len(SIGNAL_GROUPS) * GROUP_HEIGHT
FONT_SIZE = 12

ROW_SECONDS = 60
MAX_PANELS = 12
MAX_VERTICAL_TICKS = 6
MAX_LABEL_LENGTH = 16
TICK_INTERVALS = (0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)  # seconds
TEXT_COLOUR, SECONDARY_TEXT_COLOUR, GRID_COLOUR, ABSENCE_COLOUR = "#222222", "#777777", "#e2e2e2", "#cfcfcf"
_SUBPIXEL_BITS = 4


def write_timeline(
    path: Path, record: RecordingRecord, time_span: tuple[float, float], signals: Sequence[FaceSignals]
) -> None:
    """Write a PNG image with one panel per face, all with the same axes. A long recording has several rows."""
    labels, face_count = record.settings["labels"], len(signals)
    duration = max(time_span[1] - time_span[0], 0.5)
    row_count = min(ceil(duration / ROW_SECONDS), max(1, MAX_PANELS // face_count))
    panel_height = EVENTS_TOP + LABEL_ROW_HEIGHT * len(labels) + AXIS_HEIGHT
    image = np.full((TOP_MARGIN + row_count * face_count * panel_height, IMAGE_WIDTH, 3), 255, np.uint8)
    _draw_text(image, record.name[-90:], 8, 14, font_size=FONT_SIZE + 2)
    _draw_text(image, "grey: no face", IMAGE_WIDTH - RIGHT_MARGIN, 14, SECONDARY_TEXT_COLOUR, anchor=1)
    limits = [compute_axis_limits(signals, group) for group in SIGNAL_GROUPS]
    for face_index, face_signals in enumerate(signals):
        face_events = [event for event in record.events if event.face == face_signals.face]
        face_absences = [absence for absence in record.absences if absence.face == face_signals.face]
        for row_index in range(row_count):
            top = TOP_MARGIN + (row_index * face_count + face_index) * panel_height
            start = time_span[0] + row_index * duration / row_count
            panel = _Panel(image[top : top + panel_height], start, duration / row_count)
            for absence in face_absences:
                panel.draw_bar(absence, TITLE_HEIGHT, panel_height - AXIS_HEIGHT, ABSENCE_COLOUR)
            panel.draw_axes(record.get_face_name(face_signals.face), labels)
            for group_index, group in enumerate(SIGNAL_GROUPS):
                panel.draw_signals(face_signals, group, limits[group_index], TITLE_HEIGHT + group_index * GROUP_HEIGHT)
            for event in face_events:
                label_index = labels.index(event.label)
                y = EVENTS_TOP + label_index * LABEL_ROW_HEIGHT
                panel.draw_bar(event, y + 2, y + LABEL_ROW_HEIGHT - 2, COLOURS[label_index % len(COLOURS)])
    path.write_bytes(cv2.imencode(".png", image)[1].tobytes())


def _to_bgr(colour: str) -> tuple[int, ...]:
    return ImageColor.getrgb(colour)[::-1]


def _draw_text(
    image: np.ndarray,
    text: str,
    x: int,
    y: int,
    colour: str = TEXT_COLOUR,
    font_size: int = FONT_SIZE,
    anchor: float = 0,
) -> None:
    """Draw text centred vertically on `y`. `anchor` is the fraction of its width to the left of `x`."""
    mask = render_text_mask(text, font_size)
    left, top = max(0, round(x - anchor * mask.width)), max(0, y - mask.height // 2)
    region = image[top : top + mask.height, left : left + mask.width]
    patch = Image.fromarray(region)
    patch.paste(_to_bgr(colour), (0, 0), mask)
    region[:] = patch


@dataclass(frozen=True, eq=False)
class _Panel:
    """View of the timeline image for one face, covering `duration` seconds from `start`."""

    image: np.ndarray
    start: float
    duration: float

    @property
    def plot_area(self) -> np.ndarray:
        return self.image[:-AXIS_HEIGHT, LEFT_MARGIN:-RIGHT_MARGIN]

    def compute_x(self, times: float | np.ndarray) -> np.ndarray:
        return (np.asarray(times) - self.start) * ((IMAGE_WIDTH - LEFT_MARGIN - RIGHT_MARGIN - 1) / self.duration)

    def draw_axes(self, title: str, labels: Sequence[str]) -> None:
        step = next((interval for interval in TICK_INTERVALS if self.duration / interval <= 12), self.duration / 10)
        for time in step * np.arange(ceil(self.start / step), (self.start + self.duration) / step + 1e-9):
            x = round(float(self.compute_x(time)))
            self.plot_area[TITLE_HEIGHT:, x : x + 1] = _to_bgr(GRID_COLOUR)
            tick_label = f"{round(time, 1):g} s" if step < 5 else f"{time // 60:.0f}:{time % 60:02.0f}"
            _draw_text(self.image, tick_label, LEFT_MARGIN + x, len(self.plot_area) + 10, anchor=0.5)
        self.plot_area[EVENTS_TOP::LABEL_ROW_HEIGHT] = _to_bgr(GRID_COLOUR)
        self.plot_area[-1] = _to_bgr(TEXT_COLOUR)
        _draw_text(self.image, title, 8, TITLE_HEIGHT // 2, font_size=FONT_SIZE + 2)
        for label_index, label in enumerate(labels):
            text = label if len(label) <= MAX_LABEL_LENGTH else label[: MAX_LABEL_LENGTH - 1] + "…"
            y = EVENTS_TOP + label_index * LABEL_ROW_HEIGHT + LABEL_ROW_HEIGHT // 2
            _draw_text(self.image, text, LEFT_MARGIN - 8, y, anchor=1)

    def draw_signals(self, signals: FaceSignals, group: SignalGroup, limits: tuple[float, float], top: int) -> None:
        """Draw a group's legend, its vertical axis from `limits`, and its curves, which break at unknown values."""
        low, high = limits

        def compute_y(values: float | np.ndarray) -> np.ndarray:
            return top + (high - np.clip(values, low, high)) * (GROUP_HEIGHT - GROUP_SPACING) / (high - low)

        tick_step = group.step * ceil((high - low) / group.step / MAX_VERTICAL_TICKS - 1e-9)
        for value in tick_step * np.arange(ceil(low / tick_step), high / tick_step + 1e-9):
            y = round(float(compute_y(value)))
            self.plot_area[y] = _to_bgr(GRID_COLOUR)
            _draw_text(self.image, f"{value:g}", LEFT_MARGIN - 6, y, SECONDARY_TEXT_COLOUR, anchor=1)
        _draw_text(self.image, group.unit, 8, top + 8, SECONDARY_TEXT_COLOUR)

        visible = slice(*signals.times.searchsorted([self.start - 0.1, self.start + self.duration + 0.1]))
        line_type = cv2.LINE_AA if self.duration <= ROW_SECONDS else cv2.LINE_8  # Anti-aliasing a dense curve is slow.
        for legend_row, (column, colour) in enumerate(group.colours.items(), 1):
            _draw_text(self.image, get_short_name(column), 8, top + 8 + legend_row * LABEL_ROW_HEIGHT, colour)
            known_mask = np.isfinite(signals.values[visible, column])
            times, values = signals.times[visible][known_mask], signals.values[visible, column][known_mask]
            points = np.round(np.c_[self.compute_x(times), compute_y(values)] * (1 << _SUBPIXEL_BITS)).astype(np.int32)
            curves = np.split(points, np.flatnonzero(np.diff(times) > MAX_BRIDGED_GAP) + 1) if len(points) else []
            cv2.polylines(self.plot_area, curves, False, _to_bgr(colour), 1, line_type, _SUBPIXEL_BITS)

    def draw_bar(self, event: Event, top: int, bottom: int, colour: str) -> None:
        if event.end > self.start and event.start < self.start + self.duration:
            left, right = np.maximum(self.compute_x(np.array([event.start, event.end])), 0).astype(int)
            self.plot_area[top:bottom, left : right + 1] = _to_bgr(colour)
