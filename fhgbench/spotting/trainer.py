"""Gradient descent on one network, and the cross-fitting of an ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from fhgbench.runtime.fingerprint import make_rng
from fhgbench.runtime.workspace import Workspace
from fhgbench.spotting.calibration import HeldOutScores, flag_present_labels, join_other_folds, split_segments
from fhgbench.spotting.channels import N_POSE
from fhgbench.spotting.inputs import POOLING_RADIUS
from fhgbench.spotting.model import GestureModel
from fhgbench.spotting.network import AdamW, Network
from fhgbench.spotting.training_data import AnnotatedSegment, AugmentationConfig, WindowSampler

MIN_ENSEMBLE_FOLDS = 3  # with fewer folds, a fold's network has seen too little data to be kept
POSE_ONLY_PROBABILITY = 0.25  # of a window, if the model has `pose_labels`
RARE_LABEL_EXPONENT = 0.2


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkTrainer:
    """The training of the networks of a `model`. If it has networks already, they are the starting points.

    Only `annotated_labels` are supervised: a frame without one of them may have any other label. The networks
    are used for `output_labels`.
    """

    model: GestureModel
    annotated_labels: Sequence[str]
    output_labels: Sequence[str]
    width: int
    dilations: Sequence[int]
    n_steps: int
    batch_size: int
    scored_steps: int
    learning_rate: float
    weight_decay: float
    augmentation: AugmentationConfig

    def fit_ensemble(
        self, segments: Sequence[AnnotatedSegment], n_networks: int, cross_fit: bool, workspace: Workspace
    ) -> tuple[GestureModel, list[HeldOutScores]]:
        """Train `n_networks` networks, and with `cross_fit` score each segment with a network that has not seen it.

        The networks of the folds are members of the ensemble, so that calibration needs no further training.
        """
        folds = split_segments(segments, max(n_networks, 2)) if cross_fit else []
        splits = [(join_other_folds(folds, index), fold) for index, fold in enumerate(folds) if len(folds) > 1]
        reused_count = len(splits) if len(splits) >= MIN_ENSEMBLE_FOLDS else 0
        splits += [(list(segments), [])] * (n_networks - reused_count)
        calls = [(*split, index, workspace.seed) for index, split in enumerate(splits)]
        models, held_out = zip(*workspace.map_calls(self._fit_member, calls, "training"), strict=True)
        return _join_models(models[-n_networks:]), [item for items in held_out for item in items]

    def _fit_member(
        self, train: Sequence[AnnotatedSegment], test: Sequence[AnnotatedSegment], index: int, seed: int
    ) -> tuple[GestureModel, list[HeldOutScores]]:
        vocabulary, initial_networks, rng = self.model.vocabulary, self.model.networks, make_rng(seed, index)
        if initial_networks:
            network = initial_networks[index % len(initial_networks)]
            network = replace(network, weights=network.weights.copy())
        else:
            n_inputs, n_outputs = self.model.scaler.n_inputs, sum(map(len, vocabulary.tier_columns))
            network = Network.initialise_randomly(n_inputs, self.width, self.dilations, n_outputs, rng)
        is_trained = flag_present_labels(train, vocabulary.labels) & np.isin(vocabulary.labels, self.output_labels)
        model = replace(self.model, networks=[network], ensemble_weights=is_trained[None].astype(float))
        with threadpool_limits(1):
            self._update_weights(network, WindowSampler(train, vocabulary.labels, model.is_mirror_invariant), rng)
            return model, [HeldOutScores(segment, model.compute_scores(segment.values), is_trained) for segment in test]

    def _update_weights(self, network: Network, sampler: WindowSampler, rng: np.random.Generator) -> None:
        scaler, vocabulary = self.model.scaler, self.model.vocabulary
        tier_columns = vocabulary.tier_columns
        targets, target_weights = _build_targets(sampler.sample_weight, tier_columns)
        annotated_columns = [vocabulary.labels.index(label) for label in self.annotated_labels]
        unsupervised_groups = [np.setdiff1d(columns, annotated_columns) for columns in tier_columns]
        unsupervised_groups = [columns for columns in unsupervised_groups if len(columns) > 1]
        optimiser = AdamW(network.weights, self.n_steps, self.learning_rate, self.weight_decay)
        margin = network.receptive_radius + POOLING_RADIUS
        window_length, scored_steps = self.scored_steps + 2 * margin + 1, slice(margin + 1, -margin)
        for _ in range(self.n_steps):
            channels, frames, weights = sampler.sample_batch(window_length, self.batch_size, self.augmentation, rng)
            channels = scaler.adjust_channels(channels)
            if self.model.pose_labels:
                channels[:, rng.random(self.batch_size) < POSE_ONLY_PROBABILITY, N_POSE:] = scaler.mean[N_POSE:]
            frames, weights = frames[scored_steps], weights[scored_steps, :, None]
            activations: list[np.ndarray] = []
            outputs, frame_targets = (
                network.compute_logits(scaler.compute_inputs(channels), activations),
                targets[frames],
            )
            for columns in unsupervised_groups:  # the loss applies to their total probability
                frame_targets[..., columns] = frame_targets[..., columns[-1:]] * softmax(outputs[..., columns], axis=-1)
            for columns in tier_columns:
                outputs[..., columns] = softmax(outputs[..., columns], axis=-1)
            # The gradient of the weighted cross-entropy.
            logit_gradients = (outputs - frame_targets) * target_weights[frames] * weights / weights.size
            optimiser.apply_gradient(network.compute_gradient(activations, logit_gradients))


def fit_ensembles(
    trainers: Sequence[NetworkTrainer],
    segments: Sequence[AnnotatedSegment],
    n_networks: int,
    cross_fit: bool,
    workspace: Workspace,
) -> tuple[GestureModel, list[HeldOutScores]]:
    """Join the results of `NetworkTrainer.fit_ensemble` for trainers of one model."""
    results = [trainer.fit_ensemble(segments, n_networks, cross_fit, workspace) for trainer in trainers]
    return _join_models([model for model, _ in results]), [item for _, items in results for item in items]


def _join_models(models: Sequence[GestureModel]) -> GestureModel:
    networks = [network for model in models for network in model.networks]
    return replace(
        models[0], networks=networks, ensemble_weights=np.concatenate([model.ensemble_weights for model in models])
    )


def _build_targets(sample_weight: np.ndarray, tier_columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's target scores and their weights, (n_frames, n_outputs) each. Rare labels weigh more."""
    label_mask = sample_weight > 0
    frame_counts = np.maximum(label_mask.sum(axis=0), 1)
    label_weights = sample_weight * (frame_counts.mean() / frame_counts) ** RARE_LABEL_EXPONENT
    targets, target_weights = np.zeros((2, len(label_mask), sum(map(len, tier_columns))), np.float32)
    for columns in tier_columns:
        tier_mask = label_mask[:, columns[:-1]]
        is_background = ~tier_mask.any(axis=1)
        y_true = np.c_[tier_mask, is_background]
        targets[:, columns] = y_true / y_true.sum(axis=1, keepdims=True)
        target_weights[:, columns] = np.c_[label_weights[:, columns[:-1]], is_background].max(axis=1, keepdims=True)
    return targets, target_weights
