"""All appearance features of the Javanese videos, compared with tracking them. Both times include decoding."""

import cv2
from threadpoolctl import threadpool_limits

from fhgbench.corpora import manifest
from fhgbench.features.appearance import Appearance
from fhgbench.features.canonical import CanonicalAppearance
from fhgbench.features.micro_patterns import MicroPatterns
from fhgbench.features.prism import Prism
from fhgbench.features.textures import GaborBank, LocalBinaryPatterns, OrientationHistograms
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.files import get_datasets_directory
from fhgbench.tracking.facemesh import FaceMeshTracker
from fhgbench.tracking.tracked_video import track_corpus
from tests.benchmarks.timing import Comparison, time_call

EXTRACTORS = [
    *(Appearance(), Prism(), Prism(in_blocks=True), MicroPatterns()),
    *(LocalBinaryPatterns(), OrientationHistograms(), GaborBank(), CanonicalAppearance()),
]


def run_benchmark():
    cv2.setNumThreads(1)
    corpus = track_corpus(manifest.load(get_datasets_directory() / "javanese"), FaceMeshTracker(), Cache())
    warm_up_clip, *clips = corpus.clips[::3]
    frame_count = tracking_seconds = cropping_seconds = extraction_seconds = 0
    with threadpool_limits(1):
        for extractor in EXTRACTORS:
            extractor.extract(warm_up_clip)
        for clip in clips:
            track, seconds = time_call(clip.track)
            frame_count += len(track)
            tracking_seconds += seconds
            cropping_seconds += time_call(clip.faces)[1]
            extraction_seconds += time_call(lambda: [extractor.extract(clip) for extractor in EXTRACTORS])[1]  # noqa: B023
    check = f"decoding and cropping take {1000 * cropping_seconds / frame_count:.2f} ms of the total"
    workload = "all 8 appearance features, a Javanese frame"
    yield Comparison(
        workload,
        (cropping_seconds + extraction_seconds) / frame_count,
        "our tracking",
        tracking_seconds / frame_count,
        check,
    )
