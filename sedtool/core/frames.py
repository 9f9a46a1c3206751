"""Convert between tables with a row for each event and tables with a row for each frame."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.grid import TimeGrid
from sedtool.core.movement import whole_events
from sedtool.core.spans import Spans, ranges, union

MAX_FRAMES = 100_000_000


def to_frames(table: EventTable | FrameTable, hop: Fraction) -> FrameTable:
    """The table with a row for each active source in each frame of `hop` seconds.

    An event fills every frame that it touches. Frames of another hop are sampled at the centres
    of the new ones.
    """
    if isinstance(table, EventTable):
        grid = TimeGrid(hop)
        first, stop = np.floor(grid.position(table.onset)), np.ceil(grid.position(table.offset))
        return fill_frames(table, hop, first, stop)
    if table.hop == hop:
        return table
    old, new = (table.hop / hop).as_integer_ratio()
    first, stop = (
        -((new - 2 * old * edge) // (2 * new)) for edge in (table.frame, table.frame + 1)
    )
    row, frame = ranges(first, stop)
    return replace(table.rows(row), hop=hop, frame=frame)


def fill_frames(
    events: EventTable, hop: Fraction, first: np.ndarray, stop: np.ndarray
) -> FrameTable:
    """A row with each event's direction for every frame from its `first` to before its `stop`."""
    if (stop - first).sum() > MAX_FRAMES:
        raise InputError(
            f"the events fill more than {MAX_FRAMES:,} frames; "
            "check that times are in seconds, or score fewer recordings at once"
        )
    row, frame = ranges(np.maximum(first, 0).astype(np.int64), stop.astype(np.int64))
    if len(events) and (events.azimuth is None or events.elevation is None):
        raise ValueError("the events have no directions")
    azimuth, elevation = (
        np.zeros(0) if angles is None else angles[row]
        for angles in (events.azimuth, events.elevation)
    )
    return FrameTable(
        recordings=events.recordings,
        classes=events.classes,
        recording=events.recording[row],
        label=events.label[row],
        hop=hop,
        frame=frame,
        azimuth=azimuth,
        elevation=elevation,
    )


def to_events(table: EventTable | FrameTable) -> EventTable:
    """The table as whole events.

    Each run of frames in which a class is active becomes one event without a direction. The pieces
    of a moving source (see `core.movement`) are joined.
    """
    if isinstance(table, EventTable):
        return whole_events(table)
    runs, grid = union(Spans(table.groups, table.frame, table.frame + 1)), TimeGrid(table.hop)
    recording, label = np.divmod(runs.group, max(len(table.classes), 1))
    return EventTable(
        recordings=table.recordings,
        classes=table.classes,
        recording=recording,
        label=label,
        onset=grid.seconds(runs.start),
        offset=grid.seconds(runs.stop),
    )
