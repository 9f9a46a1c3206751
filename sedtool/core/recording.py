"""Recordings, and collections of them with their labels and folds."""

from dataclasses import dataclass, field
from fractions import Fraction

from sedtool.core.events import EventTable


@dataclass(frozen=True)
class Recording:
    """`name` is unique within a data set. The last four fields are known once it has been read."""

    name: str
    path: str
    fold: int | None = None
    duration: Fraction = Fraction(0)
    channels: int = 0
    fingerprint: str = ""
    rate: int = 0  # of the audio file, in Hz; 0 for arrays, and in files of format 1


@dataclass(frozen=True)
class Dataset:
    """A recording is annotated if `events.recordings` names it."""

    recordings: tuple[Recording, ...]
    events: EventTable
    # For layouts that prescribe it: the test folds, each with the fold that validates it, or 0.
    validation_folds: dict[int, int] = field(default_factory=dict)
    # "tetrahedral" (the DCASE microphone array) or "foa" (first-order Ambisonics), where known.
    array: str | None = None
