"""Run a model over features files and audio, and write the probabilities file."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.core.system_output import TrainingCurve
from sedtool.encoders.files import EncoderFile
from sedtool.execution.resumable import ResumableRun
from sedtool.features.catalogue import ARRAY
from sedtool.features.extractor import Extractor
from sedtool.inference.ensemble import Ensemble, Members
from sedtool.inference.models import check_features, load_models
from sedtool.io.datasets import find_recordings
from sedtool.io.datasets.microphone_arrays import check_array
from sedtool.io.store.container import provenance
from sedtool.io.store.features import FeaturesFile, open_together
from sedtool.io.store.kinds import by_kind
from sedtool.io.store.model import KIND as MODEL
from sedtool.io.store.pieces import Piece
from sedtool.io.store.probabilities import ProbabilitiesInfo, choose_bins
from sedtool.io.store.track_pieces import TrackPieces
from sedtool.io.store.workspace import Target, digest_of, file_state
from sedtool.io.writer.receipts import content_hash

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Predictor:
    """Call it to compute one recording's probabilities, and write them to its `Piece`.

    It is pickled as paths, so each worker process opens the model and the features itself.
    """

    model_paths: tuple[Path, ...]
    features_paths: tuple[Path, ...]
    direction_step: float | None
    allow_truncated: bool
    encoder: str | None = None  # where the model's encoder is, if it has moved

    @classmethod
    def of(
        cls,
        models: Sequence[Path],
        features: Sequence[Path],
        direction_step: float | None,
        allow_truncated: bool,
        encoder: str | Path | None,
    ) -> "Predictor":
        """Return the predictor with absolute paths, which hold in a worker's folder too."""
        return cls(
            tuple(path.absolute() for path in by_kind(models, MODEL)[MODEL]),
            tuple(path.absolute() for path in features),
            direction_step,
            allow_truncated,
            EncoderFile(str(encoder)).absolute if encoder else None,
        )

    def __call__(self, recording: Recording, piece: Piece) -> Recording:
        if file := self._stored_whole(recording):
            frames, embeddings = file.frames(recording).blocks(), file.embedding_blocks(recording)
            return piece.write(self._predict(frames, embeddings, recording), lambda: recording)
        stream = self.extractor.read(recording)
        embeddings = self.extractor.read_embeddings(recording)
        return piece.write(self._predict(stream.frames, embeddings, recording), stream.recording)

    def __reduce__(self) -> tuple:
        return _cached_predictor, self._pickled

    @cached_property
    def _pickled(self) -> tuple:
        digests = (self.model_digest, *(file.digest for file in self.files))
        return digests, *astuple(self)

    @cached_property
    def model_digest(self) -> str:
        """A hash of the model files' bytes. Training twice alike may give different weights."""
        return digest_of(sorted(set(map(content_hash, self.model_paths))), self.direction_step)

    @cached_property
    def ensemble(self) -> Ensemble:
        step, encoder = self.direction_step, self.encoder
        return Ensemble(load_models(self.model_paths, direction_step=step, encoder=encoder))

    @cached_property
    def track_pieces(self) -> TrackPieces:
        ensemble = self.ensemble
        settings = filter(None, [ensemble.model.detection, *(i.detection for i in ensemble.infos)])
        bins = choose_bins(ensemble.tracks, ensemble.classes, ensemble.grid.hop, settings)
        return TrackPieces(ensemble.tracks, len(ensemble.classes), bins)

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor.for_model(self.ensemble.model, self.allow_truncated)

    @cached_property
    def files(self) -> list[FeaturesFile]:
        files, needed = open_together(self.features_paths), self.ensemble.model.features
        for file in files:
            check_features(file.path, file.settings, needed, "the model takes")
        return files

    @cached_property
    def extracted(self) -> dict[str, FeaturesFile]:
        """The features file that holds each recording, by the recording's name."""
        return {r.name: file for file in self.files for r in file.dataset.recordings}

    @cached_property
    def annotated(self) -> set[str]:
        """The names of the recordings that the features files have labels for."""
        return {name for file in self.files for name in file.dataset.events.recordings}

    def members(self, recording: Recording) -> Members | None:
        """Return the members to run, or None for a labelled recording that they have all seen."""
        if recording.name in self.annotated:
            return self.ensemble.unseen_members(recording.origin)
        return self.ensemble.for_new_audio

    def check(self, recording: Recording) -> None:
        """Refuse a recording that the model cannot run on, judging by its header alone."""
        if self._stored_whole(recording):
            self.extractor.check_rate(recording.name, recording.rate)
        elif recording.name in self.extracted and not Path(recording.path).is_file():
            raise InputError(
                f"{recording.path}: is gone, and the features hold only its checked part; "
                "put it back, or extract with --keep-unlabelled"
            )
        else:
            self.extractor.check(recording)

    def state(self, recording: Recording) -> Any:
        """Return everything that the recording's probabilities depend on."""
        file = self.extracted.get(recording.name)
        if file:
            content: Any = file.keys.get(recording.name) or (file.digest, recording.name)
        else:
            content = file_state(recording.path)
        return self.model_digest, self.members(recording), content, self.allow_truncated

    def _stored_whole(self, recording: Recording) -> FeaturesFile | None:
        """Return the file that has all of the recording's features. Others are read from audio."""
        file = self.extracted.get(recording.name)
        return file if file and recording.name not in file.excerpts else None

    def _predict(
        self, frames: Iterable[np.ndarray], embeddings: Iterable[np.ndarray], recording: Recording
    ) -> Iterator[bytes]:
        """Run the ensemble on blocks of features, and yield its output as the parts of a piece."""
        members = self.members(recording) or ()
        return self.track_pieces.parts(self.ensemble.stream(frames, members, embeddings=embeddings))


@lru_cache(maxsize=1)
def _cached_predictor(digests: tuple[str, ...], *fields: Any) -> Predictor:
    """Return the predictor of this worker. `digests` make the cache miss if a file has changed."""
    return Predictor(*fields)


class PredictionRun:
    """One run of a predictor: the recordings that it covers, and the file that it writes."""

    def __init__(self, predictor: Predictor, audio_paths: Sequence[Path], fold: int | None) -> None:
        self.predictor = predictor
        features = predictor.ensemble.model.features
        arrays = features.name == ARRAY
        self.audio = find_recordings(audio_paths, arrays=arrays) if audio_paths else ()
        self.inputs: list[str | Path] = [
            *predictor.model_paths,
            *predictor.features_paths,
            *(r.path for r in self.audio),
        ]
        check_array(self.audio, features)
        if twice := predictor.extracted.keys() & {recording.name for recording in self.audio}:
            raise InputError(f"{min(twice)}: is given as features and as audio; give it once")
        extracted = [r for file in predictor.files for r in file.dataset.recordings]
        if fold is not None:
            extracted = _in_fold(extracted, fold)
        self.left_out = tuple(r.name for r in extracted if predictor.members(r) is None)
        self.recordings = [r for r in (*extracted, *self.audio) if predictor.members(r) is not None]
        self._report_left_out()
        self._states = {r.name: predictor.state(r) for r in self.recordings}
        labels = [file.digest for file in predictor.files]
        self.digest = digest_of(self.recordings, self.left_out, self._states, labels)

    def write(self, run: ResumableRun, target: Target, draft: Path) -> None:
        """Compute the recordings that no earlier run has done, and join all into `draft`."""
        pieces = run.compute(
            self.predictor,
            self.recordings,
            target=target,
            state=lambda recording: self._states[recording.name],
            title="predicting",
            check=self.predictor.check,
        )
        info, references = self._info(tuple(pieces)), self._references(pieces)
        self.predictor.track_pieces.write(draft, pieces, info, references, run.digest(target))

    def _report_left_out(self) -> None:
        if not self.recordings:
            raise InputError(
                f"the model has seen all {len(self.left_out)} recordings, so none can be scored "
                "fairly; give other features, or the audio itself to score them regardless"
            )
        if self.left_out:
            counts = len(self.recordings), len(self.left_out)
            log.info("predicting %d recordings; %d that the model has seen are left out", *counts)

    def _references(self, recordings: Iterable[Recording]) -> Labels:
        parts = [file.dataset.labels for file in self.predictor.files]
        names = [r.name for r in recordings if r.name in self.predictor.annotated]
        return Labels.concatenate(
            parts or [Labels("", EventTable.of({}))], source=""
        ).for_recordings(names)

    def _info(self, recordings: tuple[Recording, ...]) -> ProbabilitiesInfo:
        predictor, ensemble = self.predictor, self.predictor.ensemble
        members = {recording.name: predictor.members(recording) or () for recording in recordings}
        groups = {chosen: index for index, chosen in enumerate(dict.fromkeys(members.values()))}
        seen = frozenset(
            recording.name
            for recording in recordings
            if any(ensemble.infos[i].saw(recording.origin) for i in members[recording.name])
        )
        made = {"models": predictor.model_paths, "features": predictor.features_paths}
        step = {"direction_step": predictor.direction_step} if predictor.direction_step else {}
        return ProbabilitiesInfo(
            hop=ensemble.grid.hop,
            classes=ensemble.classes,
            tracks=ensemble.tracks,
            recordings=recordings,
            detection=tuple(map(ensemble.detection, groups)),
            detection_index={name: groups[chosen] for name, chosen in members.items()},
            seen=seen,
            left_out=self.left_out,
            validated_on_test=any(info.validated_on_test for info in ensemble.infos),
            curves=tuple(
                TrainingCurve(fold=info.fold, run=info.run, role=info.role, history=info.history)
                for info in ensemble.infos
            ),
            provenance=provenance("predict", **made, **step),
        )


def _in_fold(recordings: Sequence[Recording], fold: int) -> list[Recording]:
    folds = sorted({r.fold for r in recordings if r.fold is not None})
    if fold not in folds:
        remedy = f"choose from {', '.join(map(str, folds))}" if folds else "extract with --folds N"
        raise UsageError(f"the features have no fold {fold}; {remedy}")
    return [r for r in recordings if r.fold == fold]
