"""The settings of the default recipes that follow the training labels."""

import logging

import numpy as np
from msgspec.structs import replace

from sedtool.core.lengths import event_lengths
from sedtool.core.settings import DetectionSettings
from sedtool.recipes.schema import DetectorRecipe
from sedtool.sampling.corpus import Corpus

log = logging.getLogger(__name__)

# An epoch has the most steps from so many events and frames on: an hour at a hop of 20 ms.
FEWEST_STEPS, MOST_STEPS = 30, 700
AMPLE_EVENTS, AMPLE_FRAMES = 400, 150_000
ROWS_AN_EVENT = 2
MIN_SCORE = 0.7


def suited(settings: DetectorRecipe, corpus: Corpus) -> DetectorRecipe:
    """Fill in the `steps` and the `stride` where they are 0."""
    corpus = corpus.originals
    lengths, _ = event_lengths(corpus.events)
    frames = sum(len(clip.frames) for clip in corpus.clips)
    share = min(1, len(lengths) / AMPLE_EVENTS, (frames / AMPLE_FRAMES) ** 1.25)
    steps = settings.steps or max(FEWEST_STEPS, round(MOST_STEPS * share))
    typical = np.median(lengths) if len(lengths) else 0.0
    hop = float(corpus.features.hop)
    fitting = [stride for stride in (2, 4, 8) if stride * hop * ROWS_AN_EVENT <= typical]
    stride = settings.stride or [1, *fitting][-1]
    log.info(
        "%d events, typically of %.2g s: %d steps an epoch, with a stride of %d frames",
        *(len(lengths), typical, steps, stride),
    )
    return replace(settings, steps=steps, stride=stride)


def detection_settings(corpus: Corpus) -> DetectionSettings:
    """An event gets one direction, unless the labelled sources move."""
    lengths, _ = event_lengths(corpus.events)
    still = corpus.events.azimuth is not None and len(lengths) > 0.9 * len(corpus.events)
    return DetectionSettings(min_score=MIN_SCORE, smoothing="median" if still else "off")
