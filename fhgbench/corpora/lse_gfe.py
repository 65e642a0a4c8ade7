"""LSE_GFE: questions and negations in Spanish Sign Language, as OpenFace tracks.

Porta-Lorenzo et al. (Sensors 22(10), 2022) labelled and published it. ``lse_gfe.csv`` lists their labels, under the
MIT licence in ``lse_gfe.LICENSE``.
"""

from pathlib import Path

from fhgbench.corpora import manifest
from fhgbench.corpora.published import fetch_published_files, read_checksums
from fhgbench.data.clip import Corpus
from fhgbench.formats.point_table import PointTable
from fhgbench.runtime.files import get_datasets_directory

URL = (
    "https://raw.githubusercontent.com/mporta-gtm/GrammaticalFacialExpressions/"
    "1974b11c665357d0d4496736ed1a1067def2c915/data/LSE_GFE_Features/"
)
MANIFEST_PATH = Path(__file__).with_suffix(".csv")
PUBLISHED_PREFIX = "LSE_Lex40_UVIGO_"


def load(path: str | Path | None = None, url: str = URL) -> Corpus:
    """Load the 427 open questions, yes/no questions and negations of 11 signers.

    Parameters
    ----------
    path : str or Path, optional
        A manifest of a modified copy, or its directory, which is not verified. By default, the published tracks are
        downloaded if missing, and their checksums are verified.
    url : str
        The base URL of the published files.
    """
    if path is not None:
        return manifest.load(path, name="lse_gfe")
    directory = get_datasets_directory() / "lse_gfe" / "tracks"
    # A track reduced to its 2D columns, and named without the prefix, has the same points as the published one.
    checksums = {
        name: checksum for name, checksum in read_checksums("lse_gfe_2d").items() if (directory / name).exists()
    }
    for name, checksum in read_checksums("lse_gfe").items():
        if name.removeprefix(PUBLISHED_PREFIX) not in checksums:
            checksums[name] = checksum
    track_paths = fetch_published_files(url, checksums, directory)
    paths_by_name = {f"tracks/{path.name.removeprefix(PUBLISHED_PREFIX)}": path for path in track_paths}
    return manifest.build_corpus("lse_gfe", PointTable(MANIFEST_PATH), paths_by_name.__getitem__)
