"""Detection and localization together: the five scores of DCASE 2019, without its quirks."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

import numpy as np

from sedtool.core.events import EventTable, FrameTable
from sedtool.core.frames import to_events, to_frames
from sedtool.core.grid import TimeGrid
from sedtool.metrics.direction_pairs import pair_directions
from sedtool.metrics.hits import HitTally
from sedtool.metrics.segment import count_segments, last_offsets
from sedtool.metrics.tally import Count, Scores, Weights, aligned, ratio

HOP = Fraction(1, 50)

Score = TypeVar("Score", float, np.ndarray)


@dataclass(frozen=True, kw_only=True)
class SeldTally:
    segments: HitTally
    angles: Count
    directions: Count  # What the summed angle is divided by.
    frames: Count
    unequal_frames: Count  # Those in which the two sides have different numbers of sources.

    def scores(self, weights: Weights = None) -> Scores:
        detection = self.segments.scores(weights)
        error_rate, f_measure = detection["micro"]["error_rate"], detection["micro"]["f_measure"]
        directions, frames = self.directions.total(weights), self.frames.total(weights)
        equal_frames = frames - self.unequal_frames.total(weights)
        doa_error = float(ratio(self.angles.total(weights), directions))
        frame_recall = float(ratio(equal_frames, frames))
        counts = {"directions": directions, "frames": frames, "equal_frames": equal_frames}
        return {
            "error_rate": error_rate,
            "f_measure": f_measure,
            "doa_error": doa_error,
            "frame_recall": frame_recall,
            "seld_score": seld_score(error_rate, f_measure, doa_error, frame_recall),
            "counts": detection["counts"] | {name: int(count) for name, count in counts.items()},
        }


def seld_score(error_rate: Score, f_measure: Score, doa_error: Score, frame_recall: Score) -> Score:
    return (error_rate + (1 - f_measure) + doa_error / 180 + (1 - frame_recall)) / 4


def count_seld(
    reference: EventTable | FrameTable,
    estimate: EventTable | FrameTable,
    *,
    durations: np.ndarray | None = None,
) -> SeldTally:
    """Compare classes in segments of 1 s, and directions of any class in frames of 20 ms."""
    reference, estimate = aligned(reference, estimate)
    events = to_events(reference), to_events(estimate)
    segments = count_segments(*events, durations=durations)
    seconds = last_offsets(*events) if durations is None else durations
    frames = np.ceil(TimeGrid(HOP).position(seconds)).astype(np.int64)
    true, found = (sources(to_frames(table, HOP), frames) for table in (reference, estimate))
    return localize(true, found, frames, segments)


def sources(table: FrameTable, frames: np.ndarray) -> FrameTable:
    """The rows within each recording's number of `frames`, in order and without repeats."""
    within = np.flatnonzero(table.frame < frames[table.recording])
    cell = _frame_numbers(table, frames) * len(table.classes) + table.label
    order = within[cell[within].argsort(kind="stable")]
    # Only the few rows that share their frame and class with another can be repeats.
    same = cell[order[1:]] == cell[order[:-1]]
    shared = np.flatnonzero(np.append(same, False) | np.append(False, same))
    columns = np.array([c[order[shared]] for c in (table.elevation, table.azimuth, cell)])
    ranked = np.lexsort(columns)
    repeated = (np.diff(columns[:, ranked]) == 0).all(axis=0)
    return table.rows(np.delete(order, shared[ranked[1:][repeated]]))


def localize(
    true: FrameTable, found: FrameTable, frames: np.ndarray, segments: HitTally
) -> SeldTally:
    """Pair the `sources` of each frame, and count the frames whose numbers of them differ."""
    numbers = _frame_numbers(true, frames), _frame_numbers(found, frames)
    pairs = pair_directions(true, found, *numbers)
    recording, recordings = true.recording[pairs.reference], len(frames)
    surplus = np.delete(numbers[0], pairs.reference), np.delete(numbers[1], pairs.estimate)
    unequal = frames.cumsum().searchsorted(np.union1d(*surplus), "right")
    return SeldTally(
        segments=segments,
        angles=Count.each(np.bincount(recording, pairs.angle, recordings)),
        directions=Count.each(np.bincount(recording, minlength=recordings)),
        frames=Count.each(frames),
        unequal_frames=Count.each(np.bincount(unequal, minlength=recordings)),
    )


def _frame_numbers(table: FrameTable, frames: np.ndarray) -> np.ndarray:
    """Each row's frame, counted through all recordings."""
    return (frames.cumsum() - frames)[table.recording] + table.frame
