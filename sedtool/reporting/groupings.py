"""What a summary can be grouped by: recordings, sites, and periods of the clock."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sedtool.core.errors import UsageError, suggest

HOUR, DAY = 3600, 86_400
NOON = DAY // 2

# Where the date and the time lie in "2026-04-12 05:30:00".
_DATE, _TO_THE_MINUTE, _TO_THE_SECOND, _TIME_OF_DAY = (0, 10), (0, 16), (0, 19), (11, 16)
_UNITS = {"s": 1, "min": 60, "h": HOUR, "d": DAY, "day": DAY, "night": DAY}
_PERIOD = re.compile(r"([1-9]\d{0,4}) ?(s|min|h|d|day|night)s?")


@dataclass(frozen=True)
class Grouping:
    """A column to group by. One that goes by the clock has a `period` in seconds."""

    column: str
    period: int = 0
    shown: tuple[int, int] = _DATE  # the part of a period's start that names it
    shift: int = 0  # seconds from midnight to the start of a period

    def starts(self, seconds: np.ndarray) -> np.ndarray:
        """When the period of each time starts. Periods of several days count from the first one."""
        origin = (seconds.min(initial=2**62) - self.shift) // DAY * DAY + self.shift
        return seconds - (seconds - origin) % self.period

    def names(self, starts: np.ndarray) -> np.ndarray:
        """The names of the periods with these starts, which are seconds since 1970."""
        written = np.datetime_as_string(starts.astype("datetime64[s]")).tolist()
        return np.array([text.replace("T", " ")[slice(*self.shown)] for text in written], object)


# Every table is by class, so that name adds nothing.
GROUPINGS = {
    "class": None,
    "recording": Grouping("filename"),
    "site": Grouping("site"),
    "night": Grouping("night", DAY, shift=NOON),
    "day": Grouping("day", DAY),
    "hour": Grouping("hour", HOUR, _TO_THE_MINUTE),
    "hour-of-day": Grouping("hour_of_day", HOUR, _TIME_OF_DAY),
}


def choose_groupings(by: str | Iterable[str]) -> list[Grouping]:
    """The groupings of one or several names, each once."""
    names = [by] if isinstance(by, str) else by
    chosen = (GROUPINGS[name] if name in GROUPINGS else _period(name) for name in names)
    groupings = list(dict.fromkeys(filter(None, chosen)))
    if len({grouping.column for grouping in groupings}) < len(groupings):
        raise UsageError("--by has two periods of different lengths; give one of them")
    return groupings


def _period(name: str) -> Grouping:
    if not (found := _PERIOD.fullmatch(name.lower())):
        raise UsageError(
            f"unknown grouping {name!r}; {suggest(name, [*GROUPINGS, '15min', '2h', '7nights'])}"
        )
    seconds = int(found[1]) * _UNITS[found[2]]
    if DAY % seconds and seconds % DAY:
        raise UsageError(f"--by is {name}; give a period that divides a day, or whole days")
    shown = _TO_THE_SECOND if seconds % 60 else _TO_THE_MINUTE if seconds % DAY else _DATE
    return Grouping("period", seconds, shown, NOON if found[2] == "night" else 0)
