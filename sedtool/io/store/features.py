"""The features file: every recording's frames, with the labels, folds and filter banks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from sedtool.core.errors import InputError
from sedtool.core.recording import Dataset, Recording
from sedtool.core.settings import FeatureSettings
from sedtool.io.store import container
from sedtool.io.store.catalogue import LabelNames, Layout, event_arrays, stored_events
from sedtool.io.store.container import Blocks, Container, Rows

KIND = "features"


@dataclass(frozen=True)
class _Header:
    settings: FeatureSettings
    recordings: Annotated[tuple[Recording, ...], Meta(min_length=1)]
    labels: LabelNames
    validation_folds: dict[int, int]
    provenance: dict[str, Any]


class FeaturesFile:
    def __init__(self, path: str | Path) -> None:
        file = Container(path, KIND)
        header = file.header(_Header)
        self.path, self.digest, self.provenance = file.path, file.digest, header.provenance
        self.settings = settings = header.settings
        self.banks = [bank[()] for bank in file.numbered("bank")]
        events = stored_events(file, header.labels)
        self.dataset = Dataset(header.recordings, events, header.validation_folds, settings.array)
        self._layout = Layout.stored(file, header.recordings, settings.grid)
        self._frames = file.array("frames", (self._layout.frames, settings.bands, settings.planes))

    def frames(self, recording: Recording) -> Rows:
        """(frames, bands, planes)."""
        return self._layout.rows(self._frames, recording)


def open_together(paths: Iterable[str | Path]) -> list[FeaturesFile]:
    """Files that are used as one data set, in an order that does not depend on the one given."""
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
) -> None:
    """`frames` are the blocks of all recordings, in the order of `dataset`."""
    labels = LabelNames(dataset.events.recordings, dataset.events.classes)
    header = _Header(settings, dataset.recordings, labels, dataset.validation_folds, provenance)
    shape = (Layout(dataset.recordings, settings.grid).frames, settings.bands, settings.planes)
    arrays = {
        "frames": Blocks(shape, frames),
        **container.numbered("bank", banks),
        **event_arrays(dataset.events),
    }
    container.write(path, KIND, digest, header, arrays)
