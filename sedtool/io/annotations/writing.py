"""From event tables to a stream, a file, or a folder with a file for each recording."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TextIO

from sedtool.core.errors import InputError, UsageError, choose
from sedtool.core.events import EventTable
from sedtool.core.labels import Labels
from sedtool.io.annotations import audacity, headerless, json_tables, raven
from sedtool.io.annotations.output_rows import LabelRows, optional_columns, write_desed, write_table
from sedtool.io.names import parts, without_extension
from sedtool.io.writer.outputs import OutputFile, OutputFolder, open_text

log = logging.getLogger(__name__)

Tables = EventTable | Iterable[EventTable]


@dataclass(frozen=True)
class Writer:
    write: Callable[[Iterable[EventTable], TextIO, Sequence[str]], None]
    suffix: str
    names_recordings: bool = True
    lists_silent_recordings: bool = True
    has_status_and_fold: bool = False


WRITERS = {
    "tsv": Writer(write_table, ".tsv", has_status_and_fold=True),
    "csv": Writer(partial(write_table, delimiter=","), ".csv", has_status_and_fold=True),
    "jsonl": Writer(json_tables.write, ".jsonl", has_status_and_fold=True),
    "desed": Writer(write_desed, ".tsv"),
    "raven": Writer(raven.write, ".Table.1.selections.txt", lists_silent_recordings=False),
    "audacity": Writer(audacity.write, ".txt", names_recordings=False),
    "dcase": Writer(headerless.write, ".txt"),
}
_BY_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".selections.txt": "raven"}


def write_events(
    tables: Tables, stream: TextIO, *, format: str = "tsv", columns: Sequence[str] | None = None
) -> None:
    """Write one table, or many under one header. Each is flushed before the next is asked for.

    `columns` are the optional ones to write, such as `score`. By default they are those that the
    first table with events has, so the header waits for that table.
    """
    writer = choose(WRITERS, format, "format")
    remaining = _each(tables)
    waiting = []
    if columns is None:
        columns = ()
        for events in remaining:
            waiting.append(events)
            columns = optional_columns(events)
            if columns or len(events):
                break
    writer.write(_checked(chain(waiting, remaining), stream, format), stream, columns)


def save_events(
    tables: Tables,
    output: str | Path | None,
    *,
    format: str | None = None,
    kind: str = "events",
    inputs: Iterable[str | Path] = (),
    force: bool = False,
) -> None:
    """Write to stdout, to a file, or to a folder with a file for each recording.

    `output` is a folder if it is one already or, for Raven and Audacity, has no extension. None of
    `inputs` is ever replaced, and without `force` only an unedited earlier output of the same
    `kind`. A file is checked before the first table is asked for.
    """
    format = format_of(output, format)
    if output is None:
        write_events(tables, sys.stdout, format=format)
        return
    output, writer = Path(output), WRITERS[format]
    whole = writer.names_recordings and writer.lists_silent_recordings
    if output.is_dir() or not (whole or output.suffix or output.exists()):
        _save_folder(tables, OutputFolder(output, kind, inputs=inputs, force=force), writer)
        return
    with OutputFile(output, kind, inputs=inputs, force=force).text() as stream:
        write_events(tables, stream, format=format)


def format_of(output: str | Path | None, format: str | None) -> str:
    """The format that is asked for, or else the one that the output's extension stands for."""
    name = str(output).lower()
    format = format or next((f for end, f in _BY_SUFFIX.items() if name.endswith(end)), "tsv")
    choose(WRITERS, format, "format")
    return format


def rows_to_write(labels: Labels, format: str) -> EventTable:
    """As much of the labels as a format can hold. Absent and unsure rows need a status column."""
    if labels.tags:
        raise InputError(f"{labels.source}: holds tags without times; give it to extract as it is")
    if WRITERS[format].has_status_and_fold:
        return LabelRows.from_labels(labels)
    if lost := len(labels.absent or ()) + len(labels.unsure or ()):
        log.warning("%d absent or unsure row(s) are left out, as %s cannot mark them", lost, format)
    return labels.events


def _each(tables: Tables) -> Iterator[EventTable]:
    return iter([tables] if isinstance(tables, EventTable) else tables)


def _checked(tables: Iterable[EventTable], stream: TextIO, format: str) -> Iterator[EventTable]:
    """Pass the tables on, and refuse or warn where one stream of this format cannot hold them."""
    writer, silent = WRITERS[format], 0
    names: set[str] = set()
    stream.flush()
    for events in tables:
        if not writer.names_recordings:
            names.update(events.recordings)
            if len(names) > 1:
                raise UsageError(f"a file in {format} format holds one recording; give -o FOLDER")
        silent += len(events.recordings) - len(set(events.recording.tolist()))
        yield events
        stream.flush()
    if silent and not writer.lists_silent_recordings:
        log.warning("recordings without events (%d) have no row; -o FOLDER keeps them", silent)


def _save_folder(tables: Tables, folder: OutputFolder, writer: Writer) -> None:
    with folder.draft() as draft:
        # The files' names depend on all recordings, so they get numbers until those are known.
        files: dict[str, Path] = {}
        for name, events in chain.from_iterable(map(_by_recording, _each(tables))):
            if name in files:
                raise InputError(f"the recording {name!r} comes twice; give each input once")
            files[name] = draft / f".{len(files)}"
            with open_text(files[name]) as stream:
                writer.write([events], stream, optional_columns(events))
        for name, target in _targets(list(files), folder.path, writer.suffix).items():
            place = draft / target.relative_to(folder.path)
            place.parent.mkdir(parents=True, exist_ok=True)
            files[name].replace(place)


def _by_recording(events: EventTable) -> Iterator[tuple[str, EventTable]]:
    return ((name, rows.as_recording(name)) for name, rows in events.by_recording().items())


def _targets(names: Sequence[str], folder: Path, suffix: str) -> dict[str, Path]:
    """A file for each recording, below as much of its folders as the recordings do not share."""
    paths = [[part.replace(":", "") for part in parts(name) if part != ".."] for name in names]
    shared = len(os.path.commonprefix([path[:-1] for path in paths]))  # noqa: RUF071
    owners: dict[Path, str] = {}
    for name, path in zip(names, paths, strict=True):
        target = folder / (without_extension("/".join(filter(None, path[shared:]))) + suffix)
        if owners.setdefault(target, name) != name:
            raise InputError(
                f"{target}: would hold both {owners[target]!r} and {name!r}; rename one"
            )
    return {name: target for target, name in owners.items()}
