"""The `sedtool` command: the list of subcommands, and how messages and errors reach the user."""

import atexit
import gc
import logging
import os
import sys
from collections import Counter
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from sedtool.cli.interrupts import exit_on_signals
from sedtool.cli.options import FLAG, option_group
from sedtool.core.errors import PartialResult, SedtoolError, UsageError
from sedtool.core.version import VERSION

# Each name is a module of this package with a function of the same name.
COMMANDS: dict[str, list[str]] = {
    "From audio to events": ["extract", "train", "predict", "detect", "listen"],
    "Get labels and data": ["find", "review", "convert", "synth", "download"],
    "Score and inspect": ["evaluate", "compare", "report", "plot", "clips"],
    "Improve a model": ["tune", "search", "combine"],
    "Survey an archive": ["summarize", "levels"],
    "Ship and maintain": ["export", "info", "clean"],
}


def build_app(only: str | None = None) -> typer.Typer:
    """Return the application with all commands or, to start sooner, with `only` that one."""
    app = typer.Typer(
        cls=_CommandGroup,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )

    @app.callback()
    @option_group(None, _common_options)
    def sedtool() -> None:
        """Sound event detection and localization, as commands that pipe into each other.

        Example: sedtool extract DATASET | sedtool train | sedtool predict | sedtool evaluate
        """

    panels = {name: panel for panel, names in COMMANDS.items() for name in names}
    if only in panels or only == "--version":
        panels = {name: panel for name, panel in panels.items() if name == only}
    for name, panel in panels.items():
        command = getattr(import_module(f"sedtool.cli.{name}"), name)
        register = app.command(cls=_StrictCommand, rich_help_panel=panel)
        register(option_group(None, _common_options)(command))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"sedtool {VERSION}")
        raise typer.Exit


def _common_options(
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", metavar=FLAG, help="Print only warnings and errors.")
    ] = False,
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            metavar=FLAG,
            help="Print the version and exit.",
            is_eager=True,
            callback=_print_version,
        ),
    ] = False,
) -> None:
    """Apply the options that may stand before or after a command's name."""
    if quiet:
        logging.getLogger("sedtool").setLevel(logging.WARNING)


def _without_flag_values(parameters: list[Any]) -> list[Any]:
    """Return the parameters with no "<bool>" in the help of typer's own flags, such as --help."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = FLAG
    return parameters


class _CommandGroup(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_flag_values(super().get_params(ctx))


class _StrictCommand(TyperCommand):
    """Refuses a second value for an option that takes one. The parser would keep the last."""

    def get_params(self, ctx: Any) -> list[Any]:
        return _without_flag_values(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter[Any](given).items():
            if count > 1 and not (option.multiple or option.is_flag or ctx.resilient_parsing):
                raise UsageError(f"{option.opts[0]} is given {count} times; it takes one value")
        return super().parse_args(ctx, args)


class _StderrHandler(logging.Handler):
    """Looks `sys.stderr` up for each message, since a progress bar stands in for it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"sedtool: {record.getMessage()}", file=sys.stderr, flush=True)


def main() -> None:
    exit_on_signals()
    # Imports make many lasting objects; looking for cycles among them is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # The cores go to whole recordings. BLAS's own threads would only slow NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # typer's pydantic would search every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    logger = logging.getLogger("sedtool")
    logger.addHandler(_StderrHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    command = next((word for word in sys.argv[1:] if word not in ("--quiet", "-q")), None)
    try:
        try:
            build_app(only=command)(prog_name="sedtool")
        finally:
            sys.stdout.flush()
    except SedtoolError as error:
        if isinstance(error, PartialResult) and error.path:
            print(error.path, flush=True)
        _fail(str(error), status=2 if isinstance(error, UsageError) else 1)
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        fact = os.strerror(error.errno).lower() if error.errno else str(error)
        _fail(f"{error.filename}: {fact}" if error.filename else fact, status=1)


def _fail(message: str, *, status: int) -> NoReturn:
    print(f"sedtool: error: {' '.join(message.splitlines())}", file=sys.stderr, flush=True)
    # Python would flush stdout once more on its way out, and report a full disk a second time.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
