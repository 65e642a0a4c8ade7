"""The training parameters in detector model files."""

import json

import numpy as np
import pytest

from fhgbench.detection.base import MODELS_DIRECTORY
from fhgbench.detection.descriptors import IGF
from fhgbench.detection.facemesh import FaceMeshDetector
from fhgbench.detection.jets import JetMatcher
from fhgbench.detection.thesis import ThesisDetector
from fhgbench.errors import InputError

FORMAT_1_DCT = {
    "coarse": "DCT(block=8, n_coefficients=42)",
    "coarse_on": "intensity",
    "cost": "0.03",
    "fine": "DCT(block=16, n_coefficients=177)",
    "fine_iod": "48",
    "fine_on": "intensity",
    "max_vectors": "400",
    "normalise": "True",
    "warps": 16,
}


def write_format_1_model(directory, parameters):
    path = directory / "model.npz"
    np.savez(path, format=1, recipe=json.dumps(parameters), seen=["london/001"], weights=np.arange(3))
    return path


@pytest.mark.parametrize(
    ("detector_class", "arguments", "stored_parameters"),
    [
        (ThesisDetector, {}, FORMAT_1_DCT),
        (
            ThesisDetector,
            {"fine": IGF(11, 2, 150), "cost": 1.0, "max_vectors": None, "normalise": False},
            FORMAT_1_DCT
            | {"fine": "IGF(block=11, n_scales=2, n_components=150)"}
            | {"cost": "1", "max_vectors": "None", "normalise": "False"},
        ),
        (FaceMeshDetector, {}, {"polish": [72, 0.45, 0.28, 0.2], "warps": 16}),
        (JetMatcher, {}, {"jets": 100, "warps": 0}),
    ],
)
def test_format_1_is_migrated_without_rewriting_the_file(tmp_path, detector_class, arguments, stored_parameters):
    path = write_format_1_model(tmp_path, stored_parameters)
    original_content = path.read_bytes()
    detector = detector_class(path=path, **arguments)
    assert int(detector.model["format"]) == 2 and detector.model["weights"].tolist() == [0, 1, 2]
    detector.save_model(tmp_path / "copy.npz")
    np.testing.assert_equal(detector_class(path=tmp_path / "copy.npz", **arguments).model, detector.model)
    assert path.read_bytes() == original_content


def test_a_mismatch_names_only_the_differing_parameters(tmp_path):
    path = write_format_1_model(tmp_path, FORMAT_1_DCT)
    with pytest.raises(InputError, match=r"was trained for fine_iod=48, but this detector has fine_iod=50\."):
        ThesisDetector(path=path, fine_iod=50).has_model()


@pytest.mark.parametrize("parameters", [[], {}, FORMAT_1_DCT | {"fine": "DCT(block)"}, FORMAT_1_DCT | {"cost": "x"}])
def test_malformed_parameters_are_rejected(tmp_path, parameters):
    with pytest.raises(InputError, match="damaged"):
        ThesisDetector(path=write_format_1_model(tmp_path, parameters)).has_model()


@pytest.mark.parametrize("detector", [ThesisDetector(), FaceMeshDetector()], ids=["dct", "facemesh"])
def test_shipped_models_have_format_2(detector):
    with np.load(MODELS_DIRECTORY / detector.SHIPPED) as arrays:
        assert int(arrays["format"]) == 2
        assert json.loads(str(arrays["training_parameters"])) == detector.get_training_parameters() | {"warps": 16}
