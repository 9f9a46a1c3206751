"""The columns of our table that have no role, such as sound levels or a user's notes."""

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.io.annotations.header import TableHeader
from sedtool.io.annotations.numbers import is_number
from sedtool.io.annotations.sheet import Sheet, escape_formula, unescape_formulas


def read_extra(header: TableHeader, sheet: Sheet) -> dict[str, np.ndarray]:
    """The text of each such column by its heading, if the options ask for them."""
    if not (header.document.options.keep_extra and "eventlabel" in header.names):
        return {}
    return {
        heading: np.array(unescape_formulas(sheet.column(index)), dtype=object)
        for index, heading in enumerate(header.cells)
        if heading and header.role_of(index) is None
    }


def extra_cells(column: np.ndarray, *, spreadsheet: bool) -> list:
    """A column as Python values, with None in empty cells. Text stays text in a `spreadsheet`."""
    # Only NaN differs from itself.
    cells = [None if cell != cell or cell == "" else cell for cell in column.tolist()]
    if not (spreadsheet and column.dtype == object):
        return cells
    texts = (cell for cell in set(cells) if isinstance(cell, str))
    escaped: dict = {
        text: safe
        for text in texts
        if (safe := escape_formula(text)) != text and not is_number(text)
    }
    return [escaped.get(cell, cell) for cell in cells]


def check_holds_extra(format: str) -> None:
    if format not in ("tsv", "csv", "jsonl"):
        raise UsageError(f"{format} has no room for further columns; write tsv, csv or jsonl")
