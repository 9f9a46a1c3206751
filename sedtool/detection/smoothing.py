"""Smooth the directions within one event, which are (frames, 2) of azimuth and elevation."""

import numpy as np

from sedtool.core.directions import to_angles, to_vectors
from sedtool.core.grid import TimeGrid

EDGE_SECONDS = 0.3


def smooth(angles: np.ndarray, method: str, grid: TimeGrid) -> np.ndarray:
    """The angles after the `smoothing` setting's method."""
    if method == "edges":
        return smooth_edges(angles, max(1, round(EDGE_SECONDS / grid.hop)))
    if method == "median":
        return np.broadcast_to(median_direction(angles), angles.shape)
    return angles


def smooth_edges(angles: np.ndarray, frames: int) -> np.ndarray:
    """The angles with the edge rule of Chytas and Potamianos (2019) applied.

    Within the first and within the last `frames`, every angle is replaced by the one that is
    farthest from zero. A shorter event is split into halves.
    """
    smoothed = angles.copy()
    head = min(frames, len(angles) // 2)
    for stretch in smoothed[:head], smoothed[max(head, len(angles) - frames) :]:
        if len(stretch):
            stretch[:] = stretch[np.abs(stretch).argmax(axis=0), [0, 1]]
    return smoothed


def median_direction(angles: np.ndarray) -> np.ndarray:
    """The median direction. It is taken on vectors, so that 179 and -179 degrees are neighbours."""
    return np.array(to_angles(np.median(to_vectors(*angles.T), axis=0)))
