"""Errors that a user can act on. A message gives the place, the fact and the remedy."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from sedtool.core.events import EventTable

T = TypeVar("T")


class SedtoolError(Exception):
    """The root of our errors. The command prints it as one line and exits with 1."""


class InputError(SedtoolError):
    """A file is missing, damaged, or does not fit the other inputs."""


class UsageError(SedtoolError):
    """An option has a value that cannot work. The command exits with 2."""


class Diverged(SedtoolError):
    """A network's loss stopped being a number."""


class PartialResult(SedtoolError):
    """`keep_going` skipped recordings. `failures` are their errors.

    The result for the good ones is in the file `path` or, from `find`, in the table `events`.
    """

    def __init__(
        self, path: Path | None, failures: Sequence[InputError], events: "EventTable | None" = None
    ) -> None:
        super().__init__(
            f"{path or 'the result'} lacks {len(failures)} bad recording(s); "
            "a rerun tries only those again"
        )
        self.path, self.failures, self.events = path, failures, events


def suggest(name: str, known: Iterable[str]) -> str:
    """Return the remedy for a misspelt name: the nearest known one, or else all of them."""
    names = list(known)
    nearest = get_close_matches(name, names, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"


def choose(table: Mapping[str, T], name: str, what: str) -> T:
    """Return the entry for a name that the user typed. `what` is its noun in the error."""
    if name not in table:
        raise UsageError(f"unknown {what} {name!r}; {suggest(name, table)}")
    return table[name]
