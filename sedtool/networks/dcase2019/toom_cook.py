"""A trained convolution of ten taps, in a form that needs 36% of the multiplications.

Five outputs of five taps are a fixed linear mix of 9 products in place of 25 (Toom and Cook).
"""

from typing import Any

import numpy as np
from keras import ops

from sedtool.networks.dcase2017.winograd import times, transforms

TILE = 5
SIZE = 2 * TILE - 1
# With fewer filters, moving the values about costs more than the multiplications that it saves.
FILTERS_WORTH_IT = 96
FROM_KERNEL, FROM_INPUT, TO_OUTPUT = transforms([0, 1, -1, 2, -2, 0.5, -0.5, -0.25], TILE, TILE)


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
    inputs = [ops.reshape(_mixed(row), shape) for row in ops.unstack(phases)]
    outputs = []
    for row in range(rows):
        sources = [(tap, row + tap - (rows - 1) // 2) for tap in range(rows)]
        first, *others = (
            ops.matmul(inputs[s], weights[tap]) for tap, s in sources if 0 <= s < rows
        )
        full = times(TO_OUTPUT, ops.reshape(sum(others, first), (SIZE, -1)))
        outputs.append(ops.reshape(full, (TILE, -1, filters)))
    return outputs


def _mixed(phases: Any) -> Any:
    """From (TILE, batch, tiles, planes) to (SIZE, batch, tiles - 2, planes for each half)."""
    _, _, tiles, planes = ops.shape(phases)
    stretches = ops.concatenate([phases[:, :, :-1], phases[:-1, :, 1:]])
    mixed = times(FROM_INPUT, ops.reshape(stretches, (SIZE, -1)))
    mixed = ops.reshape(mixed, (SIZE, -1, tiles - 1, planes))
    return ops.concatenate([mixed[:, :, :-1], mixed[:, :, 1:]], axis=-1)
