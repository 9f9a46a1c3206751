"""The official scorer of DCASE 2019 task 3, with the quirks that published results include."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.frames import fill_frames, to_events, to_frames
from sedtool.io.annotations.frame_files import HOP_2019, on_2019_grid
from sedtool.metrics.segment import count_segments
from sedtool.metrics.seld import SeldTally, localize, sources
from sedtool.metrics.tally import Count, aligned

FRAMES = 3000
FRAMES_PER_BLOCK = 50
LONGEST_SECONDS = 70


def count_dcase2019(
    reference: EventTable | FrameTable,
    estimate: EventTable | FrameTable,
    *,
    durations: np.ndarray | None = None,
) -> SeldTally:
    """Score the first minute of each recording.

    Estimated frames are taken as submitted, so their directions are rounded down to the grid;
    `on_2019_grid` prepares a system's output. Estimated events get that preparation here.
    """
    reference, estimate = aligned(reference, estimate)
    _refuse_long(reference, estimate, durations)
    true, found = _frames(reference), _frames(estimate)
    if isinstance(estimate, EventTable):
        found = on_2019_grid(found)
    frames = np.full(len(reference.recordings), FRAMES)
    true, found = sources(_floored(true), frames), sources(_floored(found), frames)
    segments = count_segments(_blocks(true), _blocks(found), durations=frames * float(HOP_2019))
    # The angles are divided by all estimated directions, so unpaired ones lower the error.
    estimated = Count.each(np.bincount(found.recording, minlength=len(frames)))
    return replace(localize(true, found, frames, segments), directions=estimated)


def _frames(table: EventTable | FrameTable) -> FrameTable:
    if isinstance(table, FrameTable):
        return to_frames(table, HOP_2019)
    # An event includes the frame that follows its end.
    return fill_frames(table, HOP_2019, np.floor(table.onset * 50), np.ceil(table.offset * 50) + 1)


def _floored(table: FrameTable) -> FrameTable:
    """The table with its angles rounded down to the scorer's grid of 10 degrees."""
    return replace(
        table,
        azimuth=np.floor(table.azimuth.clip(-180, 170) / 10) * 10,
        elevation=np.floor(table.elevation.clip(-40, 40) / 10) * 10,
    )


def _blocks(table: FrameTable) -> EventTable:
    """Activity in whole seconds. The last frame of each second is not looked at."""
    block, within = np.divmod(table.frame, FRAMES_PER_BLOCK)
    seen = np.flatnonzero(within < FRAMES_PER_BLOCK - 1)
    one_row = np.full((len(table.recordings), len(table.classes), FRAMES // FRAMES_PER_BLOCK), -1)
    one_row[table.recording[seen], table.label[seen], block[seen]] = seen
    return to_events(replace(table, hop=Fraction(1), frame=block).rows(one_row[one_row >= 0]))


def _refuse_long(
    reference: EventTable | FrameTable,
    estimate: EventTable | FrameTable,
    durations: np.ndarray | None,
) -> None:
    seconds = np.zeros(len(reference.recordings)) if durations is None else durations.copy()
    for table in (reference, estimate):
        ends = table.offset if isinstance(table, EventTable) else table.frame * float(table.hop)
        np.maximum.at(seconds, table.recording, ends)
    if seconds.max(initial=0) > LONGEST_SECONDS:
        raise InputError(
            f"{reference.recordings[seconds.argmax()]}: lasts {seconds.max():.0f} s, and dcase2019"
            " would score only its first minute; use --metric seld"
        )
