"""Segment-based scores, as sed_eval computes them."""

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, overlay
from sedtool.metrics.hits import HitTally
from sedtool.metrics.tally import Count, Scores, aligned


def segment_scores(reference: EventTable, estimate: EventTable, *, segment: float = 1.0) -> Scores:
    """The scores of `count_segments`, such as `["micro"]["error_rate"]`."""
    return count_segments(reference, estimate, segment=segment).scores()


def count_segments(
    reference: EventTable,
    estimate: EventTable,
    *,
    segment: float = 1.0,
    durations: np.ndarray | None = None,
) -> HitTally:
    """Compare which classes are active in each stretch of `segment` seconds.

    Each of the reference's recordings lasts for its entry of `durations`, or else until the last
    offset on either side. Runs of segments are counted whole, so short segments cost no more.
    """
    reference, estimate = aligned(reference, estimate)
    seconds = last_offsets(reference, estimate) if durations is None else durations
    segments = segments_in(seconds, segment, limit=2**52)
    pieces, depths = overlay(
        active_segments(reference, segment, segments), active_segments(estimate, segment, segments)
    )
    annotated, detected = depths[0] > 0, depths[1] > 0
    recording, label = np.divmod(pieces.group, max(len(reference.classes), 1))

    def count(which: np.ndarray) -> Count:
        return Count(recording[which], label[which], pieces.length[which])

    pooled = pieces._replace(group=recording)
    errors, (misses, false_alarms) = overlay(pooled.pick(~detected), pooled.pick(~annotated))
    return HitTally(
        classes=reference.classes,
        hits=count(annotated & detected),
        references=count(annotated),
        false_alarms=count(~annotated),
        substitutions=Count(errors.group, amount=np.minimum(misses, false_alarms) * errors.length),
        segments=Count.each(segments),
        seconds=None if durations is None else Count.each(durations),
    )


def segments_in(seconds: np.ndarray, segment: float, *, limit: float) -> np.ndarray:
    """How many segments each recording has. All together may have at most `limit`."""
    segments = np.ceil(seconds / segment)
    if segments.sum() > limit:
        raise InputError(
            f"{seconds.sum():.3g} s in segments of {segment:g} s is more than {limit:.1g} of them; "
            "check that times are in seconds, or give a longer --segment"
        )
    return segments.astype(np.int64)


def last_offsets(*tables: EventTable) -> np.ndarray:
    """When the last event of each recording ends, in any of the tables."""
    seconds = np.zeros(len(tables[0].recordings))
    for events in tables:
        np.maximum.at(seconds, events.recording, events.offset)
    return seconds


def active_segments(events: EventTable, segment: float, segments: np.ndarray) -> Spans:
    """The segments that each event touches, grouped by recording and class."""
    # The division has no tolerance, so that 0.3 / 0.1 falls in segment 2 as it does in sed_eval.
    last = segments[events.recording]
    start = np.clip(np.floor(events.onset / segment), 0, last).astype(np.int64)
    stop = np.clip(np.ceil(events.offset / segment), start, last).astype(np.int64)
    return events.class_spans()._replace(start=start, stop=stop)
