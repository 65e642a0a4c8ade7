"""``task=train``: a gesture model for ``task=analyze``, from annotated recordings."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fhgbench.config.instantiation import Config, instantiate_node
from fhgbench.corpora.annotated import is_presegmented, load_annotated_recordings
from fhgbench.data.event import DEFAULT_IOU, AnnotatedRecording
from fhgbench.errors import InputError
from fhgbench.records.run_directory import SUMMARY_FILE
from fhgbench.runtime.files import write_text
from fhgbench.runtime.workspace import Workspace
from fhgbench.spotting.calibration import MIN_EVENT_COUNT, HeldOutCandidates
from fhgbench.spotting.model import GestureModel
from fhgbench.spotting.options import parse_labels, parse_threshold
from fhgbench.spotting.spotter import Spotter
from fhgbench.tasks.inputs import load_tracked_corpus

log = logging.getLogger(__name__)

MODEL_FILE = "gestures.npz"
MIN_RELIABLE_FRACTION = 0.25
INITIALISATION_KEYS = [f"spotter.{name}" for name in ("width", "dilations", "band_inputs", "pose_labels")]


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Fit the spotter on all recordings, or fine-tune ``model``, and save the result."""
    spotter, threshold = instantiate_node(config["spotter"]), parse_threshold(config["threshold"])
    if not isinstance(spotter, Spotter):
        raise InputError(f"spotter={config['choices']['spotter']} is for task=spot only. Use spotter=network.")
    base_model = GestureModel.load(config["model"]) if config["model"] else None
    if base_model and (keys := find_overridden_keys(config, INITIALISATION_KEYS)):
        raise InputError(f"model= is fine-tuned, so {', '.join(keys)} cannot be changed. Omit it.")
    model_path = _prepare_model_path(config["output"]) if config["output"] else run_directory / MODEL_FILE
    corpus_name, recordings = load_training_recordings(config, workspace)
    event_counts = Counter(event.label for recording in recordings for event in recording.events)
    result = spotter.fit(recordings, workspace, base_model)
    model = result.model
    if threshold is not None:
        model = replace(model, vocabulary=model.vocabulary.replace_thresholds(dict.fromkeys(event_counts, threshold)))
    model.save_model(run_directory / MODEL_FILE)  # this copy remains if a later run overwrites model_path
    model.save_model(model_path)

    subject_count = len({recording.subject for recording in recordings})
    action = f"Fine-tuned {config['model']}" if base_model else "Trained"
    lines = [f"{action} on {len(recordings)} recordings of {subject_count} subjects in {corpus_name}:"]
    lines += _describe_labels(model, event_counts, result.held_out)
    if result.held_out:
        lines.append(
            f"Precision and recall are on held-out {'subjects' if subject_count > 1 else 'time'}, at IoU {DEFAULT_IOU}."
        )
    for label, candidates in result.held_out.items():
        if base_model and label in base_model.vocabulary.labels and candidates.event_count < MIN_EVENT_COUNT:
            lines.append(f"{label} has too few events to be fine-tuned, and keeps its networks.")
    if retained_labels := [label for label in model.vocabulary.labels if label not in event_counts]:
        lines.append(f"These labels have no annotations, and keep their networks: {', '.join(retained_labels)}.")
    if not model.is_mirror_invariant:
        lines.append("A label moves mostly to one side, so the model distinguishes left from right.")
    lines.append(f"Use it with task=analyze model={model_path}")
    write_text(run_directory / SUMMARY_FILE, "\n".join(lines))
    return {"corpus": corpus_name, "metrics": {"recordings": len(recordings), "events": event_counts.total()}}


def _describe_labels(
    model: GestureModel, event_counts: Mapping[str, int], held_out: Mapping[str, HeldOutCandidates]
) -> list[str]:
    """Return a line per trained label, and warn about those that are unreliable."""
    decoders = dict(zip(model.vocabulary.labels, model.vocabulary.decoders, strict=True))
    lines, rare_labels, weak_labels = [], [], []
    for label, count in sorted(event_counts.items()):
        line = f"  {label}: {count} events, threshold {decoders[label].threshold:.2f}"
        if label in held_out:
            precision, recall = held_out[label].compute_precision_recall(decoders[label])
            line += f", precision {_format_fraction(precision)}, recall {_format_fraction(recall)}"
            if held_out[label].event_count < MIN_EVENT_COUNT:
                rare_labels.append(label)
                line += " (too few events)"
            elif not (precision >= MIN_RELIABLE_FRACTION and recall >= MIN_RELIABLE_FRACTION):
                weak_labels.append(label)
        lines.append(line)
    if rare_labels:
        log.warning(
            "These labels have too few events to be calibrated, which requires %d in several subjects or parts of a "
            "recording: %s. Annotate more of them.",
            MIN_EVENT_COUNT,
            ", ".join(rare_labels),
        )
    if weak_labels:
        log.warning(
            "These labels have a held-out precision or recall below %.2f: %s.",
            MIN_RELIABLE_FRACTION,
            ", ".join(weak_labels),
        )
    return lines


def _format_fraction(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.2f}"


def find_overridden_keys(config: Config, keys: Sequence[str]) -> list[str]:
    """Return those of `keys` that the command line sets, themselves or in a subkey."""
    names = [override.lstrip("+~").partition("=")[0] for override in config["overrides"]]
    return [key for key in keys if any(f"{name}.".startswith(f"{key}.") for name in names)]


def load_training_recordings(config: Config, workspace: Workspace) -> tuple[str, list[AnnotatedRecording]]:
    """Return the corpus's name, and its recordings with the events that ``labels`` and ``background`` select."""
    corpus = load_tracked_corpus(config, workspace)
    labels, background = parse_labels(config["labels"]), parse_labels(config["background"])
    recordings = load_annotated_recordings(corpus, workspace, labels, background)
    return f"{corpus.name} (clips joined)" if is_presegmented(corpus) else corpus.name, recordings


def _prepare_model_path(output: str) -> Path:
    """Resolve `output`, a .npz file or a directory, and check that it would overwrite nothing but a model."""
    path = Path(output).expanduser()
    path = path if path.suffix.lower() == ".npz" else path / MODEL_FILE
    if path.exists():
        try:
            GestureModel.load(path)
        except InputError:
            raise InputError(f"{path} is not a gesture model, so it was kept. Choose another output=.") from None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another output=.") from None
    return path
