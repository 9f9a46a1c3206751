"""End the process promptly on Ctrl-C and SIGTERM.

An exception raised by a signal handler can strike anywhere: while a lock is held, or in a library
that swallows it. So nothing is unwound. The drafts are deleted and the process dies, which leaves
only finished work for the next run to resume from.
"""

import _thread
import os
import signal
import time
from contextlib import suppress
from typing import NoReturn

from sedtool.io.writer.atomic import remove_own_drafts

SIGNALS = signal.SIGINT, signal.SIGTERM
GRACE_SECONDS = 2
SHOW_CURSOR = b"\x1b[?25h\n"


def exit_on_signals() -> None:
    for number in SIGNALS:
        signal.signal(number, _exit)
    if os.name == "posix":
        reading, writing = os.pipe()
        os.set_blocking(writing, False)
        signal.set_wakeup_fd(writing)
        # Not a `threading.Thread`, which would count against forking. It never holds a lock.
        _thread.start_new_thread(_exit_after_grace, (reading,))


def _exit(number: int, _frame: object) -> NoReturn:
    try:
        for each in SIGNALS:
            signal.signal(each, signal.SIG_DFL)  # A second signal does not wait for the cleaning.
        if os.isatty(2):
            with suppress(OSError):
                os.write(2, SHOW_CURSOR)  # A progress bar hides it.
        remove_own_drafts()
        signal.raise_signal(number)  # A shell stops its loop only if the signal itself killed us.
    finally:
        os._exit(128 + number)


def _exit_after_grace(wakeups: int) -> NoReturn:
    """Exit even if the main thread, which alone runs handlers, is stuck in a library's call."""
    while (number := os.read(wakeups, 1)[0]) not in SIGNALS:
        pass
    time.sleep(GRACE_SECONDS)
    os._exit(128 + number)
