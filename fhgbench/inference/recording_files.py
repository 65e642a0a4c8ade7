"""The output files of one analysed recording."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from fhgbench.data.event import Event
from fhgbench.data.track import Track
from fhgbench.data.video import Video
from fhgbench.formats import elan
from fhgbench.formats.elan_media import make_urls
from fhgbench.formats.events import write_textgrid, write_webvtt
from fhgbench.formats.signal_tables import write_series_config
from fhgbench.formats.video import VideoFile
from fhgbench.inference import review
from fhgbench.inference.arguments import ExportOptions
from fhgbench.inference.frame_signals import list_series_tracks, write_frames_table, write_series_table
from fhgbench.inference.output_directory import FileWriter, OutputDirectory
from fhgbench.inference.overlay import OVERLAY_SUFFIX, write_overlay, write_playable_copy
from fhgbench.inference.recording_record import RecordingRecord
from fhgbench.inference.sources import REVIEW_VIDEO_SUFFIX, find_linked_video
from fhgbench.inference.thumbnails import render_thumbnails
from fhgbench.inference.timeline import TIMELINE_SUFFIX, write_timeline
from fhgbench.signals.measurement import FaceSignals


@dataclass(eq=False)
class RecordingFiles:
    """Writer of one recording's files. `video` is None for a table. `paths` and `warnings` collect the outcome."""

    output_directory: OutputDirectory
    record: RecordingRecord
    tracks: Sequence[Track]
    signals: Sequence[FaceSignals]
    video: Video | None
    paths: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def write_files(self, options: ExportOptions, base_eaf: Path | None) -> None:
        """Write the files that `options` select. `base_eaf` is the ELAN file to copy and extend."""
        record, time_span = self.record, self.tracks[0].time_span
        frames_path = self._save_file(".frames.csv", partial(write_frames_table, signals=self.signals))
        if "eaf" in options.formats:
            self._write_elan_files(frames_path, base_eaf)
        if "textgrid" in options.formats:
            tiers = self._group_into_tiers()
            self._save_file(".TextGrid", partial(write_textgrid, tiers=tiers, end_time=time_span[1]))
        if "vtt" in options.formats:
            faces = [face for face, speaker in record.speakers.items() if speaker or len(record.speakers) > 1]
            face_names = {face: record.get_face_name(face) for face in faces}
            self._save_file(".vtt", partial(write_webvtt, events=record.events, face_names=face_names))
        self._overwrite_file(TIMELINE_SUFFIX, lambda path: write_timeline(path, record, time_span, self.signals))

        thumbnails = render_thumbnails(self.video, self.tracks, self.signals) if self.video else {}
        for face, content in thumbnails.items():
            self._overwrite_file(f".face{face}.jpg", partial(Path.write_bytes, data=content))
        if options.overlay and self.video:
            arguments = self.video, self.tracks, record.events, record.speakers
            self._overwrite_file(OVERLAY_SUFFIX, lambda path: write_overlay(path, *arguments))
        elif options.overlay:
            self.warnings.append("An overlay needs a video, so none was written for landmark tables.")
        if options.review:
            page_directory = self._get_path(review.SUFFIX).parent
            video_path = self._provide_playable_video()
            page = review.render_page(record, time_span, self.signals, thumbnails, video_path, page_directory)
            self._overwrite_file(review.SUFFIX, lambda path: path.write_text(page, encoding="utf-8"))

    def _write_elan_files(self, frames_path: Path, base_eaf: Path | None) -> None:
        source, directory = Path(self.record.source), self._get_path(elan.SUFFIX).parent
        series_path = self._save_file(".series.csv", partial(write_series_table, signals=self.signals))
        config_path = self._get_path("_tsconf.xml")
        # ELAN saves the user's display settings in this file, and recognises it only by the end of its name.
        if not self.output_directory.is_edited(config_path):
            table_url, tracks = make_urls(series_path, directory)[0], list_series_tracks(self.signals)
            self._overwrite_file("_tsconf.xml", partial(write_series_config, table_url=table_url, tracks=tracks))
        tiers = self._group_into_tiers()
        participants = {
            elan.format_tier_name(face, label): speaker
            for face, speaker in self.record.speakers.items()
            for label in [*self.record.settings["labels"], elan.NO_FACE]
        }
        linked_paths = [frames_path, series_path, config_path]
        document = elan.build_document(
            tiers, find_linked_video(source), directory, base_eaf, source, participants, linked_paths
        )
        self._save_file(elan.SUFFIX, lambda path: path.write_bytes(document), base_eaf)

    def _provide_playable_video(self) -> Path | None:
        """Return the recording's video if browsers play it with the same times, and otherwise write a copy."""
        video_path = find_linked_video(Path(self.record.source))
        video = VideoFile(video_path) if video_path else self.video
        if video is None:
            return None
        from fhgbench.formats.video_container import is_browser_playable  # imports PyAV

        if video_path and is_browser_playable(video_path):
            return video_path
        frame_interval = self.tracks[0].frame_interval
        return self._overwrite_file(REVIEW_VIDEO_SUFFIX, lambda path: write_playable_copy(path, video, frame_interval))

    def _group_into_tiers(self) -> dict[str, list[Event]]:
        """Return one tier per face and label, and a tier of absences for each face that has any."""
        annotations = [*self.record.events, *self.record.absences]
        tiers = {}
        for face in self.record.speakers:
            for label in [*self.record.settings["labels"], elan.NO_FACE]:
                tier_events = [event for event in annotations if event.face == face and event.label == label]
                if tier_events or label != elan.NO_FACE:
                    tiers[elan.format_tier_name(face, label)] = tier_events
        return tiers

    def _get_path(self, suffix: str) -> Path:
        return self.output_directory.path / (self.record.stem + suffix)

    def _save_file(self, suffix: str, write_file: FileWriter, retained_path: Path | None = None) -> Path:
        default_path = self._get_path(suffix)
        self.paths.append(path := self.output_directory.save_file(default_path, write_file, retained_path))
        if path != default_path:
            self.warnings.append(
                f"{default_path} is an input or an edited file, so it was kept. The new result is in {path.name}."
            )
        return path

    def _overwrite_file(self, suffix: str, write_file: FileWriter) -> Path:
        self.paths.append(path := self.output_directory.overwrite_file(self._get_path(suffix), write_file))
        return path
