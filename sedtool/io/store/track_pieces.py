"""One recording's tracks as a piece, in the form in which the probabilities file will hold them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain, pairwise, starmap
from pathlib import Path

import numpy as np

from sedtool.core.blocks import chunks
from sedtool.core.events import EventTable
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.io.store.container import ByteBlocks
from sedtool.io.store.packing import ProbabilityBins, frames_per_block
from sedtool.io.store.probabilities import (
    ProbabilitiesFile,
    ProbabilitiesInfo,
    TrackKey,
    write_probabilities,
)
from sedtool.io.store.reuse import FinishedPiece, ReusedPiece


@dataclass(frozen=True)
class TrackPieces:
    """A piece has a part for each track of the first block of frames, then of the next block."""

    tracks: Sequence[TrackKey]
    classes: int
    bins: ProbabilityBins | None  # None if probabilities are stored exactly

    def parts(self, blocks: Iterable[Mapping[TrackKey, np.ndarray]]) -> Iterator[bytes]:
        """Yield the parts of a piece, from blocks of any lengths with all of its tracks."""
        widths = [math.prod(key.shape(self.classes)) for key in self.tracks]
        columns = list(starmap(slice, pairwise(accumulate(widths, initial=0))))
        rows = (
            np.concatenate([block[key].reshape(len(block[key]), -1) for key in self.tracks], axis=1)
            for block in blocks
        )
        for chunk in chunks(rows, frames_per_block(self.classes)):
            for key, track_columns in zip(self.tracks, columns, strict=True):
                values = chunk.values[:, track_columns]
                if self.bins and key.output == "activity":
                    yield self.bins.pack(values)
                else:
                    yield values.astype(np.float32, copy=False).tobytes()

    def write(
        self,
        path: Path,
        pieces: Mapping[Recording, FinishedPiece],
        info: ProbabilitiesInfo,
        references: Labels | EventTable,
        digest: str,
    ) -> None:
        """Join the recordings' pieces into a probabilities file."""
        blocks, keys = partial(self.joined, pieces), [piece.key for piece in pieces.values()]
        write_probabilities(
            path, blocks, info=info, references=references, digest=digest, bins=self.bins, keys=keys
        )

    def joined(
        self, pieces: Mapping[Recording, FinishedPiece], key: TrackKey
    ) -> Iterable[np.ndarray] | ByteBlocks:
        """Return one track of all the recordings, as `write_probabilities` takes it."""
        if not self.bins or key.output != "activity":
            return chain.from_iterable(self._exact(piece, key) for piece in pieces.values())
        packed = [self._packed(piece, key) for piece in pieces.values()]
        sizes = [size for each in packed for size in each.sizes]
        return ByteBlocks(sizes, chain.from_iterable(each.blocks for each in packed))

    def _exact(self, piece: FinishedPiece, key: TrackKey) -> Iterator[np.ndarray]:
        if isinstance(piece, ReusedPiece):
            assert isinstance(piece.file, ProbabilitiesFile)
            return piece.file.track(piece.recording, key).blocks(frames_per_block(self.classes))
        shape = key.shape(self.classes)
        parts = piece.parts(self._positions(key))
        return (np.frombuffer(part, np.float32).reshape(-1, *shape) for part in parts)

    def _packed(self, piece: FinishedPiece, key: TrackKey) -> ByteBlocks:
        if isinstance(piece, ReusedPiece):
            assert isinstance(piece.file, ProbabilitiesFile)
            return piece.file.packed(piece.recording, key)
        positions = self._positions(key)
        return ByteBlocks(piece.part_sizes()[positions], piece.parts(positions))

    def _positions(self, key: TrackKey) -> slice:
        return slice(self.tracks.index(key), None, len(self.tracks))
