"""Keep a network from telling classes apart by the sample rates that they were recorded at.

A recording at a low rate has empty upper bands. If all the owls were recorded that way, the empty
bands would come to mean "owl". So each clip gets a copy whose upper bands are the background of a
recording at another rate, and every class is seen both with those bands and without them.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from sedtool.features.bandwidth import INTACT, band_frequencies
from sedtool.features.spatial import GROUP
from sedtool.io.store.container import StoredRows
from sedtool.sampling.class_bands import cumulative_contrast
from sedtool.sampling.corpus import Corpus, LabelledClip

BACKGROUNDS_PER_RATE, FRAMES_PER_BACKGROUND = 8, 2048
# A class with less of its contrast in the bands that a copy keeps is not labelled in the copy.
AUDIBLE = 0.1


def with_other_bandwidths(corpus: Corpus) -> Corpus:
    """Return the corpus with a copy of each clip, or unchanged if all have the same bands."""
    hertz = band_frequencies(corpus.features, corpus.banks)
    if hertz is None or len(by_bands := _by_intact_bands(corpus, hertz)) < 2:
        return corpus
    backgrounds = {bands: _backgrounds(clips, corpus) for bands, clips in by_bands.items()}
    contrast, copies = cumulative_contrast(corpus, hertz), []
    for bands, clips in by_bands.items():
        donors = [(other, b) for other in by_bands if other != bands for b in backgrounds[other]]
        for number, clip in enumerate(clips if donors else []):
            # Spread over all donors, also where the clips are fewer.
            donor_bands, background = donors[number * len(donors) // len(clips)]
            kept = min(bands, donor_bands)
            audible = [
                c not in contrast or contrast[c][kept - 1] >= AUDIBLE for c in corpus.classes
            ]
            events = clip.events.rows(np.array(audible)[clip.events.label] | (kept == bands))
            spliced = _SplicedFrames(clip.frames, background, kept)
            copies.append(
                replace(
                    clip,
                    frames=StoredRows(spliced, 0, len(clip.frames)),
                    events=replace(events, recordings=(f"{clip.recording.name}\0copy",)),
                    is_copy=True,
                )
            )
    return replace(corpus, clips=[*corpus.clips, *copies])


def _by_intact_bands(corpus: Corpus, hertz: np.ndarray) -> dict[int, list[LabelledClip]]:
    """Return the clips, grouped by how many of the lowest bands their sample rate fills."""
    features, groups = corpus.features, defaultdict(list)
    for clip in corpus.clips:
        rate, bands = clip.recording.rate, features.bands
        if 0 < rate < features.rate and hertz[-1] > INTACT * rate:
            # Spatial cues belong to groups of bands, which have to stay whole.
            bands = max(int(hertz.searchsorted(INTACT * rate)) // GROUP, 1) * GROUP
        groups[bands].append(clip)
    return groups


def _backgrounds(clips: list[LabelledClip], corpus: Corpus) -> list[np.ndarray]:
    """Return a stretch of the frames that are known to have no events, from each of a few clips."""

    def quiet_frames(clip: LabelledClip) -> np.ndarray:
        cells = corpus.features.grid, 0, len(clip.frames)
        active = (clip.coverage(*cells) + 1 - clip.known(*cells)).max(axis=1) > 0
        first = int(active.argmin())
        stretch = slice(first, first + FRAMES_PER_BACKGROUND)
        return clip.frames[stretch][~active[stretch]]

    return list(islice(filter(len, map(quiet_frames, clips)), BACKGROUNDS_PER_RATE))


@dataclass(frozen=True)
class _SplicedFrames:
    """A clip's lowest `kept` bands, with a background looped in the bands above them."""

    frames: StoredRows
    background: np.ndarray
    kept: int

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.frames), *self.background.shape[1:]

    def __getitem__(self, rows: slice) -> np.ndarray:
        frames = self.frames[rows]
        looped = (rows.start + np.arange(len(frames))) % len(self.background)
        frames[:, self.kept :] = self.background[looped, self.kept :]
        return frames
