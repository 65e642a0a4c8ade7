"""Cohn-Kanade files: landmarks, action units, emotions, and user-supplied label lists."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fhgbench.data.clip import InMemoryRecording
from fhgbench.data.points import IBUG_68
from fhgbench.data.track import Track
from fhgbench.errors import InputError, make_unknown_choice_error, raise_input_errors
from fhgbench.formats.point_files import read_numbers
from fhgbench.formats.sheet import open_sheet
from fhgbench.formats.workbook import read_worksheets
from fhgbench.runtime.fingerprint import compute_digest, compute_file_digest

log = logging.getLogger(__name__)

FPS = 30
EMOTIONS = ("neutral", "anger", "contempt", "disgust", "fear", "happiness", "sadness", "surprise")
"""Emotion names, indexed by CK+ code."""

_MISPRINTED_UNITS = (1.5, 1.7)  # AU15 and AU17, each with a wrong exponent in one file of CK+
_SEQUENCE_PATTERN = re.compile(r"s?([0-9]+)/([0-9]+)", re.IGNORECASE)

SequenceKey = tuple[int, int]
"""Subject number and sequence number."""


@dataclass(frozen=True)
class LandmarkFiles:
    """Recording stored as one 68-point file per frame; None marks a frame without a file."""

    files: tuple[Path | None, ...]

    def compute_digest(self) -> str:
        """Return the digest of the file contents."""
        return compute_digest(*(file and compute_file_digest(file) for file in self.files))

    def read(self, columns: Sequence[str] = ()) -> Track:
        """Read the 17-point track, with NaN rows for frames without a file."""
        missing_points = np.full((68, 2), np.nan)
        points = np.array([read_numbers(file, 2, row_count=68) if file else missing_points for file in self.files])
        return InMemoryRecording(Track(points[:, IBUG_68], np.arange(len(points)) / FPS)).read(columns)


def read_emotion(path: Path) -> str:
    """Read a CK+ emotion file and return the emotion name."""
    code = read_numbers(path, 1, row_count=1).item()
    return _parse_emotion(f"{code:g}", str(path))


def read_action_units(path: Path) -> set[int]:
    """Read the action units of a CK+ FACS file. An intensity of 0 means present but not graded."""
    action_units = read_numbers(path, 2)[:, 0]
    # Units are listed in ascending order, so a fraction after a larger unit has lost a power of ten.
    is_misordered = action_units < np.maximum.accumulate(action_units)
    is_tenth = (action_units > 0) & (action_units % 1 != 0) & (action_units == action_units.round(1))
    for index in np.flatnonzero(is_tenth & (is_misordered | np.isin(action_units, _MISPRINTED_UNITS))):
        log.warning("%s: action unit %g was read as %g.", path, action_units[index], 10 * action_units[index])
        action_units[index] = round(10 * action_units[index])
    valid_mask = (action_units >= 0) & (action_units == action_units.round())
    if not valid_mask.all():
        raise InputError(
            f"{path}: action unit {action_units[~valid_mask][0]:g} is not a whole number of at least 0. "
            "Correct or remove the file."
        )
    return set(action_units.astype(int).tolist())


def read_action_unit_sheet(path: Path) -> dict[SequenceKey, set[int]]:
    """Read the spreadsheet of the original release: subject, sequence, and codes such as 1+2+5d."""
    action_units: dict[SequenceKey, set[int]] = {}
    for row_number, row in enumerate(next(iter(read_worksheets(path)), []), 1):
        subject, sequence, codes = (cell.strip() for cell in [*row, "", "", ""][:3])
        is_title = not action_units and not _SEQUENCE_PATTERN.fullmatch(f"{subject}/{sequence}")
        if is_title or not (units := set(map(int, re.findall("[0-9]+", codes)))):
            continue
        location = f"{path}, row {row_number}"
        if action_units.setdefault(_parse_sequence_key(subject, sequence, location), units) != units:
            raise InputError(f"{location}: {subject} {sequence} already has other action units. Keep one row.")
    if not action_units:
        raise InputError(f"{path} has no rows of subject, session and FACS code. Restore or remove it.")
    return action_units


def read_label_list(path: Path) -> dict[SequenceKey, str]:
    """Read a CSV file with the columns subject, sequence and label (an emotion name or its CK+ code)."""
    column_names = ("subject", "sequence", "label")
    labels: dict[SequenceKey, str] = {}
    error_messages = []
    with open_sheet(path, set(column_names).issubset, "subject, sequence and label") as sheet:
        column_indices = [sheet.find_column(name) or 0 for name in column_names]
        for line_number, fields in sheet.rows:
            location = f"{path}, line {line_number}"
            subject, sequence, label = (fields[i].strip() if i < len(fields) else "" for i in column_indices)
            try:
                key = _parse_sequence_key(subject, sequence, location)
                emotion = _parse_emotion(label, location)
                if labels.setdefault(key, emotion) != emotion:
                    error_messages.append(
                        f"{location}: {subject} {sequence} already has another label, '{labels[key]}'. Keep one row."
                    )
            except InputError as error:
                error_messages.append(str(error))
    raise_input_errors(error_messages)
    return labels


def _parse_sequence_key(subject: str, sequence: str, location: str) -> SequenceKey:
    match = _SEQUENCE_PATTERN.fullmatch(f"{subject.strip()}/{sequence.strip()}")
    if not match:
        raise InputError(
            f"{location}: '{subject}' and '{sequence}' are not a subject and a sequence, such as S005 and 1."
        )
    return int(match[1]), int(match[2])


def _parse_emotion(text: str, location: str) -> str:
    emotion_by_text = {name: name for name in EMOTIONS} | {str(code): name for code, name in enumerate(EMOTIONS)}
    if text.lower() not in emotion_by_text:
        raise InputError(f"{location}: {make_unknown_choice_error('emotion', text, emotion_by_text)}")
    return emotion_by_text[text.lower()]
