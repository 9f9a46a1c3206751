from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from sedtool.core.directions import to_vectors
from sedtool.core.errors import InputError
from sedtool.core.events import Event, EventTable
from sedtool.core.frames import to_frames
from sedtool.metrics.dcase2019 import count_dcase2019
from sedtool.metrics.located import count_dcase2022, count_dcase2024
from sedtool.metrics.seld import count_seld


def scene(*events):
    """Each event is (onset, offset, label, azimuth) or has an elevation too."""
    rows = [Event(*row[:3], azimuth=row[3], elevation=(*row, 0)[4]) for row in events]
    return EventTable.of({"a": rows})


def test_179_and_minus_179_are_2_degrees_apart():
    reference, estimate = scene((0, 1, "dog", 179)), scene((0, 1, "dog", -179))
    assert count_seld(reference, estimate).scores()["doa_error"] == pytest.approx(2)
    assert count_dcase2022(reference, estimate).scores()["localization_error"] == pytest.approx(2)


def test_seld_by_hand():
    # reference  |dog at 0----------|
    # estimate   |dog at 30|                  |cat|
    reference, estimate = scene((0, 2, "dog", 0)), scene((0, 1, "dog", 30), (3, 3.5, "cat", 90))
    scores = count_seld(reference, estimate, durations=np.array([4.0])).scores()
    figures = [scores[name] for name in ("error_rate", "f_measure", "doa_error", "frame_recall")]
    assert figures == pytest.approx([1, 0.5, 30, 2.5 / 4])
    assert scores["seld_score"] == pytest.approx((1 + 0.5 + 30 / 180 + 1.5 / 4) / 4)


def test_false_alarms_lower_the_official_doa_error_but_not_ours():
    reference, estimate = scene((0, 1, "dog", 0)), scene((0, 1, "dog", 40), (5, 6, "dog", 0))
    assert count_dcase2019(reference, estimate).scores()["doa_error"] == pytest.approx(20)
    assert count_seld(reference, estimate).scores()["doa_error"] == pytest.approx(40)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 1000))
def test_directions_are_paired_as_the_hungarian_method_does(references, estimates, seed):
    angles = np.random.default_rng(seed).uniform(
        [-180, -90], [180, 90], (references + estimates, 2)
    )
    true, found = np.split(angles, [references])
    costs = np.degrees(np.arccos(to_vectors(*true.T) @ to_vectors(*found.T).T))
    sides = (scene(*((0, 0.04, "dog", *own) for own in side)) for side in (true, found))
    scores = count_seld(*sides).scores()
    assert scores["doa_error"] == pytest.approx(costs[linear_sum_assignment(costs)].mean())
    assert scores["frame_recall"] == (references == estimates)


@pytest.mark.parametrize("hop", [Fraction(1024, 44100), Fraction(1, 10), Fraction(1, 200)])
def test_frames_of_another_hop_give_one_source_a_frame(hop):
    reference = scene((0, 10, "dog", 20))
    scores = count_seld(reference, to_frames(reference, hop), durations=np.array([10.0])).scores()
    assert (scores["frame_recall"], scores["counts"]["directions"]) == (1, 500)


def test_a_hit_may_be_off_by_exactly_20_degrees():
    reference = scene((0, 1, "dog", 10))
    hits = [
        count_dcase2022(reference, scene((0, 1, "dog", azimuth))).scores()["counts"]["hits"]
        for azimuth in (30, 30.1)
    ]
    assert hits == [1, 0]


def test_false_alarms_count_in_a_recording_without_references():
    tally = count_dcase2024(scene(), scene((0, 1, "dog", 0)), distances=False)
    assert tally.scores()["counts"]["false_alarms"] == 10


def test_dcase2019_refuses_long_recordings():
    with pytest.raises(InputError, match=r"a: lasts 180 s.*--metric seld"):
        count_dcase2019(scene((170, 180, "dog", 0)), scene())
