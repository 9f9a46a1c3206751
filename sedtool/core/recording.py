"""Recordings, and collections of them with their labels and folds."""

from dataclasses import dataclass, field
from fractions import Fraction

from sedtool.core.events import EventTable
from sedtool.core.labels import Labels


@dataclass(frozen=True)
class Recording:
    """`name` is unique within a data set. `duration` to `rate` are known once it has been read."""

    name: str
    path: str
    fold: int | None = None
    duration: Fraction = Fraction(0)
    channels: int = 0
    fingerprint: str = ""
    rate: int = 0  # of the audio file, in Hz; 0 for arrays, and in files of format 1
    source: str = ""  # For a clip that `clips` cut: the fingerprint of the whole recording.
    is_unreviewed: bool = False  # for such a clip, if nobody has changed anything in its folder
    in_evaluation_set: bool = False  # of a published data set, beside its development set

    def __hash__(self) -> int:
        return hash((self.name, self.path))  # Hashing the duration, a Fraction, is slow.

    @property
    def origin(self) -> str:
        """The fingerprint that a recording shares with its clips, by which it counts as seen."""
        return self.source or self.fingerprint


@dataclass(frozen=True)
class Dataset:
    """Recordings with their labels."""

    recordings: tuple[Recording, ...]
    labels: Labels
    # For layouts that prescribe it: the test folds, each with the fold that validates it, or 0.
    validation_folds: dict[int, int] = field(default_factory=dict)
    # "tetrahedral" (the DCASE microphone array) or "foa" (first-order Ambisonics), where known.
    array: str | None = None
    is_published: bool = False  # in a challenge's layout, whose labels are known to be complete

    @property
    def events(self) -> EventTable:
        return self.labels.events

    def annotated(self) -> list[Recording]:
        """The recordings that the labels cover, with or without events."""
        names = set(self.events.recordings)
        return [recording for recording in self.recordings if recording.name in names]
