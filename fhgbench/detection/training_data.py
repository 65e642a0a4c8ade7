"""Cached training examples from stills, augmented by mirroring and warping."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fhgbench.data import points as p
from fhgbench.data.still import ImageData, Still
from fhgbench.errors import InputError, check_count
from fhgbench.rendering.head import Head
from fhgbench.rendering.random_scenes import render_random_view
from fhgbench.runtime.cache import Arrays, Cache
from fhgbench.runtime.fingerprint import compute_digest, compute_fingerprint, make_rng
from fhgbench.runtime.workspace import Workspace

log = logging.getLogger(__name__)

ExampleExtractor = Callable[[ImageData, np.ndarray, np.random.Generator], Arrays]
"""A function from an image and its points to named arrays, each with any number of rows."""


def collect_examples(
    stills: Sequence[Still], extract_example: ExampleExtractor, warps: int, workspace: Workspace
) -> Arrays:
    """Extract training examples from each augmentation of each still whose seven fiducials are annotated.

    Parameters
    ----------
    stills : sequence of Still
        Training images. An unreadable one is logged and skipped.
    extract_example : ExampleExtractor
        Called on each result of `generate_augmentations`.
    warps : int
        Number of rendered views per portrait.
    workspace : Workspace
        Its cache has one entry per still.

    Returns
    -------
    examples : dict of ndarray
        For each name, the concatenated rows of all calls that returned it.
    """
    check_count("warps", warps, minimum=0)
    annotated_stills = [still for still in stills if np.isfinite(still.points[: p.N_FIDUCIALS]).all()]
    config_digest = compute_fingerprint([extract_example, _extract_still_examples, warps, workspace.seed])
    calls = [
        (still, extract_example, warps, workspace.seed, config_digest, workspace.cache) for still in annotated_stills
    ]
    batches = []
    for result in workspace.map_calls(_extract_still_examples, calls, "preparing examples"):
        if isinstance(result, InputError):
            log.warning("Left out of training: %s", result)
        elif result:
            batches.append(result)
    if not batches:
        raise InputError(
            "No training image has a face with all four eye corners, both mouth corners and the nose tip labelled. "
            "Train on another corpus, as with train=london."
        )
    return _concatenate_batches(batches)


def _extract_still_examples(
    still: Still, extract_example: ExampleExtractor, warps: int, seed: int, config_digest: str, cache: Cache
) -> Arrays | InputError:
    def compute_arrays() -> Arrays:
        rng = make_rng(seed, still.points)
        with threadpool_limits(1):
            augmentations = generate_augmentations(still, warps, rng)
            return _concatenate_batches([extract_example(image, points, rng) for image, points in augmentations])

    try:
        # A source's digest identifies its content or its parameters, but not the code that reads or renders it.
        source_digests = still.source.compute_digest(), compute_fingerprint(type(still.source))
        key = compute_digest(config_digest, *source_digests, still.points, still.is_portrait)
        arrays, _ = cache.get_or_compute(key, compute_arrays)
    except InputError as error:
        return error
    return arrays or {}


def _concatenate_batches(batches: Sequence[Arrays]) -> Arrays:
    arrays_by_name: dict[str, list[np.ndarray]] = {}
    for batch in batches:
        for name, array in batch.items():
            arrays_by_name.setdefault(name, []).append(array)
    return {name: np.concatenate(arrays) for name, arrays in arrays_by_name.items()}


def generate_augmentations(
    still: Still, warps: int, rng: np.random.Generator
) -> Iterator[tuple[ImageData, np.ndarray]]:
    """Yield images with their points: the still, its mirror image, and for a portrait `warps` rendered views.

    Every second rendered view is mirrored.
    """
    image_data = still.source.read()
    yield image_data, still.points
    yield mirror_example(image_data, still.points)
    if still.is_portrait and warps:
        head = Head.from_photograph(image_data.image, still.points)
        for warp_index in range(warps):
            example = render_random_view(head, rng)
            yield mirror_example(*example) if warp_index % 2 else example


def mirror_example(image_data: ImageData, points: np.ndarray) -> tuple[ImageData, np.ndarray]:
    """Flip an image and its points horizontally."""
    depth = None if image_data.depth is None else image_data.depth[:, ::-1].copy()
    mirrored_points = p.mirror_points(points) + np.array([image_data.image.shape[1] - 1, 0])
    return ImageData(image_data.image[:, ::-1].copy(), depth), mirrored_points


def fit_with_cache(workspace: Workspace, fit_arrays: Callable[..., Arrays], *arguments: Any) -> Arrays:
    """Return ``fit_arrays(*arguments)``, cached or computed on one thread, and update `workspace.fit_counts`."""

    def compute_arrays() -> Arrays:
        start_time = time.perf_counter()
        with threadpool_limits(1):
            return fit_arrays(*arguments) | {"seconds": np.array(time.perf_counter() - start_time)}

    arrays, was_computed = workspace.cache.get_or_compute(compute_fingerprint([fit_arrays, arguments]), compute_arrays)
    assert arrays is not None
    milliseconds = round(1000 * float(arrays.pop("seconds")))
    workspace.fit_counts.update({"fits_made" if was_computed else "fits_cached": 1, "fit_milliseconds": milliseconds})
    return arrays
