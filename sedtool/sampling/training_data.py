"""One or more features files as one labelled data set, from which each member gets its corpora."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sedtool.core.checked import unknown_time
from sedtool.core.errors import InputError
from sedtool.core.labels import Labels
from sedtool.core.recording import Dataset, Recording
from sedtool.inference.models import check_features
from sedtool.io.store.features import open_together
from sedtool.sampling.corpus import Corpus, LabelledClip
from sedtool.sampling.mixed_rates import with_other_bandwidths
from sedtool.sampling.splits import Fold, split


class TrainingData:
    def __init__(self, paths: Sequence[Path]) -> None:
        self.files = files = open_together(paths)
        first = files[0]
        for file in files:
            check_features(file.path, file.settings, first.settings, f"{first.path} has")
        same_array = all(file.settings.array == first.settings.array for file in files)
        self.features = first.settings if same_array else replace(first.settings, array=None)
        self.banks = first.banks
        self.digests = [file.digest for file in files]
        self._file_of = {r.name: file for file in files for r in file.dataset.recordings}
        self.dataset = Dataset(
            tuple(recording for file in files for recording in file.dataset.recordings),
            Labels.concatenate([file.dataset.labels for file in files], source=str(first.path)),
            {k: v for file in files for k, v in file.dataset.validation_folds.items()},
            self.features.array,
        )
        if not len(self.dataset.labels.occurrences):
            raise InputError(f"{first.path}: has no labelled events; give `extract` some --labels")

    def corpora(self, fold: Fold, validate: str) -> tuple[Corpus, Corpus | None]:
        """Return the training and the validation corpus, over the classes that training has."""
        parts = split(self.dataset, fold, validate)
        classes = self.classes_in(parts.training)
        if not classes:
            raise InputError(
                "the training recordings have no events; label more of them, or give --fold none"
            )
        validation = self._corpus(parts.validation, classes) if parts.validation else None
        return with_other_bandwidths(self._corpus(parts.training, classes)), validation

    def classes_in(self, recordings: Sequence[Recording]) -> tuple[str, ...]:
        """Return the classes with an event or a tag in the recordings, in alphabetical order."""
        events = self.dataset.labels.occurrences.reindex(recordings=[r.name for r in recordings])
        return tuple(sorted(events.classes[label] for label in np.unique(events.label)))

    def _corpus(self, recordings: Sequence[Recording], classes: tuple[str, ...]) -> Corpus:
        names = [recording.name for recording in recordings]
        events = self.dataset.events.reindex(recordings=names, classes=classes).by_recording()
        labels = self.dataset.labels
        tags = {}
        if labels.tags:
            tags = labels.tags.reindex(recordings=names, classes=classes).by_recording()
        unknown = unknown_time(labels, names, classes)
        edges = unknown.group.searchsorted(np.arange(len(names) + 1) * len(classes))
        unknown = unknown._replace(group=unknown.group % len(classes))
        clips = [
            LabelledClip(
                recordings[number],
                self._file_of[name].frames(recordings[number]),
                replace(table, recordings=(name,), recording=np.zeros_like(table.recording)),
                unknown=unknown.pick(np.arange(*edges[number : number + 2])),
                tagged=tuple(tags[name].label.tolist()) if tags else (),
                embeddings=self._file_of[name].embeddings(recordings[number]),
            )
            for number, (name, table) in enumerate(events.items())
        ]
        return Corpus(clips, classes, self.features, self.banks)
