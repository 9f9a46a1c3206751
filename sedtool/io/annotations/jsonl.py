"""JSON Lines: an object for each row of our table."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import Header
from sedtool.io.annotations.sheet import Sheet, as_text
from sedtool.io.annotations.table import find_events, rows_of
from sedtool.io.names import suffix


def recognise(document: Document) -> bool:
    return suffix(document.path) == ".jsonl" or document.text.lstrip().startswith('{"')


def read(document: Document) -> EventTable:
    lines = enumerate(document.text.split("\n"), start=1)
    rows = {number: _object(line, f"{document}:{number}") for number, line in lines if line.strip()}
    keys = list(dict.fromkeys(key for row in rows.values() for key in row))
    if len(keys) > 100:
        raise InputError(f"{document}: has {len(keys)} different keys, and the limit is 100")
    header = Header(document, 1, "\t", keys)
    if not any(map(header.candidates, ("onset", "offset", "duration", "label"))):
        keys += ["onset", "offset"]  # No recording has events.
    columns = [[_cell(row.get(key)) for row in rows.values()] for key in keys]
    return find_events(header, Sheet(str(document), "\t", columns, np.array(list(rows)))).events()


def _object(line: str, place: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise InputError(f"{place}: is not a JSON object; write one whole object on each line")
    return value


def _cell(value: object) -> str:
    return "" if value is None else as_text(value) if isinstance(value, str) else json.dumps(value)


def write(tables: Iterable[EventTable], stream: TextIO, columns: Sequence[str]) -> None:
    keys = ["filename", "onset", "offset", "event_label", *columns]
    encode = json.JSONEncoder().encode
    for table in tables:
        for row in rows_of(table, columns, spreadsheet=False):
            known = {key: cell for key, cell in zip(keys, row, strict=True) if cell is not None}
            stream.write(encode(known) + "\n")
