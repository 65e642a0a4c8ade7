"""``task=fuse``: an ensemble's members under a protocol, and the fusion of their scores."""

import logging
from pathlib import Path
from typing import Any

from fhgbench.classifiers.fusion import FusionFunction, WeightedProduct
from fhgbench.config.instantiation import Config
from fhgbench.evaluation.ensembles import fit_fusion, fuse_folds
from fhgbench.evaluation.runner import collect_method_scores, concatenate_folds
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks.outcome import get_fold_name, record_scores, record_tuning
from fhgbench.tasks.parts import build_ensemble
from fhgbench.tasks.recognition import RecognitionJob

log = logging.getLogger(__name__)


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Cross-validate the ensemble, and record its scores, each member's accuracy and each fold's weights."""
    job = RecognitionJob(config, build_ensemble(config), workspace)
    fusion, member_names = job.ensemble.fusion, list(job.ensemble.members)
    selects_on_test_folds = config["subset"] == "test_folds"
    folds = job.score_folds(nested=fusion.requires_fit and not selects_on_test_folds)
    if selects_on_test_folds:
        log.warning("subset=test_folds selects on the test subjects, as the thesis did, so it is optimistic.")
        fusion = fit_fusion(fusion, concatenate_folds(folds))  # type: ignore[assignment]
    scores, fusion_functions = fuse_folds(folds, fusion)

    outcome = record_scores(scores, job.corpus, config["name"], run_directory, workspace.cache)
    for name, member_scores in zip(member_names, collect_method_scores(folds), strict=True):
        outcome["metrics"][f"member_accuracy/{name}"] = float((member_scores.y_pred == member_scores.y_true).mean())
    outcome["weights"] = {
        get_fold_name(fold): _get_member_weights(function, member_names)
        for fold, function in zip(folds, fusion_functions, strict=True)
    }
    return outcome | record_tuning(folds, member_names, run_directory) | job.save_model(run_directory)


def _get_member_weights(function: FusionFunction, member_names: list[str]) -> dict[str, float]:
    """Return each member's fitted weight; for a rule, 1 if it uses the member and 0 otherwise."""
    if isinstance(function, WeightedProduct):
        return dict(zip(member_names, function.weights.tolist(), strict=True))
    subset = getattr(function, "subset", None)
    return {name: float(subset is None or index in subset) for index, name in enumerate(member_names)}
