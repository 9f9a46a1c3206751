"""Write a draft, then rename it, so that a file is either complete or absent.

A path that the user named goes through `sedtool.io.writer.outputs`, which adds the overwrite rules.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sedtool.core.errors import SedtoolError

_SCRATCH_NAME = re.compile(r"\.sedtool-[0-9a-f]{12}\.draft")
_LOCK = ".lock"

_in_use: set[Path] = set()


@contextmanager
def replacing(target: Path, *, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a draft's path, and rename the draft to `target` if the block ends without an error.

    A caller that writes many files saves time by naming its own `scratch` folder for the drafts.
    """
    if scratch is None:
        real = target.resolve()
        with (
            scratch_folder(real.parent, for_output=target) as scratch,
            replacing(real, scratch=scratch) as draft,
        ):
            yield draft
        return
    draft = scratch / f"{os.urandom(6).hex()}.draft{target.suffix}"
    try:
        yield draft
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def move_files(names: Iterable[str], source: Path, target: Path) -> None:
    """Move files, named relative to the folder `source`, to the same places below `target`."""
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)


@contextmanager
def scratch_folder(parent: Path, *, for_output: Path) -> Iterator[Path]:
    """Yield an empty hidden folder in `parent`, which is deleted afterwards.

    It is locked while in use, so that a later run can tell if its owner was killed, and delete it.
    A failure to write there is reported as a failure to write `for_output`.
    """
    folder = parent.absolute() / _new_name()
    _in_use.add(folder)
    try:
        remove_abandoned_drafts(parent)
        with _create_locked(folder):
            yield folder
    except OSError as error:
        place = Path(str(error.filename or folder))
        if error.errno is None or not (place.is_relative_to(folder) or place in folder.parents):
            raise
        raise cannot_write(for_output, error.errno) from error
    finally:
        _remove(folder)
        _in_use.discard(folder)


def cannot_write(output: Path, errno: int) -> SedtoolError:
    fact = os.strerror(errno).lower()
    return SedtoolError(f"{output}: cannot be written ({fact}); put that right or give another -o")


def remove_abandoned_drafts(parent: Path) -> None:
    """Delete the scratch folders in `parent` whose process has died."""
    with suppress(OSError):
        for name in filter(_SCRATCH_NAME.fullmatch, os.listdir(parent)):  # noqa: PTH208
            if not (parent / name).is_symlink():
                with suppress(OSError), (parent / name / _LOCK).open("ab") as lock:
                    if _acquire(lock, wait=False):
                        _remove(parent / name)


def remove_own_drafts() -> None:
    """Delete this process's scratch folders, when it is about to exit without unwinding."""
    for folder in list(_in_use):
        _remove(folder)


def mark_in_use(descriptor: int) -> None:
    """Keep `unless_in_use` off an open file, until it is closed."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)


@contextmanager
def folder_in_use(folder: Path) -> Iterator[None]:
    """Create a folder, and keep `unless_in_use` off it."""
    with ExitStack() as stack:
        with suppress(OSError):  # Windows cannot open a folder, and writers report other faults.
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            mark_in_use(descriptor)
        yield


@contextmanager
def unless_in_use(path: Path) -> Iterator[bool]:
    """Yield whether no process has marked the file. Windows never deletes an open one."""
    if sys.platform == "win32":
        yield True
        return
    # Over NFS, only a file that is open for writing can be locked.
    writable = path.is_file() and os.access(path, os.W_OK)
    descriptor = os.open(path, os.O_RDWR if writable else os.O_RDONLY)
    try:
        yield _acquire(descriptor, wait=False)
    finally:
        os.close(descriptor)


def _new_name() -> str:
    return f".sedtool-{os.urandom(6).hex()}.draft"


def _create_locked(folder: Path) -> BinaryIO:
    """Create the folder and return its open lock file."""
    while True:  # Until it is locked, another run may take it for abandoned and remove it.
        folder.mkdir(parents=True)
        with suppress(FileNotFoundError):
            lock = (folder / _LOCK).open("ab")
            _acquire(lock, wait=True)
            if (folder / _LOCK).exists():
                return lock
            lock.close()


def _acquire(lock: BinaryIO | int, *, wait: bool) -> bool:
    """Return whether the file is now locked. Where there are no locks, drafts are left alone."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            return True
    return False


def _remove(folder: Path) -> None:
    with suppress(OSError):
        # Renamed first, so that workers which are still running cannot add files to it.
        shutil.rmtree(folder.rename(folder.with_name(_new_name())), ignore_errors=True)
