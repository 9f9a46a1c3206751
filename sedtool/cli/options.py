"""Arguments and options that several commands share, so that one idea has one name."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

from typer import Argument, Option

from sedtool.core.errors import InputError, UsageError
from sedtool.io.atomic import replacing

Paths = Annotated[
    list[Path] | None,
    Argument(metavar="[PATH]...", help="Input paths. Without any, one a line is read from stdin."),
]
Output = Annotated[Path | None, Option("--output", "-o", help="Where to write the result.")]
Force = Annotated[bool, Option("--force", help="Recompute even if the result is up to date.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option(min=1, help="How many cores to use.", show_default="all")]


def given_or_piped(paths: list[Path] | None) -> list[Path]:
    """The paths on the command line or, without any, those on stdin."""
    if paths:
        return paths
    if sys.stdin.isatty():
        raise UsageError("no input; name some paths, or pipe them in one a line")
    piped = [Path(os.fsdecode(line)) for line in sys.stdin.buffer.read().splitlines() if line]
    if not piped:
        raise InputError("no paths on stdin; did the command before this one fail?")
    return piped


def print_paths(paths: Iterable[Path]) -> None:
    sys.stdout.buffer.writelines(os.fsencode(path) + b"\n" for path in paths)


@contextmanager
def text_output(output: Path | None) -> Iterator[TextIO]:
    """Stdout, or a file that appears only once it is complete."""
    if output is None:
        yield sys.stdout
        return
    with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file
