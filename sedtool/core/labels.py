"""Everything that label files say about a set of recordings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from sedtool.core.events import EventTable

# The values of our table's `status` column, and the field of `Labels` that holds such rows.
STATUSES = {"present": "events", "absent": "absent", "unsure": "unsure"}


@dataclass(frozen=True)
class Labels:
    """Events, and what is known beyond them.

    `events.recordings` names every annotated recording, and `events.classes` the classes that
    occur. `absent` holds the stretches in which a class is known not to occur, and `unsure` those
    in which the annotator could not tell. Each of those two has its own list of classes.
    """

    source: str  # The file or folder, for messages.
    events: EventTable
    folds: Mapping[str, int] = field(default_factory=dict)
    absent: EventTable | None = None
    unsure: EventTable | None = None

    def by_status(self) -> dict[str, EventTable]:
        """The tables that exist, under `present`, `absent` and `unsure`."""
        tables = {status: getattr(self, name) for status, name in STATUSES.items()}
        return {status: table for status, table in tables.items() if table is not None}

    def map_tables(self, change: Callable[[EventTable], EventTable]) -> Self:
        """The labels with one change made to each of their tables."""
        tables: dict = {STATUSES[status]: change(t) for status, t in self.by_status().items()}
        return replace(self, **tables)

    def with_recording_names(self, names: Mapping[str, str]) -> Self:
        """The labels with their recordings renamed. One that `names` lacks keeps its name."""
        renamed = self.map_tables(
            lambda table: replace(
                table, recordings=tuple(names.get(name, name) for name in table.recordings)
            )
        )
        return replace(renamed, folds={names.get(n, n): fold for n, fold in self.folds.items()})

    def for_recordings(self, names: Sequence[str]) -> Self:
        """The labels of these recordings, in this order. Each of them counts as annotated."""
        selected = self.map_tables(lambda table: table.reindex(recordings=names))
        return replace(selected, folds={n: self.folds[n] for n in names if n in self.folds})

    @classmethod
    def concatenate(cls, parts: Sequence[Self], *, source: str) -> Self:
        """All that one or more parts hold."""
        tables: dict = {}
        for name in STATUSES.values():
            if found := [table for part in parts if (table := getattr(part, name)) is not None]:
                tables[name] = EventTable.concatenate(found)
        folds = {name: fold for part in parts for name, fold in part.folds.items()}
        return cls(source, folds=folds, **tables)
