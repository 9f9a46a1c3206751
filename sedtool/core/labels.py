"""Everything that label files say about a set of recordings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from sedtool.core.events import EventTable

# The values of our table's `status` column, and the field of `Labels` that holds such rows.
STATUSES = {"present": "events", "absent": "absent", "unsure": "unsure"}
# The fields of `Labels` that are tables.
TABLES = (*STATUSES.values(), "checked", "tags", "guessed")
EVERY_CLASS = ""  # The label of a stretch that was checked for all classes.
END = 1e9  # Seconds. It stands for the end of a recording whose duration is not known.


@dataclass(frozen=True)
class Labels:
    """Events, and what is known beyond them. Each table has its own list of classes.

    `events.recordings` names every annotated recording. In those, a class is absent wherever it
    has no event, with these exceptions:

    - `checked.recordings` were checked only in the stretches that `checked` and `absent` list.
    - In the stretches of `unsure`, the annotator could not tell.
    - A row of `tags`, from 0 to `END`, says that its class occurs at unknown times.

    `guessed` repeats those rows of `checked` that nobody stated, and that no score may rest on.
    """

    source: str  # The file or folder, for messages.
    events: EventTable
    folds: Mapping[str, int] = field(default_factory=dict)
    absent: EventTable | None = None
    unsure: EventTable | None = None
    checked: EventTable | None = None
    tags: EventTable | None = None
    guessed: EventTable | None = None

    @property
    def partly_checked(self) -> tuple[str, ...]:
        """The recordings in which unmarked time is not absence."""
        return () if self.checked is None else self.checked.recordings

    @property
    def is_complete(self) -> bool:
        """Whether every class is known to be present or absent at every moment."""
        return not (self.partly_checked or self.unsure or self.tags)

    @property
    def has_only_tags(self) -> bool:
        return bool(self.tags) and not self.events

    @property
    def weakly_labelled(self) -> list[str]:
        """The recordings with a tag and, if there are any, those without events: the negatives."""
        if not self.tags:
            return []
        timed, tagged = set(self.events.used_recordings()), set(self.tags.used_recordings())
        return [name for name in self.events.recordings if name in tagged or name not in timed]

    @property
    def occurrences(self) -> EventTable:
        """The events and the tags in one table, which tells what occurs in each recording."""
        return EventTable.concatenate([self.events, self.tags]) if self.tags else self.events

    def tables(self) -> dict[str, EventTable]:
        """The tables that exist, by the names of their fields."""
        return {name: table for name in TABLES if (table := getattr(self, name)) is not None}

    def by_status(self) -> dict[str, EventTable]:
        """The tables that exist, under `present`, `absent` and `unsure`."""
        tables = self.tables()
        return {status: tables[name] for status, name in STATUSES.items() if name in tables}

    def content(self) -> dict[str, Any]:
        """The names and columns of all tables, for a digest."""
        return {n: (t.recordings, t.classes, t.content()) for n, t in self.tables().items()}

    def map_tables(self, change: Callable[[EventTable], EventTable]) -> Self:
        """The labels with one change made to each of their tables."""
        tables: dict = {name: change(table) for name, table in self.tables().items()}
        return replace(self, **tables)

    def with_recording_names(self, names: Mapping[str, str]) -> Self:
        """The labels with their recordings renamed. One that `names` lacks keeps its name."""
        renamed = self.map_tables(lambda table: table.with_recording_names(names))
        return replace(renamed, folds={names.get(n, n): fold for n, fold in self.folds.items()})

    def for_recordings(self, names: Sequence[str]) -> Self:
        """The labels of these recordings, in this order. Each of them counts as annotated."""
        selected = self.map_tables(lambda table: table.reindex(recordings=names))
        if self.checked is not None:
            partly = set(self.partly_checked)
            checked = self.checked.reindex(recordings=[name for name in names if name in partly])
            selected = replace(selected, checked=checked)
        return replace(selected, folds={n: self.folds[n] for n in names if n in self.folds})

    @classmethod
    def concatenate(cls, parts: Sequence[Self], *, source: str) -> Self:
        """All that one or more parts hold. See `core.checked.merge` if they share recordings."""
        tables: dict = {}
        for name in TABLES:
            if found := [table for part in parts if (table := getattr(part, name)) is not None]:
                tables[name] = EventTable.concatenate(found)
        folds = {name: fold for part in parts for name, fold in part.folds.items()}
        return cls(source, folds=folds, **tables)

    @classmethod
    def of_tags(cls, source: str, tags: Mapping[str, Sequence[str]]) -> Self:
        """The labels that give each recording's classes, and no times."""
        table = whole_recordings(tags)
        return cls(source, table.reindex(classes=()), tags=table)


def whole_recordings(classes: Mapping[str, Sequence[str]]) -> EventTable:
    """A table with a row from 0 to `END` for each of the classes of each recording."""
    names = sorted({name for tags in classes.values() for name in tags})
    codes = {name: code for code, name in enumerate(names)}
    rows = [(i, codes[name]) for i, tags in enumerate(classes.values()) for name in sorted({*tags})]
    recording, label = np.array(rows, np.intp).reshape(-1, 2).T.copy()
    return EventTable(
        recordings=tuple(classes),
        classes=tuple(names),
        recording=recording,
        label=label,
        onset=np.zeros(len(rows)),
        offset=np.full(len(rows), END),
    )
