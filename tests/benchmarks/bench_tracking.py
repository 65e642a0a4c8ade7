"""Tracking the Javanese videos compared with MediaPipe, including decoding, and on two cores compared with one."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import compress, cycle, islice
from pathlib import Path

import cv2
import numpy as np

from fhgbench.corpora import manifest
from fhgbench.data import points as p
from fhgbench.data.video import Frame
from fhgbench.evaluation.landmark_metrics import compute_iod_errors, compute_landmark_metrics
from fhgbench.formats.video import VideoFile
from fhgbench.formats.video_encoder import write_video
from fhgbench.runtime.files import get_datasets_directory
from fhgbench.tracking.facemesh import FaceMeshTracker
from fhgbench.tracking.thesis import ThesisTracker
from tests.benchmarks.timing import PEERS, Comparison, time_call

GROUP_COUNT = 6
LARGE_VIDEO_COUNT = 4
FPS = 30


@contextmanager
def pin_to_one_core():
    """Set the CPU affinity (Linux only), because MediaPipe has no thread count option."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def run_mediapipe(videos):
    with tempfile.TemporaryDirectory() as temporary_directory:
        output, vertices = Path(temporary_directory, "points.npz"), ",".join(map(str, p.MESH_ANCHORS))
        command = [PEERS / "mediapipe/bin/python", Path(__file__).with_name("peer_video.py"), vertices, output]
        subprocess.run([*command, *(video.path for video in videos)], check=True, capture_output=True)
        with np.load(output) as archive:
            return archive["points"], float(archive["seconds"])


def run_tracker(tracker, videos):
    start_time = time.process_time()
    points = np.concatenate([tracker.track(video.frames())[0].points for video in videos])
    return points, time.process_time() - start_time


def run_interleaved(trackers, video_groups):
    """Return the points and the CPU time of MediaPipe and of each tracker, which take turns on each group."""
    with pin_to_one_core():
        for tracker in trackers:
            tracker.track(islice(video_groups[0][0].frames(), 10))
        results = [
            [run_mediapipe(videos), *(run_tracker(tracker, videos) for tracker in trackers)] for videos in video_groups
        ]
    return [
        (np.concatenate([points for points, _ in runs]), sum(seconds for _, seconds in runs))
        for runs in zip(*results, strict=True)
    ]


def write_long_video(path, clip, size, seconds):
    """Encode a clip's frames with a face, forwards and backwards in turn, at `size` (width, height)."""
    images = [frame.image for frame in compress(clip.video.frames(), clip.reference.read().face_mask)]
    looped_images = islice(cycle(images + images[-2:0:-1]), FPS * seconds)
    frames = (
        Frame(index / FPS, cv2.resize(image, size, interpolation=cv2.INTER_CUBIC))
        for index, image in enumerate(looped_images)
    )
    write_video(path, frames, FPS)
    return VideoFile(path)


def subtract_offsets(points, reference):
    """Subtract each landmark's median offset from `reference`, in IOD units, over the whole corpus."""
    iod = p.compute_iod(reference)[:, None, None]
    return points - iod * np.nanmedian((points - reference) / iod, axis=0)


def compare_with_mediapipe(workload, result, peer_result, is_mesh=True):
    (points, seconds), (reference, peer_seconds) = result, peer_result

    def format_metric(points, metric_name, point_count=p.N_POINTS):
        errors = compute_iod_errors(points, reference)[:, :point_count]
        return f"{100 * compute_landmark_metrics(errors)[metric_name]:.1f}%"

    if is_mesh:
        check = f"{format_metric(subtract_offsets(points, reference), 'within_05')} within 0.05 IOD less offsets"
    else:
        check = (
            f"corners {format_metric(points, 'within_10', p.N_CORNERS)} within 0.1 IOD, "
            f"{format_metric(subtract_offsets(points, reference), 'within_10', p.N_CORNERS)} less offsets"
        )
    check += f"; no face in {np.isnan(points[:, 0, 0]).sum()} frames against {np.isnan(reference[:, 0, 0]).sum()}"
    return Comparison(workload, seconds / len(points), "MediaPipe", peer_seconds / len(points), check)


def compare_core_counts(workload, video):
    """Compare elapsed times on two cores and on one, with the decoder threads that the commands use for one video."""

    def track_video(thread_count):
        return time_call(lambda: FaceMeshTracker().track(VideoFile(video.path, thread_count).frames())[0].points)

    with pin_to_one_core():
        expected_points, one_core_seconds = track_video(1)
    points, seconds = track_video(2)
    check = "the same points" if np.array_equal(points, expected_points, equal_nan=True) else "DIFFERENT points"
    return Comparison(workload, seconds / len(points), "on one core", one_core_seconds / len(points), check)


def run_benchmark():
    cv2.setNumThreads(1)
    clips = manifest.load(get_datasets_directory() / "javanese").clips
    groups = [[clip.video for clip in clips[index::GROUP_COUNT]] for index in range(GROUP_COUNT)]
    peer_result, mesh_result, thesis_result = run_interleaved([FaceMeshTracker(), ThesisTracker()], groups)
    yield compare_with_mediapipe("tracker=facemesh, a Javanese frame", mesh_result, peer_result)
    yield compare_with_mediapipe("tracker=thesis, a Javanese frame", thesis_result, peer_result, is_mesh=False)

    with tempfile.TemporaryDirectory() as directory:
        large_videos = [
            write_long_video(Path(directory, f"{index}.mp4"), clip, (1920, 1080), seconds=10)
            for index, clip in enumerate(clips[3 :: len(clips) // LARGE_VIDEO_COUNT])
        ]
        peer_result, mesh_result = run_interleaved([FaceMeshTracker()], [[video] for video in large_videos])
        yield compare_with_mediapipe("tracker=facemesh, a frame upscaled to 1080p", mesh_result, peer_result)
        yield compare_core_counts("tracker=facemesh, one 1080p video on two cores", large_videos[0])
        small_video = write_long_video(Path(directory, "small.mp4"), clips[3], (640, 360), seconds=60)
        peer_result, mesh_result = run_interleaved([FaceMeshTracker()], [[small_video]])
        yield compare_with_mediapipe("tracker=facemesh, a frame of one minute at 360p", mesh_result, peer_result)
        yield compare_core_counts("tracker=facemesh, one 360p video on two cores", small_video)
