"""What sedtool has left in its default folder, and deleting it safely."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from sedtool.core.errors import InputError
from sedtool.io.store import features, model, probabilities
from sedtool.io.store.container import Container
from sedtool.io.store.keys import stored_keys
from sedtool.io.writer.atomic import unless_in_use
from sedtool.io.writer.outputs import file_names

# The names that `Target` gives, so that a file which the user named with -o is never touched.
_FILE_NAME = re.compile(r"[\w.+-]*-[0-9a-f]{12}\.h5")
_WORK_NAME = re.compile(r"\.[\w.+-]*-[0-9a-f]{12}\.work")
_PIECE_NAME = re.compile(r"[0-9a-f]{32}|[0-9a-f]{12}\.draft")
_EMBEDDINGS_NAME = re.compile(
    r"[0-9a-f]{12}/([0-9a-f]{32}\.(embeddings|pictures)|\.sedtool-[0-9a-f]{12}\.draft/.*)"
)

EMBEDDINGS, UNFINISHED, OTHER_FILE = "embeddings", "unfinished work", "other"
SECONDS_PER_DAY = 86400


@dataclass(frozen=True)
class FolderEntry:
    """A file or folder. `kind` is a stored file's, "embeddings", "unfinished work" or "other"."""

    path: Path
    kind: str
    bytes: int
    days: float  # since it was written, or found to be up to date
    superseded: bool = False  # Newer files hold every one of its recordings.
    deleted: bool = False


def list_entries(folder: Path) -> list[FolderEntry]:
    """Return what is in the folder, the newest first."""
    written = {}
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            written[path] = path.lstat().st_mtime
    entries, newer_keys = [], set[str]()
    for path in sorted(written, key=written.__getitem__, reverse=True):
        if path.suffix == ".lock" and _WORK_NAME.fullmatch(path.with_suffix(".work").name):
            continue
        kind, keys = _kind_and_keys(path)
        statuses = list(_statuses(path))
        latest = max((status.st_mtime for status in statuses), default=written[path])
        days = max(time.time() - latest, 0) / SECONDS_PER_DAY
        superseded = bool(keys) and newer_keys.issuperset(keys)
        entries.append(FolderEntry(path, kind, sum(s.st_size for s in statuses), days, superseded))
        newer_keys.update(keys)
    return entries


def delete_entry(entry: FolderEntry) -> bool:
    """Delete something that sedtool wrote, unless a run is using it. Return whether it did."""
    if not _WORK_NAME.fullmatch(entry.path.name):
        with unless_in_use(entry.path) as free:
            if free:
                (shutil.rmtree if entry.path.is_dir() else os.remove)(entry.path)
            return free
    lock = entry.path.with_suffix(".lock")
    with suppress(Timeout), FileLock(lock, timeout=0):
        shutil.rmtree(entry.path)
        with suppress(OSError):
            lock.unlink()
        return True
    return False


def _kind_and_keys(path: Path) -> tuple[str, list[str]]:
    if path.is_symlink():
        return OTHER_FILE, []
    if _FILE_NAME.fullmatch(path.name):
        with suppress(InputError):
            file = Container(path)
            if file.kind in (features.KIND, model.KIND, probabilities.KIND):
                return file.kind, stored_keys(file)
    if path.name == EMBEDDINGS and path.is_dir():
        is_ours = all(map(_EMBEDDINGS_NAME.fullmatch, file_names(path)))
        return EMBEDDINGS if is_ours else OTHER_FILE, []
    if _WORK_NAME.fullmatch(path.name):
        with suppress(OSError):
            if [child.name for child in path.iterdir()] in ([], ["pieces"]):
                names = [piece.name for piece in path.glob("pieces/*")]
                # Anything else is a training's finished members and checkpoints.
                return UNFINISHED if all(map(_PIECE_NAME.fullmatch, names)) else model.KIND, []
    return OTHER_FILE, []


def _statuses(path: Path) -> Iterator[os.stat_result]:
    """Yield the status of a file, or of each file below a folder. Links are not followed."""
    is_folder = path.is_dir() and not path.is_symlink()
    below = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
    for file in below if is_folder else [path]:
        with suppress(OSError):  # A live run renames and deletes its files.
            yield file.lstat()
