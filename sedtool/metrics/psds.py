"""The polyphonic sound detection score: the area under a curve of hits against false alarms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, overlaps, ranges
from sedtool.core.track import Sliceable, Track
from sedtool.io.spill import SpillFile
from sedtool.metrics.areas import staircase
from sedtool.metrics.intersection import (
    Criteria,
    cross_triggers,
    hits_and_false_alarms,
    with_length,
)
from sedtool.metrics.sweep import (
    CELLS_PER_STRIP,
    Changes,
    NestedDetections,
    Strip,
    by_threshold,
    strips,
)
from sedtool.metrics.tally import (
    SECONDS_PER_HOUR,
    Count,
    Scores,
    Weights,
    per_class,
    ratio,
)


@dataclass(frozen=True)
class Scenario(Criteria):
    alpha_ct: float = 0.0  # The cost of cross-triggers.
    alpha_st: float = 0.0  # The cost of differences between classes.
    max_efpr: float = 100.0  # Effective false alarms per hour at which the curve ends.


PSDS1 = Scenario(dtc=0.7, gtc=0.7, alpha_st=1.0)
PSDS2 = Scenario(dtc=0.1, gtc=0.1, cttc=0.3, alpha_ct=0.5, alpha_st=1.0)


@dataclass(frozen=True)
class _ClassCurve:
    """One class's hits and errors, as their changes from one operating point to the next."""

    points: int
    hits: Count
    # Each error's recording, operating point and amount, and the class that it cross-triggers
    # (the curve's own for a false alarm). They can be as many as the frames.
    errors: Sequence[Sliceable]


class _Errors(NamedTuple):
    """One strip's changes in the errors against one class, which may wait on disk."""

    against: int
    changes: Sequence[Sliceable]


@dataclass(frozen=True)
class PsdsTally:
    reference: EventTable
    durations: np.ndarray
    scenario: Scenario
    curves: Sequence[_ClassCurve]
    thresholds: int | str  # How many operating points there are, or "all".
    unknown_seconds: Count | None = None  # By class, the time that the reference does not cover.

    def scores(self, weights: Weights = None) -> Scores:
        """The PSDS overall and by class. Classes without references are left out."""
        events, limit = self.reference, self.scenario.max_efpr
        classes = len(events.classes)
        references = Count.rows(events).by_label(weights, classes)
        lengths = Count(events.recording, events.label, events.offset - events.onset)
        present = np.flatnonzero(references).tolist()
        cross_cost = self.scenario.alpha_ct / max(len(present) - 1, 1) * SECONDS_PER_HOUR
        cross_costs = ratio(cross_cost, lengths.by_label(weights, classes), empty=0.0)
        seconds = np.full(classes, Count.each(self.durations).total(weights))
        if self.unknown_seconds:
            seconds -= self.unknown_seconds.by_label(weights, classes)
        alarm_cost = ratio(SECONDS_PER_HOUR, seconds)

        stairs, areas = [], np.full(classes, np.nan)
        for label in present:
            curve = self.curves[label]
            recording, point, amount, against = (column[:] for column in curve.errors)
            cost = np.where(np.arange(classes) == label, alarm_cost, cross_costs)[against]
            cost *= Count(recording, amount=amount).weighted(weights)
            rate = np.bincount(point, cost, curve.points)
            recall = curve.hits.by_label(weights, curve.points).cumsum() / references[label]
            x, y = staircase(rate.cumsum(), recall, limit)
            stairs.append((x, y))
            areas[label] = np.diff(x, append=limit) @ y / limit
        return {
            "psds": self._overall(stairs) if stairs else np.nan,
            "thresholds": str(self.thresholds),
            "classes": per_class(events.classes, {"psds": areas}),
        }

    def _overall(self, stairs: list[tuple[np.ndarray, np.ndarray]]) -> float:
        limit = self.scenario.max_efpr
        steps = np.sort(np.concatenate([x for x, _ in stairs]))
        recall = np.array([y[x.searchsorted(steps, "right") - 1] for x, y in stairs])
        effective = np.maximum(recall.mean(axis=0) - self.scenario.alpha_st * recall.std(axis=0), 0)
        return float(np.diff(steps, append=limit) @ effective / limit)


def count_psds(
    reference: EventTable,
    tracks: Iterable[Track],
    durations: np.ndarray,
    *,
    scenario: Scenario = PSDS1,
) -> PsdsTally:
    """Count at every threshold, as sed_scores_eval. `tracks` follow the reference's order."""
    reference = with_length(reference)
    hits, errors = _all_changes(reference, tracks, scenario)
    curves, spill = [], SpillFile()
    while hits:  # Each class's changes are freed as soon as its curve stands.
        curves.append(_curve(hits.pop(0), errors.pop(0), spill))
    return PsdsTally(reference, durations, scenario, curves, "all")


def _curve(hits: list[Changes], errors: list[_Errors], spill: SpillFile) -> _ClassCurve:
    changes = [Changes(*(column[:] for column in part.changes)) for part in errors]
    levels, (gained, wrong) = by_threshold(hits, changes)
    sizes = [len(part.level) for part in changes]
    against = np.array([part.against for part in errors], np.int16).repeat(sizes)
    columns: list = [wrong.recording, wrong.label, wrong.amount, against]
    return _ClassCurve(len(levels), gained, list(map(spill.keep, columns)))


def _all_changes(
    reference: EventTable, tracks: Iterable[Track], scenario: Scenario
) -> tuple[list[list[Changes]], list[list[_Errors]]]:
    """For each class, what `_class_changes` gives for all strips."""
    labels = range(len(reference.classes))
    hits: list[list[Changes]] = [[] for _ in labels]
    errors: list[list[_Errors]] = [[] for _ in labels]
    spill = SpillFile()
    for strip in strips(reference, tracks):
        # Only cross-triggers need every class's cover at once, which takes much memory.
        covers = {label: _Cover(strip, label) for label in labels} if scenario.alpha_ct else {}
        for label in labels:
            gained, wrong = _class_changes(strip, label, covers, scenario)
            hits[label].append(gained)
            errors[label] += [_Errors(other, list(map(spill.keep, part))) for other, part in wrong]
    return hits, errors


def _class_changes(
    strip: Strip, label: int, covers: dict[int, "_Cover"], scenario: Scenario
) -> tuple[Changes, list[tuple[int, Changes]]]:
    """How one class's hits change, and its errors with the class that each counts against."""
    detections = NestedDetections(strip, label)
    class_cover = covers.get(label) or _Cover(strip, label)
    accepted = np.zeros_like(detections.is_frame)
    accepted[class_cover.covering(detections, detections.is_frame, scenario.dtc)] = True
    false = detections.is_frame & ~accepted
    errors = [(label, detections.changes(np.flatnonzero(false)))]
    for other, cover in covers.items():
        if other != label and cover.events.group.size:
            crossing = cover.covering(detections, false, scenario.cttc)
            errors.append((other, detections.changes(crossing)))
    return class_cover.hits(detections, accepted, scenario.gtc), errors


class _Cover:
    """How the references of one class cover the cells of a strip."""

    def __init__(self, strip: Strip, label: int) -> None:
        self.events = events = strip.reference.recording_spans().pick(
            strip.reference.label == label
        )
        self.event, self.cell = ranges(*strip.frames(events))
        start = np.maximum(strip.start[self.cell], events.start[self.event])
        self.shared = np.minimum(strip.start[self.cell + 1], events.stop[self.event]) - start
        self.before = np.bincount(self.cell + 1, self.shared, len(strip.start)).cumsum()
        self.nearby = np.isin(strip.recordings, events.group)[strip.recording - strip.recording[1]]

    def covering(self, detections: NestedDetections, among: np.ndarray, share: float) -> np.ndarray:
        """The cells, of those marked `among`, whose detection is covered by at least `share`."""
        found = []
        for first in range(0, len(among), CELLS_PER_STRIP):
            part = slice(first, first + CELLS_PER_STRIP)
            cells = first + np.flatnonzero(among[part] & self.nearby[part])
            before, after = (
                self.before.take(e[cells]) for e in (detections.first, detections.stop)
            )
            found.append(cells[_enough(after - before, share * detections.spans(cells).length)])
        return np.concatenate(found)

    def hits(self, detections: NestedDetections, accepted: np.ndarray, share: float) -> Changes:
        """How the number of references that accepted detections cover by `share` changes."""
        # An accepted detection adds its own frame to what its parts covered. Only a part that was
        # judged otherwise than the whole needs its overlaps worked out, which keeps this linear.
        parent, is_frame, grows = detections.parent, detections.is_frame, accepted[self.cell]
        turned = (accepted != accepted.take(parent)) & is_frame & is_frame.take(parent)
        parts = np.flatnonzero(turned)
        part, event, shared = overlaps(detections.spans(parts), self.events)
        whole = parent[parts[part]]
        event = np.concatenate([self.event[grows], event])
        level = detections.level[np.concatenate([self.cell[grows], whole])]
        gain = np.concatenate([self.shared[grows], np.where(accepted[whole], shared, -shared)])

        order = np.lexsort((-level, event))
        event, level, gain = event[order], level[order], gain[order]
        events: Spans = self.events.pick(event)
        first, running = event.searchsorted(event), gain.cumsum()
        hit = _enough(running - (running - gain)[first], share * events.length).astype(np.int8)
        change = hit - np.roll(hit, 1) * (first != np.arange(len(hit)))
        return Changes(*(column[change != 0] for column in (level, events.group, change)))


def _enough(covered: np.ndarray, needed: np.ndarray) -> np.ndarray:
    return covered.round(6) >= needed.round(6)


def count_psds_points(
    reference: EventTable,
    estimates: Sequence[EventTable],
    durations: np.ndarray,
    *,
    scenario: Scenario = PSDS1,
) -> PsdsTally:
    """Count one event table for each threshold, as psds_eval. All share their lists of names."""
    reference = with_length(reference)
    hits, errors = [], []
    for point, estimate in enumerate(map(with_length, estimates)):
        hit, false = hits_and_false_alarms(reference, estimate, scenario)
        found, alarms = reference.rows(hit), estimate.rows(false)
        alarm, other = cross_triggers(reference, alarms, scenario)
        hits.append(_rows(point, found, found.label))
        errors += [_rows(point, alarms, alarms.label), _rows(point, alarms.rows(alarm), other)]

    curves = []
    all_hits, all_errors = np.hstack(hits), np.hstack(errors)
    for label in range(len(reference.classes)):
        gained = Count(*_at_one_point(all_hits, label)[:3])
        curves.append(_ClassCurve(len(estimates) + 1, gained, _at_one_point(all_errors, label)))
    return PsdsTally(reference, durations, scenario, curves, len(estimates))


def _rows(point: int, events: EventTable, against: np.ndarray) -> np.ndarray:
    return np.stack([events.label, events.recording, np.full(len(events), point), against])


def _at_one_point(rows: np.ndarray, label: int) -> list[np.ndarray]:
    """One class's rows as changes: each appears at its operating point and goes at the next."""
    _, recording, point, against = rows[:, rows[0] == label]
    amount = np.repeat([1, -1], len(point))
    return [np.tile(recording, 2), np.concatenate([point, point + 1]), amount, np.tile(against, 2)]
