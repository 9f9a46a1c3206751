"""Directions in degrees: azimuth is 0 ahead and positive to the left, elevation positive upward.

As vectors, x points ahead, y left and z up.
"""

import numpy as np
from numpy.typing import ArrayLike


def to_vectors(azimuth: ArrayLike, elevation: ArrayLike) -> np.ndarray:
    """Unit vectors of (..., 3)."""
    around, up = np.radians(azimuth), np.radians(elevation)
    return np.stack([np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)], axis=-1)


def to_angles(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Azimuth and elevation of (..., 3) vectors of any length."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))
