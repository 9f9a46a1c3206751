"""One recording's finished work, kept on disk so that an interrupted run need not redo it.

A piece is its parts end to end, then JSON with the recording and the parts' sizes, then the length
of that JSON.
"""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

import numpy as np
from msgspec import ValidationError

from sedtool.core.recording import Recording
from sedtool.io.store.container import from_json, rows_per_block, to_json
from sedtool.io.writer.atomic import replacing

LENGTH_BYTES = 4


@dataclass(frozen=True)
class Piece:
    path: Path

    @property
    def key(self) -> str:
        """A hash of all that the piece depends on."""
        return self.path.name

    def write(
        self, parts: Iterable[np.ndarray | bytes], recording: Callable[[], Recording]
    ) -> Recording:
        """Store the parts, arrays as float32, and return `recording()` once they are all read."""
        with replacing(self.path, scratch=self.path.parent) as draft, draft.open("wb") as file:
            sizes = [
                file.write(p if isinstance(p, bytes) else np.ascontiguousarray(p, np.float32).data)
                for p in parts
            ]
            finished = recording()
            trailer = to_json((finished, sizes))
            file.write(trailer + len(trailer).to_bytes(LENGTH_BYTES))
        return finished

    def recording(self) -> Recording | None:
        """Return the recording that the piece holds, or None if it has not been written."""
        try:
            with self.path.open("rb") as file:
                return from_json(_trailer(file), tuple[Recording, list[int]])[0]
        except (OSError, ValueError, ValidationError):
            return None

    def blocks(self, rows: int, shape: tuple[int, ...], *, skip: int = 0) -> Iterator[np.ndarray]:
        """Yield rows of a piece that was written from arrays, after its first `skip` values."""
        row_bytes, size = 4 * math.prod(shape), rows_per_block(shape)
        with self.path.open("rb") as file:
            file.seek(4 * skip)
            for first in range(0, rows, size):
                raw = file.read(min(size, rows - first) * row_bytes)
                yield np.frombuffer(raw, np.float32).reshape(-1, *shape)

    def parts(self, positions: slice) -> Iterator[bytes]:
        """Yield some of the parts as they were written."""
        with self.path.open("rb") as file:
            sizes = _part_sizes(file)
            starts = list(accumulate(sizes[:-1], initial=0))
            for start, size in zip(starts[positions], sizes[positions], strict=True):
                file.seek(start)
                yield file.read(size)

    def part_sizes(self) -> list[int]:
        with self.path.open("rb") as file:
            return _part_sizes(file)


def _trailer(file: BinaryIO) -> bytes:
    end = file.seek(-LENGTH_BYTES, os.SEEK_END)
    length = int.from_bytes(file.read())
    file.seek(end - length)
    return file.read(length)


def _part_sizes(file: BinaryIO) -> list[int]:
    return json.loads(_trailer(file))[1]
