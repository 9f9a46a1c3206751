"""Equations 1 and 2 and the edge smoothing of Chytas and Potamianos (2019), on worked values."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sedtool
from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings
from sedtool.core.track import Track
from sedtool.detection.thresholds import adaptive_thresholds
from tests.support import run
from tests.tracks import stored

LONG = np.array([[0.0, 0.5, 0.8]])


def spans(events):
    return list(zip(events.onset.round(6).tolist(), events.offset.round(6).tolist(), strict=True))


@pytest.mark.parametrize(
    ("priors", "expected"),
    [
        (None, [1, 0.5, 0.2]),
        (np.array([0.1, 0.3, 0.6]), [1 * 0.6, 0.5 * 0.72, 0.2 * 0.9]),
        (np.array([1, 1, 1]) / 3, [0.75, 0.375, 0.15]),
    ],
)
def test_equations_1_and_2(priors, expected):
    assert adaptive_thresholds(LONG, priors)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("adaptive", "expected"),
    [
        ("off", [(0.2, 0.4)]),
        ("long", [(0, 0.1)]),  # Thresholds of 0.25, 0.5, 1, 1; the first is met exactly.
        ("prior", [(0, 0.2), (0.3, 0.4)]),  # The rarer class's are 0.6 times those.
    ],
)
def test_the_three_kinds_of_threshold(adaptive, expected):
    settings = DetectionSettings(priors={"cat": 0.7, "dog": 0.3})
    short, long = [0.25, 0.35, 0.55, 0.65], [0.75, 0.5, 0, 0]
    both = stored("both.h5", short=short, long=long, settings=settings)
    assert spans(sedtool.detect(both, adaptive=adaptive)) == expected
    if adaptive != "off":
        pair = stored("a.h5", main=short, settings=settings), stored("b.h5", main=long)
        assert spans(sedtool.detect(pair[0], long=pair[1], adaptive=adaptive)) == expected


def test_the_other_file_may_have_another_hop_and_run():
    short = stored("short.h5", main=[0.3] * 6, settings=DetectionSettings(min_score=0.7))
    other = stored("other.h5", main=[0, 0.9, 0], hop=Fraction(1, 5), run=2)
    rows = run("detect", short, "--long", other).stdout.splitlines()[1:]
    assert [[float(cell) for cell in row.split("\t")[1:3]] for row in rows] == [[0.2, 0.4]]
    recall = [
        sedtool.evaluate(short, metrics="segment", **option)["segment"]["micro"]["recall"]
        for option in ({}, {"long": other})
    ]
    assert recall == [0, 1]
    run("detect", short, "--long", other, "-o", other, "--force", status=2)


def test_what_the_other_model_saw_counts_as_seen():
    short = stored("short.h5", main=[1])
    other = stored("other.h5", main=[1], seen=frozenset({"r.wav"}), validated_on_test=True)
    with pytest.raises(sedtool.InputError, match="--allow-seen"):
        sedtool.evaluate(short, long=other)
    assert sedtool.evaluate(short, long=other, allow_seen=True)["segment"]["validated_on_test"]


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        ({"main": [1], "classes": ("cat", "owl")}, {}, "other classes"),
        ({"main": [1], "recording": "s.wav"}, {}, "lacks 'r.wav'"),
        ({"direction": [(0, 0)]}, {}, "no class probabilities"),
        ({"main": [1]}, {"threshold": 0.3}, "--long sets the thresholds"),
    ],
)
def test_an_unfit_pair_is_refused(other, options, message):
    with pytest.raises(sedtool.SedtoolError, match=message):
        sedtool.detect(stored("a.h5", main=[1]), long=stored("b.h5", **other), **options)


@given(st.integers(1, 7), st.integers(1, 7), st.integers(1, 20), st.integers(1, 5))
def test_a_frame_of_another_grid_is_the_mean_over_its_time(old, new, frames, block):
    values = np.random.default_rng(frames).random((frames, 2), np.float32)
    ticks = values.repeat(old, axis=0)
    expected = [ticks[first : first + new].mean(axis=0) for first in range(0, len(ticks), new)]
    track = Track(values, TimeGrid(Fraction(old)), ("cat", "dog"))
    rows = track.resampled(TimeGrid(Fraction(new)), len(expected))
    np.testing.assert_allclose(np.concatenate(list(rows.blocks(block))), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("azimuths", "smoothed"),
    [
        # At a hop of 0.1 s, an edge is three frames.
        ([5, 30, 20, 41, 39, -10, -60, 50], [30, 30, 30, 41, 39, -60, -60, -60]),
        ([-5, -30, 20, 10], [-30, -30, 20, 20]),
        ([7], [7]),
    ],
)
def test_edges_take_their_value_farthest_from_zero(azimuths, smoothed):
    directions = [(azimuth, -azimuth / 2) for azimuth in azimuths]
    settings = DetectionSettings(smoothing="edges")
    path = stored("a.h5", short=[1] * len(azimuths), direction=directions, settings=settings)
    for option, expected in (None, smoothed), ("off", azimuths):
        (found,) = sedtool.detect_each(path, smoothing=option)
        assert found.frames.azimuth.tolist() == expected
        assert (-2 * found.frames.elevation).tolist() == expected
