from dataclasses import dataclass

import numpy as np

from fhgbench.data.still import ImageData, Still
from fhgbench.detection.training_data import collect_examples
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.workspace import Workspace


@dataclass
class BlackSource:
    intensity: int = 0

    def read(self):
        return ImageData(np.full((4, 4, 3), self.intensity, np.uint8))

    def compute_digest(self):
        return "constant"


@dataclass
class WhiteSource(BlackSource):
    intensity: int = 255


def extract_intensity(image_data, points, rng):
    return {"intensity": image_data.image[0, 0, :1]}


def test_the_cache_key_includes_the_type_of_the_source(tmp_path):
    for source in (BlackSource(), WhiteSource()):
        still = Still("image", "subject", source, np.zeros((17, 2)))
        examples = collect_examples([still], extract_intensity, 0, Workspace(Cache(tmp_path)))
        assert examples["intensity"].tolist() == [source.intensity] * 2
