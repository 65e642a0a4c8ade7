import hashlib

import pytest

from fhgbench.corpora import buhmap_tracks
from fhgbench.errors import InputError
from fhgbench.runtime.downloads import download_missing
from fhgbench.runtime.progress import listen_to_progress

FILES = {f"{number}.csv": f"file {number}".encode() for number in range(5)}
CHECKSUMS = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}


@pytest.mark.parametrize(("last_file", "cause"), [(None, "HTTPError"), (b"tampered", "wrong checksum")])
def test_failed_download_keeps_only_verified_files_and_resumes(tmp_path, serve_directory, last_file, cause):
    for name, content in (FILES | {"4.csv": last_file}).items():
        if content:
            (tmp_path / name).write_bytes(content)
    url, requested_files = serve_directory(tmp_path)
    directory = tmp_path / "corpus"
    with pytest.raises(InputError, match=cause):
        download_missing(url, CHECKSUMS, directory)
    assert not (directory / "4.csv").exists()

    (tmp_path / "4.csv").write_bytes(FILES["4.csv"])
    requested_files.clear()
    steps = []
    with listen_to_progress(lambda *step: steps.append(step)):
        download_missing(url, CHECKSUMS, directory)
    assert requested_files == ["4.csv"] and steps[-1] == ("downloading corpus", 1, 1)
    assert {name: (directory / name).read_bytes() for name in FILES} == FILES


@pytest.mark.slow
def test_buhmap_is_downloaded_and_corruption_is_detected(tmp_path, serve_directory, real_corpus, monkeypatch):
    url, _ = serve_directory(real_corpus("buhmap_tracks"))
    monkeypatch.setenv("FHGBENCH_DATASETS", str(tmp_path))
    assert len(buhmap_tracks.load(url=url).clips) == 385
    assert len(buhmap_tracks.load(url=url, neutral=True).clips) == 440

    file = tmp_path / "buhmap_tracks" / "oya_2_1.csv"
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:20]))
    with pytest.raises(InputError, match=r"oya_2_1\.csv is damaged"):
        buhmap_tracks.load(url=url)
