"""An output folder that one command fills as a whole, such as a synthetic data set."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sedtool.core.errors import UsageError
from sedtool.core.paths import Source
from sedtool.io.folders import is_hidden
from sedtool.io.writer.atomic import move_files, remove_abandoned_drafts, replacing
from sedtool.io.writer.outputs import draft_folder, file_names, refuse_file_as_folder, refuse_inputs
from sedtool.io.writer.receipts import content_hash


class Manifest:
    """The file `COMMAND.json`, which lists what a command wrote to its folder, and how."""

    def __init__(self, folder: Path, command: str) -> None:
        self.folder, self.path = folder, folder / f"{command}.json"
        self.facts: dict[str, Any] = {}
        with suppress(OSError, ValueError, TypeError, KeyError):
            stored = json.loads(self.path.read_bytes())
            if stored["command"] == command:
                self.facts = stored
        # For each name "size:hash", or None while the folder is being replaced.
        self.files: dict[str, str | None] = self.facts.get("files", {})

    def added(self) -> list[str]:
        """Return the visible files that the command did not write."""
        written = {*self.files, self.path.name} if self.facts else set()
        others = (name for name in file_names(self.folder) if name not in written)
        return [name for name in others if not any(map(is_hidden, name.split("/")))]

    def deleted(self) -> list[str]:
        return [n for n, mark in self.files.items() if mark and not (self.folder / n).is_file()]

    def edited(self) -> list[str]:
        return [name for name in self.files if self.is_edited(name)]

    def is_edited(self, name: str) -> bool:
        stored, path = self.files[name], self.folder / name
        if stored is None or not path.is_file():
            return False
        mark = _size_and_hash(path)
        return stored not in (mark, *mark.split(":"))  # Version 0.1 stored one of the two.


class GeneratedFolder:
    """A folder whose earlier content is replaced, unless a person has worked on it.

    Files that were edited are replaced only with `force`, and files that were added never are.
    In a `curated` folder people choose by deleting, so a missing file counts as an edit.
    """

    def __init__(
        self,
        path: Source,
        command: str,
        *,
        inputs: Iterable[Source],
        force: bool = False,
        curated: bool = False,
    ) -> None:
        self.path, self.command, self.force, self.curated = Path(path), command, force, curated
        refuse_file_as_folder(self.path)
        for parent in self.path, self.path.resolve().parent:
            remove_abandoned_drafts(parent)
        refuse_inputs((self.path / name for name in self._manifest().files), inputs)

    def is_current(self, digest: str) -> bool:
        """Return whether the folder is the whole result for `digest`. Audio is not read again."""
        manifest = self._manifest()
        if self.force or manifest.facts.get("digest") != digest or manifest.deleted():
            return False
        return not any(
            str((self.path / name).stat().st_size) != str(mark).partition(":")[0]
            if name.endswith(".wav")
            else manifest.is_edited(name)
            for name, mark in manifest.files.items()
        )

    def check(self) -> None:
        """Refuse if replacing the folder would lose someone's work. `draft` does this too."""
        manifest = self._manifest()
        if added := manifest.added():
            raise UsageError(
                f"{self.path}: holds {added[0]}, which {self.command} did not write; "
                "give -o another folder"
            )
        if self.force:
            return
        remedy = "give -o another folder, or replace it with --force"
        deleted = manifest.deleted() if self.curated else []
        if 0 < len(deleted) < len(manifest.files):
            raise UsageError(f"{self.path}: has been reviewed ({deleted[0]} is gone); {remedy}")
        if edited := manifest.edited():
            raise UsageError(f"{self.path}: holds {edited[0]}, which was edited; {remedy}")

    @contextmanager
    def draft(self, **facts: Any) -> Iterator[Path]:
        """Yield an empty folder to fill, which then replaces ours. `facts` go to the manifest."""
        self.check()
        with draft_folder(self.path) as draft:
            yield draft
            files = {name: _size_and_hash(draft / name) for name in file_names(draft)}
            self.check()  # People may have worked on the old folder in the meantime.
            if self.path.exists():
                self._replace_content(draft, files)
                self._write_manifest(self.path, files, facts)
            else:
                self._write_manifest(draft, files, facts)
                draft.rename(self.path.resolve())

    def _replace_content(self, draft: Path, new: Iterable[str]) -> None:
        """Swap the files but keep the folder, which may be a mount point or the working folder."""
        old = self._manifest().files.keys() & file_names(self.path)
        # If the process is killed now, this manifest lets the next run replace either version.
        self._write_manifest(self.path, dict.fromkeys([*old, *new]), {})
        for name in old:
            (self.path / name).unlink()
        for parent in sorted({p for name in old for p in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):
                (self.path / parent).rmdir()
        move_files(new, draft, self.path)

    def _write_manifest(self, folder: Path, files: dict, facts: dict[str, Any]) -> None:
        content = {"command": self.command, **facts, "files": files}
        with replacing(folder / f"{self.command}.json") as draft:
            draft.write_text(json.dumps(content, indent=1, default=str))

    def _manifest(self) -> Manifest:
        return Manifest(self.path, self.command)


def _size_and_hash(path: Path) -> str:
    return f"{path.stat().st_size}:{content_hash(path)}"
