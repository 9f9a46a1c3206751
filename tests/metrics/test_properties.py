"""What every metric must do."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedtool.core.events import Event
from sedtool.metrics.areas import count_areas
from sedtool.metrics.best_f import count_best_f
from sedtool.metrics.dcase2019 import count_dcase2019
from sedtool.metrics.event import Collar, count_events
from sedtool.metrics.intersection import count_intersections
from sedtool.metrics.located import count_dcase2022, count_dcase2024
from sedtool.metrics.psds import PSDS2, count_psds, count_psds_points
from sedtool.metrics.segment import count_segments
from sedtool.metrics.seld import count_seld
from tests.metrics.cases import RECORDINGS, SECONDS, events, frame_scores, table

WIDE = replace(PSDS2, max_efpr=3000, alpha_st=0)


def seconds(reference):
    return np.full(len(reference.recordings), SECONDS)


OF_EVENTS = {
    "segment": count_segments,
    "event": lambda true, found: count_events(true, found, collar=Collar(1)),
    "intersection": count_intersections,
    "points": lambda true, found: count_psds_points(true, [found], seconds(true), scenario=WIDE),
    "seld": count_seld,
    "dcase2019": count_dcase2019,
    "dcase2022": count_dcase2022,
    "dcase2024": lambda true, found: count_dcase2024(true, found, distances=False),
}
OF_SCORES = {
    "psds": lambda true, scores: count_psds(true, scores, seconds(true), scenario=WIDE),
    "auc": lambda true, scores: count_areas(true, scores, seconds(true)),
    "best-f": lambda true, scores: count_best_f(true, scores, collar=Collar(1)),
}
PERFECT = {"f_measure": 1, "psds": 1, "frame_recall": 1}
PERFECT |= dict.fromkeys(("error_rate", "doa_error", "localization_error", "seld_score"), 0)

# Recordings in any order, some left out and some repeated, as in a fold or a resample.
draws = st.lists(st.sampled_from(range(len(RECORDINGS))), min_size=1, max_size=4)
quick = settings(max_examples=15)


def flat(tree, prefix=""):
    if not isinstance(tree, dict):
        return {} if prefix.endswith("threshold") else {prefix: tree}
    return {k: v for key, own in tree.items() for k, v in flat(own, f"{prefix}.{key}").items()}


def drawn(events, draw):
    picked = {f"copy{place}": events[RECORDINGS[index]] for place, index in enumerate(draw)}
    return table(picked, recordings=tuple(picked))


@pytest.mark.parametrize("metric", OF_EVENTS)
@quick
@given(events())
def test_a_reference_scores_perfectly_against_itself(metric, reference):
    reference = table(
        reference | {"c": [*reference["c"], Event(1, 2, "cat", azimuth=0, elevation=0)]}
    )
    scores = OF_EVENTS[metric](reference, reference).scores()
    overall = scores.get("micro", scores)
    figures = {name: overall[name] for name in PERFECT if name in overall}
    assert figures
    assert figures == pytest.approx({name: PERFECT[name] for name in figures})


@pytest.mark.parametrize("metric", OF_EVENTS)
@quick
@given(events(), events(), draws)
def test_weights_equal_scoring_the_drawn_recordings_in_any_order(metric, reference, estimate, draw):
    count, weights = OF_EVENTS[metric], np.bincount(draw, minlength=len(RECORDINGS))
    weighted = count(table(reference), table(estimate)).scores(weights)
    expected = count(drawn(reference, draw), drawn(estimate, draw)).scores()
    assert flat(weighted) == pytest.approx(flat(expected), nan_ok=True)


@pytest.mark.parametrize("metric", OF_SCORES)
@quick
@given(events(), st.integers(0, 10**6), draws)
def test_weights_equal_sweeping_the_drawn_recordings_in_any_order(metric, reference, seed, draw):
    count, scores = OF_SCORES[metric], frame_scores(seed)
    weighted = count(table(reference), scores).scores(np.bincount(draw, minlength=len(RECORDINGS)))
    expected = count(drawn(reference, draw), [scores[index] for index in draw]).scores()
    assert flat(weighted) == pytest.approx(flat(expected), nan_ok=True)
