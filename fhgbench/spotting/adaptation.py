"""The changes to a model's labels and ensemble before and after fine-tuning."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fhgbench.spotting.decoding import Vocabulary
from fhgbench.spotting.model import GestureModel
from fhgbench.spotting.network import Network
from fhgbench.spotting.training_data import AnnotatedSegment, has_lateral_label

NEW_LABEL_BIAS = -3.0  # the initial logit of a new label, against 0 for the background


def extend_model(model: GestureModel, annotated: Vocabulary, segments: Sequence[AnnotatedSegment]) -> GestureModel:
    """Return the starting point of fine-tuning: `model` with outputs for the labels that are new in `annotated`.

    New labels get tiers of their own, so that they never suppress an existing label.
    """
    vocabulary = model.vocabulary
    new_indices = [index for index, label in enumerate(annotated.labels) if label not in vocabulary.labels]
    new_labels = [annotated.labels[index] for index in new_indices]
    new_tiers = vocabulary.tiers.max() + 1 + np.unique(annotated.tiers[new_indices], return_inverse=True)[1]
    extended = Vocabulary(
        [*vocabulary.labels, *new_labels],
        np.r_[vocabulary.tiers, new_tiers],
        [*vocabulary.decoders, *(annotated.decoders[index] for index in new_indices)],
    )
    # After an earlier adaptation, the networks that score most of the annotated labels are the best start.
    is_annotated = np.isin(vocabulary.labels, annotated.labels)
    label_counts = (model.ensemble_weights[:, is_annotated] > 0).sum(axis=1)
    networks = [
        _extend_network(network, vocabulary, extended)
        for network, count in zip(model.networks, label_counts, strict=True)
        if count == label_counts.max()
    ]
    is_mirror_invariant = model.is_mirror_invariant and not has_lateral_label(segments, new_labels)
    return replace(model, vocabulary=extended, networks=networks, is_mirror_invariant=is_mirror_invariant)


def _extend_network(network: Network, vocabulary: Vocabulary, extended: Vocabulary) -> Network:
    label_count, new_label_count = len(vocabulary.labels), len(extended.labels) - len(vocabulary.labels)
    source_columns = np.r_[:label_count, [-1] * new_label_count, label_count : network.n_outputs].astype(int)
    network = network.remap_outputs(source_columns, NEW_LABEL_BIAS)
    new_tier_count = extended.tiers.max() - vocabulary.tiers.max()
    return network.remap_outputs(np.r_[: network.n_outputs, np.full(new_tier_count, -1)], 0)


def merge_models(base_model: GestureModel, tuned_model: GestureModel, rare_labels: Sequence[str]) -> GestureModel:
    """Combine the fine-tuned networks, for the labels that they were trained on, with the base's for the others.

    Existing `rare_labels` keep the base's networks too, because their fine-tuned scores cannot be calibrated.
    """
    is_retained = np.isin(tuned_model.vocabulary.labels, np.intersect1d(rare_labels, base_model.vocabulary.labels))
    tuned_weights = tuned_model.ensemble_weights * ~is_retained
    is_tuned = tuned_weights.sum(axis=0) > 0
    new_label_count = len(is_tuned) - len(base_model.vocabulary.labels)
    base_weights = np.pad(base_model.ensemble_weights, ((0, 0), (0, new_label_count))) * ~is_tuned
    used_indices = np.flatnonzero(base_weights.any(axis=1)).tolist()
    base_networks = [
        _extend_network(base_model.networks[index], base_model.vocabulary, tuned_model.vocabulary)
        for index in used_indices
    ]
    return replace(
        tuned_model,
        networks=[*base_networks, *tuned_model.networks],
        ensemble_weights=np.r_[base_weights[used_indices], tuned_weights],
    )
