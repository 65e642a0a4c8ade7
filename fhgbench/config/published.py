"""``published=true``, and the switches that apply to every member of an ensemble or a table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from fhgbench.errors import InputError
from fhgbench.runtime.override_keys import get_override_key

_DETECTOR = "fhgbench.detection.thesis.ThesisDetector"
_DETECTOR_SEARCH_VALUES = {
    "evidence": 0, "mends": 0, "stride": 1, "softness": 0, "pull": 0, "box_gamma": 1, "correct_roll": False,
}  # fmt: skip
_DETECTOR_TRAINING_VALUES = {
    "coarse.n_coefficients": 35, "fine_iod": 100, "normalise": False, "max_vectors": None, "warps": 0,
}  # fmt: skip
# A tracker cannot train its detector. At the shipped model's scale, 11 pixels cover the thesis's ±0.1 IOD.
_TRACKER_DETECTOR_VALUES = _DETECTOR_SEARCH_VALUES | {"window": 11}

PUBLISHED_VALUES: dict[str, dict[str, Any]] = {
    "fhgbench.features.trajectory.Trajectory": {"in_pixels": True},
    "fhgbench.features.geometric.Geometric": {"relative": False, "in_pixels": True},
    "fhgbench.features.appearance.Appearance": {"relative": False, "even_light": False},
    "fhgbench.features.prism.Prism": {"relative": False, "even_light": False, "max_frames": None},
    "fhgbench.classifiers.hmm.HMMClassifier": {},
    "fhgbench.classifiers.hcrf.HCRFClassifier": {"standardise": False},
    "fhgbench.classifiers.neighbours.SubspaceClassifier": {"standardise": False},
    "fhgbench.classifiers.neighbours.SubspaceLDA": {"standardise": False, "shrinkage": 0},
    "fhgbench.classifiers.subspaces.WholeSpace": {"centre": False},
    "fhgbench.classifiers.subspaces.ICASubspace": {"centre": False},
    "fhgbench.classifiers.subspaces.NMFSubspace": {"centre": False, "shift_per_clip": True, "normalise_basis": False},
    "fhgbench.detection.jets.JetMatcher": {},
    _DETECTOR: _DETECTOR_SEARCH_VALUES | _DETECTOR_TRAINING_VALUES | {"window": 21},
    "fhgbench.tracking.thesis.ThesisTracker": {
        "stretch": 0, "spacing": 1, "chequered": False, "softness": 0, "n_components": None, "detect_loss": False,
    },
}  # fmt: skip
"""The thesis's parameters where they differ from the defaults, by the ``_target_`` of each of its components."""

MEMBER_SWITCHES = (
    *(f"features.{name}" for name in ("in_pixels", "relative", "even_light", "max_frames")),
    *(f"classifier.{name}" for name in ("standardise", "shrinkage", "per_class")),
    *(f"classifier.subspace.{name}" for name in ("centre", "shift_per_clip", "normalise_basis")),
)
"""The keys that a job with several members applies to each member that has them."""


def is_member_switch(override: str) -> bool:
    """Return whether an override sets one of `MEMBER_SWITCHES`."""
    return get_override_key(override).lstrip("+") in MEMBER_SWITCHES


def apply_switches(composed: DictConfig, used_keys: Sequence[str], overrides: Sequence[str]) -> None:
    """Write the values of ``published=true``, and then those of the member switches, into `composed`.

    Parameters
    ----------
    composed : DictConfig
        A job's config, before its interpolations are resolved.
    used_keys : sequence of str
        The top-level keys that the job uses.
    overrides : sequence of str
        The job's overrides. A key that they set retains its value.
    """
    table_values = _pop_table_values(composed)
    values = {}
    if "published" in used_keys and _is_published(composed):
        values = _collect_published_values(composed, used_keys) | table_values
    for override in filter(is_member_switch, overrides):
        key = get_override_key(override).lstrip("+")
        if key.partition(".")[0] not in used_keys:
            values |= dict.fromkeys(_find_member_keys(composed, used_keys, key), OmegaConf.select(composed, key))
    explicit_keys = {key for override in overrides for key in _list_leaf_keys(override)}
    for key in sorted(values.keys() - explicit_keys):
        OmegaConf.update(composed, key, values[key], merge=False, force_add=True)


def check_published_form(config: Mapping[str, Any], choices: Mapping[str, str]) -> None:
    """Raise an `InputError` if a resolved config has ``published=true`` and no method of the thesis."""
    if not config.get("published") or "table" in config:
        return
    if choices.get("ensemble") == "modern":
        raise InputError("published=true does not apply to ensemble=modern. Set ensemble=thesis, or remove it.")
    if "imported" in choices.values() or not any(_find_components(config)):
        groups = ("features", "classifier", "ensemble", "detector", "tracker", "spotter")
        selections = ", ".join(f"{group}={choices[group]}" for group in groups if group in choices)
        raise InputError(
            f"published=true has no effect, because the job has no method of the thesis ({selections}). Remove it."
        )


def _is_published(composed: DictConfig) -> bool:
    if not isinstance(composed.published, bool):
        raise InputError(f"published must be true or false, got {composed.published!r}.")
    return composed.published


def _pop_table_values(composed: DictConfig) -> dict[str, Any]:
    """Remove the table's ``published_overrides``, and return those whose key the config has."""
    values: Any = OmegaConf.select(composed, "table.published_overrides")
    if values is None:
        return {}
    OmegaConf.set_struct(composed.table, False)
    del composed.table["published_overrides"]
    return {key: value for key, value in values.items() if _has_key(composed, key)}


def _has_key(composed: DictConfig, key: str) -> bool:
    parent_key, _, name = key.rpartition(".")
    parent = OmegaConf.select(composed, parent_key)
    return OmegaConf.is_dict(parent) and name in parent


def _find_components(node: Any, path: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the dotted key and the node of each of the thesis's components in nested dicts."""
    if isinstance(node, dict):
        if node.get("_target_") in PUBLISHED_VALUES:
            yield path, node
        for key, child in node.items():
            yield from _find_components(child, f"{path}.{key}" if path else key)


def _find_used_components(composed: DictConfig, used_keys: Sequence[str]) -> list[tuple[str, dict[str, Any]]]:
    """Find the components without resolving interpolations, so that each is found only where it is defined."""
    return list(_find_components(OmegaConf.to_container(OmegaConf.masked_copy(composed, list(used_keys)))))


def _collect_published_values(composed: DictConfig, used_keys: Sequence[str]) -> dict[str, Any]:
    values = {}
    for path, node in _find_used_components(composed, used_keys):
        is_tracker_detector = node["_target_"] == _DETECTOR and "train" not in used_keys
        for name, value in (
            _TRACKER_DETECTOR_VALUES if is_tracker_detector else PUBLISHED_VALUES[node["_target_"]]
        ).items():
            is_reference = str(node.get(name)).startswith("${")  # follows another key, which may be overridden
            if not is_reference and ("." not in name or _has_key(composed, f"{path}.{name}")):
                values[f"{path}.{name}"] = value
    return values


def _find_member_keys(composed: DictConfig, used_keys: Sequence[str], switch: str) -> list[str]:
    """Return the dotted key of `switch` in each member that has it."""
    name = switch.rpartition(".")[2]
    keys = [
        f"{path}.{name}"
        for path, node in _find_used_components(composed, used_keys)
        if ".members." in path and (name in node or name in PUBLISHED_VALUES[node["_target_"]])
    ]
    if not keys:
        raise InputError(f"{switch} has no effect, because the job has no member with that parameter. Remove it.")
    return keys


def _list_leaf_keys(override: str) -> list[str]:
    """Return the dotted keys that an override sets, including those inside a dict value."""
    key, _, text = override.partition("=")
    value = OverridesParser.create().parse_overrides([override])[0].value() if text.lstrip().startswith("{") else None
    return list(_flatten_keys(key.lstrip("+~"), value))


def _flatten_keys(key: str, value: Any) -> Iterator[str]:
    yield key
    if isinstance(value, dict):
        for name, child in value.items():
            yield from _flatten_keys(f"{key}.{name}", child)
