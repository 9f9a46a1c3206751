"""The settings of the default recipes that the training labels decide."""

import logging
import math
from itertools import permutations

import numpy as np
from msgspec.structs import replace

from sedtool.core.lengths import event_lengths, pause_lengths, time_scale
from sedtool.core.settings import DetectionSettings
from sedtool.features.bandwidth import band_frequencies
from sedtool.recipes.schema import DetectorRecipe, LocatorRecipe
from sedtool.sampling.class_bands import cumulative_contrast
from sedtool.sampling.corpus import Corpus

log = logging.getLogger(__name__)

# By the frames in a row, the strides in time of the four convolutions.
TIME_STRIDES = {1: (1, 1, 1, 1), 2: (2, 1, 1, 1), 4: (2, 2, 1, 1), 8: (4, 2, 1, 1)}
# The locator reduces time later, and takes four times the steps, since its batches are smaller.
LOCATOR_TIME_STRIDES = {1: (1, 1, 1, 1), 2: (1, 2, 1, 1), 4: (1, 2, 1, 2), 8: (2, 2, 1, 2)}
LOCATOR_STEPS = 4
# With tags alone, an output must see only a small part of its recording, or it marks all of that.
ROWS_PER_TAGGED_CLIP, TAGGED_POOLS = 48, (4,)
ROWS_PER_EXAMPLE, MAX_ROWS_PER_EXAMPLE = 32, 256
# The steps of a whole run grow with the root of the rows, as far as the labels can feed them.
STEPS_BY_ROOT_OF_ROWS, STEPS_PER_EVENT, STEPS_PER_TAG, MIN_STEPS = 12, 2, 3, 300
USUAL_EPOCHS = 10  # so that a recipe with more epochs trains for longer
MANY_CLASSES, EDGE_UNITS = 16, 8
SLOW_FADE, FAST_FADE = 0.5, 1.2
MIN_SCORE = 0.7
MAX_FILTER = 0.5  # seconds
SHORT_SHARE, MIN_TO_JUDGE = 0.05, 20  # of the labelled events or pauses


def with_auto_values(settings: DetectorRecipe, corpus: Corpus) -> DetectorRecipe:
    """Return the settings with a value for each key that the recipe leaves to the data."""
    corpus = corpus.originals
    stride = math.prod(settings.time_strides or [settings.stride]) or _stride(corpus)
    sequence = settings.sequence or _sequence(corpus, stride)
    many_classes = len(corpus.classes) > MANY_CLASSES and stride > 1
    time_strides, steps = TIME_STRIDES[stride], _total_steps(corpus, stride)
    if isinstance(settings, LocatorRecipe):
        time_strides, steps = LOCATOR_TIME_STRIDES[stride], LOCATOR_STEPS * steps
    filled = replace(
        settings,
        stride=stride,
        time_strides=settings.time_strides or time_strides,
        sequence=sequence,
        fade=_fade(settings, corpus) if settings.fade < 0 else settings.fade,
        steps=settings.steps or math.ceil(steps / USUAL_EPOCHS),
        edge_units=EDGE_UNITS * many_classes if settings.edge_units < 0 else settings.edge_units,
    )
    if not settings.sequence:  # Longer examples come in fewer, so that a step takes as long.
        batch = max(settings.batch * ROWS_PER_EXAMPLE * stride // sequence, min(settings.batch, 8))
        filled = replace(filled, batch=min(batch, settings.batch))
    if not len(corpus.events):
        # No mixtures, since tags teach by the classes that an example lacks.
        filled = replace(filled, pools=TAGGED_POOLS, mix=0.0)
    log.info("%d steps an epoch, with a stride of %d frames", filled.steps, stride)
    return filled


def _stride(corpus: Corpus) -> int:
    """Return the most frames in a row that still fit into the labels' time scale."""
    if len(corpus.events):
        frames = time_scale(corpus.events) / corpus.features.hop
    else:
        frames = _tagged_frames(corpus) / ROWS_PER_TAGGED_CLIP
    return max(stride for stride in TIME_STRIDES if stride == 1 or stride <= frames)


def _sequence(corpus: Corpus, stride: int) -> int:
    """Return the frames in an example, which holds most tagged recordings whole."""
    rows = _tagged_frames(corpus) / stride
    frames = stride * np.clip(rows, ROWS_PER_EXAMPLE, MAX_ROWS_PER_EXAMPLE)
    return max(64, 8 * math.ceil(frames / 8))


def _tagged_frames(corpus: Corpus) -> float:
    """Return the upper quartile of the tagged recordings' lengths in frames, or 0 without any."""
    return float(np.quantile([len(c.frames) for c in corpus.clips if c.tagged] or [0], 0.75))


def _fade(settings: DetectorRecipe, corpus: Corpus) -> float:
    """Return how fast augmentation fades. It lasts unless it could turn one class into another."""
    if len(corpus.classes) > MANY_CLASSES or not len(corpus.events):
        return FAST_FADE
    final_shift = (1 - SLOW_FADE) * settings.shift * corpus.features.bands
    return FAST_FADE if _closest_pitches(corpus) < 2 * final_shift else SLOW_FADE


def _closest_pitches(corpus: Corpus) -> float:
    """Return the fewest bands between two classes that frequency alone tells apart."""
    hertz = band_frequencies(corpus.features, corpus.banks)
    profiles = cumulative_contrast(corpus, hertz).values() if hertz is not None else []
    quartiles = [profile.searchsorted([0.25, 0.5, 0.75]) for profile in profiles]
    pairs = permutations(quartiles, 2)
    return min((high[1] - low[1] for low, high in pairs if low[2] < high[0]), default=math.inf)


def _total_steps(corpus: Corpus, stride: int) -> float:
    rows = np.sum(corpus.stretches[:, 2] - corpus.stretches[:, 1]) / stride
    events, tags = len(event_lengths(corpus.events)[0]), sum(len(c.tagged) for c in corpus.clips)
    supported_steps = STEPS_PER_EVENT * events + STEPS_PER_TAG * tags
    return max(MIN_STEPS, min(STEPS_BY_ROOT_OF_ROWS * math.sqrt(rows), supported_steps))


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
    min_score = MIN_SCORE
    if corpus.has_tags:  # Nothing is known of these classes' lengths.
        min_duration = max_gap = 0.0
    elif len(corpus.classes) > MANY_CLASSES:  # They split a sound's probability between them.
        min_score = 0.0
    sources_are_static = events.azimuth is not None and len(lengths) > 0.9 * len(events)
    return DetectionSettings(
        min_score=min_score,
        min_duration=round(min(min_duration, MAX_FILTER), 4),
        max_gap=round(min(max_gap, MAX_FILTER), 4),
        smoothing="median" if sources_are_static else "off",
    )


def _far_shorter(seconds: np.ndarray, labels: np.ndarray) -> float:
    """Return half of the 5th percentile of `seconds`, or of a class's median if that is less."""
    if len(seconds) < MIN_TO_JUDGE:
        return 0.0
    typical = [np.median(seconds[labels == label]) for label in np.unique(labels)]
    return float(min(np.quantile(seconds, SHORT_SHARE), *typical)) / 2
