"""Give labels that cover only sounds some examples of a class's absence between sounds.

Verdicts lie on what a detector picked, so even a "no" is a sound of some kind. A network that never
meets the quiet in between is free to hear its classes there. So each known stretch gets a twin that
is put together from the quietest frames around it, and in which every class is absent.
"""

import math
from dataclasses import replace

import numpy as np

from sedtool.core.spans import Spans
from sedtool.io.store.container import StoredRows
from sedtool.sampling.class_bands import CHANCE
from sedtool.sampling.corpus import Corpus, LabelledClip

MOST_TWINS = 200
REACH = 256  # frames on each side of a stretch that a twin is drawn from, and the length of a twin
RUN = 8  # frames that stay together, since neighbouring frames share samples
QUIETEST = 1 / 3  # of the runs


def with_plain_background(corpus: Corpus) -> Corpus:
    """Return the corpus with twins of its known stretches. The features must be log energies."""
    stretches, rng = corpus.originals.stretches, np.random.default_rng(0)
    chosen = stretches[:: math.ceil(len(stretches) / MOST_TWINS)].tolist()
    twins = [
        _twin(corpus, corpus.clips[number], first, stop, rng) for number, first, stop in chosen
    ]
    return replace(corpus, clips=[*corpus.clips, *filter(None, twins)])


def _twin(
    corpus: Corpus, clip: LabelledClip, first: int, stop: int, rng: np.random.Generator
) -> LabelledClip | None:
    """Return the quiet around these frames, or None if an event in them may go on through it."""
    grid, start = corpus.features.grid, max(first - REACH, 0)
    around = np.concatenate([clip.frames[start:first], clip.frames[stop : stop + REACH]])
    runs = around[: len(around) // RUN * RUN].reshape(-1, RUN, *around.shape[1:])
    if len(runs) < 2 / QUIETEST:
        return None
    spectra = runs[..., 0].mean(axis=1)
    rise = (spectra - np.quantile(spectra, 0.25, axis=0)).max(axis=1)
    quiet = rise.argsort()[: int(QUIETEST * len(runs))]
    length = min(stop - first, REACH)
    event = clip.frames[first : first + length][clip.coverage(grid, first, length).any(axis=1)]
    if len(event) and (event[..., 0].mean(axis=0) - spectra[quiet].mean(axis=0)).max() < CHANCE:
        return None

    frames = np.concatenate(runs[rng.choice(quiet, REACH // RUN)])
    # It is known for as long as its stretch is, so that training draws both equally often.
    classes = np.arange(len(corpus.classes))
    known_until, end = grid.seconds([length, REACH])
    unknown = Spans(classes, np.full(len(classes), known_until), np.full(len(classes), end))
    no_events = clip.events.rows(np.zeros(0, np.intp))
    return LabelledClip(
        replace(clip.recording, duration=REACH * grid.hop),
        StoredRows(frames, 0, REACH),
        replace(no_events, recordings=(f"{clip.recording.name}\0quiet {first}",)),
        is_copy=True,
        unknown=unknown.pick(unknown.length > 0),
    )
