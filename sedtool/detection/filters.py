"""The detector's filters applied to probabilities, for metrics that try every threshold."""

import math
from dataclasses import replace

import numpy as np

from sedtool.core.settings import DetectionSettings
from sedtool.core.track import Track


def filtered(track: Track, settings: DetectionSettings) -> Track:
    """The probabilities after the median filter, the closing of gaps and the minimum duration.

    Applying any threshold to the result gives the events that the detector finds with it.
    """
    if not (settings.median or settings.max_gap or settings.min_duration):
        return track
    from scipy import ndimage

    names = "median", "max_gap", "min_duration"
    lengths = track.grid.position([settings.by_class(name, track.classes) for name in names])
    columns = []
    for column, (median, max_gap, min_length) in zip(track[:].T, lengths.T, strict=True):
        column = ndimage.median_filter(column, int(median // 2) * 2 + 1, mode="nearest")
        gap, shortest = math.floor(max_gap) + 1, max(math.ceil(min_length), 1)
        margin = max(gap, shortest)  # Nothing is active outside the recording.
        padded = np.pad(column, margin, constant_values=-np.inf)
        smoothed = ndimage.grey_opening(ndimage.grey_closing(padded, gap), shortest)
        columns.append(smoothed[margin:-margin])
    return replace(track, values=np.column_stack(columns))
