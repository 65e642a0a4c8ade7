"""Kinematics, blinks and brow raises in signals with known content."""

from itertools import product

import numpy as np
import pytest

from fhgbench.data.event import Event
from fhgbench.signals import measurement
from fhgbench.signals.facial_events import detect_facial_events
from fhgbench.signals.kinematics import measure_kinematics
from fhgbench.signals.measurement import SIGNAL_NAMES, FaceSignals


def make_signals(times, column, curve):
    values = np.zeros((len(times), len(SIGNAL_NAMES)))
    values[:, column] = curve
    return FaceSignals(0, times, values)


@pytest.mark.parametrize("shape", ["sine", "dips"])
@pytest.mark.parametrize("fps", [25, 60])
def test_kinematics_of_known_oscillations(shape, fps):
    rng, times = np.random.default_rng(0), np.arange(7 * fps) / fps
    for amplitude, frequency, cycle_count in product((2, 8, 30), (1, 2.3, 5), (2, 3, 4)):
        phase = 2 * np.pi * np.clip((times - 1.01) * frequency, 0, cycle_count)
        curve = amplitude / 2 * (np.sin(phase) if shape == "sine" else 1 - np.cos(phase))
        signals = make_signals(times, measurement.YAW, 12 + curve + rng.normal(0, 0.05, len(times)))
        kinematics = measure_kinematics(signals, Event("shake", 1.1, 0.9 + cycle_count / frequency))
        assert kinematics == pytest.approx((amplitude, frequency, cycle_count), rel=0.15)


def test_a_single_stroke_is_half_a_cycle_on_the_axis_that_moves():
    times = np.arange(90) / 30
    signals = make_signals(times, measurement.ROLL, 10 * np.cos(np.pi * np.clip((times - 1) / 0.5, 0, 1)))
    assert measure_kinematics(signals, Event("custom", 1, 1.5)) == pytest.approx((20, 1, 0.5), rel=0.1)
    assert measure_kinematics(signals, Event("nod", 1, 1.5)) == (0, 0, 0)
    assert np.isnan(measure_kinematics(signals, Event("smile", 1, 1.5))).all()


def test_blinks_are_brief_closures_relative_to_the_local_openness():
    times = np.arange(750) / 25
    openness = np.where(times < 15, 0.2, 0.12)
    for start, end in ((2, 2.12), (8, 11), (20, 20.2)):
        openness[round(25 * start) : round(25 * end)] = 0.04
    openness[600:650] = np.nan
    blinks = detect_facial_events(make_signals(times, measurement.EYE_OPENNESS, openness), "blink")
    assert np.ravel([(blink.start, blink.end) for blink in blinks]) == pytest.approx([2, 2.12, 20, 20.2])


def test_a_brow_raise_is_detected_but_a_frown_and_noise_are_not():
    times = np.arange(900) / 30
    height = 0.3 + np.random.default_rng(0).normal(0, 0.01, len(times))
    height[150:210] += 0.08
    height[500:560] -= 0.08
    (event,) = detect_facial_events(make_signals(times, measurement.BROW_HEIGHT, height), "brow_raise")
    assert (event.start, event.end) == pytest.approx((5, 7), abs=0.1)
