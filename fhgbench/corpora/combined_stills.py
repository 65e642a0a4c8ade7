"""The union of several image corpora."""

from collections.abc import Mapping

from fhgbench.data.still import ImageCorpus


def load(corpora: Mapping[str, ImageCorpus]) -> ImageCorpus:
    """Concatenate the stills of `corpora`, whose keys serve only to address them in a config."""
    name = " + ".join(corpus.name for corpus in corpora.values())
    stills = [still for corpus in corpora.values() for still in corpus.stills]
    return ImageCorpus(name, stills, has_depth=all(corpus.has_depth for corpus in corpora.values()))
