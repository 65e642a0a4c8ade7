"""The contracts of users' components: the methods that each must have, and the values that it must return."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fhgbench.data.event import Event
from fhgbench.data.points import N_POINTS
from fhgbench.data.track import Track
from fhgbench.errors import InputError

_INTERFACES = {
    "classifier": (("fit", "get_params"), "your-own-method"),
    "features": (("extract",), "your-own-method"),
    "detector": (("detect",), "detection"),
    "tracker": (("track",), "tracking"),
    "spotter": (("spot",), "spotting"),
}


def check_interface(role: str, component: object) -> None:
    """Raise an `InputError` unless `component` is an instance with the methods of its `role`."""
    method_names, page = _INTERFACES[role]
    if isinstance(component, type):
        raise InputError(f"{role} must be an instance, got the class. Pass {component.__name__}().")
    for name in method_names:
        if not callable(getattr(component, name, None)):
            raise InputError(
                f"{role} is invalid: {type(component).__name__} has no method '{name}'. See docs/{page}.md."
            )


def validate_features(extractor: object, values: Any, clip_id: str) -> np.ndarray:
    """Return an extractor's result as a finite array of shape (n_frames, n_channels)."""
    values, name = _to_float_array(extractor, "extract", values), type(extractor).__name__
    if values.ndim != 2 or not values.size:
        raise InputError(f"{name} returned shape {values.shape} for clip {clip_id}, expected (frames, channels).")
    if not np.isfinite(values).all():
        raise InputError(f"{name} returned NaN or infinite values for clip {clip_id}. They must be finite.")
    return values


def validate_fitted_classes(model: Any, labels: Sequence[Any]) -> None:
    """Raise an `InputError` unless the model's ``classes_`` lists distinct members of `labels`."""
    classes = list(model.classes_)
    if len(set(classes)) < len(classes) or not set(classes) <= set(labels):
        raise InputError(
            f"{type(model).__name__}.classes_ must list the labels of y, got {list(map(str, classes))}. "
            "Set it to the label of each score column."
        )


def validate_class_scores(model: object, scores: Any, expected_shape: tuple[int, int]) -> np.ndarray:
    """Return a classifier's scores as a finite, non-negative array of `expected_shape`, without a row of zeros."""
    scores = _to_float_array(model, "predict_proba", scores)
    if scores.shape != expected_shape:
        obtained = f"shape {scores.shape}"
    elif not (np.isfinite(scores).all() and (scores >= 0).all() and (scores.sum(axis=1) > 0).all()):
        obtained = "a negative, infinite or NaN score, or a row of zeros"
    else:
        return scores
    raise InputError(
        f"{type(model).__name__} must give each of {expected_shape[0]} clips a finite, non-negative score for each of "
        f"{expected_shape[1]} classes, got {obtained}. Test it with fhgbench.check_classifier."
    )


def validate_detections(detector: object, detections: Any) -> np.ndarray:
    """Return a detector's result as an array of shape (n_faces, 17, 2)."""
    faces = _to_float_array(detector, "detect", [] if detections is None else detections)
    if faces.size and faces.shape[1:] != (N_POINTS, 2):
        raise InputError(f"{type(detector).__name__}.detect returned the shape {faces.shape}. Return (faces, 17, 2).")
    return faces


def validate_tracks(tracker: object, tracks: Any, frame_count: int) -> list[Track]:
    """Return a tracker's result as a non-empty list of tracks, each with a row per frame and the same arrays."""
    name = type(tracker).__name__
    if not isinstance(tracks, list | tuple) or not all(isinstance(track, Track) for track in tracks):
        raise InputError(f"{name}.track must return a list with one Track per face, got {type(tracks).__name__}.")
    if not tracks:
        raise InputError(f"{name} returned no track. Without a face, return one track of NaN rows.")
    for track in tracks:
        if len(track) != frame_count:
            raise InputError(
                f"{name} returned a track of {len(track)} rows for {frame_count} frames. "
                "Return a row for every frame, with NaN where there is no face."
            )
        if not np.array_equal(track.times, tracks[0].times) or track.arrays.keys() != tracks[0].arrays.keys():
            raise InputError(
                f"{name} returned tracks with different times or arrays. They must be equal for all faces."
            )
    return list(tracks)


def validate_events(
    spotter: object, events_by_track: Any, track_count: int, labels: Sequence[str]
) -> list[list[Event]]:
    """Return a spotter's result as one list of events per track, with known labels and scores from 0 to 1."""
    name = type(spotter).__name__
    try:
        event_lists = [list(events) for events in events_by_track]
    except TypeError:
        event_lists = []
    events = [event for event_list in event_lists for event in event_list]
    if len(event_lists) != track_count or not all(isinstance(event, Event) for event in events):
        raise InputError(f"{name}.spot must return a list of Event objects for each of {track_count} tracks.")
    for event in events:
        if event.label not in labels:
            raise InputError(f"{name} returned the label '{event.label}', expected one of: {', '.join(labels)}.")
        if not (event.start < event.end and 0 <= event.score <= 1):
            raise InputError(f"{name} returned {event}, expected start < end and a score from 0 to 1.")
    return event_lists


def _to_float_array(component: object, method_name: str, values: Any) -> np.ndarray:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{type(component).__name__}.{method_name} must return a numeric array: {error}") from error
