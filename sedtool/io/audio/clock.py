"""When a recording started, by its name or its metadata, on the clock that the recorder kept."""

import os
import re
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from sedtool.core.errors import InputError, UsageError

# AudioMoth's 20260412_053000.WAV, and Song Meter's with a prefix.
DEFAULT_PATTERN = "%Y%m%d_%H%M%S"

_FIELDS = {"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "b": "[A-Za-z]{3}", "%": "%"}
_FIELDS |= dict.fromkeys("ymdHMS", r"\d\d")
_AUDIOMOTH = re.compile(r"Recorded at (\d\d:\d\d:\d\d)(\.\d{1,6})? (\d\d)/(\d\d)/(\d{4})")


def start_time(
    name: str, pattern: str = DEFAULT_PATTERN, *, path: str | Path | None = None
) -> datetime:
    """The time in the name or, if it has none, in the metadata of the audio at `path` or `name`.

    `pattern` has the codes of `strptime`, and may match any part of the file's name. It reaches
    into the folders' names only if it holds a slash.
    """
    text = name.replace("\\", "/")
    text = text if "/" in pattern else text.rpartition("/")[2]
    if "$" not in pattern:  # A Song Meter whose clock follows GPS writes 20260412$053000.
        text = re.sub(r"(?<=\d{8})\$(?=\d{6})", "_", text)
    found = set(_expression(pattern).findall(text))
    if not found and (noted := _noted_time(Path(path or name))):
        return noted
    remedy = "describe the names with --time-pattern, such as '%Y-%m-%d_%H-%M-%S'"
    if len(found) != 1:
        fact = "has more than one clock time" if found else "has no clock time"
        raise InputError(f"{name}: the name {fact} like {pattern!r}; {remedy}")
    [text] = found
    try:
        return datetime.strptime(text, pattern)
    except ValueError:
        raise InputError(f"{name}: {text!r} is no time like {pattern!r}; {remedy}") from None


def _noted_time(path: Path) -> datetime | None:
    """The start that a WAV file's GUANO fields or AudioMoth comment give, without its time zone."""
    from sedtool.io.audio import riff  # `--help` needs only the pattern.

    chunks = riff.WavChunks()
    with suppress(OSError), path.open("rb") as file:
        if file.read(4) in riff.MAGIC:
            chunks = riff.read_chunks(file, os.fstat(file.fileno()).st_size)
    # Only the date and time are matched, since recorders also write offsets such as -6:00.
    stamps = re.findall(r"^[\d-]{8,10}[T ][\d:.]+", chunks.guano.get("Timestamp", ""))
    if found := _AUDIOMOTH.search(chunks.comment):
        time, fraction, day, month, year = found.groups("")
        stamps.append(f"{year}-{month}-{day}T{time}{fraction}")
    for stamp in stamps:
        with suppress(ValueError):
            return datetime.fromisoformat(stamp)
    return None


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
