"""The settings of the default recipes that the training labels decide."""

import logging
import math

import numpy as np
from msgspec.structs import replace

from sedtool.core.lengths import event_lengths, pause_lengths, time_scale
from sedtool.core.settings import DetectionSettings
from sedtool.recipes.schema import DetectorRecipe
from sedtool.sampling.corpus import Corpus

log = logging.getLogger(__name__)

# By the frames in a row, the strides in time of the four convolutions.
TIME_STRIDES = {1: (1, 1, 1, 1), 2: (2, 1, 1, 1), 4: (2, 2, 1, 1), 8: (4, 2, 1, 1)}
TAGGED_STRIDE, TAGGED_POOLS = 8, (4,)  # where there are only tags, which have no time scale
ROWS_AN_EXAMPLE, MOST_ROWS_AN_EXAMPLE = 32, 256
# The steps of a whole run grow with the root of the rows, as far as the labels can feed them.
STEPS_BY_ROOT_OF_ROWS, STEPS_AN_EVENT, STEPS_A_TAG, FEWEST_STEPS = 12, 1, 3, 300
MANY_CLASSES, EDGE_UNITS = 16, 8
MIN_SCORE = 0.7
LONGEST_FILTER = 0.5  # seconds
SHORT_SHARE, FEWEST_TO_JUDGE = 0.05, 20  # of the labelled events or pauses


def filled_in(settings: DetectorRecipe, corpus: Corpus) -> DetectorRecipe:
    """Return the settings with a value for each key that the recipe leaves to the data."""
    corpus = corpus.originals
    stride = math.prod(settings.time_strides or [settings.stride]) or _stride(corpus)
    sequence = settings.sequence or _sequence(corpus, stride)
    many_classes = len(corpus.classes) > MANY_CLASSES and stride > 1
    filled = replace(
        settings,
        stride=stride,
        time_strides=settings.time_strides or TIME_STRIDES[stride],
        sequence=sequence,
        steps=settings.steps or math.ceil(_total_steps(corpus, stride) / 10),
        edge_units=EDGE_UNITS * many_classes if settings.edge_units < 0 else settings.edge_units,
    )
    if not settings.sequence:  # Longer examples come in fewer, so that a step takes as long.
        batch = max(settings.batch * ROWS_AN_EXAMPLE * stride // sequence, min(settings.batch, 8))
        filled = replace(filled, batch=min(batch, settings.batch))
    if not len(corpus.events):
        # Distant evidence would spread a tag over its recording, and a mixture lacks few classes.
        filled = replace(filled, pools=TAGGED_POOLS, mix=0.0)
    log.info("%d steps an epoch, with a stride of %d frames", filled.steps, stride)
    return filled


def _stride(corpus: Corpus) -> int:
    """Return the most frames in a row that still fit into the labels' time scale."""
    if not len(corpus.events):
        return TAGGED_STRIDE
    frames = time_scale(corpus.events) / corpus.features.hop
    return max(stride for stride in TIME_STRIDES if stride == 1 or stride <= frames)


def _sequence(corpus: Corpus, stride: int) -> int:
    """Return the frames in an example, which holds most tagged recordings whole."""
    tagged = [len(clip.frames) for clip in corpus.clips if clip.tagged]
    rows = np.quantile(tagged, 0.75) / stride if tagged else 0
    frames = stride * np.clip(rows, ROWS_AN_EXAMPLE, MOST_ROWS_AN_EXAMPLE)
    return max(64, 8 * math.ceil(frames / 8))


def _total_steps(corpus: Corpus, stride: int) -> float:
    rows = np.sum(corpus.stretches[:, 2] - corpus.stretches[:, 1]) / stride
    events, tags = len(event_lengths(corpus.events)[0]), sum(len(c.tagged) for c in corpus.clips)
    fed = STEPS_AN_EVENT * events + STEPS_A_TAG * tags
    return max(FEWEST_STEPS, min(STEPS_BY_ROOT_OF_ROWS * math.sqrt(rows), fed))


def detection_settings(corpus: Corpus) -> DetectionSettings:
    """Return settings that drop events, and close gaps, far shorter than the labels have them.

    An event gets one direction, unless the labelled sources move.
    """
    events = corpus.originals.events
    lengths, labels = event_lengths(events)
    min_duration = _far_shorter(lengths, labels)
    # Events that are labelled far apart may still come in quick succession.
    longest_gap = float(np.median(lengths)) / 4 if len(lengths) else 0.0
    max_gap = min(_far_shorter(*pause_lengths(events)), longest_gap)
    if any(clip.tagged for clip in corpus.clips):  # Nothing is known of these classes' lengths.
        min_duration = max_gap = 0.0
    still = events.azimuth is not None and len(lengths) > 0.9 * len(events)
    return DetectionSettings(
        # Among many classes a sound's probability is split, and few events would peak so high.
        min_score=0.0 if len(corpus.classes) > MANY_CLASSES else MIN_SCORE,
        min_duration=round(min(min_duration, LONGEST_FILTER), 4),
        max_gap=round(min(max_gap, LONGEST_FILTER), 4),
        smoothing="median" if still else "off",
    )


def _far_shorter(seconds: np.ndarray, labels: np.ndarray) -> float:
    """Return half of a length that few fall below, and that is short for every class."""
    if len(seconds) < FEWEST_TO_JUDGE:
        return 0.0
    typical = [np.median(seconds[labels == label]) for label in np.unique(labels)]
    return float(min(np.quantile(seconds, SHORT_SHARE), *typical)) / 2
