"""The table of `summarize`: events and active time of each class, beside the recorded time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TextIO

import numpy as np
import pandas as pd

from sedtool.core.errors import InputError, choose
from sedtool.core.events import EventTable
from sedtool.io.annotations.sheet import as_text
from sedtool.reporting.activity import Activity, measure_activity

HOUR, DAY = 3600, 86_400
LONGEST_SECONDS = 366 * DAY
EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Grouping:
    """A column to group by. One that goes by the clock has a `period` in seconds."""

    column: str
    period: int | None = None
    spelling: str = ""  # How a period's start is written, in the codes of `strftime`.

    def groups(self, cells: Activity, period: int) -> tuple[np.ndarray, np.ndarray]:
        """The groups' names in order, and the number of each cell's group."""
        if self.period is None:
            return np.array(cells.recordings, dtype=object), cells.recording
        periods, index = np.unique(cells.period, return_inverse=True)
        starts = (EPOCH + timedelta(seconds=number * period) for number in periods.tolist())
        written = np.array([f"{start:{self.spelling}}" for start in starts], dtype=object)
        names, group = np.unique(written, return_inverse=True)
        return names, group[index]


# Every table is by class, so that name adds nothing.
GROUPINGS = {
    "class": None,
    "recording": Grouping("filename"),
    "hour": Grouping("hour", HOUR, "%Y-%m-%d %H:00"),
    "day": Grouping("day", DAY, "%Y-%m-%d"),
    "hour-of-day": Grouping("hour_of_day", HOUR, "%H:00"),
}


def choose_groupings(by: str | Iterable[str]) -> list[Grouping]:
    """The groupings of one or several names, each once."""
    names = dict.fromkeys([by] if isinstance(by, str) else by)
    return list(filter(None, (choose(GROUPINGS, name, "grouping") for name in names)))


def summary_table(
    events: EventTable,
    durations: np.ndarray,
    starts: Iterable[datetime],
    groupings: Sequence[Grouping],
) -> pd.DataFrame:
    """A row for each class in each combination of groups in which something was recorded.

    `durations` and `starts` follow the events' recordings. A duration may be NaN for unknown, and
    `starts` is only read if a grouping goes by the clock.
    """
    _check_times(events, durations)
    period = min((each.period for each in groupings if each.period), default=LONGEST_SECONDS)
    seconds = np.zeros(len(events.recordings))
    if period < LONGEST_SECONDS:
        seconds[:] = [(start - EPOCH).total_seconds() for start in starts]
    cells = measure_activity(events, durations, starts=seconds, period=period)

    # Where there is no class at all, a row still shows what was recorded.
    classes = events.classes or ("",)
    columns = {grouping.column: grouping.groups(cells, period) for grouping in groupings}
    row, first_cells = np.zeros_like(cells.recording), np.zeros(1, np.intp)
    for names, group in columns.values():
        _, first_cells, row = np.unique(row * len(names) + group, True, True)

    def summed(values: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(first_cells), *values.shape[1:]), dtype=values.dtype)
        np.add.at(sums, row, values)
        return sums.ravel()

    table = pd.DataFrame(
        {
            column: np.repeat(names[group[first_cells]], len(classes))
            for column, (names, group) in columns.items()
        }
    )
    table["event_label"] = list(classes) * len(first_cells)
    table["count"] = summed(cells.count) if events.classes else 0
    table["active_seconds"] = summed(cells.active).astype(float) if events.classes else 0.0
    table["recorded_seconds"] = np.repeat(summed(cells.recorded), len(classes))
    table["active_share"] = table["active_seconds"] / table["recorded_seconds"]
    table["count_per_hour"] = table["count"] / table["recorded_seconds"] * HOUR
    return table


def write_summary(table: pd.DataFrame, stream: TextIO, format: str) -> None:
    """Write the table as "json", "csv" or "tsv". Names stay text in a spreadsheet."""
    if format == "json":
        print(table.to_json(orient="records"), file=stream)
        return
    names = {
        name: table[name].map(as_text) for name in ("filename", "event_label") if name in table
    }
    delimiter = "," if format == "csv" else "\t"
    table.assign(**names).to_csv(
        stream, sep=delimiter, index=False, float_format="%.10g", lineterminator="\n"
    )


def _check_times(events: EventTable, durations: np.ndarray) -> None:
    late = events.recording[events.offset > LONGEST_SECONDS]
    if too_long := [*late, *np.flatnonzero(durations > LONGEST_SECONDS)]:
        name = events.recordings[too_long[0]]
        raise InputError(f"{name}: has times beyond the limit of a year; give them in seconds")
