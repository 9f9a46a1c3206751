"""The highest event-based F that any threshold gives each class: a ceiling, not a test score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, keys, ranges
from sedtool.core.track import Track
from sedtool.metrics.event import Collar
from sedtool.metrics.matching import optimal_matching
from sedtool.metrics.sweep import Changes, NestedDetections, by_threshold, strips
from sedtool.metrics.tally import Count, Scores, Weights, defined_mean, per_class


@dataclass(frozen=True)
class BestFTally:
    reference: EventTable
    # For each class: the levels at which a count changes, then the changes of hits and estimates.
    curves: Sequence[tuple[np.ndarray, list[Count]]]

    def scores(self, weights: Weights = None) -> Scores:
        classes = self.reference.classes
        references = Count.rows(self.reference).by_label(weights, len(classes))
        best, threshold = np.full((2, len(classes)), np.nan)
        for label in np.flatnonzero(references).tolist():
            levels, counts = self.curves[label]
            hits, estimates = (count.by_label(weights, len(levels)).cumsum() for count in counts)
            f_measure = 2 * hits / (references[label] + estimates)
            best[label] = f_measure.max(initial=0.0)
            if best[label]:
                # A frame is active above the threshold, so it must lie just under that level.
                threshold[label] = np.nextafter(levels[f_measure.argmax()], -np.inf)
        return {
            "macro": {"f_measure": defined_mean(best)},
            "classes": per_class(classes, {"f_measure": best, "threshold": threshold}),
        }


def count_best_f(reference: EventTable, tracks: Iterable[Track], *, collar: Collar) -> BestFTally:
    """Match optimally at every threshold. `tracks` follow the reference's order."""
    hits: list[list[Changes]] = [[] for _ in reference.classes]
    estimates: list[list[Changes]] = [[] for _ in reference.classes]
    for strip in strips(reference, tracks):
        for label in range(len(reference.classes)):
            detections = NestedDetections(strip, label)
            events = strip.reference.recording_spans().pick(strip.reference.label == label)
            hits[label].append(_hits(events, detections, collar))
            estimates[label].append(detections.changes(np.flatnonzero(detections.is_frame)))
    return BestFTally(
        reference, [by_threshold(*both) for both in zip(hits, estimates, strict=True)]
    )


def _hits(events: Spans, detections: NestedDetections, collar: Collar) -> Changes:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    appears, goes = detections.level, detections.level[detections.parent]
    lasting = np.flatnonzero(appears > goes)
    event, cell = collar.pairs(events, detections.spans(lasting))
    cell = lasting[cell]

    # Pairs that share neither event nor detection cannot affect each other. So each connected
    # cluster is matched only at the few levels at which one of its own detections comes or goes.
    size = len(events.group) + len(appears)
    links = csr_array((np.ones(len(event)), (event, len(events.group) + cell)), shape=(size, size))
    cluster = connected_components(links, directed=False)[1][event]
    bounds = keys(
        np.tile(cluster, 2), -np.append(appears[cell], np.maximum(goes[cell], -_INFINITY))
    )
    stages, example, stage = np.unique(bounds, return_index=True, return_inverse=True)
    pair, stage = ranges(*stage.reshape(2, -1))
    left, right = (
        np.unique(stage * size + end[pair], return_inverse=True)[1] for end in (event, cell)
    )
    matched = np.bincount(stage[optimal_matching(left, right)], minlength=len(stages))
    change = np.diff(matched, prepend=0)
    kept = (change != 0) & (stages.imag < _INFINITY)
    recording = np.tile(events.group[event], 2)[example]
    return Changes((-stages.imag[kept]).astype(appears.dtype), recording[kept], change[kept])


_INFINITY = np.finfo(np.float32).max  # Stands in for infinity, which a complex key cannot hold.
