"""Format versions and size limits of model files."""

import io
import zipfile

import numpy as np
import pytest

from fhgbench.detection.base import MODELS_DIRECTORY
from fhgbench.detection.thesis import ThesisDetector
from fhgbench.errors import InputError
from fhgbench.formats import model_file
from fhgbench.spotting.model import SHIPPED_MODEL_PATH, GestureModel

MODEL_LOADERS = [GestureModel.load, lambda path: ThesisDetector(path=path).model]


@pytest.mark.parametrize("load_model", MODEL_LOADERS)
def test_a_header_that_declares_terabytes_is_rejected(load_model, tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(tmp_path / "model.npz", "w") as archive:
        archive.writestr("format.npy", header.getvalue())
    with pytest.raises(InputError, match=r"model\.npz is damaged"):
        load_model(tmp_path / "model.npz")


@pytest.mark.parametrize("load_model", MODEL_LOADERS)
def test_a_small_file_that_decompresses_over_the_limit_is_rejected(load_model, tmp_path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_BYTES", 2 << 20)
    np.savez_compressed(tmp_path / "model.npz", format=1, zeros=np.zeros(1 << 20))
    with pytest.raises(InputError, match="contains 8 MB, and the limit for a model is 2 MB"):
        load_model(tmp_path / "model.npz")


def test_a_model_of_the_other_kind_is_rejected():
    with pytest.raises(InputError, match="no gesture model"):
        GestureModel.load(MODELS_DIRECTORY / ThesisDetector.SHIPPED)
    with pytest.raises(InputError, match="no detector's model"):
        ThesisDetector(path=SHIPPED_MODEL_PATH).has_model()


def test_models_are_saved_as_format_2(tmp_path):
    model_file.save_model(tmp_path / "model.npz", {"weights": np.arange(3)})
    with model_file.open_model(tmp_path / "model.npz", "test model", "") as arrays:
        assert int(arrays["format"]) == 2
        assert arrays["weights"].tolist() == [0, 1, 2]


def test_format_1_is_reported_to_the_caller_and_not_rewritten(tmp_path):
    path = tmp_path / "model.npz"
    np.savez(path, format=1)
    original_content = path.read_bytes()
    with model_file.open_model(path, "test model", "") as arrays:
        assert int(arrays["format"]) == 1
    assert path.read_bytes() == original_content


@pytest.mark.parametrize("file_format", [0, 3])
def test_an_unsupported_format_is_rejected(tmp_path, file_format):
    np.savez(tmp_path / "model.npz", format=file_format)
    with (
        pytest.raises(InputError, match=f"has format {file_format}.*formats 1 to 2.*Train it again"),
        model_file.open_model(tmp_path / "model.npz", "test model", "Train it again."),
    ):
        pass
