"""The features of a whole data set: choose their settings, and write them as one file."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.core.recording import Dataset, Recording
from sedtool.core.settings import FeatureSettings
from sedtool.execution.resumable import ResumableRun
from sedtool.features.catalogue import ARRAY, array_settings, audio_settings, stored_feature
from sedtool.features.extractor import Extractor
from sedtool.features.feature import FeatureOptions
from sedtool.io.annotations.plausibility import check_plausible
from sedtool.io.audio import decoding as audio
from sedtool.io.audio.frame_arrays import FrameArray
from sedtool.io.datasets.arrays import check_array
from sedtool.io.store.features import write_features
from sedtool.io.store.model import Model
from sedtool.io.store.pieces import Piece
from sedtool.io.store.workspace import Target, digest_of, file_state

log = logging.getLogger(__name__)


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
        allow_truncated: bool,
    ) -> None:
        self._dataset, self._run, self._allow_truncated = dataset, run, allow_truncated
        if like is None:
            self._extractor = self._suited_extractor(feature, options)
        elif feature or options != FeatureOptions():
            raise UsageError("--like takes all feature settings from the model; drop the others")
        else:
            check_array(dataset.recordings, like.features)
            features = replace(like.features, array=dataset.array)
            self._extractor = Extractor.for_model(replace(like, features=features), allow_truncated)
            run.screen(dataset.recordings, self._extractor.check)
        self.settings = self._extractor.settings
        log.info("%s", describe(self.settings))
        self._file_states = {r.name: (file_state(r.path), allow_truncated) for r in self._usable()}

    @property
    def digest(self) -> str:
        """A hash of all that the features file depends on."""
        dataset, events = self._dataset, self._dataset.events
        labels = events.recordings, events.classes, events.content(), dataset.validation_folds
        return digest_of(self.settings, dataset.recordings, self._file_states, labels)

    def write(self, target: Target, provenance: dict[str, Any], draft: Path) -> None:
        """Extract the recordings that have no finished piece yet, and join all into `draft`."""
        run, events = self._run, self._dataset.events
        pieces = self._run.run(
            partial(_write_piece, self._extractor),
            self._dataset.recordings,
            target=target,
            state=lambda recording: (self.settings, self._file_states[recording.name]),
            title="extracting",
        )
        events = events.reindex(recordings=[n for n in events.recordings if n not in run.failures])
        durations = {recording.name: float(recording.duration) for recording in pieces}
        check_plausible(events, durations, where=str(provenance.get("labels") or "the labels"))
        write_features(
            draft,
            _frame_blocks(pieces, self.settings),
            dataset=replace(self._dataset, recordings=tuple(pieces), events=events),
            settings=self.settings,
            banks=self._extractor.banks,
            digest=run.digest(target),
            provenance=provenance,
        )

    def _usable(self) -> tuple[Recording, ...]:
        return tuple(r for r in self._dataset.recordings if r.name not in self._run.failures)

    def _suited_extractor(self, feature: str | None, options: FeatureOptions) -> Extractor:
        """Return an extractor whose settings follow the recordings where no option gives them."""
        run, recordings = self._run, self._dataset.recordings
        if feature == ARRAY:
            arrays = run.screen(recordings, lambda recording: FrameArray(recording.path))
            return Extractor(array_settings(options, arrays[0]), [])
        probe = partial(audio.probe, allow_truncated=self._allow_truncated)
        headers = run.screen(recordings, lambda recording: probe(recording.path))
        readable = replace(self._dataset, recordings=self._usable())
        settings = audio_settings(feature, options, readable, headers)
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
    return (
        f"{settings.name} features{source}: {settings.bands} x {settings.planes} values "
        f"every {float(settings.hop) * 1000:.4g} ms{spectrum}"
    )


def _write_piece(extractor: Extractor, recording: Recording, piece: Piece) -> Recording:
    stream = extractor.read(recording)
    return piece.write(stream.frames, stream.recording)


def _frame_blocks(
    pieces: Mapping[Recording, Piece], settings: FeatureSettings
) -> Iterator[np.ndarray]:
    for recording, piece in pieces.items():
        frames = settings.grid.frames(recording.duration)
        yield from piece.blocks(frames, (settings.bands, settings.planes))
