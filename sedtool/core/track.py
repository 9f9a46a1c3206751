"""A model's output for one recording, frame by frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, Protocol

import numpy as np

from sedtool.core.directions import to_angles, to_vectors
from sedtool.core.grid import TimeGrid

# activity:  the probability that each class is active, as (frames, classes).
# guide:     a second model's probabilities, which lower the first one's thresholds.
# direction: each class's azimuth and elevation in degrees, as (frames, classes, 2).
TrackKind = Literal["activity", "guide", "direction"]


class Sliceable(Protocol):
    """An array, or something that reads or computes its rows when it is sliced."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> np.ndarray: ...


@dataclass(frozen=True, slots=True)
class Track:
    """Values on a time grid, with a column for each class. `track[:]` reads them as an array."""

    values: Sliceable
    grid: TimeGrid
    classes: tuple[str, ...]
    kind: TrackKind = "activity"
    duration: float = math.inf  # of the recording, which may end within the last frame
    # The frames + 1 boundaries in seconds, if a file lists them. `grid` then has the usual hop.
    listed_edges: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, frames: slice) -> np.ndarray:
        return self.values[frames]

    def blocks(self, frames: int) -> Iterator[np.ndarray]:
        """The values, read `frames` at a time."""
        return (self[first : first + frames] for first in range(0, len(self), frames))

    @property
    def edges(self) -> np.ndarray:
        """When each frame starts, and when the last one ends."""
        if self.listed_edges is not None:
            return self.listed_edges
        return np.minimum(self.grid.seconds(np.arange(len(self) + 1)), self.duration)

    def resampled(self, grid: TimeGrid, frames: int) -> "Track":
        """The track on another grid, where each frame is the mean over the time that it covers."""
        if (grid, frames) == (self.grid, len(self)):
            return self
        return replace(self, values=_Resampled(self, grid.hop / self.grid.hop, frames), grid=grid)


@dataclass(frozen=True)
class _Resampled:
    """Rows that each average `ratio` frames of a track, computed when they are sliced."""

    track: Track
    ratio: Fraction
    frames: int

    def __len__(self) -> int:
        return self.frames

    def __getitem__(self, rows: slice) -> np.ndarray:
        first_row, stop_row, _ = rows.indices(self.frames)
        edges = TimeGrid(self.ratio).seconds(np.arange(first_row, stop_row + 1))
        stop = edges[1:].clip(max=len(self.track))
        # A row beyond the end repeats the last frame.
        start = np.where(edges[:-1] < stop, edges[:-1], stop - 1)
        first = int(start.min(initial=len(self.track) - 1))
        values = self.track[first : int(np.ceil(stop.max(initial=first + 1)))].astype(np.float64)
        if are_angles := self.track.kind == "direction":
            values = to_vectors(values[..., 0], values[..., 1])
        values = np.moveaxis(values, 0, -1)
        before = values.cumsum(axis=-1) - values

        def integral(until: np.ndarray) -> np.ndarray:
            frame = (until - first).astype(int).clip(max=values.shape[-1] - 1)
            return before[..., frame] + values[..., frame] * (until - first - frame)

        mean = np.moveaxis((integral(stop) - integral(start)) / (stop - start), -1, 0)
        return (np.stack(to_angles(mean), axis=-1) if are_angles else mean.clip(0, 1)).astype("f4")
