"""Rows that people leave in a table and that are no data: rules, comments and totals."""

import logging
import re
from collections.abc import Sequence

import numpy as np

from sedtool.io.annotations.document import SPREADSHEET_ERROR
from sedtool.io.annotations.numbers import is_number
from sedtool.io.annotations.sheet import Sheet
from sedtool.io.names import has_extension

log = logging.getLogger(__name__)

_TOTAL = re.compile(r"(grand |sub)?(total|sum)s?:?", re.IGNORECASE)


def is_filler(cells: Sequence[str]) -> bool:
    """Whether a row is blank, only draws a line, or is a comment."""
    if not any(map(str.isalnum, "".join(cells))):
        return True
    first = next(filter(None, cells))
    looks_like_data = has_extension(first) or SPREADSHEET_ERROR.fullmatch(first)
    return first[0] == "#" and not looks_like_data and not any(map(is_number, cells))


def without_totals(sheet: Sheet) -> Sheet:
    """The sheet without a last row that says "Total" and holds sums, or nothing else."""
    last = next((row for row in reversed(range(len(sheet))) if any(sheet.row(row))), 0)
    words = [cell for cell in sheet.row(last) if any(map(str.isalpha, cell))]
    if not (last and len(words) == 1 and _TOTAL.fullmatch(words[0])):
        return sheet
    log.info("%s: a row of totals is left out", sheet.place(last))
    return sheet.rows(np.arange(len(sheet)) < last)
