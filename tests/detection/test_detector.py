from fractions import Fraction
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from sedtool import Event, UsageError
from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings
from sedtool.detection.detector import Detections, EventDetector
from sedtool.detection.overrides import override
from sedtool.detection.thresholds import median_filter

GRID = TimeGrid(Fraction(1, 10))
CLASSES = ("cat", "dog")


def events_of(activity, **settings):
    detector = EventDetector(CLASSES, GRID, DetectionSettings(**settings))
    found = detector.detect([{"activity": np.array(activity, np.float32).T}], "a")
    return [event for _, event in found.events]


def test_a_frame_is_active_above_its_class_threshold_only():
    activity = [[0.3, 0.4, 0.3, 0.9], [0.4, 0.6, 0.7, 0.5]]
    assert events_of(activity, threshold={"cat": 0.3}) == [
        Event(0.1, 0.2, "cat", 0.4),
        Event(0.1, 0.3, "dog", 0.7),
        Event(0.3, 0.4, "cat", 0.9),
    ]


def test_an_event_has_to_reach_the_lowest_score_somewhere():
    activity = [[0.6, 0.7, 0.6, 0.1, 0.69], [0.6, 0.6, 0, 0, 0]]
    assert events_of(activity, min_score={"cat": 0.7}) == [
        Event(0, 0.3, "cat", 0.7),
        Event(0, 0.2, "dog", 0.6),
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"median": 1}, [0.7, 0.7]),
        ({"threshold": 0.5}, [0.7, 0.7]),
        ({"threshold": 0.6}, [0.7, 0.7]),
        ({"threshold": 0.2}, [0.28, 0.28]),
        ({"threshold": {"dog": 0.25}}, [0.7, 0.35]),
        ({"threshold": 0.2, "min_score": 0.4}, [0.4, 0.4]),
        ({"threshold": 0.25, "min_score": {"cat": 0.4}}, [0.4, 0.35]),
    ],
)
def test_the_lowest_score_falls_with_a_lower_threshold_and_otherwise_stays(options, expected):
    settings = override(DetectionSettings(min_score=0.7), options, CLASSES)
    assert settings.by_class("min_score", CLASSES) == pytest.approx(expected)


def by_hand(column, width, gap, shortest):
    active = ndimage.median_filter(column, width, mode="nearest") > 0.5
    spans, frame = [], 0
    for on, run in groupby(active):
        first, frame = frame, frame + len(list(run))
        if on and spans and first - spans[-1][1] <= gap:
            spans[-1][1] = frame
        elif on:
            spans.append([first, frame])
    return [(first / 10, stop / 10) for first, stop in spans if stop - first >= shortest]


@given(
    seed=st.integers(0, 999),
    length=st.integers(4, 80),
    widths=st.tuples(*[st.sampled_from([1, 3, 7])] * 2),
    gap=st.integers(0, 4),
    shortest=st.integers(0, 4),
    step=st.integers(1, 30),
)
def test_a_stream_gives_the_events_of_a_plain_loop(seed, length, widths, gap, shortest, step):
    rng = np.random.default_rng(seed)
    activity = rng.random((length, 2), np.float32)
    angles = rng.uniform(-80, 80, (length, 2, 2)).astype(np.float32)
    median = {label: width / 10 for label, width in zip(CLASSES, widths, strict=True)}
    settings = DetectionSettings(median=median, max_gap=gap / 10, min_duration=shortest / 10)
    blocks = [
        {"activity": activity[i : i + 7], "direction": angles[i : i + 7]}
        for i in range(0, length, 7)
    ]
    found = Detections.concatenate(
        list(EventDetector(CLASSES, GRID, settings).stream(blocks, "a", step=step))
    )

    for column, label in enumerate(CLASSES):
        spans = [(e.onset, e.offset) for _, e in found.events if e.label == label]
        assert spans == by_hand(activity[:, column], widths[column], gap, shortest)
        own = found.frames.rows(found.frames.label == column)
        assert own.frame.tolist() == [
            f for a, b in spans for f in range(round(a * 10), round(b * 10))
        ]
        np.testing.assert_array_equal(own.azimuth, angles[own.frame, column, 0])


@given(st.integers(0, 999), st.lists(st.integers(0, 200), min_size=1, max_size=3))
def test_the_median_filter_is_scipys_also_for_wide_windows(seed, reach):
    active = np.random.default_rng(seed).random((450, len(reach))) < 0.5
    expected = [
        ndimage.median_filter(own.astype(int), 2 * wide + 1, mode="nearest")
        for own, wide in zip(active.T, reach, strict=True)
    ]
    np.testing.assert_array_equal(median_filter(active, np.array(reach)).T, expected)


def test_an_events_direction_is_its_median_also_behind_the_listener():
    angles = np.array(
        [[[179, 10]], [[-179, 10]], [[-178, 10]], [[20, -40]], [[178, 10]]], np.float32
    )
    detector = EventDetector(("cat",), GRID, DetectionSettings())
    ((_, event),) = detector.detect(
        [{"activity": np.ones((5, 1), np.float32), "direction": angles}], "a"
    ).events
    assert (event.azimuth, event.elevation) == (179, 10)


def test_options_change_only_the_classes_that_they_name():
    tuned = DetectionSettings(threshold={"cat": 0.2, "dog": 0.7}, median=0.3)
    changed = override(tuned, {"threshold": {"dog": 0.4}, "median": None}, CLASSES)
    assert (changed.threshold, changed.median) == ({"cat": 0.2, "dog": 0.4}, 0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 1.5}, "--threshold"),
        ({"threshold": float("nan")}, "--threshold"),
        ({"max_gap": -1}, "--max-gap"),
        ({"threshold": {"dgo": 0.4}}, "did you mean 'dog'"),
    ],
)
def test_an_impossible_option_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        override(DetectionSettings(), options, CLASSES)
