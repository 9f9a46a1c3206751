"""The detector's filters applied to probabilities, which serves every threshold at once.

Thresholding the result gives the events that the detector finds with that threshold.
"""

import math

import numpy as np

from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings


def filter_levels(
    values: np.ndarray, grid: TimeGrid, settings: DetectionSettings, classes: tuple[str, ...]
) -> np.ndarray:
    """(frames, classes) after the median filter, the closing of gaps and the minimum duration."""
    if not (settings.median or settings.max_gap or settings.min_duration):
        return values
    from scipy import ndimage

    names = "median", "max_gap", "min_duration"
    lengths = np.transpose([grid.position(settings.by_class(name, classes)) for name in names])
    columns = []
    for column, (median, max_gap, min_length) in zip(values.T, lengths, strict=True):
        column = ndimage.median_filter(column, int(median // 2) * 2 + 1, mode="nearest")
        gap, shortest = math.floor(max_gap) + 1, max(math.ceil(min_length), 1)
        margin = max(gap, shortest)  # Nothing is active outside the recording.
        padded = np.pad(column, margin, constant_values=-np.inf)
        filtered = ndimage.grey_opening(ndimage.grey_closing(padded, gap), shortest)
        columns.append(filtered[margin:-margin])
    return np.column_stack(columns)
