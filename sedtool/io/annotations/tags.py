"""Weak labels: a table that gives each recording's classes and no times, as DESED's `weak.tsv`."""

from dataclasses import replace

from sedtool.core.errors import InputError
from sedtool.core.labels import Labels
from sedtool.io.annotations import columns
from sedtool.io.annotations.document import Document, tidy_label
from sedtool.io.annotations.header import TableHeader, find_header
from sedtool.io.annotations.non_data_rows import is_filler
from sedtool.io.annotations.numbers import MISSING, is_number
from sedtool.io.annotations.sheet import unescape_formulas
from sedtool.io.annotations.table import cells_below

_PLURALS = ("eventlabels", "labels", "tags", "classes")


def recognise(document: Document) -> bool:
    """Whether the table has recordings and classes, and no other column that could hold times."""
    header = find_header(document, "filename")
    if header is None or (column := _tags_column(header)) is None:
        return False
    sheet = cells_below(header)
    others = set(range(len(header.cells))) - {column, *header.candidates("filename")}
    return not any(
        header.role_of(index) in ("onset", "offset", "status")
        or any(":" in cell or is_number(cell) for cell in sheet.column(index)[:50])
        for index in others - set(header.candidates("fold"))
    )


def read(document: Document) -> Labels:
    """The tags, which commas separate. A recording with an empty cell has none of the classes."""
    header = find_header(document, "filename")
    if header is None or (column := _tags_column(header)) is None:
        raise InputError(f"{document}: no header names a filename and event_labels; add one")
    if document.estimate:
        raise InputError(f"{document}: holds tags, not timed labels; give a table of events here")
    sheet, files = cells_below(header), header.candidates("filename")[0]
    names = [name.strip() for name in columns.recording_names(header, sheet, files)]
    tags: dict[str, list[str]] = {}
    for row, (name, cell) in enumerate(
        zip(names, unescape_formulas(sheet.column(column)), strict=True)
    ):
        row_tags = [
            tidy_label(tag) for tag in cell.split(",") if tag.strip().lower() not in MISSING
        ]
        if name and sheet.row(row)[: len(header.cells)] != header.cells:
            tags.setdefault(name, []).extend(row_tags)
        elif row_tags and not name and not is_filler(sheet.row(row)):
            raise sheet.error(row, "the tags have no file name; give one in every row")
    return replace(Labels.of_tags(str(document), tags), folds=columns.folds(header, sheet, names))


def _tags_column(header: TableHeader) -> int | None:
    plural = [index for index, name in enumerate(header.names) if name in _PLURALS]
    if plural and "label" not in header.document.options.columns:
        return plural[0]
    return header.find("label")
