"""`listen`: from a live stream of samples to events, each as soon as it has ended."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Unpack

from sedtool.core.errors import UsageError
from sedtool.core.events import EventTable
from sedtool.core.paths import Paths
from sedtool.detection.options import DetectionOptions
from sedtool.inference.live import live_events
from sedtool.inference.models import load_models, one_run
from sedtool.io.audio.pcm import PcmStream
from sedtool.io.store import model
from sedtool.io.store.kinds import by_kind


def listen(
    stream: BinaryIO,
    *,
    models: Paths,
    rate: int,
    encoder: str | Path | None = None,
    channels: int = 1,
    sample_format: str = "s16le",
    step: float = 0.5,
    name: str = "stdin",
    run: int | None = None,
    **detection: Unpack[DetectionOptions],
) -> Iterator[EventTable]:
    """Yield events in raw PCM as they end: the same that `predict` and `detect` find in a file.

    The model runs every `step` seconds, or as near to that as it allows. The bound on the delay
    between an event's end and its report is logged. `encoder` is where the model's encoder
    has moved.
    """
    paths = by_kind(models, model.KIND)[model.KIND]
    if not paths or not 0 < step <= 3600:
        raise UsageError("give a --model, and a --step of more than 0 and at most 3600 seconds")
    loaded = one_run(load_models(paths, encoder=encoder), run)
    pcm = PcmStream(stream, name, channels, sample_format)
    return live_events(
        loaded, pcm, name=name, rate=rate, channels=channels, step=step, options=detection
    )
