import pytest

from fhgbench import Corpus, InputError, track_corpus
from fhgbench.tracking.facemesh import FaceMeshTracker

CORPUS = Corpus("empty", [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((FaceMeshTracker(), CORPUS), "corpus must be a Corpus"),
        ((CORPUS, "facemesh"), "str has no method 'track'"),
        ((CORPUS, FaceMeshTracker), "tracker must be an instance"),
        ((CORPUS, FaceMeshTracker(), "cache"), "cache must be a Cache"),
    ],
)
def test_track_corpus_validates_its_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        track_corpus(*arguments)
