"""`python -m tests.benchmarks.signals_rendered`: pose and kinematics against exact synthetic motion.

Half of the heads are painted, and half are held-out London photographs. Videos are encoded as H.264 and tracked.
"""

import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from fhgbench.corpora import webmorph
from fhgbench.data.event import Event
from fhgbench.data.track import Track
from fhgbench.data.video import Frame
from fhgbench.formats.video import VideoFile
from fhgbench.formats.video_encoder import write_video
from fhgbench.rendering.face import CHANNELS, FRAME_SIZE, Face, project_points
from fhgbench.rendering.head import Head
from fhgbench.rendering.random_scenes import sample_scene
from fhgbench.rendering.renderer import render
from fhgbench.signals.kinematics import measure_kinematics
from fhgbench.signals.measurement import ANGLES, compute_signals
from fhgbench.signals.pose import EULER_ORDER
from fhgbench.tracking.facemesh import FaceMeshTracker

HEAD_COUNT = 4
TABLE_FACE_COUNT = 30
TABLE_NOISE = 0.2  # pixels, at an IOD of 84
CYCLE_COUNT, REST_SECONDS = 3, 0.4
MOTIONS = list(product(("nod", "shake"), (2, 8, 30), (1, 2.5, 5), (25, 60)))  # label, degrees, Hz, fps


def to_motion(angles, distance=600):
    motion = np.zeros((len(angles), len(CHANNELS)))
    motion[:, :3] = Rotation.from_euler(EULER_ORDER, angles, degrees=True).as_euler("xyz", degrees=True)
    motion[:, CHANNELS.index("z")] = distance
    return motion


def make_video_measurer(head, rng):
    """Return a function from angles (n_frames, 3) and a frame rate to the signals of their video."""
    scene, distance = sample_scene(rng), rng.uniform(550, 750)

    @cache
    def render_angles(*angles):
        return render(head, to_motion([angles], distance)[0], scene, rng)[0].image

    def measure_angles(angles, fps):
        frames = (Frame(index / fps, render_angles(*row)) for index, row in enumerate(angles.round(3).tolist()))
        with tempfile.TemporaryDirectory() as directory:
            write_video(path := Path(directory, "head.mp4"), frames, fps)
            return compute_signals(FaceMeshTracker().track(VideoFile(path).frames())[0], FRAME_SIZE)

    return measure_angles


def make_table_measurer(face, rng):
    """Return the same kind of function for a table of 17 points, whose frame size is unknown."""

    def measure_angles(angles, fps):
        points = project_points(face.compute_points(to_motion(angles)))
        return compute_signals(Track(points + rng.normal(0, TABLE_NOISE, points.shape), np.arange(len(points)) / fps))

    return measure_angles


def generate_video_measurers():
    rng, portraits = np.random.default_rng(2), webmorph.load_london(part="held_back").stills
    for index in range(HEAD_COUNT):
        if index % 2:
            head = Head.painted(Face.sample_random(rng), rng)
        else:
            head = Head.from_photograph(portraits[index].source.read().image, portraits[index].points)
        yield make_video_measurer(head, rng)


def compute_pose_errors(measure_angles):
    """Return the errors (n_frames, 3) of a sweep of each axis to ±45°, and of all three together."""
    sweep = np.sin(np.linspace(0, 2 * np.pi, 60, endpoint=False))
    angles = np.vstack([np.kron(np.eye(3), 45 * sweep[:, None]), np.outer(sweep, (15, 30, -10))])
    return measure_angles(angles, 30).values[:, ANGLES] - angles


def compute_kinematics_errors(measure_angles):
    """Return the relative errors (len(MOTIONS), 3) of amplitude, frequency and cycle count, given the true interval."""
    errors = []
    for label, amplitude, frequency, fps in MOTIONS:
        duration = CYCLE_COUNT / frequency
        times = np.arange(round((duration + 2 * REST_SECONDS) * fps)) / fps
        curve = amplitude / 2 * np.sin(2 * np.pi * frequency * np.clip(times - REST_SECONDS, 0, duration))
        signals = measure_angles(np.outer(curve, (label == "nod", label == "shake", 0)), fps)
        kinematics = measure_kinematics(signals, Event(label, REST_SECONDS, REST_SECONDS + duration))
        errors.append(np.divide(kinematics, (amplitude, frequency, CYCLE_COUNT)) - 1)
    return errors


def print_results(source, measurers):
    results = [(compute_pose_errors(measurer), compute_kinematics_errors(measurer)) for measurer in measurers]
    pose_errors, errors = map(np.array, zip(*results, strict=True))
    centred_errors = pose_errors - np.nanmedian(pose_errors, axis=1, keepdims=True)
    print(f"{source}: a face in {np.isfinite(pose_errors).mean():.1%} of the frames")
    print("  mean error of pitch, yaw, roll:", np.nanmean(np.abs(pose_errors), axis=(0, 1)).round(2))
    print("  less each head's offset:", np.nanmean(np.abs(centred_errors), axis=(0, 1)).round(2))
    print("  amplitude, frequency, cycle count: % within 15%; median absolute and signed error in %")
    for column, values in {None: ["all"], 0: ("nod", "shake"), 1: (2, 8, 30), 2: (1, 2.5, 5), 3: (25, 60)}.items():
        for value in values:
            rows = errors[:, [column is None or motion[column] == value for motion in MOTIONS]].reshape(-1, 3)
            cells = (
                np.mean(np.abs(rows) <= 0.15, axis=0),
                np.nanmedian(np.abs(rows), axis=0),
                np.nanmedian(rows, axis=0),
            )
            unit = {1: "°", 2: " Hz", 3: " fps"}.get(column, "")
            print(f"  {f'{value}{unit}':>8}", *((100 * cell).round().astype(int) for cell in cells))


def print_table_results():
    rng = np.random.default_rng(3)
    print_results(
        "17-point tables", (make_table_measurer(Face.sample_random(rng), rng) for _ in range(TABLE_FACE_COUNT))
    )


if __name__ == "__main__":
    print_table_results()
    print_results("video", generate_video_measurers())
