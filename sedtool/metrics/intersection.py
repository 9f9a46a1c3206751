"""Intersection-based scores of one set of detections, as psds_eval computes them."""

from dataclasses import dataclass

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, overlaps, union
from sedtool.metrics.hits import HitTally
from sedtool.metrics.tally import Count, aligned


@dataclass(frozen=True)
class Criteria:
    """How much of an event has to be covered, as a share of its length."""

    dtc: float = 0.5  # A detection is accepted if references of its class cover this much of it.
    gtc: float = 0.5  # A reference is a hit if accepted detections cover this much of it.
    cttc: float = 0.3  # A false alarm is a cross-trigger if another class covers this much of it.


def count_intersections(
    reference: EventTable,
    estimate: EventTable,
    *,
    criteria: Criteria = Criteria(),
    durations: np.ndarray | None = None,
) -> HitTally:
    """Count references that accepted detections cover, and detections that are not accepted."""
    reference, estimate = aligned(with_length(reference), with_length(estimate))
    hit, false = hits_and_false_alarms(reference, estimate, criteria)
    return HitTally(
        classes=reference.classes,
        hits=Count.rows(reference, hit),
        references=Count.rows(reference),
        false_alarms=Count.rows(estimate, false),
        seconds=None if durations is None else Count.each(durations),
    )


def with_length(events: EventTable) -> EventTable:
    """The events that have a length. No share of the others can be covered."""
    return events.rows(events.offset > events.onset)


def hits_and_false_alarms(
    reference: EventTable, estimate: EventTable, criteria: Criteria
) -> tuple[np.ndarray, np.ndarray]:
    """Which references are hits, and which detections are false alarms."""
    true, found = reference.class_spans(), estimate.class_spans()
    accepted = _covered_share(found, true) >= criteria.dtc
    # In the union, a stretch that is detected twice covers no more than if it were detected once.
    return _covered_share(true, union(found.pick(accepted))) >= criteria.gtc, ~accepted


def cross_triggers(
    reference: EventTable, false_alarms: EventTable, criteria: Criteria
) -> tuple[np.ndarray, np.ndarray]:
    """Every (false alarm, other class) in which that class covers enough of the false alarm."""
    alarms, classes = false_alarms.recording_spans(), len(reference.classes)
    alarm, true, shared = overlaps(alarms, reference.recording_spans())
    pairs, pair = np.unique(alarm * classes + reference.label[true], return_inverse=True)
    share = np.bincount(pair, shared / alarms.length[alarm])
    alarm, label = np.divmod(pairs, max(classes, 1))
    crossed = (share >= criteria.cttc) & (label != false_alarms.label[alarm])
    return alarm[crossed], label[crossed]


def _covered_share(spans: Spans, cover: Spans) -> np.ndarray:
    span, _, shared = overlaps(spans, cover)
    return np.bincount(span, shared / spans.length[span], minlength=len(spans.group))
