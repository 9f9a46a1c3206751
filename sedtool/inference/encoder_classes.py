"""Write the probabilities of an encoder's own classes, for which no training is needed."""

import logging
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.encoders.encoder import Encoder
from sedtool.encoders.files import EncoderFile
from sedtool.encoders.loading import load_encoder
from sedtool.execution.resumable import ResumableRun
from sedtool.features.extractor import read_measured
from sedtool.io.audio.decoding import probe
from sedtool.io.datasets import find_recordings
from sedtool.io.store.container import provenance
from sedtool.io.store.pieces import Piece
from sedtool.io.store.probabilities import (
    ProbabilitiesInfo,
    TrackKey,
    choose_bins,
)
from sedtool.io.store.track_pieces import TrackPieces
from sedtool.io.store.workspace import Target, digest_of, file_state

log = logging.getLogger(__name__)

TRACK = TrackKey(1, "main", "activity")
DETECTION = DetectionSettings()


@dataclass(frozen=True)
class EncoderPredictor:
    """The job for one recording. It is sent to other processes as names, and loads them there."""

    name: str
    wanted: tuple[str, ...]  # names or patterns of classes; none for all
    allow_truncated: bool

    def __call__(self, recording: Recording, piece: Piece) -> Recording:
        stream = read_measured(recording, self.encoder.probabilities, self.allow_truncated)
        blocks = ({TRACK: block[:, self._outputs]} for block in stream.frames)
        return piece.write(self.track_pieces.parts(blocks), stream.recording)

    def __reduce__(self) -> tuple:
        return _cached_encoder_predictor, (self.model_digest, *astuple(self))

    @cached_property
    def encoder(self) -> Encoder:
        return load_encoder(self.name)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.encoder.class_names.labels[output] for output in self._outputs)

    @cached_property
    def model_digest(self) -> str:
        return digest_of(self.encoder.checksum, self.encoder.card, self.classes, self._outputs)

    @cached_property
    def track_pieces(self) -> TrackPieces:
        bins = choose_bins([TRACK], self.classes, self.encoder.class_grid.hop, [DETECTION])
        return TrackPieces([TRACK], len(self.classes), bins)

    @cached_property
    def _outputs(self) -> list[int]:
        """The chosen outputs, in the alphabetical order that every model's classes have."""
        names = self.encoder.class_names
        chosen = names.choose(self.wanted) if self.wanted else range(len(names.labels))
        return sorted(chosen, key=names.labels.__getitem__)


@lru_cache(maxsize=1)
def _cached_encoder_predictor(digest: str, *fields: Any) -> EncoderPredictor:
    """Return this worker's predictor. `digest` makes the cache miss if the file has changed."""
    return EncoderPredictor(*fields)


class EncoderRun:
    """One run of an encoder over audio, and the file that it writes."""

    def __init__(
        self,
        encoder: Path,
        audio_paths: Sequence[Path],
        wanted: tuple[str, ...],
        allow_truncated: bool,
    ) -> None:
        name = EncoderFile(str(encoder)).absolute
        self.predictor = predictor = EncoderPredictor(name, wanted, allow_truncated)
        model = predictor.model_digest, predictor.allow_truncated
        self.audio = find_recordings(audio_paths)
        self.inputs: list[str | Path] = [*predictor.encoder.paths, *(r.path for r in self.audio)]
        self._states = {r.name: (model, file_state(r.path)) for r in self.audio}
        self.digest = digest_of(self.audio, self._states)

    def write(self, run: ResumableRun, target: Target, draft: Path) -> None:
        """Compute the recordings that no earlier run has done, and join all into `draft`."""
        predictor, encoder = self.predictor, self.predictor.encoder
        card = encoder.card
        log.info("%s (licence %s): %d classes", card.name, card.licence, len(predictor.classes))
        pieces = run.compute(
            predictor,
            self.audio,
            target=target,
            state=lambda recording: self._states[recording.name],
            title="predicting",
            check=lambda r: probe(r.path, allow_truncated=predictor.allow_truncated),
        )
        made = {"encoder": card.name, "licence": card.licence, "sha256": encoder.checksum}
        info = ProbabilitiesInfo(
            hop=encoder.class_grid.hop,
            classes=predictor.classes,
            tracks=(TRACK,),
            recordings=tuple(pieces),
            detection=(DETECTION,),
            detection_index={recording.name: 0 for recording in pieces},
            provenance=provenance("predict", **made),
        )
        predictor.track_pieces.write(draft, pieces, info, EventTable.of({}), run.digest(target))


def read_class_list(path: str | Path) -> list[str]:
    """Return the names in a text file that has one a line, such as BirdNET's species list."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read ({error}); give a UTF-8 text file") from error
    if names := [line.strip() for line in lines if line.strip()]:
        return names
    raise InputError(f"{path}: names no class; write one a line")
