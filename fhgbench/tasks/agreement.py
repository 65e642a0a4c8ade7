"""``task=agreement``: compare two sets of annotations."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fhgbench.config.instantiation import Config
from fhgbench.data.event import DEFAULT_IOU
from fhgbench.errors import InputError, check_positive, make_unknown_choice_error
from fhgbench.evaluation.agreement import Comparison, compute_agreement, find_disagreements, pair_annotations
from fhgbench.formats import elan
from fhgbench.formats.annotations import AnnotationGroup, read_annotations
from fhgbench.formats.sheet import to_csv
from fhgbench.inference.output_directory import OutputDirectory
from fhgbench.records.run_directory import SUMMARY_FILE
from fhgbench.runtime.files import write_text
from fhgbench.runtime.workspace import Workspace
from fhgbench.spotting.options import parse_labels

log = logging.getLogger(__name__)

AGREEMENT_FILE = "agreement.csv"
DISAGREEMENT_TIER = "disagreements"


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Write the agreement of each label, and an ELAN file of the disagreements in each recording."""
    if not config["input"] or not config["reference"]:
        raise InputError("task=agreement requires input= and reference=: ELAN files, event tables or manifests.")
    if config["duration"] is not None:
        check_positive("duration", config["duration"])
    comparisons = pair_annotations(*_read_both_sets(config), config["duration"])
    labels = _select_labels(comparisons, parse_labels(config["labels"]))
    table = compute_agreement(comparisons, labels)

    output_directory = OutputDirectory(
        Path(str(config["output"] or run_directory)).expanduser().absolute(), "agreement"
    )
    output_directory.prepare_directories()
    csv_text = to_csv([table.columns, *table.round(4).itertuples(index=False)])
    csv_path = output_directory.save_file(
        output_directory.path / AGREEMENT_FILE, lambda path: write_text(path, csv_text)
    )
    comparisons_by_recording = defaultdict(list)
    for comparison in comparisons:
        comparisons_by_recording[comparison.recording].append(comparison)
    for recording_comparisons in comparisons_by_recording.values():
        _write_disagreements(recording_comparisons, labels, output_directory)

    seconds = sum(end - start for comparison in comparisons for start, end in comparison.spans)
    lines = [
        f"Compared {seconds:.1f} s. Events match at an IoU of {DEFAULT_IOU}, and kappa is by frame.",
        table.to_string(index=False, float_format="{:.2f}".format, na_rep="-"),
        f"The table is {csv_path}, and the disagreements are in the ELAN files beside it.",
    ]
    write_text(run_directory / SUMMARY_FILE, "\n".join(lines))
    return {"metrics": {name: int(table[name].sum()) for name in ("reference_count", "input_count", "match_count")}}


def _read_both_sets(config: Config) -> tuple[list[AnnotationGroup], list[AnnotationGroup]]:
    input_path, reference_path = (Path(str(config[key])).expanduser().absolute() for key in ("input", "reference"))
    checked_tier = None if config["checked_tier"] is None else str(config["checked_tier"])
    inputs = read_annotations(input_path, parse_labels(config["tiers"]), checked_tier)
    references = read_annotations(reference_path, parse_labels(config["reference_tiers"]), checked_tier)
    if checked_tier and not any(group.tier == checked_tier and group.events for group in [*inputs, *references]):
        raise InputError(f"checked_tier '{checked_tier}' has no annotations in input or reference. Check its name.")
    if not references:
        raise InputError(f"{reference_path} has no annotations. Give another reference=.")
    if not config["tiers"] and any(group.is_generated for group in inputs):
        # task=analyze eaf= copies the user's tiers into its output, where they would agree with themselves.
        copies = [group for group in inputs if not group.is_generated and group.events and group in references]
        if copies and not any(group.is_generated for group in references):
            log.warning(
                "These input tiers are copies of the reference's, and are left out: %s",
                ", ".join(group.tier for group in copies),
            )
            inputs = [group for group in inputs if group not in copies]
    return inputs, references


def _select_labels(comparisons: Sequence[Comparison], requested_labels: Sequence[str]) -> list[str]:
    input_labels = {event.label for comparison in comparisons for event in comparison.input_events}
    reference_labels = {event.label for comparison in comparisons for event in comparison.reference_events}
    labels = sorted(input_labels | reference_labels)
    if not labels:
        raise InputError("Neither input nor reference has an event in the compared time. Check tiers and checked_tier.")
    for label in set(requested_labels) - set(labels):
        raise make_unknown_choice_error("label", label, labels)
    labels = [label for label in labels if label in requested_labels or not requested_labels]
    if one_sided_labels := [label for label in labels if label not in input_labels & reference_labels]:
        log.warning("These labels occur in only one set (select others with labels=): %s", ", ".join(one_sided_labels))
    return labels


def _write_disagreements(
    comparisons: Sequence[Comparison], labels: Sequence[str], output_directory: OutputDirectory
) -> None:
    """Write one tier per person of a recording, into a copy of the reference if that is an ELAN file."""
    recording, reference_path = comparisons[0].recording, comparisons[0].reference_path
    tiers = {
        f"{DISAGREEMENT_TIER} {comparison.person}".strip(): find_disagreements(comparison, labels)
        for comparison in comparisons
    }
    is_elan = reference_path.suffix.lower() == elan.SUFFIX
    has_one_clock = is_elan and len({link.origin for link in elan.read_document(reference_path)[1]}) <= 1
    document = elan.build_document(tiers, None, output_directory.path, reference_path if has_one_clock else None)
    file_name = f"{recording.strip('./').replace('/', '_')}.{DISAGREEMENT_TIER}{elan.SUFFIX}"
    output_directory.save_file(output_directory.path / file_name, lambda path: path.write_bytes(document))
