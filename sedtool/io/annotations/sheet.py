"""Delimited text as columns of cells, and text as a spreadsheet must be given it.

Most label files are small, and `str` methods split them long before pandas would be imported.
Text without quotes bypasses the csv module, which would make reading a large table twice as slow.
"""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, repeat, zip_longest
from typing import Self

import numpy as np

from sedtool.core.errors import InputError

DELIMITERS = ("\t", ";", ",", "|", " ")

_FORMULA = re.compile(r"'*[=+\-@]")


def escape_formula(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    cell = cell.replace("\r", "\n")  # The csv module would leave it unquoted, to start a new row.
    return f"'{cell}" if _FORMULA.match(cell.lstrip()) else cell


def unescape_formulas(cells: list[str]) -> list[str]:
    """Undo `escape_formula` for a column."""
    if "'" not in "".join(cells):
        return cells
    return [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]


@dataclass(frozen=True)
class Sheet:
    """Equally long columns; short rows end in empty cells. `lines` numbers the rows, from 1."""

    source: str
    delimiter: str
    columns: list[list[str]]
    lines: np.ndarray

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, index: int) -> list[str]:
        return self.columns[index] if index < len(self.columns) else [""] * len(self)

    def row(self, index: int) -> list[str]:
        """The cells of one row, without spaces around them."""
        return [column[index].strip() for column in self.columns]

    def rows(self, mask: np.ndarray) -> Self:
        if mask.all():
            return self
        kept = mask.tolist()
        columns = [list(compress(column, kept)) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[mask])

    def place(self, row: int) -> str:
        return f"{self.source}:{self.lines[row]}"

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.place(row)}: {message}")


def split(text: str, delimiter: str, *, source: str, skip: int = 0, quoted: bool = True) -> Sheet:
    """The cells of all lines after the first `skip`. A space stands for any run of white space."""
    text = "".join(text.split("\n", skip)[skip:]).rstrip("\n")
    if not text:
        return Sheet(source, delimiter, [], np.zeros(0, dtype=int))
    if quoted and '"' in text:
        try:
            return _split_quoted(text, delimiter, source, skip)
        except InputError:
            if delimiter != "\t":  # Many programs write tabs and leave quotes as they are.
                raise

    numbers = np.arange(text.count("\n") + 1) + skip + 1
    if delimiter == " ":
        rows = [line.split() for line in text.split("\n")]
        return Sheet(source, delimiter, _transposed(rows, source), numbers)
    columns = _even_columns(text, delimiter, len(numbers))
    if columns is None:
        lines = text.split("\n")
        counts = list(map(str.count, lines, repeat(delimiter)))
        most = max(counts)
        _check_width(most + 1, source)
        lines = [line + delimiter * (most - n) for line, n in zip(lines, counts, strict=True)]
        columns = _even_columns("\n".join(lines), delimiter, len(numbers))
    return Sheet(source, delimiter, columns or [], numbers)


def _even_columns(text: str, delimiter: str, rows: int) -> list[list[str]] | None:
    """The columns, from a single split of the whole text, or None if the lines differ in width."""
    width, odd = divmod(text.count(delimiter) + rows, rows)
    if odd:
        return None
    cells = text.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)
    if cells[width :: width + 1].count("\n") < rows - 1:
        return None
    return [cells[index :: width + 1] for index in range(width)]


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of one line, without spaces around them."""
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells if cell or delimiter != " "]


def first_row(
    text: str, has_times: Callable[[list[str]], bool], *, trailing: str = ""
) -> tuple[str, list[str], int] | None:
    """The delimiter, cells and line number of the first row that `has_times`, if there is one.

    The `trailing` characters are stripped off the end of each line.
    """
    for line in re.finditer(r"(?m)^.*\d.*$", text):
        for delimiter in DELIMITERS:
            cells = split_line(line[0][:5000].rstrip(trailing), delimiter)
            if has_times(cells):
                return delimiter, cells, text.count("\n", 0, line.start()) + 1
            if delimiter == "\t" and len(cells) > 1:
                break
    return None


def _split_quoted(text: str, delimiter: str, source: str, skip: int) -> Sheet:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, numbers = [], [skip + 1]
    try:
        for row in reader:
            # A stray quote can pair up with one further down, and swallow the rows between.
            if skip + reader.line_num > numbers[-1] and any(
                "\n" in cell and cell.count(delimiter) >= len(row) - 1 > 0 for cell in row
            ):
                raise csv.Error
            rows.append(row)
            numbers.append(skip + reader.line_num + 1)
    except csv.Error:
        raise InputError(
            f"{source}:{numbers[-1]}: a quote is not closed at the end of its cell; "
            "close it, and double any quote inside the cell"
        ) from None
    return Sheet(source, delimiter, _transposed(rows, source), np.array(numbers[:-1]))


def _transposed(rows: Sequence[Sequence[str]], source: str) -> list[list[str]]:
    _check_width(max(map(len, rows)), source)
    return [list(column) for column in zip_longest(*rows, fillvalue="")]


def _check_width(width: int, place: str) -> None:
    """Refuse very wide rows. All are padded to the widest, so one would multiply the memory."""
    if width > 2000:
        raise InputError(f"{place}: a row has {width} cells, and the limit is 2000; is it a table?")
