"""Where a stored file goes, whether it is up to date, and where its unfinished work is kept."""

import logging
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from sedtool.core.errors import InputError, UsageError
from sedtool.io.store.container import Container, to_json
from sedtool.io.writer.atomic import cannot_write, remove_abandoned_drafts
from sedtool.io.writer.outputs import OutputFile

log = logging.getLogger(__name__)

DEFAULT_FOLDER = Path("sedtool-out")

COARSE_NANOSECONDS = 10_000_000
SAMPLED_BLOCKS, SAMPLED_BYTES = 8, 4096
# A default name ends in 12 hex digits. This many identify the job, so that a rerun finds the file.
JOB_DIGITS = 4
# How many earlier outputs are searched for reusable work. All would take quadratic time on shards.
RECENT_OUTPUTS = 32


@cache
def source_digest() -> str:
    """Return a hash of the package's source, so that no result of other code is reused."""
    root, content = Path(__file__).parents[2], xxh3_128()
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            content.update(Path(folder, name).read_bytes())
    return content.hexdigest()


def digest_of(*parts: Any) -> str:
    """Return a hash of everything that a result depends on: `parts`, and sedtool's source."""
    return xxh3_128(to_json([source_digest(), *parts])).hexdigest()


def file_state(path: str | Path) -> tuple[bytes, int, int, int, int]:
    """Return values that change when a file's content does, without reading the whole file.

    `cp -p` keeps the size and the modification time, but cannot keep the status change time.
    """
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:  # Whoever reads the file reports it, and may skip it.
        return os.fsencode(path), 0, 0, 0, 0
    # Memory cards and remote mounts, known by their coarse times, have no true change time, and
    # number their inodes anew at each mount. There, samples of the content stand in.
    coarse = status.st_ctime_ns % COARSE_NANOSECONDS == 0
    identity = _sampled_hash(path, status.st_size) if coarse else status.st_ino
    return os.fsencode(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns, identity


def _sampled_hash(path: str | Path, size: int) -> int:
    content = xxh3_128()
    with suppress(OSError), Path(path).open("rb", buffering=0) as file:
        for block in range(SAMPLED_BLOCKS):
            file.seek(max(size - SAMPLED_BYTES, 0) * block // (SAMPLED_BLOCKS - 1))
            content.update(file.read(SAMPLED_BYTES))
    return content.intdigest() >> 64


@dataclass(frozen=True)
class Target:
    """An HDF5 output that is reused if up to date, and whose unfinished work can be resumed."""

    output: OutputFile
    digest: str
    folder: Path  # holds the finished pieces until the file is complete
    name: str  # how the names of such files begin in the default folder
    job: str  # the hex digits that follow `name` in all the outputs of this job

    @classmethod
    def plan(
        cls,
        output: str | Path | None,
        *,
        kind: str,
        name: str,
        digest: str,
        inputs: Iterable[str | Path],
        force: bool = False,
        job: Any = None,
    ) -> "Target":
        """Return the target for `output` or, without one, for a new path that starts with `name`.

        `digest` is a hash of all that the result depends on. `job` identifies the command more
        loosely: runs with the same one share their pieces, even if some inputs have changed.
        """
        name = re.sub(r"[^\w.+-]+", "_", name).strip("._-")[:60]
        job = digest if job is None else digest_of(job)
        if output is None:
            path = DEFAULT_FOLDER / f"{name}-{job[:JOB_DIGITS]}{digest[JOB_DIGITS:12]}.h5"
            work = f".{name}-{job[:12]}.work"
        else:
            path = Path(output)
            work = f".{path.name}.work"
        file = OutputFile(path, kind, inputs=inputs, force=force)
        if file.is_stream:
            raise UsageError(f"{path}: is not a plain file; give -o the name of a file")
        return cls(file, digest, path.resolve().with_name(work), name, job[:JOB_DIGITS])

    @property
    def path(self) -> Path:
        return self.output.path

    @property
    def pieces(self) -> Path:
        return self.folder / "pieces"

    def earlier_outputs(self) -> list[Path]:
        """Return the files that may hold some of the same recordings, the likeliest first."""
        if self.output.force:
            return []
        written = {}
        for path in DEFAULT_FOLDER.glob(f"{self.name}-*.h5"):
            with suppress(OSError):  # Another process may delete it at any time.
                written[path] = path.stat().st_mtime
        newest = sorted(written, key=written.__getitem__, reverse=True)
        of_job = [path for path in newest if path.name.startswith(f"{self.name}-{self.job}")]
        return list(dict.fromkeys([self.path, *of_job[:RECENT_OUTPUTS], *newest[:RECENT_OUTPUTS]]))

    def make(self, write: Callable[[Path], None]) -> Path:
        """Return the path, after calling `write` with a draft unless the file is up to date."""
        remove_abandoned_drafts(self.folder.parent)
        # A lock file belongs to a live run, or to one that was killed before it had tidied up.
        if not self._lock_file.exists() and self._reuse():
            return self.path
        with self._locked():
            if not self._reuse():
                self._prepare_pieces()
                with self.output.draft() as draft:
                    write(draft)
            shutil.rmtree(self.pieces, ignore_errors=True)
        return self.path

    @property
    def _lock_file(self) -> Path:
        return self.folder.with_suffix(".lock")

    def _reuse(self) -> bool:
        """Return whether the file is up to date. If so, touch it, as `make` tools expect."""
        try:
            current = not self.output.force and Container(self.path).digest == self.digest
        except InputError:
            return False
        if current:
            with suppress(PermissionError):
                os.utime(self.path)
            log.info("%s is up to date", self.path)
        return current

    def _prepare_pieces(self) -> None:
        if self.output.force:
            shutil.rmtree(self.pieces, ignore_errors=True)
        self.pieces.mkdir(parents=True, exist_ok=True)
        for half_written in self.pieces.glob("[!.]*.draft"):
            half_written.unlink()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keep other processes off this target, and remove the work folder once it is empty."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._lock_file)
        try:
            try:
                lock.acquire(timeout=0)
            except Timeout:
                log.info("waiting for another process that writes %s", self.path)
                lock.acquire()
            yield
        except OSError as error:
            ours = str(self.folder.with_suffix(""))
            if not error.errno or not str(error.filename or ours).startswith(ours):
                raise
            raise cannot_write(self.path, error.errno) from error
        finally:
            if lock.is_locked:
                for remove in self.pieces.rmdir, self.folder.rmdir, self._lock_file.unlink:
                    with suppress(OSError):
                        remove()
                lock.release()
