"""The `sedtool` command: the list of subcommands, and how messages and errors reach the user."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

import typer

from sedtool.core.errors import PartialResult, SedtoolError, UsageError

# Each name is a module of this package with a function of the same name.
COMMANDS: dict[str, list[str]] = {
    "The pipeline": ["extract", "train", "predict", "detect", "evaluate", "listen", "info"],
    "Better models": ["tune", "search", "combine"],
    "Results": ["report", "plot", "clips", "compare", "summarize"],
    "Data": ["synth", "convert", "download"],
}


def build_app(only: str | None = None) -> typer.Typer:
    """All commands or, to start sooner, just the one that `only` names."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def sedtool() -> None:
        """Sound event detection and localization, as commands that pipe into each other.

        Example: sedtool extract DATASET | sedtool train | sedtool predict | sedtool evaluate
        """

    panels = {name: panel for panel, names in COMMANDS.items() for name in names}
    for name in [only] if only in panels else panels:
        command = getattr(import_module(f"sedtool.cli.{name}"), name)
        app.command(rich_help_panel=panels[name])(command)
    return app


class _Stderr(logging.Handler):
    """Looks `sys.stderr` up for each message, since a progress bar stands in for it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"sedtool: {record.getMessage()}", file=sys.stderr, flush=True)


def main() -> None:
    # Imports make many lasting objects; looking for cycles among them is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # The cores go to whole recordings. BLAS's own threads would only slow NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # typer's pydantic would search every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    logger = logging.getLogger("sedtool")
    logger.addHandler(_Stderr())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    try:
        with _quiet_interrupts():
            try:
                build_app(only=sys.argv[1] if sys.argv[1:] else None)(prog_name="sedtool")
            finally:
                sys.stdout.flush()
    except SedtoolError as error:
        if isinstance(error, PartialResult):
            print(error.path, flush=True)
        _fail(str(error), status=2 if isinstance(error, UsageError) else 1)
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        fact = os.strerror(error.errno).lower() if error.errno else str(error)
        _fail(f"{error.filename}: {fact}" if error.filename else fact, status=1)


@contextmanager
def _quiet_interrupts() -> Iterator[None]:
    """Ctrl-C and `kill` unwind and exit, even where a library turns that into another error."""
    statuses = []

    def interrupt(number: int, _: object) -> NoReturn:
        statuses.append(128 + number)
        sys.exit(statuses[0])

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        if statuses:
            sys.exit(statuses[0])


def _fail(message: str, *, status: int) -> NoReturn:
    print(f"sedtool: error: {' '.join(message.splitlines())}", file=sys.stderr, flush=True)
    # Python would flush stdout once more on its way out, and report a full disk a second time.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
