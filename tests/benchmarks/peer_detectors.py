"""Run in a peer's environment: peer_detectors.py mediapipe|dlib IMAGES.npy OUT.npz [MODEL].

It saves each image's first face, in the peer's landmark scheme, and the duration per image in seconds.
"""

import sys
import time

import numpy as np


def make_mediapipe_detector():
    from mediapipe.python.solutions.face_mesh import FaceMesh

    mesh = FaceMesh(static_image_mode=True)

    def detect(image):
        faces = mesh.process(image).multi_face_landmarks
        return faces and np.array([(point.x, point.y) for point in faces[0].landmark]) * image.shape[1::-1]

    return detect, 468


def make_dlib_detector(model):
    import dlib

    face_detector, predictor = dlib.get_frontal_face_detector(), dlib.shape_predictor(model)

    def detect(image):
        boxes = face_detector(image, 0)
        return [(point.x, point.y) for point in predictor(image, boxes[0]).parts()] if boxes else None

    return detect, 68


def main(name, images, output, *model):
    detect, n_points = {"mediapipe": make_mediapipe_detector, "dlib": make_dlib_detector}[name](*model)
    images = np.load(images)
    points, seconds = np.full((len(images), n_points, 2), np.nan), []
    detect(images[0])
    for index, image in enumerate(images):
        start_time = time.perf_counter()
        face = detect(image)
        seconds.append(time.perf_counter() - start_time)
        if face is not None:
            points[index] = face
    np.savez(output, points=points, seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
