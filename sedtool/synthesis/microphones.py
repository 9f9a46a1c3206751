"""Microphone geometries. Positions are metres from the centre: x ahead, y left, z up."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sedtool.core.directions import to_vectors
from sedtool.core.errors import InputError, choose


@dataclass(frozen=True)
class Microphones:
    """Capsules, each with the gain `omni + (1 - omni) * cos(angle from where it faces)`."""

    positions: np.ndarray  # (channels, 3)
    facing: np.ndarray  # (channels, 3) unit vectors
    omni: np.ndarray  # (channels,)


def _on_sphere(radius: float, azimuth: list[int], elevation: list[int]) -> Microphones:
    """Capsules that face outward. Their pattern stands in for the shadow of a head or baffle."""
    facing = to_vectors(azimuth, elevation)
    return Microphones(radius * facing, facing, np.full(len(facing), 0.7))


ARRAYS = {
    "stereo": _on_sphere(0.0875, [90, -90], [0, 0]),
    "tetrahedral": _on_sphere(0.042, [45, -45, 135, -135], [35, -35, -35, 35]),
    # Channels W, Y, Z, X with SN3D gains, as in the DCASE data sets.
    "foa": Microphones(np.zeros((4, 3)), np.eye(3)[[0, 1, 2, 0]], np.array([1.0, 0, 0, 0])),
}
WIDEST_METRES = 5


def find_microphones(array: str | Path) -> Microphones:
    """A named array, or omnidirectional capsules from a text file with `x y z` on each line."""
    path = Path(array)
    if array in ARRAYS or not (path.suffix or path.is_file()):
        return choose(ARRAYS, str(array), "array")
    try:
        lines = path.read_text(encoding="utf-8-sig").replace(",", " ").splitlines()
        positions = np.loadtxt(lines, ndmin=2) if any(lines) else np.empty((0, 0))
    except ValueError:
        positions = np.empty((0, 0))
    if len(positions) < 2 or positions.shape[1] != 3 or not np.isfinite(positions).all():
        raise InputError(f"{path}: is not a geometry; give two or more lines of x y z in metres")
    positions -= positions.mean(axis=0)
    if np.linalg.norm(positions, axis=1).max() > WIDEST_METRES / 2:
        raise InputError(f"{path}: is over {WIDEST_METRES} m wide; give x y z in metres")
    return Microphones(positions, np.eye(3)[[0] * len(positions)], np.ones(len(positions)))
