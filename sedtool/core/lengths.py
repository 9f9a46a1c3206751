"""How long the labelled events last."""

import numpy as np

from sedtool.core.events import EventTable

TOUCHING = 1e-6  # seconds


def event_lengths(events: EventTable) -> tuple[np.ndarray, np.ndarray]:
    """Return each event's seconds and class. Events of a class that touch or overlap are one."""
    events = events.rows(events.offset > events.onset)
    if not len(events):
        return np.empty(0), np.empty(0, np.intp)
    events = events.rows(np.lexsort((events.onset, events.label, events.recording)))
    # Each class of each recording gets a stretch of one long time axis.
    lane = np.cumsum(np.diff(events.recording * len(events.classes) + events.label, prepend=-1) > 0)
    start = lane * (np.ptp([events.onset, events.offset]) + 1)
    onset, reached = start + events.onset, np.maximum.accumulate(start + events.offset)
    heads = np.flatnonzero(np.concatenate([[True], onset[1:] > reached[:-1] + TOUCHING]))
    return np.maximum.reduceat(events.offset, heads) - events.onset[heads], events.label[heads]
