"""A trained spotter, and its file of plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import softmax

from fhgbench.data.event import Event
from fhgbench.formats.model_file import FORMAT, open_model, save_model
from fhgbench.runtime.cache import Arrays
from fhgbench.spotting.channels import MIRROR, N_POSE, SIGNAL_NAMES, TrackSegment, check_signals
from fhgbench.spotting.decoding import LabelDecoder, Vocabulary
from fhgbench.spotting.inputs import POOLING_RADIUS, STRIDE, InputScaler
from fhgbench.spotting.network import Network

SHIPPED_MODEL_PATH = Path(__file__).parents[1] / "models" / "gestures.npz"
KIND = "fhgbench gestures"
MAX_RECEPTIVE_RADIUS = 1000  # steps
CHUNK_SIZE = 1024  # steps that fit the processor's cache
_DECODER_FIELDS = {  # by stored key
    "shortest": "min_duration",
    "median_durations": "median_duration",
    "smoothing": "smoothing",
    "boundary_fractions": "boundary_fraction",
    "thresholds": "threshold",
    "calibration": "coefficients",
}


@dataclass(frozen=True, eq=False)
class GestureModel:
    """An ensemble of networks, and the decoding of its scores.

    Attributes
    ----------
    vocabulary : Vocabulary
    scaler : InputScaler
    networks : sequence of Network
    ensemble_weights : ndarray of shape (n_networks, n_labels)
        The weight of each network in the mean score of each label; 0 for a label that it was not trained on.
    is_mirror_invariant : bool
        Whether each network also scores the mirror image.
    pose_labels : sequence of str
        The labels that a model of landmarks also finds from head pose alone.
    """

    vocabulary: Vocabulary
    scaler: InputScaler
    networks: Sequence[Network]
    ensemble_weights: np.ndarray
    is_mirror_invariant: bool
    pose_labels: Sequence[str] = ()

    def get_available_labels(self, channel_count: int, name: str = "The recording") -> Sequence[str]:
        """Return the labels that can be found in `channel_count` channels, or raise `InputError` if there are none."""
        if channel_count == N_POSE and self.pose_labels:
            return self.pose_labels
        check_signals(name, channel_count, self.scaler.n_channels)
        return self.vocabulary.labels

    def find_events(self, segments: Sequence[TrackSegment], threshold: float | None = None) -> list[Event]:
        """Return the events whose score reaches `threshold`, by default that of their label."""
        thresholds = self.vocabulary.thresholds
        return [
            event
            for event in self.find_candidates(segments)
            if event.score >= (thresholds[event.label] if threshold is None else threshold)
        ]

    def find_candidates(self, segments: Sequence[TrackSegment]) -> list[Event]:
        """Return the events of any score. Filtering them by a threshold gives the result for that threshold."""
        return [
            event
            for segment in segments
            for event in self.vocabulary.decode_segment(self.compute_scores(segment.values), segment)
        ]

    def compute_scores(self, channels: np.ndarray) -> np.ndarray:
        """Return scores (n_frames, n_labels), which are 0 for the labels that require absent channels.

        A segment is padded by repeating its first and last frame.
        """
        is_available = np.isin(self.vocabulary.labels, self.get_available_labels(channels.shape[1]))
        margin = self.networks[0].receptive_radius + POOLING_RADIUS
        step_count = -(-len(channels) // STRIDE)
        scores = np.empty((STRIDE * step_count, len(self.vocabulary.labels)), np.float32)
        for start in range(0, step_count, CHUNK_SIZE):
            stop = min(start + CHUNK_SIZE, step_count)
            frames = np.arange(STRIDE * (start - margin - 1), STRIDE * (stop + margin)).reshape(-1, STRIDE)
            steps = self.scaler.adjust_channels(channels.take(frames, axis=0, mode="clip"))
            scores[STRIDE * start : STRIDE * stop] = self._score_chunk(steps) * is_available
        return scores[: len(channels)]

    def _score_chunk(self, steps: np.ndarray) -> np.ndarray:
        if self.is_mirror_invariant:
            steps = np.concatenate([steps, steps * MIRROR[: steps.shape[2]]], axis=1)
        inputs = self.scaler.compute_inputs(steps)
        outputs = np.array([network.compute_logits(inputs) for network in self.networks])
        for columns in self.vocabulary.tier_columns:
            outputs[..., columns] = softmax(outputs[..., columns], axis=-1)
        n_labels, weights = len(self.vocabulary.labels), self.ensemble_weights.astype(np.float32)
        scores = (outputs[..., :n_labels] * weights[:, None, None]).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
        return scores.reshape(len(scores), -1, STRIDE, n_labels).mean(axis=1).reshape(-1, n_labels)

    def to_arrays(self) -> Arrays:
        """Return the model's arrays under their stored keys."""
        decoders = self.vocabulary.decoders
        values = {
            "kind": KIND,
            "format": FORMAT,
            "mirrored": self.is_mirror_invariant,
            "labels": self.vocabulary.labels,
            "tiers": self.vocabulary.tiers,
            "pose_label_mask": np.isin(self.vocabulary.labels, self.pose_labels),
            "level": self.scaler.mean,
            "spread": self.scaler.std,
            "speed": self.scaler.step_std,
            "band_inputs": self.scaler.has_band_inputs,
            "width": self.networks[0].width,
            "dilations": self.networks[0].dilations,
            "weights": [network.weights for network in self.networks],
            "ensemble_weights": self.ensemble_weights,
            **{key: [getattr(decoder, field) for decoder in decoders] for key, field in _DECODER_FIELDS.items()},
        }
        return {name: np.array(value) for name, value in values.items()}

    def save_model(self, path: Path) -> None:
        """Write the model as a .npz file."""
        save_model(path, self.to_arrays())

    @classmethod
    def load(cls, path: str | Path | None = None) -> Self:
        """Read a file that `save_model` wrote. None and "shipped" select the shipped model."""
        path = SHIPPED_MODEL_PATH if path in (None, "", "shipped") else Path(str(path)).expanduser()
        with open_model(path, "gesture model", "Create one with task=train.") as arrays:
            return cls._from_arrays(_migrate_arrays(arrays) if int(arrays["format"]) == 1 else arrays)

    @classmethod
    def _from_arrays(cls, arrays: Arrays) -> Self:
        """Build a model, or raise `ValueError` if the arrays are inconsistent."""
        labels, tiers, ensemble_weights = arrays["labels"], arrays["tiers"], arrays["ensemble_weights"]
        mean, std, step_std = (arrays[name].astype(np.float32) for name in ("level", "spread", "speed"))
        dilations, weights = tuple(map(int, arrays["dilations"])), arrays["weights"].astype(np.float32)
        fields = {field: arrays[key].astype(float) for key, field in _DECODER_FIELDS.items()}
        coefficients = fields.pop("coefficients")
        is_consistent = (
            str(arrays["kind"]) == KIND
            and labels.dtype.kind == "U"
            and tiers.dtype.kind == "i"
            and all(values.shape == (len(set(labels)),) for values in (labels, tiers, *fields.values()))
            and coefficients.shape == (len(labels), len(LabelDecoder.coefficients))
            and ensemble_weights.shape == (len(weights), len(labels))
            and np.unique(tiers).tolist() == list(range(tiers.max() + 1))
            and mean.shape == std.shape == step_std.shape in [(count,) for count in SIGNAL_NAMES]
            and all(np.isfinite(values).all() for values in (weights, mean, std, step_std, coefficients))
            and all(np.isfinite(values).all() and values.min() >= 0 for values in (ensemble_weights, *fields.values()))
            and min(std.min(), step_std.min(), *dilations, len(weights), coefficients[:, 1].min()) > 0
            and min(fields["smoothing"].min(), fields["median_duration"].min()) > 0
            and max(fields["smoothing"].max(), fields["threshold"].max()) <= 1
            and fields["boundary_fraction"].max() < 1
            and sum(dilations) <= MAX_RECEPTIVE_RADIUS
        )
        if not is_consistent:
            raise ValueError
        scaler = InputScaler(mean, std, step_std, bool(arrays["band_inputs"]))
        n_outputs = len(labels) + len(np.unique(tiers))
        networks = [Network(scaler.n_inputs, int(arrays["width"]), dilations, n_outputs, vector) for vector in weights]
        if weights.shape[1:] != (networks[0].n_weights,):
            raise ValueError
        decoders = [
            LabelDecoder(**{name: values[index].item() for name, values in fields.items()}, coefficients=tuple(row))
            for index, row in enumerate(coefficients.tolist())
        ]
        vocabulary, pose_labels = Vocabulary(labels.tolist(), tiers, decoders), labels[arrays["pose_label_mask"]]
        return cls(vocabulary, scaler, networks, ensemble_weights, bool(arrays["mirrored"]), pose_labels.tolist())


def _migrate_arrays(arrays: Arrays) -> Arrays:
    """Add the arrays that format 1 lacks. It has one threshold, one decoding and no calibration."""
    label_count, decoder = len(arrays["labels"]), LabelDecoder(0, threshold=float(arrays["threshold"]))
    defaults = {key: np.array([getattr(decoder, field)] * label_count) for key, field in _DECODER_FIELDS.items()}
    defaults["ensemble_weights"] = np.ones((len(arrays["weights"]), label_count))
    return defaults | {"pose_label_mask": np.zeros(label_count, bool), "band_inputs": np.array(False)} | dict(arrays)
