"""The detector's filters applied to probabilities, for metrics that try every threshold."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sedtool.core.settings import DetectionSettings
from sedtool.core.track import Track

MAX_FRAMES_HELD = 2**18  # A longer recording is filtered block by block, as it is read.


def filtered(track: Track, settings: DetectionSettings) -> Track:
    """The probabilities after the median filter, the closing of gaps and the minimum duration.

    Applying any threshold to the result gives the events that the detector finds with it.
    """
    if not (settings.median or settings.max_gap or settings.min_duration):
        return track
    names = "median", "max_gap", "min_duration"
    lengths = track.grid.position([settings.by_class(name, track.classes) for name in names])
    rows = _FilteredRows(track, lengths)
    return replace(track, values=rows if len(track) > MAX_FRAMES_HELD else rows[:])


@dataclass(frozen=True)
class _FilteredRows:
    """A track's rows, filtered when they are sliced."""

    track: Track
    lengths: np.ndarray  # in frames: the median, the gap and the duration, as (3, classes)

    def __len__(self) -> int:
        return len(self.track)

    def __getitem__(self, rows: slice) -> np.ndarray:
        first, stop, _ = rows.indices(len(self))
        reach = math.ceil(self.lengths.sum(axis=0).max()) + 3  # Each filter may round up.
        start = max(first - reach, 0)
        columns = zip(self.track[start : stop + reach].T, self.lengths.T, strict=True)
        values = np.column_stack([_filtered_column(c, *lengths) for c, lengths in columns])
        return values[first - start : stop - start]


def _filtered_column(
    column: np.ndarray, median: float, max_gap: float, min_length: float
) -> np.ndarray:
    from scipy import ndimage

    column = ndimage.median_filter(column, int(median // 2) * 2 + 1, mode="nearest")
    gap, shortest = math.floor(max_gap) + 1, max(math.ceil(min_length), 1)
    margin = max(gap, shortest)  # Nothing is active outside the recording.
    padded = np.pad(column, margin, constant_values=-np.inf)
    return ndimage.grey_opening(ndimage.grey_closing(padded, gap), shortest)[margin:-margin]
