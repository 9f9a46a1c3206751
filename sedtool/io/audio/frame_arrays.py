"""Read frames that the user already has: `.npy` files of frames x bands (x planes)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError

VALUES_PER_BLOCK = 2**20


class FrameArray:
    """A checked `.npy` file, which is read in blocks."""

    def __init__(self, path: str | Path) -> None:
        self.path = path
        values = self._mapped()
        if values.ndim not in (2, 3) or values.dtype.kind not in "fiub" or not values.size:
            raise InputError(
                f"{path}: holds {values.dtype} of shape {values.shape}; "
                "save numbers as frames x bands, or frames x bands x planes"
            )
        self.frames, *frame = np.atleast_3d(values).shape
        self.frame_shape = (frame[0], frame[1])

    def blocks(self) -> Iterator[np.ndarray]:
        """The array in blocks of float32 (frames, bands, planes)."""
        size = max(1, VALUES_PER_BLOCK // int(np.prod(self.frame_shape)))
        for first in range(0, self.frames, size):
            # Mapped anew for each block, so that what has been read does not stay in memory.
            with np.errstate(over="ignore"):
                block = np.array(self._mapped()[first : first + size], np.float32, order="C")
            if not np.isfinite(block).all():
                raise InputError(f"{self.path}: holds NaN or infinite values; repair or remove it")
            yield np.atleast_3d(block)

    def _mapped(self) -> np.ndarray:
        try:
            return np.lib.format.open_memmap(self.path, mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{self.path}: is not a whole .npy of numbers ({error})") from error
