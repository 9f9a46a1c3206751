"""Time grids.

Frame i covers [i * hop, (i + 1) * hop). The hop is an exact ratio, so nothing drifts over hours.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class TimeGrid:
    """Frames of `hop` seconds, the first of which starts at 0."""

    hop: Fraction

    def frames(self, duration: Fraction) -> int:
        """How many frames a recording of `duration` seconds has."""
        return math.ceil(duration / self.hop)

    def seconds(self, frames: ArrayLike) -> np.ndarray:
        """When each frame starts, as the nearest double."""
        return np.asarray(frames, dtype=np.float64) * self.hop.numerator / self.hop.denominator

    def position(self, seconds: ArrayLike) -> np.ndarray:
        """Times in fractional frames. Rounding keeps 0.58 s at a 20 ms hop on frame 29 exactly."""
        return np.round(np.asarray(seconds) * self.hop.denominator / self.hop.numerator, 6)
