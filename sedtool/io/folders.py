"""Listing folders the way a user sees them."""

import logging
import os
from collections.abc import Container, Iterator

from sedtool.io.names import suffix

log = logging.getLogger(__name__)


def is_hidden(name: str) -> bool:
    """Whether this is a dot file, an office lock file, or a folder that a system leaves behind."""
    return name.startswith((".", "~$")) or name in (
        "__MACOSX",
        "$RECYCLE.BIN",
        "System Volume Information",
        "lost+found",
        "@eaDir",
    )


def files_below(folder: str | os.PathLike[str], suffixes: Container[str]) -> list[str]:
    """Visible files at any depth, sorted, as paths relative to `folder` with forward slashes.

    Links are followed. A folder that several of them lead to is listed once. A broken link is
    listed like a file, so that whoever reads it can name it.
    """
    visited: set[tuple[int, int]] = set()

    def walk(path: str | os.PathLike[str], prefix: str) -> Iterator[str]:
        status = os.stat(path)  # noqa: PTH116
        if (status.st_dev, status.st_ino) in visited:
            return
        visited.add((status.st_dev, status.st_ino))
        with os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            if is_hidden(entry.name):
                continue
            broken = entry.is_symlink() and not os.path.exists(entry.path)  # noqa: PTH110
            if not broken and entry.is_dir():
                yield from walk(entry.path, f"{prefix}{entry.name}/")
            elif suffix(entry.name) in suffixes:
                yield prefix + entry.name
            elif broken and not suffix(entry.name):
                log.warning("%s: is a broken link, so any files behind it are missed", entry.path)

    return list(walk(folder, ""))
