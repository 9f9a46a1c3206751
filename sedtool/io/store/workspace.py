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

from sedtool.core.errors import InputError, SedtoolError, UsageError
from sedtool.io.atomic import protect_inputs
from sedtool.io.store.container import Container, to_json

log = logging.getLogger(__name__)

DEFAULT_FOLDER = Path("sedtool-out")


@cache
def source_digest() -> str:
    """Changes with the package's source, so that no result of other code is reused."""
    root, content = Path(__file__).parents[2], xxh3_128()
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            content.update(Path(folder, name).read_bytes())
    return content.hexdigest()


def digest_of(*parts: Any) -> str:
    return xxh3_128(to_json([source_digest(), *parts])).hexdigest()


def file_state(path: str | Path) -> tuple[bytes, int, int]:
    """What stands for an audio file in a digest."""
    status = Path(path).stat()
    return os.fsencode(path), status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Target:
    """A file to be made. Its `folder` holds finished pieces until the file is complete."""

    path: Path
    digest: str
    folder: Path
    force: bool = False

    @classmethod
    def plan(
        cls,
        output: str | Path | None,
        *,
        name: str,
        digest: str,
        inputs: Iterable[str | Path],
        force: bool = False,
        job: Any = None,
    ) -> "Target":
        """Runs with the same `job` share pieces, although their inputs have changed in part."""
        name = re.sub(r"[^\w.+-]+", "_", name).strip("._-")[:60]
        if output is None:
            path = DEFAULT_FOLDER / f"{name}-{digest[:12]}.h5"
            folder = f".{name}-{(digest if job is None else digest_of(job))[:12]}.work"
            return cls(path, digest, (DEFAULT_FOLDER / folder).resolve(), force)
        path = Path(output)
        protect_inputs(path, inputs)
        if path.exists() and not path.is_file():
            raise UsageError(f"{path}: is not a plain file; give -o the name of a file")
        return cls(path, digest, path.resolve().with_name(f".{path.name}.work"), force)

    @property
    def pieces(self) -> Path:
        return self.folder / "pieces"

    def make(
        self, write: Callable[[Path], None], *, whole: Callable[[], bool] = lambda: True
    ) -> Path:
        """Unless the file is up to date, `write` a draft that then takes its place.

        The pieces are kept for a rerun if the result is not `whole`.
        """
        with self._claimed() as needed:
            if needed:
                draft = self.folder / "draft.h5"
                try:
                    write(draft)
                    draft.replace(self.path.resolve())
                finally:
                    draft.unlink(missing_ok=True)
                if whole():
                    shutil.rmtree(self.pieces)
        return self.path

    def _reuse(self) -> bool:
        """If the file is up to date, touch it for make's sake and say so."""
        try:
            current = not self.force and Container(self.path).digest == self.digest
        except InputError:
            return False
        if current:
            with suppress(PermissionError):
                os.utime(self.path)
            log.info("%s is up to date", self.path)
        return current

    @contextmanager
    def _claimed(self) -> Iterator[bool]:
        """Keep other processes off this target, and tell whether there is anything to do."""
        if self._reuse():
            yield False
            return
        from filelock import FileLock, Timeout

        lock, waited = FileLock(self.folder.with_suffix(".lock")), False
        try:
            try:
                lock.acquire(timeout=0)
            except Timeout:
                log.info("waiting for another process that writes %s", self.path)
                waited = bool(lock.acquire())
            if self.force:
                shutil.rmtree(self.pieces, ignore_errors=True)
            self.pieces.mkdir(parents=True, exist_ok=True)
            yield not (waited and self._reuse())
        except OSError as error:
            ours = str(self.folder.with_suffix(""))
            if not error.errno or not str(error.filename or ours).startswith(ours):
                raise
            fact = os.strerror(error.errno).lower()
            raise SedtoolError(
                f"{self.path}: cannot be written ({fact}); put that right or give another -o"
            ) from error
        finally:
            if lock.is_locked:
                for remove in self.pieces.rmdir, self.folder.rmdir, Path(lock.lock_file).unlink:
                    with suppress(OSError):
                        remove()
                lock.release()
