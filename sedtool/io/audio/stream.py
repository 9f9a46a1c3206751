"""What the two decoders, libsndfile and PyAV, both offer for an open file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

SAMPLES_PER_BLOCK = 2**18
UNKNOWN_LENGTH = 2**63 - 1


@dataclass(frozen=True)
class AudioInfo:
    rate: int
    channels: int
    samples: int

    @property
    def duration(self) -> Fraction:
        return Fraction(self.samples, self.rate)


@dataclass(frozen=True)
class AudioStream:
    """`blocks(first, stop)` gives those samples as float32 of (samples, channels).

    At damage it gives what it could decode, and then raises `Undecodable`. `fault` is what the
    file's structure shows to be wrong. Integer samples need no check for being `finite`. If the
    length is `exact`, a file that decodes to another is damaged.
    """

    info: AudioInfo
    blocks: Callable[[int, int], Iterator[np.ndarray]]
    fault: str | None = None
    finite: bool = False
    exact: bool = True


class Undecodable(Exception):
    """Carries the decoder's reason."""
