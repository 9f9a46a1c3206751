"""A check that labels can belong to their recordings."""

from collections.abc import Mapping

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.labels import END, Labels

# Seconds past a recording's end. Offsets overrun a little in TAU 2019 and DESED, and by up to a
# window in the output of detectors such as BirdNET.
LATEST_ONSET = 1.0
LATEST_OFFSET = 5.0


def check_labels(labels: Labels, durations: Mapping[str, float], *, where: str) -> None:
    """Refuse implausible events, and other marked stretches that lie outside their recordings."""
    check_plausible(labels.events, durations, where=where)
    for kind in ("absent", "unsure", "checked"):
        if rows := getattr(labels, kind):
            ends = np.array([durations.get(name, np.inf) for name in rows.recordings])
            end = ends[rows.recording]
            late = (rows.onset > end + LATEST_ONSET) | (
                (rows.offset > end + LATEST_OFFSET) & (rows.offset < END)
            )
            if late.any():
                name, row = next(iter(rows.rows(late)))
                raise InputError(
                    f"{where}: {name} lasts {durations[name]:g} s, but is marked as {kind} from "
                    f"{row.onset:g} to {row.offset:g} s; correct the times, which are in seconds"
                )


def check_plausible(events: EventTable, durations: Mapping[str, float], *, where: str) -> None:
    """Refuse events that lie well past the end of their recording, or that all have no length.

    `durations` are in seconds, under the names that `events` uses, and may lack recordings.
    """
    if len(events) and (events.onset == events.offset).all():
        raise InputError(
            f"{where}: no event has a length; check the column of offsets, "
            "or give the events a width with --points SECONDS"
        )
    ends = np.array([float(durations.get(name, np.inf)) for name in events.recordings])
    end = ends[events.recording]
    late = (events.onset > end + LATEST_ONSET) | (events.offset > end + LATEST_OFFSET)
    if late.any():
        name, event = next(iter(events.rows(late)))
        raise InputError(
            f"{where}: {name} lasts {float(durations[name]):g} s, but its {event.label!r} runs "
            f"from {event.onset:g} to {event.offset:g} s; check that the labels belong to this "
            "audio, and give --time-unit if they are not in seconds"
        )
