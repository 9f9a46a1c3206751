"""Store many probabilities in little space, without moving any of them across a threshold.

Each probability is replaced by the number of its bin. The lowest bin, in which most of them lie,
is left out. A block is one zlib stream of: a bit for each cell, class by class, that says whether
it is above the lowest bin; then the steps between those cells' bin numbers, low bytes first.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, starmap
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from sedtool.core.settings import DetectionSettings
from sedtool.io.store.container import ByteBlocks, Container

CELLS_PER_BLOCK = 2**18
MAX_BINS = 2**16
MIN_ALLOWANCE = 100  # bytes, since even a very short block has its tables of codes
HUNDREDTHS = (np.arange(1, 100) / 100).astype(np.float32)


def frames_per_block(classes: int) -> int:
    """Return how many frames are packed together. Each recording begins a new block."""
    return max(1, CELLS_PER_BLOCK // classes)


@dataclass(frozen=True)
class ProbabilityBins:
    """Bin i holds the probabilities above `edges[i - 1]`, up to and including `edges[i]`."""

    edges: np.ndarray
    # A block of more bytes a frame keeps only two decimals up to each class's `coarse_limit`.
    bytes_per_frame: float
    coarse_limit: np.ndarray

    @classmethod
    def keeping_events(
        cls, settings: Iterable[DetectionSettings], classes: tuple[str, ...], bytes_per_frame: float
    ) -> "ProbabilityBins":
        """Return bins that give the same events, with the same scores, under all `settings`."""
        # Scores have four decimals, so there is an edge wherever they would be rounded otherwise.
        halfway = np.arange(100.5, 10_000) / 10_000
        edges = [
            np.arange(1, 10) / 1000,
            np.arange(100, 10_000) / 10_000,
            _float32_below(halfway),
            1 - np.geomspace(4e-5, 1e-7, 32),  # Confident detections stay in order.
        ]
        decisive = []
        for each in settings:
            # A probability has to exceed the threshold, but only to reach the `min_score`.
            min_scores = each.by_class("min_score", classes).astype(np.float32)
            decisive.append(np.where(min_scores > 0, _float32_below(min_scores), 1))
            decisive.append(each.by_class("threshold", classes))
        merged = np.unique(np.concatenate(edges + decisive, dtype=np.float32))
        return cls(merged[merged < 1], bytes_per_frame, np.min(decisive, axis=0).astype(np.float32))

    @cached_property
    def levels(self) -> np.ndarray:
        """The probability that stands for each bin: its middle, and 0 for the lowest."""
        upper = np.append(self.edges[1:], np.float32(1))
        middle = (self.edges + upper) / 2
        return np.append(np.float32(0), np.where(middle > self.edges, middle, upper))

    def pack(self, probabilities: np.ndarray) -> bytes:
        """Return a block of (frames, classes) in its stored form."""
        by_class = np.ascontiguousarray(probabilities.T, np.float32)
        block = self._compressed(by_class)
        if len(block) <= self.bytes_per_frame * len(probabilities) + MIN_ALLOWANCE:
            return block
        hundredth = HUNDREDTHS.searchsorted(by_class).astype(np.float32)
        rounded = np.where(hundredth > 0, (hundredth + 0.5) / 100, 0)
        limit = self.coarse_limit[:, None]
        return self._compressed(np.where(by_class > limit, by_class, np.minimum(rounded, limit)))

    def _compressed(self, by_class: np.ndarray) -> bytes:
        kept = by_class > self.edges[0]
        bins = self.edges.searchsorted(by_class[kept]).astype(np.int16)
        steps = np.diff(bins, prepend=np.int16(0))
        # 0, -1, 1, -2, ... become 0, 1, 2, 3, ..., so that a small step has a high byte of 0.
        unsigned = ((steps << 1) ^ (steps >> 15)).astype("<u2")
        planes = unsigned.view(np.uint8).reshape(-1, 2).T
        raw = np.packbits(kept).tobytes() + planes.tobytes()
        compressor = zlib.compressobj(strategy=zlib.Z_RLE)
        return compressor.compress(raw) + compressor.flush()


def _float32_below(values: np.ndarray) -> np.ndarray:
    """Return the largest float32 that is less than each value."""
    nearest = values.astype(np.float32)
    return np.where(nearest < values, nearest, np.nextafter(nearest, np.float32(-1)))


def unpack(block: bytes, levels: np.ndarray, frames: int, classes: int) -> np.ndarray:
    """Return a block's probabilities. A stream that is longer than they need is not expanded."""
    cells = frames * classes
    mask_bytes = -(-cells // 8)
    stream = zlib.decompressobj()
    raw = np.frombuffer(stream.decompress(block, mask_bytes + 2 * cells + 1), np.uint8)
    kept = np.unpackbits(raw[:mask_bytes], count=cells).view(bool)
    if not stream.eof or len(raw) != mask_bytes + 2 * np.count_nonzero(kept):
        raise ValueError("it has another length than its frames need")
    low, high = raw[mask_bytes:].reshape(2, -1).astype(np.uint16)
    unsigned = low | high << 8
    bins = ((unsigned >> 1) ^ -(unsigned & 1)).cumsum(dtype=np.uint16)
    by_class = np.zeros(cells, np.float32)
    by_class[kept] = levels.take(bins)
    return by_class.reshape(classes, frames).T


def pack_track(
    blocks: Iterable[np.ndarray],
    frame_counts: Iterable[int],
    classes: int,
    bins: ProbabilityBins,
    *,
    scratch: Path,
) -> ByteBlocks:
    """Return the recordings, packed. They wait in `scratch` until all sizes are known."""
    size, waiting = frames_per_block(classes), TemporaryFile(dir=scratch)  # noqa: SIM115
    lengths = (min(size, n - first) for n in frame_counts for first in range(0, n, size))
    sizes = [waiting.write(bins.pack(block)) for block in _recut(blocks, lengths)]

    def read() -> Iterator[bytes]:
        with waiting:
            waiting.seek(0)
            yield from map(waiting.read, sizes)

    return ByteBlocks(sizes, read())


def _recut(blocks: Iterable[np.ndarray], lengths: Iterable[int]) -> Iterator[np.ndarray]:
    """Yield the same rows in blocks of the given lengths."""
    source, held = iter(blocks), list[np.ndarray]()
    for length in lengths:
        while sum(map(len, held)) < length:
            held.append(next(source))
        rows = held[0] if len(held) == 1 else np.concatenate(held)
        held = [rows[length:]]
        yield rows[:length]


class PackedTrack:
    """A stored track of packed blocks, which may come from a stranger."""

    def __init__(
        self, file: Container, name: str, frame_counts: Mapping[str, int], classes: int
    ) -> None:
        self._file, self._name, self.classes = file, name, classes
        self._frame_counts, size = frame_counts, frames_per_block(classes)
        edges = [0, *accumulate(-(-frames // size) for frames in frame_counts.values())]
        self._numbers = dict(zip(frame_counts, starmap(range, pairwise(edges)), strict=True))
        self._levels = np.ravel(file.array("levels")[()]).astype(np.float32)
        self._bytes = file.array(name)
        sizes = file.array(f"{name}.sizes", (edges[-1],))[()].astype(np.int64)
        self._offsets = np.append(0, sizes.cumsum())
        if (sizes <= 0).any() or self._bytes.shape != (self._offsets[-1],):
            raise file.damaged(f"the blocks of {name} do not add up to its size")
        self._latest = -1, np.empty(0)

    def rows(self, recording: str) -> "PackedRows":
        return PackedRows(self, self._numbers[recording], self._frame_counts[recording])

    def stored(self, recording: str) -> ByteBlocks:
        """Return a recording's blocks without unpacking them."""
        numbers = self._numbers[recording]
        sizes = np.diff(self._offsets[numbers.start : numbers.stop + 1])
        return ByteBlocks(sizes.tolist(), map(self._read, numbers))

    def block(self, number: int, frames: int, rows: slice) -> np.ndarray:
        """Return some rows of a block. If they are not all, it is kept for the next call."""
        if rows.indices(frames) == (0, frames, 1):
            return self._unpacked(number, frames)
        latest = self._latest  # Threads may share the track.
        if latest[0] != number:
            latest = self._latest = number, self._unpacked(number, frames)
        return latest[1][rows].copy("K")

    def _unpacked(self, number: int, frames: int) -> np.ndarray:
        try:
            return unpack(self._read(number), self._levels, frames, self.classes)
        except (zlib.error, ValueError, IndexError) as error:
            raise self._file.damaged(f"block {number} of {self._name}: {error}") from error

    def _read(self, number: int) -> bytes:
        return self._bytes[self._offsets[number] : self._offsets[number + 1]].tobytes()


@dataclass(frozen=True)
class PackedRows:
    """One recording's stretch of a packed track. Slicing it unpacks only the blocks it needs."""

    track: PackedTrack
    numbers: range  # of its blocks
    frames: int

    def __len__(self) -> int:
        return self.frames

    def __getitem__(self, rows: slice) -> np.ndarray:
        first, stop, _ = rows.indices(self.frames)
        size = frames_per_block(self.track.classes)
        values = np.empty((max(stop - first, 0), self.track.classes), np.float32, order="F")
        for start in range(first - first % size, stop, size):
            number, frames = self.numbers[start // size], min(size, self.frames - start)
            part = self.track.block(number, frames, slice(max(first - start, 0), stop - start))
            if len(part) == len(values):
                return part
            values[max(start - first, 0) :][: len(part)] = part
        return values
