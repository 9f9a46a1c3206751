"""Detect events in audio that is still arriving, with a known bound on the delay."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import tee

import numpy as np

from sedtool.core import background
from sedtool.core.encoder_card import EncoderInfo
from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.settings import DetectionSettings
from sedtool.detection.detector import Detections, EventDetector
from sedtool.detection.options import DetectionOptions
from sedtool.detection.overrides import override
from sedtool.encoders.loading import find_encoder
from sedtool.features.catalogue import ARRAY
from sedtool.features.extractor import Extractor
from sedtool.features.spectrum import margin
from sedtool.inference.ensemble import Ensemble
from sedtool.inference.head import REACH
from sedtool.io.audio.pcm import PcmStream
from sedtool.io.store.model import Model
from sedtool.io.store.probabilities import choose_tracks

log = logging.getLogger(__name__)

# The most that soxr holds back, in samples at the lower of the two rates.
RESAMPLER_LAG = 2048


def live_events(
    model: Model,
    pcm: PcmStream,
    *,
    name: str,
    rate: int,
    channels: int,
    step: float,
    options: DetectionOptions,
) -> Iterator[EventTable]:
    """Tables of the events that have ended, from a model that is applied every `step` seconds."""
    ensemble, features = Ensemble(model), model.features
    members, keys = ensemble.for_new_audio, choose_tracks(ensemble.tracks)
    if features.name == ARRAY or "activity" not in keys:
        raise InputError("the model does not detect events in audio; give one that does")
    if options.get("long") is not None:
        raise UsageError("--long goes with stored probabilities; drop it, or run `predict` first")
    extractor = Extractor.for_model(model)
    extractor.check_channels(name, channels)
    extractor.check_rate(name, rate)
    settings = override(ensemble.detection(members), options, ensemble.classes)

    size, context = ensemble.chunking(members, max(1, round(step / features.hop)))
    # Features and events advance in steps much smaller than the model's, so they add little delay.
    output_frames = max(1, round(size * features.hop / ensemble.grid.hop / 8))
    feature_frames = int(output_frames * ensemble.grid.hop / features.hop)
    delay = _delay(ensemble, settings, size + context + 2 * feature_frames, rate)
    samples: Iterable[np.ndarray] = pcm
    embeddings = None
    if features.encoder and ensemble.has_heads(members):
        delay += _encoder_delay(features.encoder, rate)
        samples, for_encoder = tee(pcm)
        embeddings = extractor.embeddings(for_encoder, rate)
    log.info("listening; an event is printed at most %.2f s after its end", delay)
    frames = extractor.frames(samples, rate, frames_per_block=feature_frames)
    outputs = ensemble.stream(frames, members, embeddings=embeddings, frames_per_chunk=size)
    blocks = ({kind: output[key] for kind, key in keys.items()} for output in outputs)
    detector = EventDetector(ensemble.classes, ensemble.grid, settings)
    return _tables(detector.stream(blocks, name, step=output_frames), pcm, rate)


def _tables(found: Iterator[Detections], pcm: PcmStream, rate: int) -> Iterator[EventTable]:
    """The tables that have events, or one empty table if the whole stream had none."""
    any_events = False
    for detections in found:
        if events := detections.events:
            any_events = True
            yield replace(events, offset=np.minimum(events.offset, pcm.samples / rate))
    if not any_events:
        yield detections.events


def _encoder_delay(encoder: EncoderInfo, rate: int) -> float:
    """The most seconds that a frame waits for the embeddings around it."""
    resampling = RESAMPLER_LAG / min(rate, encoder.card.rate) if rate != encoder.card.rate else 0
    neighbours = float((REACH + 1) * encoder.grid.hop)
    return find_encoder(encoder).embedding_delay + neighbours + resampling


def _delay(ensemble: Ensemble, settings: DetectionSettings, frames: int, rate: int) -> float:
    """The longest delay in seconds, of which `frames` of features are the model's own."""
    features = ensemble.model.features
    if any(info.tiling.background for info in ensemble.infos):
        frames = max(frames + background.SPAN, background.OPENING * background.SPAN)
    window = Fraction(margin(features), features.rate)
    resampling = RESAMPLER_LAG / min(rate, features.rate) if rate != features.rate else 0
    median, gap = (settings.by_class(n, ensemble.classes).max() for n in ("median", "max_gap"))
    return float(frames * features.hop + ensemble.grid.hop + window) + median / 2 + gap + resampling
