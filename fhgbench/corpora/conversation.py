"""Synthetic training motion for the shipped gesture model: movement between gestures, and tracker errors."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fhgbench.data import points as p
from fhgbench.rendering.face import CHANNELS, MEAN_FACE

PITCH, YAW, ROLL, X, Y, Z = map(CHANNELS.index, ("pitch", "yaw", "roll", "x", "y", "z"))
SMILE, LIPS_DOWN, PUCKER, JAW_DROP, BROW_RAISE, BROW_LOWER = map(
    CHANNELS.index, ("smile", "lips_down", "pucker", "jaw_drop", "brow_raise", "brow_lower")
)
POSE_INDICES = [PITCH, YAW, ROLL, X, Y, Z]
BROW_POINTS = slice(p.LEFT_BROW_OUTER, p.RIGHT_BROW_OUTER + 1)
# Poses are in degrees and millimetres, and rates per second.
SWAY_STD = {0.4: (1.8, 4, 1.5, 8, 3, 7), 0.15: (1.1, 1.8, 0.4, 1.5, 1, 1.5), 0.06: (0.25, 0.3, 0.1, 0.3, 0.3, 0.3)}
BEAT_RATE, BEAT_STD = 0.6, (3.5, 5, 1.5, 3, 2, 4)
POSTURE_PROBABILITY, POSTURE_RATE, POSTURE_STD = 0.4, 0.5, (9, 6, 3, 10, 8, 15)
BODY_OSCILLATION_RATE = 0.08
LOW_RESOLUTION_PROBABILITY = 0.6
QUANTISATION_RANGE = (1.2, 3.2)  # degrees
POSE_JITTER_RANGE = (0.03, 0.2)  # quantisation steps


def sample_log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Sample from the log-uniform distribution between `low` and `high`."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def compute_ramp(times: np.ndarray, start: float, duration: float) -> np.ndarray:
    """Compute a minimum-jerk transition from 0 to 1, the usual model of limb movement."""
    fraction = np.clip((times - start) / duration, 0, 1)
    return fraction**3 * (10 - 15 * fraction + 6 * fraction**2)


def compute_pulse(times: np.ndarray, start: float, rise_time: float, hold_time: float, fall_time: float) -> np.ndarray:
    """Compute an envelope that rises from 0 to 1, holds, and falls back to 0. All times are in seconds."""
    return compute_ramp(times, start, rise_time) - compute_ramp(times, start + rise_time + hold_time, fall_time)


def sample_smooth_noise(times: np.ndarray, time_scale: float, n_channels: int, rng: np.random.Generator) -> np.ndarray:
    """Sample noise (n_frames, n_channels) of about unit variance, Gaussian-filtered over `time_scale` seconds."""
    sigma = time_scale / (times[1] - times[0])
    noise = gaussian_filter1d(rng.normal(size=(len(times), n_channels)), sigma, axis=0)
    return noise * np.sqrt(max(1, 2 * np.sqrt(np.pi) * sigma))


def sample_poisson_times(times: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    """Sample the sorted arrival times of a Poisson process with `rate` events per second."""
    return np.sort(rng.uniform(-1, times[-1], rng.poisson(rate * times[-1])))


def sample_background_motion(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sample a motion (n_frames, n_channels) without gestures: stillness, sway, beats and speech."""
    activity = 0.0 if rng.random() < 0.12 else sample_log_uniform(rng, 0.5, 2.6)
    sway_envelope = np.minimum(rng.uniform(0.15, 0.55) * np.exp(0.9 * sample_smooth_noise(times, 0.8, 1, rng)), 1.8)
    motion = np.zeros((len(times), len(CHANNELS)))
    sway = sum(sample_smooth_noise(times, seconds, 6, rng) * std for seconds, std in SWAY_STD.items())
    motion[:, POSE_INDICES] = activity * sway_envelope * sway + rng.normal(0, (7, 7, 4, 40, 30, 60))
    motion[:, Z] += 800
    motion[:, SMILE] = rng.normal(0, 0.1) if activity else rng.uniform(-0.2, 0.7)  # some neutral mouths are wide
    _add_head_movements(motion, times, activity, sway_envelope, rng)
    _add_facial_movements(motion, times, activity, rng)
    return motion


def _add_head_movements(
    motion: np.ndarray, times: np.ndarray, activity: float, sway_envelope: np.ndarray, rng: np.random.Generator
) -> None:
    # Beat movements that accompany speech.
    for start in sample_poisson_times(times, BEAT_RATE * activity, rng):
        amplitudes = rng.normal(0, BEAT_STD) * sway_envelope[times.searchsorted(start), 0]
        envelope = compute_pulse(times, start, *rng.uniform((0.15, 0, 0.25), (0.5, 0.5, 0.9)))
        motion[:, POSE_INDICES] += envelope[:, None] * amplitudes

    # Large changes of posture, as in signing, which are independent of the gestures.
    for start in sample_poisson_times(times, POSTURE_RATE * (rng.random() < POSTURE_PROBABILITY), rng):
        envelope = compute_pulse(times, start, *rng.uniform((0.2, 0.3, 0.3), (0.6, 2.5, 0.9)))
        motion[:, POSE_INDICES] += envelope[:, None] * rng.normal(0, POSTURE_STD)

    # Small oscillations caused by body movement.
    for start in sample_poisson_times(times, BODY_OSCILLATION_RATE * activity, rng):
        frequency = sample_log_uniform(rng, 1.5, 5)
        envelope = compute_pulse(times, start, 0.2, rng.random(), 0.2)
        oscillation = np.sin(2 * np.pi * frequency * (times - start)) * envelope
        motion[:, POSE_INDICES] += oscillation[:, None] * rng.uniform(-1, 1, 6) * (0.5, 0.9, 1.2, 2, 1.5, 2)


def _add_facial_movements(motion: np.ndarray, times: np.ndarray, activity: float, rng: np.random.Generator) -> None:
    speech_gate = np.clip(3 * (sample_smooth_noise(times, 0.7, 1, rng) + rng.uniform(-1, 1)), 0, 1)
    speech_envelope = speech_gate * min(activity, 1.4)
    articulation = sample_smooth_noise(times, sample_log_uniform(rng, 0.045, 0.09), 4, rng)
    motion[:, [JAW_DROP, PUCKER]] += speech_envelope * np.abs(articulation[:, :2]) * (0.35, 0.45)
    motion[:, [SMILE, LIPS_DOWN]] += speech_envelope * articulation[:, 2:] * (0.13, 0.12)
    motion[:, SMILE:] += min(activity, 1) * 0.06 * sample_smooth_noise(times, 0.5, len(CHANNELS) - SMILE, rng)
    for start in sample_poisson_times(times, 0.3 * activity, rng):
        channel = rng.choice([BROW_RAISE, BROW_RAISE, BROW_LOWER, BROW_LOWER, JAW_DROP, PUCKER])
        intensity = rng.uniform(0.3, 1.1)
        motion[:, channel] += intensity * compute_pulse(times, start, *rng.uniform((0.1, 0, 0.1), (0.3, 1.5, 0.4)))
    # Mouthings and grammatical markers, which share single actions with `sad`.
    for start in sample_poisson_times(times, 0.12 * activity, rng):
        is_brief = rng.random() < 0.5
        envelope = compute_pulse(times, start, 0.15, rng.uniform(0, 0.4 if is_brief else 2.5), 0.2)
        levels = rng.uniform(0, (1.3 if is_brief else 0.4, 1.3, 1, 0.5, 5))
        motion[:, [LIPS_DOWN, BROW_LOWER, PUCKER, JAW_DROP, PITCH]] += envelope[:, None] * levels


def add_pose_errors(motion: np.ndarray, times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return `motion`, sometimes with the jitter and quantisation in pitch and yaw of a face of few pixels."""
    if rng.random() >= LOW_RESOLUTION_PROBABILITY:
        return motion
    step, noisy_motion = rng.uniform(*QUANTISATION_RANGE), motion.copy()
    jitter = sample_smooth_noise(times, sample_log_uniform(rng, 0.01, 0.05), 2, rng)
    angles = motion[:, [PITCH, YAW]] + step * rng.uniform(*POSE_JITTER_RANGE) * jitter
    noisy_motion[:, [PITCH, YAW]] = step * np.round(angles / step)
    return noisy_motion


def sample_distractor_expressions(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sample expressions that are neither `smile` nor `sad`, as complex displacements (n_frames, 17) in IOD."""
    displacements = np.zeros((len(times), p.N_POINTS), complex)
    for start in sample_poisson_times(times, rng.uniform(0, 0.7), rng):
        apex = rng.normal(0, 0.015, 2 * p.N_POINTS).view(complex)
        apex[BROW_POINTS] += 1j * rng.normal(0, 0.04)
        apex[[p.UPPER_LIP, p.LOWER_LIP]] += 1j * rng.normal((0, 0.03), (0.025, 0.06))
        apex[:4] /= 3
        apex[p.MOUTH_LEFT] += rng.uniform(-0.04, 0.12)
        apex[[p.MOUTH_LEFT, p.MOUTH_RIGHT]] += 1j * apex[[p.UPPER_LIP, p.LOWER_LIP]].imag.mean()
        apex -= rng.uniform(0.6, 1) * apex[p.MIRRORED].conj()
        envelope = compute_pulse(times, start, *rng.uniform((0.1, 0, 0.1), (0.5, 2, 0.5)))
        displacements += envelope[:, None] * apex * rng.uniform(0.3, 0.9)
    return displacements


def sample_tracker_errors(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sample per-landmark bias, jitter, drift and blinks, as complex errors (n_frames, 17) in IOD."""

    def sample_complex_noise(time_scale: float, n_points: int) -> np.ndarray:
        real_noise = sample_smooth_noise(times, time_scale, n_points, rng)
        return real_noise + 1j * sample_smooth_noise(times, time_scale, n_points, rng)

    bias = rng.normal(0, 0.018, p.N_POINTS) + 1j * rng.normal(0, 0.03, p.N_POINTS)
    bias[BROW_POINTS] *= 2  # labelling schemes differ most on the brows
    bias[p.NOSE_TIP] *= 2
    bias -= bias[p.MIRRORED].conj() * 0.8
    independent_jitter = sample_log_uniform(rng, 0.001, 0.06) * sample_complex_noise(1e-3, p.N_POINTS)
    common_jitter = sample_log_uniform(rng, 0.001, 0.02) * sample_complex_noise(1e-3, 1)
    drift = sample_log_uniform(rng, 0.001, 0.006) * sample_complex_noise(0.08, p.N_POINTS)
    errors = bias / 1.3 + independent_jitter + common_jitter + drift

    blink_offsets = np.zeros(p.N_POINTS)
    blink_offsets[:4], blink_offsets[BROW_POINTS] = rng.uniform(0, 0.04), rng.uniform(0, 0.02)
    for start in sample_poisson_times(times, 0.3, rng):
        envelope = compute_pulse(times, start, 0.08, sample_log_uniform(rng, 0.02, 0.2), 0.15)
        errors += 1j * envelope[:, None] * blink_offsets
    return errors


def sample_occlusion_errors(
    times: np.ndarray, start: float, duration: float, shape: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Sample the complex errors (n_frames, 17) while a hand crosses the complex `shape` (17,). Both are in IOD."""
    direction = np.exp(2j * np.pi * rng.random())
    point_positions = ((shape - shape.mean()) / direction).real  # along the hand's path
    hand_positions = 3.2 * ((times - start) / duration - 0.5)
    coverage = np.exp(-(((point_positions - hand_positions[:, None]) / rng.uniform(0.3, 0.9)) ** 2))
    coverage *= (np.abs(hand_positions) < 2.5)[:, None]
    noise = sample_smooth_noise(times, sample_log_uniform(rng, 0.02, 0.1), 2 * (p.N_POINTS + 1), rng)
    noise = noise.copy().view(complex)
    offsets = rng.uniform(-0.5, 2) * direction + rng.uniform(0.2, 0.7) * noise[:, 1:] + rng.random() * noise[:, :1]
    if rng.random() < 0.35:
        return sample_log_uniform(rng, 0.03, 0.3) * coverage * offsets

    # A tracker with a global shape model rotates and deforms the whole face instead, and recovers slowly.
    envelope = compute_pulse(times, start, duration / 4, duration / 2, duration / 4)[:, None]
    mean_coefficients = rng.normal(0, 0.7, 9)
    coefficient_noise = sample_smooth_noise(times, sample_log_uniform(rng, 0.04, 0.14), 9, rng)
    coefficients = envelope * (mean_coefficients + coefficient_noise)
    residuals = 0.25 * rng.normal(size=9) * rng.random()
    coefficients += residuals * compute_pulse(times, start, duration, 0, sample_log_uniform(rng, 0.2, 2))[:, None]
    below_eyes = np.clip(shape.imag, 0, None)
    depth = -MEAN_FACE[:, 2] / p.compute_iod(MEAN_FACE[:, :2])
    modes = [
        0.2 * depth, 0.25j * depth,  # yaw, pitch
        0.06 + 0 * shape, 0.06j + 0 * shape,  # translation
        0.1 * shape, 0.08j * shape,  # scale, roll
        0.17j * below_eyes**2, 0.07 * below_eyes**2, 0.12 * shape.real * below_eyes,  # deformation of the lower face
    ]  # fmt: skip
    coefficients -= envelope * rng.random() * np.array([0, 1, 0, 0, -1, 0, 1, 0, 0])  # a bias away from the hand
    return sample_log_uniform(rng, 0.25, 1.3) * (coefficients @ modes + 0.03 * coverage * offsets)
