"""Which frames training needs of long recordings that were checked only here and there."""

from collections.abc import Callable

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.recording import Dataset, Recording
from sedtool.core.spans import Spans, union
from sedtool.io.store.excerpts import Excerpts

CONTEXT = 30.0  # seconds on each side of what is known, which no network's examples exceed
WORTHWHILE = 0.5  # A recording of which more than this share is needed is kept whole.


def checked_excerpts(
    dataset: Dataset, grid: TimeGrid, duration: Callable[[Recording], float]
) -> dict[str, Excerpts]:
    """Return, by name, the frames to keep of each recording that need not be kept whole."""
    labels = dataset.labels
    partly = set(labels.partly_checked)
    if not (recordings := [r for r in dataset.recordings if r.name in partly]):
        return {}
    rows = EventTable.concatenate(list(labels.tables().values()))
    rows = rows.reindex(recordings=[recording.name for recording in recordings])
    first = np.floor(grid.position((rows.onset - CONTEXT).clip(min=0)))
    needed = union(Spans(rows.recording, first, np.ceil(grid.position(rows.offset + CONTEXT))))
    edges = needed.group.searchsorted(np.arange(len(recordings) + 1))
    excerpts: dict[str, Excerpts] = {}
    for number, recording in enumerate(recordings):
        own = needed.pick(np.arange(*edges[number : number + 2]))
        if 0 < grid.seconds(own.length.sum()) < WORTHWHILE * duration(recording):
            excerpts[recording.name] = [(int(a), int(b)) for a, b in zip(*own[1:], strict=True)]
    return excerpts
