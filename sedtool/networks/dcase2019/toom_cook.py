"""A trained convolution of ten taps, in a form that needs 36% of the multiplications.

Five outputs of five taps are a fixed linear mix of 9 products in place of 25 (Toom and Cook).
At the paper's sizes that saves a quarter of the short networks' prediction time, and two fifths of
the direction networks'.
"""

from typing import Any

import numpy as np
from keras import ops

TILE = 5
SIZE = 2 * TILE - 1
# With fewer filters, moving the values about costs more than the multiplications that it saves.
FILTERS_WORTH_IT = 96
POINTS = [0, 1, -1, 2, -2, 0.5, -0.5, -0.25]


def _evaluation(coefficients: int) -> np.ndarray:
    """Return the matrix that evaluates a polynomial at the `POINTS`, and at infinity."""
    return np.vstack([np.vander(POINTS, coefficients, increasing=True), np.eye(coefficients)[-1]])


# The matrices that mix a kernel, a stretch of the input, and their products.
FROM_KERNEL = _evaluation(TILE)
FROM_INPUT = np.linalg.inv(_evaluation(SIZE)).T.astype(np.float32)
TO_OUTPUT = _evaluation(TILE).T.astype(np.float32)


def convolved(values: Any, kernel: np.ndarray, block: int | None = None) -> list[Any]:
    """Convolve (rows, batch, tiles, TILE, planes) with a kernel of (rows, 10, planes, filters).

    The rows have "same" padding, and the samples none. Each row of the result is
    (TILE, batch * (tiles - 2), filters). Those tiles are multiplied `block` at a time, if given.
    """
    rows, _, planes, filters = kernel.shape
    phases = ops.transpose(values, (0, 3, 1, 2, 4))
    halves = kernel.reshape(rows, 2, TILE, planes, filters)
    weights = np.einsum("mk,rhkpf->rmhpf", FROM_KERNEL, halves, optimize=True)
    weights = weights.reshape(rows, SIZE, 1, 2 * planes, filters).astype(np.float32)
    shape = (SIZE, -1, block, 2 * planes) if block else (SIZE, 1, -1, 2 * planes)
    inputs = [ops.reshape(_transformed_input(row), shape) for row in ops.unstack(phases)]
    outputs = []
    for row in range(rows):
        sources = [(tap, row + tap - (rows - 1) // 2) for tap in range(rows)]
        first, *others = (
            ops.matmul(inputs[s], weights[tap]) for tap, s in sources if 0 <= s < rows
        )
        full = ops.matmul(TO_OUTPUT, ops.reshape(sum(others, first), (SIZE, -1)))
        outputs.append(ops.reshape(full, (TILE, -1, filters)))
    return outputs


def _transformed_input(phases: Any) -> Any:
    """Return (SIZE, batch, tiles - 2, 2 * planes) for phases of (TILE, batch, tiles, planes)."""
    _, _, tiles, planes = ops.shape(phases)
    stretches = ops.concatenate([phases[:, :, :-1], phases[:-1, :, 1:]])
    mixed = ops.matmul(FROM_INPUT, ops.reshape(stretches, (SIZE, -1)))
    mixed = ops.reshape(mixed, (SIZE, -1, tiles - 1, planes))
    return ops.concatenate([mixed[:, :, :-1], mixed[:, :, 1:]], axis=-1)
