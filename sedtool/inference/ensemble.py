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
from sedtool.inference.head import EmbeddingCursor, NearbyEmbeddings, fuse
from sedtool.inference.tiling import TiledNetwork, chunking
from sedtool.io.store.model import MemberInfo, Model
from sedtool.io.store.probabilities import TrackKey, choose_tracks

# Positions in a model's list of members.
Members = Sequence[int]


class Ensemble:
    """A model that is ready to run. Its members are the networks of all folds, runs and roles."""

    def __init__(self, model: Model) -> None:
        self.model, self.classes = model, model.classes
        self.infos = [member.info for member in model.members]
        # The members that run on audio without labels.
        self.for_new_audio = tuple(i for i, m in enumerate(self.infos) if not m.evaluation_only)
        self.tracks = tuple(sorted({key for info in self.infos for key in _track_keys(info)}))
        strides = {info.tiling.stride for info in self.infos}
        if len(strides) > 1:
            raise InputError("the models have different time resolutions; predict with each alone")
        self.grid = TimeGrid(model.features.hop * strides.pop())
        self._networks = [
            TiledNetwork(Graph(member), member.info.tiling, member.mean[()], member.scale[()])
            for member in model.members
        ]
        # For each member, where its classes are among the model's.
        self._columns = [[self.classes.index(c) for c in info.classes] for info in self.infos]

    def unseen_members(self, fingerprint: str) -> Members | None:
        """The members that never saw a recording, or None if that leaves a track without any."""
        members = tuple(
            index
            for index, info in enumerate(self.infos)
            if fingerprint not in info.trained_on
            and (fingerprint not in info.validated_on or info.validated_on_test)
        )
        if set(self.for_new_audio) <= set(members):
            return self.for_new_audio  # The others only stand in where one of these has seen it.
        covered = {key for index in members for key in _track_keys(self.infos[index])}
        return members if len(covered) == len(self.tracks) else None

    def detection(self, members: Members) -> DetectionSettings:
        """The detection settings for what these members predict together.

        The members of one fold use their own, which were chosen without that fold's recordings.
        """
        infos = [self.infos[index] for index in members]
        if self.model.detection and len({info.fold for info in infos}) > 1:
            return self.model.detection
        settings = {key: info.detection for info in reversed(infos) for key in _track_keys(info)}
        keys = choose_tracks(key for info in infos for key in _track_keys(info))
        detector = settings[keys.get("activity") or keys["direction"]]
        locator = settings[keys.get("direction") or keys["activity"]]
        priors = dict.fromkeys(self.classes, 0.0)
        for label in {label for info in infos for label in info.classes}:
            known = [i.detection.priors.get(label, 0.0) for i in infos if label in i.classes]
            priors[label] = float(np.mean(known))
        return replace(detector, priors=priors, smoothing=locator.smoothing)

    def stream(
        self,
        frames: Iterable[np.ndarray],
        members: Members,
        *,
        embeddings: Iterable[np.ndarray] | None = None,
        frames_per_chunk: int | None = None,
    ) -> Iterator[dict[TrackKey, np.ndarray]]:
        """Blocks of every track, computed from blocks of features and of embeddings."""
        size, context = self.chunking(members, frames_per_chunk)
        frames = with_background(frames, max(self.infos[i].tiling.background for i in members))
        inputs = self._with_embeddings(chunks(frames, size, context=context), embeddings, members)
        return map_blocks(lambda pair: self._average(*pair, members), inputs)

    def has_heads(self, members: Members) -> bool:
        """Whether any of these members needs the encoder's embeddings."""
        return any(self.model.members[index].head for index in members)

    def chunking(self, members: Members, frames_per_chunk: int | None = None) -> tuple[int, int]:
        """The size and the context of the chunks of features that suit all these members."""
        tilings = [self.infos[index].tiling for index in members]
        return chunking(tilings, self.model.features, frames=frames_per_chunk)

    def _with_embeddings(
        self, frames: Iterable[Chunk], embeddings: Iterable[np.ndarray] | None, members: Members
    ) -> Iterator[tuple[Chunk, NearbyEmbeddings | None]]:
        if not self.has_heads(members):
            return ((chunk, None) for chunk in frames)
        features = self.model.features
        if embeddings is None or features.encoder is None:
            raise ValueError("the model needs its encoder's embeddings")
        cursor = EmbeddingCursor(embeddings, self.grid.hop / features.encoder.grid.hop)
        stride = int(self.grid.hop / features.hop)
        return ((c, cursor.around(c.first // stride, -(-c.stop // stride))) for c in frames)

    def _average(
        self, chunk: Chunk, embeddings: NearbyEmbeddings | None, members: Members
    ) -> dict[TrackKey, np.ndarray]:
        """Run the members on one chunk, and return each track's weighted mean over them."""
        totals: dict[TrackKey, np.ndarray] = {}
        weights = {key: np.zeros((len(self.classes), 1), np.float32) for key in self.tracks}
        for index in members:
            info, columns = self.infos[index], self._columns[index]
            outputs = self._networks[index].run(chunk)
            if embeddings and (head := self.model.members[index].head):
                outputs["activity"] = fuse(outputs["activity"], head, embeddings)
            for key in _track_keys(info):
                rows = np.atleast_3d(outputs[key.output])
                shape = (len(rows), len(self.classes), rows.shape[2])
                total = totals.setdefault(key, np.zeros(shape, np.float32))
                total[:, columns] += info.weight * rows
                weights[key][columns] += info.weight
        # A class that no member of a track knows has probability 0.
        means = {key: totals[key] / np.where(weights[key] > 0, weights[key], 1) for key in totals}
        return {
            key: as_angles(mean) if key.kind == "direction" else mean[..., 0]
            for key, mean in means.items()
        }


def as_angles(directions: np.ndarray) -> np.ndarray:
    """A network's directions as (frames, classes, 2). Some give x, y, z in place of angles."""
    return np.stack(to_angles(directions), axis=-1) if directions.shape[-1] == 3 else directions


def _track_keys(info: MemberInfo) -> list[TrackKey]:
    return [TrackKey(info.run, info.role, output) for output in info.outputs]
