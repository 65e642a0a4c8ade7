"""The tables of chapter 6 and section 7.1. Metrics are in per cent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fhgbench.classifiers.fusion import RULES, Fusion, Rule, SubsetSearch
from fhgbench.data.scores import Scores
from fhgbench.errors import InputError
from fhgbench.evaluation.ensembles import fit_fusion, fuse_folds
from fhgbench.evaluation.fits import FitFactory
from fhgbench.evaluation.metrics import NO_FACE, compute_confusion_matrix
from fhgbench.evaluation.runner import Fold, Method, collect_method_scores, concatenate_folds
from fhgbench.features.appearance import PATCHES, Appearance
from fhgbench.thesis.study import Study, TableOutput

AVERAGE_LABEL = "average (ARA)"


def compute_accuracy(scores: Scores) -> float:
    """Return the accuracy in per cent."""
    return 100 * float((scores.y_pred == scores.y_true).mean())


def compute_recalls(scores: Scores) -> pd.Series:
    """Return each class's recall in per cent."""
    return pd.Series(100 * compute_confusion_matrix(scores).diagonal(), scores.classes)


def compute_confusion_cells(scores: Scores) -> pd.DataFrame:
    """Return the confusion matrix in per cent, with a column of recalls and their average."""
    cells = pd.DataFrame(100 * compute_confusion_matrix(scores), scores.classes, [*scores.classes, NO_FACE])
    if not cells[NO_FACE].any():
        cells = cells.drop(columns=NO_FACE)
    recalls = compute_recalls(scores)
    cells["right (%)"] = recalls
    cells.loc[AVERAGE_LABEL, "right (%)"] = recalls.mean()
    return cells.rename_axis("true, then predicted")


def compute_fused_scores(folds: list[Fold], fusion: Fusion) -> Scores:
    """Return the out-of-fold scores of `fusion` over the members of `folds`."""
    scores, _ = fuse_folds(folds, fusion)
    return scores


def fit_first_fold_models(study: Study) -> Iterator[tuple[str, Any]]:
    """Yield each member's name and its classifier, fitted on the first fold's training set."""
    samples = study.extract_samples()
    train_indices = samples.get_row_indices(samples.problem.splits[0].train)
    no_test_indices = train_indices[:0]
    labels, subjects = samples.rows["label"], samples.rows["subject"]
    members = {name: method for name, method in study.members.items() if method.features}
    for (name, method), sequences in zip(members.items(), samples.features, strict=True):
        factory = FitFactory(
            method.classifier, sequences, labels, subjects, samples.problem.classes, study.workspace.seed
        )
        yield name, factory.make_fit(train_indices, no_test_indices).fit_model()


def build_confusion_table(study: Study) -> TableOutput:
    """Build Tables 7.4 to 7.15: one method's confusion matrix."""
    (scores,) = study.score_members().values()
    return TableOutput(compute_confusion_cells(scores), scores=scores)


def build_accuracy_table(study: Study) -> TableOutput:
    """Build Table 6.2: each member's accuracy."""
    accuracies = {name: compute_accuracy(scores) for name, scores in study.score_members().items()}
    return TableOutput(pd.DataFrame(accuracies, ["accuracy"]))


def build_subspace_size_table(study: Study) -> TableOutput:
    """Build Table 6.1 from the first fold's fitted models. Members must be named ``<matrix>_<subspace>``."""
    cells = pd.DataFrame(dtype=float)
    for name, model in fit_first_fold_models(study):
        matrix_name, subspace_name = name.split("_")
        cells.loc[matrix_name, "length of q"] = model.n_features_in_ * model.n_frames_
        cells.loc[matrix_name, subspace_name] = model.n_components_
    train_clip_count = sum(map(len, model.class_samples_))
    return TableOutput(cells, [f"The first fold has r = {train_clip_count} training clips."], decimals=0)


def _format_member_names(study: Study, subset: Sequence[int] | None) -> str:
    return ", ".join(name for index, name in enumerate(study.members) if subset is None or index in subset)


def _select_best_rule(folds: list[Fold]) -> Rule:
    """Select the rule and member subset on the test folds, as the thesis does."""
    rule = fit_fusion(SubsetSearch(list(RULES)), concatenate_folds(folds))
    assert isinstance(rule, Rule)
    return rule


def _compute_rule_accuracies(folds: list[Fold], subset: Sequence[int] | None) -> dict[str, float]:
    return {rule: compute_accuracy(compute_fused_scores(folds, Rule(rule, subset))) for rule in RULES}


def _make_patch_method(study: Study, patches: Sequence[str]) -> Method | None:
    """Return member C5 restricted to `patches`, or None if the study has no C5 on appearance features."""
    method = study.members.get("C5")
    if method is None or not isinstance(method.features, Appearance):
        return None
    return replace(method, features=replace(method.features, patches=patches))


def _restrict_patches(study: Study, patches: Sequence[str] | None) -> Study:
    """Return a copy of `study` in which C5 has only `patches`, or `study` itself without `patches` or C5."""
    method = None if patches is None else _make_patch_method(study, patches)
    return replace(study, members={**study.members, "C5": method}) if method else study


def _describe_patches(study: Study) -> list[str]:
    features = study.members["C5"].features if "C5" in study.members else None
    if not isinstance(features, Appearance):
        return []
    patch_names = " and ".join(", ".join(features.patches).rsplit(", ", 1))
    return [f"In the best fusion, C5 sees the {patch_names}."]


def build_fusion_table(study: Study, C5_patches: Sequence[str] | None = None) -> TableOutput:
    """Build Table 7.17: every fusion rule on all members, on all but one, and on the best subset.

    In the best subset's row, the appearance features of member C5, if present, are restricted to `C5_patches`.
    """
    folds = study.run_folds()
    best_study = _restrict_patches(study, C5_patches)
    best_folds = folds if best_study is study else best_study.run_folds()
    best_rule = _select_best_rule(best_folds)
    subsets: dict[str, Sequence[int] | None] = {"All": None}
    for excluded_index, name in enumerate(study.members):
        subsets[f"All - {name}"] = [index for index in range(len(study.members)) if index != excluded_index]
    rows = {label: _compute_rule_accuracies(folds, subset) for label, subset in subsets.items()}
    rows["Best fusion"] = _compute_rule_accuracies(best_folds, best_rule.subset)
    member_scores = zip(study.members, collect_method_scores(folds), strict=True)
    member_accuracies = ", ".join(f"{name} {compute_accuracy(scores):.1f}" for name, scores in member_scores)
    notes = [
        f"Alone: {member_accuracies}.",
        f"Best fusion is {_format_member_names(study, best_rule.subset)}. As in the thesis it was chosen on the test "
        "folds, so it is optimistic; Table 7.18 has the nested figure.",
        *_describe_patches(best_study),
    ]
    return TableOutput(pd.DataFrame(rows).T, notes, scores=compute_fused_scores(folds, Rule("sum")))


def build_best_fusion_table(study: Study, C5_patches: Sequence[str]) -> TableOutput:
    """Build Table 7.18: the best rule and subset, selected on the test folds as in the thesis, and on inner folds.

    The appearance features of member C5, if present, are restricted to `C5_patches`.
    """
    study = _restrict_patches(study, C5_patches)
    folds = study.run_folds(nested=True)
    best_rule = _select_best_rule(folds)
    nested_scores = compute_fused_scores(folds, SubsetSearch(list(RULES)))
    nested_recalls = compute_recalls(nested_scores)
    cells = compute_confusion_cells(compute_fused_scores(folds, best_rule))
    cells["right, nested (%)"] = np.append(nested_recalls, nested_recalls.mean())
    selection_note = (
        f"The matrix is {best_rule.name} over {_format_member_names(study, best_rule.subset)}. As in the thesis it "
        "was chosen on the test folds, so it is optimistic. In the nested column, each fold chose its rule and subset "
        "on inner folds."
    )
    return TableOutput(cells, [selection_note, *_describe_patches(study)], scores=nested_scores)


def build_patch_table(study: Study, rule: str, excluded_members: Sequence[str]) -> TableOutput:
    """Build the comparison of section 7.1.1: C5 on every combination of patches, alone and fused by `rule`.

    The fusion has all other members except `excluded_members`.
    """
    patch_methods = {}
    for patch_count in range(1, len(PATCHES) + 1):
        for patches in combinations(PATCHES, patch_count):
            if not (method := _make_patch_method(study, list(patches))):
                raise InputError(
                    f"This table requires video and a member C5 with features=appearance, got the members "
                    f"{', '.join(study.members)} on {study.corpus.name}. Set DATASET=buhmap_reenacted."
                )
            patch_methods[" + ".join(patches)] = method
    other_members = {name: method for name, method in study.members.items() if name not in ("C5", *excluded_members)}
    folds = replace(study, members=other_members | patch_methods).run_folds()
    member_scores = collect_method_scores(folds)
    rows = {}
    for index, label in enumerate(patch_methods, len(other_members)):
        fused_scores = compute_fused_scores(folds, Rule(rule, [*range(len(other_members)), index]))
        rows[label] = {"C5 alone": compute_accuracy(member_scores[index]), "fusion": compute_accuracy(fused_scores)}
    note = f"The fusion is {rule} over {', '.join([*other_members, 'C5'])}. The maximum of a column is optimistic."
    return TableOutput(pd.DataFrame(rows).T, [note])
