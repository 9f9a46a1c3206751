"""The features of a whole data set: choose their settings, and write them as one file."""

import logging
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.core.labels import Labels
from sedtool.core.partial_labels import with_evident_checked_time
from sedtool.core.recording import Dataset, Recording
from sedtool.core.settings import FeatureSettings
from sedtool.encoders.loading import load_encoder, located
from sedtool.execution.resumable import ResumableRun
from sedtool.features.catalogue import ARRAY, array_settings, audio_settings, stored_feature
from sedtool.features.checked_excerpts import CONTEXT, checked_excerpts
from sedtool.features.extractor import Extractor
from sedtool.features.feature import FeatureOptions
from sedtool.io.annotations.plausibility import check_labels
from sedtool.io.audio import decoding as audio
from sedtool.io.audio.frame_arrays import FrameArray
from sedtool.io.datasets.microphone_arrays import check_array
from sedtool.io.store.excerpts import Excerpts, count_stored, only_excerpts
from sedtool.io.store.features import FeaturesFile, write_features
from sedtool.io.store.model import Model
from sedtool.io.store.pieces import Piece
from sedtool.io.store.reuse import FinishedPiece, ReusedPiece
from sedtool.io.store.workspace import Target, digest_of, file_state

log = logging.getLogger(__name__)

LARGE_FILE = 10**9  # bytes
HEADERS_SAMPLED = 50


class Extraction:
    """Creating it reads every recording's header, and refuses or skips those that do not fit."""

    def __init__(
        self,
        dataset: Dataset,
        run: ResumableRun,
        *,
        feature: str | None,
        options: FeatureOptions,
        like: Model | None,
        encoder: str | Path | None = None,
        allow_truncated: bool,
        checked_is_given: bool = False,
        keep_unchecked: bool = False,
    ) -> None:
        self._trusts_labels = checked_is_given or dataset.is_published
        self._dataset, self._run, self._allow_truncated = dataset, run, allow_truncated
        if like is None:
            self._extractor = self._suited_extractor(feature, options, encoder)
        elif feature or options != FeatureOptions():
            raise UsageError("--like takes all feature settings from the model; drop the others")
        else:
            check_array(dataset.recordings, like.features)
            features = replace(like.features, array=dataset.array)
            if encoder:
                features = replace(features, encoder=located(features.encoder, encoder))
            self._extractor = Extractor.for_model(replace(like, features=features), allow_truncated)
            run.screen(dataset.recordings, self._extractor.check)
        self.settings = self._extractor.settings
        log.info("%s", describe(self.settings))
        self._excerpts = {} if keep_unchecked else self._needed_excerpts()
        self._file_states = {
            r.name: (file_state(r.path), allow_truncated, self._excerpts.get(r.name))
            for r in self._usable()
        }

    @property
    def digest(self) -> str:
        """A hash of all that the features file depends on."""
        dataset = self._dataset
        labels = dataset.labels.content(), self._trusts_labels, dataset.validation_folds
        return digest_of(self.settings, dataset.recordings, self._file_states, labels)

    def write(self, target: Target, provenance: dict[str, Any], draft: Path) -> None:
        """Extract the recordings that have no finished piece yet, and join all into `draft`."""
        run = self._run
        self._announce_size()
        pieces = self._run.compute(
            partial(_write_piece, self._extractor, self._excerpts),
            self._dataset.recordings,
            target=target,
            state=lambda recording: (self.settings, self._file_states[recording.name]),
            title="extracting",
        )
        write_features(
            draft,
            _frame_blocks(pieces, self.settings, self._excerpts),
            dataset=replace(self._dataset, recordings=tuple(pieces), labels=self._labels(pieces)),
            settings=self.settings,
            banks=self._extractor.banks,
            digest=run.digest(target),
            provenance=provenance,
            keys=[piece.key for piece in pieces.values()],
            embeddings=_embedding_blocks(pieces, self.settings, self._excerpts),
            excerpts=self._excerpts,
        )

    def _needed_excerpts(self) -> dict[str, Excerpts]:
        """Return the frames to store of the recordings of which little was checked."""
        if self.settings.name == ARRAY:
            return {}
        dataset = replace(self._dataset, recordings=self._usable())
        if excerpts := checked_excerpts(dataset, self.settings.grid, _duration):
            log.info(
                "of %d recording(s), only what was checked is stored, with %g s on each side; "
                "--keep-unlabelled stores them whole",
                *(len(excerpts), CONTEXT),
            )
        return excerpts

    def _labels(self, recordings: Collection[Recording]) -> Labels:
        """Return the labels of the recordings that were read, checked against their durations."""
        durations = {recording.name: float(recording.duration) for recording in recordings}
        labels = self._dataset.labels
        labels = labels.for_recordings([n for n in labels.events.recordings if n in durations])
        check_labels(labels, durations, where=labels.source)
        if self._trusts_labels:
            return labels
        uncut = {r.name: durations[r.name] for r in recordings if not r.source}
        return with_evident_checked_time(labels, uncut)

    def _announce_size(self) -> None:
        """Say how large the file will be if that is a gigabyte or more, as a sample suggests."""
        settings = self.settings
        recordings = [r for r in self._usable() if r.name not in self._excerpts]
        sizes = [Path(recording.path).stat().st_size for recording in recordings]
        frames = sum(stop - first for own in self._excerpts.values() for first, stop in own)
        seconds = float(frames * settings.hop)
        if settings.name != ARRAY and sum(sizes) >= LARGE_FILE / 1000:
            step = math.ceil(len(recordings) / HEADERS_SAMPLED)
            seconds += sum(map(_duration, recordings[::step])) * sum(sizes) / sum(sizes[::step])
        size = 4 * settings.bands * settings.planes * seconds / settings.hop
        if settings.encoder:
            size += 4 * settings.encoder.size * seconds / settings.encoder.grid.hop
        if size >= LARGE_FILE:
            log.warning(
                "the features of %.3g hours will take about %.3g GB; `predict` needs none, since "
                "it reads audio itself",
                *(seconds / 3600, size / 1e9),
            )

    def _usable(self) -> tuple[Recording, ...]:
        return tuple(r for r in self._dataset.recordings if r.name not in self._run.failures)

    def _suited_extractor(
        self, feature: str | None, options: FeatureOptions, encoder: str | Path | None
    ) -> Extractor:
        """Return an extractor whose settings follow the recordings where no option gives them."""
        run, recordings = self._run, self._dataset.recordings
        if feature == ARRAY:
            if encoder:
                raise UsageError("an encoder takes audio; drop --encoder or --feature array")
            arrays = run.screen(recordings, lambda recording: FrameArray(recording.path))
            return Extractor(array_settings(options, arrays[0]), [])
        probe = partial(audio.probe, allow_truncated=self._allow_truncated)
        headers = run.screen(recordings, lambda recording: probe(recording.path))
        readable = replace(self._dataset, recordings=self._usable())
        settings = audio_settings(feature, options, readable, headers)
        if encoder:
            settings = replace(settings, encoder=load_encoder(encoder).info)
        extractor = Extractor(
            settings, stored_feature(settings).banks(settings), self._allow_truncated
        )
        channels = {r: info.channels for r, info in zip(readable.recordings, headers, strict=True)}
        run.screen(readable.recordings, lambda r: extractor.check_channels(r.path, channels[r]))
        return extractor


def describe(settings: FeatureSettings) -> str:
    """Return the settings as one line for a person to read."""
    spectrum = f", {settings.low:g} to {settings.high:g} Hz" if settings.windows else ""
    source = f" from audio at {settings.rate} Hz" if settings.rate else ""
    encoder = settings.encoder
    embeddings = encoder and (
        f", and {encoder.size} values every {float(encoder.grid.hop):g} s from "
        f"{encoder.card.name} (licence {encoder.card.licence})"
    )
    return (
        f"{settings.name} features{source}: {settings.bands} x {settings.planes} values "
        f"every {float(settings.hop) * 1000:.4g} ms{spectrum}{embeddings or ''}"
    )


def _duration(recording: Recording) -> float:
    return float(audio.probe(recording.path, allow_truncated=True).duration)


def _write_piece(
    extractor: Extractor, excerpts: Mapping[str, Excerpts], recording: Recording, piece: Piece
) -> Recording:
    stream, kept = extractor.read(recording), excerpts.get(recording.name)
    frames = only_excerpts(stream.frames, kept) if kept else stream.frames
    return piece.write(chain(frames, extractor.read_embeddings(recording)), stream.recording)


def _frame_blocks(
    pieces: Mapping[Recording, FinishedPiece],
    settings: FeatureSettings,
    excerpts: Mapping[str, Excerpts],
) -> Iterator[np.ndarray]:
    for recording, piece in pieces.items():
        frames = count_stored(
            excerpts.get(recording.name), settings.grid.frames(recording.duration)
        )
        yield from piece.blocks(frames, (settings.bands, settings.planes))


def _embedding_blocks(
    pieces: Mapping[Recording, FinishedPiece],
    settings: FeatureSettings,
    excerpts: Mapping[str, Excerpts],
) -> Iterator[np.ndarray]:
    """Yield the embeddings, which follow the frames in a piece."""
    encoder = settings.encoder
    assert encoder
    for recording, piece in pieces.items():
        if isinstance(piece, ReusedPiece):
            assert isinstance(piece.file, FeaturesFile)
            yield from piece.file.embedding_blocks(piece.recording)
        else:
            frames = settings.grid.frames(recording.duration)
            skip = (
                count_stored(excerpts.get(recording.name), frames)
                * settings.bands
                * settings.planes
            )
            rows = encoder.grid.frames(recording.duration)
            yield from piece.blocks(rows, (encoder.size,), skip=skip)
