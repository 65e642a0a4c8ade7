"""Selection of each label's decoding, score calibration and threshold, from held-out training data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fhgbench.data.event import DEFAULT_IOU, STRICT_IOU, compute_average_precision, flag_hits, get_spans
from fhgbench.spotting.channels import FPS
from fhgbench.spotting.decoding import LabelDecoder, Vocabulary
from fhgbench.spotting.training_data import AnnotatedSegment

MIN_EVENT_COUNT = 10  # held-out events of a label, below which it is not calibrated
MIN_SEARCH_EVENT_COUNT = 30  # the same for the search over DECODING_CHOICES
DECODING_CHOICES = {"smoothing": (0.07, 0.13, 0.25, 0.4), "boundary_fraction": (0.15, 0.25, 0.4, 0.6)}
MIN_IMPROVEMENT = 0.003  # in average precision; smaller differences are noise
PRIOR_PRECISIONS = np.array([1.0, 1.0, 2.0, 2.0])  # of a Gaussian prior around the decoder's previous coefficients
COEFFICIENT_BOUNDS = ((None, None), (0.2, None), (None, None), (None, 0))
MAX_HEIGHT = 1 - 1e-4  # keeps the logits finite
MIN_THRESHOLD = 0.1  # a label that is hardly learnt would otherwise flood the output


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """A segment's frame scores (n_frames, n_labels) from a scorer that was trained without it.

    `is_trained` (n_labels,) is False for the labels of which that scorer saw no event.
    """

    segment: AnnotatedSegment
    scores: np.ndarray
    is_trained: np.ndarray


@dataclass(frozen=True, eq=False)
class HeldOutCandidates:
    """One label's held-out candidates, with the number of annotated events."""

    heights: np.ndarray
    durations: np.ndarray
    is_hit: np.ndarray
    event_count: int

    def compute_precision_recall(self, decoder: LabelDecoder) -> tuple[float, float]:
        """Return the precision and the recall at the decoder's threshold; NaN if undefined."""
        hits = self.is_hit[decoder.compute_probabilities(self.heights, self.durations) >= decoder.threshold]
        return float(hits.sum() / (len(hits) or np.nan)), float(hits.sum() / (self.event_count or np.nan))


def split_segments(segments: Sequence[AnnotatedSegment], max_folds: int) -> list[list[AnnotatedSegment]]:
    """Partition segments into folds of whole subjects, or for one subject into consecutive blocks of time."""
    event_counts: Counter[str] = Counter()
    for segment in segments:
        event_counts[segment.subject] += len(segment.events)
    if len(event_counts) == 1:
        return _split_time(segments, max_folds)
    fold_counts, folds_by_subject = np.zeros(min(max_folds, len(event_counts))), {}
    for subject, count in event_counts.most_common():
        folds_by_subject[subject] = fold_counts.argmin()
        fold_counts[folds_by_subject[subject]] += count + 1
    return [[item for item in segments if folds_by_subject[item.subject] == fold] for fold in range(len(fold_counts))]


def _split_time(segments: Sequence[AnnotatedSegment], fold_count: int) -> list[list[AnnotatedSegment]]:
    """Cut the concatenated segments into blocks of about equal duration, between events."""
    block_length = sum(len(segment.values) for segment in segments) / fold_count
    folds: list[list[AnnotatedSegment]] = [[] for _ in range(fold_count)]
    offset = 0
    for segment in segments:
        frames, times = np.arange(len(segment.values)), segment.times
        fold_indices = ((offset + frames) / block_length).astype(int)
        for event in segment.events:
            first, stop = times.searchsorted([event.start, event.end])
            fold_indices[max(first - 1, 0) : stop + 1] = fold_indices[max(first - 1, 0)]
        for fold in np.unique(fold_indices):
            fold_frames = frames[fold_indices == fold]
            folds[fold].append(segment.slice_frames(fold_frames[0], fold_frames[-1] + 1))
        offset += len(frames)
    return [fold for fold in folds if fold]


def join_other_folds(folds: Sequence[Sequence[AnnotatedSegment]], held_out_index: int) -> list[AnnotatedSegment]:
    """Return the segments of all folds but one."""
    return [segment for index, fold in enumerate(folds) if index != held_out_index for segment in fold]


def flag_present_labels(segments: Sequence[AnnotatedSegment], labels: Sequence[str]) -> np.ndarray:
    """Return whether each label has an event in `segments`."""
    present_labels = {event.label for segment in segments for event in segment.events}
    return np.array([label in present_labels for label in labels])


def calibrate_vocabulary(
    vocabulary: Vocabulary,
    held_out: Sequence[HeldOutScores],
    sustained_labels: Sequence[str] = (),
    search_decoding: bool = True,
) -> tuple[Vocabulary, dict[str, HeldOutCandidates]]:
    """Fit the decoder of each label that has `MIN_EVENT_COUNT` held-out events.

    The scores of `sustained_labels` do not depend on an event's duration. Without `search_decoding`, the smoothing
    and the boundary fraction are kept.

    Returns
    -------
    vocabulary : Vocabulary
        Its event scores estimate the probability of a match at `DEFAULT_IOU`, and its thresholds maximise F1.
    candidates : dict of str to HeldOutCandidates
        By label.
    """
    if search_decoding:
        decoders = [_search_decoding(vocabulary, index, held_out) for index in range(len(vocabulary.labels))]
        vocabulary = replace(vocabulary, decoders=decoders)
    segment_peaks = [vocabulary.select_peaks(item.scores) for item in held_out]
    candidates = {}
    for index, label in enumerate(vocabulary.labels):
        pairs = [
            (item.segment, peaks[index])
            for item, peaks in zip(held_out, segment_peaks, strict=True)
            if item.is_trained[index]
        ]
        candidates[label] = _match_peaks(label, pairs, DEFAULT_IOU)
    decoders = [
        _fit_decoder(decoder, candidates[label], label not in sustained_labels)
        for label, decoder in zip(vocabulary.labels, vocabulary.decoders, strict=True)
    ]
    return replace(vocabulary, decoders=decoders), candidates


def _match_peaks(label: str, pairs: Iterable[tuple[AnnotatedSegment, np.ndarray]], min_iou: float) -> HeldOutCandidates:
    """Compare each segment's peaks, rows of height, first and last frame, with its annotations."""
    blocks, event_count = [np.zeros((0, 3))], 0
    for segment, peaks in pairs:
        spans, reference_spans = segment.start + peaks[:, 1:] / FPS, get_spans(segment.events, label)
        blocks.append(np.c_[peaks[:, 0], np.diff(spans), flag_hits(spans, peaks[:, 0], reference_spans, min_iou)])
        event_count += len(reference_spans)
    heights, durations, is_hit = np.concatenate(blocks).T
    return HeldOutCandidates(np.minimum(heights, MAX_HEIGHT), durations, is_hit > 0, event_count)


def _search_decoding(vocabulary: Vocabulary, index: int, held_out: Sequence[HeldOutScores]) -> LabelDecoder:
    """Search one parameter at a time for the best mean average precision at both IoU thresholds."""
    label, best_decoder = vocabulary.labels[index], vocabulary.decoders[index]
    items = [item for item in held_out if item.is_trained[index]]
    if sum(len(get_spans(item.segment.events, label)) for item in items) < MIN_SEARCH_EVENT_COUNT:
        return best_decoder

    def evaluate_decoder(decoder: LabelDecoder) -> float:
        pairs = [(item.segment, np.reshape(decoder.find_peaks(item.scores[:, index]), (-1, 3))) for item in items]
        matches = [_match_peaks(label, pairs, min_iou) for min_iou in (DEFAULT_IOU, STRICT_IOU)]
        return float(np.mean([compute_average_precision(m.heights, m.is_hit, m.event_count) for m in matches]))

    best_value = evaluate_decoder(best_decoder)
    for name, choices in DECODING_CHOICES.items():
        for choice in sorted(set(choices) - {getattr(best_decoder, name)}):
            decoder = replace(best_decoder, **{name: choice})  # type: ignore[arg-type]
            if (value := evaluate_decoder(decoder)) > best_value + MIN_IMPROVEMENT:
                best_decoder, best_value = decoder, value
    return best_decoder


def _fit_decoder(decoder: LabelDecoder, candidates: HeldOutCandidates, has_duration_prior: bool) -> LabelDecoder:
    """Fit the logistic regression on peak height and duration, and derive the threshold."""
    if candidates.event_count < MIN_EVENT_COUNT or not len(candidates.heights):
        return decoder
    features, y_true = decoder.compute_features(candidates.heights, candidates.durations), candidates.is_hit

    def compute_loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits, offsets = features @ coefficients, coefficients - decoder.coefficients
        loss = (np.logaddexp(0, logits) - y_true * logits).sum() + PRIOR_PRECISIONS @ offsets**2 / 2
        return loss, (expit(logits) - y_true) @ features + PRIOR_PRECISIONS * offsets

    bounds = COEFFICIENT_BOUNDS if has_duration_prior else (*COEFFICIENT_BOUNDS[:2], (0, 0), (0, 0))
    coefficients = minimize(compute_loss, decoder.coefficients, jac=True, bounds=bounds).x
    # For calibrated scores, the best threshold is half of the best F1. The expected F1 is smoother than the observed.
    expected_hits = np.sort(expit(features @ coefficients))[::-1].cumsum()
    best_f1 = np.max(2 * expected_hits / (np.arange(1, len(features) + 1) + candidates.event_count))
    threshold = round(float(np.clip(best_f1 / 2, MIN_THRESHOLD, 0.5)), 3)
    return replace(decoder, coefficients=tuple(coefficients.tolist()), threshold=threshold)
