"""From event tables to a stream, a file, or a folder with a file for each recording."""

import filecmp
import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TextIO

import numpy as np

from sedtool.core.errors import InputError, UsageError, choose
from sedtool.core.events import OPTIONAL_COLUMNS, EventTable
from sedtool.io.annotations import audacity, jsonl, raven, table, tut
from sedtool.io.atomic import protect_inputs, replacing
from sedtool.io.names import parts, without_extension

log = logging.getLogger(__name__)

Tables = EventTable | Iterable[EventTable]


@dataclass(frozen=True)
class Writer:
    write: Callable[[Iterable[EventTable], TextIO, Sequence[str]], None]
    suffix: str
    names_recordings: bool = True
    lists_silent_recordings: bool = True


WRITERS = {
    "tsv": Writer(table.write, ".tsv"),
    "csv": Writer(partial(table.write, delimiter=","), ".csv"),
    "jsonl": Writer(jsonl.write, ".jsonl"),
    "raven": Writer(raven.write, ".Table.1.selections.txt", lists_silent_recordings=False),
    "audacity": Writer(audacity.write, ".txt", names_recordings=False),
    "dcase": Writer(tut.write, ".txt"),
}
_BY_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".selections.txt": "raven"}


def write_events(
    tables: Tables, stream: TextIO, *, format: str = "tsv", columns: Sequence[str] | None = None
) -> None:
    """Write one table, or many under one header. Each is flushed before the next is asked for.

    `columns` are those of score, azimuth and elevation to write. By default they are the ones
    that the first table with events has, so the header waits for that table.
    """
    writer = choose(WRITERS, format, "format")
    remaining = _each(tables)
    waiting = []
    if columns is None:
        columns = ()
        for events in remaining:
            waiting.append(events)
            columns = _optional_columns(events)
            if columns or len(events):
                break
    writer.write(_checked(chain(waiting, remaining), stream, format), stream, columns)


def save_events(
    tables: Tables,
    output: str | Path | None,
    *,
    format: str | None = None,
    inputs: Iterable[str | Path] = (),
    force: bool = False,
) -> None:
    """Write to stdout, to a file, or to a folder with a file for each recording.

    `output` is a folder if it is one already or, for Raven and Audacity, has no extension. None of
    `inputs` is ever replaced, and another file in a folder only with `force`.
    """
    if output is None:
        write_events(tables, sys.stdout, format=format or "tsv")
        return
    output = Path(output)
    ending = [name for end, name in _BY_SUFFIX.items() if output.name.lower().endswith(end)]
    format = format or (ending[0] if ending else "tsv")
    writer = choose(WRITERS, format, "format")
    whole = writer.names_recordings and writer.lists_silent_recordings
    if output.is_dir() or not (whole or output.suffix or output.exists()):
        _save_folder(tables, output, writer, inputs, force)
        return
    protect_inputs(output, inputs)
    with replacing(output) as draft, _opened(draft) as stream:
        write_events(tables, stream, format=format)


def _opened(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="surrogateescape", newline="")


def _each(tables: Tables) -> Iterator[EventTable]:
    return iter([tables] if isinstance(tables, EventTable) else tables)


def _optional_columns(events: EventTable) -> list[str]:
    return [name for name in OPTIONAL_COLUMNS if getattr(events, name) is not None]


def _checked(tables: Iterable[EventTable], stream: TextIO, format: str) -> Iterator[EventTable]:
    """Pass the tables on, and speak up where one stream of this format cannot hold them."""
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


def _save_folder(
    tables: Tables, folder: Path, writer: Writer, inputs: Iterable[str | Path], force: bool
) -> None:
    """All files are drafted and checked before the first one takes its place."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise UsageError(f"{existing}: is a file; give -o a folder")
    with tempfile.TemporaryDirectory(prefix=".", suffix=".draft", dir=existing) as scratch:
        drafts: dict[str, Path] = {}
        for name, events in chain.from_iterable(map(_by_recording, _each(tables))):
            if name in drafts:
                raise InputError(f"the recording {name!r} comes twice; give each input once")
            drafts[name] = Path(scratch, str(len(drafts)))
            with _opened(drafts[name]) as stream:
                writer.write([events], stream, _optional_columns(events))

        targets = _targets(list(drafts), folder, writer.suffix)
        protected = {os.path.realpath(path) for path in inputs}
        for name, target in targets.items():
            if target.exists() and os.path.realpath(target) in protected:
                raise UsageError(f"{target}: is also an input; give -o another folder")
            if target.exists() and not (force or filecmp.cmp(drafts[name], target, shallow=False)):
                raise UsageError(f"{target}: holds other labels; give another folder, or --force")
        folder.mkdir(parents=True, exist_ok=True)
        for name, target in targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts[name].replace(target)


def _by_recording(events: EventTable) -> Iterator[tuple[str, EventTable]]:
    for name, own in events.by_recording().items():
        yield name, replace(own, recordings=(name,), recording=np.zeros_like(own.recording))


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
