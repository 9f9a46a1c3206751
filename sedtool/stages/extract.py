"""From audio and labels to a features file."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.labels import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths
from sedtool.core.recording import Dataset, Recording
from sedtool.core.settings import FeatureSettings
from sedtool.execution.batch import Batch
from sedtool.features.catalogue import ARRAY, array_settings, audio_settings, stored_feature
from sedtool.features.extractor import Extractor
from sedtool.features.feature import FeatureOptions
from sedtool.io.annotations.reading import label_suffixes
from sedtool.io.audio import decoding as audio
from sedtool.io.audio.frame_arrays import FrameArray
from sedtool.io.datasets import find_dataset
from sedtool.io.names import suffix
from sedtool.io.store.features import write_features
from sedtool.io.store.model import read_model
from sedtool.io.store.pieces import Piece
from sedtool.io.store.workspace import Target, digest_of, file_state
from sedtool.stages.inputs import OTHER, by_kind, provenance

log = logging.getLogger(__name__)

Seconds = float | str | Fraction


def extract(
    paths: Paths,
    *,
    labels: str | Path | None = None,
    feature: str | None = None,
    like: str | Path | None = None,
    folds: int | None = None,
    rate: int | None = None,
    hop: Seconds | None = None,
    windows: Sequence[Seconds] | None = None,
    bands: int | None = None,
    low: float | None = None,
    high: float | None = None,
    label_options: LabelOptions = DEFAULTS,
    output: str | Path | None = None,
    force: bool = False,
    keep_going: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write the features of audio files, folders or a data set, and return the file's path.

    `hop` and `windows` are seconds, also as a ratio such as "1024/44100". With `keep_going`, bad
    recordings raise `PartialResult` once the good ones are written. `like` is a model whose
    features to make.
    """
    options = FeatureOptions(
        rate,
        None if hop is None else _exact(hop, "--hop"),
        tuple(_exact(window, "--window") for window in windows or ()) or None,
        bands,
        low,
        high,
    )
    model = None if like is None else read_model(like)
    if model and (feature or options != FeatureOptions()):
        raise UsageError("--like takes all feature settings from the model; drop the others")
    feature = model.features.name if model else feature
    given = by_kind(paths, OTHER)[OTHER]
    dataset = find_dataset(
        given, labels=labels, folds=folds, arrays=feature == ARRAY, options=label_options
    )
    batch = Batch(keep_going, jobs, scheduler)
    if model:
        extractor = Extractor(replace(model.features, array=dataset.array), model.banks)
        batch.screen(dataset.recordings, extractor.check)
    else:
        extractor = _extractor(feature, options, dataset, batch)
    settings, events = extractor.settings, dataset.events
    log.info("%s", describe(settings))

    states = {
        r.name: file_state(r.path) for r in dataset.recordings if r.name not in batch.failures
    }
    labelling = (events.recordings, events.classes, events.content(), dataset.validation_folds)
    target = Target.plan(
        output,
        name=f"{_title(given)}-{settings.name}",
        digest=digest_of(settings, dataset.recordings, states, labelling),
        inputs=chain(
            (r.path for r in dataset.recordings),
            _label_files(output, labels, label_options),
            [like] if like else [],
        ),
        force=force,
        job=(settings, given),
    )

    def write(draft: Path) -> None:
        pieces = batch.run(
            partial(_write_piece, extractor),
            dataset.recordings,
            target=target,
            state=lambda recording: (settings, states[recording.name]),
            title="extracting",
        )
        kept = [name for name in events.recordings if name not in batch.failures]
        read = replace(dataset, recordings=tuple(pieces), events=events.reindex(recordings=kept))
        _check_labels_fit(read)
        write_features(
            draft,
            _frame_blocks(pieces, settings),
            dataset=read,
            settings=settings,
            banks=extractor.banks,
            digest=batch.digest(target),
            provenance=provenance("extract", title=_title(given), labels=labels),
        )

    return batch.make(target, write)


def describe(settings: FeatureSettings) -> str:
    spectrum = f", {settings.low:g} to {settings.high:g} Hz" if settings.windows else ""
    source = f" from audio at {settings.rate} Hz" if settings.rate else ""
    return (
        f"{settings.name} features{source}: {settings.bands} x {settings.planes} values "
        f"every {float(settings.hop) * 1000:.4g} ms{spectrum}"
    )


def _exact(seconds: Seconds, option: str) -> Fraction:
    try:
        ratio = Fraction(str(seconds))
    except (ValueError, ZeroDivisionError):
        ratio = Fraction(0)
    if ratio <= 0:
        raise UsageError(f"{option} is {seconds!r}; give seconds, as in 0.02 or 1024/44100")
    return ratio.limit_denominator(10**9)


def _extractor(
    feature: str | None, options: FeatureOptions, dataset: Dataset, batch: Batch
) -> Extractor:
    if feature == ARRAY:
        arrays = batch.screen(dataset.recordings, lambda recording: FrameArray(recording.path))
        return Extractor(array_settings(options, arrays[0]), [])
    headers = batch.screen(dataset.recordings, lambda recording: audio.probe(recording.path))
    settings = audio_settings(feature, options, dataset, headers)
    extractor = Extractor(settings, stored_feature(settings).banks(settings))
    readable = [r for r in dataset.recordings if r.name not in batch.failures]
    channels = {r.name: header.channels for r, header in zip(readable, headers, strict=True)}
    batch.screen(readable, lambda r: extractor.check_channels(r.path, channels[r.name]))
    return extractor


def _write_piece(extractor: Extractor, recording: Recording, piece: Piece) -> Recording:
    reading = extractor.read(recording)
    return piece.write(reading.frames, reading.recording)


def _frame_blocks(
    pieces: dict[Recording, Piece], settings: FeatureSettings
) -> Iterator[np.ndarray]:
    for recording, piece in pieces.items():
        frames = settings.grid.frames(recording.duration)
        yield from piece.blocks(frames, (settings.bands, settings.planes))


def _title(paths: Sequence[Path]) -> str:
    """The name of the one input, or of the folder that holds them all."""
    return Path(os.path.commonpath([path.absolute() for path in paths])).resolve().stem


def _label_files(
    output: str | Path | None, labels: str | Path | None, options: LabelOptions
) -> list[str | Path]:
    """Layouts find their own label files, so an output that is named like one counts too."""
    alike = output if suffix(str(output)) in label_suffixes(options) else None
    return [path for path in (labels, options.class_map, alike) if path]


def _check_labels_fit(dataset: Dataset) -> None:
    """Events that begin after the end mean other units or other audio. An offset may overshoot."""
    events: EventTable = dataset.events
    durations = {recording.name: float(recording.duration) for recording in dataset.recordings}
    ends = [durations[name] for name in events.recordings]
    for name, event in events.rows(events.onset > [ends[i] + 1 for i in events.recording]):
        raise InputError(
            f"{name}: lasts {durations[name]:g} s, but its {event.label!r} begins at "
            f"{event.onset:g} s; check that the labels are in seconds and belong to this audio"
        )
