"""Downloads with pinned checksums."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from fhgbench.errors import InputError
from fhgbench.runtime.progress import report_progress

MAX_CONNECTIONS = 8
TIMEOUT_SECONDS = 20


def download_missing(base_url: str, checksums: Mapping[str, str], directory: Path) -> None:
    """Download the files that are missing from `directory`.

    A file is created only after its checksum is verified, so an interrupted download resumes with the
    remaining files.

    Parameters
    ----------
    base_url : str
        Prefix of each file's URL.
    checksums : mapping of str to str
        SHA-256 by file name.
    directory : Path
        Destination of the files.
    """
    if all((directory / name).exists() for name in checksums):
        return
    import pooch  # slow to import, and rarely needed

    pooch.get_logger().setLevel("WARNING")

    def download_file(name: str) -> None:
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        pooch.retrieve(base_url + name, checksums[name], name, directory, downloader=downloader)

    with FileLock(directory / ".download.lock"), ThreadPoolExecutor(MAX_CONNECTIONS) as pool:
        missing_names = [name for name in checksums if not (directory / name).exists()]
        try:
            downloads = pool.map(download_file, missing_names)
            for _ in report_progress(downloads, f"downloading {directory.name}", len(missing_names)):
                pass
        except (OSError, ValueError) as error:
            cause = "a file had the wrong checksum" if type(error) is ValueError else type(error).__name__
            raise InputError(
                f"{directory} is missing or incomplete, and downloading from {base_url} failed ({cause}). "
                "Run the command again when online to resume, copy the files there, or set "
                "FHGBENCH_DATASETS to the directory that contains your corpora."
            ) from error
