"""Each source's offsets from dlib's iBUG points, on one frame of every Javanese video.

python -m tests.benchmarks.point_definitions     (after `make bench ARGS=detection`, which installs dlib)

A point's offset is the length of its median difference in IOD, in the face's axes, so that it excludes the noise.
"""

import itertools
import tempfile
from pathlib import Path

import cv2
import numpy as np

from fhgbench.corpora import manifest
from fhgbench.data import points as p
from fhgbench.detection.facemesh import FaceMeshDetector
from fhgbench.detection.thesis import ThesisDetector
from fhgbench.imaging.crop import to_complex, to_points
from fhgbench.runtime.files import get_datasets_directory
from fhgbench.tracking.facemesh import FaceMeshTracker
from tests.benchmarks.bench_detection import find_dlib_model, run_detector, run_peer

FRAME_INDEX = 30


def main():
    cv2.setNumThreads(1)
    clips = manifest.load(get_datasets_directory() / "javanese").clips
    frames = [next(itertools.islice(clip.video.frames(), FRAME_INDEX, None)) for clip in clips]
    images = np.array([frame.image for frame in frames])
    with tempfile.TemporaryDirectory() as temporary_directory:
        np.save(Path(temporary_directory, "images.npy"), images)
        reference = run_peer("dlib", p.IBUG_68, Path(temporary_directory), find_dlib_model())[0]
    points_by_source = {
        "tracker=facemesh": np.array([FaceMeshTracker().track([frame])[0].points[0] for frame in frames]),
        "single mesh vertices": run_detector(FaceMeshDetector(correction="none"), images)[0],
        "detector=facemesh": run_detector(FaceMeshDetector(), images)[0],
        "detector=facemesh detector.thorough=false": run_detector(FaceMeshDetector(thorough=False), images)[0],
        "detector=dct": run_detector(ThesisDetector(), images)[0],
    }
    for source, points in points_by_source.items():
        differences = to_points(to_complex(points - reference) / to_complex(p.compute_eye_axis(reference))[:, None])
        offsets = np.linalg.norm(np.nanmedian(differences, axis=0), axis=1)
        print(f"{source}: maximum {offsets.max():.3f}; by point", " ".join(f"{offset:.3f}" for offset in offsets))


if __name__ == "__main__":
    main()
