"""Raw samples from a pipe, passed on as soon as they arrive."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from sedtool.core.errors import InputError, choose

# ffmpeg's names, each with its numpy type and its full scale.
FORMATS = {"s16le": ("<i2", 2**15), "s32le": ("<i4", 2**31), "f32le": ("<f4", 1)}
MAX_READ_BYTES = 2**20


class PcmStream:
    """Blocks of float32 (samples, channels). `samples` counts those given so far."""

    def __init__(self, stream: BinaryIO, name: str, channels: int, sample_format: str) -> None:
        self._type, self._scale = choose(FORMATS, sample_format, "sample format")
        self._read = getattr(stream, "read1", stream.read)
        self._name, self._channels, self.samples = name, channels, 0

    def __iter__(self) -> Iterator[np.ndarray]:
        width, held = np.dtype(self._type).itemsize * self._channels, b""
        while arrived := self._read(MAX_READ_BYTES):
            held += arrived
            if not self.samples and held.startswith((b"RIFF", b"RF64", b"fLaC", b"OggS", b"ID3")):
                raise InputError(
                    f"{self._name}: has a file header; send raw samples, as from "
                    "`arecord -t raw` or `ffmpeg -f s16le`"
                )
            whole = len(held) - len(held) % width
            block = np.frombuffer(held[:whole], self._type).astype(np.float32) / self._scale
            if not np.isfinite(block).all():
                raise InputError(f"{self._name}: holds NaN or infinity; check --sample-format")
            held, self.samples = held[whole:], self.samples + whole // width
            yield block.reshape(-1, self._channels)
        if held or not self.samples:
            fact = "ends within a sample" if held else "is empty"
            raise InputError(
                f"{self._name}: {fact}; check the source, --channels and --sample-format"
            )
