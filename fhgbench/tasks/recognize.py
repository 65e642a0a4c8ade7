"""``task=recognize``: one feature extractor and one classifier under a protocol."""

from pathlib import Path
from typing import Any

from fhgbench.classifiers.fusion import SingleMember
from fhgbench.config.instantiation import Config
from fhgbench.config.unused import discard_unused
from fhgbench.evaluation.ensembles import Ensemble
from fhgbench.evaluation.runner import collect_method_scores
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks.outcome import record_scores, record_tuning
from fhgbench.tasks.parts import build_method, get_trial_count
from fhgbench.tasks.recognition import RecognitionJob


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Cross-validate the method, and record its scores."""
    method = build_method(config, get_trial_count(config))
    if method.features is None:
        discard_unused(config, "features", "imported predictions need no features")
    job = RecognitionJob(config, Ensemble({"": method}, SingleMember()), workspace)
    folds = job.score_folds()
    (scores,) = collect_method_scores(folds)
    outcome = record_scores(scores, job.corpus, config["name"], run_directory, workspace.cache)
    return outcome | record_tuning(folds, [""], run_directory) | job.save_model(run_directory)
