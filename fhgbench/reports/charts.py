"""The layout of the report's figures."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from fhgbench.reports.drawing import GRID_COLOUR, MARKER_COLOUR, Drawing, Label, Line, Marker, Point, measure_text

LEFT, RIGHT, TOP, BOTTOM = 52, 404, 14, 250  # edges of the plot area
WIDTH, HEIGHT, ROW_HEIGHT = 424, 298, 18
MAX_LABELLED_RANK = 20  # below this rank, only Pareto-optimal points are labelled
# Lines must be distinguishable in greyscale.
_COLOURS = ("#1b1f24", "#0072b2", "#d55e00", "#007a59", "#a8508a", "#8a6d00")
_DASHES = ((), (7, 3), (2, 3), (9, 3, 2, 3), (4, 6), (12, 5), (2, 2, 2, 6))
_LABEL_DIRECTIONS = ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1))


@dataclass(frozen=True)
class Axis:
    """Maps the range of `ticks`, each with its text, to the coordinates from `start` to `end`."""

    ticks: Mapping[float, str]
    start: float
    end: float

    def to_coordinate(self, value: float) -> float:
        """Convert a data value to a coordinate."""
        minimum, maximum = min(self.ticks), max(self.ticks)
        return round(self.start + (self.end - self.start) * float(value - minimum) / (maximum - minimum), 1)

    @property
    def tick_labels(self) -> list[tuple[float, str]]:
        """The coordinate and text of each tick."""
        return [(self.to_coordinate(tick), text) for tick, text in self.ticks.items()]


def make_linear_axis(values: Sequence[float], start: float, end: float, max_intervals: int = 5) -> Axis:
    """Create an axis whose round ticks enclose `values`, which are non-negative."""
    minimum, maximum = min(values), max(values)
    if maximum - minimum < 1e-6:
        minimum, maximum = max(maximum - 1, 0), max(maximum, 1)
    ticks = MaxNLocator(max_intervals, steps=[1, 2, 2.5, 5, 10]).tick_values(minimum, maximum)
    return Axis({float(tick): f"{round(tick, 9) + 0:g}" for tick in ticks}, start, end)


def _draw_axes(title: str, x_axis: Axis, x_label: str, y_axis: Axis, y_label: str) -> Drawing:
    drawing = Drawing(title, WIDTH, HEIGHT)
    _draw_x_axis(drawing, x_axis, x_label, BOTTOM)
    for y, text in y_axis.tick_labels:
        drawing.lines.append(Line([(LEFT, y), (RIGHT, y)], GRID_COLOUR))
        drawing.labels.append(Label(LEFT - 8, y + 4, text, "end"))
    drawing.labels.append(Label(13, (TOP + BOTTOM) / 2, y_label, "middle", is_vertical=True))
    return drawing


def _draw_x_axis(drawing: Drawing, axis: Axis, label: str, bottom: float) -> None:
    previous_end = -math.inf
    for x, text in axis.tick_labels:
        drawing.lines.append(Line([(x, TOP), (x, bottom)], GRID_COLOUR))
        if x - measure_text(text) / 2 > previous_end + 3:
            drawing.labels.append(Label(x, bottom + 19, text, "middle"))
            previous_end = x + measure_text(text) / 2
    drawing.labels.append(Label((axis.start + axis.end) / 2, bottom + 39, label, "middle"))


def draw_scatter(title: str, points: Sequence[tuple[int, str, float, float]], x_label: str, y_label: str) -> Drawing:
    """Draw a metric against logarithmic time, from each method's rank, name, positive time and value, by rank."""
    _, _, times, values = zip(*points, strict=True)
    exponents = range(math.floor(math.log10(min(times))), math.floor(math.log10(max(times))) + 2)
    x_axis = Axis({exponent: f"{10.0**exponent:g}" for exponent in exponents}, LEFT, RIGHT)
    y_axis = make_linear_axis(values, BOTTOM, TOP)
    drawing = _draw_axes(title, x_axis, x_label, y_axis, y_label)
    drawing.note = "Numbers are the leaderboard's rows. Filled: no other method is both as good and faster."
    minimum_time, unlabelled = math.inf, []
    for rank, name, time, value in sorted(points, key=lambda point: (-point[3], point[2])):
        x, y = x_axis.to_coordinate(math.log10(time)), y_axis.to_coordinate(value)
        drawing.markers.insert(0, Marker(x, y, time < minimum_time, tooltip=f"{rank}. {name}"))
        if time < minimum_time or rank <= MAX_LABELLED_RANK:
            unlabelled.append((x, y, str(rank)))
        minimum_time = min(minimum_time, time)
    _label_markers(drawing, unlabelled)
    return drawing


def _label_markers(drawing: Drawing, points: Sequence[tuple[float, float, str]]) -> None:
    """Put each label at the first adjacent position that overlaps no marker or label, or omit it."""
    boxes = np.array([(marker.x, marker.y, 4, 4) for marker in drawing.markers])  # centre and half size
    for x, y, text in points:
        half_size = np.array([measure_text(text) / 2 + 1, 6])
        for direction in _LABEL_DIRECTIONS:
            centre = (x, y) + direction * (half_size + 4.5)
            is_inside = centre[0] - half_size[0] > LEFT - 6 and 6 <= centre[1] <= BOTTOM + 2
            if is_inside and not (np.abs(boxes[:, :2] - centre) < boxes[:, 2:] + half_size).all(axis=1).any():
                boxes = np.vstack([boxes, [*centre, *half_size]])
                drawing.labels.append(Label(float(centre[0]), float(centre[1]) + 4, text, "middle"))
                break


def draw_curves(
    title: str,
    curves: Mapping[str, Sequence[Point]],
    x_label: str,
    y_label: str,
    x_ticks: Mapping[float, str] | None = None,
    intervals: Mapping[str, Sequence[tuple[float, float, float]]] | None = None,
) -> Drawing:
    """Draw named curves with a legend. `intervals` has each curve's x, low and high, and adds markers."""
    xs, ys = zip(*(point for points in curves.values() for point in points), strict=True)
    bounds = [bound for bars in (intervals or {}).values() for _, low, high in bars for bound in (low, high)]
    x_axis = Axis(x_ticks, LEFT + 14, RIGHT - 14) if x_ticks else make_linear_axis(xs, LEFT, RIGHT)
    y_axis = make_linear_axis([*ys, *bounds], BOTTOM, TOP)
    drawing = _draw_axes(title, x_axis, x_label, y_axis, y_label)
    for index, (name, points) in enumerate(curves.items()):
        colour, dashes = _COLOURS[index % len(_COLOURS)], _DASHES[index % len(_DASHES)]
        shift = 3 * (index - (len(curves) - 1) / 2) if intervals else 0  # separates the error bars
        coordinates = [(x_axis.to_coordinate(x) + shift, y_axis.to_coordinate(y)) for x, y in points]
        drawing.lines.append(Line(coordinates, colour, 1.8, dashes))
        if intervals:
            drawing.markers += [Marker(x, y, colour=colour, tooltip=name, radius=2) for x, y in coordinates]
            for x, *ends in intervals[name]:
                bar = [(x_axis.to_coordinate(x) + shift, y_axis.to_coordinate(end)) for end in ends]
                drawing.lines.append(Line(bar, colour, 0.6))
        drawing.height += ROW_HEIGHT
        drawing.lines.append(Line([(8, drawing.height - 11), (48, drawing.height - 11)], colour, 1.8, dashes))
        drawing.labels.append(Label(56, drawing.height - 7, name))
        drawing.width = max(drawing.width, 60 + measure_text(name))
    return drawing


def draw_intervals(title: str, intervals: Mapping[str, tuple[float, float, float]], x_label: str) -> Drawing:
    """Draw each name's lower bound, estimate and upper bound on a common axis."""
    left, bottom = max(map(measure_text, intervals)) + 16, TOP + ROW_HEIGHT * len(intervals)
    axis = make_linear_axis([value for values in intervals.values() for value in values], left, left + 280)
    drawing = Drawing(title, left + 300, bottom + 48)
    _draw_x_axis(drawing, axis, x_label, bottom)
    for index, (name, values) in enumerate(intervals.items()):
        (low, estimate, high), y = map(axis.to_coordinate, values), TOP + ROW_HEIGHT * (index + 0.5)
        drawing.lines.append(Line([(low, y), (high, y)], MARKER_COLOUR, 1.5))
        drawing.markers.append(Marker(estimate, y, radius=3))
        drawing.labels.append(Label(left - 12, y + 4, name, "end"))
    return drawing


def draw_critical_difference(title: str, ranks: Mapping[str, float], critical_difference: float) -> Drawing:
    """Draw mean ranks, given in ascending order, with bars that join ranks closer than `critical_difference`."""
    names, values = [f"{name} ({rank:.2f})" for name, rank in ranks.items()], list(ranks.values())
    last_rank = math.ceil(max(*values, 1 + min(critical_difference, len(ranks))))
    left = max(map(measure_text, [*names, "mean rank"])) + 24
    axis = Axis({rank: str(rank) for rank in range(1, last_rank + 1)}, left, left + 280)
    groups: list[tuple[int, int]] = []
    for first, rank in enumerate(values):
        last = max(index for index, other in enumerate(values) if other - rank < critical_difference)
        if last > max(first, groups[-1][1] if groups else 0):
            groups.append((first, last))
    axis_y, first_row_y = 56.0, 78.0 + 7 * len(groups)
    drawing = Drawing(title, axis.end + 16, first_row_y + ROW_HEIGHT * len(names))
    scale_end = axis.to_coordinate(min(1 + critical_difference, last_rank))
    drawing.lines.append(Line([(left, 18), (left, 22), (scale_end, 22), (scale_end, 18)]))
    drawing.lines.append(Line([(left, axis_y), (axis.end, axis_y)]))
    drawing.labels += [
        Label(left, 13, f"critical difference {critical_difference:.2f}"),
        Label(left - 18, axis_y - 9, "mean rank", "end"),
    ]
    for x, text in axis.tick_labels[:: math.ceil(last_rank / 14)]:
        drawing.lines.append(Line([(x, axis_y - 5), (x, axis_y)]))
        drawing.labels.append(Label(x, axis_y - 9, text, "middle"))
    for index, (name, rank) in enumerate(zip(names, values, strict=True)):
        x, y = axis.to_coordinate(rank), first_row_y + ROW_HEIGHT * index
        drawing.lines.append(Line([(x, axis_y), (x, y), (left - 12, y)], width=0.7))
        drawing.labels.append(Label(left - 18, y + 4, name, "end"))
    for index, (first, last) in enumerate(groups):
        y = axis_y + 11 + 7 * index
        ends: list[Point] = [(axis.to_coordinate(values[first]) - 3, y), (axis.to_coordinate(values[last]) + 3, y)]
        drawing.lines.append(Line(ends, MARKER_COLOUR, 3.5))
    return drawing
