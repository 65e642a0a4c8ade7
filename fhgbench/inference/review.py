"""The review page of a recording: one local HTML file with the video, the signals and the events."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from fhgbench.formats.elan_media import make_urls
from fhgbench.formats.events import to_event_row
from fhgbench.inference.recording_record import RecordingRecord
from fhgbench.inference.signal_plots import SIGNAL_GROUPS, compute_axis_limits, get_short_name
from fhgbench.runtime.fingerprint import compute_digest
from fhgbench.signals.measurement import FaceSignals

SUFFIX = ".review.html"


def render_page(
    record: RecordingRecord,
    time_span: tuple[float, float],
    signals: Sequence[FaceSignals],
    thumbnails: Mapping[int, bytes],
    video_path: Path | None,
    page_directory: Path,
) -> str:
    """Return the HTML of a page in `page_directory`. It embeds everything except the video, which it links."""
    from jinja2 import Environment, FileSystemLoader

    source = Path(record.source)
    # A stem such as cam1 recurs in other directories, with other people.
    default_subject = f"{source.parent.name}/{source.stem}"
    faces = [
        {
            "face": face.face,
            "name": record.get_face_name(face.face),
            "subject": record.speakers[face.face] or f"{default_subject} face {face.face}",
            "thumbnail": b64encode(thumbnails.get(face.face, b"")).decode(),
            "groups": [[_encode_floats(face.values[:, column]) for column in group.colours] for group in SIGNAL_GROUPS],
        }
        for face in signals
    ]
    groups = [
        {
            "unit": group.unit,
            "limits": compute_axis_limits(signals, group),
            "names": list(map(get_short_name, group.colours)),
            "colours": list(group.colours.values()),
        }
        for group in SIGNAL_GROUPS
    ]
    rows = sorted((to_event_row(event)[1:] for event in record.events), key=lambda row: (row[2], row[0]))
    data = {
        "source": record.source,
        "manifestName": f"{Path(record.stem).name}.manifest.csv",
        "storageKey": f"fhgbench-{compute_digest(record.content_digest, rows)}",
        "timeSpan": time_span,
        "times": _encode_floats(signals[0].times - time_span[0]),
        "labels": record.settings["labels"],
        "faces": faces,
        "groups": groups,
        "events": [dict(zip(("face", "label", "start", "end", "score"), row, strict=True)) for row in rows],
    }
    video_url = quote(make_urls(video_path, page_directory)[1]) if video_path else None
    environment = Environment(loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True)
    return environment.get_template("review.html").render(title=record.name, video_url=video_url, data=data)


def _encode_floats(values: np.ndarray) -> str:
    return b64encode(values.astype("<f4").tobytes()).decode()
