"""Text files that hold nothing but rows of numbers."""

import math

import numpy as np

from sedtool.core.errors import InputError
from sedtool.io.annotations.document import Document


def read_grid(document: Document, delimiter: str, *, skip: int = 0) -> np.ndarray:
    """The lines after the first `skip`, as finite numbers of (rows, columns)."""
    lines = document.text.split("\n")[skip:]
    filled = list(filter(str.strip, lines))
    if not filled:
        return np.zeros((0, 0))
    # Whole numbers are parsed several times faster when they are known to be whole.
    kind = np.float64 if any(mark in document.text for mark in ".eE") else np.int64
    try:
        rows = np.loadtxt(filled, kind, delimiter=delimiter, comments=None, ndmin=2)
        if np.isfinite(rows).all():
            return rows
    except ValueError:
        pass
    width = filled[0].count(delimiter) + 1
    for number, line in enumerate(lines, start=skip + 1):
        if line.strip() and (fault := _fault(line.split(delimiter), width)):
            raise InputError(f"{document}:{number}: {fault}; correct the row")
    raise InputError(f"{document}: holds something other than plain numbers; correct it")


def _fault(cells: list[str], width: int) -> str | None:
    if len(cells) != width:
        return f"the row has {len(cells)} fields, and the first has {width}"
    for cell in cells:
        try:
            finite = math.isfinite(float(cell))
        except ValueError:
            finite = False
        if not finite:
            return f"{cell.strip()!r} is not a number"
    return None
