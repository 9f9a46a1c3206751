"""Text files that hold nothing but rows of numbers."""

import math
from contextlib import suppress

import numpy as np

from sedtool.core.errors import InputError
from sedtool.io.annotations.document import Document


def read_grid(document: Document, delimiter: str, *, skip: int = 0) -> np.ndarray:
    """The lines after the first `skip`, as finite numbers of (rows, columns)."""
    lines = document.text.split("\n")[skip:]
    filled = list(filter(str.strip, lines))
    if not filled:
        return np.zeros((0, 0))
    try:
        rows = _parse(filled, delimiter)
        if np.isfinite(rows).all():
            return rows
    except ValueError:
        pass
    width = filled[0].count(delimiter) + 1
    for number, line in enumerate(lines, start=skip + 1):
        if line.strip() and (fault := _fault(line.split(delimiter), width)):
            raise InputError(f"{document}:{number}: {fault}; correct the row")
    raise InputError(f"{document}: holds something other than plain numbers; correct it")


def _parse(lines: list[str], delimiter: str) -> np.ndarray:
    """The lines as an array. Parsing is most of the cost of scoring, hence the special cases."""
    joined = "],[".join(lines)
    whole = not any(mark in joined for mark in ".eE")
    if not whole and delimiter == "\t" and "," not in lines[0]:
        import msgspec

        # Probabilities have 17 digits, which this reads exactly in a quarter of NumPy's time.
        with suppress(msgspec.DecodeError):
            rows = "[[" + joined.replace("\t", ",") + "]]"
            return np.array(msgspec.json.decode(rows, type=list[list[float]]))
    return np.loadtxt(lines, int if whole else float, delimiter=delimiter, comments=None, ndmin=2)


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
