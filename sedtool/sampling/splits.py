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
# In place of a fold's number, for a data set that has none: test on a fifth of it.
HOLD_OUT = "hold-out"

Fold = int | str | None


@dataclass(frozen=True)
class Split:
    training: tuple[Recording, ...]
    validation: tuple[Recording, ...]


def choose_folds(dataset: Dataset, wanted: int | str | Sequence[int]) -> list[Fold]:
    """The test folds that `wanted` stands for. None means that there is no test part."""
    known = sorted({r.fold for r in annotated(dataset) if r.fold is not None})
    if wanted in ("all", "none"):
        return [None] if wanted == "none" else [*known] or [HOLD_OUT]
    if not known and str(wanted) == "1":
        return [HOLD_OUT]
    names = str(wanted).split(",") if isinstance(wanted, int | str) else list(map(str, wanted))
    if not {name.strip() for name in names} <= set(map(str, known)):
        remedy = "give " + "".join(f"{fold}, " for fold in known) + "all or none"
        raise UsageError(
            f"there is no fold {wanted}; {remedy}{', or extract --folds N' * (not known)}"
        )
    return [*sorted(set(map(int, names)))]


def annotated(dataset: Dataset) -> list[Recording]:
    names = set(dataset.events.recordings)
    return [recording for recording in dataset.recordings if recording.name in names]


def split(dataset: Dataset, fold: Fold, validate: str) -> Split:
    """Nothing about the test recordings but their names and folds has any effect."""
    recordings = annotated(dataset)
    if fold == HOLD_OUT:
        test = set(_shuffled(recordings)[: max(1, round(len(recordings) * SET_ASIDE))])
    else:
        test = {r for r in recordings if fold is not None and r.fold == fold}
    rest = [recording for recording in recordings if recording not in test]
    if validate == "test" and not test:
        raise UsageError("validate=test needs a test part; give a --fold other than none")

    prescribed = dataset.validation_folds.get(fold) if isinstance(fold, int) else None
    validation = test if validate == "test" else set()
    if validate == "training":
        validation = {r for r in rest if prescribed is not None and r.fold == prescribed}
        if not 0 < len(validation) < len(rest):
            validation = _set_aside(rest, dataset)
    training = tuple(recording for recording in rest if recording not in validation)
    if not training or (validate != "none" and not validation):
        raise InputError(
            f"{len(recordings)} annotated recording(s) are too few to set some aside; "
            "add more, or give --fold none --set validate=none"
        )
    return Split(training, tuple(recording for recording in recordings if recording in validation))


def _shuffled(recordings: Sequence[Recording]) -> list[Recording]:
    """In an order that only the files' own names decide, so that all runs and seeds share it."""
    return sorted(recordings, key=lambda r: (xxh3_64_intdigest(fsencode(stem(r.name))), r.name))


def _set_aside(recordings: Sequence[Recording], dataset: Dataset) -> set[Recording]:
    """A fifth of them, but if possible never the last one that has some class."""
    events = dataset.events.reindex(recordings=[recording.name for recording in recordings])
    classes = {name: set(own.label.tolist()) for name, own in events.by_recording().items()}
    holders = Counter(label for own in classes.values() for label in own)
    order, chosen = _shuffled(recordings), set[Recording]()
    for recording in order:
        own = classes[recording.name]
        # The first has to have events, or the error rate would be undefined.
        if all(holders[label] > 1 for label in own) and (own or chosen):
            holders.subtract(own)
            chosen.add(recording)
        if len(chosen) >= max(1, round(len(recordings) * SET_ASIDE)):
            break
    return chosen or set(order[:1])
