"""Keep many arrays for later, in bounded memory."""

import mmap
import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

import numpy as np

from sedtool.core.track import Sliceable

BYTES_IN_MEMORY = 2**24


class SpillFile:
    """The first arrays stay in memory, and the others go to a temporary file that has no name."""

    def __init__(self) -> None:
        self._bytes_kept = 0

    def keep(self, array: np.ndarray) -> Sliceable:
        """Return the array, or a stand-in that reads it back when it is sliced."""
        self._bytes_kept += array.nbytes
        if self._bytes_kept <= BYTES_IN_MEMORY or not array.size:
            return array
        position = self._file.tell()
        self._file.write(array.tobytes())
        self._file.flush()
        return _SpilledArray(self, position, array.shape, array.dtype)

    def mapped(self) -> mmap.mmap:
        """Return the file's content. Unlike a file position, it can be shared by workers."""
        return mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)

    @cached_property
    def _file(self) -> BinaryIO:
        from tempfile import TemporaryFile

        file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


@dataclass(frozen=True, slots=True)
class _SpilledArray:
    file: SpillFile
    position: int
    shape: tuple[int, ...]
    dtype: np.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> np.ndarray:
        return np.ndarray(self.shape, self.dtype, self.file.mapped(), self.position)[rows].copy()
