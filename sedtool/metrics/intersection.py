"""Intersection-based scores of one set of detections, as psds_eval computes them."""

from dataclasses import dataclass

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, overlaps, union
from sedtool.metrics.hits import HitTally
from sedtool.metrics.tally import Count, aligned, class_spans, recording_spans


@dataclass(frozen=True)
class Criteria:
    """The shares of an event that must be covered."""

    dtc: float = 0.5  # Of a detection, by references of its class, for it to be accepted.
    gtc: float = 0.5  # Of a reference, by accepted detections, for it to be a hit.
    cttc: float = 0.3  # Of a false alarm, by another class, for it to be a cross-trigger.


def count_intersections(
    reference: EventTable,
    estimate: EventTable,
    *,
    criteria: Criteria = Criteria(),
    durations: np.ndarray | None = None,
) -> HitTally:
    """Count references that accepted detections cover, and detections that are not accepted."""
    reference, estimate = aligned(with_length(reference), with_length(estimate))
    hit, false = judge(reference, estimate, criteria)
    return HitTally(
        classes=reference.classes,
        hits=Count.rows(reference, hit),
        references=Count.rows(reference),
        false_alarms=Count.rows(estimate, false),
        seconds=None if durations is None else Count.each(durations),
    )


def with_length(events: EventTable) -> EventTable:
    """Without the events of no length, of which no share can be covered."""
    return events.rows(events.offset > events.onset)


def judge(
    reference: EventTable, estimate: EventTable, criteria: Criteria
) -> tuple[np.ndarray, np.ndarray]:
    """Which references are hits, and which detections are false alarms."""
    true, found = class_spans(reference), class_spans(estimate)
    accepted = _covered_share(found, true) >= criteria.dtc
    # In the union, a stretch that is detected twice covers no more than if it were detected once.
    return _covered_share(true, union(found.pick(accepted))) >= criteria.gtc, ~accepted


def cross_triggers(
    reference: EventTable, false_alarms: EventTable, criteria: Criteria
) -> tuple[np.ndarray, np.ndarray]:
    """Every (false alarm, other class) in which that class covers enough of the false alarm."""
    alarms, classes = recording_spans(false_alarms), len(reference.classes)
    alarm, true, shared = overlaps(alarms, recording_spans(reference))
    pairs, pair = np.unique(alarm * classes + reference.label[true], return_inverse=True)
    share = np.bincount(pair, shared / alarms.length[alarm])
    alarm, label = np.divmod(pairs, max(classes, 1))
    crossed = (share >= criteria.cttc) & (label != false_alarms.label[alarm])
    return alarm[crossed], label[crossed]


def _covered_share(spans: Spans, cover: Spans) -> np.ndarray:
    span, _, shared = overlaps(spans, cover)
    return np.bincount(span, shared / spans.length[span], minlength=len(spans.group))
