"""The embeddings that `find` keeps of an archive: two files of plain bytes for each recording.

`NAME.embeddings` holds a row of int8 for each step, and ends with a hash of the audio file's state
and with its duration. `NAME.pictures` holds a small spectrogram for each step. NAME depends only on
the audio's path and on the embedder, so a changed recording replaces its own files.
"""

import math
import os
import struct
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_128

from sedtool.core.errors import InputError
from sedtool.io.store.container import to_json
from sedtool.io.store.workspace import file_state
from sedtool.io.writer.atomic import replacing

PICTURE_SHAPE = (64, 64)  # frames and bands
PICTURE_BYTES = math.prod(PICTURE_SHAPE)
TRAILER = struct.Struct("<16sd")


class EmbeddingStore:
    """The part of a folder that holds one embedder's results, with `size` values a step."""

    def __init__(self, folder: Path, identity: Any, size: int) -> None:
        self.folder, self.size = folder / xxh3_128(to_json(identity)).hexdigest()[:12], size


class StoredRecording:
    """One recording's files. `steps` is 0 until they exist and are up to date."""

    __slots__ = ("_name", "_size", "_state", "duration", "steps")

    def __init__(self, store: EmbeddingStore, audio: str, *, allow_truncated: bool) -> None:
        self._name = f"{store.folder}{os.sep}{xxh3_128(os.fsencode(audio)).hexdigest()}"
        self._size, self.steps, self.duration = store.size, 0, 0.0
        self._state = xxh3_128(repr((file_state(audio), allow_truncated)).encode()).digest()
        try:
            with open(f"{self._name}.embeddings", "rb", buffering=0) as file:  # noqa: PTH123
                steps, rest = divmod(file.seek(-TRAILER.size, os.SEEK_END), self._size)
                state, duration = TRAILER.unpack(file.read(TRAILER.size))
            pictures = os.stat(f"{self._name}.pictures").st_size  # noqa: PTH116
        except OSError:
            return
        if state == self._state and not rest and pictures == steps * PICTURE_BYTES:
            self.steps, self.duration = steps, duration

    def write(
        self,
        blocks: Iterable[tuple[np.ndarray, np.ndarray]],
        duration: Callable[[], float],
        *,
        scratch: Path,
    ) -> None:
        """Store blocks of embeddings and pictures. `duration` is called once they are all read."""
        with (
            replacing(Path(f"{self._name}.embeddings"), scratch=scratch) as embeddings_draft,
            replacing(Path(f"{self._name}.pictures"), scratch=scratch) as pictures_draft,
            embeddings_draft.open("wb") as embeddings,
            pictures_draft.open("wb") as pictures,
        ):
            for rows, picture in blocks:
                embeddings.write(rows.tobytes())
                pictures.write(picture.tobytes())
            steps = embeddings.tell() // self._size
            embeddings.write(TRAILER.pack(self._state, duration()))
        self.steps, self.duration = steps, duration()

    def embeddings(self, first: int, stop: int) -> np.ndarray:
        """Return (steps, size) for these steps."""
        data = self._read("embeddings", first * self._size, stop * self._size)
        return np.frombuffer(data, np.int8).reshape(-1, self._size)

    def picture(self, first: int, stop: int) -> np.ndarray:
        """Return (frames, bands) for these steps."""
        data = self._read("pictures", first * PICTURE_BYTES, stop * PICTURE_BYTES)
        return np.frombuffer(data, np.uint8).reshape(-1, PICTURE_SHAPE[1])

    def _read(self, kind: str, first: int, stop: int) -> bytes:
        with open(f"{self._name}.{kind}", "rb", buffering=0) as file:  # noqa: PTH123
            file.seek(first)
            data = file.read(stop - first)
        if len(data) < stop - first:
            raise InputError(f"{self._name}.{kind}: changed during the search; run it again")
        return data
