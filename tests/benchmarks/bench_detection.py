"""Detection on IMM compared with MediaPipe and dlib: the median time per image, including face detection."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

from fhgbench.corpora import imm
from fhgbench.data import points as p
from fhgbench.detection.facemesh import FaceMeshDetector
from fhgbench.detection.thesis import ThesisDetector
from fhgbench.errors import InputError
from fhgbench.evaluation.landmark_metrics import compute_iod_errors, compute_landmark_metrics
from tests.benchmarks.timing import PEERS, Comparison, time_call

SINGLE_PASS = "facemesh detector.thorough=false"
ROUNDS = 3  # the detectors are interleaved, and each one's fastest round is reported


def find_dlib_model():
    """Return DLIB_MODEL, or the file from Debian's package, which is extracted without installing it."""
    unpacked = PEERS / "dlib/usr/share/dlib/shape_predictor_68_face_landmarks.dat"
    model = Path(os.environ.get("DLIB_MODEL") or unpacked)
    if model == unpacked and not model.exists() and shutil.which("apt-get"):
        unpack = "apt-get download libdlib-data && dpkg-deb -x libdlib-data*.deb . && rm libdlib-data*.deb"
        subprocess.run(unpack, shell=True, cwd=PEERS / "dlib", capture_output=True)
    if not model.exists():
        raise InputError("Set DLIB_MODEL to the path of shape_predictor_68_face_landmarks.dat.")
    return model


def run_detector(detector, images):
    detector.detect(images[0])
    results = [time_call(lambda image=image: detector.detect(image)) for image in images]
    points = [faces[0] if len(faces) else np.full((p.N_POINTS, 2), np.nan) for faces, _ in results]
    return np.array(points), np.median([seconds for _, seconds in results])


def run_peer(name, point_map, directory, *model):
    script, output = Path(__file__).with_name("peer_detectors.py"), directory / "points.npz"
    command = [PEERS / name / "bin/python", script, name, directory / "images.npy", output, *model]
    subprocess.run(command, check=True, capture_output=True)
    with np.load(output) as archive:
        return archive["points"][:, point_map], np.median(archive["seconds"])


def run_benchmark():
    cv2.setNumThreads(1)
    stills, model = imm.load().stills, find_dlib_model()
    images = np.array([still.source.read().image for still in stills])
    reference_points = np.array([still.points for still in stills])
    with tempfile.TemporaryDirectory() as temporary_directory:
        np.save(Path(temporary_directory, "images.npy"), images)
        runners = {
            "facemesh": lambda: run_detector(FaceMeshDetector(), images),
            "MediaPipe": lambda: run_peer("mediapipe", p.MESH_ANCHORS, Path(temporary_directory)),
            SINGLE_PASS: lambda: run_detector(FaceMeshDetector(thorough=False), images),
            "dct": lambda: run_detector(ThesisDetector(), images),
            "dlib": lambda: run_peer("dlib", p.IBUG_68, Path(temporary_directory), model),
        }
        rounds = [{name: run() for name, run in runners.items()} for _ in range(ROUNDS)]

    def get_min_seconds(name):
        return min(results[name][1] for results in rounds)

    def format_accuracy(name):
        metrics = compute_landmark_metrics(compute_iod_errors(rounds[0][name][0], reference_points)[:, : p.N_CORNERS])
        return f"{100 * metrics['within_10']:.1f}% within 0.1 IOD, AUCDC {metrics['aucdc']:.3f}"

    for detector_name, peer in (
        ("facemesh", "dlib"),
        ("facemesh", "MediaPipe"),
        (SINGLE_PASS, "MediaPipe"),
        ("dct", "dlib"),
    ):
        check = f"{format_accuracy(detector_name)}; peer {format_accuracy(peer)}"
        yield Comparison(
            f"detector={detector_name}, an IMM image",
            get_min_seconds(detector_name),
            peer,
            get_min_seconds(peer),
            check,
        )
