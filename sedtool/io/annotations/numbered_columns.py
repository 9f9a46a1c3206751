"""Tables without a header, some of whose columns the user has named by number."""

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.labels import Labels
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import TableHeader
from sedtool.io.annotations.non_data_rows import without_totals
from sedtool.io.annotations.numbers import is_number
from sedtool.io.annotations.sheet import Sheet, first_row, split
from sedtool.io.annotations.table import find_events
from sedtool.io.names import has_extension


def read(document: Document) -> Labels | None:
    """The labels, or None if no row has two numbers, as in a file without events."""
    found = first_row(document.text, lambda cells: sum(map(is_number, cells)) > 1)
    if found is None:
        return None
    delimiter, first, line = found
    sheet = without_totals(split(document.text, delimiter, source=str(document)))
    # What stands above the first event is a title, unless it lists a silent recording.
    kept = np.ones(len(sheet), dtype=bool)
    for row in np.flatnonzero(sheet.lines < line).tolist():
        kept[row] = any(map(has_extension, sheet.row(row)))
    sheet = sheet.rows(kept)
    numbers = [str(index + 1) for index in range(len(sheet.columns))]
    layout = _remaining_roles(document, sheet, first + [""] * len(numbers))
    header = TableHeader(document, line, delimiter, numbers, layout)
    return find_events(header, sheet, of_one_recording=True).to_labels()


def _remaining_roles(document: Document, sheet: Sheet, first: list[str]) -> dict[str, int | None]:
    """Columns for the roles that the user has not named, judged by the `first` event's cells."""
    given, width = document.options.columns, len(sheet.columns)
    taken = {int(name) - 1 for name in given.values() if name.isdecimal()}
    if not taken <= set(range(width)):
        raise InputError(f"{document}: has the columns 1 to {width}; check the numbers in --column")
    free = [i for i in range(width) if i not in taken and any(map(str.strip, sheet.column(i)))]
    layout: dict[str, int | None] = {}

    def assign(role: str, columns: list[int]) -> None:
        layout[role] = columns[0] if columns else None
        if columns:
            free.remove(columns[0])

    for role in ("onset", "offset"):
        numeric = [index for index in free if is_number(first[index])]
        if numeric and role not in given and not (role == "offset" and "duration" in given):
            assign(role, numeric)
            if role == "offset" and "onset" not in given:
                document.mention(f"column {numeric[0] + 1} is read as the offset")
    if "filename" not in given:
        assign("filename", [index for index in free if has_extension(first[index])])
    if "label" not in given:
        candidates = [index for index in free if not is_number(first[index])] or list(free)
        if len(candidates) > 1:
            raise InputError(
                f"{document}: the label could be in any of the columns {_numbers(candidates)}; "
                f"choose one, as in --column label={candidates[-1] + 1}"
            )
        assign("label", candidates)
    if free:
        document.mention(f"columns that --column does not name are left out: {_numbers(free)}")
    return layout


def _numbers(columns: list[int]) -> str:
    return ", ".join(str(index + 1) for index in columns)
