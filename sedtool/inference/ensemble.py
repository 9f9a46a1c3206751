"""Run a model's members, and average those of one run and role into a track."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from sedtool.core.background import with_background
from sedtool.core.blocks import Chunk, chunks
from sedtool.core.directions import to_angles
from sedtool.core.errors import InputError
from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings
from sedtool.execution.threads import map_blocks
from sedtool.inference.graph import Graph
from sedtool.inference.scorer import Scorer, chunking
from sedtool.io.store.model import MemberInfo, Model
from sedtool.io.store.probabilities import TrackKey

# Positions in a model's list of members.
Chosen = Sequence[int]


class Ensemble:
    def __init__(self, model: Model) -> None:
        self.model, self.classes = model, model.classes
        self.infos = [member.info for member in model.members]
        self.everyone = tuple(range(len(self.infos)))
        self.tracks = tuple(sorted({key for info in self.infos for key in _tracks(info)}))
        strides = {info.tiling.stride for info in self.infos}
        if len(strides) > 1:
            raise InputError("the models have different time resolutions; predict with each alone")
        self.grid = TimeGrid(model.features.hop * strides.pop())
        self._scorers = [
            Scorer(Graph(member), member.info.tiling, member.mean[()], member.scale[()])
            for member in model.members
        ]
        self._columns = [[self.classes.index(c) for c in info.classes] for info in self.infos]

    def unacquainted(self, fingerprint: str) -> Chosen | None:
        """The members that may be scored on a recording, or None if some track would have none."""
        chosen = tuple(
            index
            for index, info in enumerate(self.infos)
            if fingerprint not in info.trained_on
            and (fingerprint not in info.validated_on or info.validated_on_test)
        )
        covered = {key for index in chosen for key in _tracks(self.infos[index])}
        return chosen if len(covered) == len(self.tracks) else None

    def detection(self, chosen: Chosen) -> DetectionSettings:
        """One fold's members bring their own settings, which owe nothing to their test fold."""
        infos = [self.infos[index] for index in chosen]
        if self.model.detection and len({info.fold for info in infos}) > 1:
            return self.model.detection
        detector = min(
            infos, key=lambda info: ("activity" not in info.outputs, info.role == "long")
        )
        locator = min(infos, key=lambda i: ("direction" not in i.outputs, i.role != "direction"))
        priors = {
            label: float(np.mean([info.detection.priors.get(label, 0.0) for info in infos]))
            for label in self.classes
        }
        return replace(detector.detection, priors=priors, smoothing=locator.detection.smoothing)

    def stream(
        self, frames: Iterable[np.ndarray], chosen: Chosen, *, frames_a_chunk: int | None = None
    ) -> Iterator[dict[TrackKey, np.ndarray]]:
        """From blocks of features to blocks of every track."""
        size, context = self.chunking(chosen, frames_a_chunk)
        frames = with_background(frames, max(self.infos[i].tiling.background for i in chosen))
        return map_blocks(lambda c: self._score(c, chosen), chunks(frames, size, context=context))

    def chunking(self, chosen: Chosen, frames_a_chunk: int | None = None) -> tuple[int, int]:
        tilings = [self.infos[index].tiling for index in chosen]
        return chunking(tilings, self.model.features, frames=frames_a_chunk)

    def _score(self, chunk: Chunk, chosen: Chosen) -> dict[TrackKey, np.ndarray]:
        totals: dict[TrackKey, np.ndarray] = {}
        weights = {key: np.zeros((len(self.classes), 1), np.float32) for key in self.tracks}
        for index in chosen:
            info, columns = self.infos[index], self._columns[index]
            outputs = self._scorers[index].score(chunk)
            for key in _tracks(info):
                rows = np.atleast_3d(outputs[key.output])
                shape = (len(rows), len(self.classes), rows.shape[2])
                totals.setdefault(key, np.zeros(shape, np.float32))[:, columns] += (
                    info.weight * rows
                )
                weights[key][columns] += info.weight
        # A class that no member of a track knows has probability 0.
        return {
            key: as_track(total / np.where(weights[key] > 0, weights[key], 1))
            for key, total in totals.items()
        }


def as_track(rows: np.ndarray) -> np.ndarray:
    """Networks give (frames, classes, 1) of probabilities, 2 of angles, or 3 of vectors."""
    if rows.shape[2] == 3:
        return np.stack(to_angles(rows), axis=-1)
    return rows[..., 0] if rows.shape[2] == 1 else rows


def _tracks(info: MemberInfo) -> list[TrackKey]:
    return [TrackKey(info.run, info.role, output) for output in info.outputs]
