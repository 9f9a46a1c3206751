"""Which events went wrong, by a rule lenient enough that a listener will agree."""

from dataclasses import dataclass

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, overlaps, union

MIN_COVER = 0.1
SHORTEST_SECONDS = 0.001


@dataclass(frozen=True)
class Mistakes:
    """Masks of the wrong events. `confusions[i, j]` counts events of class i taken for j.

    Its last row and column stand for no event.
    """

    missed: np.ndarray  # for each reference event
    false: np.ndarray  # for each detection
    confusions: np.ndarray


def find_mistakes(reference: EventTable, detected: EventTable) -> Mistakes:
    """The misses and false alarms: events of which the other side covers less than a tenth.

    Only events of the same class count as cover. The tables share their recordings and classes.
    """
    true, found = _widened(reference.class_spans()), _widened(detected.class_spans())
    missed = _uncovered(true, found)
    false = _uncovered(found, true)

    # A miss was taken for the false alarm that overlaps it most.
    misses, alarms = np.flatnonzero(missed), np.flatnonzero(false)
    miss, alarm, shared = overlaps(
        reference.recording_spans().pick(misses), detected.recording_spans().pick(alarms)
    )
    order = np.lexsort((-shared, miss))
    best = order[np.unique(miss[order], return_index=True)[1]]
    nothing = len(reference.classes)
    taken_for = np.where(missed, nothing, reference.label)
    taken_for[misses[miss[best]]] = detected.label[alarms[alarm[best]]]

    confusions = np.zeros((nothing + 1, nothing + 1), dtype=np.int64)
    np.add.at(confusions, (reference.label, taken_for), 1)
    np.add.at(confusions[nothing], detected.label[np.delete(alarms, alarm[best])], 1)
    return Mistakes(missed, false, confusions)


def _widened(spans: Spans) -> Spans:
    return spans._replace(stop=np.maximum(spans.stop, spans.start + SHORTEST_SECONDS))


def _uncovered(spans: Spans, others: Spans) -> np.ndarray:
    span, _, shared = overlaps(spans, union(others))
    return np.bincount(span, shared, len(spans.group)) < MIN_COVER * spans.length
