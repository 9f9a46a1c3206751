"""Pair reference and estimated directions so that the sum of their angles is least."""

import math
from itertools import permutations
from typing import NamedTuple

import numpy as np

from sedtool.core.directions import to_vectors
from sedtool.core.events import FrameTable

# Trying every pairing beats a solver, and its import, where pairings or groups are few.
FEW_PAIRINGS, FEW_TRIALS = 24, 2_000_000


class DirectionPairs(NamedTuple):
    reference: np.ndarray  # The row of the reference.
    estimate: np.ndarray  # The row of the estimate.
    position: np.ndarray  # Of the reference, among the rows of its group.
    angle: np.ndarray


def angle_between(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The great-circle angle between unit vectors of (3, ...), exactly 0 where they are equal."""
    chord = np.sqrt(sum((a - b) ** 2 for a, b in zip(one, other, strict=True)))
    return 2 * np.degrees(np.arcsin(np.minimum(chord / 2, 1)))


def pair_directions(
    reference: FrameTable, estimate: FrameTable, true_group: np.ndarray, found_group: np.ndarray
) -> DirectionPairs:
    """Pair rows within each group, such as a frame. The larger side's surplus stays unpaired."""
    true_order, found_order = true_group.argsort(kind="stable"), found_group.argsort(kind="stable")
    groups, true_first, true_size = np.unique(
        true_group[true_order], return_index=True, return_counts=True
    )
    ordered = found_group[found_order]
    found_first = ordered.searchsorted(groups)
    found_size = ordered.searchsorted(groups, "right") - found_first
    true_vectors = to_vectors(reference.azimuth, reference.elevation).T
    found_vectors = to_vectors(estimate.azimuth, estimate.elevation).T

    none = np.zeros(0, dtype=np.intp)
    parts = [DirectionPairs(none, none, none, np.zeros(0))]
    widest = found_size.max(initial=0) + 1
    shapes = true_size * widest + found_size
    for shape in np.flatnonzero(np.bincount(shapes[found_size > 0])):
        rows, columns = divmod(int(shape), widest)
        alike = np.flatnonzero(shapes == shape)
        true = true_order[true_first[alike, None] + np.arange(rows)]
        found = found_order[found_first[alike, None] + np.arange(columns)]
        angles = angle_between(true_vectors[:, true[:, :, None]], found_vectors[:, found[:, None]])
        row, column = _assign(angles)
        group = np.arange(len(angles))[:, None]
        picked = true[group, row], found[group, column], row, angles[group, row, column]
        parts.append(DirectionPairs(*(values.ravel() for values in picked)))
    return DirectionPairs(*map(np.concatenate, zip(*parts, strict=True)))


def _assign(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cheapest assignment of each of (groups, rows, columns), as rows and columns."""
    groups, rows, columns = costs.shape
    if rows > columns:
        return _assign(costs.transpose(0, 2, 1))[::-1]
    pairings = math.perm(columns, rows)
    if pairings > FEW_PAIRINGS and pairings * max(groups, 100) > FEW_TRIALS:
        from scipy.optimize import linear_sum_assignment

        best = np.array([linear_sum_assignment(cost)[1] for cost in costs])
    else:
        choices = np.array(list(permutations(range(columns), rows)))
        best = choices[costs[:, np.arange(rows), choices].sum(axis=2).argmin(axis=1)]
    return np.broadcast_to(np.arange(rows), best.shape), best
