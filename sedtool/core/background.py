"""The background level that default models of format 1 take beside each band's own level.

It is the band's lower quartile over the recent past. Except in the first few seconds it looks
only backward, so it works on a live stream too.
"""

from collections.abc import Iterable, Iterator

import numpy as np

# In frames, and in spans of that many frames. At a hop of 20 ms the memory is half a minute.
SPAN = 32
MEMORY = 48
OPENING = 4  # spans that are awaited before the first estimate


def with_background(blocks: Iterable[np.ndarray], planes: int) -> Iterator[np.ndarray]:
    """Append the backgrounds of the first `planes` planes to (frames, bands, planes)."""
    if not planes:
        yield from blocks
        return
    for frames, levels in _tracked(blocks, slice(planes)):
        yield np.concatenate([frames, levels.repeat(SPAN, axis=0)[: len(frames)]], axis=2)


def _tracked(
    blocks: Iterable[np.ndarray], planes: slice
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The frames again, in whole spans up to the last, with each span's background."""
    past: np.ndarray | None = None
    for frames in _whole_spans(blocks):
        means = _span_means(frames[..., planes])
        known = 0 if past is None else len(past)
        past = means if past is None else np.concatenate([past, means])
        stops = range(known + 1, len(past) + 1)
        levels = [_quartile(past[: max(stop, OPENING)][-MEMORY:]) for stop in stops]
        past = past[-MEMORY:]
        yield frames, np.stack(levels)


def _whole_spans(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    held: list[np.ndarray] = []
    count, needed = 0, OPENING * SPAN
    for block in blocks:
        held.append(block)
        count += len(block)
        if count >= needed:
            frames, count, needed = np.concatenate(held), count % SPAN, SPAN
            held = [frames[len(frames) - count :]]
            yield frames[: len(frames) - count]
    if count:
        yield np.concatenate(held)


def _span_means(frames: np.ndarray) -> np.ndarray:
    whole = len(frames) // SPAN * SPAN
    means = frames[:whole].reshape(-1, SPAN, *frames.shape[1:]).mean(axis=1)
    rest = [frames[whole:].mean(axis=0, keepdims=True)] if whole < len(frames) else []
    return np.concatenate([means, *rest])


def _quartile(means: np.ndarray) -> np.ndarray:
    return np.sort(means, axis=0)[len(means) // 4]
