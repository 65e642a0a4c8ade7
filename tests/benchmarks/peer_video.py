"""Run in MediaPipe's environment: peer_video.py VERTICES OUT.npz VIDEO... saves those points and the CPU time.

The time includes decoding, and excludes building each video's graph.
"""

import sys
import time

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh

INDICES = [int(index) for index in sys.argv[1].split(",")]
cv2.setNumThreads(1)
points, seconds = [], 0
for path in sys.argv[3:]:
    with FaceMesh() as mesh:
        start_time, results = time.process_time(), []
        capture = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        while (image := capture.read()[1]) is not None:
            faces, size = mesh.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).multi_face_landmarks, image.shape[1::-1]
            results.append(faces and [(faces[0].landmark[i].x, faces[0].landmark[i].y) for i in INDICES])
        seconds += time.process_time() - start_time
    points += [np.multiply(face or [(np.nan, np.nan)] * len(INDICES), size) for face in results]
np.savez(sys.argv[2], points=points, seconds=seconds)
