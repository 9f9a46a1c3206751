import numpy as np
import pytest

from sedtool.core.events import Event, EventTable
from sedtool.core.movement import as_frames, whole_events


@pytest.mark.parametrize("seed", range(20))
def test_shuffled_pieces_join_into_the_events_they_were_cut_from(seed):
    rng = np.random.default_rng(seed)
    # Onsets are even and offsets odd, so that no two whole events touch, though they may overlap.
    spans = [(2 * a, 2 * (a + b) + 1, str(c)) for a, b, c in rng.integers(0, 4, (8, 3)).tolist()]
    pieces = [Event(t, t + 1, c, None, 10 * t, 0) for on, off, c in spans for t in range(on, off)]
    whole = whole_events(EventTable.of({"a": rng.permutation(np.array(pieces)), "b": pieces[:1]}))
    joined = [event for name, event in whole if name == "a"]
    assert sorted((e.label, e.onset) for e in joined) == sorted((c, on) for on, _, c in spans)
    assert sorted((e.label, e.offset) for e in joined) == sorted((c, off) for _, off, c in spans)


def test_the_mean_direction_goes_the_short_way_round():
    pieces = [Event(0, 1, "car", None, 170, 0), Event(1, 2, "car", None, -150, 0)]
    [(_, event)] = whole_events(EventTable.of({"a": pieces}))
    assert event == Event(0, 2, "car", None, -170, 0)


def test_touching_events_without_directions_stay_apart():
    assert len(whole_events(EventTable.of({"a": [Event(0, 1, "x"), Event(1, 2, "x")]}))) == 2


@pytest.mark.parametrize("event", [(0, 0.2, "1"), (0.05, 0.15, "1"), (0, 0.1, "car")])
def test_other_events_are_not_taken_for_frames(event):
    assert as_frames(EventTable.of({"a": [Event(*event, None, 0, 0)]})) is None
