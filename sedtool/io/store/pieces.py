"""One recording's finished rows, kept on disk so that an interrupted run need not redo them.

A piece is its float32 rows, then the recording as JSON, then the length of that JSON.
"""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sedtool.core.recording import Recording
from sedtool.io.atomic import replacing
from sedtool.io.store.container import from_json, rows_a_block, to_json

LENGTH_BYTES = 4


@dataclass(frozen=True)
class Piece:
    path: Path

    def write(self, blocks: Iterable[np.ndarray], recording: Callable[[], Recording]) -> Recording:
        """Store the rows and return `recording()`, which is called once they are all read."""
        with replacing(self.path, scratch=self.path.parent) as draft, draft.open("wb") as file:
            for block in blocks:
                file.write(np.ascontiguousarray(block, np.float32).data)
            finished = recording()
            trailer = to_json(finished)
            file.write(trailer + len(trailer).to_bytes(LENGTH_BYTES))
        return finished

    def recording(self) -> Recording | None:
        """Return the recording that the piece holds, or None if it has not been written."""
        try:
            with self.path.open("rb") as file:
                end = file.seek(-LENGTH_BYTES, os.SEEK_END)
                length = int.from_bytes(file.read())
                file.seek(end - length)
                return from_json(file.read(length), Recording)
        except (OSError, ValueError):
            return None

    def blocks(self, rows: int, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
        row_bytes, size = 4 * math.prod(shape), rows_a_block(shape)
        with self.path.open("rb") as file:
            for first in range(0, rows, size):
                raw = file.read(min(size, rows - first) * row_bytes)
                yield np.frombuffer(raw, np.float32).reshape(-1, *shape)
