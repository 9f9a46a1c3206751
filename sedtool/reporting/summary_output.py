"""Write a summary as text, or draw it."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from sedtool.core.errors import UsageError
from sedtool.core.events import EventTable
from sedtool.core.paths import Source
from sedtool.io.annotations.sheet import escape_formula
from sedtool.io.annotations.terminal import goes_to_terminal, show_table
from sedtool.io.audio.origins import Origins
from sedtool.io.writer.outputs import OutputFile
from sedtool.reporting.groupings import Grouping, choose_groupings
from sedtool.reporting.summary import summary_table


def write_summary(table: pd.DataFrame, stream: TextIO, format: str) -> None:
    """Write the table as "json", "csv" or "tsv". Names stay text in a spreadsheet."""
    if format == "json":
        print(table.to_json(orient="records"), file=stream)
        return
    texts = [name for name in ("filename", "site", "event_label", "level_unit") if name in table]
    escaped = {
        name: table[name].map({v: escape_formula(v) for v in table[name].unique()})
        for name in texts
    }
    delimiter = "," if format == "csv" else "\t"
    table.assign(**escaped).to_csv(
        stream, sep=delimiter, index=False, float_format="%.10g", lineterminator="\n"
    )


def print_summary(table: pd.DataFrame, format: str | None, hop: Fraction | None) -> None:
    """Write the table to stdout. On a terminal it is aligned, and rounded to suit the `hop`."""
    if goes_to_terminal(None, format):
        show_table(
            list(table.columns), table.astype(object).where(table.notna(), None).to_numpy(), hop
        )
    else:
        write_summary(table, sys.stdout, format or "tsv")


def chart_file(
    path: Source, *, table: Source | None, inputs: Sequence[Path], force: bool
) -> OutputFile:
    """The file for the picture, which must not be that of the `table`."""
    from sedtool.reporting import style  # matplotlib is slow to import.

    style.figure_format(path)
    if table and Path(table).resolve() == Path(path).resolve():
        raise UsageError(f"{path}: is given to both -o and --plot; give the table another name")
    return OutputFile(path, "activity picture", inputs=inputs, force=force)


def save_chart(
    file: OutputFile,
    events: EventTable,
    durations: np.ndarray,
    origins: Origins,
    groupings: Sequence[Grouping],
) -> None:
    """Draw the events by hour and date: by site and from noon to noon if the table is."""
    from sedtool.reporting import style  # matplotlib is slow to import.
    from sedtool.reporting.activity_chart import activity_chart

    by = [*(each.column for each in groupings if each.column == "site"), "hour"]
    hours = summary_table(replace(events, extra={}), durations, origins, choose_groupings(by))
    with style.styled(), file.draft() as draft:
        figure = activity_chart(hours, nights=any(each.shift for each in groupings))
        draft.write_bytes(style.encode(figure, style.figure_format(file.path), dpi=150))
