"""The features file: every recording's frames, with the labels, folds and filter banks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from sedtool.core.errors import InputError
from sedtool.core.recording import Dataset, Recording
from sedtool.core.settings import FeatureSettings
from sedtool.io.store import container
from sedtool.io.store.container import Blocks, Container, StoredRows
from sedtool.io.store.excerpts import Excerpts, GappedFrames
from sedtool.io.store.frame_index import FrameIndex
from sedtool.io.store.keys import key_arrays, stored_keys
from sedtool.io.store.labels import LabelNames, label_arrays, stored_labels

KIND = "features"


@dataclass(frozen=True)
class _FeaturesHeader:
    settings: FeatureSettings
    recordings: Annotated[tuple[Recording, ...], Meta(min_length=1)]
    labels: LabelNames
    validation_folds: dict[int, int]
    provenance: dict[str, Any]
    # By name, the frames that are stored of the recordings that are not stored whole.
    excerpts: dict[str, list[tuple[int, int]]] = field(default_factory=dict)


class FeaturesFile:
    def __init__(self, path: str | Path) -> None:
        file = Container(path, KIND)
        header = file.header(_FeaturesHeader)
        self.path, self.digest, self.provenance = file.path, file.digest, header.provenance
        self.settings = settings = header.settings
        self.banks = [bank[()] for bank in file.numbered("bank")]
        labels = stored_labels(file, header.labels)
        self.dataset = Dataset(header.recordings, labels, header.validation_folds, settings.array)
        self.keys = dict(zip((r.name for r in header.recordings), stored_keys(file), strict=False))
        self.excerpts = header.excerpts
        self._index = FrameIndex.stored(file, header.recordings, settings.grid, self.excerpts)
        self._frames = file.array("frames", (self._index.frames, settings.bands, settings.planes))
        if encoder := settings.encoder:
            self._coarse = FrameIndex(header.recordings, encoder.grid)
            self._embeddings = file.array("embeddings", (self._coarse.frames, encoder.size))

    def embeddings(self, recording: Recording) -> StoredRows | None:
        """Return the recording's (frames, size) on the encoder's grid, if there is an encoder."""
        return self._coarse.rows(self._embeddings, recording) if self.settings.encoder else None

    def embedding_blocks(self, recording: Recording) -> Iterable[np.ndarray]:
        rows = self.embeddings(recording)
        return rows.blocks() if rows else ()

    def frames(self, recording: Recording) -> StoredRows:
        """Return the recording's features, of shape (frames, bands, planes).

        If the recording has `excerpts`, the frames outside of them are only stand-ins.
        """
        stored = self.stored_frames(recording)
        if not (excerpts := self.excerpts.get(recording.name)):
            return stored
        frames = self.settings.grid.frames(recording.duration)
        return StoredRows(GappedFrames(stored, np.array(excerpts), frames), 0, frames)

    def stored_frames(self, recording: Recording) -> StoredRows:
        return self._index.rows(self._frames, recording)


def open_together(paths: Iterable[str | Path]) -> list[FeaturesFile]:
    """Return files that form one data set, in an order that does not depend on the one given."""
    distinct = {file.digest: file for file in map(FeaturesFile, paths)}
    files = sorted(distinct.values(), key=lambda file: file.dataset.recordings[0].name)
    holders: dict[str, FeaturesFile] = {}
    for file in files:
        for recording in file.dataset.recordings:
            if (other := holders.setdefault(recording.name, file)) is not file:
                raise InputError(
                    f"{file.path}: holds {recording.name}, and so does {other.path}; "
                    "give one of them, or extract both data sets in one command"
                )
    return files


def write_features(
    path: Path,
    frames: Iterable[np.ndarray],
    *,
    dataset: Dataset,
    settings: FeatureSettings,
    banks: Sequence[np.ndarray],
    digest: str,
    provenance: dict[str, Any],
    keys: Iterable[str] = (),
    embeddings: Iterable[np.ndarray] = (),
    excerpts: Mapping[str, Excerpts] | None = None,
) -> None:
    """Write a features file. `frames` and `embeddings` are all recordings' blocks, in order."""
    labels = LabelNames.of(dataset.labels)
    kept = {name: list(own) for name, own in (excerpts or {}).items()}
    header = _FeaturesHeader(
        settings, dataset.recordings, labels, dataset.validation_folds, provenance, kept
    )
    index = FrameIndex(dataset.recordings, settings.grid, kept)
    shape = (index.frames, settings.bands, settings.planes)
    arrays = {
        "frames": Blocks(shape, frames),
        **container.numbered("bank", banks),
        **key_arrays(keys),
        **label_arrays(dataset.labels),
    }
    if encoder := settings.encoder:
        rows = FrameIndex(dataset.recordings, encoder.grid).frames
        arrays["embeddings"] = Blocks((rows, encoder.size), embeddings)
    container.write(path, KIND, digest, header, arrays)
