"""Input and output tables for the tests of `fhgbench.analyze`."""

import pandas as pd

from fhgbench.formats.point_table import write_track
from tests.recordings import make_track


def write_gesture_table(path, *labels):
    """Write a landmark table with one gesture every 4 seconds, and return `path`."""
    script = [(label, 2 + 4 * index) for index, label in enumerate(labels)]
    write_track(path, make_track(script, 2 + 4 * len(labels)))
    return path


def read_event_rows(output_directory, file_name="events.csv"):
    """Return [file, face, label] for each row of an event table."""
    return pd.read_csv(output_directory / file_name)[["file", "face", "label"]].to_numpy().tolist()
