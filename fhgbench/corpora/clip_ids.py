"""IDs of clips that are time spans of a recording."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fhgbench.data.clip import Clip


def format_clip_id(recording_name: str, start: float | None, end: float | None) -> str:
    """Return ``<recording_name>[@<start>-<end>]``."""
    if start is None and end is None:
        return recording_name
    end_text = "" if end is None else f"{end:.10g}"
    return f"{recording_name}@{start or 0:.10g}-{end_text}"


def append_labels_to_shared_ids(clips: Sequence[Clip]) -> list[Clip]:
    """Return the clips, with the label appended to each ID that several labels share."""
    label_counts = Counter(clip_id for clip_id, _ in {(clip.id, clip.label) for clip in clips})
    return [replace(clip, id=f"{clip.id} {clip.label}") if label_counts[clip.id] > 1 else clip for clip in clips]


def get_recording_name(clip: Clip) -> str:
    """Return the clip's ID without its time span."""
    if clip.start is None and clip.end is None:
        return clip.id
    return re.sub(r"(?<=.)@[^@]*$", "", clip.id.removesuffix(f" {clip.label}"))
