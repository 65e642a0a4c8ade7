"""The tables and figures of sections 7.2 and 7.3, on rated conversation. AUCs are in per cent."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.metrics import roc_curve

from fhgbench.classifiers.fusion import Rule
from fhgbench.data.scores import HIGH, Scores
from fhgbench.errors import InputError
from fhgbench.evaluation.metrics import POOLINGS, compute_auc, compute_auc_by_target, compute_margins, pool_windows
from fhgbench.evaluation.rating_protocols import RatedExtremes
from fhgbench.reports.plots import LEGEND_ABOVE, LINE_STYLES, make_figure, use_plot_style
from fhgbench.thesis.recognition_tables import compute_fused_scores
from fhgbench.thesis.study import Study, TableOutput

INDEPENDENT_LABEL = "subject-independent"
FOLDS_NOTE = (
    f"AUC in per cent. As published, the two folds share subjects; in the {INDEPENDENT_LABEL} rows they do not."
)
BASELINE_MEMBER = "sheerman_chase"
_PUBLISHED_SUFFIX = ""


def _make_protocol_variants(study: Study) -> dict[str, Study]:
    """Return the study with the published folds and with subject-independent folds, by row label suffix."""
    protocol = study.protocol
    if not isinstance(protocol, RatedExtremes):
        raise InputError(f"This table needs protocol=lilir, got {type(protocol).__name__}.")
    return {
        _PUBLISHED_SUFFIX: replace(study, protocol=replace(protocol, subject_independent=False)),
        f", {INDEPENDENT_LABEL}": replace(study, protocol=replace(protocol, subject_independent=True)),
    }


def _tabulate_variants(study: Study, compute_cells: Callable[[Study], pd.DataFrame]) -> pd.DataFrame:
    variants = _make_protocol_variants(study)
    return pd.concat([compute_cells(variant).add_suffix(suffix, axis=0) for suffix, variant in variants.items()])


def _compute_aucs(scores: Scores, pooling: str | None) -> pd.Series:
    aucs = 100 * pd.Series(compute_auc_by_target(scores, pooling))
    return pd.concat([aucs, pd.Series({"average": aucs.mean()})])


def _compute_member_aucs(member_scores: Mapping[str, Scores], pooling: str | None) -> pd.DataFrame:
    return pd.DataFrame({name: _compute_aucs(scores, pooling) for name, scores in member_scores.items()})


def _fuse_members(study: Study) -> Scores:
    """Apply the sum rule to all members except the baseline."""
    members = {name: method for name, method in study.members.items() if name != BASELINE_MEMBER}
    return compute_fused_scores(replace(study, members=members).run_folds(), Rule("sum"))


def _describe_pooling(pooling: str | None) -> list[str]:
    return [] if pooling is None else [f"A clip's score is the {pooling} of its windows' scores."]


def build_correlation_table(study: Study) -> TableOutput:
    """Build Table 7.19: the correlations between rating categories."""
    ratings = pd.DataFrame([clip.ratings for clip in study.corpus.clips]).sort_index(axis=1)
    if ratings.empty:
        raise InputError(f"{study.corpus.name} has no ratings. Use a manifest with rating_<category> columns.")
    return TableOutput(ratings.corr(), [f"Pearson's correlation over {len(ratings)} clips."], decimals=2)


def build_member_table(study: Study, pooling: str | None) -> TableOutput:
    """Build Table 7.22, each member's AUC by clip, or with ``pooling=None`` Table 7.23, by window."""
    cells = _tabulate_variants(study, lambda variant: _compute_member_aucs(variant.score_members(), pooling))
    return TableOutput(cells, [FOLDS_NOTE, *_describe_pooling(pooling)])


def build_pooling_table(study: Study) -> TableOutput:
    """Build Table 7.24: the average AUC by window, and by clip with each of the four pooling functions."""
    poolings = {"by window": None} | {f"by clip ({pooling})": pooling for pooling in POOLINGS}

    def compute_cells(variant: Study) -> pd.DataFrame:
        member_scores = variant.score_members()
        rows = {
            label: _compute_member_aucs(member_scores, pooling).loc["average"] for label, pooling in poolings.items()
        }
        return pd.DataFrame(rows).T

    return TableOutput(_tabulate_variants(study, compute_cells), [FOLDS_NOTE])


def build_fusion_table(study: Study, pooling: str, by_window: bool) -> TableOutput:
    """Build Tables 7.25 and 7.26: the sum rule, Sheerman-Chase's method if it is a member, and human raters."""

    def compute_cells(variant: Study) -> pd.DataFrame:
        fused_scores = _fuse_members(variant)
        columns = {"fusion by window": _compute_aucs(fused_scores, None)} if by_window else {}
        columns["fusion by clip"] = _compute_aucs(fused_scores, pooling)
        if BASELINE_MEMBER in variant.members:
            baseline_study = replace(variant, members={BASELINE_MEMBER: variant.members[BASELINE_MEMBER]})
            columns["Sheerman-Chase"] = _compute_aucs(baseline_study.score_members()[BASELINE_MEMBER], pooling)
        return pd.DataFrame(columns).assign(human=np.nan)

    cells = _tabulate_variants(study, compute_cells)
    scores = _fuse_members(_make_protocol_variants(study)[_PUBLISHED_SUFFIX])
    return TableOutput(cells, [FOLDS_NOTE, *_describe_pooling(pooling)], scores=scores)


def _plot_roc(axes: Axes, scores_by_target: Mapping[str, Scores], title: str) -> None:
    for (target, scores), style in zip(scores_by_target.items(), cycle(LINE_STYLES)):
        false_positive_rates, true_positive_rates, _ = roc_curve(scores.rows["label"] == HIGH, compute_margins(scores))
        axes.plot(
            false_positive_rates, true_positive_rates, style, label=f"{target} (AUC {100 * compute_auc(scores):.1f})"
        )
    axes.plot([0, 1], [0, 1], color="lightgrey", linewidth=0.8, zorder=0)
    axes.set(xlabel="false positive rate", ylabel="true positive rate", title=title, aspect="equal")
    axes.legend(loc="lower right")


@use_plot_style
def build_roc_curves(study: Study, pooling: str | None) -> TableOutput:
    """Build Figure 7.5, the ROC curves of the sum rule by clip, or with ``pooling=None`` Figure 7.4, by window."""
    figure = make_figure(9, 4.8)
    aucs = []
    for axes, (suffix, variant) in zip(figure.subplots(1, 2), _make_protocol_variants(study).items(), strict=True):
        fused_scores = _fuse_members(variant)
        pooled_scores = fused_scores if pooling is None else pool_windows(fused_scores, pooling)
        title = "as published" if suffix == _PUBLISHED_SUFFIX else INDEPENDENT_LABEL
        _plot_roc(axes, pooled_scores.split_by_target(), title)
        aucs.append(_compute_aucs(fused_scores, pooling).add_suffix(suffix))
    return TableOutput(pd.concat(aucs).to_frame("AUC"), [FOLDS_NOTE, *_describe_pooling(pooling)], figure=figure)


@use_plot_style
def build_roc_construction(study: Study, pooling: str) -> TableOutput:
    """Build Figure 7.3: the first category's normalised score margins, three thresholds, and the ROC curve."""
    fused_scores = _fuse_members(_make_protocol_variants(study)[_PUBLISHED_SUFFIX])
    target, scores = next(iter(pool_windows(fused_scores, pooling).split_by_target().items()))
    is_positive = (scores.rows["label"] == HIGH).to_numpy()
    margins = compute_margins(scores)
    margins = (margins - margins.min()) / (np.ptp(margins) or 1)
    thresholds = (0.25, 0.5, 0.75)
    columns = {}
    for heading, mask in (("false positives (%)", ~is_positive), ("true positives (%)", is_positive)):
        columns[heading] = {f"{threshold}": 100 * (margins[mask] >= threshold).mean() for threshold in thresholds}
    cells = pd.DataFrame(columns).rename_axis("threshold")

    figure = make_figure(9, 4.6)
    margin_axes, roc_axes = figure.subplots(1, 2)
    positive_count = is_positive.sum()
    margin_axes.plot(np.arange(positive_count), margins[is_positive], "o", label="rated highest")
    margin_axes.plot(np.arange(positive_count, len(margins)), margins[~is_positive], "x", label="rated lowest")
    margin_axes.set(xlabel="clip", ylabel="normalised difference of the two scores", yticks=[0, *thresholds, 1])
    margin_axes.legend(**LEGEND_ABOVE)
    _plot_roc(roc_axes, {target: scores}, "")
    for threshold, operating_point in zip(thresholds, cells.to_numpy() / 100, strict=True):
        margin_axes.axhline(threshold, color="grey", linestyle=":", linewidth=0.8)
        roc_axes.plot(*operating_point, "ko", markersize=4)
        roc_axes.annotate(f"{threshold}", operating_point, (6, -12), textcoords="offset points")
    return TableOutput(cells, [f"SUM fusion for '{target}'.", *_describe_pooling(pooling)], figure=figure)
