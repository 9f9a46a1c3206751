"""How long the labelled events last, and the pauses between them."""

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, union

TOUCHING = 1e-6  # seconds


def event_lengths(events: EventTable) -> tuple[np.ndarray, np.ndarray]:
    """Return each event's seconds and class. Rows that touch or overlap count as one event."""
    joined = _joined(events)
    return joined.length, joined.group % max(len(events.classes), 1)


def time_scale(events: EventTable) -> float:
    """Return the seconds that a model has to resolve, or infinity without events.

    A quarter of the events are shorter than this, or a quarter follow another of their class
    after a shorter pause.
    """
    joined = _joined(events)
    if not len(joined.group):
        return np.inf
    pauses = np.where(np.diff(joined.group) == 0, joined.start[1:] - joined.stop[:-1], np.inf)
    quartiles = np.quantile([joined.length, [*pauses, np.inf]], 0.25, axis=1, method="lower")
    return float(quartiles.min())


def _joined(events: EventTable) -> Spans:
    """Return the events in order, grouped by recording and class."""
    events = events.rows(events.offset > events.onset)
    group = events.recording * len(events.classes) + events.label
    joined = union(Spans(group, events.onset, events.offset + TOUCHING))
    return joined._replace(stop=joined.stop - TOUCHING)
