"""In which frequency bands each class stands out from the sound around its events."""

import math

import numpy as np

from sedtool.features.bandwidth import band_frequencies
from sedtool.sampling.corpus import Corpus

EVENTS_PER_CLASS = 16
REACH = 256  # frames on each side of an event's start or end that are compared
MIN_QUIET_FRAMES = 8
LOUD = 0.9  # The quantile that is compared, since a sweep passes through each band only briefly.
CHANCE = 0.7  # A rise of log energy, 3 dB, that noise alone may give.
# Audio must hold the first share of a class's contrast, and loses little if it holds the second.
NEEDED, USED = 0.5, 0.9


def class_bandwidths(corpus: Corpus) -> dict[str, tuple[float, float]]:
    """Return, by class, the Hz that audio must reach and the Hz up to which the class stands out.

    Audio never has to reach higher than the training recording with the lowest sample rate does.
    """
    hertz = band_frequencies(corpus.features, corpus.banks)
    if hertz is None:
        return {}
    lowest = min(clip.recording.rate or math.inf for clip in corpus.clips) / 2
    bandwidths = {}
    for label, shares in cumulative_contrast(corpus.originals, hertz).items():
        needed, used = hertz[shares.searchsorted([NEEDED, USED])].round().tolist()
        bandwidths[label] = min(needed, lowest), used
    return bandwidths


def cumulative_contrast(corpus: Corpus, hertz: np.ndarray) -> dict[str, np.ndarray]:
    """Return, by class, the share of its contrast that lies in each band and those below it.

    `hertz` holds the bands' centres. A class that stands out nowhere, or never stops, is left out.
    """
    shares = {}
    for number, label in enumerate(corpus.classes):
        rows = np.flatnonzero(corpus.events.label == number)
        sampled = rows[:: math.ceil(len(rows) / EVENTS_PER_CLASS) or 1]
        contrast = np.cumsum(sum(_contrast(corpus, row, hertz) for row in sampled.tolist()))
        if contrast[-1] > 0:
            shares[label] = contrast / contrast[-1]
    return shares


def _contrast(corpus: Corpus, row: int, hertz: np.ndarray) -> np.ndarray:
    """Return the square of each band's rise in log energy during the event in `row`."""
    events, grid = corpus.events, corpus.features.grid
    clip = corpus.clips[events.recording[row]]
    for edge in grid.position([events.onset[row], events.offset[row]]).astype(int).tolist():
        first = max(edge - REACH, 0)
        levels = clip.frames[first : edge + REACH][..., 0]
        if corpus.features.name == "bin-fft":  # It alone holds magnitudes.
            levels = np.log(np.square(levels) + 1e-10)
        active = clip.coverage(grid, first, len(levels)) > 0
        during = active[:, events.label[row]]
        for quiet in ~active.any(axis=1), ~during:
            if during.any() and quiet.sum() >= MIN_QUIET_FRAMES:
                event, around = (
                    np.quantile(levels[mask], LOUD, axis=0) for mask in (during, quiet)
                )
                rise = np.maximum(event - around - CHANCE, 0)
                # Above half the recording's rate lie only the resampler's traces.
                return np.where(2 * hertz < (clip.recording.rate or math.inf), rise**2, 0)
    return np.zeros(corpus.features.bands)
