"""What ``task=recognize`` and ``task=fuse`` have in common: the test, and the saved recogniser."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from fhgbench.config.instantiation import Config, instantiate_node
from fhgbench.config.unused import discard_unused
from fhgbench.errors import InputError
from fhgbench.evaluation.ensembles import Ensemble, centre_subjects
from fhgbench.evaluation.runner import Fold, run_folds
from fhgbench.evaluation.transfer import make_transfer_problem
from fhgbench.evaluation.tuning import has_distribution
from fhgbench.records.mlflow_model import write_mlflow_model
from fhgbench.runtime.files import write_atomically
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks.inputs import load_tracked_corpora
from fhgbench.tasks.provenance import SOURCE_DIRECTORY

MODEL_FILE = "model.skops"


class RecognitionJob:
    """The problems of a config, under its protocol or as a transfer, and the ensemble members that suit them.

    Attributes
    ----------
    corpus : Corpus
        The clips that identify the test. For a transfer, it has those of both corpora.
    ensemble : Ensemble
        The members that the clips support.
    """

    def __init__(self, config: Config, ensemble: Ensemble, workspace: Workspace) -> None:
        self.config, self.workspace = config, workspace
        self.model_path = _resolve_model_path(config, ensemble)
        if not any(has_distribution(method.grid) for method in ensemble.members.values()):
            discard_unused(config, "search", "tune has no distribution, such as loguniform(1e-3,10)")
        self.training_corpus, *test_corpora = load_tracked_corpora(config, workspace)
        if test_corpora:
            discard_unused(config, "protocol", "test_dataset is the test set")
            self.corpus, problem = make_transfer_problem(self.training_corpus, test_corpora[0], config["label_map"])
            self.problems = [problem]
            self.training_corpus = replace(self.training_corpus, classes=problem.classes)
        else:
            for key in ("test_dataset", "label_map"):
                discard_unused(config, key, "there is no test_dataset")
            self.corpus = self.training_corpus
            self.problems = instantiate_node(config["protocol"]).problems(self.corpus, workspace.seed)
        self.ensemble = ensemble.select_members(self.corpus.clips)

    def score_folds(self, nested: bool = False) -> list[Fold]:
        """Compute the members' scores in every fold."""
        folds = run_folds(self.problems, list(self.ensemble.members.values()), self.workspace, nested)
        return list(map(centre_subjects, folds)) if self.config["centre_subjects"] else folds

    def save_model(self, run_directory: Path) -> dict[str, Any]:
        """With ``output=``, fit on all training subjects, save the recogniser, and return the record's field."""
        if self.model_path is None:
            return {}
        from fhgbench.prediction.file_recogniser import READER_OPTIONS
        from fhgbench.prediction.recogniser_file import save_recogniser

        dataset = self.config["dataset"]
        options = {name: dataset[name] for name in READER_OPTIONS if name in dataset and "point_map" in dataset}
        recogniser = replace(self.ensemble.fit(self.training_corpus, self.workspace), reader_options=options)
        save_recogniser(recogniser, run_directory / MODEL_FILE)
        with write_atomically(self.model_path) as temporary_path:
            shutil.copyfile(run_directory / MODEL_FILE, temporary_path)
        write_mlflow_model(run_directory, run_directory / MODEL_FILE, run_directory / SOURCE_DIRECTORY)
        (run_directory / MODEL_FILE).unlink()  # the MLflow model has a copy
        return {"saved_model": str(self.model_path)}


def _resolve_model_path(config: Config, ensemble: Ensemble) -> Path | None:
    """Validate ``output``, a .skops file or a directory, before anything is fitted."""
    if not config.get("output"):
        discard_unused(config, "output", "it is empty")
        return None
    if config["centre_subjects"] or any(method.features is None for method in ensemble.members.values()):
        raise InputError("output= saves a recogniser of single clips, without centre_subjects or imported predictions.")
    from fhgbench.prediction.recogniser_file import SUFFIX, is_recogniser_file  # it imports every file reader

    path = Path(config["output"]).expanduser()
    if path.suffix.lower() != SUFFIX:
        if path.suffix and not path.is_dir():
            raise InputError(f"output must be a {SUFFIX} file or a directory, got {path}.")
        path /= MODEL_FILE
    if path.exists() and not is_recogniser_file(path):
        raise InputError(f"{path} is not a recogniser, so it was kept. Choose another output=.")
    return path
