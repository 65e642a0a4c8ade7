"""Construction of the corpora and trackers that a job's config names."""

import json
from functools import lru_cache
from pathlib import Path

from fhgbench.config.instantiation import Config, instantiate_node
from fhgbench.config.unused import discard_unused
from fhgbench.data.clip import Corpus
from fhgbench.data.contracts import check_interface
from fhgbench.data.still import ImageCorpus
from fhgbench.errors import InputError
from fhgbench.runtime.workspace import Workspace
from fhgbench.tracking.face_loop import Tracker
from fhgbench.tracking.tracked_video import track_corpus


def load_corpus(node: Config) -> Corpus | ImageCorpus:
    """Load the corpus of a dataset node. Its ``hints`` are for other config groups, not for the loader."""
    return instantiate_node({key: value for key, value in node.items() if key != "hints"}, _partial_=True)()


@lru_cache(maxsize=2)
def _load_sweep_corpus(node_json: str, sweep_directory: Path) -> Corpus | ImageCorpus:
    """Load a corpus once for the consecutive jobs of a sweep in one process."""
    return load_corpus(json.loads(node_json))


def build_tracker(config: Config, key: str = "tracker") -> Tracker | None:
    """Instantiate the tracker, or return None for the corpus's reference points."""
    node = config.get(key)
    if config.get("detector") and not any(
        "detector" in (config.get(name) or {}) for name in ("tracker", "test_tracker")
    ):
        raise InputError(f"tracker={config['choices']['tracker']} does not use a detector. tracker=thesis does.")
    if not node:
        return None
    tracker = instantiate_node(node)
    check_interface("tracker", tracker)
    return tracker


def load_tracked_corpora(config: Config, workspace: Workspace) -> list[Corpus]:
    """Load ``dataset`` and any ``test_dataset``, with their trackers' points for their videos."""
    corpora = []
    for dataset_key, tracker_key in (("dataset", "tracker"), ("test_dataset", "test_tracker")):
        if config.get(dataset_key):
            corpus = _load_sweep_corpus(json.dumps(config[dataset_key]), config["sweep"])
            if not isinstance(corpus, Corpus):
                raise InputError(
                    f"{corpus.name} has still images, and this task requires clips. Choose another dataset."
                )
            tracker = build_tracker(config, tracker_key)
            corpora.append(track_corpus(corpus, tracker, workspace.cache, workspace.seed) if tracker else corpus)
    if config.get("tracker") and not any(clip.video for corpus in corpora for clip in corpus.clips):
        for key in ("tracker", "detector"):
            discard_unused(config, key, f"{corpora[0].name} has landmark tables and no video")
        config["tracker"], config["choices"]["tracker"] = {}, "reference"
    return corpora


def load_tracked_corpus(config: Config, workspace: Workspace) -> Corpus:
    """Load ``dataset``, with the tracker's points for its videos."""
    return load_tracked_corpora(config, workspace)[0]
