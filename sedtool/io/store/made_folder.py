"""A folder as a command's output: complete or absent, and never at the cost of a user's files."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from sedtool.core.errors import SedtoolError, UsageError


@dataclass(frozen=True)
class MadeFolder:
    """A manifest named after the `command` lists what it wrote, and how."""

    path: Path
    command: str

    @property
    def manifest(self) -> Path:
        return self.path / f"{self.command}.json"

    def is_current(self, digest: str) -> bool:
        stored = self._stored()
        return stored.get("digest") == digest and all(
            (self.path / name).is_file() and _mark(self.path / name) == mark
            for name, mark in stored["files"].items()
        )

    @contextmanager
    def replacing(self, **facts: Any) -> Iterator[Path]:
        """An empty folder to fill. It replaces ours if that holds only what we wrote there."""
        self._refuse_foreign()
        target = self.path.resolve()
        draft = target.with_name(f".{os.urandom(6).hex()}.draft")
        try:
            draft.mkdir(parents=True)
            yield draft
            manifest = {"command": self.command, **facts, "files": dict(self._marks(draft))}
            (draft / self.manifest.name).write_text(json.dumps(manifest, indent=1, default=str))
            self._refuse_foreign()
            if not target.exists():
                draft.rename(target)
                return
            # The folder itself stays: it may be the working directory, or a mount point.
            for old in list(target.iterdir()):
                shutil.rmtree(old) if old.is_dir() else old.unlink()
            for new in sorted(draft.iterdir(), key=lambda path: path.name == self.manifest.name):
                shutil.move(new, target)
        except OSError as error:
            if not str(error.filename or draft).startswith(str(draft)):
                raise
            fact = str(error.strerror).lower()
            raise SedtoolError(
                f"{self.path}: cannot be written ({fact}); give another -o"
            ) from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _refuse_foreign(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise UsageError(f"{self.path}: is a file; give -o the name of a folder")
        ours = self._stored()["files"]
        name = next((name for name, mark in self._marks(self.path) if ours.get(name) != mark), None)
        if self.manifest.exists() and not self._stored().keys() & {"command", "digest"}:
            name = self.manifest.name
        if name:
            raise UsageError(
                f"{self.path}: holds {name}, which was edited or which {self.command} did not "
                "write; give another -o"
            )

    def _stored(self) -> dict[str, Any]:
        try:
            return {"files": {}} | json.loads(self.manifest.read_text())
        except (OSError, ValueError, TypeError):
            return {"files": {}}

    def _marks(self, folder: Path) -> Iterator[tuple[str, str]]:
        for path in folder.rglob("*"):
            if (path.is_symlink() or not path.is_dir()) and path != self.manifest:
                yield path.relative_to(folder).as_posix(), _mark(path)


def _mark(path: Path) -> str:
    """Enough to notice an edit. People correct labels in place, which may keep the size."""
    if path.suffix in (".tsv", ".txt", ".toml") and path.is_file():
        return xxh3_64_hexdigest(path.read_bytes())
    return str(path.lstat().st_size)
