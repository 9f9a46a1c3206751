"""How features and probabilities files store their labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sedtool.core.events import OPTIONAL_COLUMNS, EventTable
from sedtool.core.labels import TABLES, Labels
from sedtool.io.store.container import Container

COLUMNS = ("recording", "label", "onset", "offset", *OPTIONAL_COLUMNS)


@dataclass(frozen=True)
class LabelNames:
    """The names that the stored columns of events refer to."""

    recordings: tuple[str, ...]
    classes: tuple[str, ...]
    # Those of the labels' further tables, by their fields in `Labels`. Format 1 has none.
    others: dict[str, "LabelNames"] = field(default_factory=dict)

    @classmethod
    def of(cls, labels: Labels) -> "LabelNames":
        names = {key: cls(each.recordings, each.classes) for key, each in labels.tables().items()}
        events = names.pop("events")
        return cls(events.recordings, events.classes, names)


def label_arrays(labels: Labels) -> dict[str, np.ndarray]:
    """Return the columns of all the labels' tables, by the names that they are stored under."""
    return {
        f"{key}.{name}": column
        for key, table in labels.tables().items()
        for name in COLUMNS
        if (column := getattr(table, name)) is not None
    }


def stored_labels(file: Container, names: LabelNames) -> Labels:
    listed = {**names.others, "events": names}
    tables: dict = {key: _stored_table(file, key, listed[key]) for key in TABLES if key in listed}
    return Labels(str(file.path), **tables)


def _stored_table(file: Container, key: str, names: LabelNames) -> EventTable:
    shape = (file.array(f"{key}.onset").size,)
    columns: dict[str, Any] = {
        name: file.array(f"{key}.{name}", shape)[()]
        for name in COLUMNS
        if name not in OPTIONAL_COLUMNS or f"{key}.{name}" in file.arrays
    }
    for name, listed in ("recording", names.recordings), ("label", names.classes):
        codes = columns[name]
        if codes.dtype.kind != "i" or ((codes < 0) | (codes >= len(listed))).any():
            raise file.damaged(f"an event has an unknown {name}")
    return EventTable(recordings=names.recordings, classes=names.classes, **columns)
