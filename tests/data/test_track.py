import numpy as np
import pytest
from numpy.testing import assert_allclose

from fhgbench.data.clip import Clip, InMemoryRecording
from fhgbench.data.track import Track
from fhgbench.errors import InputError


def make_linear_track(times):
    """Return a track in which every coordinate increases by 10 pixels per second."""
    times = np.asarray(times, dtype=float)
    return Track(np.arange(34.0).reshape(17, 2) + 10 * times[:, None, None], times, arrays={"t": times[:, None]})


def test_resampling_uses_timestamps():
    resampled = make_linear_track([0, 0.01, 0.3, 0.35, 0.7, 1]).resample_frames(10)
    assert_allclose(resampled.times, np.arange(11) / 10)
    assert_allclose(resampled.points, make_linear_track(resampled.times).points)
    assert_allclose(resampled.arrays["t"][:, 0], resampled.times)


def test_short_gaps_are_interpolated_and_long_gaps_are_skipped():
    track = make_linear_track(np.arange(31) / 10)
    track.points[[0, 3, 4, *range(11, 25)]] = np.nan
    resampled = track.resample_frames(10)
    assert_allclose(resampled.times, np.r_[1:11, 25:31] / 10)
    assert_allclose(resampled.points, make_linear_track(resampled.times).points)


def test_low_frame_rate_is_not_a_gap():
    assert len(make_linear_track([0, 1, 2]).resample_frames(10)) == 21


def test_clip_limits_are_inclusive():
    clip = Clip("c", "s", InMemoryRecording(make_linear_track((np.arange(90) / 30).round(3))), start=1 / 3, end=2 / 3)
    assert len(clip.track()) == 11


def test_span_in_milliseconds_is_rejected():
    with pytest.raises(InputError, match="in seconds"):
        Clip("c", "s", InMemoryRecording(make_linear_track([0, 1, 2])), start=0, end=1500).track()


def test_times_must_increase():
    with pytest.raises(InputError, match="strictly increasing, got 2 s at index 1"):
        make_linear_track([0, 2, 1])
