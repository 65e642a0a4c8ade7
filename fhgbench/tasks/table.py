"""``task=table``: one of the thesis's tables or figures, with the published values beside the measured ones."""

import shutil
from pathlib import Path
from typing import Any

from fhgbench.config.instantiation import Config, instantiate_node
from fhgbench.config.paths import CONF
from fhgbench.config.unused import discard_unused
from fhgbench.errors import InputError, make_unknown_choice_error
from fhgbench.evaluation.ensembles import select_members
from fhgbench.records.run_directory import SUMMARY_FILE
from fhgbench.reports.plots import save_figure
from fhgbench.reports.table import Table, parse_published_values
from fhgbench.runtime.files import get_runs_directory, write_atomically, write_text
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks.detect import build_detector, build_training_plan, load_image_corpus
from fhgbench.tasks.inputs import build_tracker, load_tracked_corpus
from fhgbench.tasks.outcome import record_scores
from fhgbench.tasks.parts import build_members
from fhgbench.thesis.study import StillStudy, Study, TrackStudy


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Build the table, and write it to the run directory and to ``tables/`` or ``figures/``."""
    if "table" not in config:
        raise make_unknown_choice_error("table", "", sorted(file.stem for file in (CONF / "table").glob("*.yaml")))
    spec = config["table"]
    study = _build_study(config, workspace)
    corpus: Any = study.corpus
    output = instantiate_node(spec["build"], _partial_=True)(study)

    kind, number = ("figure" if output.figure else "table"), spec["number"]
    title = f"{kind.capitalize()} {number}: {spec['title']}" if number[0].isdigit() else spec["title"]
    notes = _describe_provenance(config, corpus.name)
    if isinstance(study, Study):
        notes += _describe_members(config, study)
    notes += [*output.notes, *spec.get("notes", [])]
    published = parse_published_values(spec.get("thesis"))
    table = Table(title, output.cells, published, notes, output.decimals, output.count_labels)
    for suffix, text in (("csv", table.to_csv()), ("md", table.to_markdown()), ("tex", table.to_latex())):
        write_text(run_directory / f"{number}.{suffix}", text)
    if output.figure:
        for suffix in ("png", "pdf"):
            save_figure(output.figure, run_directory / f"{number}.{suffix}", f"{title} ({corpus.name})")

    export_directory = get_runs_directory() / f"{kind}s"
    for file in run_directory.glob(f"{number}.*"):
        with write_atomically(export_directory / file.name) as temporary_path:
            shutil.copyfile(file, temporary_path)
    suffixes = "png,pdf,csv,md,tex" if output.figure else "csv,md,tex"
    summary = f"{table.to_markdown()}\nWritten to {export_directory / number}.{{{suffixes}}}\n"
    write_text(run_directory / SUMMARY_FILE, summary)
    outcome = record_scores(output.scores, corpus, title, run_directory, workspace.cache) if output.scores else {}
    return outcome | {"corpus": corpus.name}


def _get_member_nodes(config: Config) -> Config:
    return config.get("ensemble", {}).get("members", {}) | config["table"].get("members", {})


def _build_study(config: Config, workspace: Workspace) -> Study | TrackStudy | StillStudy:
    if "variants" in config["table"]:
        return _build_still_study(config, workspace)
    corpus = load_tracked_corpus(config, workspace)
    if config["table"].get("tracking"):
        return TrackStudy(corpus, build_tracker(config), workspace)
    nodes = _get_member_nodes(config) or ({config["name"]: config} if "classifier" in config else {})
    members = select_members(build_members(nodes), corpus.clips)
    return Study(corpus, instantiate_node(config["protocol"]), members, workspace)


def _build_still_study(config: Config, workspace: Workspace) -> StillStudy:
    """Build each of the table's ``variants``: a complete detector node, or changes to the job's detector."""
    if config["choices"]["protocol"] != "loso":
        raise InputError("A table about still images takes train=, not protocol=.")
    detectors = {
        name: build_detector(node if "_target_" in node else _merge_nodes(config["detector"], node))
        for name, node in config["table"]["variants"].items()
    }
    discard_unused(config, "tracker", "this table is about still images")
    plan = build_training_plan(config)
    return StillStudy(load_image_corpus(config["dataset"]), detectors, plan, workspace)


def _merge_nodes(node: Config, changes: Config) -> Config:
    return node | {
        key: _merge_nodes(node.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in changes.items()
    }


def _describe_provenance(config: Config, corpus_name: str) -> list[str]:
    """Describe the corpus, tracker and protocol, and how they differ from the thesis's."""
    choices, spec = config["choices"], config["table"]
    track_source = config["dataset"].get("hints", {}).get("tracks", "its own landmark tables")
    if config.get("tracker"):
        initialisation = f", started from detector={choices['detector']}" if "detector" in choices else ""
        track_source = f"tracker={choices['tracker']} on any videos{initialisation}"
    if "variants" in spec:
        data = corpus_name
        setting = f"Detector: {choices['detector']}" if "detector" in choices else ""
    else:
        data = f"{corpus_name}, with {track_source}"
        setting = "" if spec.get("tracking") else f"Protocol: {choices['protocol']}"
    published_data = f" The thesis used {spec['thesis_data']}." if spec.get("thesis_data") else ""
    notes = [f"Corpus: {data}.{published_data}"]
    if setting:
        notes.append(f"{setting}; seed {config['seed']}.")
    if "classifier" in config:
        notes.append(f"Method: {choices['features']} features with {choices['classifier']}.")
    if changed_options := config["name"].partition(" ")[2]:
        notes.append(f"Changed from the defaults: {changed_options}.")
    if config.get("published"):
        notes.append("Every departure that has a switch is off, unless set above. docs/methods.md lists the others.")
    return notes


def _describe_members(config: Config, study: Study) -> list[str]:
    """Describe the members that were used, and name the omitted ones."""
    nodes = _get_member_nodes(config)
    descriptions = [
        f"{name} ({node['description']})"
        for name, node in nodes.items()
        if name in study.members and "description" in node
    ]
    notes = [f"Members: {', '.join(descriptions)}."] if descriptions else []
    if omitted_names := [name for name in nodes if name not in study.members]:
        notes.append(f"Left out, as the corpus has no video: {', '.join(omitted_names)}.")
    return notes
