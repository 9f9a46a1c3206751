"""How many events each class has, and for how long it is active, in each stretch of time."""

from dataclasses import dataclass

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, overlay, ranges


@dataclass(frozen=True)
class Activity:
    """A row for each cell: the part of one recording that lies in one period.

    `count` and `active` are (cells, classes). `recorded` is NaN where the duration is unknown.
    `pieces` are each class's active time, cut at the edges of all its events and of the periods.
    """

    recordings: tuple[str, ...]
    recording: np.ndarray
    period: np.ndarray
    recorded: np.ndarray
    count: np.ndarray
    active: np.ndarray
    onset_cell: np.ndarray  # of each event
    pieces: Spans
    piece_cell: np.ndarray


def measure_activity(
    events: EventTable, durations: np.ndarray, *, starts: np.ndarray, period: float
) -> Activity:
    """Count events and add up active time in each period of each recording.

    Period k covers `[k * period, (k + 1) * period)` of the clock on which `starts` are given.
    An event counts in the period of its onset, and its time is shared among all that it spans.
    Events of one class that overlap are active once, and none is active after its recording ends.
    """
    first, phase = np.divmod(starts, period)
    known = ~np.isnan(durations)
    ends = np.where(known, durations, 0)
    np.maximum.at(ends, events.recording, np.where(known[events.recording], 0, events.offset))
    periods = np.maximum(np.ceil((phase + ends) / period), 1).astype(np.intp)
    recording, step = ranges(np.zeros_like(periods), periods)
    first_cell = periods.cumsum() - periods
    classes = len(events.classes)

    def within(spans: Spans, owner: np.ndarray, k: np.ndarray) -> Spans:
        left = k * period - phase[owner]
        return Spans(
            spans.group, np.maximum(spans.start, left), np.minimum(spans.stop, left + period)
        )

    def step_at(owner: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        return np.minimum((phase[owner] + seconds) // period, periods[owner] - 1).astype(np.intp)

    def totals(cell: np.ndarray, label: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        sums = np.bincount(cell * classes + label, weights, minlength=len(step) * classes)
        return sums.reshape(len(step), classes)

    cell = first_cell[events.recording] + step_at(events.recording, events.onset)
    count = totals(cell, events.label, None)

    limit = ends[events.recording]
    union, _ = overlay(Spans(events.groups, *np.minimum([events.onset, events.offset], limit)))
    owner = union.group // max(classes, 1)
    piece, k = ranges(step_at(owner, union.start), step_at(owner, union.stop) + 1)
    pieces = within(union.pick(piece), owner[piece], k)
    has_length = pieces.length > 0
    pieces, piece_cell = pieces.pick(has_length), (first_cell[owner[piece]] + k)[has_length]

    whole = Spans(recording, np.zeros(len(step)), durations[recording])
    return Activity(
        recordings=events.recordings,
        recording=recording,
        period=first[recording] + step,
        recorded=within(whole, recording, step).length,
        count=count,
        active=totals(piece_cell, pieces.group % max(classes, 1), pieces.length),
        onset_cell=cell,
        pieces=pieces,
        piece_cell=piece_cell,
    )
