"""The Python API takes one path or several, as text or as `Path`."""

import os
from collections.abc import Iterable
from pathlib import Path

from sedtool.core.errors import UsageError

Source = str | os.PathLike[str]
Paths = Source | Iterable[Source]


def as_paths(paths: Paths | None) -> list[Path]:
    """Return the paths as `Path`s, in order and without repeats."""
    return list(dict.fromkeys(map(Path, _several(paths))))


def as_strings(paths: Paths) -> list[str]:
    """Return the paths as text, exactly as they were spelt. There must be at least one."""
    if spelt := [os.fspath(path) for path in _several(paths)]:
        return spelt
    raise UsageError("no input; name a file or a folder")


def _several(paths: Paths | None) -> Iterable[Source]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths or []
