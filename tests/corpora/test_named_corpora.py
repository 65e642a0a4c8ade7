"""Corpora that download themselves, and corpora that users name in a config directory."""

import hashlib
import re
from collections import Counter
from pathlib import Path

import pytest

from fhgbench.corpora import javanese, lse_gfe, manifest
from fhgbench.corpora.published import read_checksums
from fhgbench.errors import InputError
from fhgbench.formats.manifest_rows import read_manifest_rows
from fhgbench.formats.point_table import write_track
from tests.recordings import make_track
from tests.samples import write_study


def describe_clips(corpus):
    return [(clip.id, clip.subject, clip.label, clip.recording.compute_digest()) for clip in corpus.clips]


def test_the_shipped_labels_and_checksums_list_the_same_tracks():
    rows = read_manifest_rows(lse_gfe.MANIFEST_PATH)
    assert Counter(row.cells["label"] for row in rows) == {"i.parcial": 236, "i.polarizada": 87, "n.no": 104}
    names = {row.cells["path"].removeprefix("tracks/") for row in rows}
    assert names == read_checksums("lse_gfe_2d").keys()
    assert {lse_gfe.PUBLISHED_PREFIX + name for name in names} == read_checksums("lse_gfe").keys()


def test_lse_gfe_downloads_only_the_tracks_without_a_reduced_copy(tmp_path, serve_directory, monkeypatch):
    tracks_directory, published_name = tmp_path / "datasets/lse_gfe/tracks", f"{lse_gfe.PUBLISHED_PREFIX}b.csv"
    write_track(tracks_directory / "a.csv", make_track([], seed=0))
    write_track(tmp_path / published_name, make_track([], seed=1))
    reduced_checksum, published_checksum = (
        hashlib.sha256(path.read_bytes()).hexdigest()
        for path in (tracks_directory / "a.csv", tmp_path / published_name)
    )
    checksums = {
        "lse_gfe_2d": {"a.csv": reduced_checksum, "b.csv": "0" * 64},
        "lse_gfe": {f"{lse_gfe.PUBLISHED_PREFIX}a.csv": "0" * 64, published_name: published_checksum},
    }
    (tmp_path / "labels.csv").write_text("path,subject,label\ntracks/a.csv,p1,no\ntracks/b.csv,p2,no\n")
    monkeypatch.setattr(lse_gfe, "read_checksums", checksums.get)
    monkeypatch.setattr(lse_gfe, "MANIFEST_PATH", tmp_path / "labels.csv")
    url, requested_files = serve_directory(tmp_path)
    for _ in range(2):
        clips = lse_gfe.load(url=url).clips
        assert [(clip.id, len(clip.track())) for clip in clips] == [("tracks/a.csv", 180), ("tracks/b.csv", 180)]
        assert requested_files == [published_name]
    (tracks_directory / "a.csv").write_text("")
    with pytest.raises(InputError, match=r"a\.csv is damaged"):
        lse_gfe.load(url=url)


def test_javanese_is_downloaded_and_verified(tmp_path, serve_directory, monkeypatch):
    names = ["01-02-03_01.mp4", "08-04-06_01.mp4"]
    for name in names:
        (tmp_path / name).write_text(name)
    checksums = {name: hashlib.sha256(name.encode()).hexdigest() for name in names}
    monkeypatch.setattr(javanese, "read_checksums", lambda _: checksums)
    url, _ = serve_directory(tmp_path)
    clips = javanese.load(url=url).clips
    assert [(clip.subject, clip.label) for clip in clips] == [("actor01", "happy"), ("actor08", "anger")]
    clips[0].video.path.write_text("")
    with pytest.raises(InputError, match="is damaged"):
        javanese.load(url=url)


@pytest.mark.parametrize(("name", "module"), [("lse_gfe", lse_gfe), ("javanese", javanese)])
def test_a_local_copy_requires_no_download(tmp_path, real_corpus, serve_directory, name, module):
    directory = real_corpus(name)
    url, requested_files = serve_directory(tmp_path)
    corpus = module.load(url=url)
    assert (len(corpus.clips), requested_files) == ({"lse_gfe": 427, "javanese": 192}[name], [])
    if (directory / "manifest.csv").exists():
        assert describe_clips(corpus) == describe_clips(manifest.load(directory))


def test_the_documented_config_names_a_users_corpus(tmp_path, inline):
    manual = (Path(__file__).parents[2] / "docs/corpora.md").read_text("utf-8")
    (config_text,) = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "mine/dataset").mkdir(parents=True)
    (tmp_path / "mine/dataset/interviews.yaml").write_text(config_text)
    write_study(tmp_path / "study", n_subjects=2, repetitions=1)
    output = inline("--config-dir", "mine", "task=fetch", "dataset=interviews").stdout
    assert "interviews: 6 clips of 2 subjects" in output
