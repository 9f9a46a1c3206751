"""Metrics over all thresholds, against taking the thresholds one at a time."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedtool.core.events import Event
from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings
from sedtool.core.track import Track
from sedtool.detection.detector import EventDetector
from sedtool.detection.filters import filtered
from sedtool.io import spill
from sedtool.metrics import psds, sweep
from sedtool.metrics.areas import count_areas
from sedtool.metrics.best_f import count_best_f
from sedtool.metrics.event import Collar, count_events
from sedtool.metrics.psds import PSDS1, Scenario, count_psds, count_psds_points
from sedtool.metrics.segment import count_segments
from tests.metrics.cases import (
    CLASSES,
    DURATIONS,
    FRAME,
    detected,
    events,
    frame_scores,
    table,
    thresholds,
)

seeds = st.integers(0, 10**6)
# No share of these short events equals one of the criteria, so rounding cannot tell the two apart.
shares = st.sampled_from([0.101, 0.501, 0.701])
scenarios = st.builds(Scenario, shares, shares, shares, st.sampled_from([0.0, 0.5]), st.just(0.5))


def of_classes(scores, figure):
    return [scores["classes"][label][figure] for label in CLASSES]


@given(events(step=FRAME), seeds, scenarios, st.sampled_from([1, 40, 10**6]))
def test_exact_psds_equals_that_of_every_operating_point(reference, seed, scenario, cells):
    reference, scores = table(reference), frame_scores(seed)
    scenario = replace(scenario, max_efpr=3000)
    points = [detected(scores, threshold) for threshold in thresholds(scores)]
    expected = count_psds_points(reference, points, DURATIONS, scenario=scenario).scores()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweep, "CELLS_PER_STRIP", cells)
        patch.setattr(psds, "CELLS_PER_STRIP", cells)
        patch.setattr(spill, "BYTES_IN_MEMORY", cells)
        found = count_psds(reference, scores, DURATIONS, scenario=scenario).scores()
    assert found["psds"] == pytest.approx(expected["psds"], nan_ok=True)
    assert of_classes(found, "psds") == pytest.approx(of_classes(expected, "psds"), nan_ok=True)


def test_psds_is_the_area_under_the_staircase():
    # The false alarm scores above the second event. One in 18 s is 200 an hour.
    reference = table({"a": [Event(0, 1, "cat"), Event(2, 3, "cat")]})
    values = np.zeros((6, 3))
    values[[0, 2, 4], 0] = 0.9, 0.5, 0.7
    scores = [
        Track(own, TimeGrid(Fraction(1)), tuple(CLASSES))
        for own in (values, values * 0, values * 0)
    ]
    tally = count_psds(reference, scores, DURATIONS, scenario=replace(PSDS1, max_efpr=400))
    assert tally.scores()["psds"] == pytest.approx((0.5 * 200 + 1 * 200) / 400)


@given(events(step=FRAME), seeds)
def test_best_f_is_the_best_of_every_threshold_and_names_it(reference, seed):
    reference, scores, collar = table(reference), frame_scores(seed), Collar(0.5)

    def f_measures(threshold):
        tally = count_events(reference, detected(scores, threshold), collar=collar)
        return of_classes(tally.scores(), "f_measure")

    best = count_best_f(reference, scores, collar=collar).scores()
    expected = np.max([f_measures(threshold) for threshold in thresholds(scores)], axis=0)
    assert of_classes(best, "f_measure") == pytest.approx(expected, nan_ok=True)
    for label, threshold in enumerate(of_classes(best, "threshold")):
        assert np.isnan(threshold) or f_measures(threshold)[label] == pytest.approx(expected[label])


@given(events(), seeds)
def test_areas_are_those_of_segment_scores_at_every_threshold(reference, seed):
    reference, scores = table(reference), frame_scores(seed, levels=20)
    if not len(reference):
        return
    points = [
        count_segments(reference, detected(scores, threshold), durations=DURATIONS).scores()[
            "micro"
        ]
        for threshold in thresholds(scores)[::-1]
    ]
    recall, precision, specificity = (
        np.array([point[name] for point in points])
        for name in ("recall", "precision", "specificity")
    )
    areas = count_areas(reference, scores, DURATIONS).scores()["micro"]
    assert areas["average_precision"] == pytest.approx(np.diff(recall) @ precision[1:])
    assert areas["auroc"] == pytest.approx(-np.diff(specificity) @ recall[:-1])


lengths = st.sampled_from([0, 0.25, 0.5, 0.6, 0.75, 1.3, 9])


@given(seeds, st.builds(DetectionSettings, median=lengths, max_gap=lengths, min_duration=lengths))
def test_filtered_levels_give_the_detectors_events_at_every_threshold(seed, settings):
    scores, grid = frame_scores(seed), TimeGrid(Fraction(FRAME))
    levels = [filtered(track, settings) for track in scores]
    for threshold in thresholds(scores):
        detector = EventDetector(CLASSES, grid, replace(settings, threshold=threshold))
        expected = detector.detect([{"activity": scores[0].values}], "a").events
        found = detected(levels, threshold).by_recording()["a"]
        spans = [sorted((e.onset, e.offset, e.label) for _, e in own) for own in (found, expected)]
        assert spans[0] == spans[1]
