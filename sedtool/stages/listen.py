"""From a live stream of samples to events, each as soon as it has ended."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import BinaryIO, Unpack

import numpy as np

from sedtool.core import background
from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.paths import Paths
from sedtool.core.settings import DetectionSettings
from sedtool.detection.detector import Detections, Detector, Frames
from sedtool.detection.options import DetectionOptions, override
from sedtool.detection.stored import choose_run, track_roles
from sedtool.features.catalogue import ARRAY
from sedtool.features.extractor import Extractor
from sedtool.features.spectrum import margin
from sedtool.inference.ensemble import Ensemble
from sedtool.inference.models import load_models
from sedtool.io.audio.pcm import PcmStream
from sedtool.io.store import model
from sedtool.stages.inputs import by_kind

log = logging.getLogger(__name__)

# The most that soxr holds back, in samples at the lower of the two rates.
RESAMPLER_LAG = 2048


def listen(
    stream: BinaryIO,
    *,
    models: Paths,
    rate: int,
    channels: int = 1,
    sample_format: str = "s16le",
    step: float = 0.5,
    name: str = "stdin",
    run: int | None = None,
    **options: Unpack[DetectionOptions],
) -> Iterator[EventTable]:
    """Yield events in raw PCM as they end: the same that `predict` and `detect` find in a file.

    The model runs every `step` seconds, or as near to that as it allows. The bound on the delay
    between an event's end and its report is logged.
    """
    paths = by_kind(models, model.KIND)[model.KIND]
    if not paths or not 0 < step <= 3600:
        raise UsageError("give a --model, and a --step of more than 0 and at most 3600 seconds")
    loaded = load_models(paths)
    run = choose_run(sorted({member.info.run for member in loaded.members}), run)
    ensemble = Ensemble(replace(loaded, members=[m for m in loaded.members if m.info.run == run]))
    main, *others = track_roles(ensemble.tracks)
    if loaded.features.name == ARRAY or main is None:
        raise InputError(f"{paths[0]}: does not detect events in audio; give a model that does")
    extractor = Extractor(loaded.features, loaded.banks)
    extractor.check_channels(name, channels)
    settings = override(ensemble.detection(ensemble.everyone), options, ensemble.classes)
    pcm = PcmStream(stream, name, channels, sample_format)

    size, context = ensemble.chunking(ensemble.everyone, max(1, round(step / loaded.features.hop)))
    # Features and events advance in steps much smaller than the model's, so they add little delay.
    cells = max(1, round(size * loaded.features.hop / ensemble.grid.hop / 8))
    block = int(cells * ensemble.grid.hop / loaded.features.hop)
    delay = _delay(ensemble, settings, size + context + 2 * block, rate)
    log.info("listening; an event is printed at most %.2f s after its end", delay)
    frames = extractor.frames(pcm, rate, frames_a_block=block)
    tracks = ensemble.stream(frames, ensemble.everyone, frames_a_chunk=size)
    blocks = (Frames(own[main], *(own[key] if key else None for key in others)) for own in tracks)
    found = Detector(ensemble.classes, ensemble.grid, settings).stream(blocks, name, step=cells)
    return _tables(found, pcm, rate)


def _tables(found: Iterator[Detections], pcm: PcmStream, rate: int) -> Iterator[EventTable]:
    """An empty table says that the whole stream had no events, so it comes only then."""
    any_events = False
    for detections in found:
        if events := detections.events:
            any_events = True
            yield replace(events, offset=np.minimum(events.offset, pcm.samples / rate))
    if not any_events:
        yield detections.events


def _delay(ensemble: Ensemble, settings: DetectionSettings, frames: int, rate: int) -> float:
    """In seconds of audio: the model's chunk and context, the filters' reach, and the window's."""
    features = ensemble.model.features
    if any(info.tiling.background for info in ensemble.infos):
        frames = max(frames + background.SPAN, background.OPENING * background.SPAN)
    samples = Fraction(margin(features), features.rate)
    resampling = RESAMPLER_LAG / min(rate, features.rate) if rate != features.rate else 0
    median, gap = (
        settings.by_class(name, ensemble.classes).max() for name in ("median", "max_gap")
    )
    return (
        float(frames * features.hop + ensemble.grid.hop + samples) + median / 2 + gap + resampling
    )
