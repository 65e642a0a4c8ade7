"""Identity accuracy on dialogues that are composed from the Javanese videos.

python -m tests.benchmarks.identity_dialogues [--actors 5 6 7 8] [--count 50] [--seed 1]

The descriptor and the main thresholds were chosen on actors 1 to 4 (--count 48 --seed 5), and the form of the
clustering rules on all eight. Each dialogue has 4 to 6 shots of other takes, on the same wall. A shot shows both
people in either order, or one of them. Every shot changes each person's scale and brightness.
"""

import argparse
import itertools
from collections import Counter

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from fhgbench.corpora import manifest
from fhgbench.data.video import Frame
from fhgbench.runtime.files import get_datasets_directory
from fhgbench.tracking.facemesh import FaceMeshTracker

PANEL_WIDTH, PANEL_HEIGHT = 320, 270
SHOT_FRAMES = (30, 55)
ABSENT = -1
LAYOUTS = ((0, 1), (1, 0), (0, 1), (1, 0), (0, ABSENT), (ABSENT, 0), (1, ABSENT), (ABSENT, 1))
SOLO_LAYOUTS = ((0, ABSENT), (1, ABSENT))


def render_panel(clip, frame_count, rng):
    """Return a take's first frames with a face, centred on it so that position does not reveal the person."""
    reference = clip.reference.read()
    indices = np.flatnonzero(reference.face_mask)[:frame_count]
    scale, gain, gamma = rng.uniform(0.7, 1.3), rng.uniform(0.6, 1.3), rng.uniform(0.85, 1.2)
    shift = (PANEL_WIDTH / 2, PANEL_HEIGHT / 2) - scale * reference.points[indices[0]].mean(axis=0)
    matrix = np.column_stack([scale * np.eye(2), shift])
    levels = np.clip(255 * gain * np.linspace(0, 1, 256) ** gamma, 0, 255).astype(np.uint8)
    return [
        cv2.LUT(
            cv2.warpAffine(frame.image, matrix, (PANEL_WIDTH, PANEL_HEIGHT), borderMode=cv2.BORDER_REPLICATE), levels
        )
        for index, frame in enumerate(itertools.islice(clip.video.frames(), indices[-1] + 1))
        if index in indices
    ]


def compose_dialogue(clips_by_person, is_solo, rng):
    """Return the images, and the person (n_frames, 2) in each panel. If `is_solo`, the two are never seen together."""
    takes = [iter(rng.permutation(len(clips))) for clips in clips_by_person]
    images, people = [], []
    for shot in range(rng.integers(4, 7)):
        layout = SOLO_LAYOUTS[shot % 2] if is_solo else LAYOUTS[shot if shot < 2 else rng.integers(len(LAYOUTS))]
        frame_count = rng.integers(*SHOT_FRAMES)
        panels = [
            [np.full((PANEL_HEIGHT, PANEL_WIDTH, 3), 150, np.uint8)] * frame_count
            if person == ABSENT
            else render_panel(clips_by_person[person][next(takes[person])], frame_count, rng)
            for person in layout
        ]
        images += map(np.hstack, zip(*panels, strict=False))
        people += [layout] * (len(images) - len(people))
    return images, np.array(people)


def count_frames(tracks, people):
    """Count face frames under the best one-to-one assignment of tracks to people. A missed face is an error."""
    counts = np.zeros((len(tracks), 2), int)
    for track in tracks:
        panels = (track.points[track.face_mask, :, 0].mean(axis=1) > PANEL_WIDTH).astype(int)
        counts[track.face] = (people[track.face_mask, panels][:, None] == (0, 1)).sum(axis=0)
    return Counter(
        face_frames=int((people != ABSENT).sum()),
        tracked_frames=int(counts.sum()),
        correct_frames=int(counts[linear_sum_assignment(-counts)].sum()),
        dialogues_with_extra_tracks=int(len(tracks) > 2),
        tracks_with_both_people=int((counts > 0).all(axis=1).sum()),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actors", type=int, nargs="+", default=[5, 6, 7, 8])
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    clips = manifest.load(get_datasets_directory() / "javanese").clips
    pairs, totals = list(itertools.combinations(arguments.actors, 2)), Counter()
    for index in range(arguments.count):
        pair, is_solo = pairs[index % len(pairs)], index % 5 == 4
        clips_by_person = [[clip for clip in clips if clip.subject == f"actor{actor:02}"] for actor in pair]
        images, people = compose_dialogue(clips_by_person, is_solo, np.random.default_rng([arguments.seed, index]))
        tracks = FaceMeshTracker().track(Frame(number / 30, image) for number, image in enumerate(images))
        totals.update(counts := count_frames(tracks, people))
        if counts["correct_frames"] < counts["face_frames"]:
            print(f"dialogue {index}, actors {pair}, solo={is_solo}: {dict(counts)}", flush=True)
    print(f"{totals['correct_frames'] / totals['face_frames']:.2%} correct: {dict(totals)}")


if __name__ == "__main__":
    main()
