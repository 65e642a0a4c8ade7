"""Groups of methods on a leaderboard that differ in exactly one option."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from fhgbench.reports.columns import METRIC_HEADINGS, describe_test, format_number, format_p_value
from fhgbench.reports.leaderboard import Leaderboard, compare_with_baseline
from fhgbench.reports.methods import NON_METHOD_KEYS, MethodResult, find_varying_keys
from fhgbench.reports.text_table import TextTable
from fhgbench.runtime.override_keys import get_root_key

_MISSING = object()


def tabulate_ablations(leaderboard: Leaderboard, max_count: int) -> list[TextTable]:
    """Return a table per overridden option and group of methods that differ only in it, best groups first."""
    methods = leaderboard.ranked_methods
    options = {option for method in methods for option in _get_overridden_options(method)}
    varying_keys = find_varying_keys([method.settings for method in methods]) if options else []
    ablations = []
    for option in sorted(options):
        # Match the option at any depth, because a tracker's config contains a copy of its detector's.
        other_keys = [key for key in varying_keys if f".{option}." not in f".{key}."]
        groups = defaultdict(list)
        for method in methods:
            groups[repr([method.settings.get(key) for key in other_keys])].append(method)
        ablations += [(option, variants) for variants in groups.values() if len(variants) > 1]
    ablations.sort(key=lambda ablation: -ablation[1][0].mean_value)
    return [_tabulate_ablation(leaderboard, option, variants) for option, variants in ablations[:max_count]]


def _get_overridden_options(method: MethodResult) -> list[str]:
    record = method.runs[0].record
    keys = (override.partition("=")[0].lstrip("+~") for override in record.get("overrides", []))
    return [key for key in keys if key not in record["choices"] and get_root_key(key) not in (*NON_METHOD_KEYS, "tune")]


def _format_option_value(method: MethodResult, option: str) -> str:
    settings = method.runs[0].settings
    value: Any = settings.get(option, _MISSING)
    if value is _MISSING:  # the option names a config subtree, such as an ensemble member
        return "with it" if any(key.startswith(f"{option}.") for key in settings) else "without it"
    return "none" if value is None else str(value)


def _tabulate_ablation(leaderboard: Leaderboard, option: str, variants: Sequence[MethodResult]) -> TextTable:
    """Test the variants as one family against the one that does not override the option, or else the earliest."""

    def get_sort_key(method: MethodResult) -> tuple[bool, str]:
        sets_option = option in _get_overridden_options(method) and _format_option_value(method, option) != "none"
        return sets_option, min(run.key for run in method.runs)

    baseline, *_ = variants = sorted(variants, key=get_sort_key)
    ranks = {method: rank for rank, method in enumerate(leaderboard.ranked_methods, 1)}
    p_values, rows = compare_with_baseline(variants, baseline), []
    for method, p_value in zip(variants, p_values, strict=True):
        change = "" if method is baseline else f"{100 * (method.mean_value - baseline.mean_value):+.1f}"
        cells = _format_option_value(method, option), format_number(method.mean_value), change, format_p_value(p_value)
        rows.append([str(ranks[method]), *cells])
    header = ["#", option, METRIC_HEADINGS[leaderboard.primary_metric], "change", "p"]
    return TextTable(f"Ablation of {baseline.name}", header, rows, describe_test("the first row", p_values), [1])
