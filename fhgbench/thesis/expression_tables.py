"""Tables of Cohn-Kanade (section 7.4), micro-pattern descriptors and action units. Metrics are in per cent."""

from dataclasses import replace

import pandas as pd

from fhgbench.classifiers.fusion import Rule
from fhgbench.data.clip import Corpus
from fhgbench.data.extraction import extract_features
from fhgbench.data.scores import HIGH, Scores
from fhgbench.errors import InputError
from fhgbench.evaluation.metrics import compute_auc_by_target
from fhgbench.evaluation.runner import Fold, collect_method_scores
from fhgbench.evaluation.statistics import summarise
from fhgbench.features.columns import Columns
from fhgbench.runtime.workspace import Workspace
from fhgbench.thesis.recognition_tables import (
    compute_accuracy,
    compute_confusion_cells,
    compute_fused_scores,
    compute_recalls,
    fit_first_fold_models,
)
from fhgbench.thesis.study import Study, TableOutput

TOTAL_LABEL = "total"
OPENFACE_UNITS = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26)
MIN_INTENSITY_INCREASE = 1.0  # on OpenFace's intensity scale of 0 to 5


def _compute_recalls_and_accuracy(scores: Scores) -> pd.Series:
    return pd.concat([compute_recalls(scores), pd.Series({TOTAL_LABEL: compute_accuracy(scores)})])


def _describe_folds(folds: list[Fold]) -> str:
    rows = pd.concat([fold.rows for fold in folds])
    return f"{rows['clip'].nunique()} clips of {rows['subject'].nunique()} people, in {rows['fold'].nunique()} folds."


def _make_size_notes(study: Study, folds: list[Fold]) -> list[str]:
    """Describe the numbers of folds and subspace components, which the corpus size can limit."""
    notes = [_describe_folds(folds)]
    component_counts = [
        f"{name} {model.n_components_}"
        for name, model in fit_first_fold_models(study)
        if hasattr(model, "n_components_")
    ]
    if component_counts:
        notes.append(f"Components in the first fold: {', '.join(component_counts)}.")
    return notes


def build_member_table(study: Study) -> TableOutput:
    """Build Table 7.27: each classifier's recall of each class."""
    folds = study.run_folds()
    member_scores = collect_method_scores(folds)
    class_counts = member_scores[0].rows["label"].value_counts().reindex(member_scores[0].classes, fill_value=0)
    rows = {"sequences": pd.concat([class_counts, pd.Series({TOTAL_LABEL: class_counts.sum()})])}
    for name, scores in zip(study.members, member_scores, strict=True):
        rows[name] = _compute_recalls_and_accuracy(scores)
    return TableOutput(pd.DataFrame(rows).T, _make_size_notes(study, folds), count_labels=["sequences"])


def build_fused_confusion_table(study: Study) -> TableOutput:
    """Build Table 7.28: the confusion matrix of the sum rule."""
    folds = study.run_folds()
    scores = compute_fused_scores(folds, Rule("sum"))
    cells = compute_confusion_cells(scores)
    cells.loc[TOTAL_LABEL, "right (%)"] = compute_accuracy(scores)
    return TableOutput(cells, _make_size_notes(study, folds), scores=scores)


def build_literature_table(study: Study, references: list[str]) -> TableOutput:
    """Build Table 7.29: the sum rule, with an empty column for the published values of each of `references`."""
    folds = study.run_folds()
    scores = compute_fused_scores(folds, Rule("sum"))
    cells = _compute_recalls_and_accuracy(scores).to_frame("fusion").reindex(columns=["fusion", *references])
    return TableOutput(cells, _make_size_notes(study, folds), scores=scores)


def build_descriptor_table(study: Study) -> TableOutput:
    """Tabulate each descriptor's accuracy with one classifier, and its 95% interval over subjects."""
    folds = study.run_folds()
    headings = {"accuracy": "accuracy", "accuracy_low": "from", "accuracy_high": "to"}
    summaries = pd.DataFrame(map(summarise, collect_method_scores(folds)), list(study.members))
    cells = 100 * summaries[list(headings)].rename(columns=headings)
    return TableOutput(cells, [_describe_folds(folds), "From and to bound a 95% interval."])


def build_action_unit_table(study: Study) -> TableOutput:
    """Tabulate each action unit's AUC, for each member and for their sum."""
    notes = []
    if not any(clip.ratings for clip in study.corpus.clips):
        study = replace(study, corpus=add_estimated_units(study.corpus, study.workspace))
        notes.append(
            "The units are model-labelled, so this is agreement and not accuracy: a clip has a unit if the table's "
            f"estimate of its intensity rises by {MIN_INTENSITY_INCREASE:g} or more."
        )
    folds = study.run_folds()
    scores_by_name = dict(zip(study.members, collect_method_scores(folds), strict=True))
    if len(scores_by_name) > 1:
        scores_by_name["together"] = compute_fused_scores(folds, Rule("sum"))
    cells = 100 * pd.DataFrame({name: compute_auc_by_target(scores) for name, scores in scores_by_name.items()})
    cells.loc["average"] = cells.mean()
    *_, final_scores = scores_by_name.values()
    is_positive = final_scores.rows["label"] == HIGH
    cells.insert(0, "clips with it", is_positive.groupby(final_scores.rows["target"]).sum())
    return TableOutput(cells, [*notes, _describe_folds(folds)], scores=final_scores, count_labels=["clips with it"])


def add_estimated_units(corpus: Corpus, workspace: Workspace) -> Corpus:
    """Return a copy of `corpus` with binary ratings derived from OpenFace's ``AU<nn>_r`` columns."""
    unit_names = [f"AU{unit:02d}" for unit in OPENFACE_UNITS]
    extractor = Columns(columns=[f"{name}_r" for name in unit_names])
    try:
        extracted_clips = extract_features(corpus.clips, [extractor], workspace)
    except InputError as error:
        raise InputError(
            f"{corpus.name} has no action units: expected rating_<unit> columns in a manifest, or OpenFace's "
            f"estimates in its landmark tables ({error.messages[0]})"
        ) from None
    rated_clips = []
    for clip, extracted_clip in zip(corpus.clips, extracted_clips, strict=True):
        intensity_changes = extracted_clip.features[0]
        ratings = {}
        if intensity_changes is not None:
            is_present = intensity_changes.max(axis=0) >= MIN_INTENSITY_INCREASE
            ratings = dict(zip(unit_names, is_present.astype(float).tolist(), strict=False))
        rated_clips.append(replace(clip, ratings=ratings))
    return replace(corpus, clips=rated_clips)
