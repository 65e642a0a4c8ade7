"""The files beside the report: leaderboard.csv, and each table and figure in the directory ``report``."""

import hashlib
import json
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from filelock import FileLock

from fhgbench.formats.sheet import to_csv
from fhgbench.records.run_directory import Run
from fhgbench.reports.drawing import Drawing
from fhgbench.reports.leaderboard import Leaderboard
from fhgbench.reports.results import tabulate_leaderboards
from fhgbench.reports.section import Panels
from fhgbench.runtime.files import write_atomically, write_text

log = logging.getLogger(__name__)

LEADERBOARD_FILE = "leaderboard.csv"
EXPORT_DIRECTORY = "report"
_MANIFEST_FILE = ".fhgbench-exports.json"
_MAX_STEM_LENGTH = 80


def render_exports(
    leaderboards: Sequence[Leaderboard], panels_by_heading: Mapping[str, Panels], table_runs: Sequence[Run]
) -> dict[str, bytes]:
    """Return the content of each exported file, by its path relative to the report's directory."""
    table = tabulate_leaderboards(leaderboards)
    files = {LEADERBOARD_FILE: to_csv([table.columns, *table.to_numpy(object).tolist()]).encode()}
    for stem, (heading, panels) in zip(_make_stems(panels_by_heading), panels_by_heading.items(), strict=True):
        for name, panel in panels.items():
            path = f"{EXPORT_DIRECTORY}/{stem}-{name}"
            if panel.title != heading:
                panel = replace(panel, title=f"{panel.title}: {heading}")
            if isinstance(panel, Drawing):
                files[f"{path}.pdf"] = panel.to_pdf()
            else:
                files |= {f"{path}.csv": panel.to_csv().encode(), f"{path}.tex": panel.to_latex().encode()}
    sources = [(run, path) for run in table_runs for path in sorted(run.directory.glob("[!.]*.tex"))]
    stems = _make_stems(f"thesis {path.stem} {run.record.get('corpus', '')}" for run, path in sources)
    for stem, (_, latex_path) in zip(stems, sources, strict=True):
        for source in filter(Path.exists, map(latex_path.with_suffix, (".csv", ".tex", ".pdf"))):
            files[f"{EXPORT_DIRECTORY}/{stem}{source.suffix}"] = source.read_bytes()
    return files


def write_exports(directory: Path, files: Mapping[str, bytes]) -> None:
    """Write `files`, and delete earlier exports. A file that the user wrote or edited is renamed or left in place."""
    manifest_path = directory / EXPORT_DIRECTORY / _MANIFEST_FILE
    manifest_path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(manifest_path.with_suffix(".lock")):
        try:
            previous_digests = json.loads(manifest_path.read_bytes())
        except (FileNotFoundError, ValueError):  # then every existing file counts as the user's
            previous_digests = {}
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        existing_names = {f"{EXPORT_DIRECTORY}/{path.name}" for path in manifest_path.parent.iterdir()}
        for name in sorted({*files, *existing_names.intersection(previous_digests)}):
            path = directory / name
            digest = hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
            if digest == digests.get(name):
                continue
            is_edited = digest not in (None, previous_digests.get(name))
            if name in files:
                if is_edited:
                    _rename_edited_file(path)
                with write_atomically(path) as temporary_path:
                    temporary_path.write_bytes(files[name])
            elif not is_edited:
                path.unlink()
        write_text(manifest_path, json.dumps(digests))


def _rename_edited_file(path: Path) -> None:
    candidates = (path.with_suffix(f".edited{number if number > 1 else ''}{path.suffix}") for number in count(1))
    new_path = path.rename(next(candidate for candidate in candidates if not candidate.exists()))
    log.warning("%s was not written by fhgbench or was edited, so it is now %s.", path, new_path.name)


def _make_stems(headings: Iterable[str]) -> Iterator[str]:
    """Yield distinct file names that are valid on every file system and in LaTeX's input command."""
    stems = set()
    for heading in headings:
        text = unicodedata.normalize("NFKD", heading.replace("→", "to")).encode("ascii", "ignore").decode()
        base = "-".join(re.findall(r"\w+", text.lower()))[:_MAX_STEM_LENGTH] or "test"
        stem = next(stem for number in count(1) if (stem := f"{base}-{number}" if number > 1 else base) not in stems)
        stems.add(stem)
        yield stem
