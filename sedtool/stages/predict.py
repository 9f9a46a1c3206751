"""From features or audio, and models, to frame probabilities and directions."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.paths import Paths, as_paths
from sedtool.core.recording import Recording
from sedtool.execution.batch import Batch
from sedtool.features.catalogue import ARRAY
from sedtool.features.extractor import Extractor
from sedtool.inference.ensemble import Chosen, Ensemble
from sedtool.inference.models import check_features, load_models
from sedtool.io.datasets import find_recordings
from sedtool.io.store import features, model
from sedtool.io.store.features import FeaturesFile
from sedtool.io.store.pieces import Piece
from sedtool.io.store.probabilities import Curve, ProbabilitiesInfo, TrackKey, write_probabilities
from sedtool.io.store.workspace import Target, digest_of, file_state
from sedtool.stages.inputs import OTHER, by_kind, provenance

log = logging.getLogger(__name__)


def predict(
    paths: Paths,
    *,
    models: Paths | None = None,
    direction_step: float | None = None,
    output: str | Path | None = None,
    force: bool = False,
    keep_going: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write the probabilities for features files, audio files or folders, and return the path.

    Model files may be among `paths` too. An annotated recording in a features file is scored only
    by members that never saw it, and is left out if there are none.
    """
    given = by_kind(paths, features.KIND, model.KIND, OTHER)
    model_paths = as_paths([*by_kind(models or [], model.KIND)[model.KIND], *given[model.KIND]])
    if not model_paths:
        raise UsageError("no model among the inputs; give --model FILE")
    if not given[features.KIND] and not given[OTHER]:
        raise UsageError("nothing to predict on; give features, audio files or folders")
    job = _Job(_absolute(model_paths), _absolute(given[features.KIND]), direction_step)
    ensemble, batch = job.ensemble, Batch(keep_going, jobs, scheduler)
    arrays = ensemble.model.features.name == ARRAY
    audio = find_recordings(given[OTHER], arrays=arrays) if given[OTHER] else ()
    stored = [recording for _, recording in job.stored.values()]
    for twice in job.stored.keys() & {recording.name for recording in audio}:
        raise InputError(f"{twice}: is given as features and as audio; give it once")
    left_out = tuple(recording.name for recording in stored if job.members(recording) is None)
    recordings = [r for r in (*stored, *audio) if job.members(r) is not None]
    _report_left_out(len(left_out), len(recordings))

    states: dict[str, Any] = {name: (file.digest, name) for name, (file, _) in job.stored.items()}
    states |= {recording.name: file_state(recording.path) for recording in audio}
    target = Target.plan(
        output,
        name="probabilities",
        digest=digest_of(ensemble.model.digest, recordings, states),
        inputs=[*model_paths, *given[features.KIND], *(recording.path for recording in audio)],
        force=force,
        job=(ensemble.model.digest, as_paths(paths)),
    )

    def write(draft: Path) -> None:
        batch.screen(recordings, job.check)
        pieces = batch.run(
            job,
            recordings,
            target=target,
            state=lambda recording: (ensemble.model.digest, states[recording.name]),
            title="predicting",
        )
        info = _describe(job, tuple(pieces), left_out)
        write_probabilities(
            draft,
            partial(_track_blocks, info, pieces),
            info=info,
            references=job.references(pieces),
            digest=batch.digest(target),
        )

    return batch.make(target, write)


@dataclass(frozen=True)
class _Job:
    """Scores one recording. It travels to other processes as paths, and opens them there."""

    models: tuple[Path, ...]
    features: tuple[Path, ...]
    direction_step: float | None

    def __reduce__(self) -> tuple:
        return _arrived, (self.models, self.features, self.direction_step, self.digest)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.ensemble.model.digest, [file.digest for file in self.files])

    @cached_property
    def ensemble(self) -> Ensemble:
        return Ensemble(load_models(self.models, direction_step=self.direction_step))

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(self.ensemble.model.features, self.ensemble.model.banks)

    @cached_property
    def files(self) -> list[FeaturesFile]:
        return features.open_together(self.features)

    @cached_property
    def stored(self) -> dict[str, tuple[FeaturesFile, Recording]]:
        for file in self.files:
            check_features(
                file.path, file.settings, self.ensemble.model.features, "the model takes"
            )
        return {r.name: (file, r) for file in self.files for r in file.dataset.recordings}

    @cached_property
    def annotated(self) -> set[str]:
        return {name for file in self.files for name in file.dataset.events.recordings}

    def members(self, recording: Recording) -> Chosen | None:
        if recording.name in self.annotated:
            return self.ensemble.unacquainted(recording.fingerprint)
        return self.ensemble.everyone

    def references(self, recordings: Iterable[Recording]) -> EventTable:
        tables = [file.dataset.events for file in self.files] or [EventTable.of({})]
        names = [recording.name for recording in recordings if recording.name in self.annotated]
        return EventTable.concatenate(tables).reindex(recordings=names)

    def check(self, recording: Recording) -> None:
        if recording.name not in self.stored:
            self.extractor.check(recording)

    def __call__(self, recording: Recording, piece: Piece) -> Recording:
        if recording.name in self.stored:
            frames: Iterable[np.ndarray] = self.stored[recording.name][0].frames(recording).blocks()
            return piece.write(self._rows(frames, recording), lambda: recording)
        reading = self.extractor.read(recording)
        return piece.write(self._rows(reading.frames, recording), reading.recording)

    def _rows(self, frames: Iterable[np.ndarray], recording: Recording) -> Iterator[np.ndarray]:
        """All tracks side by side."""
        for tracks in self.ensemble.stream(frames, self.members(recording) or ()):
            yield np.hstack(
                [tracks[key].reshape(len(tracks[key]), -1) for key in self.ensemble.tracks]
            )


@lru_cache(maxsize=1)
def _arrived(models: tuple, files: tuple, direction_step: float | None, digest: str) -> _Job:
    """A worker loads the model once. The digest tells a replaced file from its predecessor."""
    return _Job(models, files, direction_step)


def _absolute(paths: Sequence[Path]) -> tuple[Path, ...]:
    return tuple(path.absolute() for path in paths)


def _report_left_out(left_out: int, scored: int) -> None:
    if not scored:
        raise InputError(
            f"the model has seen all {left_out} recordings, so none can be scored fairly; "
            "give other features, or the audio itself to score them regardless"
        )
    if left_out:
        log.info("scoring %d recordings; %d that the model has seen are left out", scored, left_out)


def _describe(
    job: _Job, recordings: tuple[Recording, ...], left_out: tuple[str, ...]
) -> ProbabilitiesInfo:
    ensemble = job.ensemble
    members = {recording.name: job.members(recording) or () for recording in recordings}
    groups = {chosen: index for index, chosen in enumerate(dict.fromkeys(members.values()))}
    seen = frozenset(
        recording.name
        for recording in recordings
        if any(ensemble.infos[i].saw(recording.fingerprint) for i in members[recording.name])
    )
    return ProbabilitiesInfo(
        hop=ensemble.grid.hop,
        classes=ensemble.classes,
        tracks=ensemble.tracks,
        recordings=recordings,
        detection=tuple(map(ensemble.detection, groups)),
        detection_index={name: groups[chosen] for name, chosen in members.items()},
        seen=seen,
        left_out=left_out,
        validated_on_test=any(info.validated_on_test for info in ensemble.infos),
        curves=tuple(
            Curve(fold=info.fold, run=info.run, role=info.role, history=info.history)
            for info in ensemble.infos
        ),
        provenance=provenance("predict", models=job.models, features=job.features)
        | ({"direction_step": job.direction_step} if job.direction_step else {}),
    )


def _track_blocks(
    info: ProbabilitiesInfo, pieces: dict[Recording, Piece], key: TrackKey
) -> Iterator[np.ndarray]:
    shape = key.shape(len(info.classes))
    widths = [int(np.prod(track.shape(len(info.classes)))) for track in info.tracks]
    position = info.tracks.index(key)
    columns = slice(sum(widths[:position]), sum(widths[: position + 1]))
    for recording, piece in pieces.items():
        for block in piece.blocks(info.grid.frames(recording.duration), (sum(widths),)):
            yield block[:, columns].reshape(-1, *shape)
