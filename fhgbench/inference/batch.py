"""Detection of timed gestures in a video, a landmark table, or a directory of them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fhgbench.data.event import MeasuredEvent
from fhgbench.data.points import PointMap
from fhgbench.errors import InputError, raise_input_errors
from fhgbench.formats import elan
from fhgbench.formats.events import MEASURED_COLUMNS, to_measured_row
from fhgbench.inference.arguments import ExportOptions, check_path, make_reader
from fhgbench.inference.event_detection import EventDetector
from fhgbench.inference.naming import assign_names
from fhgbench.inference.output_directory import OutputDirectory, to_absolute_path
from fhgbench.inference.recording import RecordingAnalyzer, RecordingOutcome
from fhgbench.inference.recording_record import RecordingRecord
from fhgbench.inference.shared_tables import (
    check_equal_settings,
    list_output_paths,
    warn_identical_recordings,
    write_shared_tables,
)
from fhgbench.inference.sources import RecordingReader, find_sources
from fhgbench.runtime.fingerprint import compute_fingerprint
from fhgbench.runtime.workspace import Workspace
from fhgbench.tracking.face_loop import Tracker

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


def analyze(
    input: str | Path,
    output: str | Path | None = None,
    *,
    model: str | Path | None = None,
    threshold: float | None = None,
    labels: Sequence[str] | None = None,
    eaf: str | Path | None = None,
    overlay: bool = False,
    speakers: Sequence[str] | None = None,
    review: bool = False,
    formats: Sequence[str] = ("eaf",),
    tracker: Tracker | str | None = None,
    fps: float | None = None,
    width: float | None = None,
    height: float | None = None,
    point_map: PointMap | None = None,
    n_jobs: int = 1,
) -> "pd.DataFrame":
    """Detect timed gestures in recordings, as ``task=analyze`` does.

    Parameters
    ----------
    input : str or Path
        A video, a landmark table, or a directory that is searched recursively for both.
    output : str or Path, optional
        Directory for events.csv, summary.csv, no_face.csv, and each recording's signals, annotations and timeline.
        Recordings with an up-to-date result in it are skipped. By default no output files are written.
    model : str or Path, optional
        Model file from ``task=train``. By default the shipped model.
    threshold : float, optional
        Minimum score of an event, from 0 to 1. By default each label's own threshold.
    labels : sequence of str, optional
        Labels to export. By default all labels of the model, and with the shipped model also blink and brow_raise.
    eaf : str or Path, optional
        ELAN file, or directory of ELAN files named like the recordings. The tiers are added to a copy in `output`.
    overlay : bool, default=False
        Whether to write a copy of each video with landmarks and labels to `output`.
    speakers : sequence of str, optional
        Names of each recording's faces, in order of their numbers.
    review : bool, default=False
        Whether to write a page for each recording to `output`, on which events are accepted, rejected or relabelled.
    formats : sequence of {"eaf", "textgrid", "vtt"}, default=("eaf",)
        Annotation files to write to `output`.
    tracker : {"facemesh", "thesis"} or object, optional
        Tracker for videos: a name, which selects the command line's defaults, or an object with a method
        ``track(frames)``. By default "facemesh". Tracks are cached in the runs directory.
    fps : float, optional
        Frame rate of tables without timestamps. If specified, directories of images are treated as videos.
    width, height : float, optional
        Frame size in pixels of a table's video, for the perspective and for coordinates that are fractions of it.
    point_map : sequence, optional
        For tables with an unknown landmark scheme: 17 entries, each a point index or a list of indices to average.
    n_jobs : int, default=1
        Number of worker processes.

    Returns
    -------
    events : pandas.DataFrame
        One row per event in `input`, with the columns file, face, label, start, end, score, speaker,
        amplitude_degrees, frequency_hz and cycle_count. Times are in seconds.

    Raises
    ------
    InputError
        If an argument is invalid. Unreadable recordings raise one error after the other recordings are finished.

    Examples
    --------
    Analyse the landmark table of a synthetic head shake.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from fhgbench import analyze
    >>> from fhgbench.corpora import synthetic
    >>> from fhgbench.formats.point_table import write_track
    >>> clip = next(clip for clip in synthetic.load(n_subjects=1, repetitions=1).clips if clip.label == "shake")
    >>> with TemporaryDirectory() as directory:
    ...     write_track(Path(directory, "clip.csv"), clip.track())
    ...     events = analyze(directory, labels=["nod", "shake"])
    >>> events[["file", "face", "label"]]
           file  face  label
    0  clip.csv     0  shake
    """
    import pandas as pd  # Imported on demand, because the command line does not need it.

    check_path("input", input)
    for name, path in {"output": output, "model": model, "eaf": eaf}.items():
        if path is not None:
            check_path(name, path)
    reader, workspace = make_reader(tracker, fps, width, height, point_map, n_jobs)
    detector = EventDetector.from_options(model, threshold, labels)
    options = ExportOptions.from_arguments(overlay, review, formats, speakers)
    result = analyze_batch(input, output, reader, workspace, detector, options, eaf)
    raise_input_errors(result.error_messages)
    return pd.DataFrame(map(to_measured_row, result.events), columns=MEASURED_COLUMNS)


@dataclass(frozen=True)
class BatchResult:
    """Outcome of each input recording. `previous_records` are the other recordings in the output directory."""

    outcomes: Sequence[RecordingOutcome]
    previous_records: Sequence[RecordingRecord]
    labels: Sequence[str]
    threshold: float | None

    @property
    def records(self) -> list[RecordingRecord]:
        """Records of the input recordings that did not fail."""
        return [outcome.record for outcome in self.outcomes if not outcome.error_message]

    @property
    def events(self) -> list[MeasuredEvent]:
        """Events of all `records`."""
        return [event for record in self.records for event in record.events]

    @property
    def error_messages(self) -> list[str]:
        """One message per failed recording."""
        return [outcome.error_message for outcome in self.outcomes if outcome.error_message]


def analyze_batch(
    input: str | Path,
    output: str | Path | None,
    reader: RecordingReader,
    workspace: Workspace,
    detector: EventDetector,
    options: ExportOptions,
    eaf: str | Path | None = None,
) -> BatchResult:
    """Analyse every recording without an up-to-date result. An unreadable recording does not stop the others.

    `reader` provides the tracks and `workspace` the processes. See `analyze` for the other parameters.
    """
    if output is None and (options.overlay or options.review or eaf or set(options.formats) - {"eaf"}):
        raise InputError("overlay, review, formats and eaf write files, but output is None. Specify a directory.")
    if eaf and "eaf" not in options.formats:
        raise InputError(f"eaf={eaf} requires eaf among the formats, got {list(options.formats)}.")

    input_path = to_absolute_path(input)
    output_directory = OutputDirectory(to_absolute_path(output)) if output else None
    generated_paths = list_output_paths(output_directory) if output_directory else ()
    sources = find_sources(input_path, reader.fps is not None, generated_paths, with_videos=reader.tracker is not None)
    input_root = input_path.parent if input_path in sources else input_path
    base_eafs = _find_base_eafs(to_absolute_path(eaf), sources, input_root) if eaf else [None] * len(sources)
    settings = detector.settings
    if output_directory:
        output_directory.prepare_directories()
        check_records = partial(check_equal_settings, output_directory, settings)
        assignments = output_directory.reserve_names(sources, input_root, check_records)
    else:
        assignments = assign_names(sources, input_root, [])

    config_digest = compute_fingerprint([RecordingAnalyzer, settings, options])
    reader = reader.allocate_threads(workspace.n_jobs, len(sources))
    analyzer = RecordingAnalyzer(reader, detector, options, output_directory, config_digest)
    calls = list(zip(assignments, base_eafs, strict=True))
    outcomes = workspace.map_calls(analyzer.analyze_recording, calls, "analysing")
    for warning in dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings):
        logger.warning("%s", warning)

    input_records = [outcome.record for outcome in outcomes]
    all_records = write_shared_tables(output_directory, settings) if output_directory else input_records
    warn_identical_recordings(all_records)
    input_names = {record.name for record in input_records}
    previous_records = [record for record in all_records if record.name not in input_names]
    return BatchResult(outcomes, previous_records, detector.labels, detector.threshold)


def _find_base_eafs(eaf: Path, sources: Sequence[Path], input_root: Path) -> list[Path | None]:
    """Return each source's ELAN file: `eaf` itself, or the file at the same relative path below `eaf`."""
    if not eaf.is_dir():
        if len(sources) > 1:
            raise InputError(
                f"The file eaf={eaf} requires one recording, got {len(sources)}. Set eaf= to a directory of ELAN files."
            )
        return [eaf]
    files = [eaf / source.relative_to(input_root).with_suffix(elan.SUFFIX) for source in sources]
    if missing_files := [str(file) for file in files if not file.is_file()]:
        if len(missing_files) == len(files):
            raise InputError(f"{missing_files[0]} does not exist. Give each ELAN file the stem of its recording.")
        logger.warning("These ELAN files do not exist, so new documents were created: %s", ", ".join(missing_files))
    return [file if file.is_file() else None for file in files]
