"""Moving sources. An event has one direction, so a source that moves is a row of touching events.

In this form movement passes through label tables, features and probabilities like any label.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from sedtool.core.directions import to_angles, to_vectors
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.grid import TimeGrid

# The frame length of the DCASE localization tasks since 2020, in seconds.
STEP = Fraction(1, 10)


def whole_events(events: EventTable) -> EventTable:
    """The events with each moving source's pieces joined into one, which has their mean direction.

    A table without directions is returned as it is.
    """
    if events.azimuth is None or events.elevation is None:
        return events
    first, whole = np.unique(_first_pieces(events), return_inverse=True)
    if len(first) == len(events):
        return events
    offset, vectors = np.zeros(len(first)), np.zeros((len(first), 3))
    np.maximum.at(offset, whole, events.offset)
    seconds = np.maximum(events.offset - events.onset, 1e-9)
    np.add.at(vectors, whole, to_vectors(events.azimuth, events.elevation) * seconds[:, None])
    azimuth, elevation = np.round(to_angles(vectors), 6) + 0.0
    return replace(events.rows(first), offset=offset, azimuth=azimuth, elevation=elevation)


def _first_pieces(events: EventTable) -> np.ndarray:
    """For each row, the row at which its chain of touching events of one class begins."""
    rows = np.flatnonzero(events.offset > events.onset)
    group = events.groups[rows]
    # A key stands for a class in a recording at one instant.
    _, instant = np.unique([events.onset[rows], events.offset[rows]], return_inverse=True)
    starts, ends = group * instant.size + instant.reshape(2, -1)
    by_start, by_end = np.argsort(starts, kind="stable"), np.argsort(ends, kind="stable")
    starts, ends = starts[by_start], ends[by_end]
    # Where several sources share a key, the n-th to start there continues the n-th to end there.
    partner = np.searchsorted(ends, starts) + np.arange(len(rows)) - np.searchsorted(starts, starts)
    continues = partner < np.searchsorted(ends, starts, side="right")
    earlier = np.arange(len(events))
    earlier[rows[by_start[continues]]] = rows[by_end[partner[continues]]]
    while (earlier[earlier] != earlier).any():
        earlier = earlier[earlier]
    return earlier


def as_events(frames: FrameTable) -> EventTable:
    """One event for each row, in the same order, over the classes that occur."""
    grid = TimeGrid(frames.hop)
    events = EventTable(
        recordings=frames.recordings,
        classes=frames.classes,
        recording=frames.recording,
        label=frames.label,
        onset=grid.seconds(frames.frame),
        offset=grid.seconds(frames.frame + 1),
        azimuth=frames.azimuth,
        elevation=frames.elevation,
    )
    return events.reindex(classes=frames.used_classes())


def as_frames(events: EventTable) -> FrameTable | None:
    """The frames that `as_events` was given, or None if the events are anything else.

    Frames are known by their numbered classes, and by each event being exactly one `STEP`.
    """
    classes = class_numbers(events.classes)
    if not len(events) or events.azimuth is None or events.elevation is None or classes is None:
        return None
    frame, stop = TimeGrid(STEP).position([events.onset, events.offset])
    if (frame != frame.round()).any() or (stop != frame + 1).any():
        return None
    frames = FrameTable(
        recordings=events.recordings,
        classes=events.classes,
        recording=events.recording,
        label=events.label,
        hop=STEP,
        frame=frame.astype(np.int64),
        azimuth=events.azimuth,
        elevation=events.elevation,
    )
    return frames.reindex(classes=classes)


def class_numbers(classes: tuple[str, ...]) -> tuple[str, ...] | None:
    """All numbers from "0" to the highest class, or None unless every class is a number."""
    if not all(name.isdecimal() and len(name) < 5 and name == str(int(name)) for name in classes):
        return None
    return tuple(map(str, range(max(map(int, classes), default=-1) + 1)))
