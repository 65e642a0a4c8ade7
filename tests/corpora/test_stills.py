import gzip
import struct
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from fhgbench.corpora import bosphorus, frgc, imm, pts, webmorph
from fhgbench.data import points as p
from fhgbench.errors import InputError
from fhgbench.formats import point_files

REUSE_TMP_PATH = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def make_indexed_points(count):
    """Return points of which the one at index i is (i, 2i)."""
    return np.arange(count)[:, None] * np.array([1.0, 2.0])


def write_pts(path, points, newline="\n"):
    lines = ["version: 1", f"n_points:  {len(points)}", "{", *(f"{x} {y}" for x, y in points), "}"]
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(newline.join(lines).encode())


def write_image(path, size=(4, 3)):
    path.parent.mkdir(exist_ok=True)
    Image.new("RGB", size).save(path)


@REUSE_TMP_PATH
@given(st.lists(st.tuples(*[st.floats(-1e4, 1e4)] * 2), min_size=1), st.sampled_from(["\n", "\r\n", "\r", " \n\n"]))
def test_pts_files_round_trip_with_any_line_ending(tmp_path, points, newline):
    write_pts(tmp_path / "a.pts", points, newline)
    np.testing.assert_array_equal(point_files.read_pts(tmp_path / "a.pts"), points)


@REUSE_TMP_PATH
@given(st.text("0123 \n{}:.-#é", max_size=30), st.sampled_from(["pts", "tem", "asf", "lm2"]))
def test_any_text_gives_points_or_a_message(tmp_path, text, kind):
    (path := tmp_path / f"a.{kind}").write_text(text, "utf-8")
    try:
        points = getattr(point_files, f"read_{kind}")(path)
    except InputError as error:
        assert path.name in str(error)
    else:
        assert all(np.shape(point) == (2,) for point in (points.values() if kind == "lm2" else points))


def test_a_pts_directory_with_ibug_bioid_unlabelled_and_hidden_files(tmp_path):
    for name in ("ayşe, 1.JPG", "BioID_0000.pgm", "more/unlabelled.png"):
        write_image(tmp_path / name)
    (tmp_path / "._metadata.jpg").write_bytes(b"\0\5")
    write_pts(tmp_path / "ayşe, 1.pts", make_indexed_points(68) + 1)
    write_pts(tmp_path / "points_20" / "bioid_0000.pts", make_indexed_points(20) + 1)
    stills = {still.id: still for still in pts.load(tmp_path, subject_pattern="[^_,]+").stills}
    assert sorted(stills) == ["BioID_0000.pgm", "ayşe, 1.JPG", "more/unlabelled.png"]
    assert stills["ayşe, 1.JPG"].points[:7, 0].tolist() == [36, 39, 42, 45, 48, 54, 30]
    assert stills["ayşe, 1.JPG"].subject.endswith("/ayşe")
    assert stills["BioID_0000.pgm"].points[:7, 0].tolist() == [9, 10, 11, 12, 2, 3, 14]
    assert np.isnan(stills["more/unlabelled.png"].points).all()


def test_an_image_never_uses_the_points_of_another_with_the_same_stem(tmp_path):
    write_image(tmp_path / "a" / "1.JPG")
    write_image(tmp_path / "b" / "1.JPG")
    write_pts(tmp_path / "a" / "1.pts", make_indexed_points(68))
    assert [np.isnan(still.points).all() for still in pts.load(tmp_path).stills] == [False, True]


def test_every_invalid_label_file_is_listed_and_a_point_map_defines_an_unknown_scheme(tmp_path):
    write_image(tmp_path / "odd.png")
    write_pts(tmp_path / "odd.pts", make_indexed_points(9))
    points = pts.load(tmp_path, origin=0, point_map=[0, 1, 2, [3, 4], *[[]] * 13]).stills[0].points
    np.testing.assert_array_equal(points[:5, 0], [0, 1, 2, 3.5, np.nan])
    write_image(tmp_path / "short.png")
    (tmp_path / "short.pts").write_text("n_points: 68\n{\n1 2\n")
    with pytest.raises(InputError, match=r"(?s)odd.pts has 9 points.*declares 68 points and has 1"):
        pts.load(tmp_path)


def test_imm_fractions_become_pixels(tmp_path):
    rows = [f"0 \t4 \t{x / 640} \t{y / 480} \t0 \t0 \t1 0.0 0.0 0.0" for x, y in make_indexed_points(58)]
    (tmp_path / "07-2f.asf").write_text("\r".join(["# model", "", "58", "# points", *rows, "07-2f.jpg"]))
    write_image(tmp_path / "07-2f.jpg")
    (still,) = imm.load(tmp_path).stills
    np.testing.assert_allclose(still.points[:7, 1], [42, 50, 34, 26, 78, 86, np.nan])
    assert still.subject == "imm/07"


def test_a_webmorph_template_stops_at_its_count(tmp_path):
    (tmp_path / "009_03.tem").write_text(
        "\n".join(["189", *(f"{x}\t{y}" for x, y in make_indexed_points(189)), "1", "0", "2"])
    )
    write_image(tmp_path / "009_03.jpg")
    (still,) = webmorph.load_london(tmp_path, "held_back").stills
    assert still.points[:7, 0].tolist() == [18, 22, 23, 27, 87, 93, 57]
    with pytest.raises(InputError, match="has none"):
        webmorph.load_london(tmp_path, "training")


def test_frgc_pairs_a_scan_with_the_next_photograph(tmp_path):
    text = "2 rows\n2 columns\npixels (flag X Y Z):\n0 1 1 1 \n-999999 1 2 3\n-999999 4 5 6\n0 -1500.5 -1499 -1498 \n"
    (tmp_path / "09999d99.abs.gz").write_bytes(gzip.compress(text.encode()))
    with pytest.raises(InputError, match=r"09999d100\.ppm is missing"):
        frgc.load(tmp_path)
    write_image(tmp_path / "09999d100.ppm", (2, 2))
    write_pts(tmp_path / "09999d100.pts", make_indexed_points(7) + 1)
    (still,) = frgc.load(tmp_path).stills
    np.testing.assert_array_equal(still.source.read().depth, [[np.nan, 1500.5], [1499, 1498]])
    assert np.isfinite(still.points[:, 0]).tolist() == [True] * 7 + [False] * 10
    (tmp_path / "09999d99.abs.gz").write_bytes(gzip.compress(text.encode())[:-20])
    with pytest.raises(InputError, match=r"09999d99\.abs\.gz cannot be read"):
        still.source.read()


def test_bosphorus_depth_is_registered_to_the_photograph_and_points_are_matched_by_name(tmp_path):
    v, u = (np.indices((6, 4)) + 0.5)[:, ::-1] / np.array([6, 4])[:, None, None]  # rows run upwards
    z = np.where(v < 0.15, -1e9, 100 * u + 10 * v)
    stem = tmp_path / "bs003_N_N_0"
    header = struct.pack("<HHdH5sI", 6, 4, -1e9, 5, b"a.png", 5 * z.size)
    stem.with_suffix(".bnt").write_bytes(header + np.array([z, z, z, u, v], "<f8").tobytes())
    lines = "# 2D Landmark File//2 landmarks//Labels:/Nose tip/Outer left eye corner//2D Image coordinates:/5 6.5/1 2"
    stem.with_suffix(".lm2").write_bytes(lines.replace("/", "\r\n").encode())
    write_image(stem.with_suffix(".png"), (20, 30))
    (tmp_path / "bs003_YR_R90_0.bnt").touch()
    (still,) = bosphorus.load(tmp_path).stills
    depth = still.source.read().depth
    assert np.isnan(depth[:5]).all() and depth[20, 8] == pytest.approx(-(100 * 8.5 / 20 + 10 * 20.5 / 30))
    assert still.points[[p.NOSE_TIP, p.LEFT_EYE_OUTER]].tolist() == [[5, 6.5], [1, 2]]
    assert np.isnan(still.points).sum() == 30


@pytest.mark.parametrize("corpus", [imm, frgc, bosphorus, pts])
def test_a_missing_corpus_raises_with_instructions(corpus):
    with pytest.raises(InputError, match=r"is not a directory.*dataset\.path"):
        corpus.load()


@pytest.mark.parametrize(
    ("name", "load_corpus", "expected_counts"),
    [
        ("london", webmorph.load_london, (102, 102)),
        ("canada", webmorph.load_canada, (40, 40)),
        ("imm", lambda: imm.load(mend_eyes=True), (240, 40)),
    ],
)
def test_the_real_corpora_have_upright_faces(real_corpus, name, load_corpus, expected_counts):
    real_corpus(name)
    stills = load_corpus().stills
    assert (len(stills), len({still.subject for still in stills})) == expected_counts
    x, y = np.array([still.points for still in stills]).T
    assert (np.diff(x[:4], axis=0) > 0).all() and (x[4] < x[5]).all() and (y[8] < y[0]).all() and (y[15] < y[16]).all()


def test_canada_is_downloaded_and_its_checksums_are_verified(real_corpus, tmp_path, monkeypatch):
    handler = partial(SimpleHTTPRequestHandler, directory=real_corpus("canada"))
    monkeypatch.setenv("FHGBENCH_DATASETS", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        assert len(webmorph.load_canada(url=url).stills) == 40
        server.shutdown()
    (tmp_path / "canada" / "003f.tem").write_text("189")
    with pytest.raises(InputError, match=r"003f\.tem is damaged: its checksum"):
        webmorph.load_canada(url=url)
