"""Field recorders' WAV files whose samples are not evenly spaced at the rate in the header."""

import re
from functools import lru_cache
from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError
from sedtool.io.audio.damage import read_at
from sedtool.io.audio.riff import WavChunks
from sedtool.io.audio.spliced import Splice

# A triggered AudioMoth writes one marker block in place of each quiet stretch. The first samples of
# a marker are 1 or -1, the bits of the stretch's length in blocks, lowest first. The rest are 0.
BLOCK_BYTES, MARKER_BITS = 512, 32
_SCAN_BYTES = 2**22
# No recording is slowed down to so high a rate.
_ULTRASONIC_RATE = 96_000


def true_rate(path: Path, chunks: WavChunks, rate: int) -> int:
    """The rate at which a file was recorded, if GUANO's `TE` says that it was slowed to `rate`."""
    factor = chunks.guano.get("TE") or "1"
    if not re.fullmatch(r"\d{1,3}(\.0*)?", factor):
        raise InputError(f"{path}: has the GUANO time expansion {factor!r}; make TE a whole number")
    times = max(int(float(factor)), 1)
    digits = chunks.guano.get("Samplerate", "").partition(".")[0]
    stated = int(digits) if digits.isdecimal() else 0
    if stated == rate >= _ULTRASONIC_RATE:  # An editor restored the speed, and left TE as it was.
        return rate
    # The header's rate is rounded if the true one is no multiple of the factor.
    return stated if abs(stated - rate * times) < times else rate * times


def is_triggered(path: Path, chunks: WavChunks) -> bool:
    """Whether an AudioMoth may have left quiet stretches out. The file may have been renamed."""
    noted = "AudioMoth" in chunks.comment and "threshold was" in chunks.comment
    return noted or re.search(r"\d{6}T\.wav$", path.name, re.IGNORECASE) is not None


@lru_cache(maxsize=16)
def expanded_samples(path: Path, samples: range, modified: int) -> tuple[Splice, ...]:
    """The bytes of a triggered file's `samples`, with silence in place of each marker.

    Finding the markers reads the whole file, so they are kept until it is `modified`.
    """
    splices: list[Splice] = []
    start = samples.start
    with path.open("rb") as file:
        for first in range(start + -start % BLOCK_BYTES, samples.stop, _SCAN_BYTES):
            content = read_at(file, first, min(_SCAN_BYTES, samples.stop - first))
            for index, quiet_blocks in _markers(content):
                position = first + index * BLOCK_BYTES
                splices += [range(start, position), quiet_blocks * BLOCK_BYTES]
                start = position + BLOCK_BYTES
    return (*splices, range(start, samples.stop))


def _markers(content: bytes) -> list[tuple[int, int]]:
    """The index of each marker among the blocks, and the number of blocks that it stands for."""
    blocks = np.frombuffer(content, "<i2", len(content) // BLOCK_BYTES * BLOCK_BYTES // 2)
    blocks = blocks.reshape(-1, BLOCK_BYTES // 2)
    indices = np.flatnonzero((np.abs(blocks[:, 0]) == 1) & (blocks[:, -1] == 0))
    bits, rest = np.hsplit(blocks[indices], [MARKER_BITS])
    counts = (bits == 1) @ (1 << np.arange(MARKER_BITS))
    valid = (np.abs(bits) == 1).all(axis=1) & ~rest.any(axis=1) & (counts > 0)
    return list(zip(indices[valid].tolist(), counts[valid].tolist(), strict=True))
