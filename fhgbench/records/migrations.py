"""Migration of stored run records to the current format. Records are migrated on read, and never rewritten."""

import re
from collections.abc import Mapping
from typing import Any

from fhgbench.records.renames import ADDED_KEYS, KEYS, TARGETS

FORMAT = 2
_PACKAGE_PREFIX = "fhgbench."
_PUBLISHED_TASKS = ("analyze", "detect", "fuse", "landmarks", "recognize", "spot", "table", "track", "train")
# The parameters that format 1 lacks, with the values that reproduce it, by current target.
_ADDED_DEFAULTS: dict[str, dict[str, Any]] = {
    "classifiers.hcrf.HCRFClassifier": {"standardise": True},
    "classifiers.neighbours.SubspaceLDA": {"standardise": True},
    "classifiers.subspaces.ICASubspace": {"centre": True},
    "classifiers.subspaces.NMFSubspace": {"centre": True, "shift_per_clip": False, "normalise_basis": True},
    "classifiers.subspaces.WholeSpace": {"centre": True},
    "detection.thesis.ThesisDetector": {"box_gamma": 0.4, "correct_roll": True, "refine_ancillary": True},
    "features.geometric.Geometric": {"in_pixels": False},
    "features.prism.Prism": {"max_frames": 128},
    "thesis.recognition_tables.build_fusion_table": {"C5_patches": None},
    "thesis.tracking_tables.build_error_curves": {"labels": None, "brow_midpoints": True},
    "thesis.tracking_tables.build_error_time_series": {"labels": None},
    "thesis.tracking_tables.build_step_ablation": {"labels": None, "brow_midpoints": True},
    "tracking.thesis.ThesisTracker": {"softness": 0.55, "detect_loss": True},
}

KeyPath = tuple[str, ...]


def migrate_record(record: dict[str, Any]) -> dict[str, Any]:
    """Return a record of any supported format in the current format."""
    migrated = record if record["format"] == FORMAT else _migrate_format_1(record)
    # A user's config file can omit these parameters in any format, and its runs must remain one method.
    return migrated | {"config": _add_defaults(migrated["config"])} if "config" in migrated else migrated


def _add_defaults(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    defaults = _ADDED_DEFAULTS.get(str(node.get("_target_")).removeprefix(_PACKAGE_PREFIX), {})
    children = {key: _add_defaults(value) for key, value in node.items()}
    return children | {key: value for key, value in defaults.items() if key not in node}


def _migrate_format_1(record: dict[str, Any]) -> dict[str, Any]:
    config = record["config"]
    new_config = _migrate_node(config, ())
    new_config.get("task", {}).pop("uses", None)
    migrated: dict[str, Any] = record | {"format": FORMAT, "config": new_config}
    if record.get("task") in _PUBLISHED_TASKS:
        migrated["config"]["published"] = False
    if "overrides" in record:
        migrated["overrides"] = [_migrate_override(override, config) for override in record["overrides"]]
    for field in ("name", "description"):  # these list overrides, separated by spaces
        if field in record:
            migrated[field] = " ".join(_migrate_override(word, config) for word in record[field].split(" "))
    return migrated


def _migrate_target(target: str) -> str:
    name = target.removeprefix(_PACKAGE_PREFIX)
    return _PACKAGE_PREFIX + TARGETS[name] if target.startswith(_PACKAGE_PREFIX) and name in TARGETS else target


def _get_key_renames(node: Mapping[str, Any], path: KeyPath, parent: Mapping[str, Any]) -> Mapping[str, str]:
    """Return the new names of the keys of a format-1 node."""
    if path[-1:] == ("tune",):  # a grid names the parameters of the classifier beside it
        node = parent.get("classifier") or {}
    if "_target_" in node:
        target = node["_target_"]
        return KEYS.get(target.removeprefix(_PACKAGE_PREFIX), {}) if target.startswith(_PACKAGE_PREFIX) else {}
    return KEYS.get(".".join(path)) or KEYS.get(".".join([*path[:-1], "*"]), {})


def _migrate_node(node: Any, path: KeyPath, parent: Mapping[str, Any] | None = None) -> Any:
    if isinstance(node, list):
        return [_migrate_node(element, path) for element in node]
    if not isinstance(node, dict):
        return _migrate_target(node) if path[-1:] == ("_target_",) else node
    renames = _get_key_renames(node, path, parent or {})
    migrated = {renames.get(key, key): _migrate_node(value, (*path, key), node) for key, value in node.items()}
    name = node.get("_target_") if path else node.get("task", {}).get("module")
    if name == "fhgbench.classifiers.ridge.RidgeOnEmbedding" and node.get("gamma") is not None:
        migrated["kernel_per_view"] = True
    return ADDED_KEYS.get(str(name).removeprefix(_PACKAGE_PREFIX), {}) | migrated


def _migrate_override(override: str, config: Mapping[str, Any]) -> str:
    """Rename the dotted key of an override by following it through the format-1 `config`."""
    match = re.fullmatch(r"([+~]*)([\w.]+)(=.*)?", override, re.DOTALL)
    if not match:
        return override
    prefix, keys, assignment = match[1], match[2].split("."), match[3] or ""
    node, parent, new_keys = config, config, []
    for depth, key in enumerate(keys):
        new_keys.append(_get_key_renames(node, tuple(keys[:depth]), parent).get(key, key))
        parent, node = node, node[key] if isinstance(node.get(key), dict) else {}
    if keys[-1] == "_target_" and assignment:
        assignment = f"={_migrate_target(assignment[1:])}"
    return prefix + ".".join(new_keys) + assignment
