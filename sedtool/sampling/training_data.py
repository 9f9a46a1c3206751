"""One or more features files as one labelled data set, from which each member gets its corpora."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sedtool.core.checked import unknown_time
from sedtool.core.errors import InputError
from sedtool.core.labels import Labels
from sedtool.core.recording import Dataset, Recording
from sedtool.core.spans import overlay
from sedtool.inference.models import check_features
from sedtool.io.store.features import open_together
from sedtool.recipes.schema import NetworkRecipe
from sedtool.sampling.corpus import Corpus, LabelledClip
from sedtool.sampling.mixed_rates import with_other_bandwidths
from sedtool.sampling.splits import Fold, split

MIN_ABSENT_ROWS = 20  # With fewer and nothing else, a network fires on much of the background.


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
        recordings = [recording for file in files for recording in file.dataset.recordings]
        folds = {r.fingerprint: r.fold for r in recordings if not r.source}
        self.dataset = Dataset(
            # A clip belongs to the fold of the recording that it was cut from.
            tuple(
                replace(r, fold=folds.get(r.source, r.fold)) if r.source else r for r in recordings
            ),
            Labels.concatenate([file.dataset.labels for file in files], source=str(first.path)),
            {k: v for file in files for k, v in file.dataset.validation_folds.items()},
            self.features.array,
        )
        if not len(self.dataset.labels.occurrences):
            raise InputError(f"{first.path}: has no labelled events; give `extract` some --labels")

    def check(self, settings: NetworkRecipe) -> None:
        """Refuse a network that cannot learn from these features and labels."""
        labels = self.dataset.labels
        if labels.has_only_tags and settings.family != "default":
            raise InputError(
                f"the {settings.network} network needs events with times, and the labels have only "
                "tags; train the default recipe, on logmel features"
            )
        settings.check(self.features, labels.events)
        if settings.network != "doa" and self.never_absent == self.classes_in(
            self.dataset.recordings
        ):
            raise InputError(
                f"{labels.source}: the labels never say where a class is absent, so nothing can be "
                "learned; add absent rows or recordings without events, or extract --checked span"
            )

    @cached_property
    def never_absent(self) -> tuple[str, ...]:
        """The classes that partial labels leave without a moment of known absence."""
        if self.dataset.labels.is_complete:
            return ()
        recordings = self.dataset.annotated()
        names, classes = [recording.name for recording in recordings], self.classes_in(recordings)
        durations = np.array([float(recording.duration) for recording in recordings])
        unknown = unknown_time(self.dataset.labels, names, classes)
        present = self.dataset.events.reindex(recordings=names, classes=classes).class_spans()
        other, _ = overlay(unknown, present)
        recording, label = np.divmod(other.group, len(classes))
        seconds = (np.minimum(other.stop, durations[recording]) - other.start).clip(min=0)
        absent = durations.sum() - np.bincount(label, seconds, len(classes))
        return tuple(classes[index] for index in np.flatnonzero(absent < 1e-3))

    def seldom_absent(self) -> list[str]:
        """Return the classes whose absence is known only from a handful of verdicts."""
        labels = self.dataset.labels
        if labels.checked or len(labels.partly_checked) < len(labels.events.recordings):
            return []
        noes = Counter(row.label for _, row in labels.absent or ())
        classes = self.classes_in(self.dataset.recordings)
        return [label for label in classes if 0 < noes[label] < MIN_ABSENT_ROWS]

    def corpora(self, fold: Fold, validate: str) -> tuple[Corpus, Corpus | None]:
        """Return the training and the validation corpus, over the classes that training has."""
        parts = split(self.dataset, fold, validate)
        classes = self.classes_in(parts.training)
        if not classes:
            raise InputError(
                "the training recordings have no events; label more of them, or give --fold none"
            )
        validation = self.corpus(parts.validation, classes) if parts.validation else None
        return with_other_bandwidths(self.corpus(parts.training, classes)), validation

    def classes_in(self, recordings: Sequence[Recording]) -> tuple[str, ...]:
        """Return the classes with an event or a tag in the recordings, in alphabetical order."""
        events = self.dataset.labels.occurrences.reindex(recordings=[r.name for r in recordings])
        return tuple(sorted(events.used_classes()))

    def corpus(self, recordings: Sequence[Recording], classes: tuple[str, ...]) -> Corpus:
        """Return the recordings with their labels for these classes."""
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
                table.as_recording(name),
                unknown=unknown.pick(np.arange(*edges[number : number + 2])),
                tagged=tuple(tags[name].label.tolist()) if tags else (),
                embeddings=self._file_of[name].embeddings(recordings[number]),
            )
            for number, (name, table) in enumerate(events.items())
        ]
        return Corpus(clips, classes, self.features, self.banks)
