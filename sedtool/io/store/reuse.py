"""Find recordings that an earlier output holds already, so that they are copied and not redone.

The outputs themselves are the cache, so nothing is kept twice.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.recording import Recording
from sedtool.io.store import features
from sedtool.io.store.container import Container
from sedtool.io.store.features import FeaturesFile
from sedtool.io.store.keys import stored_keys
from sedtool.io.store.pieces import Piece
from sedtool.io.store.probabilities import ProbabilitiesFile
from sedtool.io.store.workspace import Target


@dataclass(frozen=True)
class ReusedPiece:
    """One recording in an earlier output."""

    file: FeaturesFile | ProbabilitiesFile
    recording: Recording
    key: str

    def blocks(self, rows: int, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
        """Yield the recording's features, as `Piece.blocks` does."""
        assert isinstance(self.file, FeaturesFile)
        return self.file.stored_frames(self.recording).blocks()


FinishedPiece = Piece | ReusedPiece


def find_reusable(target: Target, keys: Iterable[str]) -> dict[str, ReusedPiece]:
    """Return, by key, those of the recordings that the target's earlier outputs hold."""
    kind, wanted, found = target.output.kind, set(keys), {}
    for path in target.earlier_outputs():
        if not wanted:
            break
        with suppress(InputError):  # What cannot be read is computed again.
            if wanted.isdisjoint(stored_keys(Container(path, kind))):
                continue
            file = FeaturesFile(path) if kind == features.KIND else ProbabilitiesFile(path)
            listed = file.dataset if isinstance(file, FeaturesFile) else file.info
            for recording in listed.recordings:
                if (key := file.keys.get(recording.name, "")) in wanted:
                    found[key] = ReusedPiece(file, recording, key)
                    wanted.remove(key)
    return found
