"""The MiniRocket transform, against aeon's."""

import os
import subprocess
import sys

import numpy as np
import pytest

from fhgbench.classifiers.rocket_transform import MiniRocketTransform

SHAPES_AND_KERNEL_COUNTS = [((6, 12, 60), 2000), ((4, 1, 33), 500), ((1, 3, 9), 10), ((3, 2, 130), 3000)]
AEON_SCRIPT = """
import sys, numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
for file in sys.argv[1:]:
    case = np.load(file)
    transform = MiniRocket(int(case["n_kernels"]), random_state=5).fit(case["train"])
    np.save(file + ".npy", transform.transform(case["test"]))
"""


def test_features_equal_those_of_aeon(tmp_path):
    rng, files = np.random.default_rng(0), []
    for index, (shape, n_kernels) in enumerate(SHAPES_AND_KERNEL_COUNTS):
        train, test = rng.normal(size=(2, *shape)).cumsum(axis=-1)
        files.append(tmp_path / f"{index}.npz")
        np.savez(files[-1], train=train, test=test, n_kernels=n_kernels)
    # aeon is interpreted, because it takes a minute to compile.
    subprocess.run([sys.executable, "-c", AEON_SCRIPT, *files], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
    for file in files:
        case, expected = np.load(file), np.load(f"{file}.npy")
        features = MiniRocketTransform(int(case["n_kernels"]), 5).fit(case["train"]).transform(case["test"])
        assert features.shape == expected.shape
        assert np.isclose(features, expected).mean() > 0.9995  # rounding decides a response that equals its bias


def test_fewer_channels_than_in_training_are_refused():
    clips = np.random.default_rng(0).normal(size=(2, 4, 20))
    with pytest.raises(ValueError, match="X has 2 channels"):
        MiniRocketTransform(84, 0).fit(clips).transform(clips[:, :2])
