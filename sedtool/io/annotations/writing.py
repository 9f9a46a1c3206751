"""From event tables to a stream, a file, or a folder with a file for each recording."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TextIO

from sedtool.core.errors import choose
from sedtool.core.events import OPTIONAL_COLUMNS, EventTable
from sedtool.io.annotations import table, tut
from sedtool.io.atomic import protect_inputs, replacing

Tables = EventTable | Iterable[EventTable]


@dataclass(frozen=True)
class Writer:
    write: Callable[[Iterable[EventTable], TextIO, Sequence[str]], None]
    suffix: str


WRITERS = {
    "tsv": Writer(table.write, ".tsv"),
    "csv": Writer(partial(table.write, delimiter=","), ".csv"),
    "dcase": Writer(tut.write, ".txt"),
}


def write_events(
    tables: Tables, stream: TextIO, *, format: str = "tsv", columns: Sequence[str] | None = None
) -> None:
    """Write one table, or many under one header. Each is flushed before the next is asked for.

    `columns` are those of score, azimuth and elevation to write. By default they are the ones
    that the first table with events has, so the header waits for that table.
    """
    writer = choose(WRITERS, format, "format")
    remaining = iter([tables] if isinstance(tables, EventTable) else tables)
    waiting = []
    if columns is None:
        columns = ()
        for events in remaining:
            waiting.append(events)
            columns = [name for name in OPTIONAL_COLUMNS if getattr(events, name) is not None]
            if columns or len(events):
                break
    writer.write(_flushing(chain(waiting, remaining), stream), stream, columns)


def save_events(
    tables: Tables,
    output: Path | None,
    *,
    format: str | None = None,
    inputs: Iterable[str | Path] = (),
    force: bool = False,
) -> None:
    """Write to stdout or to `output`, which may be none of `inputs`."""
    if output is None:
        write_events(tables, sys.stdout, format=format or "tsv")
        return
    protect_inputs(output, inputs)
    with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        write_events(tables, stream, format=format or "tsv")


def _flushing(tables: Iterable[EventTable], stream: TextIO) -> Iterator[EventTable]:
    stream.flush()
    for events in tables:
        yield events
        stream.flush()
