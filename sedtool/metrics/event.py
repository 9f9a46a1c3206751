"""Event-based scores, as sed_eval computes them."""

from dataclasses import dataclass

import numpy as np

from sedtool.core.errors import choose
from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, starting_within
from sedtool.metrics.hits import HitTally
from sedtool.metrics.matching import MATCHINGS, greedy_matching
from sedtool.metrics.tally import Count, aligned


@dataclass(frozen=True)
class Collar:
    """How far an estimate may be off: by `seconds`, or its offset by `rate` of the true length."""

    seconds: float = 0.2
    rate: float = 0.5
    onset_only: bool = False

    def pairs(self, reference: Spans, estimate: Spans) -> tuple[np.ndarray, np.ndarray]:
        """Every (reference, estimate) of one group that lies within the collar."""
        reach = self.seconds + 1e-6
        near = Spans(reference.group, reference.start - reach, reference.start + reach)
        one, other = starting_within(near, estimate)
        true, found = reference.pick(one), estimate.pick(other)
        # These comparisons have no tolerance, so that 0.6 against 0.8 fails as it does in sed_eval.
        timely = np.abs(true.start - found.start) <= self.seconds
        if not self.onset_only:
            allowed = np.maximum(self.seconds, self.rate * true.length)
            timely &= np.abs(true.stop - found.stop) <= allowed
        return one[timely], other[timely]


def count_events(
    reference: EventTable,
    estimate: EventTable,
    *,
    collar: Collar = Collar(),
    matching: str = "optimal",
    durations: np.ndarray | None = None,
) -> HitTally:
    """Match events one to one. Unmatched ones within each other's collar are substitutions."""
    reference, estimate = aligned(reference, estimate)
    true, found = collar.pairs(reference.recording_spans(), estimate.recording_spans())

    same = np.flatnonzero(reference.label[true] == estimate.label[found])
    hits = same[choose(MATCHINGS, matching, "matching")(true[same], found[same])]
    missed, false = np.ones(len(reference), dtype=bool), np.ones(len(estimate), dtype=bool)
    missed[true[hits]] = false[found[hits]] = False

    left_over = np.flatnonzero(missed[true] & false[found])
    swaps = left_over[greedy_matching(true[left_over], found[left_over])]
    return HitTally(
        classes=reference.classes,
        hits=Count.rows(reference, ~missed),
        references=Count.rows(reference),
        false_alarms=Count.rows(estimate, false),
        substitutions=Count.rows(reference, true[swaps]),
        seconds=None if durations is None else Count.each(durations),
    )
