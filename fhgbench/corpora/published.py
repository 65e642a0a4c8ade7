"""Published corpus files, downloaded on demand and verified against the checksums in this package."""

from collections.abc import Mapping
from pathlib import Path

from fhgbench.errors import raise_input_errors
from fhgbench.runtime.downloads import download_missing
from fhgbench.runtime.fingerprint import compute_file_digest


def read_checksums(name: str) -> dict[str, str]:
    """Return the SHA-256 by file name, from ``<name>.sha256``."""
    lines = Path(__file__).with_name(f"{name}.sha256").read_text().splitlines()
    return {file_name: checksum for checksum, file_name in map(str.split, lines)}


def fetch_published_files(url: str, checksums: Mapping[str, str], directory: Path) -> list[Path]:
    """Download the missing files from the base `url`, verify every checksum, and return the sorted paths."""
    download_missing(url, checksums, directory)
    raise_input_errors(
        f"{directory / name} is damaged: its checksum is not the published one. Delete it to download it "
        "again, or set dataset.path= to use modified files."
        for name, checksum in checksums.items()
        if compute_file_digest(directory / name) != checksum
    )
    return [directory / name for name in sorted(checksums)]
