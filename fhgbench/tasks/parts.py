"""Construction of the methods and ensembles that a job's config names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fhgbench.classifiers.fusion import Rule, SubsetSearch
from fhgbench.config.composition import compose_job
from fhgbench.config.instantiation import Config, instantiate_node
from fhgbench.config.overrides import expand_override, find_groups, parse_override
from fhgbench.errors import InputError, make_unknown_choice_error
from fhgbench.evaluation.ensembles import Ensemble
from fhgbench.evaluation.imported import ImportedPredictions
from fhgbench.evaluation.runner import Method
from fhgbench.evaluation.tuning import clone_with_parameters
from fhgbench.records.run_directory import flatten_config
from fhgbench.runtime.override_keys import get_root_key

SUBSETS = ("all", "nested", "test_folds")


def build_method(node: Config, n_trials: int = Method.n_trials) -> Method:
    """Build a method from ``features`` and ``classifier``, or from the ``path`` of imported predictions."""
    if "path" not in node and "classifier" not in node:
        raise InputError("An ensemble member requires features and a classifier, or the path of predictions.")
    classifier = ImportedPredictions(node["path"]) if "path" in node else instantiate_node(node["classifier"])
    needs_features = "features" in node and not isinstance(classifier, ImportedPredictions)
    grid = node.get("tune") or {}
    return Method(
        instantiate_node(node["features"]) if needs_features else None,
        classifier,
        dict(flatten_config(grid)) if isinstance(grid, dict) else grid,
        n_trials,
    )


def build_members(nodes: dict[str, Config], n_trials: int = Method.n_trials) -> dict[str, Method]:
    """Build an ensemble's methods by name."""
    return {name: build_method(node, n_trials) for name, node in nodes.items()}


def get_trial_count(config: Config) -> int:
    """Return ``search.n_trials``. A stored run without a distribution has no such key."""
    return config.get("search", {}).get("n_trials", Method.n_trials)


def build_ensemble(config: Config) -> Ensemble:
    """Build the members and the fusion, which under ``subset=`` searches for the best members."""
    members = build_members(config["ensemble"]["members"], get_trial_count(config))
    fusion = instantiate_node(config["fusion"])
    if config["subset"] not in SUBSETS:
        raise make_unknown_choice_error("subset", config["subset"], SUBSETS)
    if config["subset"] == "all":
        return Ensemble(members, fusion)
    if not isinstance(fusion, Rule):
        raise InputError(f"subset={config['subset']} requires a fixed rule, such as fusion=sum.")
    return Ensemble(members, SubsetSearch([fusion.name]))


@dataclass(frozen=True)
class _ConfiguredEnsemble(Ensemble):
    """An ensemble with the `overrides` that it was composed from, which name no dataset."""

    overrides: Sequence[str] = ()

    def adapt_to_corpus(self, corpus_name: str) -> Ensemble:
        """Set the classifier parameters that differ under ``dataset=<corpus_name>``, and keep all others."""
        if corpus_name not in find_groups(None)["dataset"]:
            return self
        default_nodes, corpus_nodes = (
            compose_job([*self.overrides, *dataset]).config["ensemble"]["members"]
            for dataset in ([], [f"dataset={corpus_name}"])
        )
        members = dict(self.members)
        for name in members.keys() & corpus_nodes.keys():
            default_node, corpus_node = (nodes[name].get("classifier", {}) for nodes in (default_nodes, corpus_nodes))
            changes = {key: value for key, value in corpus_node.items() if value != default_node[key]}
            members[name] = replace(members[name], classifier=clone_with_parameters(members[name].classifier, changes))
        return Ensemble(members, self.fusion)


def load_ensemble(name: str = "modern", *overrides: str) -> Ensemble:
    """Build a built-in ensemble as ``task=fuse`` does.

    Parameters that a built-in corpus sets, such as BUHMAP's HMM sizes, apply when the ensemble is fitted on it.

    Parameters
    ----------
    name : str, default="modern"
        A choice of the ``ensemble`` config group.
    *overrides : str
        Overrides as on the command line, such as ``"fusion=sum"`` or ``"subset=nested"``.

    Returns
    -------
    ensemble : Ensemble
        The unfitted members and their fusion.

    Examples
    --------
    >>> from fhgbench import load_ensemble
    >>> list(load_ensemble("modern", "~ensemble.members.rocket").members)
    ['levels', 'course', 'geometry', 'appearance']
    """
    groups, lines = find_groups(None), []
    for argument in ("task=fuse", f"ensemble={name}", *overrides):
        line, *alternatives = expand_override(parse_override(argument, groups), groups)
        if alternatives:
            raise InputError(f"load_ensemble builds one ensemble, and '{argument}' is a sweep.")
        lines.append(line)
    config = compose_job(lines).config
    if config["subset"] == "test_folds" or config["centre_subjects"]:
        raise InputError("subset=test_folds and centre_subjects use test data, so only the command line has them.")
    ensemble = build_ensemble(config)
    if any(get_root_key(line) == "dataset" for line in lines):
        return ensemble
    return _ConfiguredEnsemble(ensemble.members, ensemble.fusion, lines)
