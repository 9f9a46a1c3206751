"""Excel and OpenDocument workbooks, whose sheets are read as the text tables that they show."""

import csv
import io
from dataclasses import replace
from datetime import timedelta

from sedtool.core.errors import InputError
from sedtool.core.label_options import DEFAULTS
from sedtool.core.wording import first_few
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import find_event_header

SUFFIXES = (".xlsx", ".xls", ".ods")


def recognise(document: Document) -> bool:
    return document.content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


def holds_events(document: Document) -> bool:
    """Whether a sheet has a header with times, unlike a list of sites, say."""
    return any(map(find_event_header, _sheets(document).values()))


def sheet_with_events(document: Document) -> Document:
    """The sheet that `--tier` names or else the only one with events, as a text document."""
    sheets = _sheets(document)
    names = [name for name in sheets if name in document.options.tiers]
    if not names:
        names = [name for name in sheets if find_event_header(sheets[name])] or list(sheets)
    if not names:
        raise InputError(f"{document}: is an empty workbook; check the path")
    if names[1:]:
        raise InputError(
            f"{document}: has the sheets {first_few(names, 6)}; "
            f"choose one, as in --tier {names[0]!r}"
        )
    return sheets[names[0]]


def _sheets(document: Document) -> dict[str, Document]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(document.content))
        cells = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError:
        raise InputError(
            f"{document}: is an archive, or a workbook that is damaged or has a password; "
            "unpack it, or save the sheet as 'CSV UTF-8'"
        ) from None
    tiers = [name for name in document.options.tiers if name not in cells]
    options = replace(document.options, encoding=DEFAULTS.encoding, tiers=tiers)
    sheets = {}
    for name, rows in cells.items():
        text = io.StringIO()
        csv.writer(text, delimiter="\t").writerows(map(_as_text, row) for row in rows)
        if text.getvalue().strip():
            sheets[name] = replace(document, options=options, data=text.getvalue().encode())
    return sheets


def _as_text(cell: object) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
