"""Arguments and options that several commands share, so that one idea has one name."""

import inspect
import logging
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sedtool.core.errors import InputError, UsageError

log = logging.getLogger(__name__)

FLAG = ""  # As the metavar of an option that takes no value, which else shows "<bool>".


def option(
    metavar: str,
    help: str,
    *,
    shown_default: str | bool = True,
    names: Sequence[str] = (),
    panel: str | None = None,
    **limits: Any,
) -> Any:
    """Return an option that takes a value. Without `names`, it is named after its parameter."""
    return Option(
        *names,
        metavar=metavar,
        help=help,
        show_default=shown_default,
        rich_help_panel=panel,
        **limits,
    )


def flag(name: str, help: str, *, panel: str | None = None) -> Any:
    """Return an option that takes no value."""
    return option(FLAG, help, names=[name], panel=panel)


Paths = Annotated[
    list[Path] | None,
    Argument(
        metavar="PATH", help="Input paths. Without any, they are read from stdin, one per line."
    ),
]
Output = Annotated[
    Path | None, option("PATH", "Where to write the result.", names=["--output", "-o"])
]
Force = Annotated[
    bool,
    flag("--force", "Recompute a result that is up to date, and replace whatever file is at -o."),
]
Overwrite = Annotated[
    bool, flag("--force", "Replace the output even if this command did not write it.")
]
Json = Annotated[bool, flag("--json", "Print JSON.")]
Seed = Annotated[int, option("N", "The same seed gives the same result.", min=0)]
Jobs = Annotated[int | None, option("N", "How many cores to use.", shown_default="all", min=1)]
Scheduler = Annotated[str | None, option("ADDRESS", "Spread the work over this Dask cluster.")]
Settings = Annotated[
    list[str] | None,
    option("KEY=VALUE", "Change a key of the recipe; repeat for several.", names=["--set"]),
]
Models = Annotated[
    list[Path] | None, option("FILE", "A model file; repeat for several.", names=["--model"])
]
MovedEncoder = Annotated[
    str | None,
    option(
        "FILE",
        "The pretrained encoder that the model was trained with.",
        names=["--encoder"],
        shown_default="where it was then, or beside the model",
    ),
]
AllowTruncated = Annotated[
    bool, flag("--allow-truncated", "Keep what can be decoded of audio files that are cut short.")
]
KeepGoing = Annotated[
    bool, flag("--keep-going", "Finish the good recordings, list the bad ones, and exit 1.")
]


def given_or_piped(paths: list[Path] | None) -> list[Path]:
    """Return the paths on the command line or, without any, those on stdin."""
    if paths:
        return paths
    if sys.stdin.isatty():
        raise UsageError("no input; name some paths, or pipe them in, one per line")
    piped = [Path(os.fsdecode(line)) for line in sys.stdin.buffer.read().splitlines() if line]
    if not piped:
        raise InputError("no paths on stdin; did the command before this one fail?")
    return piped


def print_paths(paths: Iterable[Path]) -> None:
    sys.stdout.buffer.writelines(os.fsencode(path) + b"\n" for path in paths)


def parse_settings(settings: list[str] | None, name: str = "--set") -> dict[str, str]:
    """Return the values of a repeated KEY=VALUE option by key. Later ones override earlier."""
    values: dict[str, str] = {}
    for text in settings or []:
        key, equals, value = map(str.strip, text.partition("="))
        if not equals:
            raise UsageError(f"{name} {key}: has no value; write KEY=VALUE")
        if values.get(key, value) != value:
            log.warning("%s %s=%s overrides the earlier %s", name, key, value, values[key])
        values[key] = value
    return values


Command = Callable[..., None]


def option_group(name: str | None, parse: Callable[..., Any]) -> Callable[[Command], Command]:
    """Return a decorator that gives a command all the parameters of `parse` as options.

    What `parse` returns for them is passed to the command as its parameter `name`, unless None.
    """
    added = inspect.signature(parse).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def expanded(**values: Any) -> None:
            group = parse(**{key: values.pop(key) for key in added})
            command(**values, **({name: group} if name else {}))

        declared = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*declared, *added.values())]
        expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        expanded.__annotations__ = {p.name: p.annotation for p in parameters}
        return expanded

    return decorate
