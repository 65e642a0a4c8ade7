"""The measurements of the shipped gesture model that no task computes. Requires NOMCO, lse_gfe, javanese and BUHMAP.

python -m tests.benchmarks.gesture_model [names of MEASUREMENTS]
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import chain, islice, product

import numpy as np
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate

from fhgbench.config.paths import CONF
from fhgbench.corpora import buhmap_joined, gesture_practice, manifest, nomco
from fhgbench.corpora.annotated import load_annotated_recordings
from fhgbench.data.event import Event, clip_events, flag_hits, get_spans
from fhgbench.data.points import compute_eye_axis, compute_iod, mirror_points
from fhgbench.data.track import Track
from fhgbench.evaluation.event_metrics import match_events
from fhgbench.imaging.crop import to_complex, to_points
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.files import get_datasets_directory, get_runs_directory
from fhgbench.runtime.workspace import Workspace
from fhgbench.spotting.channels import extract_segments
from fhgbench.spotting.model import GestureModel
from fhgbench.spotting.spotter import Spotter
from fhgbench.tracking.facemesh import FaceMeshTracker
from fhgbench.tracking.tracked_video import track_corpus
from tests.recordings import spot_events
from tests.videos import generate_occluded_frames

MIN_IOU = 0.3
DEVELOPMENT_SPEAKERS = ("F1", "F3", "F5", "M1", "M3", "M5")
CONVERSATION_LABELS = ("nod", "shake")
ADAPTATION_SECONDS = 300


@cache
def load_proxy_recordings():
    return load_annotated_recordings(nomco.load(subpixel=False, proxy=True), Workspace())


@cache
def load_lse_recordings():
    return load_annotated_recordings(manifest.load(get_datasets_directory() / "lse_gfe"), Workspace())


@cache
def load_javanese_corpus():
    corpus = manifest.load(get_datasets_directory() / "javanese")
    return track_corpus(corpus, FaceMeshTracker(), Cache(get_runs_directory() / "cache"))


def format_fraction(flags):
    return f"{sum(flags)} of {len(flags)} ({100 * np.mean(flags):.1f}%)"


def count_matches(reference_events, predicted_events):
    return len(match_events(reference_events, predicted_events, MIN_IOU))


def flag_preserved_events(events, candidates, shift=0.0):
    """Return whether each event is among `candidates`, shifted by `shift` seconds, with both limits within 0.1 s."""

    def is_same_event(event, candidate):
        max_error = max(abs(candidate.start + shift - event.start), abs(candidate.end + shift - event.end))
        return candidate.label == event.label and max_error <= 0.1

    return [any(is_same_event(event, candidate) for candidate in candidates) for event in events]


def score_candidates(candidates_by_recording, label):
    """Return the scores of a label's candidates, whether each is a hit, and the number of annotations."""
    scores, hits, reference_count = [], [], 0
    for recording, candidates in candidates_by_recording.items():
        rows = np.reshape([(e.start, e.end, e.score) for e in candidates if e.label == label], (-1, 3))
        reference_spans = get_spans(recording.events, label)
        scores.extend(rows[:, 2])
        hits.extend(flag_hits(rows[:, :2], rows[:, 2], reference_spans, MIN_IOU))
        reference_count += len(reference_spans)
    return np.array(scores), np.array(hits), reference_count


def describe_hits(hits, reference_count):
    f1, precision = 200 * hits.sum() / (len(hits) + reference_count), 100 * hits.mean()
    return f"F1 {f1:.1f}, precision {precision:.1f}, count ratio {len(hits) / reference_count:.2f}"


def measure_conversation():
    """Score NOMCO's proxy, and show the threshold curve of the development speakers, which sets the thresholds."""
    model = GestureModel.load()
    candidates = {item: model.find_candidates(extract_segments(item.track)) for item in load_proxy_recordings()}
    groups = {
        "development speakers": {
            item: value for item, value in candidates.items() if item.subject in DEVELOPMENT_SPEAKERS
        },
        "test speakers": {
            item: value for item, value in candidates.items() if item.subject not in DEVELOPMENT_SPEAKERS
        },
        "all speakers": candidates,
    }
    for label in CONVERSATION_LABELS:
        for name, group in groups.items():
            scores, hits, count = score_candidates(group, label)
            yield f"{label}, {name}", describe_hits(hits[scores >= model.vocabulary.thresholds[label]], count)
        scores, hits, count = score_candidates(groups["development speakers"], label)
        for threshold in np.arange(0.3, 1, 0.1):
            yield f"{label}, development speakers at {threshold:.1f}", describe_hits(hits[scores >= threshold], count)


def measure_adaptation():
    """Fine-tune on the first minutes of each speaker's first conversation, and test on the second conversation."""
    base_model, predictions = GestureModel.load(), {"shipped": {}, "adapted": {}}
    for subject in sorted({recording.subject for recording in load_proxy_recordings()}):
        train, test = (recording for recording in load_proxy_recordings() if recording.subject == subject)
        start, end = train.track.times[0], train.track.times[0] + ADAPTATION_SECONDS
        events = [event for event in clip_events(train.events, start, end) if event.label in CONVERSATION_LABELS]
        train = replace(train, track=train.track.slice_time(start, end), events=events)
        predictions["shipped"][test] = spot_events(test.track, base_model)
        predictions["adapted"][test] = spot_events(test.track, Spotter().fit([train], base_model=base_model).model)
    for label, (name, events), is_test_only in product(CONVERSATION_LABELS, predictions.items(), (False, True)):
        group = {item: events[item] for item in events if not (is_test_only and item.subject in DEVELOPMENT_SPEAKERS)}
        speakers = "test" if is_test_only else "all"
        yield f"{label}, {name}, {speakers} speakers", describe_hits(*score_candidates(group, label)[1:])


def measure_shakes():
    recordings = load_lse_recordings()
    predictions = [spot_events(recording.track) for recording in recordings]
    for label in ("n.no", "i.polarizada", "i.parcial"):
        flags = []
        for recording, predicted_events in zip(recordings, predictions, strict=True):
            shakes = [event for event in predicted_events if event.label == "shake"]
            for annotation in recording.events:
                if annotation.label == label:
                    flags.append(any(shake.compute_overlap(annotation) >= 0.2 for shake in shakes))
        yield label, format_fraction(flags)
    minutes = sum(np.ptp(recording.track.times) for recording in recordings) / 60
    event_counts = Counter(event.label for event in chain.from_iterable(predictions))
    yield "per minute", {label: round(float(count / minutes), 1) for label, count in event_counts.items()}


def measure_nods():
    """Train `spotter=practice` on each half of BUHMAP's subjects, and test it on the other half's nods."""
    with initialize_config_dir(str(CONF), version_base="1.3"):
        config = compose("config", ["task=train", "spotter=practice"])
    spotter = instantiate(config.spotter, _convert_="all")
    training_recordings = load_annotated_recordings(gesture_practice.load(), Workspace())
    tracks_by_subject = buhmap_joined.load_tracks_by_subject(None)
    subjects, rng = sorted(tracks_by_subject), np.random.default_rng(0)
    hits, false_alarms = [], []
    for test_subjects in (subjects[::2], subjects[1::2]):
        train = [recording for recording in training_recordings if recording.subject not in test_subjects]
        model = spotter.fit(train).model
        test_nods = [track for name in test_subjects for label, track in tracks_by_subject[name] if label == "nod"]
        for recording in load_lse_recordings():
            track, nod = recording.track, test_nods[rng.integers(len(test_nods))]
            start = rng.uniform(0, max(0, track.times[-1] - np.ptp(nod.times)))
            eye_axes = to_complex(compute_eye_axis(track.points))[:, None]
            displacements = gesture_practice.interpolate_displacements(nod, track.times - start) * eye_axes
            track_with_nod = replace(track, points=track.points + to_points(displacements / 2))
            reference_events = [Event("nod", start, start + np.ptp(nod.times))]
            hits.append(count_matches(reference_events, spot_events(track_with_nod, model)) > 0)
            false_alarms.append(count_matches(reference_events, spot_events(track, model)) > 0)
    yield f"detected at IoU {MIN_IOU}", format_fraction(hits)
    yield "detected at the same times without an added nod", format_fraction(false_alarms)


def measure_smiles():
    corpus = load_javanese_corpus()
    for label in corpus.classes:
        predictions = [spot_events(clip.track()) for clip in corpus.clips if clip.label == label]
        yield label, dict(Counter(event.label for event in chain.from_iterable(predictions)))


def measure_still_faces():
    rng = np.random.default_rng(0)
    lse_tracks = [recording.track for recording in load_lse_recordings()[::2]]
    javanese_tracks = [clip.track() for clip in load_javanese_corpus().clips]
    faces = [track.points[track.face_mask][0] for track in lse_tracks]
    faces += [track.points[track.face_mask][20] for track in javanese_tracks]
    for noise in (0.005, 0.02):
        flags = []
        for face in faces:
            points = face + rng.normal(0, noise * compute_iod(face), (300, 17, 2))
            flags.append(bool(spot_events(Track(points, np.arange(300) / 30))))
        yield f"10 s with events at noise {noise} IOD", format_fraction(flags)


def measure_invariance():
    transforms = {
        "15 fps": lambda track: track.resample_frames(15),
        "60 fps": lambda track: track.resample_frames(60),
        "mirrored": lambda track: replace(track, points=mirror_points(track.points)),
        "half size": lambda track: replace(track, points=(track.points / 2).round(1)),
    }
    corpora = {"BUHMAP": load_annotated_recordings(buhmap_joined.load(), Workspace()), "lse_gfe": load_lse_recordings()}
    for corpus_name, recordings in corpora.items():
        tracks = [recording.track for recording in recordings]
        baseline_predictions = [spot_events(track.resample_frames(30)) for track in tracks]
        for transform_name, transform in transforms.items():
            flags = []
            for baseline_events, track in zip(baseline_predictions, tracks, strict=True):
                flags += flag_preserved_events(baseline_events, spot_events(transform(track)))
            yield f"{corpus_name}, {transform_name}", format_fraction(flags)


def measure_hand_occlusions():
    rng, flags = np.random.default_rng(1), []
    neutral_clips = [clip for clip in load_javanese_corpus().clips if clip.label == "neutral"]
    for clip in neutral_clips[1::4]:
        image, points = next(islice(clip.video.frames(), 20, None)).image, clip.track().points[20]
        for seconds, direction in product((0.4, 0.8, 1.5), (1, -1, 1j, -1j)):
            brightness, lateral_offset = rng.uniform(0.75, 1.25), rng.normal(0, 0.35)
            frames = generate_occluded_frames(image, points, seconds, direction, brightness, lateral_offset)
            flags.append(bool(spot_events(FaceMeshTracker().track(frames)[0])))
    yield "occlusions with an event", format_fraction(flags)


def concatenate_tracks(tracks):
    """Return the concatenated track and the start time of each input in it."""
    offsets = np.cumsum([0, *(track.times[-1] + track.frame_interval for track in tracks)])[:-1]
    times = np.concatenate([track.times + offset for track, offset in zip(tracks, offsets, strict=True)])
    return Track(np.concatenate([track.points for track in tracks]), times), offsets


def measure_cropping():
    """Train on half of lse_gfe's signers, and test on the other half's files, both cropped and concatenated."""
    recordings = load_lse_recordings()
    test_subjects = set(sorted({recording.subject for recording in recordings})[::2])
    model = Spotter().fit([recording for recording in recordings if recording.subject not in test_subjects]).model
    test_recordings = [recording for recording in recordings if recording.subject in test_subjects]
    predictions = {recording: spot_events(recording.track, model) for recording in test_recordings}
    concatenated_predictions, concatenated_references, offsets = {}, {}, {}
    for subject in test_subjects:
        subject_recordings = [recording for recording in test_recordings if recording.subject == subject]
        track, subject_offsets = concatenate_tracks([recording.track for recording in subject_recordings])
        offsets.update(zip(subject_recordings, subject_offsets, strict=True))
        concatenated_predictions[subject] = spot_events(track, model)
        concatenated_references[subject] = [
            replace(event, start=event.start + offsets[recording], end=event.end + offsets[recording])
            for recording in subject_recordings
            for event in recording.events
        ]

    for margin in (0.5, 1.0, 1.5, 2.0):
        cropped_flags, concatenated_flags = [], []
        for recording, events in predictions.items():
            max_end = recording.track.times[-1] - margin
            for event in events:
                if event.start > margin or event.end < max_end:
                    cropped_track = recording.track.slice_time(event.start - margin, event.end + margin)
                    cropped_flags += flag_preserved_events([event], spot_events(cropped_track, model))
            interior_events = [event for event in events if margin < event.start < event.end < max_end]
            candidates = concatenated_predictions[recording.subject]
            concatenated_flags += flag_preserved_events(interior_events, candidates, -offsets[recording])
        concatenated_fraction = format_fraction(concatenated_flags) if concatenated_flags else "-"
        yield (
            f"unchanged at {margin} s from the edge",
            f"cropped {format_fraction(cropped_flags)}, concatenated {concatenated_fraction}",
        )

    separate_pairs = [(recording.events, events) for recording, events in predictions.items()]
    concatenated_pairs = [(concatenated_references[name], concatenated_predictions[name]) for name in test_subjects]
    for name, pairs in (("separate", separate_pairs), ("concatenated", concatenated_pairs)):
        match_count = sum(count_matches(reference, predicted) for reference, predicted in pairs)
        event_count = sum(len(reference) + len(predicted) for reference, predicted in pairs)
        yield f"F1 on {name} files", f"{2 * match_count / event_count:.3f}"


def measure_joins():
    """Train on half of BUHMAP's subjects, and test on the other half's concatenated clips with and without gestures."""
    original = load_annotated_recordings(buhmap_joined.load(blank=False), Workspace())
    blanked = load_annotated_recordings(buhmap_joined.load(blank=True), Workspace())
    model = Spotter().fit(original[::2]).model
    for name, recordings in (("gestures", original[1::2]), ("joins alone", blanked[1::2])):
        hit_count = sum(
            count_matches(recording.events, spot_events(recording.track, model)) for recording in recordings
        )
        event_count = sum(len(recording.events) for recording in recordings)
        yield f"events detected from the {name}", f"{hit_count} of {event_count}"


MEASUREMENTS = {
    "conversation": measure_conversation,
    "adaptation": measure_adaptation,
    "shakes": measure_shakes,
    "nods": measure_nods,
    "smiles": measure_smiles,
    "still": measure_still_faces,
    "invariance": measure_invariance,
    "hands": measure_hand_occlusions,
    "cropping": measure_cropping,
    "joins": measure_joins,
}

if __name__ == "__main__":
    for measurement_name, run_measurement in MEASUREMENTS.items():
        if measurement_name in sys.argv[1:] or not sys.argv[1:]:
            for description, value in run_measurement():
                print(f"{measurement_name}: {description}: {value}", flush=True)
