"""The network spotter of ``train``, ``analyze`` and ``spot``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fhgbench.data.event import AnnotatedRecording
from fhgbench.errors import InputError, check_count, check_positive, check_type, make_unknown_choice_error
from fhgbench.runtime.workspace import Workspace
from fhgbench.spotting.adaptation import extend_model, merge_models
from fhgbench.spotting.calibrated_spotter import CalibratedScorer, CalibratedSpotter
from fhgbench.spotting.calibration import MIN_EVENT_COUNT, HeldOutCandidates, HeldOutScores, calibrate_vocabulary
from fhgbench.spotting.channels import FPS, N_CHANNELS
from fhgbench.spotting.decoding import Vocabulary
from fhgbench.spotting.inputs import InputScaler
from fhgbench.spotting.model import GestureModel
from fhgbench.spotting.options import parse_labels, validate_threshold
from fhgbench.spotting.trainer import NetworkTrainer, fit_ensembles
from fhgbench.spotting.training_data import AugmentationConfig, extract_training_segments, has_lateral_label

MAX_LABELS = 100


@dataclass(frozen=True, eq=False)
class TrainingResult:
    """A model, and if it is calibrated, each annotated label's held-out candidates and their frame scores."""

    model: GestureModel
    held_out: Mapping[str, HeldOutCandidates]
    held_out_scores: Sequence[HeldOutScores]


@dataclass(frozen=True, kw_only=True)
class Spotter(CalibratedSpotter):
    """An ensemble of dilated convolutional networks that score each frame.

    Parameters
    ----------
    n_networks : int, default=5
        The number of networks, whose scores are averaged. It is also the number of calibration folds.
    n_steps : int, default=800
        The training batches of each network.
    reference_minutes : float or None, default=30
        With r times as much training data, and r > 1, the steps are multiplied by √r, and `weight_decay` and the
        strength of `augmentation` are divided by r. None keeps them constant.
    width : int, default=32
        The number of hidden channels.
    dilations : sequence of int, default=(1, 2, 6, 12)
        The dilation of each residual block, in fifteenths of a second. Their sum is the receptive radius.
    band_inputs : bool, default=True
        Add inputs that measure oscillation of the head.
    batch_size : int, default=24
        The windows in a batch.
    scored_steps : int, default=32
        The length of the part of a window that has a loss, in fifteenths of a second.
    learning_rate : float, default=0.01
        The peak learning rate of AdamW.
    weight_decay : float, default=0.4
        The weight decay of AdamW.
    calibrate : bool, default=True
        Select each label's decoding, score calibration and threshold on held-out training subjects.
    search_decoding : bool, default=True
        Whether calibration also selects each label's smoothing and event boundaries.
    thresholds : mapping of str to float, optional
        Thresholds by label, which replace the calibrated ones.
    sustained_labels : sequence of str, optional
        The labels that can last much longer than in the training data, whose calibration ignores duration.
    pose_labels : sequence of str, optional
        The labels that a model trained on landmarks also learns to find in tables of head pose only.
    adaptation_steps : int, default=60
        Replaces `n_steps` for the labels that a fine-tuned model already has.
    adaptation_learning_rate : float, default=0.0004
        Replaces `learning_rate` for those labels.
    augmentation : AugmentationConfig
        The random perturbation of training windows.
    """

    n_networks: int = 5
    n_steps: int = 800
    reference_minutes: float | None = 30
    width: int = 32
    dilations: Sequence[int] = (1, 2, 6, 12)
    band_inputs: bool = True
    batch_size: int = 24
    scored_steps: int = 32
    learning_rate: float = 0.01
    weight_decay: float = 0.4
    calibrate: bool = True
    search_decoding: bool = True
    thresholds: Mapping[str, float] | None = None
    sustained_labels: Sequence[str] | None = None
    pose_labels: Sequence[str] | None = None
    adaptation_steps: int = 60
    adaptation_learning_rate: float = 0.0004
    augmentation: AugmentationConfig = field(default_factory=AugmentationConfig)

    def __post_init__(self) -> None:
        for name in ("n_networks", "n_steps", "width", "batch_size", "scored_steps", "adaptation_steps"):
            check_count(name, getattr(self, name))
        for name in ("learning_rate", "weight_decay", "adaptation_learning_rate"):
            check_positive(name, getattr(self, name))
        if self.reference_minutes is not None:
            check_positive("reference_minutes", self.reference_minutes)
        for name in ("band_inputs", "calibrate", "search_decoding"):
            check_type(name, getattr(self, name), bool, "true or false")
        for dilation in self.dilations:
            check_count("Each of dilations", dilation)
        check_type("thresholds", self.thresholds, Mapping | None, "a mapping from label to threshold")
        for threshold in (self.thresholds or {}).values():
            validate_threshold(threshold)

    def fit(
        self,
        recordings: Sequence[AnnotatedRecording],
        workspace: Workspace | None = None,
        base_model: GestureModel | None = None,
    ) -> TrainingResult:
        """Train a model, or fine-tune `base_model`, whose other labels keep their scores."""
        labels = sorted({event.label for recording in recordings for event in recording.events})
        if len(labels) > MAX_LABELS:
            raise InputError(f"There are {len(labels)} labels, and the limit is {MAX_LABELS}. Select with labels=.")
        vocabulary = Vocabulary.from_recordings(recordings, self.calibrate)
        segments = extract_training_segments(recordings)
        channel_count, is_mirror_invariant = segments[0].values.shape[1], not has_lateral_label(segments, labels)
        if base_model:
            base_model.get_available_labels(channel_count, "The training data")
            model = extend_model(base_model, vocabulary, segments)
        else:
            scaler = InputScaler.from_segments([segment.values for segment in segments], self.band_inputs)
            pose_labels = parse_labels(self.pose_labels) if channel_count == N_CHANNELS else []
            model = GestureModel(vocabulary, scaler, [], np.zeros((0, len(labels))), is_mirror_invariant, pose_labels)
        thresholds = {str(label): threshold for label, threshold in (self.thresholds or {}).items()}
        for label in {*thresholds, *parse_labels(self.pose_labels), *parse_labels(self.sustained_labels)} - set(
            model.vocabulary.labels
        ):
            raise make_unknown_choice_error("label", label, model.vocabulary.labels)

        known_labels = base_model.vocabulary.labels if base_model else []
        minutes = sum(len(segment.values) for segment in segments) / (60 * FPS)
        size_ratio = max(minutes / (self.reference_minutes or minutes), 1)
        trainer = NetworkTrainer(
            model=model,
            annotated_labels=labels,
            output_labels=[label for label in labels if label not in known_labels],
            width=self.width,
            dilations=self.dilations,
            n_steps=round(self.n_steps * size_ratio**0.5),
            batch_size=self.batch_size,
            scored_steps=self.scored_steps,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay / size_ratio,
            augmentation=self.augmentation.scale_strength(1 / size_ratio),
        )
        # Existing labels need few small steps, which would not suffice to learn a new label.
        tuner = replace(
            trainer,
            output_labels=[label for label in labels if label in known_labels],
            n_steps=round(self.adaptation_steps * size_ratio**0.5),
            learning_rate=self.adaptation_learning_rate,
        )
        trainers = [item for item in (trainer, tuner) if item.output_labels]
        trained_model, held_out = fit_ensembles(
            trainers, segments, self.n_networks, self.calibrate, workspace or Workspace()
        )
        vocabulary, candidates = calibrate_vocabulary(
            model.vocabulary, held_out, parse_labels(self.sustained_labels), self.search_decoding
        )
        if base_model:
            rare_labels = [
                label for label in labels if self.calibrate and candidates[label].event_count < MIN_EVENT_COUNT
            ]
            trained_model = merge_models(base_model, trained_model, rare_labels)
        trained_model = replace(trained_model, vocabulary=vocabulary.replace_thresholds(thresholds))
        return TrainingResult(trained_model, {label: candidates[label] for label in labels if self.calibrate}, held_out)

    def fit_calibrated_scorer(self, train: Sequence[AnnotatedRecording], seed: int) -> CalibratedScorer:
        """Train a model on some recordings."""
        result = self.fit(train, Workspace(seed=seed))
        return CalibratedScorer(result.model.compute_scores, result.model.vocabulary, result.held_out_scores)
