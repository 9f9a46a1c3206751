"""Each class's sound level in a period, from the levels of its events."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, overlaps
from sedtool.features.levels.meter import decibels, measure_events
from sedtool.reporting.activity import Activity

log = logging.getLogger(__name__)


def extra_numbers(events: EventTable, name: str) -> np.ndarray:
    """An extra column as numbers, with NaN in empty cells and where there is no such column."""
    cells = pd.Series(events.extra.get(name, np.full(len(events), np.nan)), dtype=object)
    try:
        return cells.replace("", None).astype(float).to_numpy()
    except ValueError as error:
        raise InputError(f"the column {name!r} holds text ({error}); give numbers") from None


def level_columns(
    events: EventTable,
    cells: Activity,
    first_row: np.ndarray,
    recorded: np.ndarray,
    files: Mapping[str, str],
) -> dict[str, np.ndarray | str]:
    """`laeq` over the `recorded` seconds of each row, `lafmax`, `sel` and their unit.

    `first_row` is the first row of each cell's group, which has a row for each class.
    """
    units = set(events.extra.get("level_unit", np.full(len(events), "dB")).tolist())
    if len(units) > 1:
        raise InputError("the events' levels are not all in one unit; run `levels` on all of them")
    pieces = cells.pieces
    power, fast_power = _piece_powers(events, pieces, files)
    row = first_row[cells.piece_cell] + pieces.group % max(len(events.classes), 1)
    energy = np.bincount(row, power * pieces.length, len(recorded))
    loudest = np.zeros(len(recorded))
    np.maximum.at(loudest, row, fast_power)
    powers = {"laeq": energy / recorded, "lafmax": loudest, "sel": energy}
    levels = {name: decibels(values).round(2) for name, values in powers.items()}
    return {**levels, "level_unit": next(iter(units), None) or ""}


def _piece_powers(
    events: EventTable, pieces: Spans, files: Mapping[str, str]
) -> tuple[np.ndarray, np.ndarray]:
    """The mean power and the highest fast power in each piece of a class's active time.

    Most pieces are whole events. The table does not say where an event's energy lies, so the parts
    of those that overlap, or that cross into another period, are measured in the audio.
    """
    listed = [np.nan_to_num(10 ** (extra_numbers(events, n) / 10)) for n in ("laeq", "lafmax")]
    piece, event, _ = overlaps(pieces, events.class_spans())
    covering = np.bincount(piece, minlength=len(pieces.group))
    power = np.bincount(piece, listed[0][event], len(covering)) / covering
    fast_power = np.zeros(len(covering))
    np.maximum.at(fast_power, piece, listed[1][event])

    is_cut = np.bincount(event, minlength=len(events)) > 1
    has_audio = np.array([Path(files.get(name, "")).is_file() for name in events.recordings], bool)
    if estimated := np.sum(is_cut & ~has_audio[events.recording]):
        log.warning(
            "%d event(s) overlap or span two periods, and are taken to be steady; "
            "give --audio to measure their parts",
            estimated,
        )
    channels = np.nan_to_num(extra_numbers(events, "channel"), nan=1)
    measurable = is_cut & has_audio[events.recording] & (listed[0] > 0)
    for channel in np.unique(channels[measurable]).tolist():
        pairs = np.flatnonzero((measurable & (channels == channel))[event])
        parts, first_pair = np.unique(piece[pairs], return_index=True)
        owners = event[pairs[first_pair]]
        whole = events.rows(owners)
        cut = EventTable(
            recordings=whole.recordings,
            classes=whole.classes,
            recording=np.tile(whole.recording, 2),
            label=np.tile(whole.label, 2),
            onset=np.append(whole.onset, pieces.start[parts]),
            offset=np.append(whole.offset, pieces.stop[parts]),
        )
        readings = measure_events(cut, files, channel=int(channel))
        of_whole, of_part = np.split(readings.power, 2)
        # Measuring the whole event again recovers the calibration that its level was given with.
        gain = np.divide(listed[0][owners], of_whole, out=0 * of_whole, where=of_whole > 0)
        power[parts], fast_power[parts] = gain * of_part, gain * readings.fast_power[len(parts) :]
    return power, fast_power
