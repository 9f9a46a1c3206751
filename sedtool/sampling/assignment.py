"""One member to be trained, and the data that it may look at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.recording import Dataset, Recording
from sedtool.inference.models import check_features
from sedtool.io.store.features import FeaturesFile
from sedtool.recipes.schema import Training
from sedtool.sampling.corpus import Clip, Corpus
from sedtool.sampling.splits import Fold, split


@dataclass(frozen=True)
class Assignment:
    settings: Training
    fold: Fold
    run: int
    seed: int
    title: str
    work_after: float = 0  # of the members that follow, as a multiple of this one's
    number: int = 1  # among the recipe's members


def member_seed(seed: int, fold: Fold, run: int, member: int) -> int:
    """The same whether the member is trained alone or with the others."""
    entropy = [seed, abs(fold) if isinstance(fold, int) else 0, run, member]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0]) // 2


class Material:
    """One or more features files, as one labelled data set."""

    def __init__(self, files: Sequence[FeaturesFile]) -> None:
        first = files[0]
        for file in files:
            check_features(file.path, file.settings, first.settings, f"{first.path} has")
        alike = all(file.settings.array == first.settings.array for file in files)
        self.features = first.settings if alike else replace(first.settings, array=None)
        self.banks = first.banks
        self._files = {r.name: file for file in files for r in file.dataset.recordings}
        self.dataset = Dataset(
            tuple(recording for file in files for recording in file.dataset.recordings),
            EventTable.concatenate([file.dataset.events for file in files]),
            {k: v for file in files for k, v in file.dataset.validation_folds.items()},
            self.features.array,
        )
        if not len(self.dataset.events):
            raise InputError(f"{first.path}: has no labelled events; give `extract` some --labels")

    def corpora(self, fold: Fold, validate: str) -> tuple[Corpus, Corpus | None]:
        """For training and for validation. A class that only the test fold has is in neither."""
        parts = split(self.dataset, fold, validate)
        known = parts.training + (parts.validation if validate == "training" else ())
        events = self.dataset.events.reindex(recordings=[recording.name for recording in known])
        classes = tuple(sorted(events.classes[label] for label in np.unique(events.label)))
        if not classes:
            raise InputError(
                "the training recordings have no events; label more of them, or give --fold none"
            )
        validation = self._corpus(parts.validation, classes) if parts.validation else None
        return self._corpus(parts.training, classes), validation

    def _corpus(self, recordings: Sequence[Recording], classes: tuple[str, ...]) -> Corpus:
        names = [recording.name for recording in recordings]
        events = self.dataset.events.reindex(recordings=names, classes=classes).by_recording()
        clips = [
            Clip(
                recording,
                self._files[recording.name].frames(recording),
                replace(own, recordings=(name,), recording=np.zeros_like(own.recording)),
            )
            for recording, (name, own) in zip(recordings, events.items(), strict=True)
        ]
        return Corpus(clips, classes, self.features, self.banks)
