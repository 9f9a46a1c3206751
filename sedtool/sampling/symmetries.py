"""The rotations and reflections that map an array onto itself, and what they do to its features."""

from itertools import product

import numpy as np

from sedtool.core.directions import to_vectors
from sedtool.core.settings import FeatureSettings
from sedtool.features.spatial import GROUP

# The capsules of the DCASE array, in the order of its channels.
TETRAHEDRON = to_vectors([45, -45, 135, -135], [35, -35, -35, 35])

# Matrices that multiply row vectors from the right: one for directions, and one for cues.
Symmetry = tuple[np.ndarray, np.ndarray]


def symmetries(features: FeatureSettings) -> list[Symmetry]:
    """Return the array's symmetries, the identity first. An unknown geometry has only that one."""
    if features.name == "intensity":
        return [
            (turn, np.block([[1, np.zeros(3)], [np.zeros((3, 1)), turn]])) for turn in _rotations()
        ]
    if swaps := channel_swaps(features):
        return [(turn, _channel_permutation(moved)) for turn, moved in swaps]
    return [(np.eye(3), np.eye(GROUP * (features.planes - 1)))]


def channel_swaps(features: FeatureSettings) -> list[tuple[np.ndarray, list[int]]]:
    """Return each turn that only swaps microphones, with the channel that each channel becomes.

    The list is empty unless the array is the tetrahedral one.
    """
    if features.array != "tetrahedral" or features.channels != len(TETRAHEDRON):
        return []
    cosines = [(turn, TETRAHEDRON @ turn @ TETRAHEDRON.T) for turn in _rotations()]
    return [
        (turn, cosine.argmax(axis=1).tolist())
        for turn, cosine in cosines
        if np.allclose(cosine.max(axis=1), 1)
    ]


def _rotations() -> list[np.ndarray]:
    """Return the 16 ways to mirror the axes and swap x with y, which keep a room's floor level."""
    orders = ([0, 1, 2], [1, 0, 2])
    return [np.diag(signs)[order] for order in orders for signs in product((1, -1), repeat=3)]


def _channel_permutation(moved: list[int]) -> np.ndarray:
    """Return the matrix that reorders the covariance cues when channel i becomes `moved[i]`."""
    channels = len(moved)
    pairs = np.transpose(np.triu_indices(channels, 1)).tolist()
    real, imaginary = channels, channels + len(pairs)
    matrix = np.zeros((channels**2, channels**2))
    matrix[range(channels), moved] = 1
    for source, (first, second) in enumerate(pairs):
        pair = [moved[first], moved[second]]
        target = pairs.index(sorted(pair))
        matrix[real + source, real + target] = 1
        matrix[imaginary + source, imaginary + target] = np.sign(pair[1] - pair[0])
    return matrix
