"""The folder that `synth` writes: complete or absent, and never at the cost of a user's files."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash

from sedtool.core.errors import UsageError

MANIFEST = "synth.json"


def is_current(folder: Path, digest: str) -> bool:
    manifest = _manifest(folder)
    return manifest.get("digest") == digest and all(
        (folder / name).is_file() and _mark(folder / name) == mark
        for name, mark in manifest["files"].items()
    )


@contextmanager
def replacing_folder(target: Path, digest: str, settings: dict[str, Any]) -> Iterator[Path]:
    """An empty folder to fill. It replaces `target` if that holds only what we wrote there."""
    _refuse_foreign(target)
    draft = target.resolve().with_name(f".{secrets.token_hex(6)}.draft")
    draft.mkdir(parents=True)
    try:
        yield draft
        manifest = {"digest": digest, "settings": settings, "files": dict(_marks(draft))}
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1, default=str))
        _refuse_foreign(target)
        if not target.exists():
            draft.rename(target.resolve())
            return
        # The folder itself stays: it may be the working directory, or a mount point.
        for old in list(target.iterdir()):
            shutil.rmtree(old) if old.is_dir() else old.unlink()
        for new in sorted(draft.iterdir(), key=lambda path: path.name == MANIFEST):
            shutil.move(new, target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _refuse_foreign(target: Path) -> None:
    if target.exists() and not target.is_dir():
        raise UsageError(f"{target}: is a file; give -o the name of a folder")
    ours = _manifest(target)["files"]
    for name, mark in _marks(target):
        if ours.get(name) != mark:
            raise UsageError(f"{target}: holds {name}, which synth did not write; give another -o")


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        return {"files": {}} | json.loads((folder / MANIFEST).read_text())
    except (OSError, ValueError, TypeError):
        return {"files": {}}


def _marks(folder: Path) -> Iterator[tuple[str, str]]:
    for path in folder.rglob("*"):
        if (path.is_symlink() or not path.is_dir()) and path != folder / MANIFEST:
            yield path.relative_to(folder).as_posix(), _mark(path)


def _mark(path: Path) -> str:
    """Enough to notice an edit. People correct labels in place, which may keep the size."""
    if path.name in ("labels.tsv", "dataset.toml"):
        return xxhash.xxh3_64_hexdigest(path.read_bytes())
    return str(path.lstat().st_size)
