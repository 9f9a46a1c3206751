"""Run one network over a stream of frames. The result does not depend on the block size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedtool.core.blocks import Chunk
from sedtool.core.settings import FeatureSettings, Tiling

Outputs = dict[str, np.ndarray]

# Input values at a time. A network's layers hold about a hundred times as many.
VALUES_PER_CHUNK = 2**16
VALUES_PER_BATCH = 2**17


@dataclass(frozen=True)
class TiledNetwork:
    """A network with its input normalisation, and the way in which it is applied to a recording.

    `network` takes normalised (batch, frames, bands, planes) and gives (batch, rows, ...).
    """

    network: Callable[[np.ndarray], Outputs]
    tiling: Tiling
    mean: np.ndarray
    scale: np.ndarray

    def run(self, chunk: Chunk) -> Outputs:
        """The outputs for a chunk (see `chunking`), with a row for each `stride` frames."""
        mean, scale = self._normaliser
        values = chunk.values[..., : mean.shape[1]] - mean
        values /= scale
        chunk = Chunk(values, chunk.origin, chunk.first, chunk.stop)
        start, outputs = self._tiled(chunk) if self.tiling.length else self._whole(chunk)
        stride = self.tiling.stride
        inner = slice((chunk.first - start) // stride, math.ceil((chunk.stop - start) / stride))
        return {name: rows[inner] for name, rows in outputs.items()}

    @cached_property
    def _normaliser(self) -> list[np.ndarray]:
        """The mean and scale of every input plane. A background plane shares its source's."""
        source = np.r_[: self.mean.shape[1], : self.tiling.background]
        return [values.take(source, axis=1) for values in (self.mean, self.scale)]

    def _whole(self, chunk: Chunk) -> tuple[int, Outputs]:
        """Run the network once on the chunk. Return the first frame covered, and the outputs."""
        first = max(chunk.first - _margin(self.tiling), 0)
        stop = min(chunk.stop + _margin(self.tiling), chunk.end)
        outputs = self.network(chunk.cut(first, stop + -stop % _alignment(self.tiling))[None])
        return first, {name: rows[0] for name, rows in outputs.items()}

    def _tiled(self, chunk: Chunk) -> tuple[int, Outputs]:
        """Run the network on each tile. Return the first frame covered, and the outputs."""
        length, step, context = self.tiling.length, self.tiling.step, self.tiling.context
        # Tiles begin at multiples of the step, and the last is the first that reaches the end.
        first = max((chunk.first - length) // step + 1, 0)
        last = min((chunk.stop - 1) // step, max(math.ceil((chunk.end - length) / step), 0))
        stretch = chunk.cut(first * step - context, last * step + length + context)
        if self.tiling.joined:
            tiles = {name: rows[0, :, None] for name, rows in self.network(stretch[None]).items()}
        else:
            windows = sliding_window_view(stretch, length + 2 * context, axis=0)[::step]
            tiles = self._in_batches(np.moveaxis(windows, -1, 1))
        return first * step, {name: self._averaged(rows) for name, rows in tiles.items()}

    def _in_batches(self, tiles: np.ndarray) -> Outputs:
        size = max(1, VALUES_PER_BATCH // tiles[0].size)
        batches = [
            self.network(np.ascontiguousarray(tiles[first : first + size]))
            for first in range(0, len(tiles), size)
        ]
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    def _averaged(self, tiles: np.ndarray) -> np.ndarray:
        """Each row's mean over the tiles that hold it. `tiles` is (tiles, rows or 1, ...)."""
        rows, step = (
            frames // self.tiling.stride for frames in (self.tiling.length, self.tiling.step)
        )
        tiles = np.broadcast_to(tiles, (len(tiles), rows, *tiles.shape[2:]))
        if rows == step:
            return tiles.reshape(-1, *tiles.shape[2:])
        total = np.zeros(((len(tiles) - 1) * step + rows, *tiles.shape[2:]), np.float32)
        count = np.zeros((len(total),) + (1,) * (total.ndim - 1), np.float32)
        for row in range(rows):
            total[row::step][: len(tiles)] += tiles[:, row]
            count[row::step][: len(tiles)] += 1
        return total / count


def chunking(
    tilings: Sequence[Tiling], features: FeatureSettings, *, frames: int | None = None
) -> tuple[int, int]:
    """The size, at least `frames`, and the context of chunks that suit all of `tilings`."""
    context = max(map(_margin, tilings))
    if frames is None:
        # Long enough that little is spent on context, which both neighbours compute.
        recomputed = max(16 * _margin(t) if not t.length else 4 * _margin(t) for t in tilings)
        frames = max(VALUES_PER_CHUNK // (features.bands * features.planes), recomputed, 1)
    unit = math.lcm(*map(_alignment, tilings))
    return frames + -frames % unit, context


def _alignment(tiling: Tiling) -> int:
    """The number of frames at whose multiples a chunk may begin."""
    if not tiling.length:
        return math.lcm(tiling.step, tiling.stride)
    return tiling.step if tiling.step == tiling.length else tiling.stride


def _margin(tiling: Tiling) -> int:
    """How many frames beyond a chunk its outputs depend on."""
    if not tiling.length:
        return tiling.context + -tiling.context % _alignment(tiling)
    return tiling.context + (0 if tiling.step == tiling.length else tiling.length)
