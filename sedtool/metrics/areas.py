"""Areas under the ROC and precision-recall curves of segments, ranked by probability."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, ranges
from sedtool.core.track import Track
from sedtool.metrics.scored_time import ALL_TIME, ScoredTime
from sedtool.metrics.segment import active_segments, segments_in
from sedtool.metrics.sweep import Changes, by_threshold, strips
from sedtool.metrics.tally import Count, Scores, Weights, defined_mean, per_class, ratio

MAX_RANKED = 3e8  # Segments times classes, each of which is held in memory.
FIGURES = ("auroc", "average_precision")


def staircase(x: np.ndarray, y: np.ndarray, limit: float) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the highest `y` so far, from (0, 0) on and for `x` below `limit`."""
    within = x < limit
    x, y = np.append(0.0, x[within].clip(min=0)), np.append(0.0, y[within])
    order = np.argsort(x, kind="stable")
    best = np.maximum.accumulate(y[order])
    rises = np.diff(best, prepend=-1) > 0
    return x[order][rises], best[rises]


class RankingCurve(NamedTuple):
    """The scores when the segments that reach each `level` are detected, highest level first."""

    level: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    false_positive_rate: np.ndarray


@dataclass(frozen=True)
class Ranking:
    """Active and inactive segments by probability. Those without frames are never detected."""

    levels: np.ndarray
    positives: Count
    negatives: Count

    @classmethod
    def of(cls, positives: Sequence[Changes], negatives: Sequence[Changes]) -> "Ranking":
        levels, counts = by_threshold(positives, negatives)
        return cls(levels, *counts)

    def curve(self, weights: Weights = None) -> RankingCurve:
        positives = self.positives.by_label(weights, len(self.levels))
        negatives = self.negatives.by_label(weights, len(self.levels))
        reached = self.levels > -np.inf
        hits, alarms = positives[reached].cumsum(), negatives[reached].cumsum()
        return RankingCurve(
            level=self.levels[reached],
            precision=ratio(hits, hits + alarms, empty=0.0),
            recall=ratio(hits, positives.sum()),
            false_positive_rate=ratio(alarms, negatives.sum()),
        )

    def areas(self, weights: Weights, max_fpr: float) -> tuple[float, float]:
        """The area under the ROC curve up to `max_fpr`, and the average precision."""
        if not self.positives.total(weights):
            return np.nan, np.nan
        curve = self.curve(weights)
        precision = float(np.diff(curve.recall, prepend=0) @ curve.precision)
        if not self.negatives.total(weights):
            return np.nan, precision
        x, y = staircase(curve.false_positive_rate, curve.recall, max_fpr)
        return float(np.diff(x, append=max_fpr) @ y / max_fpr), precision


@dataclass(frozen=True)
class AreaTally:
    classes: tuple[str, ...]
    rankings: Sequence[Ranking]
    pooled: Ranking
    max_fpr: float

    def scores(self, weights: Weights = None) -> Scores:
        areas = np.array([ranking.areas(weights, self.max_fpr) for ranking in self.rankings])
        figures = dict(zip(FIGURES, areas.T, strict=True))
        return {
            "micro": dict(zip(FIGURES, self.pooled.areas(weights, self.max_fpr), strict=True)),
            "macro": {name: defined_mean(values) for name, values in figures.items()},
            "classes": per_class(self.classes, figures),
        }


def count_areas(
    reference: EventTable,
    tracks: Iterable[Track],
    durations: np.ndarray,
    *,
    segment: float = 1.0,
    max_fpr: float = 1.0,
    scored: ScoredTime = ALL_TIME,
) -> AreaTally:
    """Rank segments by their highest frame. `tracks` follow the reference's order."""
    segments = segments_in(durations, segment, limit=MAX_RANKED / len(reference.classes))
    positives: list[list[Changes]] = [[] for _ in reference.classes]
    negatives: list[list[Changes]] = [[] for _ in reference.classes]
    unknown = scored.unknown_segments(segment, durations)
    for strip in strips(reference, tracks):
        which, index = ranges(np.zeros_like(strip.recordings), segments[strip.recordings])
        recording = strip.recordings[which].astype(np.int32)
        first, stop = strip.frames(Spans(recording, index * segment, (index + 1) * segment))
        highest = np.maximum.reduceat(strip.values, np.ravel([first, stop], "F"), axis=1)[:, ::2]
        highest[:, first >= stop] = -np.inf

        spans = active_segments(strip.reference, segment, segments)
        opening = recording.searchsorted(strip.reference.recording)
        event, column = ranges(opening + spans.start, opening + spans.stop)
        active = np.zeros(highest.shape, dtype=bool)
        active[strip.reference.label[event], column] = True
        inactive, classes = ~active, len(reference.classes)
        bounds = unknown.group.searchsorted((strip.recordings[[0, -1]] + [0, 1]) * classes)
        gaps = unknown.pick(np.arange(*bounds))
        opening = recording.searchsorted(gaps.group // classes)
        gap, column = ranges(opening + gaps.start, opening + gaps.stop)
        inactive[gaps.group[gap] % classes, column] = False
        for label, level in enumerate(highest):
            for parts, picked in ((positives, active[label]), (negatives, inactive[label])):
                ones = np.ones(picked.sum(), dtype=np.int8)
                parts[label].append(Changes(level[picked], recording[picked], ones))

    rankings = [Ranking.of(*sides) for sides in zip(positives, negatives, strict=True)]
    pooled = Ranking.of(
        *([part for parts in side for part in parts] for side in (positives, negatives))
    )
    return AreaTally(reference.classes, rankings, pooled, max_fpr)
