"""Unique names for the recordings of an output directory, and matching of input files to stored records."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path, PurePosixPath

from fhgbench.inference.recording_record import RecordingRecord
from fhgbench.inference.sources import compute_content_digest, get_video_stem, is_table


@dataclass(frozen=True)
class NameAssignment:
    """The stored or new record of an input file, and the records of the same recording that its result replaces."""

    record: RecordingRecord
    superseded_records: Sequence[RecordingRecord] = ()


def assign_names(
    sources: Sequence[Path], input_root: Path, stored_records: Sequence[RecordingRecord]
) -> list[NameAssignment]:
    """Assign a unique name and stem to each source.

    The name is the path relative to `input_root`. On a collision, the stem retains the file suffix, or parent
    directories are prepended to the name.

    Parameters
    ----------
    sources : sequence of Path
        Absolute paths of the input recordings.
    input_root : Path
        Common ancestor of `sources`.
    stored_records : sequence of RecordingRecord
        Records in the output directory.

    Returns
    -------
    assignments : list of NameAssignment
        One per source.
    """
    relative_names = {source: source.relative_to(input_root).as_posix() for source in sources}
    records_by_source = _match_records(relative_names, stored_records)
    # Comparisons ignore case, because some file systems do.
    used_names = {record.name.casefold() for record in stored_records}
    used_stems = {record.stem.casefold() for record in stored_records}
    assignments = []
    for source, relative_name in relative_names.items():
        old_records = records_by_source[source]
        record = next((old for old in old_records if f"/{old.name}".endswith(f"/{relative_name}")), None)
        if record is None:
            old_stems = {old.stem for old in old_records}
            name, stem = next(
                (name, stem)
                for name, stem in _generate_candidate_names(source, len(PurePosixPath(relative_name).parts))
                if name.casefold() not in used_names and (stem in old_stems or stem.casefold() not in used_stems)
            )
            record = RecordingRecord(str(source), name, stem)
            used_names.add(name.casefold())
            used_stems.add(stem.casefold())
        superseded_records = [old for old in old_records if old is not record]
        assignments.append(NameAssignment(replace(record, source=str(source)), superseded_records))
    return assignments


def _match_records(
    relative_names: dict[Path, str], stored_records: Sequence[RecordingRecord]
) -> dict[Path, list[RecordingRecord]]:
    """Return each source's records: those of its path, of its table or video, and of its path before a move."""
    sources_by_stem = defaultdict(list)
    for source in relative_names:
        sources_by_stem[source.with_suffix("")].append(source)
    records_by_source: dict[Path, list[RecordingRecord]] = defaultdict(list)
    missing_records_by_digest = defaultdict(list)
    for record in stored_records:
        path = Path(record.source)
        if matching_source := path if path in relative_names else _find_counterpart(path, sources_by_stem.__getitem__):
            records_by_source[matching_source].append(record)
        elif not path.exists():
            missing_records_by_digest[record.content_digest].append(record)

    for source, name in relative_names.items() if missing_records_by_digest else ():
        try:
            candidates = missing_records_by_digest[compute_content_digest(source)]
        except OSError:  # Reported when the recording is read.
            continue
        if candidates:
            record = next((candidate for candidate in candidates if candidate.name == name), candidates[0])
            candidates.remove(record)
            records_by_source[source].append(record)
    return records_by_source


def _find_counterpart(path: Path, get_sources: Callable[[Path], list[Path]]) -> Path | None:
    """Return the input video of the table at `path`, or the input table of the video at `path`."""
    candidates = [*get_sources(path.with_suffix("")), *get_sources(get_video_stem(path))]
    if candidates and is_table(path):
        return next((source for source in candidates if not is_table(source)), None)
    return next((source for source in candidates if is_table(source)), None)


def _generate_candidate_names(source: Path, min_depth: int) -> Iterator[tuple[str, str]]:
    """Yield (name, stem) pairs without end, starting with the last `min_depth` components of `source`."""
    for depth in range(min_depth, len(source.parts)):
        name = PurePosixPath(*source.parts[-depth:])
        yield str(name), str(name if source.is_dir() else name.with_suffix(""))
        yield str(name), str(name)
    for number in count(2):
        yield f"{number}/{source.name}", f"{number}/{source.name}"
