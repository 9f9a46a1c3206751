"""Labels that stop early are noticed, and complete ones pass."""

import numpy as np
import pytest

from sedtool.core.checked import merge
from sedtool.core.events import Event, EventTable
from sedtool.core.labels import Labels
from sedtool.core.partial_labels import with_evident_checked_time


def checked_until(onsets):
    """For minutes of audio with these onsets, where the checked time of those that are cut ends."""
    events = {str(n): [Event(t, t + 0.2, "owl") for t in own] for n, own in enumerate(onsets)}
    labels = Labels("labels", EventTable.of(events))
    checked = with_evident_checked_time(labels, dict.fromkeys(events, 60.0)).checked
    return {int(name): row.offset for name, row in checked or ()}


def calls(rng, mean, recordings=12):
    return [np.sort(rng.uniform(0, 59, rng.poisson(mean))) for _ in range(recordings)]


@pytest.mark.parametrize("seed", range(5))
def test_labels_that_stop_early_are_checked_to_their_last_event(seed, caplog):
    complete = calls(np.random.default_rng(seed), 30)
    for kept in [own[own < 20] for own in complete], [own[:4] for own in complete]:
        assert checked_until(kept) == {number: own[-1] + 0.2 for number, own in enumerate(kept)}
    assert "--checked whole" in caplog.text


@pytest.mark.parametrize("mean", [0.1, 1, 5, 30])
@pytest.mark.parametrize("recordings", [1, 4, 50])
def test_complete_labels_pass_however_rare_the_class(mean, recordings):
    rng = np.random.default_rng(0)
    assert not any(checked_until(calls(rng, mean, recordings)) for _ in range(30))


def test_rare_bouts_and_clips_that_begin_with_their_call_pass():
    rng = np.random.default_rng(0)
    for _ in range(30):
        bouts = [rng.uniform(0, 55) + np.arange(12) * 0.3 for _ in range(3)]
        assert not checked_until([*bouts, *[[]] * 20])
    assert not checked_until([[0.5]] * 100)


def test_tags_beside_labels_that_stop_early_stay_whole():
    events = {str(n): [Event(t, t + 0.2, "owl") for t in range(1, 12)] for n in range(6)}
    tags = Labels.of_tags("tags", {"tagged": ["owl"], "negative": []})
    names = [*events, "tagged", "negative"]
    labels = merge([Labels("events", EventTable.of(events)), tags]).for_recordings(names)
    assert with_evident_checked_time(labels, dict.fromkeys(names, 60.0)).partly_checked == (
        *events,
    )
