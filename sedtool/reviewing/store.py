"""A verdict file that is on disk after every change, and that several reviews can share."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock

from filelock import FileLock, Timeout

from sedtool.core.errors import InputError, SedtoolError, UsageError
from sedtool.core.paths import Source
from sedtool.io.annotations.table import TimedRows
from sedtool.io.annotations.verdicts import (
    COLUMNS,
    Verdict,
    holds_verdicts,
    parse_verdicts,
    table_line,
    verdict_rows,
)
from sedtool.io.writer.atomic import cannot_write, replacing
from sedtool.io.writer.outputs import OutputFile, open_text

LOCK_SECONDS = 10


class VerdictFile:
    """The verdicts at `path`, which is continued if it exists. Any other file there is refused."""

    def __init__(self, path: Source, *, inputs: Iterable[Source] = ()) -> None:
        self.path = Path(path)
        if OutputFile(path, "verdicts", inputs=inputs, force=True).is_stream:
            raise UsageError(f"{path}: cannot be read back; give -o the name of a file")
        real = self.path.resolve()
        lock = real.with_name(f".{real.name}.lock")
        self._other_processes = FileLock(lock, LOCK_SECONDS, mode=0o666)  # Other users' too.
        self._other_threads = RLock()
        self._verdicts: list[Verdict] = []
        self._user_columns: list[str] = []
        self._content: bytes | None = None  # What the file held when it was last read or written.
        self._in_batch = False
        self._refresh()
        if not self._content and self.path.suffix.lower() not in (".tsv", ".txt", ""):
            raise UsageError(f"{path}: verdicts are a table with tabs; give -o a name in .tsv")

    def verdicts(self) -> list[Verdict]:
        """All rows, with those that another review or an editor has saved meanwhile."""
        with self._other_threads:
            if not self._in_batch:
                self._refresh()
            return self._verdicts

    def put(self, changes: Mapping[str, Sequence[Verdict]]) -> None:
        """Replace the rows of each candidate id by new ones, which go to the end of the file."""
        with self.batch():
            old = {v.candidate: v.user_cells for v in self._verdicts if v.candidate in changes}
            blank = ("",) * len(self._user_columns)
            self._verdicts = [v for v in self._verdicts if v.candidate not in changes] + [
                replace(verdict, user_cells=old.get(candidate, blank))
                for candidate, verdicts in changes.items()
                for verdict in verdicts
            ]

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Hold the file, and write all the changes of the block at its end, or none of them."""
        with self._other_threads:
            if self._in_batch:
                yield
                return
            with self._locked():
                self._refresh()
                before, self._in_batch = self._verdicts, True
                try:
                    yield
                    if self._verdicts is not before or not self._content:
                        self._write()
                except BaseException:
                    self._verdicts = before
                    raise
                finally:
                    self._in_batch = False

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with self._other_processes:
                yield
        except Timeout:
            raise SedtoolError(f"{self.path}: another review is holding it; try again") from None
        except OSError as error:
            raise cannot_write(self.path, error.errno or 0) from error

    def _refresh(self) -> None:
        # Compared by content: two quick changes can leave a file's size and time as they were.
        content = self.path.read_bytes() if self.path.exists() else b""
        if content == self._content:
            return
        if not content:
            self._verdicts, self._user_columns = [], []
        elif holds_verdicts(self.path):
            rows = verdict_rows(self.path)
            _refuse_other_lines(rows)
            self._verdicts, self._user_columns = parse_verdicts(rows)
        else:
            raise UsageError(
                f"{self.path}: exists, and is not a verdict file; give -o another name"
            )
        self._content = content

    def _write(self) -> None:
        text = table_line([*COLUMNS, *self._user_columns]) + "".join(v.line for v in self._verdicts)
        with replacing(self.path) as draft, open_text(draft) as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
            with suppress(OSError):  # A file that a team shares keeps its permissions.
                shutil.copymode(self.path, draft)
        _sync_folder(self.path.resolve().parent)
        self._content = text.encode(errors="surrogateescape")


def _refuse_other_lines(rows: TimedRows) -> None:
    """Refuse a file with a title or a comment, which writing it again would lose."""
    header, sheet = rows.header, rows.sheet
    known: set[int] = set()
    for row, first in enumerate(sheet.lines.tolist()):
        known.update(range(first, first + 1 + sum(c[row].count("\n") for c in sheet.columns)))
    lines = header.document.text.split("\n")
    for number, line in enumerate(lines, start=1):
        is_header = line == lines[header.line - 1]  # Files that were joined with `cat` repeat it.
        if number not in known and not is_header and line.strip(f' "{header.delimiter}'):
            raise InputError(
                f"{header.document}:{number}: this line is no verdict and would be lost; "
                "move it to a column of your own, or delete it"
            )


def _sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut, on systems that let a folder be opened."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
