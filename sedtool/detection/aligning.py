"""Bring the tracks of separately made probabilities files together."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from sedtool.core.directions import to_angles, to_vectors
from sedtool.core.errors import InputError
from sedtool.core.grid import TimeGrid
from sedtool.core.recording import Recording
from sedtool.io.names import match_names, some
from sedtool.io.store.container import Rows
from sedtool.io.store.probabilities import ProbabilitiesFile, TrackKey


def check_classes(path: Any, classes: Sequence[str], other: Any, expected: Sequence[str]) -> None:
    if tuple(classes) != tuple(expected):
        odd = sorted(set(classes) ^ set(expected))
        raise InputError(
            f"{path}: has other classes than {other} (only one has {some(odd)}); "
            "train both on the same classes"
        )


def twins(file: ProbabilitiesFile, other: ProbabilitiesFile) -> dict[str, Recording]:
    """`other`'s counterpart of each of `file`'s recordings. It has to have them all."""
    check_classes(other.path, other.info.classes, file.path, file.info.classes)
    theirs = {recording.name: recording for recording in other.info.recordings}
    names = match_names((r.name for r in file.info.recordings), theirs, where=str(other.path))
    remedy = "predict both on the same recordings"
    if absent := [r.name for r in file.info.recordings if r.name not in names]:
        raise InputError(f"{other.path}: lacks {some(absent)}, which {file.path} has; {remedy}")
    for ours in file.info.recordings:
        twin = theirs[names[ours.name]]
        # Ready-made frames have no channels, a fingerprint of their own, and a rounded duration.
        same = abs(ours.duration - twin.duration) <= 2 * max(file.info.hop, other.info.hop)
        if not (ours.fingerprint == twin.fingerprint if ours.channels and twin.channels else same):
            raise InputError(
                f"{other.path}: has other audio for {ours.name} than {file.path}; {remedy}"
            )
    return {name: theirs[twin] for name, twin in names.items()}


def on_grid(
    file: ProbabilitiesFile, recording: Recording, key: TrackKey, grid: TimeGrid, frames: int
) -> Rows:
    """A track as `frames` frames of `grid`, each the mean over the time that it covers."""
    track = file.track(recording, key)
    if file.info.grid == grid and len(track) == frames:
        return track
    return Rows(_Resampled(track, grid.hop / file.info.hop), 0, frames)


@dataclass(frozen=True)
class _Resampled:
    """Stands in for a stored array. A row spans `ratio` of the track's frames."""

    track: Rows
    ratio: Fraction

    @property
    def shape(self) -> tuple[int, ...]:
        return self.track.array.shape

    def __getitem__(self, rows: slice) -> np.ndarray:
        edges = TimeGrid(self.ratio).seconds(np.arange(rows.start, rows.stop + 1))
        stop = edges[1:].clip(max=len(self.track))
        # A row beyond the end repeats the last frame.
        start = np.where(edges[:-1] < stop, edges[:-1], stop - 1)
        first = int(start.min(initial=len(self.track) - 1))
        values = self.track[first : int(np.ceil(stop.max(initial=first + 1)))].astype(np.float64)
        if located := values.ndim == 3:
            values = to_vectors(values[..., 0], values[..., 1])
        values = np.moveaxis(values, 0, -1)
        before = values.cumsum(axis=-1) - values

        def total(until: np.ndarray) -> np.ndarray:
            frame = (until - first).astype(int).clip(max=values.shape[-1] - 1)
            return before[..., frame] + values[..., frame] * (until - first - frame)

        mean = np.moveaxis((total(stop) - total(start)) / (stop - start), -1, 0)
        return (np.stack(to_angles(mean), axis=-1) if located else mean.clip(0, 1)).astype("f4")
