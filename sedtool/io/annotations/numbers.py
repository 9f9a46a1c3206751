"""Numbers and times as people type them: `1.5`, `1,5`, `1 234,5`, `02:03.5`, `1.5 s`."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import msgspec
import numpy as np

from sedtool.io.annotations.sheet import Sheet

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null", "<na>", "-"})

_NUMBER = re.compile(r"([+-]?)(?:(?:(\d+):)?(\d+):)?([\d.,]+)(e[+-]?\d+)?(?:s|secs?|seconds?|°)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_EITHER = re.compile(r"(?<![\d.,:])[1-9]\d{0,2}([.,])\d{3}(?![\d.,eE])")
_DECIMAL_MARK = re.compile(r"\d([.,])\d+\D*$")


@lru_cache(maxsize=1024)
def is_number(cell: str) -> bool:
    return math.isfinite(_number(cell, None))


def read_numbers(sheet: Sheet, indices: Sequence[int], decimal: str | None = None) -> np.ndarray:
    """Columns as an array of (columns, rows), with NaN for each cell that is not a number.

    `1,234` can be read in two ways. It follows the other numbers in these columns, or `decimal`.
    """
    columns = [sheet.column(index) for index in indices]
    if decimal != ",":
        try:
            plain = [[cell or "nan" for cell in c] if "" in c else c for c in columns]
            # Three times as fast as `float`, with the same results.
            return np.array(msgspec.convert(plain, list[list[float]], strict=False))
        except (msgspec.ValidationError, UnicodeError):
            pass
    distinct = set().union(*columns)
    mark = decimal or _decimal_mark(sheet, columns, distinct)
    values = {cell: _number(cell, mark) for cell in distinct}
    return np.array([[values[cell] for cell in column] for column in columns], dtype=np.float64)


def _decimal_mark(sheet: Sheet, columns: list[list[str]], cells: set[str]) -> str:
    """The decimal mark that the cells agree on. One that could be read in two ways is an error."""
    if not any("," in cell for cell in cells):
        return "."
    doubtful = {cell: found[1] for cell in cells if (found := _EITHER.search(cell))}
    certain = {cell: m[1] for cell in cells - doubtful.keys() if (m := _DECIMAL_MARK.search(cell))}
    marks = set(certain.values()) or {"," if sheet.delimiter == ";" else "."}
    # Only a number with both marks shows that thousands are set apart.
    grouping = any("." in cell and "," in cell for cell in certain)
    if len(marks) == 1 and (grouping or marks >= set(doubtful.values())):
        return marks.pop()
    suspects = {cell for cell, mark in doubtful.items() if {mark} != marks}
    for row, row_cells in enumerate(zip(*columns, strict=True)):
        if cell := next(filter(suspects.__contains__, row_cells), None):
            raise sheet.error(
                row,
                f"{cell.strip()!r} may have a decimal mark or a thousands separator; "
                "say which mark is decimal with --decimal ',' or --decimal '.'",
            )
    return "."


def _number(cell: str, decimal: str | None) -> float:
    """A cell's value, in seconds if it is a time of the clock, and NaN if it is no number."""
    if decimal == "." or "." not in cell:
        try:
            return float(cell)
        except ValueError:
            pass
    text = unicodedata.normalize("NFKC", cell).lower().replace("\N{MINUS SIGN}", "-").strip()
    found = _NUMBER.fullmatch(re.sub(r"(?<=\d)[ '](?=\d{3}(?!\d))| (?=\D)", "", text))
    if not found:
        return np.nan
    sign, hours, minutes, digits, exponent = found.groups(default="")
    grouped = _GROUPED.fullmatch(digits)
    if grouped and not minutes and grouped[1] != (decimal or "."):
        digits = digits.replace(grouped[1], "")
    try:
        value = float(digits.replace(",", ".") + exponent)
    except ValueError:
        return np.nan
    if minutes:
        if value >= 60 or (hours and int(minutes) >= 60):
            return np.nan
        value = round(value + 60 * float(minutes) + 3600 * float(hours or 0), 9)
    return -value if sign == "-" else value
