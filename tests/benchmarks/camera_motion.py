"""Head events that a synthetic camera motion causes on still photographs, and false motion with a static camera.

python -m tests.benchmarks.camera_motion

Each video is encoded as H.264 with sensor noise. The static camera's videos are the Javanese ones.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from fhgbench.corpora import imm, manifest
from fhgbench.data.camera_motion import CAMERA_ARRAY, remove_camera_motion
from fhgbench.data.points import compute_iod
from fhgbench.formats.video import open_video
from fhgbench.runtime.files import get_datasets_directory
from fhgbench.spotting.channels import extract_segments
from fhgbench.spotting.model import GestureModel
from fhgbench.tracking.facemesh import FaceMeshTracker
from tests.videos import CAMERA_MOTIONS, generate_camera_images, write_video

PHOTOGRAPH_COUNT = 3  # of each corpus


def load_photographs(clips):
    """Yield (corpus name, image of 640 × 480). All three corpora have a nearly plain background."""
    stills = imm.load().stills[::6]
    london_paths = sorted((get_datasets_directory() / "london").rglob("*.jpg"))
    for index in range(PHOTOGRAPH_COUNT):
        yield "imm", stills[index].source.read().image
        yield "london", cv2.resize(cv2.imread(str(london_paths[index]))[170:1182, :, ::-1], (640, 480), None, 0, 0, 3)
        yield "javanese", cv2.resize(list(clips[-1 - 24 * index].video.frames())[30].image, (640, 480))


def measure_photographs(clips, video_path):
    model, rng = GestureModel.load(None), np.random.default_rng(0)
    print("corpus, motion: events and the largest displacement in IOD, before and after the removal")
    for corpus_name, image in load_photographs(clips):
        for motion_name in CAMERA_MOTIONS:
            images = list(generate_camera_images(image, motion_name, rng))
            write_video(video_path, images, codec="libx264", codec_options={"preset": "ultrafast", "crf": "20"})
            track = FaceMeshTracker().track(open_video(video_path).frames())[0]
            cells = []
            for variant in (replace(track, arrays={}), remove_camera_motion(track)):
                labels = [event.label for event in model.find_events(extract_segments(variant), None)]
                errors = np.linalg.norm(variant.points - variant.points[0], axis=2).mean(axis=1)
                cells.append(f"{labels} {np.nanmax(errors) / compute_iod(variant.points[0]):.3f}")
            print(f"{corpus_name}, {motion_name}: {' -> '.join(cells)}", flush=True)


def main():
    cv2.setNumThreads(1)
    clips = manifest.load(get_datasets_directory() / "javanese").clips
    with tempfile.TemporaryDirectory() as temporary_directory:
        measure_photographs(clips, Path(temporary_directory, "video.mp4"))
    moving_count = sum(CAMERA_ARRAY in FaceMeshTracker().track(clip.video.frames())[0].arrays for clip in clips)
    print(f"Camera motion was estimated in {moving_count} of {len(clips)} Javanese videos.")


if __name__ == "__main__":
    main()
