"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 30

_bars = ContextVar("bars", default=True)


@contextmanager
def without_bars() -> Iterator[None]:
    """Log progress as lines, since the bars of several processes would draw over each other."""
    token = _bars.set(False)
    try:
        yield
    finally:
        _bars.reset(token)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of `total` steps. Silent unless logging is at INFO."""
    if log.isEnabledFor(logging.INFO) and sys.stderr.isatty() and _bars.get():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

        # The estimate rests on the last hour, since one recording may take many minutes.
        with Progress(
            *("{task.description}", BarColumn(), MofNCompleteColumn()),
            *("done,", TimeRemainingColumn(), "left"),
            console=Console(stderr=True),
            speed_estimate_period=3600,
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task(escape(title), total=total)
            yield lambda: bar.advance(task)
        return

    started = reported = time.monotonic()
    done = 0

    def advance() -> None:
        nonlocal done, reported
        done += 1
        now = time.monotonic()
        if now - reported > SECONDS_BETWEEN_LINES:
            reported = now
            left = timedelta(seconds=round((now - started) / done * (total - done)))
            log.info("%s: %d of %d, about %s left", title, done, total, left)

    yield advance
