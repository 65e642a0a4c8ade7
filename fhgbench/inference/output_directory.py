"""State of an output directory: the records of its recordings, and the digests of generated files.

``.fhgbench/<digest of the name>.json`` holds one record. ``.fhgbench/written/<digest>`` is an empty marker for each
generated file, from which edited files are detected. The digest covers the file's path and content, or in format 1
only its content.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from filelock import FileLock

from fhgbench.errors import InputError
from fhgbench.inference.naming import NameAssignment, assign_names
from fhgbench.inference.recording_record import FORMAT, RecordingRecord, decode_record, encode_record
from fhgbench.runtime.files import create_temporary_path, remove_stale_temporary_files, write_text
from fhgbench.runtime.fingerprint import compute_digest, compute_file_digest

STATE_DIRECTORY = ".fhgbench"
_MARKER_DIRECTORY = "written"
_INCOMPLETE_RESULT_KEY = "incomplete"

FileWriter = Callable[[Path], object]
"""Function that writes a file at the given path."""


@dataclass(frozen=True)
class OutputDirectory:
    """Output directory that concurrent commands can share, and whose edited files are never overwritten.

    `record_subdirectory` separates the records of different tasks.
    """

    path: Path
    record_subdirectory: str = ""

    def prepare_directories(self) -> None:
        """Create the output directory and its state directory, and delete the temporary files of killed commands."""
        try:
            (self.path / STATE_DIRECTORY / _MARKER_DIRECTORY).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"The directory {self.path} cannot be created: {error.strerror}. Choose another output=."
            ) from None
        remove_stale_temporary_files(self.path, recursive=True)

    def lock_records(self) -> FileLock:
        """Return the lock under which records are added, removed or merged into shared tables."""
        return FileLock(self._record_directory / "records.lock")

    def read_records(self) -> list[RecordingRecord]:
        """Read the stored records. Format 1 is migrated in memory, and damaged records are skipped."""
        records = []
        for file in sorted(self._record_directory.glob("[!.]*.json")):
            try:
                document = json.loads(file.read_bytes())
                file_format = document["format"]
                is_supported = file_format in range(1, FORMAT + 1)
                if is_supported:
                    records.append(decode_record(document))
            except (ValueError, KeyError, TypeError):
                continue
            if not is_supported:
                raise InputError(
                    f"{self.path} was written by another version of fhgbench: expected format 1 to {FORMAT}, "
                    f"got {file_format!r}. Choose another output=."
                )
        return records

    def list_generated_paths(self) -> set[Path]:
        """Return the paths of the files that the stored records list."""
        return {self.path / file for record in self.read_records() for file in record.files}

    def reserve_names(
        self,
        sources: Sequence[Path],
        input_root: Path,
        check_other_records: Callable[[list[RecordingRecord]], None] | None = None,
    ) -> list[NameAssignment]:
        """Assign names as `assign_names` does, and store them so that a concurrent command cannot take them.

        `check_other_records` receives the results of other recordings, and may raise before anything is stored.
        """
        with self.lock_records():
            stored_records = {}
            for record in self.read_records():
                if record.result_key or Path(record.source).exists():
                    stored_records[record.name] = record
                else:
                    self._get_record_path(record).unlink(missing_ok=True)
            assignments = assign_names(sources, input_root, list(stored_records.values()))
            if check_other_records:
                input_names = {old.name for item in assignments for old in (item.record, *item.superseded_records)}
                other_records = (record for name, record in stored_records.items() if name not in input_names)
                check_other_records([record for record in other_records if record.result_key])
            for assignment in assignments:
                if stored_records.get(assignment.record.name) != assignment.record:
                    self.write_record(assignment.record)
        return assignments

    def write_record(self, record: RecordingRecord) -> None:
        """Store a record in the current format, replacing any record with the same name."""
        write_text(self._get_record_path(record), json.dumps(encode_record(record)))

    @contextmanager
    def begin_update(self, record: RecordingRecord) -> Iterator[None]:
        """Lock a recording's files, and mark its stored result as outdated in case the update is interrupted."""
        with FileLock(self._get_record_path(record).with_suffix(".lock")):
            if record.result_key:
                self.write_record(replace(record, result_key=_INCOMPLETE_RESULT_KEY))
            yield

    def commit_record(self, record: RecordingRecord, superseded_records: Sequence[RecordingRecord]) -> None:
        """Store a result, and delete the superseded records with those unedited files that now have another name."""
        with self.lock_records():
            self.write_record(record)
            for old_record in superseded_records:
                self._get_record_path(old_record).unlink(missing_ok=True)
        for old_record in superseded_records:
            for file in old_record.files:
                if old_record.stem != record.stem and record.stem + file.removeprefix(old_record.stem) in record.files:
                    self.delete_unedited_file(self.path / file)

    def save_file(self, path: Path, write_file: FileWriter, retained_path: Path | None = None) -> Path:
        """Generate a file at `path`, or at a.new.csv if a.csv is edited or is `retained_path`. Return its path."""
        with _generate_temporary_file(path, write_file) as temporary_path:
            digest = compute_file_digest(temporary_path)
            destination = next(
                candidate
                for candidate in chain([path], generate_tagged_paths(path, "new"))
                if candidate != retained_path and (not self.is_edited(candidate) or _has_digest(candidate, digest))
            )
            self._commit_file(temporary_path, destination)
        return destination

    def overwrite_file(self, path: Path, write_file: FileWriter) -> Path:
        """Generate a file that users do not edit, such as an image, and return `path`."""
        with _generate_temporary_file(path, write_file) as temporary_path:
            self._commit_file(temporary_path, path)
        return path

    def delete_unedited_file(self, path: Path) -> None:
        """Delete a generated file, unless it was edited."""
        if not self.is_edited(path):
            path.unlink(missing_ok=True)

    def is_edited(self, path: Path) -> bool:
        """Return whether `path` exists with content that was not generated at that path."""
        if not path.is_file():
            return path.exists()
        digest = compute_file_digest(path)
        format_1_marker_path = self.path / STATE_DIRECTORY / _MARKER_DIRECTORY / digest
        return not (self._get_marker_path(path, digest).exists() or format_1_marker_path.exists())

    def to_relative_names(self, paths: Sequence[Path]) -> list[str]:
        """Return paths in the form of `RecordingRecord.files`."""
        return [path.relative_to(self.path).as_posix() for path in paths]

    @property
    def _record_directory(self) -> Path:
        return self.path / STATE_DIRECTORY / self.record_subdirectory

    def _commit_file(self, temporary_path: Path, path: Path) -> None:
        """Write the marker first, so that an interruption cannot make the file seem edited."""
        self._get_marker_path(path, compute_file_digest(temporary_path)).touch()
        temporary_path.replace(path)

    def _get_record_path(self, record: RecordingRecord) -> Path:
        return self._record_directory / f"{compute_digest(record.name)}.json"

    def _get_marker_path(self, path: Path, content_digest: str) -> Path:
        digest = compute_digest(path.relative_to(self.path).as_posix(), content_digest)
        return self.path / STATE_DIRECTORY / _MARKER_DIRECTORY / digest


@contextmanager
def _generate_temporary_file(path: Path, write_file: FileWriter) -> Iterator[Path]:
    """Yield a temporary file with the content for `path`. An `OSError` becomes an `InputError` that names `path`."""
    try:
        with create_temporary_path(path) as temporary_path:
            write_file(temporary_path)
            yield temporary_path
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Correct the cause, and run again.") from None


def _has_digest(path: Path, digest: str) -> bool:
    return path.is_file() and compute_file_digest(path) == digest


def to_absolute_path(path: str | Path) -> Path:
    """Return an absolute path without resolving symbolic links, which would change a recording's name."""
    return Path(os.path.normpath(Path(path).expanduser().absolute()))


def format_os_error(error: OSError, source: Path) -> str:
    """Return the message for a failure to read `source` or to write its outputs."""
    return f"{error.filename or source}: {error.strerror}. Correct the cause, and run again."


def generate_tagged_paths(path: Path, tag: str) -> Iterator[Path]:
    """Yield a.<tag>.csv, a.<tag>-2.csv, a.<tag>-3.csv and so on, for the path a.csv."""
    yield path.with_suffix(f".{tag}{path.suffix}")
    for number in count(2):
        yield path.with_suffix(f".{tag}-{number}{path.suffix}")
