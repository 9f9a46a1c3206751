"""Tables as JSON: an object per line (JSON Lines), a list of objects, or BatDetect2's files."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TextIO

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.labels import Labels
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import TableHeader, with_known_layout
from sedtool.io.annotations.output_rows import rows_of
from sedtool.io.annotations.sheet import Sheet, escape_formula
from sedtool.io.annotations.table import find_events
from sedtool.io.names import suffix

MAX_KEYS = 100


def recognise(document: Document) -> bool:
    is_json = re.match(r'\s*(\{\s*"|\[\s*[{\[])', document.text)
    return suffix(document.path) in (".jsonl", ".json") or bool(is_json)


def holds_events(document: Document) -> bool:
    """Whether a JSON file has a key for onsets, unlike files of settings or metadata."""
    return bool(re.search(rb'(?i)"(onset|start|begin)[^"]{0,12}"\s*:', document.content))


def read(document: Document) -> Labels:
    try:
        whole = json.loads(document.text)
    except (json.JSONDecodeError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and not _is_json_lines(document):
            raise InputError(
                f"{document}:{error.lineno}: is not JSON ({error.msg}); repair it"
            ) from None
        lines = enumerate(document.text.split("\n"), start=1)
        return _read_objects(
            document, {n: _object(line, f"{document}:{n}") for n, line in lines if line.strip()}
        )
    if isinstance(whole, dict) and isinstance(whole.get("annotation"), list):  # BatDetect2
        columns = {"label": "class", **document.options.columns} if whole["annotation"] else {}
        document = replace(document, options=replace(document.options, columns=columns))
        whole = whole["annotation"]
    elif isinstance(whole, dict) and not any(isinstance(v, list | dict) for v in whole.values()):
        whole = [whole]
    if isinstance(whole, list) and all(isinstance(each, dict) for each in whole):
        return _read_objects(document, dict(enumerate(whole, start=1)))
    kind = "AviaNZ's JSON" if '"Operator"' in document.text[:200] else "JSON of an unknown layout"
    raise InputError(
        f"{document}: is {kind}, which is not read; export a table with a row for each event"
    )


def _is_json_lines(document: Document) -> bool:
    first = next(filter(None, map(str.strip, document.head)), "")
    return suffix(document.path) == ".jsonl" or (first[:1], first[-1:]) == ("{", "}")


def _read_objects(document: Document, rows: Mapping[int, dict[str, Any]]) -> Labels:
    keys = list(dict.fromkeys(key for row in rows.values() for key in row))
    if len(keys) > MAX_KEYS:
        raise InputError(f"{document}: has {len(keys)} different keys; the limit is {MAX_KEYS}")
    header = TableHeader(document, 1, "\t", keys)
    if all(header.role_of(index) in ("filename", "fold") for index in range(len(keys))):
        header = replace(header, cells=[*keys, "onset", "offset"])  # No recording has events.
    columns = [[_cell(row.get(key)) for row in rows.values()] for key in header.cells]
    sheet = Sheet(str(document), "\t", columns, np.array(list(rows)))
    return find_events(with_known_layout(header), sheet).to_labels()


def _object(line: str, place: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise InputError(f"{place}: is not a JSON object; write one whole object on each line")
    return value


def _cell(value: object) -> str:
    return (
        ""
        if value is None
        else escape_formula(value)
        if isinstance(value, str)
        else json.dumps(value)
    )


def write(tables: Iterable[EventTable], stream: TextIO, columns: Sequence[str]) -> None:
    keys = ["filename", "onset", "offset", "event_label", *columns]
    encode = json.JSONEncoder().encode
    for table in tables:
        for row in rows_of(table, columns, spreadsheet=False):
            known = {key: cell for key, cell in zip(keys, row, strict=True) if cell is not None}
            stream.write(encode(known) + "\n")
