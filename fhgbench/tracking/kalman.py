"""Kalman prediction with constant acceleration (section 4.1)."""

import numpy as np

PROCESS_NOISE = 0.1  # ζ, in the thesis's units: pixels at an IOD of 80, and frames at 30 fps
MIN_MEASUREMENT_NOISE = 0.25  # R estimated from two frames is singular, and 0 for a stationary face
THESIS_IOD = 80.0
THESIS_FPS = 30.0
_IDENTITY = np.eye(3)


class KalmanFilter:
    """An independent filter for each coordinate of `points` (n, 2), with position, velocity and acceleration.

    As in the thesis, a coordinate's measurement noise is its variance over the first two frames.
    `iod`, in pixels, converts the coordinates to the thesis's units.
    """

    def __init__(self, points: np.ndarray, iod: float) -> None:
        self._shape, self._scale = points.shape, iod / THESIS_IOD
        self.state = np.zeros((points.size, 3))
        self.state[:, 0] = points.ravel() / self._scale
        self.covariance = np.tile(np.eye(3), (points.size, 1, 1))
        self.measurement_noise: np.ndarray | None = None

    def predict(self, seconds: float) -> np.ndarray:
        """Advance the state by `seconds`, and return the predicted points."""
        dt = seconds * THESIS_FPS
        transition = np.array([[1, dt, dt * dt / 2], [0, 1, dt], [0, 0, 1]])
        self.state = self.state @ transition.T
        self.covariance = transition @ self.covariance @ transition.T + PROCESS_NOISE * dt * _IDENTITY
        return self._scale * self.state[:, 0].reshape(self._shape)

    def update_state(self, points: np.ndarray) -> None:
        """Correct the state with the measured `points`."""
        innovation = points.ravel() / self._scale - self.state[:, 0]
        if self.measurement_noise is None:
            self.measurement_noise = np.maximum(innovation**2 / 4, MIN_MEASUREMENT_NOISE)
        position_covariance = self.covariance[:, 0]
        gain = position_covariance / (position_covariance[:, :1] + self.measurement_noise[:, None])
        self.state = self.state + gain * innovation[:, None]
        self.covariance = self.covariance - gain[:, :, None] * position_covariance[:, None]
