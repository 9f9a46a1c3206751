"""The table of `summarize`: events and active time of each class, beside the recorded time."""

import math
from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pandas as pd

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.io.audio.origins import Origins
from sedtool.reporting.activity import Activity, measure_activity
from sedtool.reporting.groupings import DAY, GROUPINGS, HOUR, Grouping, choose_groupings
from sedtool.reporting.period_levels import extra_numbers, level_columns
from sedtool.reporting.silent_classes import without_silent_classes

LONGEST_SECONDS = 366 * DAY
MAX_CELLS = 50_000_000
EPOCH = datetime(1970, 1, 1)


def summary_table(
    events: EventTable, durations: np.ndarray, origins: Origins, groupings: Sequence[Grouping]
) -> pd.DataFrame:
    """A row for each class in each combination of groups in which something was recorded.

    `durations` and `origins` follow the events' recordings. A duration may be NaN for unknown.
    """
    events = without_silent_classes(events)
    # Recordings are cut into the longest periods of which every group is made up.
    clocks = [each for each in groupings if each.period]
    period = math.gcd(*(math.gcd(DAY, each.period, each.shift) for each in clocks))
    _check_times(events, durations, period or LONGEST_SECONDS)
    starts = np.zeros(len(events.recordings))
    if period:
        starts[:] = [(start - EPOCH).total_seconds() for start in origins.starts]
    cells = measure_activity(events, durations, starts=starts, period=period or LONGEST_SECONDS)

    # Where there is no class at all, a row still shows what was recorded.
    classes = events.classes or ("",)
    columns = {each.column: _groups(each, cells, period, origins) for each in groupings}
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

    first_row = row * len(classes)  # of each cell's group
    for flag in "confirmed", "clipped":
        if flag in events.extra:
            rows = first_row[cells.onset_cell] + events.label
            table[flag] = np.bincount(rows[extra_numbers(events, flag) > 0], minlength=len(table))
    if "laeq" in events.extra:
        recorded = table["recorded_seconds"].to_numpy()
        return table.assign(**level_columns(events, cells, first_row, recorded, origins.paths))
    return table


def _groups(
    grouping: Grouping, cells: Activity, period: int, origins: Origins
) -> tuple[np.ndarray, np.ndarray]:
    """The groups' names in order, and the number of each cell's group."""
    if grouping.period:
        seconds = cells.period.astype(np.int64) * period
        starts, index = np.unique(grouping.starts(seconds), return_inverse=True)
        names, group = np.unique(grouping.names(starts), return_inverse=True)
        return names, group[index]
    if grouping.column == "filename":
        return np.array(cells.recordings, dtype=object), cells.recording
    names, group = np.unique(np.array(origins.known_sites, dtype=object), return_inverse=True)
    return names, group[cells.recording]


def history_groupings(groupings: Sequence[Grouping]) -> list[Grouping]:
    """A detection history's groupings: those of its rows (sites), then its occasion (nights)."""
    places = [each for each in groupings if not each.period] or choose_groupings("site")
    occasions = [each for each in groupings if each.period] or choose_groupings("night")
    if len(occasions) > 1:
        raise UsageError("--history has a column for each period; give --by one kind of period")
    return [*places, *occasions]


def detection_history(table: pd.DataFrame, groupings: Sequence[Grouping]) -> pd.DataFrame:
    """A summary with a column for each occasion: 1 if detected, 0 if not, NA if not recorded.

    Occasions on which no site recorded have their columns too, so that all are equally far apart.
    """
    *places, occasion = groupings
    detected = ((table["count"] > 0) | (table["active_seconds"] > 0)).astype("Int8")
    rows = [*(each.column for each in places), "event_label"]
    history = table.assign(detected=detected).pivot(
        index=rows, columns=occasion.column, values="detected"
    )
    if len(history) and occasion != GROUPINGS["hour-of-day"]:
        first, last = np.array(history.columns[[0, -1]], "datetime64[s]").astype(np.int64)
        if (last - first) // occasion.period * len(history) > MAX_CELLS:
            raise UsageError("the history is too large; give --by a longer period")
        every = occasion.names(np.arange(first, last + 1, occasion.period))
        history = history.reindex(columns=every).astype("Int8")
    return history.rename_axis(columns=None).reset_index()


def _check_times(events: EventTable, durations: np.ndarray, period: int) -> None:
    late = events.recording[events.offset > LONGEST_SECONDS]
    if too_long := [*late, *np.flatnonzero(durations > LONGEST_SECONDS)]:
        name = events.recordings[too_long[0]]
        raise InputError(f"{name}: has times beyond the limit of a year; give them in seconds")
    ends = np.nan_to_num(durations)
    np.maximum.at(ends, events.recording, events.offset)
    if ends.sum() / period * len(events.classes) > MAX_CELLS:
        raise UsageError(
            f"periods of {period} s give more than {MAX_CELLS:,} rows; "
            "give --by a longer period, or pick classes with --only"
        )
