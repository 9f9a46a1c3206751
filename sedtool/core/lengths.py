"""How long the labelled events last, and the pauses between them."""

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, union

TOUCHING = 1e-6  # seconds


def event_lengths(events: EventTable) -> tuple[np.ndarray, np.ndarray]:
    """Return each event's seconds and class. Rows that touch or overlap count as one event."""
    joined = _joined(events)
    return joined.length, joined.group % max(len(events.classes), 1)


def pause_lengths(events: EventTable) -> tuple[np.ndarray, np.ndarray]:
    """Return the seconds and the class of each pause between two events of one class."""
    joined = _joined(events)
    within = np.diff(joined.group) == 0
    labels = joined.group[1:] % max(len(events.classes), 1)
    return (joined.start[1:] - joined.stop[:-1])[within], labels[within]


def time_scale(events: EventTable) -> float:
    """Return the seconds that a model has to resolve, or infinity without events.

    A quarter of the events are shorter than this, or a quarter follow another of their class
    after a shorter pause.
    """
    lengths, pauses = event_lengths(events)[0], pause_lengths(events)[0]
    quarter = len(lengths) // 4
    quartiles = [np.sort(each)[quarter] for each in (lengths, pauses) if len(each) > quarter]
    return float(min(quartiles, default=np.inf))


def _joined(events: EventTable) -> Spans:
    """Return the events in order, grouped by recording and class."""
    events = events.rows(events.offset > events.onset)
    group = events.recording * len(events.classes) + events.label
    joined = union(Spans(group, events.onset, events.offset + TOUCHING))
    return joined._replace(stop=joined.stop - TOUCHING)
