"""Show libsndfile an edited file, without copying or changing the real one."""

import io
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import BinaryIO

from sedtool.io.audio.damage import Diagnosis, read_at

# Positions in the real file, bytes to insert, or a number of zero bytes.
Splice = range | bytes | int


class SplicedFile(io.RawIOBase):
    """A read-only file that consists of `splices`, one after the other."""

    def __init__(self, file: BinaryIO, splices: Sequence[Splice]) -> None:
        self._file, self._splices, self._position = file, splices, 0
        self._edges = [0, *accumulate(s if isinstance(s, int) else len(s) for s in splices)]

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._edges[-1])[whence], 0)
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        filled = 0
        while filled < len(buffer) and (content := self._next(len(buffer) - filled)):
            buffer[filled : filled + len(content)] = content
            filled += len(content)
            self._position += len(content)
        return filled

    def _next(self, most: int) -> bytes:
        """Up to `most` bytes of the splice at the present position."""
        index = bisect_right(self._edges, self._position) - 1
        if index == len(self._splices):
            return b""
        splice, skip = self._splices[index], self._position - self._edges[index]
        length = min(most, self._edges[index + 1] - self._position)
        if isinstance(splice, range):
            return read_at(self._file, splice.start + skip, length)
        return bytes(length) if isinstance(splice, int) else splice[skip : skip + length]


def repaired(file: BinaryIO, size: int, diagnosis: Diagnosis) -> SplicedFile:
    if diagnosis.patch is None:
        return SplicedFile(file, [range(diagnosis.start, size)])
    position, content = diagnosis.patch
    return SplicedFile(file, [range(position), content, range(position + len(content), size)])
