import subprocess
import sys

import numpy as np
import pytest

from fhgbench.errors import InputError
from fhgbench.runtime.cache import Cache

KEY = "ab12"


def make_arrays():
    return {"values": np.arange(1000.0)}


def test_entry_is_computed_once(tmp_path):
    cache = Cache(tmp_path)
    assert [cache.get_or_compute(KEY, make_arrays)[1] for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    "corrupt", [lambda data: data[:100], lambda data: b"", lambda data: data[:999] + b"x" + data[1000:]]
)
def test_corrupt_entry_is_recomputed(tmp_path, corrupt):
    cache = Cache(tmp_path)
    cache.store_entry(KEY, make_arrays())
    (file,) = tmp_path.rglob("*.npz")
    file.write_bytes(corrupt(file.read_bytes()))
    entry, was_computed = cache.get_or_compute(KEY, make_arrays)
    assert was_computed and (entry["values"] == make_arrays()["values"]).all()


def test_failure_is_not_stored(tmp_path):
    with pytest.raises(ZeroDivisionError):
        Cache(tmp_path).get_or_compute(KEY, lambda: 1 / 0)
    assert Cache(tmp_path).get_or_compute(KEY, make_arrays)[1]


def test_full_disk_leaves_no_partial_entry(tmp_path, monkeypatch):
    def raise_disk_full(file, **_):
        file.write_bytes(b"PK")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        Cache(tmp_path).store_entry(KEY, make_arrays())
    assert not list(tmp_path.rglob("*.npz"))


def test_entry_is_locked_until_the_lock_holder_terminates(tmp_path):
    script = (
        "import pathlib, sys, time; from fhgbench.runtime.cache import Cache;"
        f"Cache(pathlib.Path(sys.argv[1])).get_or_compute('{KEY}', lambda: (print(flush=True), time.sleep(60)))"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE) as lock_holder:
        lock_holder.stdout.readline()
        result_while_locked = Cache(tmp_path).get_or_compute(KEY, make_arrays, wait=False)
        lock_holder.kill()
    assert result_while_locked == (None, False)
    assert Cache(tmp_path).get_or_compute(KEY, make_arrays)[1]


def test_directory_can_be_a_relative_string(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cache = Cache("cache")
    monkeypatch.chdir(tmp_path.parent)
    cache.store_entry(KEY, make_arrays())
    assert cache == Cache(tmp_path / "cache")
    assert Cache(tmp_path / "cache").load_entry(KEY) is not None


@pytest.mark.parametrize("directory", [True, "", __file__])
def test_invalid_directory_is_rejected(directory):
    with pytest.raises(InputError, match="directory"):
        Cache(directory)
