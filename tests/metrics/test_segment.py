import math
from collections import Counter
from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sedtool.core.events import Event, EventTable
from sedtool.metrics.segment import count_segments, segment_scores
from tests.metrics.cases import events, table


def test_wrong_class_is_one_substitution():
    # reference  |car------|car------|
    # estimate   |children-|car------|
    reference = EventTable.of({"a": [Event(0, 2, "car")]})
    estimate = EventTable.of({"a": [Event(0, 1, "children"), Event(1, 2, "car")]})
    scores = segment_scores(reference, estimate)
    errors = [scores["counts"][kind] for kind in ("substitutions", "deletions", "insertions")]
    assert errors == [1, 0, 0]
    assert (scores["micro"]["error_rate"], scores["micro"]["f_measure"]) == (0.5, 0.5)


@given(events(), events(), st.sampled_from([1.0, 0.1, 0.7]))
def test_counts_equal_those_of_sets_of_labels(reference, estimate, segment):
    def active(own, index):
        return {
            e.label
            for e in own
            if math.floor(e.onset / segment) <= index < math.ceil(e.offset / segment)
        }

    expected = Counter()
    for name, index in product(reference, range(70)):
        true, found = active(reference[name], index), active(estimate[name], index)
        misses, alarms = len(true - found), len(found - true)
        expected.update(hits=len(true & found), misses=misses, false_alarms=alarms)
        expected.update(substitutions=min(misses, alarms))
    counts = segment_scores(table(reference), table(estimate), segment=segment)["counts"]
    assert {name: counts[name] for name in expected} == expected


def test_class_never_detected_scores_zero_and_one_never_annotated_has_no_error_rate():
    reference = EventTable.of({"a": [Event(0, 1, "car"), Event(0, 1, "dog")]})
    estimate = EventTable.of({"a": [Event(0, 1, "car"), Event(5, 6, "owl")]})
    scores = segment_scores(reference, estimate)
    assert scores["macro"]["f_measure"] == scores["macro"]["error_rate"] == 0.5
    assert math.isnan(scores["classes"]["owl"]["error_rate"])
    assert scores["micro"]["error_rate"] == 1


def test_false_alarms_per_hour_and_the_cut_at_the_duration():
    reference = EventTable.of({"a": [Event(1790, 1900, "car")]})
    estimate = EventTable.of({"a": [Event(0, 3, "car")]})
    scores = count_segments(reference, estimate, durations=np.array([1800.0])).scores()
    assert scores["micro"]["false_alarms_per_hour"] == 6
    assert scores["counts"]["references"] == 10


def test_a_year_in_segments_of_a_millisecond_needs_no_memory():
    year = EventTable.of({"a": [Event(0, 31_536_000, "hum")]})
    assert segment_scores(year, year, segment=0.001)["counts"]["hits"] == 31_536_000_000
