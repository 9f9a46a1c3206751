from datetime import datetime

import pytest

from sedtool import InputError, UsageError
from sedtool.io.audio.clock import DEFAULT_PATTERN, start_time


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("20250101_000000/20260412_053000.WAV", DEFAULT_PATTERN),
        (r"D:\cards\S4A01234_20260412_053000.wav", DEFAULT_PATTERN),
        ("SM4_0+1_20260412$053000.wav", DEFAULT_PATTERN),
        ("site (3) 12.04.26 05h30.flac", "%d.%m.%y %Hh%M"),
        ("owls/2026-04-12/0530.wav", "%Y-%m-%d/%H%M"),
        ("20260412_053000-20260412_063000.wav", DEFAULT_PATTERN + "-"),
    ],
)
def test_the_clock_time_comes_from_the_name(name, pattern):
    assert start_time(name, pattern) == datetime(2026, 4, 12, 5, 30)


@pytest.mark.parametrize(
    "name",
    [
        "night.wav",
        "20260412_053000/night.wav",
        "120260412_053000.wav",
        "20261312_053000.wav",
        "20260412_053000-20260412_063000.wav",
    ],
)
def test_it_is_never_guessed(name):
    with pytest.raises(InputError, match="--time-pattern"):
        start_time(name)


@pytest.mark.parametrize("pattern", ["%H%M%S", "%Y%m%d", "%Y%m%d_%H%m", "%Y%m%d_%H%Q", "YYYYMMDD"])
def test_a_pattern_must_give_the_date_and_the_hour(pattern):
    with pytest.raises(UsageError, match="--time-pattern"):
        start_time("20260412_053000.wav", pattern)
