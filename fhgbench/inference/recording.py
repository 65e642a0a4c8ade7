"""Analysis of one recording, unless its stored result is up to date."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fhgbench.data.track import Track
from fhgbench.errors import InputError
from fhgbench.formats import elan
from fhgbench.inference.arguments import ExportOptions
from fhgbench.inference.event_detection import EventDetector
from fhgbench.inference.naming import NameAssignment
from fhgbench.inference.output_directory import OutputDirectory, format_os_error
from fhgbench.inference.recording_files import RecordingFiles
from fhgbench.inference.recording_record import RecordingRecord
from fhgbench.inference.sources import RecordingReader, compute_content_digest, find_linked_video
from fhgbench.runtime.fingerprint import compute_digest, compute_file_digest
from fhgbench.signals.measurement import EYE_OPENNESS, FaceSignals

MIN_FPS = 10


@dataclass(frozen=True)
class RecordingOutcome:
    """Result of one recording. If `error_message` is set, `record` is unchanged from before the analysis."""

    record: RecordingRecord
    warnings: Sequence[str] = ()
    is_skipped: bool = False
    error_message: str = ""


@dataclass(frozen=True, eq=False)
class RecordingAnalyzer:
    """Analysis settings shared by the recordings of a batch.

    `config_digest` covers the model, the options and the code. If `output_directory` is None, nothing is written.
    """

    reader: RecordingReader
    detector: EventDetector
    options: ExportOptions
    output_directory: OutputDirectory | None
    config_digest: str

    def analyze_recording(self, assignment: NameAssignment, base_eaf: Path | None) -> RecordingOutcome:
        """Analyse a recording unless its result is up to date. `base_eaf` is the ELAN file to copy and extend."""
        record, source = assignment.record, Path(assignment.record.source)
        try:
            if base_eaf:
                elan.read_document(base_eaf)  # Reject an invalid file before the slow tracking step.
            result_key = self._compute_result_key(source, base_eaf)
            if self._is_up_to_date(record, result_key) and not assignment.superseded_records:
                return RecordingOutcome(record, is_skipped=True)
            return self._update_result(assignment, result_key, base_eaf)
        except InputError as error:
            return RecordingOutcome(record, error_message=str(error))
        except OSError as error:
            return RecordingOutcome(record, error_message=format_os_error(error, source))

    def _compute_result_key(self, source: Path, base_eaf: Path | None) -> str:
        video_path = find_linked_video(source)
        return compute_digest(
            self.config_digest,
            self.reader.compute_track_key(source),
            (str(base_eaf), compute_file_digest(base_eaf)) if base_eaf else None,
            str(video_path) if video_path else None,
            str(self.output_directory.path) if self.output_directory else None,
        )

    def _is_up_to_date(self, record: RecordingRecord, result_key: str) -> bool:
        if self.output_directory is None or record.result_key != result_key:
            return False
        return all((self.output_directory.path / file).exists() for file in record.files)

    def _update_result(self, assignment: NameAssignment, result_key: str, base_eaf: Path | None) -> RecordingOutcome:
        source = Path(assignment.record.source)
        tracks = self.reader.read_tracks(source)
        signals = self.reader.measure_tracks(source, tracks)
        speakers = dict.fromkeys((track.face for track in tracks), "")
        speakers.update(zip(list(speakers), self.options.speakers, strict=False))
        results = [
            self.detector.detect_events(track, face_signals, assignment.record.name, speakers[track.face])
            for track, face_signals in zip(tracks, signals, strict=True)
        ]
        start, end = tracks[0].time_span
        record = replace(
            assignment.record,
            content_digest=compute_content_digest(source),
            result_key=result_key,
            duration=end - start,
            face_count=len(tracks),
            events=[event for events, _ in results for event in events],
            absences=[absence for _, absences in results for absence in absences],
            settings=self.detector.settings,
            speakers=speakers,
        )
        warnings = self._list_warnings(record, tracks, signals)
        if output_directory := self.output_directory:
            files = RecordingFiles(output_directory, record, tracks, signals, self.reader.open_video(source))
            with output_directory.begin_update(assignment.record):
                files.write_files(self.options, base_eaf)
                record = replace(record, files=output_directory.to_relative_names(files.paths))
                output_directory.commit_record(record, assignment.superseded_records)
            warnings += files.warnings
        return RecordingOutcome(record, warnings)

    def _list_warnings(
        self, record: RecordingRecord, tracks: Sequence[Track], signals: Sequence[FaceSignals]
    ) -> list[str]:
        warnings = []
        if all(record.compute_missing_seconds(face) >= record.duration for face in record.speakers):
            warnings.append(f"{record.name} shows no face, or only too briefly to analyse.")
        elif self.detector.uses_rule("blink") and all(np.isnan(face.values[:, EYE_OPENNESS]).all() for face in signals):
            warnings.append("Blinks are not detected in tracks without eyelids, such as tables of 17 points.")
        if tracks[0].frame_interval > 1.01 / MIN_FPS:
            warnings.append(f"{record.name} has a frame rate below {MIN_FPS} fps, so nods and shakes will be missed.")
        if self.options.speakers and len(self.options.speakers) != len(tracks):
            warnings.append(
                f"{record.name}: the number of faces is {len(tracks)}, but the number of speakers is "
                f"{len(self.options.speakers)}. The names were assigned in order; check them against the thumbnails."
            )
        return warnings
