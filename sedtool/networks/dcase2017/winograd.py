"""Trained convolutional blocks in Winograd's form, which needs a quarter of the multiplications.

A 4 x 4 tile of outputs of a 3 x 3 convolution is a fixed linear mix of 36 products, in place of
144 (Lavin and Gray, 2016). With the axes as (bands, frames, batch, planes), each step is a product
of contiguous matrices, which is what ONNX Runtime does best.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops

from sedtool.networks.dcase2017.conv_block import ConvBlock

TILE = 4
SIZE = TILE + 2


def transforms(points: Sequence[float], taps: int, tile: int) -> tuple[np.ndarray, ...]:
    """The matrices that mix a kernel, a stretch of the input, and their products."""

    def powers(count: int) -> np.ndarray:
        """Evaluates a polynomial of `count` coefficients at the points, and at infinity."""
        return np.vstack([np.vander(points, count, increasing=True), np.eye(count)[-1]])

    return powers(taps), np.linalg.inv(powers(taps + tile - 1)).T, powers(tile).T


FROM_KERNEL, FROM_INPUT, TO_OUTPUT = transforms([0, 1, -1, 2, -0.5], 3, TILE)


def exported_blocks(blocks: Sequence[ConvBlock], frames: Any) -> Any:
    """Apply the blocks to (batch, frames, bands, planes); the result has the same axes."""
    hidden = _direct(blocks[0], frames)
    length = frames.shape[1]
    if length % TILE:
        for block in blocks[1:]:
            hidden = _direct(block, hidden)
        return hidden
    # To (frame within a tile, band, tiles of all sequences, plane), and back.
    hidden = ops.transpose(ops.reshape(hidden, (-1, TILE, *hidden.shape[2:])), (1, 2, 0, 3))
    for block in blocks[1:]:
        hidden = _winograd(block, hidden, length // TILE)
    hidden = ops.transpose(hidden, (2, 0, 1, 3))
    return ops.reshape(hidden, (-1, length, *hidden.shape[2:]))


def _direct(block: ConvBlock, frames: Any) -> Any:
    kernel, bias = block.folded()
    pooled = ops.max_pool(ops.conv(frames, kernel, padding="same"), (1, block.pooling))
    return ops.relu(pooled + bias)


def _winograd(block: ConvBlock, hidden: Any, tiles: int) -> Any:
    kernel, bias = block.folded()
    bands, (planes, filters) = hidden.shape[1], kernel.shape[2:]
    groups, kept = -(-bands // TILE), bands // block.pooling

    # Each tile also needs the frame before it and the one after it, within its sequence.
    first, last = (ops.reshape(hidden[i], (bands, -1, tiles * planes)) for i in (0, TILE - 1))
    before = ops.pad(last[..., :-planes], [(0, 0), (0, 0), (planes, 0)])
    after = ops.pad(first[..., planes:], [(0, 0), (0, 0), (0, planes)])
    rows = [
        ops.reshape(before, (1, -1)),
        ops.reshape(hidden, (TILE, -1)),
        ops.reshape(after, (1, -1)),
    ]
    mixed = times(FROM_INPUT, ops.concatenate(rows))

    # Over bands, one matrix does the padding, the overlap of tiles and the mixing.
    spread = np.zeros((SIZE, groups, groups * TILE + 2))
    for group in range(groups):
        spread[:, group, group * TILE : group * TILE + SIZE] = FROM_INPUT
    mixed = times(
        spread.reshape(SIZE * groups, -1)[:, 1 : bands + 1], ops.reshape(mixed, (SIZE, bands, -1))
    )

    weights = np.einsum("ai,bj,ijpf->abpf", FROM_KERNEL, FROM_KERNEL, kernel, optimize=True)
    weights = weights.reshape(SIZE * SIZE, planes, filters).astype(np.float32)
    products = ops.matmul(ops.reshape(mixed, (SIZE * SIZE, -1, planes)), weights)

    outputs = times(TO_OUTPUT, ops.reshape(products, (SIZE, -1)))
    gather = np.einsum("ob,gh->gobh", TO_OUTPUT, np.eye(groups)).reshape(groups * TILE, -1)
    outputs = ops.reshape(outputs, (TILE, SIZE * groups, -1))
    # The bands that are pooled together come out as separate arrays, so pooling is elementwise.
    pooled, *others = (
        times(gather[phase :: block.pooling][:kept], outputs) for phase in range(block.pooling)
    )
    for other in others:
        pooled = ops.maximum(pooled, other)
    return ops.relu(ops.reshape(pooled, (TILE, kept, -1, filters)) + bias)


def times(matrix: np.ndarray, values: Any) -> Any:
    return ops.matmul(matrix.astype(np.float32), values)
