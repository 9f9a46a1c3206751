"""Which recordings a member trains on, validates on and never sees. Recordings stay whole."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from os import fsencode

from xxhash import xxh3_64_intdigest

from sedtool.core.errors import InputError, UsageError
from sedtool.core.recording import Dataset, Recording
from sedtool.io.names import stem

SET_ASIDE = 1 / 5
# Stands for the test part of a data set that has no folds: about a fifth of its recordings.
HOLD_OUT = "hold-out"

# A member's test part: a fold's number, HOLD_OUT, or None for a member that has no test part.
Fold = int | str | None
# What `--fold` takes: "all", "none", a number, or several as a list or as "1,3".
FoldOption = int | str | Sequence[int]


@dataclass(frozen=True)
class Split:
    training: tuple[Recording, ...]
    validation: tuple[Recording, ...]
    test: tuple[Recording, ...]


def development_part(dataset: Dataset) -> list[Recording]:
    """Return the annotated recordings, less a published evaluation set that lies beside others."""
    recordings = dataset.annotated()
    return [r for r in recordings if not r.in_evaluation_set] or recordings


def member_folds(dataset: Dataset, wanted: FoldOption) -> list[Fold]:
    """Return the test part of each member to train.

    With "all", every label is learned: by another fold's member or, where there is only one test
    part, by a further member that has none. A data set's official test fold is never learned.
    """
    folds = choose_folds(dataset, wanted)
    if wanted != "all" or len(folds) > 1 or folds == [None] or folds[0] in dataset.validation_folds:
        return folds
    return [None, *folds]


def choose_folds(dataset: Dataset, wanted: FoldOption) -> list[Fold]:
    """Return the test parts that `wanted` names."""
    recordings = development_part(dataset)
    folds = {recording.fold for recording in recordings}
    known = sorted(fold for fold in folds if fold is not None)
    if wanted == "none":
        return [None]
    if wanted == "all":
        if len(folds) > 1:
            # A layout that says which fold validates which has named its test folds.
            return [*([fold for fold in known if fold in dataset.validation_folds] or known)]
        return [HOLD_OUT if _set_aside(recordings, dataset) else None]
    if wanted == HOLD_OUT or (not known and str(wanted) == "1"):
        return [HOLD_OUT]
    names = str(wanted).split(",") if isinstance(wanted, int | str) else list(map(str, wanted))
    if not {name.strip() for name in names} <= set(map(str, known)):
        listed = "".join(f"{fold}, " for fold in known)
        remedy = f"give {listed}all or none" if known else "give all or none, or extract --folds N"
        raise UsageError(f"there is no fold {wanted}; {remedy}")
    return [*sorted(set(map(int, names)))]


def split(dataset: Dataset, fold: Fold, validate: str) -> Split:
    """Return a member's parts. Validation is empty where training cannot spare a recording."""
    recordings = development_part(dataset)
    developed = set(recordings)
    if fold == HOLD_OUT:
        test = _set_aside(recordings, dataset)
    else:
        test = {r for r in recordings if fold is not None and r.fold == fold}
    # A copy of a test recording may have been given another fold, or none.
    tested = {r.origin for r in dataset.annotated() if r in test or r not in developed} - {""}
    rest = [r for r in recordings if r not in test and r.origin not in tested]
    if fold is not None and not (test and rest):
        raise InputError(
            f"{len(recordings)} annotated recording(s) are too few to test on some and learn "
            "from the others; add more, or give --fold none"
        )
    if validate == "test" and not test:
        raise UsageError("validate=test needs a test part; give a --fold other than none")

    validation = test if validate == "test" else set()
    if validate == "training":
        validation = _prescribed_validation(rest, dataset, fold) or _set_aside(rest, dataset)
    return Split(
        training=tuple(recording for recording in rest if recording not in validation),
        validation=tuple(recording for recording in recordings if recording in validation),
        test=tuple(recording for recording in recordings if recording in test),
    )


def _prescribed_validation(
    recordings: Sequence[Recording], dataset: Dataset, fold: Fold
) -> set[Recording]:
    """Return the layout's validation fold, less the recordings of classes that only it has."""
    if not isinstance(fold, int) or fold not in dataset.validation_folds:
        return set()
    prescribed = {r for r in recordings if r.fold == dataset.validation_folds[fold]}
    if len(prescribed) == len(recordings):
        return set()
    classes = _classes_by_recording(recordings, dataset)
    learned = {label for r in recordings if r not in prescribed for label in classes[r.name]}
    return {recording for recording in prescribed if classes[recording.name] <= learned}


def _set_aside(recordings: Sequence[Recording], dataset: Dataset) -> set[Recording]:
    """Return about a fifth of the recordings, but never the last one that has some class.

    A recording, its copies and the clips that were cut from it stay together.
    """
    classes = _classes_by_recording(recordings, dataset)
    remaining = Counter(label for labels in classes.values() for label in labels)
    families: dict[str, list[Recording]] = {}
    for recording in _shuffled(recordings):
        families.setdefault(recording.origin or recording.name, []).append(recording)
    chosen, wanted = list[list[Recording]](), max(1, round(len(families) * SET_ASIDE))
    for family in families.values():
        labels = Counter(label for recording in family for label in classes[recording.name])
        # The first has to have events, or the error rate would be undefined.
        if all(remaining[label] > labels[label] for label in labels) and (labels or chosen):
            remaining.subtract(labels)
            chosen.append(family)
        if len(chosen) >= wanted:
            break
    return {recording for family in chosen for recording in family}


def _shuffled(recordings: Sequence[Recording]) -> list[Recording]:
    """Return an order that depends only on the file names, so that all runs and seeds share it."""
    return sorted(recordings, key=lambda r: (xxh3_64_intdigest(fsencode(stem(r.name))), r.name))


def _classes_by_recording(recordings: Sequence[Recording], dataset: Dataset) -> dict[str, set[int]]:
    events = dataset.labels.occurrences.reindex(recordings=[r.name for r in recordings])
    return {name: set(table.label.tolist()) for name, table in events.by_recording().items()}
