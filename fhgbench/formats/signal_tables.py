"""Writers of per-frame signals: the table for users, and the time series that ELAN displays."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

_CSV_PROVIDER = "mpi.eudico.client.annotator.timeseries.csv.CSVServiceProvider"


class SeriesTrack(NamedTuple):
    """One column of an ELAN time series, with its axis `limits` and its (red, green, blue) `colour`."""

    name: str
    unit: str
    limits: tuple[float, float]
    colour: Sequence[int]


def write_numeric_table(
    path: Path, header: Sequence[str], decimals: Sequence[int], blocks: Iterable[np.ndarray], missing_text: str = ""
) -> None:
    """Write `blocks` of rows as CSV, with `decimals` for each column and `missing_text` for NaN."""
    row_format = ",".join(f"%.{count}f" for count in decimals) + "\r\n"
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(header) + "\r\n")
        for block in blocks:
            file.write((row_format * len(block) % tuple(block.ravel().tolist())).replace("nan", missing_text))


def write_series_config(path: Path, table_url: str, tracks: Sequence[SeriesTrack]) -> None:
    """Write the ``_tsconf.xml`` of a table with seconds in its first column, followed by one column per track."""
    root = Element("timeseries", date="2000-01-01T00:00:00Z", version="1.0")
    attributes = {"sample-type": "Discontinuous Rate", "source-url": table_url, "time-column": "0"}
    source = SubElement(root, "tracksource", attributes)
    SubElement(source, "property", key="provider", value=_CSV_PROVIDER)
    for column, track in enumerate(tracks, 1):
        element = SubElement(source, "track", derivative="0", name=track.name)
        SubElement(element, "property", key="detect-range", value="false")
        SubElement(SubElement(element, "sample-position"), "pos", col=str(column), row="0")
        SubElement(element, "description")
        SubElement(element, "units").text = track.unit
        SubElement(element, "range", max=f"{track.limits[1]:g}", min=f"{track.limits[0]:g}")
        SubElement(element, "color").text = ",".join(map(str, track.colour))
    ElementTree.indent(root, "    ")
    path.write_bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True))
