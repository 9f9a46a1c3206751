"""Place a class's sounds in a picture (a small spectrogram), by its templates and the level."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from sedtool.retrieval.embedding import unit
from sedtool.retrieval.examples import spread
from sedtool.retrieval.templates import EDGE_LEVEL, LONGEST_TEMPLATE, Template

MAX_TEMPLATES = 20
LONGEST_REACH = 1024  # frames on either side of a match
# The embeddings say that a class is near, so the best match within this many frames is taken.
NEIGHBOURHOOD = 64
MATCH_WEIGHT, SHORTFALL_WEIGHT = 0.15, 0.5
NOISE_VARIANCE = 2  # of a picture's values, so that a faint patch cannot match well by chance


class PlacedSound(NamedTuple):
    """A sound from frame `first` to `stop`, which `template` matches best from frame `matched`."""

    score: float
    first: int
    stop: int
    template: int
    matched: int
    correlation: float


class Placer:
    """Places the sounds of one class, given its present examples."""

    def __init__(self, templates: Sequence[Template]) -> None:
        self.templates = spread(templates, MAX_TEMPLATES)
        pictures = [template.picture for template in self.templates]
        self._patterns = [unit((p - p.mean()).ravel()).reshape(p.shape) for p in pictures]
        self._band_weights = sum(unit(picture.mean(axis=0)) for picture in pictures) ** 2
        lengths = [template.length for template in templates]
        self._shortest, self._usual = min(lengths), int(np.median(lengths))
        self._longest_side = min(max(lengths), LONGEST_REACH)
        self.reach = max(self._longest_side, LONGEST_TEMPLATE)

    def place(self, picture: np.ndarray, similarity: np.ndarray) -> Iterator[PlacedSound]:
        """Yield sounds that do not overlap, best first.

        `similarity` is the embeddings' score at each frame, and -inf where no sound is wanted.
        """
        picture = picture.astype(np.float32)
        correlations = self._correlations(picture)
        match = (correlations.max(axis=0) + correlations.mean(axis=0)) / 2
        shortfall = _running_max(match, NEIGHBOURHOOD) - match
        score = similarity + MATCH_WEIGHT * match - SHORTFALL_WEIGHT * shortfall
        score /= 1 + MATCH_WEIGHT
        smoothing = np.ones(min(1 + self._usual // 16 * 2, len(picture) - 1))
        level = np.convolve(picture @ self._band_weights, smoothing, "same")

        distance = min(max(self._usual // 2, 2), NEIGHBOURHOOD // 2)
        is_peak = (match == _running_max(match, distance)) & (match > 0) & np.isfinite(score)
        peaks = np.flatnonzero(is_peak)
        taken = np.zeros(len(picture), bool)
        for centre in peaks[np.argsort(-score[peaks], kind="stable")].tolist():
            if taken[centre]:
                continue
            best = int(correlations[:, centre].argmax())
            template = self.templates[best]
            matched = centre - len(template.picture) // 2
            first, stop = self._edges(level, template, matched)
            free = np.flatnonzero(~taken[first:stop])
            if 2 * len(free) > stop - first and free[-1] - free[0] < len(free):
                first, stop = first + int(free[0]), first + int(free[-1]) + 1
                taken[first:stop] = True
                correlation = float(correlations[best, centre])
                yield PlacedSound(float(score[centre]), first, stop, best, matched, correlation)

    def _correlations(self, picture: np.ndarray) -> np.ndarray:
        """Return (templates, frames): the normalised cross-correlation, centred on each frame."""
        margin, frames = LONGEST_TEMPLATE // 2, len(picture)
        padded = np.pad(picture, ((margin + 1, margin), (0, 0)))
        totals = np.cumsum([padded.sum(axis=1), np.vecdot(padded, padded)], axis=1, dtype=float)
        correlations = np.empty((len(self._patterns), frames))
        for row, pattern in zip(correlations, self._patterns, strict=True):
            length = len(pattern)
            start = margin - length // 2
            products = pattern @ padded[start + 1 : start + length + frames].T
            down, along = products.strides
            diagonals = as_strided(products, (length, frames), (down + along, along))
            sums, squares = totals[:, start + length :][:, :frames] - totals[:, start:][:, :frames]
            variation = squares - sums**2 / pattern.size + NOISE_VARIANCE * pattern.size
            row[:] = diagonals.sum(axis=0) / np.sqrt(variation)
        return correlations

    def _edges(self, level: np.ndarray, template: Template, matched: int) -> tuple[int, int]:
        """Return the frames around a match that stand out or, if that fails, the example's own."""
        start = matched - template.lead
        nominal = max(start, 0), min(start + template.length, len(level))
        inside = slice(max(nominal[0], matched), min(nominal[1], matched + len(template.picture)))
        if inside.start >= inside.stop:
            return nominal[0], nominal[0]
        threshold = EDGE_LEVEL * level[inside].max()
        loud = inside.start + np.flatnonzero(level[inside] >= threshold)
        first, stop = int(loud[0]), int(loud[-1]) + 1
        before = level[max(first - self._longest_side, 0) : first][::-1] < threshold
        after = level[stop : stop + self._longest_side] < threshold
        first = first - int(before.argmax()) if before.any() else nominal[0]
        stop = stop + int(after.argmax()) if after.any() else nominal[1]
        return (first, stop) if 2 * (stop - first) >= self._shortest else nominal


def _running_max(values: np.ndarray, reach: int) -> np.ndarray:
    return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1).max(axis=1)
