"""The meter against the values of IEC 61672-1, and against signals whose level is known."""

import numpy as np
import pytest
import soundfile
from scipy.signal import sosfreqz

from sedtool import Event, EventTable, InputError
from sedtool.features.levels.calibration import calibration_from_tone
from sedtool.features.levels.meter import decibels, measure_events
from sedtool.features.levels.weighting import a_weighting_filter

# The A weighting in dB, at the third octaves from 10 Hz to 20 kHz.
THIRDS = 1000 * 10 ** (np.arange(-20, 14) / 10)
A_WEIGHTING = np.r_[
    [-70.4, -63.4, -56.7, -50.5, -44.7, -39.4, -34.6, -30.2, -26.2, -22.5, -19.1, -16.1],
    [-13.4, -10.9, -8.6, -6.6, -4.8, -3.2, -1.9, -0.8, 0, 0.6, 1, 1.2],
    [1.3, 1.2, 1, 0.5, -0.1, -1.1, -2.5, -4.3, -6.6, -9.3],
]
# For bursts of 4 kHz, by their milliseconds: LAFmax and SEL relative to the steady tone's level.
BURSTS = {
    1000: (0.0, 0.0),
    500: (-0.1, -3.0),
    200: (-1.0, -7.0),
    100: (-2.6, -10.0),
    50: (-4.8, -13.0),
    20: (-8.3, -17.0),
    10: (-11.1, -20.0),
    5: (-14.1, -23.0),
    2: (-18.0, -27.0),
    1: (-21.0, -30.0),
    0.5: (-24.0, -33.0),
    0.25: (-27.0, -36.0),
}


def sine(hertz, seconds, rate, amplitude=0.1):
    return amplitude * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def measured(samples, rate, *times, subtype="FLOAT", channel=1):
    soundfile.write("a.wav", samples, rate, subtype)
    events = EventTable.of({"a": [Event(*pair, "x") for pair in times]})
    return measure_events(events, {"a": "a.wav"}, channel=channel)


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 32000, 44100, 48000, 96000, 250000, 384000])
def test_the_filter_follows_the_standard(rate):
    within = 0.455 * rate >= THIRDS
    _, response = sosfreqz(a_weighting_filter(rate), THIRDS[within], fs=rate)
    assert 20 * np.log10(np.abs(response)) == pytest.approx(A_WEIGHTING[within], abs=0.1)


@pytest.mark.parametrize("rate", [44100, 48000])
@pytest.mark.parametrize("third", [5, 20, 32, 33])  # 31.5 Hz, 1 kHz, 16 kHz and 20 kHz
def test_a_recorded_tone_has_its_weighted_level(rate, third):
    found = measured(sine(THIRDS[third], 3, rate), rate, (1, 3))
    assert decibels(found.power) == pytest.approx([A_WEIGHTING[third] - 20], abs=0.1)


@pytest.mark.parametrize("rate", [44100, 48000, 96000])
def test_tone_bursts(rate):
    for milliseconds, expected in BURSTS.items():
        burst = np.pad(sine(4000, milliseconds / 1000, rate), rate // 10)
        found = measured(burst, rate, (0, len(burst) / rate))
        levels = decibels(np.append(found.fast_power, found.power * found.seconds)) + 20 - 0.96
        # A single cycle spreads into bands that are weighted lower. Class 1 allows 3 dB for it.
        assert levels == pytest.approx(expected, abs=0.25 if milliseconds < 1 else 0.1)


def test_the_fast_level_decays_by_34_7_db_a_second():
    found = measured(np.pad(sine(4000, 2, 48000), (0, 48000)), 48000, (1.9, 2), (2.1, 3), (2.6, 3))
    assert np.diff(decibels(found.fast_power))[1] == pytest.approx(-34.7 / 2, abs=0.05)


def test_overlapping_events_in_any_order_are_measured_across_blocks():
    steps = np.concatenate([sine(1000, 10, 48000, amplitude) for amplitude in (0.1, 0.01, 0.1)])
    found = measured(steps + 0.2, 48000, (25, 31), (12, 18), (5, 15), (0, 0.5), (7, 7))
    assert decibels(found.power)[:4] == pytest.approx([-20, -40, -22.97, -20], abs=0.02)
    assert found.seconds.tolist() == [5, 6, 10, 0.5, 0]


def test_clipping_and_silence_in_the_chosen_channel():
    left = np.concatenate([np.zeros(8000), sine(1000, 1, 8000, 0.9), sine(1000, 1, 8000, 2)])
    stereo, times = np.column_stack([left.clip(-1, 1), left / 10]), [(0, 1), (1, 2), (2, 3)]
    found = measured(stereo, 8000, *times, subtype="PCM_16")
    assert found.clipped.tolist() == [False, False, True]
    assert found.power[0] == 0
    assert not measured(stereo, 8000, *times, channel=2).clipped.any()
    with pytest.raises(InputError, match="has no channel 3"):
        measured(stereo, 8000, *times, channel=3)


@pytest.mark.parametrize("hertz", [251.2, 1000])
def test_a_calibrator_is_found_among_handling_noise(hertz):
    noise = np.random.default_rng(0).normal(0, 0.2, 5 * 16000).clip(-1, 1)
    loose, hum = sine(hertz, 0.6, 16000, 0.02), sine(50, 6, 16000)
    soundfile.write("tone.wav", np.r_[noise, loose, sine(hertz, 3, 16000, 0.05), hum], 16000)
    assert calibration_from_tone("tone.wav", 114) == pytest.approx(114 + 26.02, abs=0.02)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.random.default_rng(0).normal(0, 0.1, 32000), "no second of a steady"),
        (np.zeros(32000), "no second of a steady"),
        (sine(1000, 0.1, 16000), "no second of a steady"),
        (sine(1000, 2, 16000, 1.1).clip(-1, 1), "is clipped"),
    ],
)
def test_a_bad_calibration_is_refused(samples, message):
    soundfile.write("tone.wav", samples, 16000)
    with pytest.raises(InputError, match=message):
        calibration_from_tone("tone.wav", 94)
