"""When a recording started, by its name. The time stays in the zone that the recorder wrote."""

import re
from datetime import datetime
from functools import cache

from sedtool.core.errors import InputError, UsageError

# AudioMoth's 20260412_053000.WAV, and Song Meter's with a prefix.
DEFAULT_PATTERN = "%Y%m%d_%H%M%S"

_FIELDS = {"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "b": "[A-Za-z]{3}", "%": "%"}
_FIELDS |= dict.fromkeys("ymdHMS", r"\d\d")


def start_time(name: str, pattern: str = DEFAULT_PATTERN) -> datetime:
    """`pattern` has the codes of `strptime`, and may match any part of the file's name.

    It reaches into the folders' names only if it holds a slash.
    """
    path = name.replace("\\", "/")
    found = set(_expression(pattern).findall(path if "/" in pattern else path.rpartition("/")[2]))
    remedy = "describe the names with --time-pattern, such as '%Y-%m-%d_%H-%M-%S'"
    if len(found) != 1:
        fact = "has more than one clock time" if found else "has no clock time"
        raise InputError(f"{name}: the name {fact} like {pattern!r}; {remedy}")
    [text] = found
    try:
        return datetime.strptime(text, pattern)
    except ValueError:
        raise InputError(f"{name}: {text!r} is no time like {pattern!r}; {remedy}") from None


@cache
def _expression(pattern: str) -> re.Pattern[str]:
    listed = re.findall("%(.?)", pattern.replace("%%", ""))
    codes = set(listed)
    if not codes <= _FIELDS.keys() or len(codes) < len(listed):
        known = " ".join(f"%{code}" for code in _FIELDS if code != "%")
        raise UsageError(f"--time-pattern is {pattern!r}; use each of {known} at most once")
    has_day = "j" in codes or ("d" in codes and codes & {"m", "b"})
    if not (codes & {"Y", "y"} and has_day and "H" in codes):
        raise UsageError(f"--time-pattern is {pattern!r}; it needs a year, month, day and hour")
    pieces = re.split("%(.)", pattern)  # Text and codes take turns.
    body = "".join(_FIELDS[p] if i % 2 else re.escape(p) for i, p in enumerate(pieces))
    # A field must not be part of a longer number.
    before = "" if pieces[0] else r"(?<!\d)"
    after = "" if pieces[-1] else r"(?!\d)"
    return re.compile(before + body + after)
