"""Landmark files of single images: .pts, WebMorph .tem, IMM .asf, Bosphorus .lm2 and CK+ .txt."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from fhgbench.errors import InputError

MAX_BYTES = 1 << 20


@contextmanager
def _open_lines(path: Path) -> Iterator[list[str]]:
    """Yield the lines that are neither blank nor comments, and translate parsing errors to `InputError`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it exceeds {MAX_BYTES:,} bytes")
        lines = map(str.strip, path.read_text(encoding="utf-8-sig").splitlines())
        yield [line for line in lines if line and not line.startswith("#")]
    except (OSError, ValueError, IndexError) as error:
        cause = "unexpected end of file" if isinstance(error, IndexError) else error
        raise InputError(f"{path} cannot be read as a {path.suffix} file ({cause}). Correct or remove it.") from None


def _parse_coordinates(lines: list[str], point_count: int, x_column: int = 0) -> np.ndarray:
    if len(lines) != point_count:
        raise ValueError(f"it declares {point_count} points and has {len(lines)}")
    rows = [line.split()[x_column : x_column + 2] for line in lines]
    if any(len(row) != 2 for row in rows):
        raise ValueError("a point lacks x or y")
    points = np.array(rows, float).reshape(point_count, 2)
    if np.isinf(points).any():
        raise ValueError("a point is infinite")
    return points


def read_pts(path: Path) -> np.ndarray:
    """Read points of shape (n_points, 2) unchanged. The format does not specify 0-based or 1-based pixels."""
    with _open_lines(path) as lines:
        header, brace, body = "\n".join(lines).partition("{")
        if not brace:
            raise ValueError("it has no '{'")
        point_lines = body.partition("}")[0].strip().splitlines()
        return _parse_coordinates(point_lines, int(header.rpartition(":")[2]))


def read_tem(path: Path) -> np.ndarray:
    """Read points of shape (n_points, 2), in pixels."""
    with _open_lines(path) as lines:
        point_count = int(lines[0])
        return _parse_coordinates(lines[1 : point_count + 1], point_count)


def read_asf(path: Path) -> np.ndarray:
    """Read points of shape (n_points, 2), as fractions of the image width and height."""
    with _open_lines(path) as lines:
        point_count = int(lines[0])
        return _parse_coordinates(lines[1 : point_count + 1], point_count, x_column=2)


def read_numbers(path: Path, column_count: int, row_count: int | None = None) -> np.ndarray:
    """Read a matrix of finite numbers with `column_count` columns and, if specified, `row_count` rows."""
    with _open_lines(path) as lines:
        rows = [line.split() for line in lines]
        if any(len(row) != column_count for row in rows) or row_count not in (None, len(rows)):
            raise ValueError(f"expected {row_count or 'only'} lines of {column_count} numbers")
        return np.asarray_chkfinite(rows, float).reshape(-1, column_count)


def read_lm2(path: Path) -> dict[str, np.ndarray]:
    """Read pixel coordinates by landmark name. Occluded landmarks are omitted."""
    with _open_lines(path) as lines:
        point_count = int(lines[0].split()[0])
        names = lines[2 : point_count + 2]
        return dict(zip(names, _parse_coordinates(lines[point_count + 3 :], point_count), strict=True))
