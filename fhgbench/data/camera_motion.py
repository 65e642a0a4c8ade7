"""Removal of the camera's motion from a track."""

from dataclasses import replace

import numpy as np

from fhgbench.data.track import Track

CAMERA_ARRAY = "camera_motion"
"""Key of `Track.arrays` for the similarity z → factor × z + shift from image to scene coordinates, with z = x + iy.

The columns are the real and imaginary parts of factor and shift. A track from a static camera has no such array.
"""


def remove_camera_motion(track: Track) -> Track:
    """Return the track with the points that a static camera would have recorded."""
    if CAMERA_ARRAY not in track.arrays:
        return track
    factors, shifts = np.ascontiguousarray(track.arrays[CAMERA_ARRAY], float).view(complex).T[..., None]
    points = factors * (track.points[..., 0] + 1j * track.points[..., 1]) + shifts
    arrays = {name: values for name, values in track.arrays.items() if name != CAMERA_ARRAY}
    return replace(track, points=np.stack([points.real, points.imag], axis=-1), arrays=arrays)
